"""judge compare"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from judge.cli.output import JsonFlag, command_app, example, exit_with, print_json, say, warn
from judge.cli.report_files import add_to_step_summary, require_writable, run_inputs, with_report_files, write_reports
from judge.comparisons.compare import Comparison, compare
from judge.comparisons.contest import compare_several
from judge.comparisons.report import caveats, comparison_markdown, print_comparison
from judge.render.console import console
from judge.runs.jobs import open_run
from judge.runs.summary import Run
from judge.sets.project import find_project

app = command_app()


@app.command(
    "compare", epilog=example("judge compare latest~1 latest", "judge compare today terse warm --html grid.html")
)
@with_report_files("html", "markdown")
def compare_runs(
    first: Annotated[
        str, typer.Argument(metavar="RUN_A", help="The earlier run: its folder, its id, its label, or latest~N.")
    ],
    others: Annotated[
        list[str] | None,
        typer.Argument(metavar="RUN_B...", help="One or more runs to test against it. Default: latest."),
    ] = None,
    *,
    files: dict[str, Path],
    everything: Annotated[bool, typer.Option("--all", help="List every changed case, however many.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Tell whether the agent got better or worse between runs, or the difference is noise. Worse exits with 1."""
    project = find_project()
    runs = [open_run(reference, project) for reference in (first, *(others or ["latest"]))]
    require_writable(files, (path for run in runs for path in run_inputs(run.record, project)))
    again = f"judge compare {' '.join(run.id for run in runs)}"
    if len({run.folder for run in runs}) < len(runs):
        warn("A and B are the same run." if len(runs) == 2 else "A run is given twice.")
    present = _present_two if len(runs) == 2 else _present_several
    comparisons, is_reported = present(runs, files, again, as_json, everything)
    if any(comparison.verdict == "worse" for comparison in comparisons):
        exit_with("fail")
    exit_with("pass" if is_reported and all(one.compared and not one.lost for one in comparisons) else "incomplete")


def _present_two(
    runs: list[Run], files: dict[str, Path], again: str, as_json: bool, everything: bool
) -> tuple[list[Comparison], bool]:
    comparison = compare(*runs)
    is_reported = write_reports(files, partial(_render, comparison), again)
    add_to_step_summary(partial(comparison_markdown, comparison))
    for damage in (damage for run in runs for damage in run.record.damage):
        warn(damage)
    if as_json:
        _print_json(comparison.to_json(), caveats(comparison))
    else:
        print_comparison(comparison, console(), everything)
    return [comparison], is_reported


def _present_several(
    runs: list[Run], files: dict[str, Path], again: str, as_json: bool, everything: bool
) -> tuple[list[Comparison], bool]:
    from judge.comparisons import contest_report

    contest = compare_several(runs)
    is_reported = write_reports(files, lambda format: contest_report.CONTEST_FORMATS[format](contest), again)
    add_to_step_summary(partial(contest_report.contest_markdown, contest))
    if as_json:
        _print_json(contest.to_json(), contest_report.contest_cautions(contest))
    else:
        contest_report.print_contest(contest, console(), everything)
    return contest.comparisons, is_reported


def _render(comparison: Comparison, format: str) -> str:
    if format == "markdown":
        return comparison_markdown(comparison)
    from judge.comparisons.page import comparison_page

    return comparison_page(comparison)


def _print_json(data: dict[str, Any], cautions: list[str]) -> None:
    for caution in cautions:
        say(caution)
    print_json(data)
