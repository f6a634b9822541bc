"""judge calibrate"""

from pathlib import Path
from typing import Annotated

import typer

from judge.cli.labels import DecimalOption, RaterOption
from judge.cli.output import JsonFlag, command_app, example, exit_with, print_json, warn
from judge.labels.calibration import DEFAULT_PASS_AT, calibration_of
from judge.labels.calibration_report import calibration_json, print_calibration
from judge.labels.tables import read_label_file
from judge.render.console import console
from judge.sets.project import find_project

app = command_app()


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
        typer.Option(metavar="SCORE", help=f"With no run, the lowest score that passes. Default {DEFAULT_PASS_AT}."),
    ] = None,
    rater: RaterOption = "",
    decimal: DecimalOption = None,
    everything: Annotated[bool, typer.Option("--all", help="List every disagreement, in full.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Measure how far the judge agrees with people, and correct its pass rate. Free."""
    table = read_label_file(labels, rater, decimal, has_scores=pass_at is not None) if labels else None
    report = calibration_of(reference, table, pass_at, find_project())
    for warning in report.warnings:
        warn(warning)
    if as_json:
        print_json(calibration_json(report))
    else:
        print_calibration(report, console(), everything)
    exit_with(report.decision)
