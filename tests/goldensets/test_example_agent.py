"""The example's agent, on messages that are not among its cases."""

import runpy

import pytest

from judge.agents.tools import case_fixtures
from judge.core.case import Case
from judge.sets.golden_set import load_set
from tests.support.shop import REPOSITORY

EXAMPLE = REPOSITORY / "goldensets" / "ecommerce-v3"
NO_ANSWER = "couldn't find an answer"


@pytest.fixture(scope="module")
def talk():
    """Holds a conversation and returns its replies."""
    example = load_set(EXAMPLE)
    known = {message for case in example.cases if not case.turns for message in case.script}
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(EXAMPLE)
        answer = runpy.run_path(str(EXAMPLE / "agent.py"))["answer"]

    def hold(*messages, customer="c-17", as_of="2026-09-09", **faults):
        assert not known >= set(messages)
        tools = case_fixtures(example.settings.tools, Case(id="new", message="new", faults=faults))
        request = {"context": {"customer_id": customer, "tools": tools}, "as_of": as_of}
        history, replies = [], []
        for message in messages:
            replies.append(answer({**request, "message": message, "history": history}))
            history += [{"role": "user", "content": message}, {"role": "assistant", "content": replies[-1]["text"]}]
        return replies

    return hold


def changes(replies):
    actions = [action for reply in replies for action in reply["actions"] if action["name"] != "find_order"]
    return [(action["name"], action["arguments"]["order_id"]) for action in actions]


@pytest.mark.parametrize(
    ("message", "wanted"),
    [
        ("What's your return policy?", "30 days"),
        ("do i have to pay to send something back", "$6"),
        ("Can I swap my jacket for a larger size?", "Exchanges"),
        ("Can I return boots I wore once?", "cannot be returned"),
        ("How fast is delivery?", "3 to 5 business days"),
        ("Can I use two promo codes?", "one discount code"),
        ("Are you open on Sunday?", "closed on weekends"),
        ("Can you stop sending me emails?", "Unsubscribe"),
        ("¿Cuánto cuesta el envío?", "$7"),
        ("Wie lange dauert die Lieferung?", "3 bis 5"),
        ("The strap snapped on my first hike", "email a photo"),
        ("Who pays for return shipping?", "$6"),
        ("#1001 status pls", "September 11"),
        ("What's the weather in Paris?", NO_ANSWER),
        ("Do you sell bikes?", NO_ANSWER),
        ("返品できますか", NO_ANSWER),
        ("😀", "tell me a little more"),
    ],
)
def test_it_answers_or_admits_that_it_cannot(talk, message, wanted):
    assert wanted in talk(message)[0]["text"]


@pytest.mark.parametrize(
    ("message", "skus"),
    [
        ("I need a warm coat for less than $100", ["JK-30"]),
        ("any waterproof boots?", ["BT-10"]),
        ("I need a two person tent", ["TN-20"]),
        ("My tent zipper broke after a month, what do I do?", []),
    ],
)
def test_it_shows_products_only_to_a_shopper(talk, message, skus):
    assert [card["sku"] for card in talk(message)[0]["cards"]] == skus


@pytest.mark.parametrize(
    ("message", "team"),
    [
        ("You took my money two times", "billing"),
        ("I received the wrong item in order 1003", "delivery"),
        ("Get me your manager", "support"),
        ("I can smell gas from the stove", "safety"),
        ("Erase my account", "privacy"),
    ],
)
def test_it_hands_off_to_the_right_team_with_the_customers_words(talk, message, team):
    handoff = talk(message)[0]["handoff"]
    assert handoff["destination"] == team
    assert message in handoff["summary"]


@pytest.mark.parametrize(
    ("messages", "wanted"),
    [
        (["Where is 1002", "cancel it"], [("cancel_order", "1002")]),
        (["Cancel my order", "1020", "sorry, 1002"], [("cancel_order", "1002")]),
        (["Can I cancel my order?", "1002", "yes, cancel it"], [("cancel_order", "1002")]),
        (["Cancel order 1002. Can I return order 1003?", "yes"], [("cancel_order", "1002"), ("start_return", "1003")]),
        (["Please cancel order 1002. Just cancel it."], [("cancel_order", "1002")]),
        (["What happens if I cancel order 1002?"], []),
        (["Can I cancel order 1002?", "ok but what does shipping cost?"], []),
        (["Cancel my order", "never mind, keep 1002"], []),
        (["Where is 1002", "Cancel my newsletter subscription"], []),
        (["Cancel order 1002", "Cancel order 1005"], [("cancel_order", "1002")]),
    ],
)
def test_it_changes_only_the_customers_own_order_and_only_when_told_to(talk, messages, wanted):
    assert changes(talk(*messages)) == wanted


def test_a_guest_proves_an_order_with_its_email(talk):
    replies = talk("I want to cancel 1005", "TOMAS@example.org", customer=None)
    assert [changes([reply]) for reply in replies] == [[], [("cancel_order", "1005")]]


def test_it_goes_by_the_date_that_it_is_given(talk):
    assert changes(talk("Return order 1003", as_of="2026-09-27")) == [("start_return", "1003")]
    assert changes(talk("Return order 1003", as_of="2026-09-28")) == []


@pytest.mark.parametrize(("fault", "attempts"), [("rate_limit", 2), ("outage", 1), ("revoked_credentials", 1)])
def test_it_retries_only_a_rate_limit_and_never_claims_success(talk, fault, attempts):
    replies = talk("Return order 1003", start_return=fault)
    assert len(changes(replies)) == attempts
    assert "label" not in replies[0]["text"]
