"""A whole conversation that a helpdesk export keeps in one cell."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from judge.inputs.tables import Row, column_name, parse_list

ROLE_COLUMNS = (
    "role",
    "author_role",
    "author_type",
    "sender_type",
    "direction",
    "inbound",
    "author",
    "sender",
    "speaker",
    "from",
)
_SPEAKER = re.compile(r"^(?:\[[^\]\n]{1,40}\] *)?([^\W\d][\w -]{2,30}?)(?: \([^)\n]{1,40}\))?: *", re.MULTILINE)


def messages_in(row: Row, column: str, is_role: Callable[[str], bool]) -> list[Row]:
    """A row for each message that a cell holds, as a list of objects or as lines that start with a speaker."""
    with suppress(ValueError):
        items = parse_list(row.cells.get(column))
        if items and all(isinstance(item, dict) for item in items):
            return [_with_role(Row(row.place, _flattened(item)), row) for item in items]
    text = row.text(column)
    starts = [match for match in _SPEAKER.finditer(text) if is_role(match[1])]
    ends = [match.start() for match in starts[1:]] + [len(text)]
    if not starts or starts[0].start() > 0:
        return []
    return [
        Row(row.place, {"role": match[1], "text": text[match.end() : end]})
        for match, end in zip(starts, ends, strict=True)
    ]


def _with_role(message: Row, ticket: Row) -> Row:
    """Some helpdesks give only the author's id, which is the requester's for the customer."""
    author, requester = message.text("author_id"), ticket.text("requester_id")
    if not (author and requester) or message.cells.keys() & ROLE_COLUMNS:
        return message
    return Row(message.place, message.cells | {"role": "customer" if author == requester else "support"})


def _flattened(message: dict[str, Any]) -> dict[str, Any]:
    """{"author": {"type": "user"}} gives author_type."""
    cells: dict[str, Any] = {}
    for key, value in message.items():
        inner = {f"{key}_{name}": item for name, item in value.items()} if isinstance(value, dict) else {key: value}
        cells |= {column_name(name): item for name, item in inner.items()}
    return cells
