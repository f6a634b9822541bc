"""The messages of a helpdesk export, ticket by ticket, whichever way the export lays them out.

A row may be one message, or one ticket: with a message and a reply, a list of messages, or a transcript.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from statistics import median
from typing import Any, Literal, NamedTuple

from judge.core.display import counted, some_of
from judge.core.errors import InputError, Place, Problem
from judge.formats.chat import UnreadableChat, read_messages
from judge.formats.tables import Row, Setting, Table, column_name, parse_list, timestamps, yes_nos
from judge.formats.tables.table import quoted, raise_any

_ROLE_COLUMNS = (
    *("role", "author_role", "author_type", "sender_type", "direction", "inbound"),
    *("author", "sender", "speaker", "from"),
)
_CHAT_KEYS = ("parts", "tool_calls", "function_call", "call_id", "data", "kwargs")
_SPEAKER = re.compile(r"^(?:\[[^\]\n]{1,40}\] *)?([^\W\d][\w -]{2,30}?)(?: \([^)\n]{1,40}\))?: *", re.MULTILINE)

Author = Literal["customer", "agent", "human", "note"]
"""Support is `human` until a reader knows which of its roles is the agent."""
TicketEvent = Literal["closed", "escalated", "reopened", "assigned"]
AUTOMATION = "automation"
"""The role of a helpdesk's own triggers and workflows."""

_NAMES = {
    "ticket": ("ticket_id", "conversation_id", "thread_id", "chat_id", "case_id", "ticket", "ticket_number", "id"),
    "message": ("message", "customer_message", "text", "plain_body", "body", "content", "question", "comment"),
    "reply": ("human_reply", "reply", "answer", "response", "agent_reply", "agent_response"),
    "role": _ROLE_COLUMNS,
    "time": ("created_at", "timestamp", "sent_at", "created", "time", "date"),
}
_SENDERS = (("author_id", "sender_id"), ("author_name", "sender_name", "author"), ("author_email", "sender_email"))
_FEWEST_TIMED, _QUICKER_THAN_PEOPLE_S = 3, 30
_BOT_NAME = re.compile(r"(?<![a-z])(?:(?:chat)?bot|ai|assistant|virtual|autopilot)(?![a-z])", re.IGNORECASE)
_OPENINGS = ("description", "subject")
_THREADS = ("messages", "comments", "turns", "conversation", "transcript")
PRIVATE_WHEN = {"public": False, "is_public": False, "private": True, "is_private": True, "internal": True}
KNOWN_COLUMNS = frozenset(
    {*(name for names in _NAMES.values() for name in names), *_OPENINGS, *_THREADS, *PRIVATE_WHEN}
)

OWN_LAYOUT = frozenset({"message", "messages", "agent_latency_ms", "closed_by_agent", *_NAMES["reply"]})
"""Columns that no helpdesk's records have."""

_ROLE_WORDS: dict[Author, str] = {
    "customer": "customer user end_user enduser client requester visitor contact lead guest inbound incoming in",
    "human": "agent assistant support admin staff operator teammate human_agent bot chatbot ai outbound outgoing out",
    "note": "note internal internal_note private_note system tool",
}
_AUTHORS = {word: author for author, words in _ROLE_WORDS.items() for word in words.split()}


@dataclass(frozen=True, slots=True)
class TicketColumns:
    """Which column holds what. A setting with no value is looked for under the usual names."""

    ticket: Setting
    message: Setting
    reply: Setting
    role: Setting
    time: Setting
    date_order: Setting
    customer_roles: tuple[str, ...]
    """The values of the role column that mean the customer. With any, an unknown value means support."""
    customer_roles_setting: str
    support_roles: tuple[str, ...] = ()
    """Further values that mean support."""
    zone: Setting | None = None


class Sender(NamedTuple):
    """Who wrote a message, as far as the export says. Any part may tell a bot from a person."""

    role: str = ""
    id: str = ""
    name: str = ""
    email: str = ""

    @property
    def title(self) -> str:
        return " ".join(filter(None, (self.id, self.name or self.email))) or self.role


@dataclass(slots=True, eq=False)
class TicketMessage:
    """A message, an event, or both."""

    author: Author
    text: str = ""
    sent_at: datetime | None = None
    sender: Sender = Sender()  # noqa: RUF009
    """For an assignment, who got the ticket."""
    row: Row | None = None
    """Its own cells, where it has any."""
    event: TicketEvent | None = None
    column: Literal["date", "status"] | None = None
    """For an event that a column of the ticket gives. A helpdesk overwrites those, so it is the last of its kind."""


