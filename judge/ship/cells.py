"""Reads whole columns of a ticket table, and gathers the problems of them all."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar

from pydantic import ValidationError

from judge.core.errors import InputError, Place, Problem
from judge.core.reply import Reply, Retrieved
from judge.formats.tables import (
    Row,
    Setting,
    Table,
    column_name,
    numbers,
    parse_list,
    parse_yes_no,
    timestamps,
    yes_nos,
)
from judge.formats.tables.cells import means_no_value
from judge.formats.tables.table import cell_text, quoted, raise_any
from judge.ship.columns import OTHER_NAMES, SCORED, TAG, USUAL_TAGS
from judge.ship.settings import ShipSettings, tag_name
from judge.ship.ticket import Ticket

T = TypeVar("T")

YEARS = range(1980, 2200)
_THREE_DECIMALS = re.compile(r"[.,]\d{3}(?!\d)")
_NUMBERS = [columns[part] for columns in SCORED.values() for part in ("quality", "latency")]


class Cells:
    """Each method gives one value a row: None for a blank cell, and for a column that is absent or has a problem."""

    def __init__(self, table: Table, settings: ShipSettings) -> None:
        self.table, self.settings = table, settings
        self.problems: list[Problem] = []
        self.date_order = Setting("date_order in ship.yaml", settings.date_order)
        self.zone = Setting("zone in ship.yaml", settings.zone)
        self._dated = [name for name in table.columns if name.endswith("_at") or name == self.column("created_at")]

    def column(self, name: str) -> str:
        """The table's column for one of ours. Empty when it has none."""
        return next((one for one in (name, *OTHER_NAMES.get(name, ())) if one in self.table.columns), "")

    def flags(self, name: str) -> list[bool | None]:
        return self._read(name, lambda column: yes_nos(self.table, column))

    def times(self, name: str) -> list[datetime | None]:
        read = partial(timestamps, self.table, order=self.date_order, zone=self.zone, related=self._dated)
        return [self.in_utc(moment, row) for moment, row in zip(self._read(name, read), self.table.rows, strict=True)]

    def in_utc(self, moment: datetime | None, row: Row) -> datetime | None:
        """Python subtracts two times of one zone by the wall clock, which is an hour out when the clocks change."""
        if moment and moment.year not in YEARS:
            problem = f"A date in the year {moment.year} is a placeholder or a slip. Correct it, or leave it blank."
            self.problems.append(Problem(problem, row.place))
            return None
        return moment and moment.astimezone(UTC)

    def numbers(self, name: str, low: float, high: float, remedy: str) -> list[float | None]:
        decimal = Setting("decimal in ship.yaml", self.settings.decimal)
        # Reading the other columns is slow, and settles nothing unless a cell is like 1,250.
        is_ambiguous = any(_THREE_DECIMALS.search(row.text(name)) for row in self.table.rows)
        related = _NUMBERS if is_ambiguous else ()
        values = self._read(name, lambda column: numbers(self.table, column, decimal, related=related))
        for row, value in zip(self.table.rows, values, strict=True):
            if value is not None and not low <= value <= high:
                self.complain(row, name, remedy)
        return values

    def parsed(self, name: str, parse_cell: Callable[[Any], T]) -> list[T | None]:
        return self._read(name, lambda column: self.table.parse(column, parse_cell))

    def cell(self, row: Row, column: str, parse_cell: Callable[[Any], T]) -> T | None:
        """One cell of a row that may not be the table's own, such as a message in a list."""
        try:
            return None if means_no_value(row.cells.get(column)) else parse_cell(row.cells[column])
        except ValueError as error:
            self.problems.append(Problem(f"{self.table.columns.get(column, column)} {error}.", row.place))
            return None

    def complain(self, row: Row, name: str, remedy: str) -> None:
        column = self.column(name)
        self.problems.append(
            Problem(f"{self.table.columns[column]} is {quoted(row.text(column))}. {remedy}", row.place)
        )

    def require_distinct(self, ids: Iterable[tuple[str, Place]]) -> None:
        seen: dict[str, Place] = {}
        for name, place in ids:
            if not name:
                self.problems.append(Problem("This ticket has no ticket_id. Give every ticket one.", place))
            elif name in seen:
                problem = f"The ticket {quoted(name)} is also at {seen[name]}, and counts only once. Remove one."
                self.problems.append(Problem(problem, place))
            seen.setdefault(name, place)

    def finish(self) -> None:
        raise_any(sorted(dict.fromkeys(self.problems), key=lambda problem: (problem.place and problem.place.line) or 0))

    def _read(self, name: str, read: Callable[[str], list[T | None]]) -> list[T | None]:
        try:
            if column := self.column(name):
                return read(column)
        except InputError as error:
            self.problems += error.problems
        return [None] * len(self.table.rows)


class Particulars:
    """What a ticket's rows say of it, whoever handled it."""

    def __init__(self, cells: Cells) -> None:
        settings, columns = cells.settings, cells.table.columns
        self._rows = cells.table.rows
        self._customer, self._need = cells.column("customer_id"), cells.column("need")
        named = (*USUAL_TAGS, *map(tag_name, settings.tags), tag_name(settings.samples.stratify_by or ""))
        self._tags = {name: name for name in named if name in columns}
        self._tags |= {name.removeprefix(TAG): name for name in columns if name.startswith(TAG)}
        self._context = [column_name(name) for name in settings.context]
        cells.table.require(*self._context)
        self._evidence, self._severe = cells.parsed("evidence", _ids), cells.parsed("severe", _severe_kind)

    def fill(self, ticket: Ticket, rows: list[int]) -> None:
        """`rows` are indexes into the table."""

        def first(column: str) -> str:
            return next(filter(None, (self._rows[row].text(column) for row in rows)), "") if column else ""

        ticket.customer, ticket.need = (_unless_blank(first(column)) for column in (self._customer, self._need))
        ticket.tags = {name: value for name, column in self._tags.items() if (value := first(column))}
        # Later rows may have been written after the answer.
        ticket.context = {name: value for name in self._context if (value := self._rows[rows[0]].text(name))}
        ticket.evidence = tuple(dict.fromkeys(name for row in rows for name in self._evidence[row] or ()))
        ticket.severe = tuple(dict.fromkeys(kind for row in rows if (kind := self._severe[row])))


def parse_retrieved(cell: Any) -> tuple[Retrieved, ...]:
    try:
        return Reply.model_validate({"retrieved": parse_list(cell)}).retrieved or ()
    except ValidationError:
        raise ValueError(f'is {quoted(cell)}. Write one id a line, or [{{"id": "returns", "hash": "..."}}]') from None


def _ids(cell: Any) -> list[str]:
    return [cell_text(item) for item in parse_list(cell)]


def _severe_kind(cell: Any) -> str:
    if means_no_value(cell) or cell == []:
        return ""
    try:
        return "severe" if parse_yes_no(cell) else ""
    except ValueError:
        return cell_text(cell)


def _unless_blank(text: str) -> str:
    return "" if means_no_value(text) else text
