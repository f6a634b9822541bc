"""Carries out a job and presents it, for `run` and `regrade`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, NoReturn

import typer

from judge.cli.output import exit_with, print_json, say, warn
from judge.cli.report_files import (
    add_to_step_summary,
    print_annotations,
    render_run,
    require_writable,
    set_inputs,
    write_reports,
)
from judge.core.case import Case
from judge.core.display import counted, some_of, usd
from judge.core.errors import ExitCode, InputError, Problem, did_you_mean
from judge.core.grade import Decision
from judge.llm.budget import Budget
from judge.render import phrases
from judge.render.console import console
from judge.render.progress import terminal_observer
from judge.render.run_summary import print_run
from judge.runs.dry_run import Forecast
from judge.runs.jobs import Job
from judge.runs.summary import Run


class Output(NamedTuple):
    """How the user wants a run presented."""

    files: Mapping[str, Path]
    by: Sequence[str]
    annotations: bool | None
    as_json: bool
    debug: bool

    @property
    def wants_annotations(self) -> bool:
        return os.environ.get("GITHUB_ACTIONS") == "true" if self.annotations is None else self.annotations


def check_output(job: Job, output: Output) -> None:
    golden_set, options = job.source.golden_set, job.options
    require_tags(output.by, golden_set.cases)
    if output.files:
        inputs = set_inputs(golden_set.folder, golden_set.written, golden_set.places.values())
        require_writable(output.files, [*inputs, *(Path(file) for file in (options.replies, options.baseline) if file)])


def carry_out(job: Job, dry_run: bool, output: Output) -> NoReturn:
    check_output(job, output)
    if dry_run:
        print_forecast(job.dry_run(), output.as_json)
        raise typer.Exit(ExitCode.PASS)
    run = job.run(terminal_observer())
    leave(run.decision, _present(run, output), job.budget)


def leave(decision: Decision, is_reported: bool, budget: Budget) -> NoReturn:
    is_whole = is_reported and not budget.is_interrupted
    exit_with(decision if is_whole or decision == "fail" else "incomplete")


def require_tags(names: Sequence[str], cases: Iterable[Case]) -> None:
    known = sorted({name for case in cases for name in case.tags}) if names else []
    listing = f" The tags are: {some_of(known, 12)}." if known else " The cases have no tags."
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            Problem(f'--by: no case has a tag named "{name}".{did_you_mean(name, known) or listing}')
            for name in unknown
        )


def print_result(run: Run, as_json: bool, everything: bool = False, by: Sequence[str] = ()) -> None:
    for warning in run.warnings:
        warn(warning)
    if as_json:
        caveats = phrases.judge_caveats(run.record.manifest.judge)
        for line in (*caveats, *phrases.regrade_lines(run), *phrases.unfinished_lines(run)):
            say(line)
        print_json(run.summary_json() | {"results": (result.to_json() for result in run.results)})
        return
    print_run(run, console(), everything, by)


def _present(run: Run, output: Output) -> bool:
    """Whether every report was written. They come first, as a reader such as `head` may close the output."""
    is_reported = write_reports(output.files, partial(render_run, run), f"judge report {run.id}")
    add_to_step_summary(partial(render_run, run, "markdown"))
    if output.debug:
        print_traces(run)
    print_result(run, output.as_json, by=output.by)
    if output.wants_annotations:
        print_annotations([run], output.as_json)
    return is_reported


def print_traces(run: Run) -> None:
    for conversation in run.record.conversations.values():
        if conversation.trace:
            say(f"The agent failed on {conversation.case}:\n{conversation.trace}")


def print_forecast(forecast: Forecast, as_json: bool) -> None:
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
        *(f"          {line}" for line in phrases.pending_lines(forecast.pending)),
    ]
    if forecast.cost_by_mode:
        lines += ["Modes     With no verdict cached, the judge would likely cost:"]
        lines += [f"          {line}" for line in phrases.mode_costs(forecast.cost_by_mode)]
    if budget is not None and cost.likely > budget:
        lines.append(f"The budget of {usd(budget)} would probably stop the run before it is done.")
    print("\n".join(lines))
