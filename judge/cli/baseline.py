"""judge baseline"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from judge.cli.output import JsonFlag, RunArgument, command_app, example, exit_with, print_json, warn
from judge.cli.report_files import require_writable, run_inputs
from judge.core.display import counted, inert
from judge.formats.files import display_path, write_text
from judge.runs.baseline import baseline_of
from judge.runs.jobs import open_run
from judge.runs.metrics import without_drafts
from judge.runs.summary import Run
from judge.sets.project import find_project

app = command_app()


@app.command(epilog=example("judge baseline latest", "judge run SET --baseline SET/baseline.json"))
def baseline(
    reference: RunArgument = "latest",
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where it goes. Default: baseline.json in the set's folder.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write what a run failed to a small file that you can commit, so that only new failures block a merge."""
    project = find_project()
    run = open_run(reference, project)
    path = out or project.root / run.record.manifest.golden_set.folder / "baseline.json"
    require_writable({"out": path}, run_inputs(run.record, project))
    content, shown = baseline_of(run.record), display_path(path)
    write_text(path, content.to_text())
    unmeasured = sum(not result.is_measured for result in without_drafts(run.record, run.results))
    for warning in _warnings(run, unmeasured):
        warn(warning)
    cases, failing = len(content.cases), sum(map(bool, content.cases.values()))
    if as_json:
        print_json(
            {"run": str(run.folder), "file": shown, "cases": cases, "failing": failing, "unmeasured": unmeasured}
        )
    else:
        print(inert(f"Wrote {shown} from run {run.id}: {counted(cases, 'case')}, {failing:,} of them failing."))
        print(inert(f"Commit it, and give it to `judge run` as: --baseline {shown}"))
    exit_with("incomplete" if unmeasured else "pass")


def _warnings(run: Run, unmeasured: int) -> Iterator[str]:
    selection = run.record.manifest.selection
    if unmeasured:
        yield f"{counted(unmeasured, 'result')} of this run could not be measured. A failure there will count as new."
    if (selection.ids or selection.tags) and (left_out := run.record.manifest.golden_set.left_out):
        yield f"This run left out {counted(len(left_out), 'case')}. A failure there will count as new."
    if run.severe:
        yield f"This run has {counted(len(run.severe), 'severe event')}, which no baseline excuses."
