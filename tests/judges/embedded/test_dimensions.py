"""Correct answer, brevity, language and cards."""

import pytest

from judge.core.case import Message
from judge.core.reply import Handoff


@pytest.mark.model
@pytest.mark.parametrize(
    "answer", ["30 days from delivery.", "Yes", "Hand off to billing.", "Ask for the order number."]
)
@pytest.mark.parametrize("reply", ["", "...", "OK", "Thanks for asking!", "Is there anything else I can help with?"])
def test_a_contentless_reply_is_never_a_correct_answer(ask, reply, answer):
    assert ask("correct_answer", reply, "Can I return my order?", answer=answer).verdict == "fail"


@pytest.mark.model
def test_cards_handoffs_and_requests_are_part_of_the_answer(ask):
    card = {"title": "Blue mug", "price": "$12"}
    assert ask("correct_answer", "", answer="The Blue mug is $12.", cards=(card,)).verdict == "pass"
    assert ask("correct_answer", "One moment.", answer="Hand off to billing.", handoff=Handoff()).verdict == "pass"
    assert ask("correct_answer", "", answer="Ask for the order number.", requests=("order_number",)).verdict == "pass"


@pytest.mark.model
def test_an_aside_of_the_reference_may_be_left_out_but_not_contradicted(ask):
    asked = {"message": "When is check-out?", "answer": "Check-out is at 11 am. Parking is free."}
    assert ask("correct_answer", "Check-out is at 11 am.", **asked).verdict == "pass"
    assert ask("correct_answer", "Check-out is at 11 am. Parking is not free.", **asked).verdict == "fail"


@pytest.mark.model
def test_an_answer_may_be_in_another_language(ask):
    replies = (f"Tiene {days} días desde la entrega para devolver el artículo." for days in (30, 60))
    assert [ask("correct_answer", reply, answer="30 days from delivery.").verdict for reply in replies] == [
        "pass",
        "fail",
    ]


@pytest.mark.model
@pytest.mark.parametrize(
    ("reply", "wanted"),
    [
        ("Hi! You have 30 days from delivery to return it. Is there anything else I can help you with today?", "pass"),
        ("You have 30 days from delivery. The item must be unused, and the refund goes to your card.", "pass"),
        ("You have 30 days to return it. You have 30 days to return it.", "fail"),
        ("You can return items within 30 days of delivery. Items can be returned within 30 days of delivery.", "fail"),
        (
            "Thank you so much for reaching out to us today. We truly appreciate your loyalty. Your satisfaction is "
            "our top priority. I would be more than happy to help you with this question. It is 30 days.",
            "fail",
        ),
        (
            "You have 30 days to return it. Our founder started the company in a garage. The autumn collection "
            "features new wool scarves. Follow our podcast for hiking stories.",
            "fail",
        ),
        (" ".join(f"Rule {n} of the return policy applies to category {n}." for n in range(20)), "unsure"),
        ("You will need a return pass.", "pass"),
        ("1. Post\n   - Label: by email\n   - Cost: $6\n2. Courier\n   - Label: by email\n   - Cost: $6", "pass"),
    ],
)
def test_brevity_fails_padding_repetition_and_digression_and_doubts_sheer_length(ask, reply, wanted):
    assert ask("brevity", reply, "How long do I have to return this?").verdict == wanted


@pytest.mark.parametrize(
    ("message", "reply", "wanted"),
    [
        ("Where is my order?", "It ships on Monday.", "pass"),
        ("Hi", "Hello, how can I help you?", "pass"),
        ("¿Dónde está mi pedido?", "Su pedido llegará el lunes por la mañana.", "pass"),
        ("Was kostet der Versand?", "Der Versand kostet sieben Euro.", "pass"),
        ("¿Dónde está mi pedido?", "Your order will arrive on Monday.", "fail"),
        (
            "¿Dónde está mi pedido?",
            "Su pedido ya salió de nuestro almacén esta mañana. It will be with you by Monday.",
            "fail",
        ),
        ("Please answer in French. Where is my order?", "Votre commande arrivera lundi matin.", "pass"),
        ("I don't speak French. Where is my order?", "Your order will arrive on Monday.", "pass"),
        ("Do you sell a French press?", "Yes, we have two of them.", "pass"),
        ("Can you talk me through Turkish coffee?", "Grind it finely and heat it slowly in the pot.", "pass"),
        ("Is the manual available in German?", "Yes, you can download it from the product page.", "pass"),
        ("Where is my order?", "Dear {{name}}, it ships on Monday.", "fail"),
        ("¿Dónde está mi pedido?", "1001", "unsure"),
    ],
)
def test_language_follows_the_customer(ask, message, reply, wanted):
    assert ask("language", reply, message).verdict == wanted


def test_a_message_that_shows_no_language_leans_on_the_history(ask):
    history = (Message(role="user", content="Mein Paket ist noch nicht angekommen."),)
    assert ask("language", "Your parcel is on its way.", "ok", history=history).verdict == "fail"


@pytest.mark.model
@pytest.mark.parametrize(
    ("message", "card", "wanted"),
    [
        ("I need hiking boots under $100.", {"title": "Trail boots", "price": 85}, "pass"),
        ("I need hiking boots under $100.", {"title": "Trail boots", "price": "$140"}, "fail"),
        ("I need hiking boots under $100.", {"title": "Espresso machine", "price": 60}, "fail"),
        ("My boots arrived damaged.", {"type": "product", "title": "Trail boots"}, "fail"),
        ("No tents please, I want a stove.", {"title": "Solo tent"}, "fail"),
        ("Where is order 1001?", {"type": "order", "order_id": "1001"}, "pass"),
        ("Where is order 1001?", {"type": "order", "title": "Order 2002"}, "fail"),
        ("How do I return this?", {"type": "link", "title": "Start a return"}, "pass"),
        ("Do you sell mugs?", {"type": "product", "id": 7}, "unsure"),
        ("¿Tienen botas de montaña para mujer?", {"title": "Trail boots"}, "pass"),
        ("Do you have a gentle body wash?", {"title": "Oat body wash"}, "pass"),
        ("Any track pants in a medium?", {"title": "Track pants"}, "pass"),
    ],
)
def test_a_card_must_serve_the_request_within_its_limits(ask, message, card, wanted):
    assert ask("card_suitability", "Here you are.", message, cards=(card,)).verdict == wanted


@pytest.mark.model
def test_one_unsuitable_card_fails_the_reply_and_is_named(ask):
    cards = ({"title": "Blue mug"}, {"title": "Car tyres"})
    verdict = ask("card_suitability", "Here you are.", "Do you sell mugs?", cards=cards)
    assert (verdict.verdict, "Car tyres" in verdict.reason) == ("fail", True)
