"""judge audit"""

from pathlib import Path
from typing import Annotated

import typer

from judge.cli import run_flags as flags
from judge.cli.output import JsonFlag, command_app, example, exit_with, print_json, warn
from judge.llm.budget import Budget
from judge.llm.models import DEFAULT_CONCURRENCY
from judge.render.console import console
from judge.render.progress import terminal_observer
from judge.runs.options import RunOptions
from judge.set_tools.audit import audit_set
from judge.set_tools.audit_report import print_audit
from judge.sets.project import find_project

app = command_app()


@app.command(epilog=example("judge audit goldensets/ecommerce-v3 --run latest --min-caught 0.9"))
def audit(
    folder: Annotated[Path, typer.Argument(metavar="SET", help="The golden set's folder.")],
    *,
    run: Annotated[
        str | None,
        typer.Option(
            "--run", metavar="RUN", help="Break this run's replies. Default: recorded ones, or the last run's."
        ),
    ] = None,
    replies: Annotated[Path | None, typer.Option(metavar="FILE", help="Break these recorded replies.")] = None,
    min_caught: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Fail if less than this share is caught, such as 0.9.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="List every finding.")] = False,
    budget: flags.Budget = None,
    judge: flags.JudgeModel = None,
    allow_same_family: flags.AllowSameFamily = False,
    cases: flags.Cases = None,
    tags: flags.Tags = None,
    holdout: flags.Holdout = False,
    concurrency: flags.Concurrency = DEFAULT_CONCURRENCY,
    as_json: JsonFlag = False,
) -> None:
    """Break good replies on purpose, and see which of them the set would let through. Free without --budget."""
    options = RunOptions(
        budget=budget,
        judge=judge,
        allow_same_family=allow_same_family,
        replies=replies,
        cases=tuple(cases or ()),
        tags=tuple(tags or ()),
        holdout=holdout,
        concurrency=concurrency,
    )
    found = audit_set(folder, run, min_caught, options, Budget(budget, find_project()), terminal_observer())
    for warning in found.warnings:
        warn(warning)
    print_audit(found, console(stderr=as_json), everything)
    if as_json:
        print_json(found.to_json())
    exit_with(found.decision)
