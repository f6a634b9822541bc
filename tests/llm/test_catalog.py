"""What litellm's own table says of real models."""

import pytest

from judge.core.budgets import Budgets
from judge.core.errors import InputError
from judge.llm import catalog
from judge.llm.catalog import price_of, provider_of, traits_of


@pytest.mark.parametrize(
    ("model", "listed", "provider"),
    [
        ("openrouter/anthropic/claude-haiku-4.5", "claude-haiku-4-5", "openrouter"),
        ("openrouter/openai/gpt-5.4-mini", "gpt-5.4-mini", "openrouter"),
        ("openrouter/google/gemini-3.5-flash-lite", "gemini/gemini-3.5-flash-lite", "openrouter"),
        ("ft:gpt-4.1-mini-2025-04-14:acme:judge:a1B2", "ft:gpt-4.1-mini-2025-04-14", "openai"),
        ("openai/ft:gpt-4.1-mini-2025-04-14:acme::a1B2", "ft:gpt-4.1-mini-2025-04-14", "openai"),
    ],
)
def test_routed_and_fine_tuned_ids_find_their_price(model, listed, provider):
    assert (price_of(model, Budgets()).tiers, provider_of(model)) == (price_of(listed, Budgets()).tiers, provider)


@pytest.mark.parametrize("model", ["openrouter/openai/gpt-5.4-mini:online", "openrouter/openai/gpt-oss-120b"])
def test_a_price_that_may_differ_is_not_guessed(model):
    with pytest.raises(InputError, match="No price"):
        price_of(model, Budgets())


def test_batch_prices_and_reasoning_come_from_the_table():
    price = price_of("claude-haiku-4-5", Budgets())
    assert price.batch.tiers[0].output == price.tiers[0].output / 2
    assert price_of("mistral/mistral-small-2603", Budgets()).batch is None
    models = ("claude-haiku-4-5", "gpt-5.4-mini", "gpt-5.5", "claude-sonnet-5", "gemini/gemini-3.5-flash")
    assert [traits_of(model).reasons_by_default for model in models] == [False, False, True, True, True]


def test_a_retired_model_is_warned_of_and_auto_passes_it_over(shop, provider, monkeypatch):
    monkeypatch.setitem(catalog._table()["claude-haiku-4-5"], "deprecation_date", "2020-01-01")
    shop.judged_set(provider, 1, judge={"model": "auto", "family": None})
    shop.env |= {"ANTHROPIC_API_KEY": "made-up-key-1"}
    assert shop.run("--budget", 1, "--dry-run").json["judge"]["model"] == "gpt-5.4-mini"
    assert "retired on 2020-01-01" in shop.run("--budget", 1, "--dry-run", "--judge", "claude-haiku-4-5").err
