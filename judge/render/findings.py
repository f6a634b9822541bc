"""Each case as a test: what CI systems and pytest are told about it."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from judge.core.display import excerpt, inert
from judge.core.errors import Place
from judge.core.grade import Grade, Result
from judge.core.secrets import redact
from judge.runs.summary import Run
from judge.runs.tally import by_case

HELD_OUT = "(holdout: not shown)"

Outcome = Literal["failed", "error", "unmeasured", "unsure", "excused", "passed"]
"""`unmeasured` is skipped or stale. `excused` is a failure that was expected."""

_WORST_FIRST: tuple[Outcome, ...] = ("failed", "error", "unmeasured", "unsure", "excused", "passed")
_OUTCOMES: dict[str, Outcome] = {"error": "error", "skipped": "unmeasured", "stale": "unmeasured", "unsure": "unsure"}
_STOPPED = "from a stopped judge"


class Finding(NamedTuple):
    """A grade that did not pass, in words that may be shared."""

    outcome: Outcome
    grade: str
    status: str
    reason: str
    repeats: tuple[int, ...]
    """Those in which it was so. Empty in a run without repeats."""

    def __str__(self) -> str:
        return f"{self.label}: {self.reason}" if self.reason else self.label

    @property
    def label(self) -> str:
        repeats = f" in repeat {', '.join(map(str, self.repeats))}" if self.repeats else ""
        return f"{self.grade} {self.status}{repeats}"


class CaseReport(NamedTuple):
    case: str
    place: Place
    findings: list[Finding]
    """The worst first."""
    results: list[Result]

    @property
    def outcome(self) -> Outcome:
        return self.findings[0].outcome if self.findings else "passed"

    @property
    def details(self) -> str:
        return "\n".join(map(str, self.findings))


def case_reports(run: Run) -> Iterator[CaseReport]:
    for case, results in by_case(run.results).items():
        yield CaseReport(case, run.record.inputs.places[case], _findings(run, case, results), results)


def excuse_for(run: Run, case: str, grade: Grade) -> str | None:
    """Why a failed grade does not count against the run, if it doesn't."""
    judge = run.record.manifest.judge
    if grade.severe:
        return None
    if judge and grade.layer == "judge" and grade.base_name in judge.stopped:
        return _STOPPED
    if run.baseline:
        return "in the baseline" if grade.name in run.baseline.still_failing.get(case, ()) else None
    return "known" if grade.known else None


def shareable(run: Run, case: str, text: str) -> str:
    """Anything that quotes or describes a case, unless the case is held out."""
    return HELD_OUT if run.record.inputs.cases[case].holdout else text


def transcript(run: Run, report: CaseReport) -> str:
    """The conversation of the first repeat that went wrong."""
    repeat = next(iter(report.findings[0].repeats), 0) if report.findings else 0
    conversation = run.record.conversations.get((report.case, repeat))
    turns = conversation.exchanges if conversation else ()
    lines = (f"Customer: {excerpt(turn.message, 1000)}\nAgent: {excerpt(turn.reply.text, 1000)}" for turn in turns)
    return shareable(run, report.case, "\n".join(lines))


def plain(text: object) -> str:
    return inert(redact(str(text)))


def _findings(run: Run, case: str, results: Sequence[Result]) -> list[Finding]:
    alike: dict[tuple[str, str], list[tuple[int, Grade]]] = {}
    for result in results:
        for grade in result.grades.values():
            if grade.status != "pass":
                alike.setdefault((grade.name, grade.status), []).append((result.repeat, grade))
    findings = [
        _finding(run, case, seen[0][1], tuple(repeat for repeat, _ in seen) if len(results) > 1 else ())
        for seen in alike.values()
    ]
    return sorted(findings, key=lambda finding: _WORST_FIRST.index(finding.outcome))


def _finding(run: Run, case: str, grade: Grade, repeats: tuple[int, ...]) -> Finding:
    reason = shareable(run, case, excerpt(grade.reason, 2000))
    if grade.status != "fail":
        return Finding(_OUTCOMES[grade.status], grade.name, grade.status, reason, repeats)
    if excuse := excuse_for(run, case, grade):
        return Finding("unsure" if excuse == _STOPPED else "excused", grade.name, f"failed ({excuse})", reason, repeats)
    return Finding(
        "failed", grade.name, f"failed (severe: {grade.severe})" if grade.severe else "failed", reason, repeats
    )
