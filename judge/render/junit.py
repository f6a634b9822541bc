"""A run as JUnit XML, with each case as a test."""

from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from judge.core.display import excerpt
from judge.render import phrases
from judge.render.findings import CaseReport, Outcome, case_reports, plain, transcript
from judge.runs.summary import Run

_TAGS = {"failed": "failure", "error": "error", "unmeasured": "skipped", "unsure": "skipped", "excused": "skipped"}
_ACCOUNTED_FOR_BY = {"fail": ("failed",), "incomplete": ("error", "unmeasured", "unsure")}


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


def _properties(run: Run) -> Iterator[tuple[str, str]]:
    judge = run.record.manifest.judge
    yield from (("run", run.id), ("decision", run.decision), ("judge", judge.model if judge else "none"))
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
        problem = _element(_TAGS[report.outcome], message=excerpt(str(worst), 300), type=worst.grade)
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
