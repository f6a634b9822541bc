"""judge regrade"""

from pathlib import Path

import typer

from judge.cli.output import RunArgument, command_app, example
from judge.cli.report_files import RUN_FORMATS, with_report_files
from judge.cli.run_flags import Request, with_request
from judge.cli.run_output import carry_out
from judge.llm.budget import Budget
from judge.runs.jobs import regrade_job
from judge.sets.project import find_project

app = command_app()


@app.command(epilog=example("judge regrade latest --budget 1.00"))
@with_request
@with_report_files(*RUN_FORMATS)
def regrade(context: typer.Context, run: RunArgument, request: Request, files: dict[str, Path]) -> None:
    """Apply today's checks and rubric to a run's replies, as a new run. The agent is not called."""
    options, output = request.options(), request.output(files, context.meta["debug"])
    carry_out(
        regrade_job(run, options, Budget(options.budget, find_project()), request.resume), request.dry_run, output
    )
