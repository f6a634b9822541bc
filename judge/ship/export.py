"""Reads a file of tickets, whether scored rows or raw conversations."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Literal

from judge.core.errors import InputError, Problem, did_you_mean
from judge.formats.tables import Row, Setting, Table, column_name, read_table
from judge.formats.tables.table import raise_any
from judge.formats.ticket_messages import KNOWN_COLUMNS
from judge.ship.cells import Cells
from judge.ship.columns import COLUMNS, OTHER_NAMES
from judge.ship.conversations import read_conversations
from judge.ship.scored_rows import is_scored, read_scored
from judge.ship.settings_file import Setup
from judge.ship.ticket import Ticket

_KNOWN = COLUMNS.union(KNOWN_COLUMNS, *OTHER_NAMES.values())


@dataclass(slots=True)
class Export:
    tickets: list[Ticket]
    as_of: datetime
    """Nothing later is known."""
    as_of_from: Literal["flag", "export", "clock"]
    is_scored: bool
    notes: list[str] = field(default_factory=list)
    """How the file was read, where that is worth checking."""


def read_export(path: Path, setup: Setup, as_of: datetime | None = None) -> Export:
    settings = setup.settings
    expected = _KNOWN.union(settings.columns.values())
    table = read_table(path, expected=expected, sheet=Setting("sheet in ship.yaml", settings.sheet))
    if not table.rows:
        raise InputError("There are no tickets in this file. It needs a header, then a row for each.", table.header)
    cells = Cells(_mapped(table, setup), settings)
    notes = [*map(str, table.warnings), *_near_misses(cells.table)]
    if is_scored(cells.table):
        return Export(read_scored(cells), as_of or datetime.now(UTC), "flag" if as_of else "clock", True, notes)
    tickets, end = read_conversations(cells, as_of, notes)
    return Export(tickets, end, "flag" if as_of else "export", False, notes)


def _mapped(table: Table, setup: Setup) -> Table:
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
