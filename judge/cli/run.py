"""judge run"""

from pathlib import Path
from typing import Annotated

import typer

from judge.cli import run_flags as flags
from judge.cli.output import command_app, example
from judge.cli.report_files import RUN_FORMATS, with_report_files
from judge.cli.run_flags import Request, with_request
from judge.cli.run_output import carry_out
from judge.llm.budget import Budget
from judge.runs.variants import set_jobs
from judge.sets.project import find_project

app = command_app()


@app.command(epilog=example("judge run goldensets/ecommerce-v3", "judge run goldensets/ecommerce-v3 --budget 5.00"))
@with_request
@with_report_files(*RUN_FORMATS)
def run(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="SET", help="The golden set's folder.")],
    *,
    request: Request,
    files: dict[str, Path],
    holdout: flags.Holdout = False,
    only_failed: Annotated[
        str | None,
        typer.Option(metavar="RUN", help="Only the cases that did not pass there.", rich_help_panel="Choosing cases"),
    ] = None,
    variants: Annotated[
        list[str] | None,
        typer.Option(
            "--variant", metavar="NAME", help="A variant of set.yaml, or all. Repeatable.", rich_help_panel="Running"
        ),
    ] = None,
    replies: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Recorded replies in place of the agent.", rich_help_panel="Running"),
    ] = None,
) -> None:
    """Put a golden set to its agent and check the replies. With --budget, judge them too."""
    options, output = request.options(replies, holdout), request.output(files, context.meta["debug"])
    jobs = set_jobs(
        folder, options, Budget(options.budget, find_project()), request.resume, variants or (), only_failed
    )
    if len(jobs) == 1:
        carry_out(jobs[0], request.dry_run, output)
    # Its page needs Jinja, which a single run does without.
    from judge.cli.variants_output import carry_out_together

    carry_out_together(jobs, request.dry_run, output, options.concurrency)
