"""judge shadow"""

import shlex
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from judge.cli import run_flags as flags
from judge.cli import ticket_flags
from judge.cli.output import JsonFlag, command_app, example, exit_with, print_json, print_text, say, warn
from judge.core.display import counted, usd
from judge.core.errors import InputError, Place
from judge.core.grade import Decision
from judge.core.secrets import redact_data
from judge.formats.files import display_path
from judge.llm.models import DEFAULT_CONCURRENCY
from judge.render.progress import terminal_observer
from judge.runs.jobs import Runner
from judge.runs.options import RunOptions
from judge.sets.project import find_project
from judge.ship import shadow as drafting
from judge.ship.export import TicketChoice, read_period
from judge.ship.grading import ship_rubric
from judge.ship.settings import load_agent_set, set_folder

app = command_app()

_MOST_LISTED = 10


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
    period = read_period(TicketChoice(tickets, settings, golden_set, since), runner.project)
    if (folder := set_folder(period.setup, golden_set)) is None:
        raise InputError('Name the golden set that describes your agent, with --set or as "set" in ship.yaml.')
    base = load_agent_set(period.setup, folder, needs_agent=True)
    if base.settings.agent.llm and budget is None and not dry_run:
        raise InputError("This agent is a model that we call, which costs money. Give a cap with --budget USD.")
    if not (open_tickets := [ticket for ticket in period.export.tickets if ticket.can_be_drafted]):
        problem = (
            "There is nothing to draft: each ticket has the agent's reply already, or lacks the customer's message. "
            'If a bot only sends acknowledgements, list it under "roles: {human: NAME}" in ship.yaml.'
        )
        raise InputError(problem, Place(display_path(tickets)))
    result = drafting.shadow(
        open_tickets, base, ship_rubric("quality", base, runner), runner, period.setup.zone, redraft
    )
    if dry_run:
        ticket_flags.exit_with_forecast(runner, f"{counted(result.wanted, 'ticket')} to draft", as_json)
    for warning in (*period.export.notes, *runner.warnings):
        warn(warning)
    for stop in runner.stops:
        say(stop)
    if as_json:
        print_json(redact_data(_json(result, runner)))
    else:
        print_text("\n".join(_lines(result, runner)))
        say(f"Next: judge ship {shlex.quote(str(tickets))}")
    exit_with(_decision(result))


def _decision(result: drafting.Shadowing) -> Decision:
    return "fail" if result.severe else "incomplete" if result.errors or result.undone else "pass"


def _json(result: drafting.Shadowing, runner: Runner) -> dict[str, Any]:
    counts = {"total": result.tickets, "drafted": len(result.drafts), "kept": result.kept}
    return {
        "decision": _decision(result),
        "tickets": counts | {"errors": len(result.errors), "undone": result.undone},
        "errors": [{"ticket": ticket, "reason": reason} for ticket, reason in result.errors.items()],
        "severe": [{"ticket": ticket, "kind": kind} for ticket, kind in result.severe],
        "drafts": str(result.store),
        "runs": result.runs,
        "spend": runner.budget.spend.to_json(),
    }


def _lines(result: drafting.Shadowing, runner: Runner) -> Iterator[str]:
    earlier = f" {result.kept:,} had a draft already." if result.kept else ""
    yield f"Drafted {len(result.drafts):,} of {counted(result.tickets, 'ticket')}.{earlier} Nothing was sent."
    yield f"The pairs are in {display_path(result.store)}."
    if runner.budget.spend.budget_usd is not None:
        yield f"Spent {usd(runner.budget.spend.total_usd)} of {usd(runner.budget.spend.budget_usd)}."
    faults = [f"  {ticket}: severe event, {kind.replace('_', ' ')}" for ticket, kind in result.severe]
    faults += [f"  {ticket}: {reason}" for ticket, reason in result.errors.items()]
    yield from faults[:_MOST_LISTED]
    if len(faults) > _MOST_LISTED:
        yield f"  and {len(faults) - _MOST_LISTED:,} more, which --json lists"
    if left := len(result.errors) + result.undone:
        yield f"Still without a new draft: {counted(left, 'ticket')}. Run the command again to try those."
