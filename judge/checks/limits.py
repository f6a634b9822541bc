"""Checks of what a reply took: time, money and tokens."""

from collections.abc import Sequence
from decimal import Decimal

from judge.checks.scope import Scope, UndecidedError


def check_max_latency(limit: float, scope: Scope) -> str | None:
    for turn, exchange in scope.numbered():
        if exchange.latency_ms is not None and exchange.latency_ms > limit:
            took = f"{round(exchange.latency_ms, 1):.10g} ms{' as recorded' * exchange.latency_recorded}"
            return scope.at(turn, f"took {took}, over the limit of {limit:.10g} ms")
    if any(exchange.latency_ms is None for exchange in scope.exchanges):
        raise UndecidedError('nobody measured the latency. Add "latency_ms" to the recorded reply')
    return None


def check_max_cost(limit: float, scope: Scope) -> str | None:
    costs = [exchange.reply.cost_usd for exchange in scope.exchanges]
    # As floats, 0.1 and 0.2 would be over a limit of 0.3.
    total, most = sum((Decimal(str(cost)) for cost in costs if cost is not None), Decimal(0)), Decimal(str(limit))
    if total > most:
        return f"cost {_at_least(costs)}${total.normalize():f}, over the limit of ${most.normalize():f}"
    _require_measured(costs, scope, 'the cost. Have the reply give "cost_usd"')
    return None


def check_max_total_tokens(limit: int, scope: Scope) -> str | None:
    counts = [usage.total_tokens if (usage := exchange.reply.usage) else None for exchange in scope.exchanges]
    if (total := sum(filter(None, counts))) > limit:
        return f"used {_at_least(counts)}{total:,} tokens, over the limit of {limit:,}"
    _require_measured(counts, scope, 'the tokens. Have the reply give "usage", with input_tokens and output_tokens')
    return None


def _at_least(amounts: Sequence[float | None]) -> str:
    return "at least " if None in amounts else ""


def _require_measured(amounts: Sequence[float | None], scope: Scope, what: str) -> None:
    if None in amounts:
        raise UndecidedError(scope.at(amounts.index(None) + 1, f"nobody measured {what}"))
