"""What is known of a model: its provider, its key, and its price from budgets.toml or litellm's table."""

import os
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

import orjson

from judge.core.budgets import Budgets, PriceOverride
from judge.core.errors import InputError, did_you_mean
from judge.core.model_settings import ModelSettings
from judge.llm.chat import Traits, Usage

_MILLION = 1_000_000
_TIER = re.compile(r"input_cost_per_token_above_(\d+)k_tokens")
_RELEASE_DATE = re.compile(r"-\d{4}-?\d\d-?\d\d$")
_FINE_TUNED = re.compile(r"((?:^|/)ft:[^:]+):.*")
# OpenRouter passes these makers' prices on. An open model's depends on who serves it, and a `:variant` may cost more.
_MAKERS = {"anthropic": "anthropic", "openai": "openai", "google": "gemini", "x-ai": "xai"}
_ON_OPENROUTER = re.compile(rf"openrouter/({'|'.join(_MAKERS)})/(?!gemma|gpt-oss)([^:/]+)")
_REASONS_WHEN_ASKED = re.compile(r"claude|flash-lite|mistral-")
_COLUMNS = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cached": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
    "reasoning": "output_cost_per_reasoning_token",
}
_ENDPOINT_SUFFIXES = ("_BASE_URL", "_API_BASE")
_VARIABLES = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "openai": ("OPENAI_API_KEY",),
    "mistral": ("MISTRAL_API_KEY",),
    "groq": ("GROQ_API_KEY",),
    "deepseek": ("DEEPSEEK_API_KEY",),
    "xai": ("XAI_API_KEY",),
    "openrouter": ("OPENROUTER_API_KEY", "OR_API_KEY"),
}


@dataclass(frozen=True, slots=True)
class Rates:
    """Dollars a token, for a request with more than `above` input tokens."""

    input: Decimal
    output: Decimal
    cached: Decimal | None = None
    cache_write: Decimal | None = None
    reasoning: Decimal | None = None
    above: int = 0

    def cost(self, usage: Usage) -> Decimal:
        cached = min(usage.cached_tokens, usage.input_tokens)
        written = min(usage.cache_write_tokens, usage.input_tokens - cached)
        reasoning = min(usage.reasoning_tokens, usage.output_tokens)
        return (
            (usage.input_tokens - cached - written) * self.input
            + cached * (self.input if self.cached is None else self.cached)
            + written * (self.cache_write or self.input)
            + (usage.output_tokens - reasoning) * self.output
            + reasoning * (self.reasoning or self.output)
        )

    def most(self, input_tokens: int, output_tokens: int) -> Decimal:
        dearest_input = max(self.input, self.cached or 0, self.cache_write or 0)
        return input_tokens * Decimal(dearest_input) + output_tokens * Decimal(max(self.output, self.reasoning or 0))


@dataclass(frozen=True, slots=True)
class Price:
    tiers: tuple[Rates, ...]
    """In rising order of `above`. A long-context tier reprices the whole request."""
    per_request: Decimal = Decimal(0)
    max_input_tokens: int | None = None
    batch: "Price | None" = None

    @classmethod
    def from_override(cls, price: PriceOverride) -> Self:
        optional = (price.cached_input_per_million, price.cache_write_per_million, price.reasoning_per_million)
        cached, cache_write, reasoning = (None if rate is None else rate / _MILLION for rate in optional)
        rates = Rates(
            price.input_per_million / _MILLION, price.output_per_million / _MILLION, cached, cache_write, reasoning
        )
        batch = None
        if price.batch_input_per_million is not None and price.batch_output_per_million is not None:
            batch = cls((Rates(price.batch_input_per_million / _MILLION, price.batch_output_per_million / _MILLION),))
        return cls((rates,), max_input_tokens=price.max_input_tokens, batch=batch)

    @property
    def is_free(self) -> bool:
        return self.most(10**9, 1) == 0

    def cost(self, usage: Usage) -> Decimal:
        return self._reachable(usage.input_tokens)[-1].cost(usage) + self.per_request

    def full_cost(self, usage: Usage) -> Decimal:
        """With no prompt cache."""
        return self.cost(replace(usage, cached_tokens=0, cache_write_tokens=0))

    def most(self, input_tokens: int, output_tokens: int) -> Decimal:
        """No usage within these two counts costs more."""
        return (
            max(rates.most(input_tokens, output_tokens) for rates in self._reachable(input_tokens)) + self.per_request
        )

    def _reachable(self, input_tokens: int) -> list[Rates]:
        return [self.tiers[0], *(rates for rates in self.tiers[1:] if input_tokens > rates.above)]


def traits_of(model: str) -> Traits:
    row = _row(model) or {}
    effort, retires = row.get("default_reasoning_effort"), row.get("deprecation_date")
    # Where the table is silent, a model that can reason does so, but for these.
    is_implied = effort is None and row.get("supports_reasoning") and not _REASONS_WHEN_ASKED.search(model)
    is_listed = row.get("thinking_always_on") or row.get("thinking_on_by_default") or effort not in (None, "none")
    return Traits(
        reasons_by_default=bool(is_implied or is_listed),
        takes_breakpoints=bool(row.get("supports_prompt_cache_breakpoint")) and provider_of(model) == "openai",
        least_cached_tokens=row.get("prompt_cache_min_tokens") or Traits().least_cached_tokens,
        retired_on=retires if isinstance(retires, str) and retires <= f"{datetime.now(UTC):%Y-%m-%d}" else None,
    )


def provider_of(model: str) -> str:
    """The route that serves a model, such as `openai` or `bedrock`; empty when that can't be told."""
    route, slash, _ = model.partition("/")
    return route if slash else str((_row(model) or {}).get("litellm_provider", ""))


