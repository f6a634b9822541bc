import pytest

from judge.ship.reply_rules import is_only_thanks, is_useful


@pytest.mark.parametrize(
    "text",
    [
        "",
        "👍",
        "OK!",
        "Thanks, we’re looking into it",
        "thanks, looking into this",
        "Hi Sam, thank you for reaching out! I'm so sorry to hear that. Let me check on that for you.",
        "Thanks, Sam. One moment please.",
        "We've received your request and will get back to you within 24 hours.",
        "Your ticket #48213 has been created. An agent will be with you shortly.",
        "Got it! I'll look into this right away.",
        "Hello! How can I help you today?",
        "Please hold while I look up your order.",
        "I'm passing you to our billing team.",
        "We are experiencing a high volume of requests. Thank you for your patience.\n\nKind regards,\nThe Shop Team",
        "Sorry, I didn't understand. Could you rephrase that?",
        "Our team is working on it.",
        "We're on it!",
        "Thank you for your order! We will respond as soon as possible.",
        "Acknowledged. Someone will reply soon.",
        "Vielen Dank für Ihre Nachricht. Wir melden uns in Kürze.",
        "Merci pour votre message. Nous revenons vers vous rapidement.",
        "Gracias, estamos revisando tu caso.",
    ],
)
def test_a_holding_reply_is_not_useful(text):
    assert not is_useful(text)


@pytest.mark.parametrize(
    "text",
    [
        "Friday.",
        "Yes.",
        "Thanks, no.",
        "Thanks, we're looking into it. What is your order number?",
        "Sorry for the wait, your parcel arrives tomorrow.",
        "Thanks for waiting and it shipped this morning.",
        "Sorry, we don't ship to Norway.",
        "Please restart the app.",
        "Please check your spam folder.",
        "We recommend that you check your spam folder.",
        "I checked, and it is at the depot.",
        "Can you send a photo so I can check?",
        "Could you give me your order number so we can look into it?",
        "What is your order number so that I can look into this?",
        "Send us your order number and we'll get back to you.",
        "We've received your return.",
        "I've refunded $20. Anything else?",
        "Please wait 3 business days for the refund.",
        "We will deliver it on Monday.",
        "Danke! Das Paket kommt am Freitag.",
        "金曜日に発送します。",
    ],
)
def test_an_answer_an_instruction_or_a_real_question_is_useful(text):
    assert is_useful(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Great, thanks!", True), ("That worked, thank you", True), ("Thanks, but it's broken", False), ("ok?", False)],
)
def test_only_thanks(text, expected):
    assert is_only_thanks(text) is expected


@pytest.mark.parametrize(
    "text",
    [
        "Hi! I'm Robo, your virtual assistant.",
        "We are aware of the issue.",
        "Give me a few minutes.",
        "I've escalated this.",
        "I'll pass this on.",
        "Thank you for your message. We will be in touch.\n\nAcme Support Team",
        "Thanks, we're looking into it. - Acme Support",
        "Acknowledged, ticket 4411.",
        "We have received your refund request.",
    ],
)
def test_an_introduction_a_signature_or_a_handoff_does_not_make_a_reply_useful(text):
    assert not is_useful(text)


@pytest.mark.parametrize(
    "text",
    [
        "Take a look at your account page under Orders.",
        "Let me know if you'd prefer a refund or a replacement.",
        "I have created a return request for you.",
        "Sorry.\nCall the carrier's support",
        "It ships on Friday.\n\nAcme Support Team",
    ],
)
def test_help_that_sounds_like_a_stock_phrase_is_useful(text):
    assert is_useful(text)


def test_thanks_may_name_someone_and_a_plea_is_not_thanks():
    thanks = [
        "Thank you, Sam!",
        "Great, have a nice day",
        "No, that's all. Thanks",
        "Perfect, thanks. Best, Anna",
        "👍",
    ]
    pleas = ["help", "Will you help", "😡", "!!!", "No", "Thanks, that was no help"]
    assert [text for text in thanks + pleas if is_only_thanks(text)] == thanks
