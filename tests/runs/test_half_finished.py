"""Conversations that a stop leaves half-finished."""

import json
import signal
import time
from pathlib import Path

import pytest

from tests.runs.test_one_budget import conversations, llm_agent, paid_twice, signalled
from tests.support.provider import MODEL, Refuse, Say
from tests.support.shop import wait_for

TURNS = [{"message": f"Part {n}."} for n in range(3)]
BUDGET = ("--deterministic-only", "--budget")


def stored(outcome, name="conversations.jsonl"):
    return Path(outcome.json["run"]) / name


def lengths(outcome):
    """The turns of each conversation that has any."""
    lines = map(json.loads, stored(outcome).read_text().splitlines())
    return sorted(filter(None, {line["case"]: len(line["exchanges"]) for line in lines}.values()))


def test_a_tight_budget_finishes_conversations_before_it_starts_others(shop, provider):
    conversations(shop, provider)
    provider.answer = lambda seen: Say("Noted.", greedy=True, delay=0.01)
    assert lengths(shop.run(*BUDGET, "0.095")) == [3, 5, 5, 5]


def test_an_ample_budget_holds_no_conversation_back(shop, provider):
    conversations(shop, provider)
    provider.answer = lambda seen: Say("Noted.", delay=0.2)
    assert (shop.run(*BUDGET, 5).code, provider.most_in_flight) == (0, 8)


def test_no_customer_is_paid_to_open_a_conversation_that_the_agent_cannot_answer(shop, provider):
    customer = {"model": MODEL, "api_base": provider.url, "max_tokens": 20, "client": "direct"}
    cases = [{"id": f"c{n}", "customer": {"goal": f"Return parcel {n}."}} for n in range(20)]
    agent = llm_agent(provider) | {"max_tokens": 9000}
    shop.golden_set(cases, agent=agent, customer=customer, defaults={"expect": {"no_leaks": True}})
    provider.answer = lambda seen: Say('{"done": false, "message": "Hello?"}')
    assert (shop.run(*BUDGET, "0.05").code, len(provider.seen)) == (3, 1)


def searching(seen):
    last = seen.body["messages"][-1]
    if last["role"] == "tool":
        return Say("Thirty days.")
    search = {"name": "search_knowledge", "arguments": '{"query": "returns"}'}
    return Say(None, "tool_calls", [{"id": f"id-{len(seen.body['messages'])}", "type": "function", "function": search}])


@pytest.fixture
def stopped_in_turn_3(shop, provider):
    shop.write("shop/knowledge/returns.md", "Returns take thirty days.")
    cases = [{"id": "a", "turns": TURNS, "expect": {"no_leaks": True}}]
    shop.golden_set(cases, agent=llm_agent(provider) | {"knowledge": "search"})
    provider.answer = lambda seen: Refuse(401) if seen.number == 4 else searching(seen)
    return shop.run(*BUDGET, 5)


def test_a_resumed_model_gets_the_very_request_that_it_would_have(shop, provider, stopped_in_turn_3):
    resumed = shop.run(*BUDGET, 5, "--resume")
    assert (stopped_in_turn_3.code, resumed.code, len(provider.seen), lengths(resumed)) == (3, 0, 7, [3])
    assert provider.seen[5].body == provider.seen[4].body
    assert not stored(resumed, "turns.jsonl").exists()


def test_a_run_without_its_file_of_turns_goes_on_from_its_exchanges(shop, provider, stopped_in_turn_3):
    stored(stopped_in_turn_3, "turns.jsonl").unlink()
    assert (shop.run(*BUDGET, 5, "--resume").code, len(provider.seen)) == (0, 7)
    assert provider.prompts[5].count("Thirty days.") == 2


@pytest.mark.parametrize(("settings", "repeated"), [({}, 1), ({"stateless": False}, 3)])
def test_a_killed_chat_endpoint_goes_on_unless_it_keeps_a_state(shop, provider, settings, repeated):
    body = {"max_tokens": 9, "user": "{{conversation_id}}"}
    agent = {
        "http": f"{provider.url}/chat/completions",
        "protocol": "openai",
        "model": "m",
        "family": "none",
        "body": body,
    }
    shop.golden_set([{"id": "a", "turns": TURNS, "expect": {"no_leaks": True}}], agent=agent | settings)
    signalled(shop, provider, ("-m", "judge", "run", "shop", *BUDGET), signal.SIGKILL, after=2)
    assert (lengths(shop.run("--resume")), paid_twice(provider)) == ([3], repeated)
    assert len({seen.body["user"] for seen in provider.seen}) == (2 if settings else 1)


@pytest.mark.parametrize(("settings", "asked"), [({}, "012012"), ({"stateless": True}, "0122")])
def test_a_python_agent_begins_again_unless_it_is_said_to_be_stateless(shop, settings, asked):
    shop.write(
        "shop/agent.py",
        "import pathlib, time\nlog = pathlib.Path(__file__).with_suffix('.log')\n"
        "def answer(request):\n"
        "    with log.open('a') as file: file.write(str(len(request['history']) // 2))\n"
        "    while log.read_text() == '012': time.sleep(0.1)\n"
        "    return 'Noted.'\n",
    )
    cases, agent = (
        [{"id": "a", "turns": TURNS, "expect": {"no_leaks": True}}],
        {"python": "agent.py:answer", "family": "none"},
    )
    shop.golden_set(cases, agent=agent)
    log, process = shop.write("shop/agent.log", ""), shop.start("run", "shop")
    while log.read_text() != "012" and process.poll() is None:
        time.sleep(0.02)
    process.terminate()
    assert wait_for(process).code == 3
    shop.golden_set(cases, agent=agent | settings)
    assert (shop.run("--resume").code, log.read_text()) == (0, asked)
