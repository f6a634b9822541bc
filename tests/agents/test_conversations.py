import json

import pytest

from judge.core.errors import InputError
from tests.support.provider import MODEL, Refuse, Say

AGENT = """
import json
def answer(request):
    message = request["message"]
    assert message != "crash"
    if message == "context":
        return json.dumps(request["context"])
    return {"text": f"{len(request['history'])}: {message}", "handoff": message == "human", "actions": ["secret_step"]}
"""
CUSTOMER = {"goal": "Find your order", "facts": {"order": "A-1001"}, "max_turns": 3}


@pytest.fixture
def agent(shop):
    shop.write("shop/agent.py", AGENT)
    return {"python": "agent.py:answer"}


@pytest.fixture
def customer(provider):
    def make(*moves):
        answers = [Say(json.dumps({"done": not m, "message": m})) if isinstance(m, str) else m for m in moves]
        provider.answer = lambda seen: answers[min(seen.number, len(answers) - 1)]
        return {"customer": {"model": MODEL, "api_base": provider.url, "client": "direct"}, "budget": 1}

    return make


def texts(conversation):
    return [exchange.reply.text for exchange in conversation.exchanges]


def test_a_fault_keeps_the_turns_before_it_and_ends_the_script(talk, agent):
    found = talk(agent, {"turns": [{"message": message} for message in ("a", "b", "crash", "d")]})
    assert texts(found) == ["0: a", "2: b"]
    assert found.error.startswith("turn 3: the agent raised AssertionError")


def test_fixtures_reach_the_agent_with_the_cases_own_tools_and_faults(talk, agent):
    shared = {"find": {"description": "Finds.", "responses": [{"when": {"id": 1}, "result": "here"}]}, "pay": {}}
    case = {"message": "context", "tools": {"pay": {"description": "Own."}}, "faults": {"pay": "outage"}}
    faulty, plain = (json.loads(texts(found)[0]) for found in talk.all(agent, [case, "context"], tools=shared))
    assert faulty["tools"] == {
        "find": shared["find"] | {"parameters": None},
        "pay": {"description": "Own.", "parameters": None, "responses": [], "fault": "outage"},
    }
    assert "fault" not in plain["tools"]["pay"]


def test_a_context_key_that_fixtures_would_overwrite_is_refused(talk, agent):
    with pytest.raises(InputError, match=r"cases\.jsonl:1: .*rename"):
        talk(agent, {"message": "Hi", "context": {"tools": "hammer"}}, tools={"find": {}})


def test_a_customer_talks_until_done_and_sees_only_what_a_customer_would(talk, agent, customer, provider):
    case = {"id": "hidden-id", "customer": CUSTOMER, "expect": {"answer": "hidden-answer"}}
    assert texts(talk(agent, case, **customer("Hello", "It is mine", ""))) == ["0: Hello", "2: It is mine"]
    assert "A-1001" in provider.prompts[-1] and "2: It is mine" in provider.prompts[-1]
    assert "hidden" not in provider.prompts[-1] and "secret_step" not in provider.prompts[-1]


def test_the_last_words_of_a_customer_who_is_done_are_answered(talk, agent, customer, provider):
    leaving = Say(json.dumps({"done": True, "message": "Yes, go ahead."}))
    found = talk(agent, {"message": "Cancel", "customer": CUSTOMER}, **customer(leaving))
    assert (texts(found), len(provider.seen)) == (["0: Cancel", "2: Yes, go ahead."], 1)


@pytest.mark.parametrize(("move", "turns"), [("More", 3), ("human", 2)])
def test_the_turn_limit_and_a_handoff_end_the_conversation(talk, agent, customer, provider, move, turns):
    found = talk(agent, {"message": "Opening", "customer": CUSTOMER}, **customer(move))
    assert (texts(found)[0], len(found.exchanges), len(provider.seen)) == ("0: Opening", turns, turns - 1)


def test_the_customer_is_cached_for_each_repeat(talk, agent, customer, provider):
    settings = customer("More")
    seen = []
    for repeat in (0, 0, 1):
        assert talk(agent, {"customer": CUSTOMER}, repeat=repeat, **settings).is_whole
        seen.append(len(provider.seen))
    assert seen == [3, 3, 6]


@pytest.mark.parametrize("move", [Refuse(400), Say("I would rather not."), ""])
def test_the_customers_fault_is_not_the_agents(talk, agent, customer, move):
    assert "through no fault of the agent" in talk(agent, {"customer": CUSTOMER}, **customer(move)).error


def test_a_spent_budget_skips_the_rest_of_a_conversation(talk, agent, customer):
    found = talk(agent, {"message": "Hi", "customer": CUSTOMER}, **customer("More") | {"budget": 0})
    assert (texts(found), found.error, bool(found.skipped)) == (["0: Hi"], None, True)
