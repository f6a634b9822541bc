"""A calibration in the terminal, and as JSON."""

from collections.abc import Iterator
from typing import Any

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from judge.core.digests import short
from judge.core.display import counted, excerpt, some_of
from judge.core.estimate import Estimate, estimate_json
from judge.formats.files import display_path
from judge.labels.agreement import Confusion, JudgeAgreement, ReviewerAgreement
from judge.labels.calibration import CalibrationReport, DimensionTrust
from judge.labels.observations import LabelledVerdict
from judge.render.console import print_table, styled
from judge.render.phrases import NOT_MEASURED, TRUST_WORDS, percent, percent_interval
from judge.store.calibrations import Calibration

_STYLES = {"trusted": "green", "watch": "yellow", "stop": "red"}
_MOST_ROWS = 5


def print_calibration(report: CalibrationReport, out: Console, everything: bool = False) -> None:
    out.print(styled(_title(report), "bold"))
    print_table(out, _overview(report))
    for name, finding in report.findings.items():
        if finding.figures.people.raters or finding.figures.anchors or finding.trust == "stop":
            title = Text.assemble(styled(name, "bold"), "  ", _trust(finding))
            print_table(out, _details(finding, None if everything else _MOST_ROWS), title)
    out.print()
    for line in _next_steps(report):
        out.print(styled(line, "dim"))


def calibration_json(report: CalibrationReport) -> dict[str, Any]:
    judge = report.record.manifest.judge if report.record else None
    return {
        "run": str(report.record.folder) if report.record else None,
        "judge": judge.model_dump(include={"model", "family", "digest"}) if judge else None,
        "dimensions": {name: _dimension_json(finding) for name, finding in report.findings.items()},
        "warnings": report.warnings,
    }


def _title(report: CalibrationReport) -> str:
    if report.record is None:
        has_judge = any(finding.figures.judge_pass_rate for finding in report.findings.values())
        return 'The rater "judge" against people' if has_judge else "Agreement among people"
    manifest = report.record.manifest
    what = f"{manifest.judge.model} against people" if manifest.judge else "Agreement among people"
    return f"{what}, on run {manifest.id}"


def _overview(report: CalibrationReport) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for header in ("", "Trust", "n", "Agreement", "Kappa", "Corrected pass rate"):
        table.add_column(header, justify="left" if header in ("", "Trust") else "right", overflow="fold")
    for name, finding in report.findings.items():
        figures = finding.figures
        cells = (f"{figures.n:,}", _rate(figures.agreement), _figure(figures.kappa), _rate(figures.corrected_pass_rate))
        table.add_row(styled(name), _trust(finding), *cells)
    return table


def _trust(finding: DimensionTrust) -> Text:
    if finding.trust == "watch" and not finding.figures.n:
        return styled(NOT_MEASURED, "dim")
    return styled(TRUST_WORDS[finding.trust], _STYLES[finding.trust])


def _details(finding: DimensionTrust, limit: int | None) -> Table:
    table = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    for label, content in _rows(finding, limit):
        if content:
            table.add_row(label, styled(content) if isinstance(content, str) else content)
    return table


def _rows(finding: DimensionTrust, limit: int | None) -> Iterator[tuple[str, RenderableType]]:
    figures = finding.figures
    if figures.n or finding.trust == "stop":
        yield "Because", "; ".join(finding.reasons)
    if figures.n:
        yield "Verdicts", _confusion(figures.confusion)
        yield "Catches", _share_of(figures.failures_caught, "failure") or "people found no failure to catch"
        yield "False alarms", _share_of(figures.false_alarms, "pass", "passes")
    yield "Pass rate", _pass_rates(figures)
    yield "People", _people(figures.people)
    yield "Left out", _left_out(figures)
    if len(finding.history) > 1:
        yield "History", "\n".join(map(_past, finding.history[-limit:] if limit else finding.history))
    for number, row in enumerate(figures.disagreements[:limit]):
        yield "" if number else "To read", _disagreement(row, 100 if limit else 2000)
    if limit and len(figures.disagreements) > limit:
        yield "", styled(f"and {len(figures.disagreements) - limit:,} more: add --all", "dim")
    if finding.regrade:
        cases = some_of(map(_name, finding.regrade), limit or len(finding.regrade))
        yield "Regrade", f"{counted(len(finding.regrade), 'verdict')} by hand: {cases}"


def _confusion(confusion: Confusion) -> Table:
    table = Table("", box=None, pad_edge=False, header_style="none")
    for label in confusion.labels:
        table.add_column(f"judge {label}", justify="right")
    for label, counts in zip(confusion.labels, confusion.counts, strict=True):
        table.add_row(f"people {label}", *(f"{count:,}" for count in counts))
    return table


def _share_of(share: Estimate | None, noun: str, plural: str | None = None) -> str:
    if share is None:
        return ""
    among = f"people's {counted(share.n, noun, plural)}"
    return (
        f"{_rate(share)} of {among}, weighted" if share.count is None else f"{share.count:,} of {among}: {_rate(share)}"
    )


def _pass_rates(figures: JudgeAgreement) -> str:
    rates = {
        "judge alone": figures.judge_pass_rate,
        "people alone": figures.people.pass_rate,
        "corrected": figures.corrected_pass_rate,
    }
    return ", ".join(f"{name} {_rate(rate)}" for name, rate in rates.items() if rate)


