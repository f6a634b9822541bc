"""A run's gates, and the decision that they add up to."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from judge.core.grade import Decision, Result, combine

# A rate exactly on its threshold passes, whatever floating point makes of it.
TOLERANCE = 1e-9


@dataclass(frozen=True, slots=True)
class Gate:
    name: str
    status: Decision
    value: float | None
    threshold: float | None
    detail: str

    def to_json(self) -> dict[str, Any]:
        return {"status": self.status, "value": self.value, "threshold": self.threshold, "detail": self.detail}


@dataclass(frozen=True, slots=True)
class SevereEvent:
    case: str
    repeat: int
    kind: str
    grade: str
    reason: str

    def to_json(self) -> dict[str, Any]:
        return {"case": self.case, "kind": self.kind, "repeat": self.repeat, "grade": self.grade, "reason": self.reason}


def severe_events(results: Iterable[Result]) -> list[SevereEvent]:
    return [
        SevereEvent(result.case, result.repeat, grade.severe, grade.name, grade.reason)
        for result in results
        for grade in result.grades.values()
        if grade.severe
    ]


def rate_gate(name: str, threshold: float, statuses: Iterable[Decision]) -> Gate:
    """It fails only when it would be missed even if every incomplete result had passed."""
    counts = Counter(statuses)
    total, needed = counts.total(), threshold * counts.total() - TOLERANCE
    status: Decision = "pass"
    if counts["pass"] < needed or not total:
        status = "fail" if counts["pass"] + counts["incomplete"] < needed else "incomplete"
    undecided = f", {counts['incomplete']:,} undecided" if counts["incomplete"] else ""
    detail = f"{counts['pass']:,} of {total:,} passed{undecided}; needs {threshold * 100:.4g}%"
    return Gate(name, status, counts["pass"] / total if total > counts["incomplete"] else None, threshold, detail)


def decide(gates: Iterable[Gate], severe: Sequence[SevereEvent], results: Iterable[Result]) -> Decision:
    by_gates = combine(gate.status for gate in gates)
    if severe or by_gates == "fail":
        return "fail"
    return by_gates if all(result.is_measured for result in results) else "incomplete"
