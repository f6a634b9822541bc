"""judge regrade"""

import typer

from judge.cli import run_flags as flags
from judge.cli.output import JsonFlag, RunArgument, command_app, example
from judge.cli.report_files import report_files
from judge.cli.run_output import Output, carry_out
from judge.inputs.project import find_project
from judge.llm.models import DEFAULT_CONCURRENCY
from judge.runner.jobs import regrade_job
from judge.runner.options import RunOptions

app = command_app()


@app.command(epilog=example("judge regrade latest --budget 1.00"))
def regrade(
    context: typer.Context,
    run: RunArgument,
    budget: flags.Budget = None,
    judge: flags.JudgeModel = None,
    deterministic_only: flags.DeterministicOnly = False,
    votes: flags.Votes = None,
    allow_same_family: flags.AllowSameFamily = False,
    dry_run: flags.DryRun = False,
    cases: flags.Cases = None,
    tags: flags.Tags = None,
    repeats: flags.Repeats = None,
    concurrency: flags.Concurrency = DEFAULT_CONCURRENCY,
    cluster: flags.Cluster = None,
    seed: flags.Seed = None,
    resume: flags.Resume = False,
    baseline: flags.Baseline = None,
    by: flags.By = None,
    html: flags.Html = None,
    markdown: flags.Markdown = None,
    junit: flags.Junit = None,
    csv: flags.Csv = None,
    annotations: flags.Annotations = None,
    as_json: JsonFlag = False,
) -> None:
    """Apply today's checks and rubric to a run's replies, as a new run. The agent is not called."""
    options = RunOptions(
        budget=budget,
        judge=judge,
        deterministic_only=deterministic_only,
        allow_same_family=allow_same_family,
        cases=tuple(cases or ()),
        tags=tuple(tags or ()),
        repeats=repeats,
        votes=votes,
        seed=seed,
        concurrency=concurrency,
        cluster=cluster,
        baseline=baseline,
    )
    output = Output(report_files(html, markdown, junit, csv), by or (), annotations, as_json, context.meta["debug"])
    carry_out(regrade_job(run, options, find_project(), resume), dry_run, output)
