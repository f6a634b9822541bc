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
    cost, limit = sum((forecast.cost for forecast in runner.forecasts), Quote()), runner.budget.limit
    if limit:
        cost = Quote(cost.likely, min(cost.most, limit))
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
        if limit and cost.likely > limit:
            print(f"The budget of {usd(limit)} would probably stop it before it is done.")
    raise typer.Exit(ExitCode.PASS)
