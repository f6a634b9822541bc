"""Collects golden sets, and reports each case and the set's gates as tests."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import pytest

from judge.core.errors import JudgeError, Place
from judge.pytest_plugin.runs import Selected, run_once
from judge.render import phrases
from judge.render.ci_logs import defused
from judge.render.ci_reports import CaseReport, case_reports, transcript
from judge.render.console import plain
from judge.runs.options import RunOptions
from judge.runs.summary import Run
from judge.sets.golden_set import SET_FILES
from judge.sets.project import find_project
from judge.sets.rubric import load_set_and_rubric


@dataclass(frozen=True, slots=True)
class _Outcome:
    run: Run
    cases: dict[str, CaseReport]


_OUTCOMES = pytest.StashKey[dict[Path, _Outcome | str]]()


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    return SetFile.from_parent(parent, path=file_path) if file_path.name in SET_FILES else None


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    for outcome in config.stash.get(_OUTCOMES, {}).values():
        if isinstance(outcome, _Outcome):
            run = outcome.run
            lines = [f"{phrases.set_title(run)}: {run.decision}. Cost {phrases.cost_line(run)}. judge show {run.id}"]
            lines += [*phrases.judge_caveats(run.record.manifest.judge), *run.warnings]
            terminalreporter.write_line(_shown("\n".join(lines)))


class SetFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            golden_set, _ = load_set_and_rubric(self.path.parent, find_project())
        except JudgeError as error:
            raise self.CollectError(_shown(error)) from None
        for case in golden_set.cases:
            if self.config.getoption("golden_holdout") or not case.holdout:
                item = CaseItem.from_parent(self, name=plain(case.id), case=case.id, place=golden_set.places[case.id])
                item.extra_keyword_matches.update(f"{name}:{value}" for name, value in case.tags.items())
                yield item
        yield GatesItem.from_parent(self, name="(gates)")


class _SetItem(pytest.Item):
    def setup(self) -> None:
        stash = self.config.stash
        if _OUTCOMES not in stash:
            # Whatever goes wrong below, the next test must not start the run again.
            stash[_OUTCOMES] = {}
            stash[_OUTCOMES] = _outcomes(self.session)
        outcome = stash[_OUTCOMES].get(self.path.parent, "The set could not be run: see the first error.")
        if isinstance(outcome, str):
            _fail(outcome)
        self.outcome = outcome

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class CaseItem(_SetItem):
    def __init__(self, *, case: str, place: Place, **node: Any) -> None:
        super().__init__(**node)
        self.case, self._file, self._line = case, Path(place.file).absolute(), place.line or 1

    def setup(self) -> None:
        """What was not measured is an error to pytest, which is neither a failure nor a pass."""
        super().setup()
        report = self.outcome.cases[self.case]
        if report.outcome in ("error", "unmeasured"):
            _fail(f"{report.place}: {report.details}")

    def runtest(self) -> None:
        report = self.outcome.cases[self.case]
        if report.outcome == "failed":
            _fail(f"{report.details}\n\n{transcript(self.outcome.run, report)}\n\n{report.place}")
        if report.outcome == "excused":
            pytest.xfail(_shown(report.findings[0]))
        if report.outcome == "unsure":
            pytest.skip(_shown(report.findings[0]))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self._file, self._line - 1, self.name


class GatesItem(_SetItem):
    def runtest(self) -> None:
        run = self.outcome.run
        if run.decision != "pass":
            lines = [f"The decision is {run.decision}: {phrases.case_counts(run)}."]
            lines += [f"Severe: {event.kind} in {event.case}" for event in run.severe]
            lines += [f"{gate.status} {gate.name}: {gate.detail}" for gate in run.gates]
            _fail("\n".join([*lines, *phrases.unfinished_lines(run)]))


def _outcomes(session: pytest.Session) -> dict[Path, _Outcome | str]:
    config = session.config
    # Each xdist worker's temporary folder lies in one that belongs to the whole test run.
    shared = Path(config.option.basetemp).parent if hasattr(config, "workerinput") else None
    try:
        runs = run_once(_selected(session), _options(config), find_project(), shared)
    except JudgeError as error:
        _fail(error)
    return {
        folder: run if isinstance(run, str) else _Outcome(run, {report.case: report for report in case_reports(run)})
        for folder, run in runs.items()
    }


def _selected(session: pytest.Session) -> Selected:
    """A set's gates are about all its cases, so selecting them runs the whole set."""
    cases: dict[Path, list[str]] = defaultdict(list)
    for item in session.items:
        if isinstance(item, CaseItem):
            cases[item.path.parent].append(item.case)
    return {**cases, **{item.path.parent: () for item in session.items if isinstance(item, GatesItem)}}


def _options(config: pytest.Config) -> RunOptions:
    names = ("budget", "judge", "deterministic_only", "baseline", "repeats", "holdout")
    return RunOptions(**{name: config.getoption(f"golden_{name}") for name in names})


def _shown(text: object) -> str:
    return defused(plain(text))


def _fail(text: object) -> NoReturn:
    raise pytest.fail.Exception(_shown(text), pytrace=False) from None
