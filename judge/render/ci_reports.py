"""Each case as a test, for CI systems and pytest: its outcome, JUnit XML and GitHub's annotations."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from judge.core.display import counted, excerpt
from judge.core.errors import Place
from judge.core.golden_set import RETRIEVAL_METRICS
from judge.core.grade import Grade, Result
from judge.render import phrases
from judge.render.ci_logs import defused
from judge.render.console import plain
from judge.runs.metrics import by_case, without_drafts
from judge.runs.summary import Run

HELD_OUT = "(holdout: not shown)"
Outcome = Literal["failed", "error", "unmeasured", "unsure", "excused", "passed"]
"""`unmeasured` is skipped or stale. `excused` is a failure that was expected."""
_WORST_FIRST: tuple[Outcome, ...] = ("failed", "error", "unmeasured", "unsure", "excused", "passed")
_OUTCOMES: dict[str, Outcome] = {"error": "error", "skipped": "unmeasured", "stale": "unmeasured", "unsure": "unsure"}
_STOPPED = "from a stopped judge"
_JUNIT_TAGS = {
    "failed": "failure",
    "error": "error",
    "unmeasured": "skipped",
    "unsure": "skipped",
    "excused": "skipped",
}
_ACCOUNTED_FOR_BY = {"fail": ("failed",), "incomplete": ("error", "unmeasured", "unsure")}
# GitHub shows this many errors of a step, as many warnings and as many notices, and drops the rest unseen.
_MOST_ANNOTATIONS = 10
_ANNOTATED = ("failed", "error", "unmeasured")
_IN_A_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_A_PROPERTY = _IN_A_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


class GradeNote(NamedTuple):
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
    findings: list[GradeNote]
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
    if run.record.inputs.cases[case].draft:
        return "in a draft"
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


def junit_xml(run: Run) -> str:
    manifest = run.record.manifest
    reports = list(case_reports(run))
    tests = [_case_test(run, report) for report in reports]
    tests += _gate_tests(run, {report.outcome for report in reports})
    counts = Counter(child.tag for test in tests for child in test)
    totals = {
        "tests": len(tests),
        "failures": counts["failure"],
        "errors": counts["error"],
        "skipped": counts["skipped"],
        "time": f"{sum(float(test.get('time', 0)) for test in tests):.3f}",
    }
    began = f"{manifest.created:%Y-%m-%dT%H:%M:%S}"
    suite = _element("testsuite", name=manifest.golden_set.name, timestamp=began, **totals)
    SubElement(suite, "properties").extend(_element("property", name=k, value=v) for k, v in _properties(run))
    suite.extend(tests)
    root = _element("testsuites", name="judge", **totals)
    root.append(suite)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def cases_that_failed_it(run: Run) -> set[str]:
    """Those with a severe event, or with a failure that a missed gate counts."""
    missed = [gate.name for gate in run.gates if gate.status == "fail"]
    results = without_drafts(run.record, run.not_passed)
    failures = ((r.case, grade) for r in results for grade in r.grades.values() if grade.status == "fail")
    return {case for case, grade in failures if grade.severe or any(_counts(run, gate, case, grade) for gate in missed)}


def annotations(runs: Sequence[Run], repository: Path) -> Iterator[str]:
    """One line each: the gates, then the gravest cases. Files are named from the root of the `repository`."""
    gates = [
        ("error" if gate.status == "fail" else "warning", f"{gate.status}: {gate.detail}", f"Gate {gate.name}", run)
        for run in runs
        for gate in run.gates
        if gate.status != "pass"
    ]
    lines = [(level, _command(level, text, title=_titled(run, title))) for level, text, title, run in gates]
    lines += [line for run in runs for line in _about_cases(run, repository)]
    seen: Counter[str] = Counter()
    for level, line in lines:
        seen[level] += 1
        if seen[level] <= _MOST_ANNOTATIONS:
            yield line
    if more := [counted(n - _MOST_ANNOTATIONS, f"more {level}") for level, n in seen.items() if n > _MOST_ANNOTATIONS]:
        yield _command("notice", f"GitHub has no room for {' and '.join(more)}. See the job's summary.", title="judge")
    for caveat in dict.fromkeys(line for run in runs for line in phrases.judge_caveats(run.record.manifest.judge)):
        yield _command("notice", caveat, title="About the judge")


def _findings(run: Run, case: str, results: Sequence[Result]) -> list[GradeNote]:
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


def _finding(run: Run, case: str, grade: Grade, repeats: tuple[int, ...]) -> GradeNote:
    reason = shareable(run, case, excerpt(grade.reason, 2000))
    if grade.status != "fail":
        outcome = "unsure" if run.record.inputs.cases[case].draft else _OUTCOMES[grade.status]
        return GradeNote(outcome, grade.name, grade.status, reason, repeats)
    if excuse := excuse_for(run, case, grade):
        return GradeNote(
            "unsure" if excuse == _STOPPED else "excused", grade.name, f"failed ({excuse})", reason, repeats
        )
    return GradeNote(
        "failed", grade.name, f"failed (severe: {grade.severe})" if grade.severe else "failed", reason, repeats
    )


def _properties(run: Run) -> Iterator[tuple[str, str]]:
    judge = run.record.manifest.judge
    yield from (("run", run.id), ("decision", run.decision), ("judge", judge.model if judge else "none"))
    if sampled := run.record.manifest.sampled:
        yield "sampled", f"{sampled.judged} of {sampled.total} cases were judged"
    yield from [("label", run.label)] if run.label else ()
    yield from (("selection", line) for line in phrases.selection_lines(run))
    yield from ((f"gate.{gate.name}", f"{gate.status}: {gate.detail}") for gate in run.gates)
    yield from ((f"gate.{name}", f"does not apply: {why}") for name, why in run.gates_not_applied.items())
    yield from ((f"caveat.{number}", text) for number, text in enumerate(phrases.judge_caveats(judge), 1))


def _case_test(run: Run, report: CaseReport) -> Element:
    conversations = filter(None, (run.record.conversations.get((r.case, r.repeat)) for r in report.results))
    seconds = sum(turn.latency_ms or 0 for conversation in conversations for turn in conversation.exchanges) / 1000
    name, place = run.record.manifest.golden_set.name, report.place
    test = _element(
        "testcase", classname=name, name=report.case, file=place.file, line=place.line, time=f"{seconds:.3f}"
    )
    if report.findings:
        worst = report.findings[0]
        problem = _element(_JUNIT_TAGS[report.outcome], message=excerpt(str(worst), 300), type=worst.grade)
        problem.text = plain(f"{report.details}\n\n{transcript(run, report)}")
        test.append(problem)
    return test


def _gate_tests(run: Run, outcomes: set[Outcome]) -> Iterator[Element]:
    """A gate that no case accounts for, such as one on latency, must not leave the file green."""
    for gate in run.gates:
        tag = "failure" if gate.status == "fail" else "error"
        if gate.status != "pass" and outcomes.isdisjoint(_ACCOUNTED_FOR_BY[gate.status]):
            test = _element("testcase", classname=f"{run.record.manifest.golden_set.name}.gates", name=gate.name)
            test.append(_element(tag, message=gate.detail, type="gate"))
            yield test


def _element(tag: str, **attributes: object) -> Element:
    return Element(tag, {name: plain(value) for name, value in attributes.items() if value is not None})


def _counts(run: Run, gate: str, case: str, grade: Grade) -> bool:
    """Whether this failure weighs on the gate of this name."""
    if tagged := phrases.TAG_GATE.fullmatch(gate):
        return run.record.inputs.cases[case].tags.get(tagged[1]) == tagged[2] and _counts(run, tagged[3], case, grade)
    kind, _, name = gate.partition(".")
    if kind == "metrics":
        return name.startswith("pass") or (grade.layer == "retrieval" and name.startswith(RETRIEVAL_METRICS))
    if kind == "baseline":
        return excuse_for(run, case, grade) is None
    if grade.known or excuse_for(run, case, grade) == _STOPPED:
        return False
    return grade.is_named_in((name,)) if kind == "grades" else kind == "min_pass_rate" or grade.layer != "judge"


def _about_cases(run: Run, repository: Path) -> Iterator[tuple[str, str]]:
    severe, culprits = {event.case for event in run.severe}, cases_that_failed_it(run)
    concerned = {result.case for result in run.concerns}
    reports = [report for report in case_reports(run) if report.outcome in _ANNOTATED and report.case in concerned]
    for report in sorted(reports, key=lambda report: (report.case not in severe, _ANNOTATED.index(report.outcome))):
        path = Path(report.place.file).resolve()
        file = path.relative_to(repository) if path.is_relative_to(repository) else Path(report.place.file)
        # A failure that the gates allow for does not block the merge, so it should not look as if it did.
        level = "error" if report.case in culprits else "warning"
        title = _titled(run, f"{report.case}: {report.findings[0].label}")
        yield level, _command(level, report.details, file=file.as_posix(), line=report.place.line, title=title)


def _titled(run: Run, title: str) -> str:
    return f"[{run.label}] {title}" if run.label else title


def _command(level: str, message: str, **properties: object) -> str:
    pairs = (f"{k}={defused(plain(v)).translate(_IN_A_PROPERTY)}" for k, v in properties.items() if v is not None)
    return f"::{level} {','.join(pairs)}::{defused(plain(message)).translate(_IN_A_MESSAGE)}"
