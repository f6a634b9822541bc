"""Baselines: finding the one that was named, and what a run fails that it did not."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from judge.core.budgets import Project
from judge.core.errors import InputError, Place
from judge.core.grade import FunctionOutcome, Result
from judge.store import layout
from judge.store.folder import find_run, read_run
from judge.store.record import Baseline, Manifest, RunRecord, read_baseline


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
        return asdict(self)


def baseline_of(record: RunRecord) -> Baseline:
    """Without drafts, or their failures would still be excused once they are accepted."""
    failed = _failed_grades(record.results())
    cases = {case: tuple(sorted(failed.get(case, ()))) for case in sorted(_accepted(record))}
    judge = record.manifest.judge
    return Baseline(record.manifest.golden_set.name, judge.model if judge else None, cases)


def against_baseline(record: RunRecord, results: Sequence[Result]) -> BaselineOutcome | None:
    baseline = record.inputs.baseline
    if baseline is None:
        return None
    before, failed = baseline.cases, _failed_grades(results)
    new = {case: _new_among(names, before.get(case, ())) for case, names in failed.items()}
    still = {
        case: [name for name in names if name in before.get(case, ()) and name == _grade_of(name)]
        for case, names in failed.items()
    }
    in_the_set = {*record.inputs.cases, *record.manifest.golden_set.left_out}
    return BaselineOutcome(
        source=record.manifest.baseline or "",
        new_failures=_filled(new),
        still_failing=_filled(still),
        fixed=_fixed(baseline, results),
        added=[case for case in _accepted(record) if case not in before],
        removed=[case for case in before if case not in in_the_set],
    )


def new_failures(before: Iterable[Result], after: Iterable[Result]) -> dict[str, list[str]]:
    """By case: what a run with the results `before` as its baseline would count as new."""
    then = _failed_grades(before)
    return _filled({case: _new_among(names, [*then.get(case, ())]) for case, names in _failed_grades(after).items()})


def find_baseline(
    reference: str | None, project: Project, resumed: Manifest | None
) -> tuple[str | None, Baseline | None]:
    """The baseline, after the name that reports give it. A resumed run has its own copy, which `latest` then means."""
    if reference is None:
        return _kept(resumed, project) if resumed else (None, None)
    if Path(reference).exists() and not Path(reference).is_dir():
        return reference, read_baseline(Path(reference))
    if reference.endswith(".json"):
        raise InputError("There is no such file. Write it with: judge baseline RUN --out FILE", Place(reference))
    record = read_run(find_run(reference, project.home))
    if resumed and record.manifest.id == resumed.id:
        return _kept(resumed, project)
    return f"run {record.manifest.id}", baseline_of(record)


def baseline_warnings(baseline: Baseline | None, manifest: Manifest) -> Iterator[str]:
    if baseline is None:
        return
    if baseline.set_name != manifest.golden_set.name:
        yield f'The baseline is of the set "{baseline.set_name}", and this is "{manifest.golden_set.name}".'
    if manifest.judge and baseline.judge is None:
        yield "The baseline is of a checks-only run, so every failed verdict of the judge counts as new."
    elif manifest.judge and baseline.judge != manifest.judge.model:
        yield f"The baseline was judged by {baseline.judge}, so a new failure may come from the change of judge."


def _fixed(baseline: Baseline, results: Sequence[Result]) -> dict[str, list[str]]:
    """A grade is fixed when it passed in every repeat, not when it went unmeasured."""
    fixed: dict[str, list[str]] = {}
    for result in results:
        if before := baseline.cases.get(result.case):
            passed = {name for name, grade in result.grades.items() if grade.status == "pass"}
            passed |= {
                _of_function(name, one)
                for name, grade in result.grades.items()
                for one in grade.functions
                if one.status == "pass" != grade.status
            }
            fixed[result.case] = [name for name in fixed.get(result.case, before) if name in passed]
    return _filled(fixed)


def _failed_grades(results: Iterable[Result]) -> dict[str, dict[str, None]]:
    found: dict[str, dict[str, None]] = {}
    for result in results:
        for name, grade in result.grades.items():
            if grade.status == "fail":
                broken = (_of_function(name, one) for one in grade.functions if one.status != "pass")
                found.setdefault(result.case, {}).update(dict.fromkeys((name, *broken)))
    return found


def _of_function(grade: str, outcome: FunctionOutcome) -> str:
    return f"{grade}[{outcome.name}]"


def _grade_of(name: str) -> str:
    return name.partition("[")[0] if name.startswith("python") else name


def _new_among(failed: Iterable[str], before: Sequence[str]) -> list[str]:
    """A Python check is named only where its grade was failing already, and the baseline says by which functions."""
    told_apart = {_grade_of(name) for name in before if _grade_of(name) != name}
    return [name for name in failed if name not in before and _grade_of(name) in (name, *told_apart)]


def _filled(names: dict[str, list[str]]) -> dict[str, list[str]]:
    return {case: grades for case, grades in names.items() if grades}


def _kept(resumed: Manifest, project: Project) -> tuple[str | None, Baseline | None]:
    path = layout.runs_folder(project.home) / resumed.id / layout.BASELINE
    return resumed.baseline, read_baseline(path) if resumed.baseline else None


def _accepted(record: RunRecord) -> list[str]:
    return [case.id for case in record.inputs.cases.values() if not case.draft]
