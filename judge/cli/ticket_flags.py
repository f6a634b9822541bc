"""What `ship` and `shadow` share."""

from pathlib import Path
from typing import Annotated, NoReturn

import typer

from judge.cli.output import print_json
from judge.core.display import usd
from judge.core.errors import ExitCode
from judge.llm.caller import Quote
from judge.render.phrases import pending_lines
from judge.runs.jobs import Runner

TICKETS = "Tickets"

Tickets = Annotated[
    list[Path],
    typer.Argument(metavar="TICKETS...", help="A helpdesk's export or a table of tickets: files, a folder or a zip."),
]
Settings = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Default: a ship.yaml beside TICKETS or budgets.toml.", rich_help_panel=TICKETS),
]
GoldenSet = Annotated[
    Path | None,
    typer.Option("--set", metavar="SET", help="The golden set that describes the agent.", rich_help_panel=TICKETS),
]
Since = Annotated[
    str | None, typer.Option(metavar="DATE", help="Leave out tickets opened before this.", rich_help_panel=TICKETS)
]


def exit_with_forecast(runner: Runner, subject: str, as_json: bool) -> NoReturn:
    costs = [forecast.cost for forecast in runner.forecasts]
    cost = Quote(
        likely=sum((one.likely for one in costs), Quote().likely), most=sum((one.most for one in costs), Quote().most)
    )
    counts = ("planned_calls", "cached", "pending")
    calls, cached, pending = (sum(getattr(one, name) for one in runner.forecasts) for name in counts)
    if as_json:
        budget = runner.budget.spend.to_json()["budget_usd"]
        spend = {
            "planned_calls": calls,
            "cached": cached,
            "pending": pending,
            "likely_usd": float(cost.likely),
            "max_usd": float(cost.most),
        }
        print_json({"dry_run": True, "spend": {"budget_usd": budget, **spend}})
    else:
        print(f"Dry run of {subject}. Nothing was called.")
        print(f"Calls     {calls:,}, with {cached:,} verdicts cached")
        print(f"Cost      likely {usd(cost.likely)}, at most {usd(cost.most)}")
        for line in pending_lines(pending):
            print(f"          {line}")
    raise typer.Exit(ExitCode.PASS)
