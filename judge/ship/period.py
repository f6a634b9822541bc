"""The tickets that a command is about."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from judge.core.budgets import Project
from judge.core.display import counted
from judge.core.errors import InputError, Place
from judge.formats.files import display_path
from judge.formats.tables.dates import moment_readings
from judge.ship.cells import YEARS
from judge.ship.export import Export, read_export
from judge.ship.reopens import link_follow_ups
from judge.ship.settings_file import Setup, load_setup


@dataclass(frozen=True, slots=True)
class TicketChoice:
    path: Path
    settings: Path | None = None
    golden_set: Path | None = None
    since: str | None = None
    as_of: str | None = None


@dataclass(frozen=True, slots=True)
class Period:
    setup: Setup
    export: Export
    """With the period's tickets alone."""
    follow_ups: dict[str, str]


def read_period(choice: TicketChoice, project: Project) -> Period:
    setup = load_setup(choice.path, choice.settings, project)
    settings, since = setup.settings, _moment(choice.since, "--since", setup)
    export = read_export(choice.path, setup, _moment(choice.as_of, "--as-of", setup))
    # Before the period is cut out, as a reopen may lie outside it.
    links = link_follow_ups([t for t in export.tickets if not t.opened_at or t.opened_at <= export.as_of], settings)
    if since is None and settings.period_days:
        since = export.as_of - timedelta(settings.period_days)
    inside = [
        ticket
        for ticket in export.tickets
        if not (ticket.opened_at and ticket.opened_at > export.as_of)
        and not (since and ticket.date and ticket.date < since)
    ]
    if not inside:
        problem = "No ticket has a customer's message in the period. Check the roles, --since and --as-of."
        raise InputError(problem, Place(display_path(choice.path)))
    if outside := len(export.tickets) - len(inside):
        export.notes.append(f"Left out: {counted(outside, 'ticket')} outside the period.")
    if since and (undated := sum(ticket.date is None for ticket in inside)):
        export.notes.append(
            f"Counted though they may be outside the period: {counted(undated, 'ticket')} with no date."
        )
    for ticket in inside:
        ticket.evidence = ticket.evidence or tuple(
            name for one in settings.rules_for(ticket.tags) for name in one.evidence
        )
    export.tickets = inside
    return Period(setup, export, {ticket.id: links[ticket.id] for ticket in inside if ticket.id in links})


def _moment(text: str | None, flag: str, setup: Setup) -> datetime | None:
    if text is None:
        return None
    readings = set(moment_readings(text.strip()).values())
    if len(readings) != 1 or (moment := readings.pop()).year not in YEARS:
        raise InputError(f'{flag} is "{text}". Write a date as 2026-05-20, or a time as 2026-05-20T18:00+02:00.')
    return (moment if moment.tzinfo else moment.replace(tzinfo=setup.zone)).astimezone(UTC)