@dataclass(frozen=True, slots=True)
class Thread:
    id: str
    """Empty when the export has no ids."""
    row: Row
    """The ticket's row, or that of its first message."""
    messages: list[TicketMessage]
    """By time when every message has one, else in the file's order."""
    is_whole: bool = True
    """False if messages are known to be missing."""
    has_events: bool | None = None
    """Whether a helpdesk's record of its closes, reopens and assignments is there. A table can't say."""

    @property
    def place(self) -> Place:
        return self.row.place


@dataclass(frozen=True, slots=True)
class LikelyBot:
    sender: Sender
    replies: int
    median_wait_s: float | None

    def __str__(self) -> str:
        sender, wait = self.sender, self.median_wait_s
        pace = "" if wait is None else f", typically after {wait:,.0f} s"
        return f"{sender.title} ({counted(self.replies, 'reply', 'replies')}{pace})"


def likely_bots(threads: Iterable[Thread]) -> list[LikelyBot]:
    """The named authors of support who answer faster than a person types, or have a bot's name. Busiest first."""
    counts, waits = Counter[Sender](), defaultdict[Sender, list[float]](list)
    for thread in threads:
        asked_at = None
        for message in thread.messages:
            if message.author == "customer":
                asked_at = message.sent_at
            elif message.author == "human" and message.text and any(message.sender[1:]):
                counts[message.sender] += 1
                if asked_at and message.sent_at:
                    waits[message.sender].append((message.sent_at - asked_at).total_seconds())
                asked_at = asked_at if message.sender.role == AUTOMATION else None
    return [
        LikelyBot(sender, count, median(own) if own else None)
        for sender, count in counts.most_common()
        if sender.role != AUTOMATION
        if (len(own := waits[sender]) >= _FEWEST_TIMED and median(own) < _QUICKER_THAN_PEOPLE_S)
        or _BOT_NAME.search(f"{sender.role} {sender.name} {sender.email}")
    ]


def read_threads(table: Table, columns: TicketColumns) -> list[Thread]:
    ticket = _column(table, columns, "ticket") or ""
    named = columns.message.value and column_name(columns.message.value)
    for name in [named] if named else _THREADS:
        if name in table.columns and (threads := _in_cells(table, name, columns)):
            pairs = zip(table.rows, threads, strict=True)
            return [Thread(row.text(ticket), row, _in_order(messages)) for row, messages in pairs]
    if _is_by_message(table, columns):
        return _grouped(table, _required(table, columns, "ticket"), columns)
    message, reply = _required(table, columns, "message"), _column(table, columns, "reply") or ""
    return [Thread(row.text(ticket), row, list(_exchange(row, message, reply))) for row in table.rows]


def _messages_in(row: Row, column: str, is_role: Callable[[str], bool]) -> list[Row]:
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
    if not (author and requester) or message.cells.keys() & _ROLE_COLUMNS:
        return message
    return Row(message.place, message.cells | {"role": "customer" if author == requester else "support"})


def _flattened(message: dict[str, Any]) -> dict[str, Any]:
    """{"author": {"type": "user"}} gives author_type."""
    cells: dict[str, Any] = {}
    for key, value in message.items():
        inner = {f"{key}_{name}": item for name, item in value.items()} if isinstance(value, dict) else {key: value}
        cells |= {column_name(name): item for name, item in inner.items()}
    return cells


def _column(table: Table, columns: TicketColumns, part: str) -> str | None:
    if named := getattr(columns, part).value:
        table.require(column_name(named))
        return column_name(named)
    usual = (*_NAMES[part], *(_OPENINGS if part == "message" else ()))
    return next((name for name in usual if name in table.columns), None)


def _required(table: Table, columns: TicketColumns, part: str) -> str:
    if name := _column(table, columns, part):
        return name
    raise InputError(
        f"No column is known to hold the {'ticket id' if part == 'ticket' else part}. Name it with "
        f"{getattr(columns, part).name}. The columns are: {some_of(table.columns.values(), 20)}.",
        table.header,
    )


def _is_by_message(table: Table, columns: TicketColumns) -> bool:
    if columns.role.value or columns.customer_roles:
        return True
    if _column(table, columns, "reply"):
        return False
    ticket, role = _column(table, columns, "ticket"), _column(table, columns, "role")
    ids = [name for row in table.rows if (name := row.text(ticket or ""))]
    return len(set(ids)) < len(ids) or (
        role is not None and any(_author(row.text(role), columns) for row in table.rows)
    )


