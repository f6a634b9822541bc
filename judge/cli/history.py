"""judge history"""

from pathlib import Path
from typing import Annotated

import typer

from judge.cli.output import JsonFlag, command_app, example, exit_with, print_json, say, warn
from judge.cli.report_files import require_writable, set_inputs, write_reports
from judge.comparisons.history import read_history
from judge.comparisons.history_report import caveats, history_page, print_history
from judge.render.console import console
from judge.sets.project import find_project

app = command_app()


@app.command(epilog=example("judge history goldensets/ecommerce-v3 --html history.html"))
def history(
    folder: Annotated[Path, typer.Argument(metavar="SET", help="The golden set's folder.")],
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the history as a page.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Plot every run, not only the latest.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Plot a set's pass rate over its runs, marking where the set, rubric or judge changed."""
    folder, files = folder.parent if folder.name == "set.yaml" else folder, {"html": html} if html else {}
    require_writable(files, [*set_inputs(folder, {}, ()), *folder.glob("*.jsonl"), *folder.glob("cases.*")])
    found = read_history(folder, find_project(), wants_all=everything or as_json or bool(html))
    is_written = write_reports(files, lambda _: history_page(found), f"judge history {folder}")
    for warning in found.warnings:
        warn(warning)
    if as_json:
        for caveat in caveats(found):
            say(caveat)
        print_json(found.to_json())
    elif found.series:
        print_history(found, console(), everything)
    else:
        say(f"This set has no runs yet. Make one with: judge run {folder}")
    exit_with("pass" if is_written else "incomplete")
