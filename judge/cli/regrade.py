"""judge regrade"""

import typer

from judge.cli.output import RunArgument, command_app, example
from judge.cli.run_flags import Request, with_request
from judge.cli.run_output import carry_out
from judge.llm.budget import Budget
from judge.runs.jobs import regrade_job
from judge.sets.project import find_project

app = command_app()


@app.command(epilog=example("judge regrade latest --budget 1.00"))
@with_request
def regrade(context: typer.Context, run: RunArgument, request: Request) -> None:
    """Apply today's checks and rubric to a run's replies, as a new run. The agent is not called."""
    options, output = request.options(), request.output(context.meta["debug"])
    carry_out(
        regrade_job(run, options, Budget(options.budget, find_project()), request.resume), request.dry_run, output
    )
