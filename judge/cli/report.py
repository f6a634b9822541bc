"""judge report"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from judge.cli.output import JsonFlag, RunArgument, command_app, example, exit_with, print_json, warn
from judge.cli.report_files import (
    RUN_FORMATS,
    print_annotations,
    render_run,
    require_writable,
    run_inputs,
    with_report_files,
    write_reports,
)
from judge.runs.jobs import open_run
from judge.sets.project import find_project

app = command_app()


@app.command(epilog=example("judge report latest --html report.html", "judge report latest > comment.md"))
@with_report_files(*RUN_FORMATS)
def report(
    reference: RunArgument = "latest",
    *,
    files: dict[str, Path],
    annotations: Annotated[
        bool, typer.Option("--annotations", help="Print GitHub annotations.", rich_help_panel="Gates and reports")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Render a stored run again, in any format. With none named, print it as Markdown."""
    project = find_project()
    run = open_run(reference, project)
    require_writable(files, run_inputs(run.record, project))
    for damage in run.record.damage:
        warn(damage)
    if not write_reports(files, partial(render_run, run), f"judge report {run.id}"):
        exit_with("incomplete")
    if as_json:
        written = {name: str(path) for name, path in files.items()}
        print_json({"run": str(run.folder), "decision": run.decision, "written": written})
    elif not (files or annotations):
        print(render_run(run, "markdown"), end="")
    if annotations:
        print_annotations([run], as_json)
