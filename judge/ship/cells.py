"""Reads a ticket table: whole columns with all their problems, and the layout of one scored row a ticket."""

import math
import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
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
from judge.ship.reply_rules import is_useful
from judge.ship.settings import OTHER_NAMES, OUTCOMES, SCORED, TAG, USUAL_TAGS, ShipSettings, tag_name
from judge.ship.ticket import Handling, Side, Ticket, TicketReply

T = TypeVar("T")

YEARS = range(1980, 2200)
_SATISFIED = dict.fromkeys(("good", "satisfied", "positive", "4", "5"), True) | dict.fromkeys(
    ("bad", "unsatisfied", "dissatisfied", "negative", "neutral", "1", "2", "3"), False
)
_THREE_DECIMALS = re.compile(r"[.,]\d{3}(?!\d)")
_NUMBERS = [columns[part] for columns in SCORED.values() for part in ("quality", "latency")]

_MARKS = {*SCORED["agent"].values(), *SCORED["human"].values()} - {"human_reply"}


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
        if not self.column(name):
            return [None] * len(self.table.rows)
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
        is_ambiguous = name in self.table.columns and any(
            _THREE_DECIMALS.search(row.text(name)) for row in self.table.rows
        )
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


class TicketDetails:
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
        self._satisfied = _satisfaction(cells)
        self._evidence, self._severe = cells.parsed("evidence", _ids), cells.parsed("severe", _severe_kind)

    def fill(self, ticket: Ticket, rows: list[int]) -> None:
        """`rows` are indexes into the table."""

        def first(column: str) -> str:
            for row in rows if column else ():
                if text := self._rows[row].text(column):
                    return text
            return ""

        ticket.customer, ticket.need = (_unless_blank(first(column)) for column in (self._customer, self._need))
        ticket.tags = {name: value for name, column in self._tags.items() if (value := first(column))}
        # Later rows may have been written after the answer.
        ticket.context = {name: value for name in self._context if (value := self._rows[rows[0]].text(name))}
        ticket.evidence = tuple(dict.fromkeys(name for row in rows for name in self._evidence[row] or ()))
        ticket.satisfied = next((self._satisfied[row] for row in rows if self._satisfied[row] is not None), None)
        ticket.severe = tuple(dict.fromkeys(kind for row in rows if (kind := self._severe[row])))


def parse_retrieved(cell: Any) -> tuple[Retrieved, ...]:
    try:
        return Reply.model_validate({"retrieved": parse_list(cell)}).retrieved or ()
    except ValidationError:
        raise ValueError(f'is {quoted(cell)}. Write one id a line, or [{{"id": "returns", "hash": "..."}}]') from None


def is_scored(table: Table) -> bool:
    return bool(_MARKS & table.columns.keys())


def read_scored(cells: Cells) -> list[Ticket]:
    table = cells.table
    table.require("ticket_id")
    cells.require_distinct((row.text("ticket_id"), row.place) for row in table.rows)
    has_agent = any(column in table.columns for column in SCORED["agent"].values())
    # In a table of the human team alone, the plain outcome columns are theirs.
    human_prefix = "human_" if has_agent or any(f"human_{name}" in table.columns for name in OUTCOMES) else ""
    agent, human = _SideColumns(cells, "agent", ""), _SideColumns(cells, "human", human_prefix)
    details, opened, inferred = TicketDetails(cells), cells.times("created_at"), cells.parsed("basis", _is_inferred)
    message, tickets = cells.column("message"), []
    for number, row in enumerate(table.rows):
        ticket = Ticket(row.text("ticket_id"), row.place, row.text(message), opened_at=opened[number])
        details.fill(ticket, [number])
        ticket.human = human.handling(number, row, ticket.message)
        if has_agent:
            ticket.agent = agent.handling(number, row, ticket.message)
            ticket.agent.is_inferred = bool(inferred[number])
            if ticket.agent.escalated and ticket.agent.waits:
                # After a handoff, the customer waits for the team.
                ticket.agent.waits += [(reply, wait) for reply, wait in ticket.human.waits if wait]
                ticket.agent.stop_the_clock()
            for reply in ticket.agent.replies:
                reply.retrieved = cells.cell(row, "retrieved", parse_retrieved)
        tickets.append(ticket)
    cells.finish()
    return tickets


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


