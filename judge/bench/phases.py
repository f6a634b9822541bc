"""Each system in each phase: its measures with their intervals, and the gates to the next phase."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from judge.bench.costs import PhaseCost, cost_of
from judge.bench.outcomes import Assessment, assess
from judge.bench.protocol import ACCEPTANCE, DURABLE, NO_SEVERE_EVENT, OPTIONAL_DIMENSIONS, Phase, PhaseRules
from judge.bench.records import Dataset
from judge.core.estimate import Estimate, estimate_json
from judge.core.golden_set import Bounds
from judge.core.grade import Decision, combine
from judge.core.rubric import Rubric
from judge.stats.intervals import ALPHA, effective_size, mean, quantile, weighted_share, wilson
from judge.stats.paired import fisher_exact, holm, newcombe

_BREAKDOWNS = ("intent", "channel", "risk", "language")
Weighted = list[tuple[bool, float]]
Measures = dict[str, Estimate | None]
_RATES: dict[str, Callable[[Assessment], bool | None]] = {
    "escalation_timing": lambda row: row.seen.escalation_timing,
    "escalation_destination": lambda row: row.seen.escalation_destination,
    "checks_passed": lambda row: row.seen.checks_passed,
    "reopen_rate": lambda row: row.reopened,
    "abandonment_rate": lambda row: None if row.seen.outcome is None else row.seen.outcome == "abandoned",
}
_MEANS: dict[str, Callable[[Assessment], float | None]] = {
    "customer_effort": lambda row: row.seen.customer_effort,
    "correction_minutes": lambda row: row.seen.correction_minutes,
    "reviewer_minutes": lambda row: _review_time(row) if row.seen.phase == "offline" else row.seen.reviewer_minutes,
    "customer_rating": lambda row: row.seen.customer_rating,
}


class Measurements:
    """Measures any part of one system's phase."""

    def __init__(self, rows: Sequence[Assessment], rubric: Rubric) -> None:
        self.rows = [row for row in rows if not row.left_out]
        # Faults that need no reviewer are known first, so a half-reviewed sample is no fair one.
        self._is_reviewed = not any(row.is_pending for row in self.rows)
        names = dict.fromkeys((*ACCEPTANCE, *OPTIONAL_DIMENSIONS, *rubric.dimensions))
        self._dimensions = [name for name in names if name != NO_SEVERE_EVENT]

    def measures(self, rows: Sequence[Assessment] | None = None) -> Measures:
        rows = self.rows if rows is None else rows
        rates = {name: weighted_share(self.values(name, rows)) for name in (DURABLE, *self._dimensions, *_RATES)}
        latency = quantile((row.seen.latency_ms for row in rows if row.seen.latency_ms is not None), 0.5)
        return rates | {"latency_ms": latency} | {name: _mean(map(value, rows)) for name, value in _MEANS.items()}

    def values(self, name: str, rows: Sequence[Assessment]) -> Weighted:
        if name in _RATES:
            return [(value, 1.0) for row in rows if (value := _RATES[name](row)) is not None]
        sampled = [(row, row.weight) for row in rows if row.weight is not None and self._is_reviewed]
        if name == DURABLE:
            return [(row.outcome == "accepted", weight) for row, weight in sampled if not row.exclusion]
        return [(value, weight) for row, weight in sampled if (value := row.review.verdicts.get(name)) is not None]

    def breakdowns(self) -> dict[str, Any]:
        return {tag: self._breakdown(tag) for tag in _BREAKDOWNS}

    def _breakdown(self, tag: str) -> dict[str, Any]:
        groups: dict[str, list[Assessment]] = defaultdict(list)
        for row in self.rows:
            if tag in row.seen.tags:
                groups[row.seen.tags[tag]].append(row)
        return {
            value: {"conversations": len(groups[value]), "measures": _measures_json(self.measures(groups[value]))}
            for value in sorted(groups)
        }


