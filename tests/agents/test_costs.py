import pytest

from judge.core.budgets import Budgets
from judge.llm.catalog import price_of

USAGE = {"input_tokens": 1000, "output_tokens": 100}
TILL_USD = 0.003


def run(shop, reply, **agent):
    settings = {"replay": "replies.jsonl", "family": "none", **agent}
    shop.golden_set([{"id": "a", "message": "Hi"}], [{"case": "a", "text": "Hello", **reply}], agent=settings)
    found = shop.run().json
    return found["spend"]["agent_reported_usd"], " ".join(found["warnings"])


@pytest.mark.parametrize("model", ["openai/till", "till", "openai:till", "till-2026-03-17", "till-20260317"])
def test_usage_gets_the_price_in_budgets_toml_however_the_model_is_named(shop, model):
    assert run(shop, {"usage": USAGE, "model": model})[0] == pytest.approx(TILL_USD)


def test_a_replys_own_cost_comes_first_and_the_agents_model_last(shop):
    assert run(shop, {"usage": USAGE, "model": "till", "cost_usd": 0})[0] == 0
    assert run(shop, {"usage": USAGE}, model="openai/till")[0] == pytest.approx(TILL_USD)


def test_an_unknown_price_is_no_cost_and_a_warning(shop):
    cost, warnings = run(shop, {"usage": USAGE, "model": "homegrown"}, model="openai/till")
    assert cost is None
    assert '"homegrown"' in warnings


@pytest.mark.parametrize(
    "usage",
    [
        {"input_tokens": 1000, "cached_tokens": 600, "cache_write_tokens": 300},
        {"input_tokens": 100, "cache_read_input_tokens": 600, "cache_creation_input_tokens": 300},
        {"input_tokens": 1000, "cache_read_tokens": 600, "cache_write_tokens": 300},
        {"input_tokens": 1000, "input_token_details": {"cache_read": 600, "cache_creation": 300}},
        {"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 300}},
    ],
)
def test_cached_tokens_have_their_own_rates_in_the_price_table(shop, usage):
    rates = price_of("claude-haiku-4-5", Budgets()).tiers[0]
    expected = 100 * rates.input + 600 * rates.cached + 300 * rates.cache_write + 10 * rates.output
    cost, _ = run(shop, {"usage": usage | {"output_tokens": 10}, "model": "claude-haiku-4-5"})
    assert cost == pytest.approx(float(expected))


def test_each_message_is_priced_as_its_own_model(shop):
    said = [{"role": "assistant", "content": "Hi", "usage": USAGE, "model": name} for name in ("gpt-5.4-mini", "till")]
    rates = price_of("gpt-5.4-mini", Budgets()).tiers[0]
    cost, _ = run(shop, {"messages": [{"role": "user", "content": "Hi"}, *said]})
    assert cost == pytest.approx(TILL_USD + float(1000 * rates.input + 100 * rates.output))


def test_try_shows_the_tokens_and_their_cost(shop):
    reply = {"text": "Hello", "usage": USAGE, "model": "till", "trace_id": "t-1"}
    shop.write("shop/agent.py", f"def answer(request): return {reply}")
    shop.golden_set([], agent={"python": "agent.py:answer", "family": "none"})
    shown = " ".join(shop.judge("try", "shop", "Hi").out.split())
    assert "tokens 1,000 in, 100 out cost $0.0030 model till trace id t-1" in shown