def _is_inferred(cell: Any) -> bool:
    if (word := cell_text(cell).lower()) not in ("confirmed", "inferred"):
        raise ValueError(f"is {quoted(cell)}. Write confirmed or inferred")
    return word == "inferred"


class _SideColumns:
    def __init__(self, cells: Cells, side: Side, prefix: str) -> None:
        self._cells, self._side, self._prefix, names = cells, side, prefix, SCORED[side]
        self._reply = cells.column(names["reply"])
        self._has_no_replies = bool(self._reply) and not any(row.text(self._reply) for row in cells.table.rows)
        self._latency = cells.numbers(names["latency"], 0, math.inf, "A wait can't be negative.")
        self._quality = cells.numbers(
            names["quality"], 1, 5, "A score is from 1 to 5. Leave it blank if there is none."
        )
        self._closed = cells.flags(names["closed"])
        self._times = {name: cells.times(prefix + name) for name in OUTCOMES if name.endswith("_at")}
        self._flags = {name: cells.flags(prefix + name) for name in OUTCOMES if name not in self._times}
        self._shows = {name for name in OUTCOMES if cells.column(prefix + name)}

    def handling(self, number: int, row: Row, message: str) -> Handling:
        reply, quality = self._labelled(number, row, message), self._quality[number]
        closed_at, reopened_at = self._times["closed_at"][number], self._times["reopened_at"][number]
        # A date with no time is its midnight, so a reopen on the day of the close can seem to come first.
        if closed_at and reopened_at and closed_at - reopened_at >= timedelta(1):
            self._cells.complain(row, f"{self._prefix}reopened_at", "That is before the close. Give the first close.")
        closed = self._closed[number]
        if self._side == "human" and closed is None and "closed_at" in self._shows:
            closed = closed_at is not None
        handling = Handling(
            replies=[reply] if reply.text or reply.labelled_by else [],
            answer=reply if reply.text else None,
            closed=closed,
            escalated=self._escalated(number, closed),
            closed_at=closed_at,
            reopened_at=reopened_at,
            shows_reopens="reopened_at" in self._shows,
            reopened_within_7d=self._flags["reopened_within_7d"][number],
            quality=quality,
            scored_by=None if quality is None else "file",
        )
        self._time(handling, reply, self._latency[number])
        return handling

    def _labelled(self, number: int, row: Row, message: str) -> TicketReply:
        both, wrong, hedged = (self._flags[name][number] for name in ("wrong_and_confident", "wrong", "hedged"))
        if both and (wrong is False or hedged):
            self._cells.complain(row, f"{self._prefix}wrong_and_confident", "But the row also says right or hedged.")
        reply = TicketReply(row.text(self._reply), message, wrong=wrong, hedged=hedged, wrong_and_confident=both)
        if both is not None or wrong is not None:
            reply.labelled_by = "file"
        if both and "wrong" in self._shows:
            reply.wrong = True
        return reply

    def _time(self, handling: Handling, reply: TicketReply, latency_ms: float | None) -> None:
        if (self._side == "agent" or latency_ms is not None) and not self._has_no_replies:
            reply.is_useful = not self._reply or is_useful(reply.text, self._cells.settings.holding_replies)
            handling.waits = [(reply, None if latency_ms is None else latency_ms / 1000)]
            handling.stop_the_clock()

    def _escalated(self, number: int, closed: bool | None) -> bool | None:
        escalated = self._flags["escalated"][number]
        if escalated is not None or closed is None:
            return escalated
        if "escalated" in self._shows:
            return None if closed else True
        return not closed if self._side == "agent" else None


def _satisfaction(cells: Cells) -> list[bool | None]:
    """Good or bad, or a score from 1 to 5. A column on any other scale is not read."""
    column = cells.column("satisfaction")
    words = [row.text(column).lower().removesuffix(".0") for row in cells.table.rows]
    if any(word[:1].isdigit() and word not in _SATISFIED for word in words) or {*words} <= {"", "1"}:
        return [None] * len(words)
    return [_SATISFIED.get(word) for word in words]
