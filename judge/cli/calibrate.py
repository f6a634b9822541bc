"""judge calibrate"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from judge.cli.labels import DecimalOption, RaterOption, read_label_file
from judge.cli.output import JsonFlag, command_app, example, exit_with, print_json, warn
from judge.core.errors import InputError
from judge.labels.calibration import CalibrationReport, calibrate_run, calibrate_table
from judge.labels.calibration_report import calibration_json, print_calibration
from judge.labels.importing import newest_judged_run, overruled, run_to_calibrate
from judge.labels.tables import LabelTable
from judge.render.console import console
from judge.sets.project import find_project
from judge.store.folder import find_run, read_run

app = command_app()

_PASS_AT = 4
_NEVER_MEET = (
    "The judge was not measured: no reply has both its verdict and a person's label. "
    "Check that both use the same case ids and dimensions."
)


@app.command(epilog=example("judge calibrate latest", "judge calibrate --labels labels.csv"))
def calibrate(
    reference: Annotated[
        str | None,
        typer.Argument(metavar="RUN", help="A run's folder, id or latest. Default: the newest judged run."),
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table with the columns case, dimension, rater and label.")
    ] = None,
    pass_at: Annotated[
        int | None,
        typer.Option(metavar="SCORE", help=f"With no run, the lowest score that passes. Default {_PASS_AT}."),
    ] = None,
    rater: RaterOption = "",
    decimal: DecimalOption = None,
    everything: Annotated[bool, typer.Option("--all", help="List every disagreement, in full.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Measure how far the judge agrees with people, and correct its pass rate. Free."""
    table = read_label_file(labels, rater, decimal, has_scores=pass_at is not None) if labels else None
    report = _calibrate(reference, table, pass_at)
    is_unmeasured = report.decision == "pass" and _never_meet(report)
    if is_unmeasured:
        report = replace(report, warnings=[*report.warnings, _NEVER_MEET])
    for warning in report.warnings:
        warn(warning)
    if as_json:
        print_json(calibration_json(report))
    else:
        print_calibration(report, console(), everything)
    exit_with("incomplete" if is_unmeasured else report.decision)


def _never_meet(report: CalibrationReport) -> bool:
    figures = [finding.figures for finding in report.findings.values()]
    meet = any(one.n or one.abstentions or one.people.unresolved or one.people.unsure for one in figures)
    return not meet and any(one.judge_pass_rate for one in figures)


def _calibrate(reference: str | None, table: LabelTable | None, pass_at: int | None) -> CalibrationReport:
    project = find_project()
    if reference is not None:
        record = read_run(find_run(reference, project.home))
    elif table is None:
        record = newest_judged_run(project)
    elif found := run_to_calibrate(table, project):
        record = found
    else:
        table = replace(table, warnings=[*table.warnings, *overruled(table)])
        return calibrate_table(table, _PASS_AT if pass_at is None else pass_at)
    if pass_at is not None:
        raise InputError("--pass-at is for a table with no run. With a run, its rubric says which scores pass.")
    return calibrate_run(record, project, table, is_named=reference is not None)
