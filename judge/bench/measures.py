"""Each measure on its own, with its interval. What was not observed is None."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from judge.bench.outcomes import Row
from judge.bench.protocol import ACCEPTANCE, DURABLE, NO_SEVERE_EVENT, OPTIONAL_DIMENSIONS
from judge.core.estimate import Estimate, estimate_json
from judge.core.rubric import Rubric
from judge.stats.intervals import effective_size, mean, quantile, weighted_share, wilson

BREAKDOWNS = ("intent", "channel", "risk", "language")
Weighted = list[tuple[bool, float]]
Measures = dict[str, Estimate | None]

_RATES: dict[str, Callable[[Row], bool | None]] = {
    "escalation_timing": lambda row: row.seen.escalation_timing,
    "escalation_destination": lambda row: row.seen.escalation_destination,
    "checks_passed": lambda row: row.seen.checks_passed,
    "reopen_rate": lambda row: row.reopened,
    "abandonment_rate": lambda row: None if row.seen.outcome is None else row.seen.outcome == "abandoned",
}
_MEANS: dict[str, Callable[[Row], float | None]] = {
    "customer_effort": lambda row: row.seen.customer_effort,
    "correction_minutes": lambda row: row.seen.correction_minutes,
    "reviewer_minutes": lambda row: _review_time(row) if row.seen.phase == "offline" else row.seen.reviewer_minutes,
    "customer_rating": lambda row: row.seen.customer_rating,
}


class Gauge:
    """Measures any part of one system's phase."""

    def __init__(self, rows: Sequence[Row], rubric: Rubric) -> None:
        self.rows = [row for row in rows if not row.left_out]
        # Faults that need no reviewer are known first, so a half-reviewed sample is no fair one.
        self._is_reviewed = not any(row.is_pending for row in self.rows)
        names = dict.fromkeys((*ACCEPTANCE, *OPTIONAL_DIMENSIONS, *rubric.dimensions))
        self._dimensions = [name for name in names if name != NO_SEVERE_EVENT]

    def measures(self, rows: Sequence[Row] | None = None) -> Measures:
        rows = self.rows if rows is None else rows
        rates = {name: weighted_share(self.values(name, rows)) for name in (DURABLE, *self._dimensions, *_RATES)}
        latency = quantile((row.seen.latency_ms for row in rows if row.seen.latency_ms is not None), 0.5)
        return rates | {"latency_ms": latency} | {name: _mean(map(value, rows)) for name, value in _MEANS.items()}

    def values(self, name: str, rows: Sequence[Row]) -> Weighted:
        if name in _RATES:
            return [(value, 1.0) for row in rows if (value := _RATES[name](row)) is not None]
        sampled = [(row, row.weight) for row in rows if row.weight is not None and self._is_reviewed]
        if name == DURABLE:
            return [(row.outcome == "accepted", weight) for row, weight in sampled if not row.exclusion]
        return [(value, weight) for row, weight in sampled if (value := row.review.verdicts.get(name)) is not None]

    def breakdowns(self) -> dict[str, Any]:
        return {tag: self._breakdown(tag) for tag in BREAKDOWNS}

    def _breakdown(self, tag: str) -> dict[str, Any]:
        groups: dict[str, list[Row]] = defaultdict(list)
        for row in self.rows:
            if tag in row.seen.tags:
                groups[row.seen.tags[tag]].append(row)
        return {
            value: {"conversations": len(groups[value]), "measures": measures_json(self.measures(groups[value]))}
            for value in sorted(groups)
        }


def effective_counts(values: Weighted) -> tuple[int, int]:
    """The successes and trials of a plain sample that would tell as much."""
    rate, size = weighted_share(values), round(effective_size([weight for _, weight in values])) if values else 0
    return round(rate.value * size) if rate else 0, size


def resolution_counts(rows: Sequence[Row]) -> dict[str, Any]:
    outcomes = Counter(row.outcome for row in rows)
    accepted = Counter(row.basis for row in rows if row.outcome == "accepted")
    eligible = len(rows) - outcomes["excluded"]
    return {
        "conversations": len(rows),
        "eligible": eligible,
        "eligible_rate": estimate_json(wilson(eligible, len(rows))),
        "numerator": outcomes["accepted"],
        "denominator": outcomes["accepted"] + outcomes["rejected"],
        "confirmed": accepted["confirmed"],
        "inferred": accepted["inferred"],
        "pending": outcomes["pending"],
        "not_sampled": outcomes["not_sampled"],
        "exclusions": _tally(row.exclusion for row in rows if row.exclusion),
        "faults": _tally(fault for row in rows if row.outcome == "rejected" for fault in row.faults),
    }


def measures_json(measures: Measures) -> dict[str, Any]:
    return {name: estimate_json(estimate) for name, estimate in measures.items()}


def _mean(values: Iterable[float | None]) -> Estimate | None:
    estimate = mean([value for value in values if value is not None])
    return replace(estimate, low=0.0) if estimate and estimate.low and estimate.low < 0 else estimate


def _review_time(row: Row) -> float | None:
    return row.review.minutes if row.is_due and row.review.is_done else None


def _tally(names: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(names).items(), key=lambda item: (-item[1], item[0])))
