"""Pass rates over results, with the repeats of a case counted as one cluster."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from judge.core.estimate import Estimate, estimate_json
from judge.core.grade import UNMEASURED, Grade, Result
from judge.stats.intervals import clustered_rate


@dataclass(frozen=True, slots=True)
class Tally:
    passed: int
    failed: int
    unsure: int
    unmeasured: int
    rate: Estimate | None
    """The share of the measured results that passed. None when none was measured."""

    @property
    def measured(self) -> int:
        return self.passed + self.failed + self.unsure

    def to_json(self) -> dict[str, Any]:
        counts = {"passed": self.passed, "failed": self.failed, "unsure": self.unsure, "unmeasured": self.unmeasured}
        return counts | {"rate": estimate_json(self.rate)}


class _Counter:
    def __init__(self) -> None:
        self._outcomes: Counter[str] = Counter()
        self._passes: Counter[str] = Counter()
        self._trials: Counter[str] = Counter()

    def add(self, case: str, statuses: set[str]) -> None:
        if not statuses.isdisjoint(UNMEASURED):
            self._outcomes["unmeasured"] += 1
            return
        outcome = "fail" if "fail" in statuses else "unsure" if "unsure" in statuses else "pass"
        self._outcomes[outcome] += 1
        self._trials[case] += 1
        self._passes[case] += outcome == "pass"

    def tally(self) -> Tally:
        rate = clustered_rate([(self._passes[case], trials) for case, trials in self._trials.items()])
        counts = self._outcomes
        return Tally(counts["pass"], counts["fail"], counts["unsure"], counts["unmeasured"], rate)


def tally(results: Iterable[Result]) -> Tally:
    """Over all the grades of each result."""
    counter = _Counter()
    for result in results:
        counter.add(result.case, {grade.status for grade in result.grades.values()})
    return counter.tally()


def tally_by(results: Iterable[Result], group: Callable[[Grade], str]) -> dict[str, Tally]:
    """For each group of grades, such as a layer, over the results that have a grade in it."""
    counters: dict[str, _Counter] = defaultdict(_Counter)
    for result in results:
        statuses: dict[str, set[str]] = defaultdict(set)
        for grade in result.grades.values():
            statuses[group(grade)].add(grade.status)
        for name, seen in statuses.items():
            counters[name].add(result.case, seen)
    return {name: counter.tally() for name, counter in counters.items()}
