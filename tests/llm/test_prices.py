from decimal import Decimal

import pytest

from judge.core.budgets import Budgets
from judge.core.errors import InputError
from judge.llm import catalog
from judge.llm.catalog import price_of, provider_of
from judge.llm.chat import Usage

TABLE = {
    "big": {
        "litellm_provider": "maker",
        "input_cost_per_token": 1e-6,
        "output_cost_per_token": 2e-6,
        "cache_read_input_token_cost": 1e-7,
        "cache_creation_input_token_cost": 1.25e-6,
        "output_cost_per_reasoning_token": 3e-6,
        "input_cost_per_token_above_1k_tokens": 5e-6,
        "output_cost_per_token_above_1k_tokens": 1e-5,
    },
    "big-latest": {"alias_of": "big"},
    "stepped": {
        "tiered_pricing": [
            {"range": [0, 100], "input_cost_per_token": 1e-6, "output_cost_per_token": 1e-6},
            {"range": [100, 900], "input_cost_per_token": 4e-6, "output_cost_per_token": 4e-6},
        ]
    },
    "no-price": {"litellm_provider": "maker"},
    "zeros": {"input_cost_per_token": 0, "output_cost_per_token": 0},
}


@pytest.fixture
def table(monkeypatch):
    monkeypatch.setattr(catalog, "_table", lambda: TABLE)


def micro_usd(amount):
    return float(amount * 10**6)


@pytest.mark.parametrize("model", ["big", "big-latest", "maker/big"])
def test_cached_written_and_reasoning_tokens_have_their_own_rates(table, model):
    usage = Usage(1000, 100, cached_tokens=500, cache_write_tokens=100, reasoning_tokens=40)
    assert micro_usd(price_of(model, Budgets()).cost(usage)) == 400 + 50 + 125 + 120 + 120


def test_a_long_context_tier_reprices_the_whole_request(table):
    assert micro_usd(price_of("big", Budgets()).cost(Usage(1001, 100))) == 5005 + 1000
    assert [micro_usd(price_of("stepped", Budgets()).cost(Usage(size, 0))) for size in (100, 101)] == [100, 404]


def test_a_reservation_takes_the_dearest_rate_that_can_apply(table):
    price = price_of("big", Budgets())
    assert [micro_usd(price.most(size, 100)) for size in (1000, 1001)] == [1250 + 300, 5005 + 1000]


@pytest.mark.parametrize("model", ["unheard-of", "no-price", "zeros", "reseller/big"])
def test_a_model_without_a_price_is_refused_with_the_lines_to_add(table, model):
    with pytest.raises(InputError, match=rf'budgets.toml[^[]*\[prices."{model}"\]'):
        price_of(model, Budgets())


def test_budgets_toml_overrides_the_table_and_alone_can_make_a_model_free(table):
    budgets = Budgets.model_validate({"prices": {"big": {"input_per_million": 0, "output_per_million": 0}}})
    assert price_of("big", budgets).is_free


def test_the_default_judges_are_in_litellms_table():
    judges = Budgets().auto.judges
    assert [provider_of(model) for model in judges] == ["anthropic", "openai", "gemini", "mistral"]
    assert all(0 < price_of(model, Budgets()).most(4000, 1024) < Decimal("0.02") for model in judges)


def test_a_bedrock_model_is_found_without_its_prefix():
    assert not price_of("bedrock/anthropic.claude-haiku-4-5-20251001-v1:0", Budgets()).is_free
