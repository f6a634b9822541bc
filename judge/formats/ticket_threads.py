"""A whole conversation that a helpdesk export keeps in one cell."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from judge.formats.chat import UnreadableChat, read_messages
from judge.formats.tables import Row, column_name, parse_list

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
_CHAT_KEYS = ("parts", "tool_calls", "function_call", "call_id", "data", "kwargs")
_SPEAKER = re.compile(r"^(?:\[[^\]\n]{1,40}\] *)?([^\W\d][\w -]{2,30}?)(?: \([^)\n]{1,40}\))?: *", re.MULTILINE)


def messages_in(row: Row, column: str, is_role: Callable[[str], bool]) -> list[Row]:
    """A row for each message that a cell holds, as a list of objects or as lines that start with a speaker."""
    with suppress(ValueError):
        items = parse_list(row.cells.get(column))
        if items and all(isinstance(item, dict) for item in items):
            return [_with_role(Row(row.place, _flattened(_as_text(item))), row) for item in items]
    text = row.text(column)
    starts = [match for match in _SPEAKER.finditer(text) if is_role(match[1])]
    ends = [match.start() for match in starts[1:]] + [len(text)]
    if not starts or starts[0].start() > 0:
        return []
    return [
        Row(row.place, {"role": match[1], "text": text[match.end() : end]})
        for match, end in zip(starts, ends, strict=True)
    ]


def _as_text(item: dict[str, Any]) -> dict[str, Any]:
    """A model's chat message with what the customer saw of it as `content`. Any other item stays as it is."""
    is_nested = isinstance(item.get("content"), list) or any(item.get(key) for key in _CHAT_KEYS)
    try:
        chat = read_messages([item]) if is_nested else None
    except UnreadableChat:
        chat = None
    if chat is None or any(not message.source and "text" in message.unreadable for message in chat):
        return item
    texts = [message.text.strip() for message in chat if message.text.strip()]
    texts += [f"[not read: {message.unreadable['text']}]" for message in chat if "text" in message.unreadable]
    # The export's own word is kept where we know it, since it may tell a bot from a person.
    role = item["role"] if item.get("role") in ("customer", "agent", "bot", "chatbot", "ai") else chat and chat[-1].role
    text = "\n\n".join(texts)
    kept = {key: text if key == "text" else value for key, value in item.items() if key not in _CHAT_KEYS}
    return kept | {"role": role if texts else "tool", "content": text}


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
