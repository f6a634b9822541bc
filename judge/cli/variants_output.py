"""Carries out the jobs of several variants, and presents them side by side."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NoReturn

from judge.cli.output import exit_with, print_json, say
from judge.cli.report_files import add_to_step_summary, print_annotations, render_run, write_reports
from judge.cli.run_output import Output, check_output, leave, print_forecast, print_traces
from judge.comparisons.contest import Contest, compare_several
from judge.comparisons.contest_report import CONTEST_FORMATS, contest_cautions, contest_markdown, print_contest
from judge.core.display import usd
from judge.core.grade import combine
from judge.llm.budget import Budget
from judge.llm.caller import Quote
from judge.render.console import console
from judge.render.progress import terminal_observer
from judge.render.run_summary import print_run
from judge.runs.jobs import Job
from judge.runs.summary import Run
from judge.runs.variants import run_together


def carry_out_together(jobs: Sequence[Job], dry_run: bool, output: Output, concurrency: int) -> NoReturn:
    names, budget = [job.source.golden_set.variant or "" for job in jobs], jobs[0].budget
    shared = {format: path for format, path in output.files.items() if format in CONTEST_FORMATS}
    own = [
        {format: _beside(path, name) for format, path in output.files.items() if format not in shared} for name in names
    ]
    for job, files in zip(jobs, own, strict=True):
        check_output(job, output._replace(files=shared | files))
    if dry_run:
        _forecast(dict(zip(names, jobs, strict=True)), output.as_json, budget)
    runs = run_together(jobs, terminal_observer(), concurrency)
    contest = compare_several(runs)
    again = f"judge compare {' '.join(run.id for run in runs)}"
    written = [write_reports(shared, lambda format: CONTEST_FORMATS[format](contest), again)]
    for run, files in zip(runs, own, strict=True):
        written.append(write_reports(files, partial(render_run, run), f"judge report {run.id}"))
    add_to_step_summary(partial(contest_markdown, contest))
    _print(dict(zip(names, runs, strict=True)), contest, output, budget)
    leave(combine(run.decision for run in runs), all(written), budget)


def _beside(path: Path, variant: str) -> Path:
    return path.parent / f"{path.stem}.{variant}{path.suffix}"


def _print(runs: dict[str, Run], contest: Contest, output: Output, budget: Budget) -> None:
    for run in runs.values():
        if output.debug:
            print_traces(run)
        if output.by and not output.as_json:
            print_run(run, console(), by=output.by)
            print()
    if output.as_json:
        for line in contest_cautions(contest):
            say(line)
        compared = {key: value for key, value in contest.to_json().items() if key in ("comparisons", "winner")}
        variants = {name: run.to_json() for name, run in runs.items()}
        print_json({"variants": variants, **compared, "spend": _spend(list(runs.values()), budget)})
    else:
        print_contest(contest, console())
    if output.wants_annotations:
        print_annotations(list(runs.values()), output.as_json)


def _spend(runs: Sequence[Run], budget: Budget) -> dict[str, float | None]:
    """The keys of a run's, added up. The budget is one for them all."""
    parts = [run.spend.to_json() for run in runs]
    known = {key: [part[key] for part in parts if part[key] is not None] for key in parts[0]}
    totals = {key: round(sum(values), 9) if values else None for key, values in known.items()}
    return totals | {"budget_usd": None if budget.limit is None else float(budget.limit)}


def _forecast(jobs: dict[str, Job], as_json: bool, budget: Budget) -> NoReturn:
    forecasts = {name: job.dry_run() for name, job in jobs.items()}
    cost = sum((one.cost for one in forecasts.values()), Quote())
    likely, most = cost.likely, cost.most if budget.limit is None else min(cost.most, budget.limit)
    if as_json:
        variants = {name: one.to_json() for name, one in forecasts.items()}
        print_json({"dry_run": True, "variants": variants, "likely_usd": float(likely), "max_usd": float(most)})
        exit_with("pass")
    for name, forecast in forecasts.items():
        print(f"Variant {name}")
        print_forecast(forecast, as_json=False)
        print()
    print(f"Together they likely cost {usd(likely)}, and at most {usd(most)}.")
    if budget.limit is not None and likely > budget.limit:
        print(f"The budget of {usd(budget.limit)} would probably stop them before they are done.")
    exit_with("pass")