def price_of(model: str, budgets: Budgets) -> Price:
    price = _known_price(model, budgets)
    if price is None:
        hint = "" if _row(model) else did_you_mean(model, [*budgets.prices, *_table()])
        raise InputError(
            f'No price is known for "{model}", so a budget could not hold it.{hint} '
            "Give it one in budgets.toml (0 for a model that you host):\n"
            f'  [prices."{model}"]\n  input_per_million = 3.00\n  output_per_million = 15.00'
        )
    return price


def price_of_reported(model: str, budgets: Budgets) -> Price | None:
    """For a model as an agent names it: with no route, with its release date, or as `openai:gpt-5.5`."""
    names = (model, _RELEASE_DATE.sub("", model), model.replace(":", "/", 1), model.removeprefix("models/"))
    for name in names:
        routed = [key for key in budgets.prices if key.partition("/")[2] == name]
        if name in budgets.prices or len(routed) == 1:
            return _known_price(name if name in budgets.prices else routed[0], budgets)
    # Two releases of a model may differ in price, so the table is never asked without the date.
    return next(filter(None, (_known_price(name, budgets) for name in (model, *names[2:]))), None)


def key_variables(model: str) -> tuple[str, ...]:
    provider = provider_of(model)
    return _VARIABLES.get(provider, (f"{provider.upper()}_API_KEY",))


def find_key(settings: ModelSettings) -> str | None:
    candidates = [settings.api_key, *map(os.environ.get, key_variables(settings.model))]
    return next((key.strip() for key in candidates if key and key.strip()), None)


def endpoint_from_environment(settings: ModelSettings) -> str | None:
    """Where the provider's variables send requests, when the settings name no `api_base`."""
    if settings.api_base or not any(name.endswith(_ENDPOINT_SUFFIXES) for name in os.environ):
        return None
    provider = provider_of(settings.model).upper()
    return next(filter(None, (os.environ.get(provider + suffix) for suffix in _ENDPOINT_SUFFIXES)), None)


def lacks_key(settings: ModelSettings) -> bool:
    """True only when sure. Routes such as Bedrock and Vertex find their credentials in other ways."""
    return provider_of(settings.model) in _VARIABLES and find_key(settings) is None


def _known_price(model: str, budgets: Budgets) -> Price | None:
    if model in budgets.prices:
        return Price.from_override(budgets.prices[model])
    price = _listed_price(_row(model) or {})
    # The table writes 0 where nobody filled a price in, so only budgets.toml can call a model free.
    return None if price is None or price.is_free else price


@cache
def _table() -> dict[str, dict[str, Any]]:
    # Read as a file, because importing litellm takes seconds.
    spec = find_spec("litellm")
    if spec is None or spec.origin is None:
        return {}
    path = Path(spec.origin).with_name("model_prices_and_context_window_backup.json")
    table: dict[str, dict[str, Any]] = orjson.loads(path.read_bytes())
    return table


def _row(model: str) -> dict[str, Any] | None:
    table = _table()
    # A fine-tuned model costs the same whoever tuned it.
    model = _FINE_TUNED.sub(r"\1", model)
    row = _follow_alias(table.get(model))
    if row is None and (routed := _ON_OPENROUTER.fullmatch(model)):
        return _row(f"{_MAKERS[routed[1]]}/{routed[2].replace('.', '-') if routed[1] == 'anthropic' else routed[2]}")
    if row is None and "/" in model:
        # Some providers' rows carry no prefix. Another provider's row for the same name has another price.
        route, _, name = model.partition("/")
        row = _follow_alias(table.get(name.removeprefix("converse/")))
        if row is not None and not str(row.get("litellm_provider", "")).startswith(route):
            return None
    return row


def _follow_alias(row: dict[str, Any] | None) -> dict[str, Any] | None:
    return _table().get(row["alias_of"]) if row and "alias_of" in row else row


def _listed_price(row: dict[str, Any]) -> Price | None:
    if "tiered_pricing" in row:
        tiers = [(int(tier.get("range", [0])[0]), _columns(tier)) for tier in row["tiered_pricing"]]
    else:
        sizes = [match[1] for key in row if (match := _TIER.fullmatch(key))]
        base = _columns(row)
        tiers = [(0, base), *((int(size) * 1000, _long_context(row, base, size)) for size in sizes)]
    if not tiers or not all({"input", "output"} <= columns.keys() for _, columns in tiers):
        return None
    rates = tuple(Rates(**columns, above=above) for above, columns in sorted(tiers, key=lambda tier: tier[0]))
    price = Price(rates, Decimal(str(row.get("input_cost_per_request") or 0)), row.get("max_input_tokens"))
    return replace(price, batch=_batch_price(row, price))


def _batch_price(row: dict[str, Any], price: Price) -> Price | None:
    """A long-context tier that the table gives no batch rates for keeps its full ones."""
    tiers = []
    for rates in price.tiers:
        found = _columns(row, f"_above_{rates.above // 1000}k_tokens_batches" if rates.above else "_batches")
        tiers.append(Rates(**found, above=rates.above) if found.get("input") and found.get("output") else rates)
    return None if tiers[0] == price.tiers[0] else replace(price, tiers=tuple(tiers))


def _columns(row: dict[str, Any], suffix: str = "") -> dict[str, Decimal]:
    found = {name: row.get(key + suffix) for name, key in _COLUMNS.items()}
    return {name: Decimal(str(rate)) for name, rate in found.items() if isinstance(rate, int | float)}


def _long_context(row: dict[str, Any], base: dict[str, Decimal], size: str) -> dict[str, Decimal]:
    # Discounts of the base tier don't carry over: where the table is silent, the tier's plain rates apply.
    plain = {name: rate for name, rate in base.items() if name in ("input", "output")}
    return plain | _columns(row, f"_above_{size}k_tokens")
