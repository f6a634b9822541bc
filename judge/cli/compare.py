"""judge compare"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from judge.cli.output import JsonFlag, command_app, example, exit_with, print_json, say, warn
from judge.cli.report_files import add_to_step_summary, require_writable, run_inputs, with_report_files, write_reports
from judge.comparisons.compare import Comparison, compare
from judge.comparisons.report import caveats, comparison_markdown, print_comparison
from judge.render.console import console
from judge.runs.jobs import open_run
from judge.sets.project import find_project

app = command_app()


@app.command(
    "compare", epilog=example("judge compare latest~1 latest", "judge compare 4f2a9c latest --html change.html")
)
@with_report_files("html", "markdown")
def compare_runs(
    first: Annotated[str, typer.Argument(metavar="RUN_A", help="The earlier run: its folder, its id, or latest~N.")],
    second: Annotated[str, typer.Argument(metavar="RUN_B", help="The run in question.")] = "latest",
    *,
    files: dict[str, Path],
    everything: Annotated[bool, typer.Option("--all", help="List every changed case, however many.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Tell whether the agent got better or worse between two runs, or the difference is noise. Worse exits with 1."""
    project = find_project()
    a, b = open_run(first, project), open_run(second, project)
    require_writable(files, run_inputs(b.record, project))
    comparison = compare(a, b)
    is_reported = write_reports(files, partial(_render, comparison), f"judge compare {a.id} {b.id}")
    add_to_step_summary(partial(comparison_markdown, comparison))
    _print(comparison, as_json, everything)
    if comparison.verdict == "worse":
        exit_with("fail")
    exit_with("pass" if comparison.compared and not comparison.lost and is_reported else "incomplete")


def _render(comparison: Comparison, format: str) -> str:
    if format == "markdown":
        return comparison_markdown(comparison)
    from judge.comparisons.page import comparison_page

    return comparison_page(comparison)


def _print(comparison: Comparison, as_json: bool, everything: bool) -> None:
    if comparison.a.folder == comparison.b.folder:
        warn("A and B are the same run.")
    for damage in (*comparison.a.record.damage, *comparison.b.record.damage):
        warn(damage)
    if not as_json:
        print_comparison(comparison, console(), everything)
        return
    for caveat in caveats(comparison):
        say(caveat)
    print_json(comparison.to_json())
