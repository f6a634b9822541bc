"""judge ship"""

from pathlib import Path
from typing import Annotated

import typer

from judge.cli import run_flags as flags
from judge.cli import ticket_flags
from judge.cli.output import JsonFlag, command_app, example, exit_with, print_json, say
from judge.cli.report_files import require_writable
from judge.core.display import counted
from judge.core.errors import InputError, Place
from judge.core.secrets import redact_data
from judge.llm.models import DEFAULT_CONCURRENCY
from judge.render.console import console
from judge.render.progress import terminal_observer
from judge.runs.jobs import Runner
from judge.runs.options import RunOptions
from judge.sets.project import find_project
from judge.ship import wording
from judge.ship.assess import ShipRequest, assess
from judge.ship.export import TicketChoice
from judge.ship.review import TicketReview
from judge.ship.scorecard import Strictness
from judge.ship.terminal import print_scorecard, sheet_steps, what_next

app = command_app()

_DECIDING, _LABELLING = "Deciding", "Labelling without a judge"


def _option(panel: str, help: str, *names: str, metavar: str | None = None) -> object:
    return typer.Option(*names, help=help, rich_help_panel=panel, metavar=metavar)


@app.command(
    epilog=example(
        "judge ship examples/tickets/scored.csv", "judge ship export.csv --budget 5.00 --html scorecard.html"
    )
)
def ship(
    tickets: ticket_flags.Tickets,
    settings: ticket_flags.Settings = None,
    golden_set: ticket_flags.GoldenSet = None,
    since: ticket_flags.Since = None,
    as_of: Annotated[
        str | None,
        _option(ticket_flags.TICKETS, "When the export was made. Default: its last event, or today.", metavar="DATE"),
    ] = None,
    strict: Annotated[bool, _option(_DECIDING, "A gate passes only if its whole interval does.", "--strict")] = False,
    allow_inferred: Annotated[
        bool, _option(_DECIDING, "Let outcomes pass that shadow mode can only infer.", "--allow-inferred")
    ] = False,
    humans_only: Annotated[bool, _option(_DECIDING, "Measure the human team alone.", "--humans-only")] = False,
    baseline: Annotated[
        Path | None,
        _option(_DECIDING, "The JSON of an earlier --humans-only, for figures missing here.", metavar="FILE"),
    ] = None,
    review: Annotated[bool, _option(_LABELLING, "Label recent replies in your browser first.", "--review")] = False,
    reviewer: Annotated[str | None, _option(_LABELLING, "Who labels. Else the site asks.", metavar="NAME")] = None,
    no_browser: Annotated[bool, _option(_LABELLING, "Only print the site's address.", "--no-browser")] = False,
    sheet: Annotated[
        Path | None, _option(_LABELLING, "Write recent replies to a CSV to label.", metavar="FILE")
    ] = None,
    sheet_size: Annotated[int, _option(_LABELLING, "Tickets in that sheet, or on the site.", metavar="N")] = 50,
    labels: Annotated[
        list[Path] | None,
        _option(_LABELLING, "Read a filled-in sheet, and keep its labels. Repeatable.", metavar="FILE"),
    ] = None,
    budget: flags.Budget = None,
    judge: flags.JudgeModel = None,
    votes: flags.Votes = None,
    allow_same_family: flags.AllowSameFamily = False,
    dry_run: flags.DryRun = False,
    calls: flags.CallsFlag = None,
    batch: flags.Batch = False,
    wait: flags.Wait = False,
    cancel_batch: flags.CancelBatch = False,
    concurrency: flags.Concurrency = DEFAULT_CONCURRENCY,
    cluster: flags.Cluster = None,
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where the one-page scorecard goes. Default: .judge/scorecard.html."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure the agent beside the human team on real tickets, and decide whether it ships."""
    _check_outputs(html, sheet, sheet_size, [*tickets, *filter(None, (settings, baseline)), *(labels or ())])
    options = RunOptions(
        budget,
        judge,
        allow_same_family=allow_same_family,
        votes=votes,
        concurrency=concurrency,
        cluster=cluster,
        calls=calls,
        batch=batch,
        wait=wait,
        cancel_batch=cancel_batch,
    )
    runner = Runner(options, find_project(), terminal_observer(), dry_run)
    choice = TicketChoice(tickets, settings, golden_set, since, as_of)
    site = TicketReview(sheet_size, say, reviewer, opens_browser=not no_browser) if review and not dry_run else None
    card = assess(
        ShipRequest(choice, Strictness(strict, allow_inferred), humans_only, labels or (), baseline, site), runner
    )
    if dry_run:
        for note in card.notes:
            say(note)
        ticket_flags.exit_with_forecast(runner, counted(len(card.tickets), "ticket"), as_json)
    if as_json:
        for line in wording.caveats(card):
            say(line)
        print_json(redact_data(card.to_json()) | {"batch": runner.batch and runner.batch.model_dump()})
    else:
        print_scorecard(card, console())
    if html or not as_json:
        from judge.ship.page import write_scorecard

        if written := write_scorecard(card, html, runner.project.home):
            say(f"Wrote the scorecard to {written}.")
    for line in sheet_steps(card, sheet, sheet_size) if sheet else what_next(card):
        say(line)
    if runner.batch and runner.batch.pending:
        say(f"Repeat this command to collect {counted(runner.batch.pending, 'verdict')}, or add --wait.")
    exit_with(card.decision or ("pass" if card.is_whole_baseline else "incomplete"))


def _check_outputs(html: Path | None, sheet: Path | None, sheet_size: int, inputs: list[Path]) -> None:
    require_writable({flag: path for flag, path in (("html", html), ("sheet", sheet)) if path}, inputs)
    if sheet and sheet.is_file():
        raise InputError(
            "this file exists, and may hold labels. Read it with --labels, or name another.", Place(str(sheet))
        )
    if sheet and sheet.suffix.lower() != ".csv":
        raise InputError(
            "--sheet writes CSV, so end its name in .csv. It can come back in any format.", Place(str(sheet))
        )
    if sheet_size < 1:
        raise InputError(f"--sheet-size must be at least 1, not {sheet_size}.")
