"""judge spend"""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from judge.cli.output import JsonFlag, command_app, example, print_json, say
from judge.core.display import counted
from judge.render.spend import SpendReport
from judge.sets.project import find_project

app = command_app()


def _day_option(help: str) -> object:
    return typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=help)


@app.command(epilog=example("judge spend", "judge spend --since 2026-09-01 --until 2026-09-30 --csv september.csv"))
def spend(
    since: Annotated[datetime | None, _day_option("From this UTC day.")] = None,
    until: Annotated[datetime | None, _day_option("Up to and including this UTC day.")] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Export every call, to check an invoice.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show what model calls have cost, by day, run and model."""
    report = SpendReport(find_project(), since, until)
    if csv:
        report.write_csv(csv)
        say(f"Wrote {counted(len(report.calls), 'call')} to {csv}.")
    if as_json:
        print_json(report.to_json())
    else:
        report.print()
