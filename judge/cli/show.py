"""judge show"""

from typing import Annotated

import typer

from judge.cli import run_flags as flags
from judge.cli.output import JsonFlag, RunArgument, command_app, example, print_json
from judge.cli.run_output import print_result, require_tags
from judge.core.errors import InputError, did_you_mean
from judge.render.case_details import print_case
from judge.render.console import console
from judge.runs.jobs import open_run
from judge.runs.summary import Run
from judge.sets.project import find_project

app = command_app()


@app.command(epilog=example("judge show latest", "judge show latest return-window"))
def show(
    context: typer.Context,
    reference: RunArgument = "latest",
    case_id: Annotated[str | None, typer.Argument(metavar="CASE", help="The id of a case to explain in full.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="List every failure, however many.")] = False,
    by: flags.By = None,
    as_json: JsonFlag = False,
) -> None:
    """Show a stored run, or one case with its conversation, evidence and grades."""
    run = open_run(reference, find_project())
    require_tags(by or (), run.record.inputs.cases.values())
    if case_id is None:
        print_result(run, as_json, everything, by or ())
    else:
        _show_case(run, case_id, as_json, context.meta["debug"])


def _show_case(run: Run, case_id: str, as_json: bool, with_traces: bool) -> None:
    cases = run.record.inputs.cases
    if case_id not in cases:
        raise InputError(f'Run {run.id} has no case "{case_id}".{did_you_mean(case_id, cases)}')
    if not as_json:
        print_case(run, cases[case_id], console(), with_traces)
        return
    conversations = [talk.to_json() for (case, _), talk in sorted(run.record.conversations.items()) if case == case_id]
    results = [result.to_json() for result in run.results if result.case == case_id]
    print_json(
        {"run": str(run.folder), "case": cases[case_id].to_json(), "conversations": conversations, "results": results}
    )
