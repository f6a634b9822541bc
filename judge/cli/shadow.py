"""judge shadow"""

import shlex
from typing import Annotated

import typer

from judge.cli import run_flags as flags
from judge.cli import ticket_flags
from judge.cli.output import JsonFlag, command_app, example, exit_with, print_json, print_text, say, warn
from judge.core.display import counted
from judge.core.secrets import redact_data
from judge.llm.models import DEFAULT_CONCURRENCY
from judge.render.progress import terminal_observer
from judge.runs.jobs import Runner
from judge.runs.options import RunOptions
from judge.sets.project import find_project
from judge.ship.export import TicketChoice
from judge.ship.shadow import draft_replies

app = command_app()


@app.command(
    epilog=example("judge shadow examples/tickets/export.csv", "judge shadow export.csv --set goldensets/shop")
)
def shadow(
    tickets: ticket_flags.Tickets,
    golden_set: ticket_flags.GoldenSet = None,
    settings: ticket_flags.Settings = None,
    since: ticket_flags.Since = None,
    redraft: Annotated[bool, typer.Option("--redraft", help="Draft every ticket again, as for a new version.")] = False,
    budget: Annotated[
        str | None, typer.Option(metavar="USD", help="The most that an llm agent may spend: dollars, or a profile.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Call nothing. Show what would be drafted.")] = False,
    concurrency: flags.Concurrency = DEFAULT_CONCURRENCY,
    cluster: flags.Cluster = None,
    as_json: JsonFlag = False,
) -> None:
    """Have the agent draft a reply to each real ticket that lacks one. Nothing is sent to anyone."""
    options = RunOptions(
        budget or ("0" if dry_run else None), deterministic_only=True, concurrency=concurrency, cluster=cluster
    )
    runner = Runner(options, find_project(), terminal_observer(), dry_run)
    result = draft_replies(TicketChoice(tickets, settings, golden_set, since), runner, redraft)
    if dry_run:
        ticket_flags.exit_with_forecast(runner, f"{counted(result.wanted, 'ticket')} to draft", as_json)
    for warning in runner.warnings:
        warn(warning)
    for stop in runner.stops:
        say(stop)
    if as_json:
        print_json(redact_data(result.to_json(runner.budget.spend)))
    else:
        print_text("\n".join(result.lines(runner.budget.spend)))
        say(f"Next: judge ship {shlex.join(map(str, tickets))}")
    exit_with(result.decision)
