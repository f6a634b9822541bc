"""Reads the tickets that a command is about, and links those that reopen an earlier one."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Literal

from judge.core.budgets import Project
from judge.core.display import counted
from judge.core.errors import InputError, Place, Problem, did_you_mean
from judge.core.text import normalise
from judge.formats.files import display_path
from judge.formats.helpdesks.reader import Helpdesk, read_ticket_files
from judge.formats.tables import Row, Setting, Table, column_name
from judge.formats.tables.dates import moment_readings
from judge.formats.tables.table import raise_any
from judge.formats.ticket_messages import KNOWN_COLUMNS
from judge.render.progress import counted_stage
from judge.ship.cells import YEARS, Cells, is_scored, read_scored
from judge.ship.conversations import read_conversations, ticket_columns
from judge.ship.reply_rules import is_only_thanks
from judge.ship.settings import COLUMNS, OTHER_NAMES, USUAL_TAGS, SettingsFile, ShipSettings, load_setup, tag_name
from judge.ship.ticket import FLAG_DAYS, Handling, Ticket

_SHARED_WORDS = 0.5
# A customer id such as "guest" is on thousands of tickets.
_MOST_FOLLOWERS = 50
_COMMON = frozenset(
    "the and but for not you your our can could would will was were has have had how what when where why who which "  # noqa: SIM905
    "this that these with from about does did are any still again just please hello thanks thank there here been its "
    "get got want need like know tell help dear regards yet now".split()
)

_KNOWN = COLUMNS.union(KNOWN_COLUMNS, *OTHER_NAMES.values())


@dataclass(slots=True)
class Export:
    setup: SettingsFile
    tickets: list[Ticket]
    as_of: datetime
    """Nothing later is known."""
    as_of_from: Literal["flag", "export", "clock"]
    is_scored: bool
    notes: list[str] = field(default_factory=list)
    """How the file was read, where that is worth checking."""
    follow_ups: dict[str, str] = field(default_factory=dict)
    """The id of the new ticket that reopened each."""
    likely_agent: str = ""
    """The line for ship.yaml, where an author who may be the agent was counted as a person."""
    helpdesk: Helpdesk | None = None


@dataclass(frozen=True, slots=True)
class TicketChoice:
    paths: Sequence[Path]
    settings: Path | None = None
    golden_set: Path | None = None
    since: str | None = None
    as_of: str | None = None

    @property
    def path(self) -> Path:
        return self.paths[0]


def read_export(choice: TicketChoice, project: Project) -> Export:
    setup = load_setup(choice.path, choice.settings, project)
    settings, since = setup.settings, _moment(choice.since, "--since", setup)
    export = _read_whole(choice.paths, setup, _moment(choice.as_of, "--as-of", setup))
    # Before the period is cut out, as a reopen may lie outside it.
    links = _link_follow_ups([t for t in export.tickets if not t.opened_at or t.opened_at <= export.as_of], settings)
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
        raise InputError([Problem(problem, Place(display_path(choice.path))), *map(Problem, export.notes)])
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
    export.follow_ups = {ticket.id: links[ticket.id] for ticket in inside if ticket.id in links}
    return export


def _link_follow_ups(tickets: Sequence[Ticket], settings: ShipSettings) -> dict[str, str]:
    """Marks each ticket that a new one reopens. Returns the new ticket's id by the old one's."""
    by_customer: dict[str, list[tuple[datetime, Ticket]]] = defaultdict(list)
    for ticket in tickets:
        if ticket.customer and ticket.opened_at:
            by_customer[ticket.customer.casefold()].append((ticket.opened_at, ticket))
    links = {}
    for own in by_customer.values():
        own.sort(key=lambda entry: entry[0])
        for _, ticket in own if len(own) > 1 else ():
            for handling in ticket.handlings:
                if found := _follow_up(ticket, handling, own, settings):
                    handling.reopened_at, links[ticket.id] = found[0], found[1].id
                    if handling.closed_at is None:
                        handling.reopened_within_7d = True
    return links


def _follow_up(
    ticket: Ticket, handling: Handling, own: list[tuple[datetime, Ticket]], settings: ShipSettings
) -> tuple[datetime, Ticket] | None:
    closed_at, days = handling.closed_at, settings.reopen_days_for(ticket.tags)
    if closed_at is None and handling.closed:
        # The close has no date, but it can't have come before the ticket did.
        closed_at, days = ticket.opened_at, min(days, FLAG_DAYS)
    if closed_at is None:
        return None
    search = bisect_left if handling.closed_at else bisect_right
    start, window = search(own, closed_at, key=lambda entry: entry[0]), timedelta(days)
    for opened_at, later in own[start : start + _MOST_FOLLOWERS]:
        if opened_at - closed_at > window or (handling.reopened_at and handling.reopened_at <= opened_at):
            break
        if later is not ticket and _is_same_need(ticket, later):
            return opened_at, later
    return None


def _is_same_need(earlier: Ticket, later: Ticket) -> bool:
    (words, numbers), (later_words, later_numbers) = _terms(earlier.message), _terms(later.message)
    if later.message and is_only_thanks(later.message):
        return False
    if earlier.id.casefold() in later_numbers:
        return True
    if numbers and later_numbers and not numbers & later_numbers:
        return False
    if earlier.need and earlier.need.casefold() == later.need.casefold():
        return True
    if numbers & later_numbers and not (earlier.need and later.need):
        return True
    fewer = min(len(words), len(later_words))
    return fewer > 0 and len(words & later_words) >= max(min(2, fewer), _SHARED_WORDS * fewer)


@lru_cache(maxsize=1024)
def _terms(message: str) -> tuple[frozenset[str], frozenset[str]]:
    """The stems of its telling words, and its references, such as order numbers."""
    tokens = re.findall(r"\w+(?:-\w+)*", normalise(message))
    references = frozenset(token for token in tokens if sum(map(str.isdigit, token)) >= 3)
    words = (token for token in tokens if token.isalpha() and len(token) > 2 and token not in _COMMON)
    return frozenset(word.removesuffix("s")[:5] for word in words), references


def _read_whole(paths: Sequence[Path], setup: SettingsFile, as_of: datetime | None) -> Export:
    settings, columns = setup.settings, ticket_columns(setup.settings)
    tags = (*USUAL_TAGS, *map(tag_name, settings.tags), settings.samples.stratify_by or "")
    named = (*settings.columns.values(), *settings.context, *tags)
    if role := settings.columns.get("role"):
        columns = replace(columns, role=Setting(columns.role.name, role))
    sheet = Setting("sheet in ship.yaml", settings.sheet)
    files = read_ticket_files(paths, columns, _KNOWN.union(map(column_name, named)), sheet, counted_stage)
    if not (table := files.table).rows:
        raise InputError("There are no tickets in this file. It needs a header, then a row for each.", table.header)
    cells = Cells(_mapped(table, setup), settings)
    notes = [*map(str, table.warnings), *files.notes, *_near_misses(cells.table)]
    if is_scored(cells.table):
        return Export(setup, read_scored(cells), as_of or datetime.now(UTC), "flag" if as_of else "clock", True, notes)
    tickets, end, authors = read_conversations(cells, files, as_of, notes)
    return Export(
        setup, tickets, end, "flag" if as_of else "export", False, notes, {}, authors.line_for_settings, files.helpdesk
    )


def _mapped(table: Table, setup: SettingsFile) -> Table:
    """With each mapped column under our name as well."""
    written = setup.settings.columns
    if is_scored(table) and "role" in written:
        # One settings file serves both kinds of table, and this mapping is for conversations.
        return table
    raise_any(
        Problem(
            f'{table.header.file} has no column "{theirs}".{did_you_mean(theirs, table.columns.values())}',
            setup.place_of("columns", ours),
        )
        for ours, theirs in written.items()
        if column_name(theirs) not in table.columns and column_name(ours) not in table.columns
    )
    names = {
        column_name(ours): name for ours, theirs in written.items() if (name := column_name(theirs)) in table.columns
    }
    if not names:
        return table
    rows = [
        Row(row.place, row.cells | {ours: row.cells.get(theirs) for ours, theirs in names.items()})
        for row in table.rows
    ]
    columns = table.columns | {ours: table.columns[theirs] for ours, theirs in names.items()}
    return replace(table, rows=rows, columns=columns)


def _near_misses(table: Table) -> list[str]:
    absent, used = COLUMNS - table.columns.keys(), {table.columns[name] for name in table.columns.keys() & _KNOWN}
    return [
        f'The column "{header}" is not read. If it is {near[0]}, rename it or map it under "columns" in ship.yaml.'
        for name, header in table.columns.items()
        if header not in used and (near := get_close_matches(name, absent, n=1, cutoff=0.85))
    ]


def _moment(text: str | None, flag: str, setup: SettingsFile) -> datetime | None:
    if text is None:
        return None
    readings = set(moment_readings(text.strip()).values())
    if len(readings) != 1 or (moment := readings.pop()).year not in YEARS:
        raise InputError(f'{flag} is "{text}". Write a date as 2026-05-20, or a time as 2026-05-20T18:00+02:00.')
    return (moment if moment.tzinfo else moment.replace(tzinfo=setup.zone)).astimezone(UTC)
