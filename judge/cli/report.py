"""judge report"""

from functools import partial
from typing import Annotated

import typer

from judge.cli import run_flags as flags
from judge.cli.output import JsonFlag, RunArgument, command_app, example, exit_with, print_json, warn
from judge.cli.report_files import (
    print_annotations,
    render_run,
    report_files,
    require_writable,
    run_inputs,
    write_reports,
)
from judge.runs.jobs import open_run
from judge.sets.project import find_project

app = command_app()


@app.command(epilog=example("judge report latest --html report.html", "judge report latest > comment.md"))
def report(
    reference: RunArgument = "latest",
    html: flags.Html = None,
    markdown: flags.Markdown = None,
    junit: flags.Junit = None,
    csv: flags.Csv = None,
    annotations: Annotated[
        bool, typer.Option("--annotations", help="Print GitHub annotations.", rich_help_panel="Gates and reports")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Render a stored run again, in any format. With none named, print it as Markdown."""
    project, files = find_project(), report_files(html, markdown, junit, csv)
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
        print_annotations(run, as_json)
