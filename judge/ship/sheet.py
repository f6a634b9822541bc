"""The spreadsheet in which people label replies when there is no judge."""

from collections.abc import Collection, Sequence
from pathlib import Path

from judge.core.digests import digest
from judge.core.errors import InputError, Problem
from judge.core.secrets import redact
from judge.formats.tables import Row, Table, parse_whole_number, parse_yes_no, read_table, write_csv
from judge.formats.tables.cells import means_no_value
from judge.formats.tables.table import quoted, raise_any
from judge.labels.label import SCORES, Label, Value
from judge.ship.ticket import Ticket, TicketReply

QUALITY, CORRECTNESS, HEDGING, HARMLESS = "overall_quality", "correctness", "hedging", "harmless"
"""The dimensions of the labels."""

_COLUMNS = ("item", "conversation", "reply", "quality", "wrong", "hedged", "severe", "rater", "notes")
_ANSWERS = {"quality": QUALITY, "wrong": CORRECTNESS, "hedged": HEDGING, "severe": HARMLESS}
_SPEAKERS = {"user": "Customer", "assistant": "Support", "system": "Note"}
_NOT_ASKED = "n/a"
_UNNAMED = "sheet"


def write_sheet(path: Path, tickets: Sequence[Ticket]) -> int:
    """One row a reply, in an order that does not tell who wrote it. Returns how many."""
    rows = {}
    for ticket in tickets:
        own = [(ticket.reply_id(reply), reply, one) for one in ticket.handlings for reply in one.replies if reply.text]
        for item, reply, handling in sorted(own, key=lambda entry: (len(entry[1].history), entry[0])):
            quality = None if reply is handling.answer else _NOT_ASKED
            rows[item] = (item, redact(_conversation(ticket, reply)), redact(reply.text), quality, *[None] * 5)
    write_csv(path, _COLUMNS, rows.values())
    return len(rows)


def read_sheet(path: Path, items: Collection[str]) -> tuple[list[Label], int]:
    """The labels on replies that are among `items`, and how many filled rows are about other replies."""
    table = read_table(path, expected=_COLUMNS)
    table.require("item")
    problems: list[Problem] = []
    by_row = [_labels(row, table, problems) for row in table.rows]
    raise_any(problems)
    filled = [labels for labels in by_row if labels]
    known = [labels for labels in filled if labels[0].case in items]
    if not known:
        why = "No labelled row is about a reply of these tickets" if filled else "Nothing is filled in yet"
        raise InputError(f"{why}. Write a sheet with --sheet, then fill in quality and wrong.", table.header)
    return [label for labels in known for label in labels], len(filled) - len(known)


def _conversation(ticket: Ticket, reply: TicketReply) -> str:
    lines = [f"{_SPEAKERS[message.role]}: {message.content}" for message in (*ticket.history, *reply.history)]
    return "\n".join([*lines, f"Customer: {reply.message}" if reply.message else f"Ticket {ticket.id}"])


def _labels(row: Row, table: Table, problems: list[Problem]) -> list[Label]:
    item, rater, labels = row.text("item"), row.text("rater") or _UNNAMED, []
    for column, dimension in _ANSWERS.items():
        try:
            if not means_no_value(row.cells.get(column)):
                value = _value(column, row.cells[column])
                labels.append(Label(item, dimension, rater, value, digest(item)[:32], reason=row.text("notes")))
        except ValueError as error:
            problems.append(Problem(f"{table.columns[column]} {error}.", row.place))
    return labels


def _value(column: str, cell: object) -> Value:
    if column == "quality":
        if (score := parse_whole_number(cell)) not in SCORES:
            raise ValueError(f"is {quoted(cell)}. Write a whole number from 1 to 5")
        return score
    return "pass" if parse_yes_no(cell) is (column == "hedged") else "fail"