def _exchange(row: Row, message: str, reply: str) -> Iterator[TicketMessage]:
    sides: dict[Author, str] = {"customer": row.text(message), "human": row.text(reply)}
    return (TicketMessage(author, text) for author, text in sides.items() if text)


def _grouped(table: Table, column: str, columns: TicketColumns) -> list[Thread]:
    problem = f"This message has no {table.columns[column]}. Fill it in on every row."
    raise_any(Problem(problem, row.place) for row in table.rows if not row.text(column))
    tickets: dict[str, Thread] = {}
    for row, message in zip(table.rows, _messages(table, columns), strict=True):
        tickets.setdefault(row.text(column), Thread(row.text(column), row, [])).messages.append(message)
    return [replace(ticket, messages=_in_order(ticket.messages)) for ticket in tickets.values()]


def _messages(table: Table, columns: TicketColumns) -> list[TicketMessage]:
    """One for each row."""
    text, authors = _required(table, columns, "message"), _authors(table, columns)
    times = timestamps(table, _column(table, columns, "time") or "", columns.date_order, columns.zone)
    role = _required(table, columns, "role")
    for name in PRIVATE_WHEN.keys() & table.columns.keys():
        authors = [
            "note" if flag is PRIVATE_WHEN[name] else author
            for author, flag in zip(authors, yes_nos(table, name), strict=True)
        ]
    return [
        TicketMessage(author, row.text(text), time, _sender(row, role), row)
        for row, author, time in zip(table.rows, authors, times, strict=True)
    ]


def _authors(table: Table, columns: TicketColumns) -> list[Author]:
    column, text = _required(table, columns, "role"), _required(table, columns, "message")
    roles = [row.text(column) for row in table.rows]
    if column == "inbound" and not columns.customer_roles:
        roles = ["" if flag is None else "inbound" if flag else "outbound" for flag in yes_nos(table, column)]
    known = {role: _author(role, columns) for role in set(roles)}
    others: Author | None = "human" if columns.customer_roles else None
    authors: list[Author] = []
    unknown: dict[str, Problem] = {}
    for row, role in zip(table.rows, roles, strict=True):
        if author := known[role] or (others if role else None):
            authors.append(author)
        elif not (role or row.text(text)):
            # An event, such as a close, has neither author nor text.
            authors.append("note")
        else:
            roles_flag, column_flag = columns.customer_roles_setting, columns.role.name
            remedy = f"Name the customer's role with {roles_flag}, or another column with {column_flag}."
            problem = f"{table.columns[column]} is {quoted(role)}, which says neither customer nor support. {remedy}"
            unknown.setdefault(
                role, Problem(problem if role else f"{table.columns[column]} is blank. Fill it in.", row.place)
            )
    raise_any(unknown.values())
    return authors


def _author(role: str, columns: TicketColumns) -> Author | None:
    name = column_name(role)
    if name in map(column_name, columns.customer_roles):
        return "customer"
    if name in map(column_name, columns.support_roles):
        return "human"
    author = _AUTHORS.get(name.replace("-", "_"))
    return "human" if author == "customer" and columns.customer_roles else author


def _in_order(messages: list[TicketMessage]) -> list[TicketMessage]:
    if all(message.sent_at for message in messages):
        return sorted(messages, key=lambda message: message.sent_at.timestamp() if message.sent_at else 0)
    return messages


def _in_cells(table: Table, column: str, columns: TicketColumns) -> list[list[TicketMessage]] | None:
    """Each row's messages, or None if the column does not hold whole conversations."""
    threads = [_messages_in(row, column, lambda role: bool(_author(role, columns))) for row in table.rows]
    filled = sum(bool(row.text(column)) for row in table.rows)
    if sum(map(bool, threads)) * 2 <= filled:
        return None
    # As one table, so that a date order which one ticket proves holds for the others.
    rows = [row for thread in threads for row in thread]
    flat = replace(table, rows=rows, columns={name: name for row in rows for name in row.cells})
    inner = replace(columns, message=Setting(columns.message.name))
    messages = iter(_messages(flat, inner))
    return [[next(messages) for _ in thread] for thread in threads]


def _sender(row: Row, role: str) -> Sender:
    parts = (next((row.text(name) for name in names if name in row.cells and name != role), "") for names in _SENDERS)
    return Sender(row.text(role), *parts)
