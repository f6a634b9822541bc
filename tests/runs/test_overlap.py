"""The judge works while the agent answers."""

import threading

import pytest

from tests.support.provider import MODEL, Say


@pytest.fixture
def order(provider):
    """Who was asked, in turn. The agent is the same server, under another model's name."""
    asked, judged = [], threading.Event()

    def answer(seen):
        is_judge = "response_format" in seen.body
        asked.append("judge" if is_judge else "agent")
        if is_judge:
            judged.set()
        elif asked.count("agent") == 4:
            judged.wait(provider.patience)
        return Say() if is_judge else Say(f"Reply {seen.number}.")

    provider.answer, provider.patience = answer, 0.2
    return asked


def live_set(shop, provider, agent, **settings):
    shop.judged_set(provider, 5, judge={"client": "direct"}, agent=agent | {"family": "acme"}, **settings)


def outside(provider):
    return {
        "http": f"{provider.url}/chat/completions",
        "protocol": "openai",
        "model": "acme",
        "body": {"max_tokens": 9},
    }


def test_judging_starts_before_the_last_answer(shop, provider, order):
    provider.patience = 20
    live_set(shop, provider, outside(provider))
    outcome = shop.run("--budget", 1, "--concurrency", 1)
    assert outcome.code == 0, outcome.err + outcome.out
    assert order.index("judge") <= 4 and order.count("judge") == 5 and provider.most_in_flight <= 2


def test_a_paid_agent_is_served_first(shop, provider, order):
    live_set(shop, provider, {"llm": MODEL, "api_base": provider.url, "system_prompt": "Help."})
    assert shop.run("--budget", 1, "--concurrency", 1).code == 0
    assert order == ["agent"] * 5 + ["judge"] * 5


def test_a_gate_on_latency_keeps_the_judge_off_the_agents_clock(shop, provider, order):
    live_set(shop, provider, outside(provider), gate={"metrics": {"latency_p95_ms": {"max": 60_000}}})
    assert shop.run("--budget", 1, "--concurrency", 1).code == 0
    assert order == ["agent"] * 5 + ["judge"] * 5
