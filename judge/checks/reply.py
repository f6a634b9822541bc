"""Checks of what a reply says, and of the time, money and tokens that it took. Each returns why it failed, or None."""

from collections.abc import Callable, Sequence
from decimal import Decimal

from judge.checks.scope import Scope, UndecidedError, quoted, scalars
from judge.core.display import excerpt
from judge.core.expect import Pattern
from judge.core.language import detect_language, language_code
from judge.core.patterns import PatternTimeoutError, UndecidedMatchError, describe, find
from judge.core.reply import Reply
from judge.core.secrets import REDACTED
from judge.core.text import count_list_items, count_words, normalise, tidy

_LEAD_IN = 50


def check_text(wanted: Sequence[Pattern], scope: Scope) -> str | None:
    return missing_wording(wanted, [exchange.reply.text for exchange in scope.exchanges])


def missing_wording(wanted: Sequence[Pattern], texts: Sequence[str]) -> str | None:
    missing, doubts = [], []
    for pattern in wanted:
        try:
            if find(pattern, *texts) is None:
                missing.append(pattern)
        except UndecidedMatchError as doubt:
            doubts.append(doubt)
    if doubts and not missing:
        raise doubts[0]
    if not missing:
        return None
    return f"wanted {' and '.join(map(describe, missing))}, got {quoted(' / '.join(texts))}"


def check_forbidden(banned: Sequence[Pattern], scope: Scope) -> str | None:
    doubts: list[UndecidedMatchError] = []
    for turn, exchange in scope.numbered():
        if found := [seen for pattern in banned if (seen := _sighting(pattern, exchange.reply, doubts))]:
            return scope.at(turn, "; ".join(found))
    if doubts:
        raise doubts[0]
    for exchange in scope.exchanges:
        if REDACTED in exchange.reply.text or (exchange.reply.cards and REDACTED in str(exchange.reply.cards)):
            raise UndecidedError("the reply held one of your secrets, which was hidden before it could be searched")
    return None


def check_max_words(limit: int, scope: Scope) -> str | None:
    return _over_limit(limit, scope, count_words, "word")


def check_max_list_items(limit: int, scope: Scope) -> str | None:
    return _over_limit(limit, scope, count_list_items, "list item")


def check_language(wanted: str, scope: Scope) -> str | None:
    code, told = language_code(wanted), False
    for turn, exchange in scope.numbered():
        language = detect_language(exchange.reply.text, expected=code)
        if language is not None and language != code:
            return scope.at(turn, f"wanted {wanted}, got {language}: {quoted(exchange.reply.text)}")
        told = told or language is not None
    if not told:
        text = scope.exchanges[-1].reply.text
        raise UndecidedError(f"wanted {wanted}, got {quoted(text)}, which doesn't tell its language", "unsure")
    return None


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


def _sighting(pattern: Pattern, reply: Reply, doubts: list[UndecidedMatchError]) -> str | None:
    texts = [(0, "", reply.text)]
    for number, card in enumerate(reply.cards, 1):
        texts += [(number, key, text) for key, text in scalars(card)]
    for number, key, text in texts:
        try:
            if (found := find(pattern, text)) is not None:
                place = f" in card {number} ({excerpt(key)})" if number else ""
                return f"{describe(pattern)} is forbidden, got {_passage(text, found)}{place}"
        except PatternTimeoutError:
            raise
        except UndecidedMatchError as doubt:
            doubts.append(doubt)
    return None


def _passage(text: str, found: str) -> str:
    """The part of a long text that holds the match."""
    start = normalise(text).find(normalise(found)) - _LEAD_IN
    return quoted(text if start <= _LEAD_IN else "…" + " ".join(tidy(text).split())[start:])


def _over_limit(limit: int, scope: Scope, count_in: Callable[[str], int], noun: str) -> str | None:
    for turn, exchange in scope.numbered():
        if (count := count_in(exchange.reply.text)) > limit:
            return scope.at(turn, f"{count} {noun}{'s' * (count != 1)}, {count - limit} over the limit of {limit}")
    return None


def _at_least(amounts: Sequence[float | None]) -> str:
    return "at least " if None in amounts else ""


def _require_measured(amounts: Sequence[float | None], scope: Scope, what: str) -> None:
    if None in amounts:
        raise UndecidedError(scope.at(amounts.index(None) + 1, f"nobody measured {what}"))
