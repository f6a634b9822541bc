"""GitHub Actions annotations that point at each failing case's file and line."""

from collections.abc import Iterator
from pathlib import Path

from judge.core.display import counted
from judge.render import phrases
from judge.render.ci_logs import defused
from judge.render.findings import CaseReport, case_reports, plain
from judge.runs.summary import Run

# GitHub keeps no more than this for a job.
_MOST = 50
_SHOWN = ("failed", "error", "unmeasured")
_IN_A_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_A_PROPERTY = _IN_A_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(run: Run, repository: Path) -> Iterator[str]:
    """One line each, the gravest first. Files are named from the root of the `repository`."""
    severe = {event.case for event in run.severe}
    reports = [report for report in case_reports(run) if report.outcome in _SHOWN]
    reports.sort(key=lambda report: (report.case not in severe, _SHOWN.index(report.outcome)))
    for report in reports[:_MOST]:
        yield _about_case(run, report, repository)
    if len(reports) > _MOST:
        yield _command("notice", f"{counted(len(reports) - _MOST, 'more case')} did not pass.", title="judge")
    for gate in run.gates:
        if gate.status != "pass":
            level = "error" if gate.status == "fail" and not any(r.outcome == "failed" for r in reports) else "warning"
            yield _command(level, f"{gate.status}: {gate.detail}", title=f"Gate {gate.name}")
    for caveat in phrases.judge_caveats(run.record.manifest.judge):
        yield _command("notice", caveat, title="About the judge")


def _about_case(run: Run, report: CaseReport, repository: Path) -> str:
    path = Path(report.place.file).resolve()
    file = path.relative_to(repository) if path.is_relative_to(repository) else Path(report.place.file)
    # A failure that the gates allow for does not block the merge, so it should not look as if it did.
    level = "error" if report.outcome == "failed" and run.decision == "fail" else "warning"
    title = f"{report.case}: {report.findings[0].label}"
    return _command(level, report.details, file=file.as_posix(), line=report.place.line, title=title)


def _command(level: str, message: str, **properties: object) -> str:
    pairs = (f"{k}={defused(plain(v)).translate(_IN_A_PROPERTY)}" for k, v in properties.items() if v is not None)
    return f"::{level} {','.join(pairs)}::{defused(plain(message)).translate(_IN_A_MESSAGE)}"