def _people(people: ReviewerAgreement) -> str:
    if people.agreement is None:
        return f"{counted(people.raters, 'rater')}, and no reply has two labels to compare" if people.raters else ""
    replies = counted(people.agreement.n, "reply", "replies")
    alpha = "" if people.alpha is None else f", alpha {_figure(people.alpha)}"
    return f"{counted(people.raters, 'rater')}, who agree on {_rate(people.agreement)} of {replies}{alpha}"


def _left_out(figures: JudgeAgreement) -> str:
    counts = {
        "anchor": figures.anchors,
        "unresolved tie": figures.people.unresolved,
        "judge's abstention": figures.abstentions,
        "people's abstention": figures.people.unsure,
    }
    return ", ".join(counted(count, noun) for noun, count in counts.items() if count)


def _past(one: Calibration) -> str:
    agreement = "-" if one.agreement is None else percent(one.agreement)
    setup = f"judge {short(one.judge_digest)[:6]}, dimension {short(one.dimension_digest)[:6]}"
    figures = f"n {one.n:,}, agreement {agreement}, kappa {_figure(one.kappa)}"
    return f"{one.at:%Y-%m-%d}  {TRUST_WORDS[one.trust]}  {figures} ({setup})"


def _disagreement(row: LabelledVerdict, width: int) -> Text:
    said = {"Reply": row.item.subject.agent_text if row.item else "", "Judge": row.judge_reason}
    reasons = [*said.items(), *((label.rater, label.reason) for label in (row.people.labels if row.people else ()))]
    lines = "".join(f"\n  {excerpt(who, 30)}: {excerpt(text, width)}" for who, text in reasons if text)
    return Text.assemble(styled(_name(row), "bold"), f": judge {row.judge}, people {row.human}", styled(lines, "dim"))


def _name(row: LabelledVerdict) -> str:
    repeat, turn = (row.item.repeat, row.item.turn) if row.item else (0, None)
    return row.case + (f" #{repeat}" if repeat else "") + (f" (turn {turn})" if turn else "")


def _next_steps(report: CalibrationReport) -> Iterator[str]:
    yield "Brackets hold 95% intervals. Scores agree when they are within one point."
    if any(one.figures.agreement and one.figures.agreement.count is None for one in report.findings.values()):
        yield "Rates and kappa are weighted by the sample, so they can differ from the counts."
    if report.record is None:
        yield "Nothing was kept: a judge gains or loses trust only through `judge calibrate RUN`."
        return
    run, findings = report.record.manifest.id[-6:], report.findings.values()
    if any(finding.regrade for finding in findings):
        yield f"To regrade by hand: judge labels export {run} --stopped"
    if any(finding.figures.disagreements or finding.figures.people.unresolved for finding in findings):
        yield f"To settle ties, or turn a disagreement into an anchor: judge review {run}"
    if report.kept_in:
        yield f"Kept in {display_path(report.kept_in)}."


def _rate(estimate: Estimate | None) -> str:
    return f"{percent(estimate.value)} ({percent_interval(estimate)})" if estimate else "-"


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{round(value, 2) + 0:.2f}"


def _dimension_json(finding: DimensionTrust) -> dict[str, Any]:
    figures, people = finding.figures, finding.figures.people
    return {
        "n": figures.n,
        "trust": finding.trust,
        "reasons": finding.reasons,
        "digest": finding.digest,
        "pass_at": figures.pass_at if figures.is_scale else None,
        "agreement": estimate_json(figures.agreement),
        "kappa": figures.kappa,
        "confusion": {"labels": figures.confusion.labels, "people_by_judge": figures.confusion.counts},
        "failures_caught": estimate_json(figures.failures_caught),
        "false_alarms": estimate_json(figures.false_alarms),
        "abstentions": figures.abstentions,
        "abstention_rate": figures.abstention_rate,
        "judge_pass_rate": estimate_json(figures.judge_pass_rate),
        "corrected_pass_rate": estimate_json(figures.corrected_pass_rate),
        "raters": people.raters,
        "human_alpha": people.alpha,
        "human_agreement": estimate_json(people.agreement),
        "human_pass_rate": estimate_json(people.pass_rate),
        "human_abstentions": people.unsure,
        "unresolved": people.unresolved,
        "anchors_left_out": figures.anchors,
        "disagreements": [_disagreement_json(row) for row in figures.disagreements],
        "regrade_by_hand": [_verdict_json(row) for row in finding.regrade],
        "history": [calibration.model_dump(mode="json") for calibration in finding.history],
    }


def _verdict_json(row: LabelledVerdict) -> dict[str, Any]:
    place = {"repeat": row.item.repeat, "turn": row.item.turn} if row.item else {}
    return {"case": row.case, **place, "digest": row.digest or None, "judge": row.judge}


def _disagreement_json(row: LabelledVerdict) -> dict[str, Any]:
    labels = [
        {"rater": label.rater, "role": label.role, "label": label.value, "reason": label.reason}
        for label in (row.people.labels if row.people else ())
    ]
    return _verdict_json(row) | {"judge_reason": row.judge_reason, "human": row.human, "labels": labels}
