"""What a run fails that its baseline did not."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from judge.core.grade import Result
from judge.store.baseline import Baseline
from judge.store.record import RunRecord


@dataclass(frozen=True, slots=True)
class BaselineOutcome:
    """Each mapping is from a case's id to the names of grades."""

    source: str
    """The baseline's file, or `run ID`."""
    new_failures: dict[str, list[str]]
    still_failing: dict[str, list[str]]
    fixed: dict[str, list[str]]
    added: list[str]
    removed: list[str]
    """Cases that are no longer in the set. One that was only left out of this run is not among them."""

    def to_json(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "new_failures": self.new_failures,
            "still_failing": self.still_failing,
            "fixed": self.fixed,
            "added": self.added,
            "removed": self.removed,
        }


def baseline_of(record: RunRecord) -> Baseline:
    failed = _failed_grades(record.results())
    cases = {case: tuple(sorted(failed.get(case, ()))) for case in sorted(record.inputs.cases)}
    judge = record.manifest.judge
    return Baseline(record.manifest.golden_set.name, judge.model if judge else None, cases)


def against_baseline(record: RunRecord, results: Sequence[Result]) -> BaselineOutcome | None:
    baseline = record.inputs.baseline
    if baseline is None:
        return None
    before, failed = baseline.cases, _failed_grades(results)
    new = {case: [name for name in names if name not in before.get(case, ())] for case, names in failed.items()}
    still = {case: [name for name in names if name in before.get(case, ())] for case, names in failed.items()}
    in_the_set = {*record.inputs.cases, *record.manifest.golden_set.left_out}
    return BaselineOutcome(
        source=record.manifest.baseline or "",
        new_failures=_filled(new),
        still_failing=_filled(still),
        fixed=_fixed(baseline, results),
        added=[case for case in record.inputs.cases if case not in before],
        removed=[case for case in before if case not in in_the_set],
    )


def _fixed(baseline: Baseline, results: Sequence[Result]) -> dict[str, list[str]]:
    """A grade is fixed when it passed in every repeat, not when it went unmeasured."""
    fixed: dict[str, list[str]] = {}
    for result in results:
        if before := baseline.cases.get(result.case):
            passed = {name for name, grade in result.grades.items() if grade.status == "pass"}
            fixed[result.case] = [name for name in fixed.get(result.case, before) if name in passed]
    return _filled(fixed)


def _failed_grades(results: Iterable[Result]) -> dict[str, dict[str, None]]:
    found: dict[str, dict[str, None]] = {}
    for result in results:
        for name, grade in result.grades.items():
            if grade.status == "fail":
                found.setdefault(result.case, {})[name] = None
    return found


def _filled(names: dict[str, list[str]]) -> dict[str, list[str]]:
    return {case: grades for case, grades in names.items() if grades}
