"""What is known of a model: its provider and price, from budgets.toml or litellm's table."""

import json
import re
from decimal import Decimal
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from judge.core.budgets import Budgets
from judge.core.errors import InputError, did_you_mean
from judge.llm.prices import Price, Rates

_TIER = re.compile(r"input_cost_per_token_above_(\d+)k_tokens")
_RELEASE_DATE = re.compile(r"-\d{4}-?\d\d-?\d\d$")
_COLUMNS = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cached": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
    "reasoning": "output_cost_per_reasoning_token",
}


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
    table: dict[str, dict[str, Any]] = json.loads(path.read_bytes())
    return table


def _row(model: str) -> dict[str, Any] | None:
    table = _table()
    row = _follow_alias(table.get(model))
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
    return Price(
        tuple(Rates(**columns, above=above) for above, columns in sorted(tiers, key=lambda tier: tier[0])),
        Decimal(str(row.get("input_cost_per_request") or 0)),
        row.get("max_input_tokens"),
    )


def _columns(row: dict[str, Any], suffix: str = "") -> dict[str, Decimal]:
    found = {name: row.get(key + suffix) for name, key in _COLUMNS.items()}
    return {name: Decimal(str(rate)) for name, rate in found.items() if isinstance(rate, int | float)}


def _long_context(row: dict[str, Any], base: dict[str, Decimal], size: str) -> dict[str, Decimal]:
    # Discounts of the base tier don't carry over: where the table is silent, the tier's plain rates apply.
    plain = {name: rate for name, rate in base.items() if name in ("input", "output")}
    return plain | _columns(row, f"_above_{size}k_tokens")