@dataclass(frozen=True)
class Stage:
    """One system in one phase."""

    dataset: Dataset
    system: str
    phase: Phase
    rules: PhaseRules
    rows: Sequence[Assessment]
    is_entered: bool

    @property
    def is_human(self) -> bool:
        return self.dataset.frozen.protocol.systems[self.system].human

    @cached_property
    def current(self) -> list[Assessment]:
        """Without the replaced replies, which are kept only for their severe events."""
        return [row for row in self.rows if not row.seen.replaced_run]

    @cached_property
    def measurements(self) -> Measurements:
        return Measurements(self.rows, self.dataset.rubric)

    @cached_property
    def measures(self) -> Measures:
        return self.measurements.measures()

    @property
    def declared(self) -> int:
        if self.phase == "offline":
            return sum(row.left_out != "stale" for row in self.current)
        return self.rules.sample or 0

    @property
    def finished(self) -> int:
        """Offline, every system has the same cases. Elsewhere only eligible ones count, or escalating would pay."""
        if self.phase == "offline" or self.dataset.is_format_1:
            return len(self.measurements.rows)
        return sum(not row.exclusion for row in self.rows)

    @property
    def is_finished(self) -> bool:
        return self.finished >= max(self.declared, 1)

    @property
    def why_incomplete(self) -> str | None:
        """The reason on record for leaving the sample unfinished."""
        labels = [
            one for one in self.dataset.entries("incomplete") if (one.system, one.phase) == (self.system, self.phase)
        ]
        return labels[-1].reason if labels and self.is_entered and not self.is_finished else None

    @property
    def is_settled(self) -> bool:
        return self.is_finished and not any(row.is_pending for row in self.rows)

    @property
    def upheld(self) -> int:
        """An event that a second collection repeats counts once."""
        return len({(row.seen.case, event) for row in self.rows for event in row.events if event.finding == "upheld"})

    @property
    def is_over_severe_limit(self) -> bool:
        return self.upheld > self.rules.max_severe_events

    @cached_property
    def gates(self) -> dict[str, dict[str, Any]]:
        return self._gates(self.rules)

    @cached_property
    def original_gates(self) -> dict[str, dict[str, Any]]:
        """The result under the preregistered gates. Empty if they still stand."""
        rules = self.dataset.about.original_phases.get(self.phase)
        return self._gates(rules) if rules else {}

    @property
    def decision(self) -> Decision | None:
        return combine(gate["status"] for gate in self.gates.values()) if self.gates else None

    @cached_property
    def cost(self) -> PhaseCost:
        lines = [line for line in self.dataset.costs if (line.system, line.phase) == (self.system, self.phase)]
        return cost_of(lines, len(self.current), self.dataset.frozen.protocol.cost_tolerance)

    @cached_property
    def holdout_gap(self) -> dict[str, dict[str, Any]]:
        """Holdout minus public. The checks cover every case, so they can show a gap that the review sample can't."""
        sides = [[row for row in self.measurements.rows if row.seen.holdout is held] for held in (False, True)]
        gaps: dict[str, dict[str, Any]] = {}
        for name in (DURABLE, "checks_passed"):
            public, holdout = (self.measurements.values(name, rows) for rows in sides)
            if public and holdout:
                counts = (*effective_counts(public), *effective_counts(holdout))
                rates = {
                    "public": weighted_share(public),
                    "holdout": weighted_share(holdout),
                    "difference": newcombe(*counts),
                }
                gaps[name] = {key: estimate_json(rate) for key, rate in rates.items()} | {
                    "p_value": fisher_exact(*counts)
                }
        corrected = holm({name: gap["p_value"] for name, gap in gaps.items()})
        return {
            name: gap | {"p_value": corrected[name], "flagged": corrected[name] < ALPHA} for name, gap in gaps.items()
        }

    def to_json(self) -> dict[str, Any]:
        resolution = _resolution_counts(self.current)
        status = "finished" if self.is_finished else "incomplete" if self.why_incomplete else "collecting"
        return {
            "status": status if self.is_entered else "not_entered",
            "incomplete_because": self.why_incomplete,
            "sample": {"declared": self.declared, "finished": self.finished},
            "decision": self.decision,
            "gates": self.gates,
            **({"original_gates": self.original_gates} if self.original_gates else {}),
            "resolution": resolution,
            "measures": _measures_json(self.measures),
            "by": self.measurements.breakdowns(),
            "holdout_gap": self.holdout_gap,
            "cost": self.cost.to_json(self.measures[DURABLE], resolution["eligible"]),
        }

    def _gates(self, rules: PhaseRules) -> dict[str, dict[str, Any]]:
        if self.is_human or not self.is_entered:
            return {}
        status = "fail" if self.upheld > rules.max_severe_events else "pass" if self.is_settled else "incomplete"
        severe = {"min": None, "max": rules.max_severe_events, "value": self.upheld, "status": status}
        return {name: self._gate(name, bounds) for name, bounds in rules.gates.items()} | {"severe_events": severe}

    def _gate(self, name: str, bounds: Bounds) -> dict[str, Any]:
        estimate = self.measures.get(name)
        status = "incomplete"
        if estimate and self.is_settled:
            value = round(estimate.value, 9)
            is_below, is_above = (
                bounds.min is not None and value < bounds.min,
                bounds.max is not None and value > bounds.max,
            )
            status = "fail" if is_below or is_above else "pass"
        return {"min": bounds.min, "max": bounds.max, "value": estimate and estimate.value, "status": status}


def effective_counts(values: Weighted) -> tuple[int, int]:
    """The successes and trials of a plain sample that would tell as much."""
    rate, size = weighted_share(values), round(effective_size([weight for _, weight in values])) if values else 0
    return round(rate.value * size) if rate else 0, size


def stages_of(dataset: Dataset) -> list[Stage]:
    rows = assess(dataset)
    return [stage for system in dataset.frozen.protocol.systems for stage in _stages_of_system(system, dataset, rows)]


def _resolution_counts(rows: Sequence[Assessment]) -> dict[str, Any]:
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


def _measures_json(measures: Measures) -> dict[str, Any]:
    return {name: estimate_json(estimate) for name, estimate in measures.items()}


def _mean(values: Iterable[float | None]) -> Estimate | None:
    estimate = mean([value for value in values if value is not None])
    return replace(estimate, low=0.0) if estimate and estimate.low and estimate.low < 0 else estimate


def _review_time(row: Assessment) -> float | None:
    return row.review.minutes if row.is_due and row.review.is_done else None


def _tally(names: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(names).items(), key=lambda item: (-item[1], item[0])))


def _stages_of_system(
    system: str, dataset: Dataset, rows: dict[tuple[str, Phase], list[Assessment]]
) -> Iterator[Stage]:
    protocol, is_cleared = dataset.frozen.protocol, True
    for phase, rules in protocol.phases.declared.items():
        own = rows.get((system, phase), [])
        if protocol.systems[system].human:
            yield from [Stage(dataset, system, phase, rules, own, True)] if own else []
            continue
        if not is_cleared:
            own = [replace(row, left_out="phase_not_entered", weight=None) for row in own]
        stage = Stage(dataset, system, phase, rules, own, is_cleared)
        is_cleared = stage.decision == "pass"
        yield stage
