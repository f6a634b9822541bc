"""Each kind of agent, through `judge run`."""

import json
import sys

from tests.support.provider import MODEL, Say

SCRIPTED = {
    "id": "cancel",
    "turns": [
        {"message": "Cancel it.", "expect": {"requests": ["order_number"]}},
        {"message": "1002", "expect": {"text": ["1002"]}},
    ],
}
AGENT = """
def answer(request):
    assert request["message"] != "crash"
    return {"text": f"Cancelled {request['message']}."} if request["history"] else {"requests": ["order_number"]}
"""


def test_turns_are_graded_one_by_one_and_a_crash_is_one_incomplete_case(shop):
    shop.write("shop/agent.py", AGENT)
    shop.golden_set([SCRIPTED, {"id": "bad", "message": "crash"}], agent={"python": "agent.py:answer"})
    outcome = shop.run()
    assert outcome.grade("requests@1") == outcome.grade("text@2") == {"cancel": "pass"}
    assert (outcome.code, outcome.grade("answered")["bad"]) == (3, "error")
    assert "Traceback" not in outcome.out + outcome.err


def test_a_check_on_an_unmapped_part_is_an_error_and_a_dead_mapping_is_warned_of(shop, provider):
    provider.answer = lambda seen: lambda handler: handler.send_json(200, {"say": "Hello."})
    agent = {"http": provider.url, "mapping": {"text": "say", "handoff": "typo"}}
    shop.golden_set([{"id": "a", "message": "Hi", "expect": {"cards": 0, "text": ["Hello"]}}], agent=agent)
    outcome = shop.run()
    assert (outcome.grade("text"), outcome.grade("cards")) == ({"a": "pass"}, {"a": "error"})
    assert "agent.mapping.handoff" in outcome.err


def test_recorded_replies_replace_an_agent_that_could_not_even_start(shop):
    agent = {"command": ["no-such-program"], "env": {"TOKEN": "${NOT_SET_ANYWHERE}"}}
    shop.golden_set([{"id": "a", "message": "Hi"}], agent=agent)
    shop.write("replies.csv", "case,text\na,Hello.\n")
    assert (shop.run().code, shop.run("--replies", "replies.csv").code) == (2, 0)


def test_each_repeat_of_a_program_is_a_real_turn(shop):
    agent = {"command": [sys.executable, "-S", "-c", "open('turns', 'a').write('x'); print('\"Hello.\"')"]}
    shop.golden_set([{"id": "a", "message": "Hi"}], agent=agent)
    assert shop.run("--repeats", 3).code == 0
    assert (shop.root / "shop/turns").read_text() == "xxx"


def test_the_budget_covers_a_model_agent_and_its_simulated_customer(shop, provider):
    move = json.dumps({"done": False, "message": "And then?"})
    provider.answer = lambda seen: Say(move if "You play a customer" in seen.prompt else "Hello.")
    cases = [{"id": "a", "customer": {"goal": "Chat", "max_turns": 2}, "expect": {"text": ["Hello"]}}]
    shop.golden_set(
        cases,
        agent={"llm": MODEL, "api_base": provider.url, "client": "direct"},
        customer={"model": MODEL, "api_base": provider.url, "client": "direct"},
    )
    assert (shop.run().code, provider.seen) == (2, [])
    outcome = shop.run("--deterministic-only", "--budget", 1)
    spend = outcome.json["spend"]
    assert (outcome.code, len(provider.seen)) == (0, 4)
    assert round(spend["agent_usd"] + spend["customer_usd"], 9) == float(provider.bill)
