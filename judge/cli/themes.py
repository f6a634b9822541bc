"""judge themes"""

from typing import Annotated

import typer

from judge.cli.output import JsonFlag, RunArgument, command_app, example, print_json, warn
from judge.llm.budget import Budget
from judge.render.console import console
from judge.runs.jobs import open_run
from judge.runs.themes import find_themes
from judge.set_tools.theme_report import print_themes, retitle
from judge.sets.project import find_project

app = command_app()


@app.command(epilog=example("judge themes latest", "judge themes latest --budget 0.10"))
def themes(
    reference: RunArgument = "latest",
    everything: Annotated[bool, typer.Option("--all", help="List every theme, however many.")] = False,
    budget: Annotated[
        str | None, typer.Option(metavar="USD", help="The most to spend on having a model write the titles.")
    ] = None,
    judge: Annotated[str | None, typer.Option(metavar="MODEL", help="That model. Default: the set's judge.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Group a run's failures by cause, largest first. It is free without --budget."""
    project = find_project()
    run, money = open_run(reference, project), Budget(budget, project)
    found = find_themes(run.record)
    for warning in retitle(found, run, judge, money) if budget is not None and found else ():
        warn(warning)
    if as_json:
        counts = {"failed": run.cases.failed, "incomplete": run.cases.incomplete, "spent_usd": float(money.spent)}
        print_json({"run": str(run.folder), **counts, "themes": [theme.to_json() for theme in found]})
    else:
        print_themes(found, run, money, console(), everything)
