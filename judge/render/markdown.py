"""A run as Markdown, for a pull request or a job's summary."""

from collections.abc import Iterator, Sequence

from judge.core.display import counted
from judge.render import markdown_text as md
from judge.render import phrases, run_facts
from judge.render.findings import CaseReport, case_reports, shareable
from judge.runs.gates import SevereEvent
from judge.runs.summary import Run

_MARKS = {"pass": "✅", "fail": "❌", "incomplete": "⚠️"}


def run_markdown(run: Run) -> str:
    manifest = run.record.manifest
    return md.document(
        f"## {_MARKS[run.decision]} {run.decision.upper()}: {md.text(phrases.set_title(run))}",
        f"{phrases.case_counts(run)}.",
        md.warnings([*phrases.judge_caveats(manifest.judge), *phrases.unfinished_lines(run)]),
        severe_listing(run, run.severe, "severe event"),
        _gates(run),
        _rates_markdown(run),
        md.bullets(run_facts.facts(run)),
        *_cases(run),
        _tags(run),
        f"Run `{run.id}`. To read a case: `judge show {run.id[-6:]} CASE`",
    )


def severe_listing(run: Run, events: Sequence[SevereEvent], noun: str) -> str:
    rows = [(event.case, event.kind, shareable(run, event.case, event.reason)) for event in events]
    return md.listing(counted(len(rows), noun), ("Case", "Kind", "What happened"), rows)


def _gates(run: Run) -> str:
    rows = [(md.text(gate.name), f"{_MARKS[gate.status]} {gate.status}", md.text(gate.detail)) for gate in run.gates]
    notes = " ".join(md.text(note) for note in run_facts.gate_notes(run))
    return md.table(("Gate", "Status", "Result"), rows) + (f"\n\nNote: {notes}" if notes else "")


def _rates_markdown(run: Run) -> str:
    rows = [
        (
            f"&emsp;{md.text(name)}" if is_dimension else f"**{name}**",
            *run_facts.rate_cells(tally),
            run_facts.left_over(tally),
        )
        for name, is_dimension, tally in run_facts.layer_rows(run)
    ]
    headers = ("Layer", "Passed", "Rate", "95% interval", "Undecided")
    width = len(headers) if any(row[-1] for row in rows) else -1
    return md.table(headers[:width], (row[:width] for row in rows), numeric=(1, 2, 3))


def _cases(run: Run) -> Iterator[str]:
    reports = [report for report in case_reports(run) if report.findings]
    headers = ("Case", "Grade", "Reason", "Where")
    failed = "newly failing case" if run.baseline else "failing case"
    for noun, outcomes in ((failed, {"failed"}), ("undecided case", {"error", "unmeasured", "unsure"})):
        rows = [_row(report) for report in reports if report.outcome in outcomes]
        yield md.listing(counted(len(rows), noun), headers, rows)
    unstable = [(case.case, *run_facts.unstable_cells(case)) for case in run.unstable]
    yield md.listing(counted(len(unstable), "unstable case"), ("Case", "Repeats", "Grades"), unstable, folded=True)
    rows = [_row(report) for report in reports if report.outcome == "excused"]
    yield md.listing(f"{counted(len(rows), 'case')} expected to fail", headers, rows, folded=True)


def _row(report: CaseReport) -> tuple[str, str, str, str]:
    grades = "; ".join(finding.label for finding in report.findings)
    return report.case, grades, report.findings[0].reason, str(report.place)


def _tags(run: Run) -> str:
    public = {tag for case in run.record.inputs.cases.values() if not case.holdout for tag in case.tags.items()}
    groups = [(f"{name}={value}", run.tags[name][value].overall) for name, value in sorted(public)]
    # By the upper bound, so that one failure in a group of one does not head the list.
    weak = sorted((g for g in groups if g[1].failed), key=lambda group: getattr(group[1].rate, "high", 1))
    rows = [(tag, *run_facts.rate_cells(tally)) for tag, tally in weak]
    return md.listing("Tags with failures", ("Tag", "Passed", "Rate", "95% interval"), rows, folded=True)
