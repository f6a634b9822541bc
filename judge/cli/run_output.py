"""Carries out a job and presents it, for `run` and `regrade`."""

import os
import sys
from typing import NoReturn

import typer

from judge.analysis.summary import Run
from judge.cli.output import exit_with, print_json, say, warn
from judge.core.errors import ExitCode
from judge.core.money import usd
from judge.core.wording import counted
from judge.reports import phrases
from judge.reports.progress import terminal_observer
from judge.runner.dry_run import Forecast
from judge.runner.jobs import Job
from judge.runner.pipeline import INTERRUPTED


def carry_out(job: Job, dry_run: bool, as_json: bool, debug: bool) -> NoReturn:
    if dry_run:
        _print_forecast(job.dry_run(), as_json)
        raise typer.Exit(ExitCode.PASS)
    run = job.run(terminal_observer())
    if debug:
        _print_traces(run)
    print_result(run, as_json)
    if INTERRUPTED in run.record.manifest.stops:
        _exit_now(ExitCode.FAIL if run.decision == "fail" else ExitCode.INCOMPLETE)
    exit_with(run.decision)


def print_result(run: Run, as_json: bool, everything: bool = False) -> None:
    for warning in run.warnings:
        warn(warning)
    if as_json:
        for line in (*phrases.judge_caveats(run.record.manifest.judge), *phrases.unfinished_lines(run)):
            say(line)
        print_json(run.summary_json() | {"results": (result.to_json() for result in run.results)})
        return
    from judge.reports.console import console
    from judge.reports.terminal import print_run

    print_run(run, console(), everything)


def _print_traces(run: Run) -> None:
    for conversation in run.record.conversations.values():
        if conversation.trace:
            say(f"The agent failed on {conversation.case}:\n{conversation.trace}")


def _print_forecast(forecast: Forecast, as_json: bool) -> None:
    for note in (*phrases.judge_caveats(forecast.judge), *forecast.notes):
        say(note)
    if as_json:
        print_json(forecast.to_json())
        return
    cost, budget = forecast.cost, forecast.budget_usd
    lines = [
        f"Dry run of {counted(forecast.cases, 'case')}. Nothing was called.",
        f"Judge     {phrases.judge_line(forecast.judge)}",
        f"Verdicts  {forecast.verdicts:,} needed, {forecast.cached:,} of them cached",
        f"Calls     {forecast.planned_calls:,}",
        f"Cost      likely {usd(cost.likely)}, at most {usd(cost.most)}",
    ]
    if budget is not None and cost.likely > budget:
        lines.append(f"The budget of {usd(budget)} would probably stop the run before it is done.")
    print("\n".join(lines))


def _exit_now(code: ExitCode) -> NoReturn:
    """An import or a model may still be busy in a thread, which an orderly exit would wait for or trip over."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)
