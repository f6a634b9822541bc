"""One helpdesk account, put together from records that come in any order and may overlap."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import Any

from judge.core.display import counted, some_of
from judge.core.errors import Place
from judge.formats.tables import Row, Table, column_name, parse_whole_number, parse_yes_no
from judge.formats.tables.cells import means_no_value
from judge.formats.tables.dates import parse_moment
from judge.formats.tables.table import cell_text
from judge.formats.ticket_messages import AUTOMATION, PRIVATE_WHEN, Author, Sender, Thread, TicketEvent, TicketMessage

Fields = dict[str, Any]
"""One record, as a helpdesk's API gives it or as a row of a table."""

CUSTOMER, STAFF, TEAM = "customer", "staff", "team"
_UTC_TIME = re.compile(r"20\d\d-\d\d-\d\dT\d\d:\d\d:\d\dZ")
_LONG_AGO = datetime.min.replace(tzinfo=UTC)
# Within one second, a message comes before what it caused.
_ORDER = {None: 0, "assigned": 1, "reopened": 2, "closed": 3, "escalated": 1}


@dataclass(slots=True)
class HelpdeskTicket:
    place: Place
    cells: Fields = field(default_factory=dict)
    updated_at: datetime | None = None
    """Of the newest copy of the ticket's own record. None while only its messages or metrics were seen."""
    opening: TicketMessage | None = None
    """Its description, which stands in for the first message where no file has that."""
    messages: list[tuple[str, TicketMessage]] = field(default_factory=list)
    """Each with its id, if it has one."""
    customers: tuple[str, ...] = ()
    left_out_as: str = ""
    has_messages: bool = False
    has_events: bool = False
    least_messages: int = 0
    """How many the helpdesk says that it has."""

    @property
    def lacks_status(self) -> bool:
        """It is in the export, and nothing says whether it was closed."""
        is_told = self.cells.get("status") or self.cells.get("closed_at") or self.has_events
        return bool(self.updated_at) and not (is_told or self.left_out_as)


@dataclass(slots=True)
class PagedList:
    """The pages of one list of an API."""

    total: int = 0
    has_last_page: bool = False
    ids: set[str] = field(default_factory=set)

    @property
    def is_whole(self) -> bool:
        return len(self.ids) >= self.total and self.has_last_page


class Account:
    def __init__(self, wanted: Collection[str]) -> None:
        """`wanted` names the fields of a ticket that are kept as columns."""
        self.tickets: dict[str, HelpdeskTicket] = {}
        self.people: dict[str, Sender] = {}
        self.private: set[str] = set()
        """The ids of private messages. One copy that says so is enough."""
        self.listings: dict[tuple[str, str], PagedList] = defaultdict(PagedList)
        """By what is listed, and the ticket if it is one ticket's list."""
        self.notes: list[str] = []
        self.sender = cache(Sender)
        self._kept = lru_cache(lambda keys: [(key, name) for key in keys if (name := column_name(key)) in wanted])

    def ticket(self, name: Any, place: Place) -> HelpdeskTicket:
        if not (key := id_of(name)):
            raise ValueError("it names no ticket")
        return self.tickets.get(key) or self.tickets.setdefault(key, HelpdeskTicket(place))

    def describe(self, ticket: HelpdeskTicket, record: Fields, custom: Fields, **cells: Any) -> bool:
        """Takes the ticket's own record, unless a newer copy was read. Returns whether it did."""
        updated_at = moment(record.get("updated_at")) or _LONG_AGO
        if ticket.updated_at and ticket.updated_at > updated_at:
            return False
        ticket.updated_at = updated_at
        for fields in (record, custom):
            for key, name in self._kept(tuple(fields)):
                if fields[key] is not None and not isinstance(fields[key], dict):
                    ticket.cells[name] = fields[key]
        ticket.cells |= {name: value for name, value in cells.items() if value is not None}
        return True

    def add_message(self, ticket: HelpdeskTicket, name: Any, at: Any, sender: Sender, text: str | None) -> None:
        """`text` is None for a private message, whose words are never kept."""
        if text is None and id_of(name):
            self.private.add(id_of(name))
        message = TicketMessage("note" if text is None else "human", text or "", required_moment(at), sender)
        ticket.messages.append((id_of(name), message))

    def add_event(self, ticket: HelpdeskTicket, at: Any, event: TicketEvent, to: Sender | None = None) -> None:
        ticket.messages.append(("", TicketMessage("note", "", required_moment(at), to or self.sender(), event=event)))

    def threads(self, file: str) -> tuple[Table, list[Thread]]:
        """A table with a row for each ticket, and each one's messages in order."""
        threads, left_out, unlisted = [], Counter[str](), []
        undecided = [name for name, ticket in self.tickets.items() if ticket.lacks_status]
        has_statuses = any(ticket.cells.get("status") for ticket in self.tickets.values())
        has_records = any(ticket.updated_at for ticket in self.tickets.values())
        for name in sorted(self.tickets, key=lambda name: (len(name), name)):
            ticket = self.tickets.pop(name)
            if ticket.left_out_as:
                left_out[ticket.left_out_as] += 1
            elif has_records and not ticket.updated_at:
                unlisted.append(name)
            else:
                threads.append(self._thread(name, ticket))
        if left_out:
            counts = (f"{counted(count, 'ticket')} {why}" for why, count in sorted(left_out.items()))
            self.notes.append(f"Left out: {', '.join(counts)}.")
        if unlisted:
            self.notes.append(
                f"Left out: {counted(len(unlisted), 'ticket')} that other files mention but no list of tickets has "
                f"({some_of(unlisted, 3)}). A page of tickets may be missing."
            )
        if undecided and has_statuses:
            self.notes.append(
                f"Counted as not closed, for lack of a status or a closing date: {counted(len(undecided), 'ticket')} "
                f"({some_of(undecided, 3)}). Export those again."
            )
        if threads and not has_records:
            self.notes.append("No file lists the tickets themselves, which say who the customer is. Add those.")
        self.notes += self._missing_pages()
        rows = [thread.row for thread in threads]
        return Table(Place(file), {name: name for row in rows for name in row.cells}, rows, is_json=True), threads

    def _thread(self, name: str, ticket: HelpdeskTicket) -> Thread:
        found: dict[object, tuple[str, TicketMessage]] = {}
        for key, message in ticket.messages:
            if key in self.private:
                message.author, message.text = "note", ""
            found.setdefault(key or id(message), (key, message))
        ordered = sorted(
            found.values(), key=lambda pair: (pair[1].sent_at, _ORDER[pair[1].event], len(pair[0]), pair[0])
        )
        messages = list({(m.sent_at, m.sender.id, m.text, m.event): m for _, m in ordered}.values())
        lists = (self.listings.get((kind, name)) for kind in ("comments", "audits"))
        is_cut = len(found) < ticket.least_messages or not all(one.is_whole for one in lists if one)
        if ticket.opening:
            messages.insert(0, ticket.opening)
        for message in messages:
            if message.author != "note" or message.event:
                self._identify(message, ticket)
        cells = {
            key: value.isoformat() if isinstance(value, datetime) else value for key, value in ticket.cells.items()
        }
        is_whole = ticket.has_messages and not is_cut
        return Thread(
            name, Row(ticket.place, cells | {"ticket_id": name}), messages, is_whole, is_whole and ticket.has_events
        )

    def _identify(self, message: TicketMessage, ticket: HelpdeskTicket) -> None:
        sender = message.sender
        if sender.role in ("", STAFF, AUTOMATION) and (person := self.people.get(sender.id)):
            sender = self.sender(sender.role or person.role, *person[1:])
        is_customer = sender.role == CUSTOMER or (sender.role != AUTOMATION and sender.id in ticket.customers)
        author: Author = "note" if message.event else "customer" if is_customer else "human"
        message.author, message.sender = author, sender

    def _missing_pages(self) -> Iterator[str]:
        for (kind, ticket), listing in sorted(self.listings.items()):
            if not ticket and len(listing.ids) < listing.total:
                yield f"A page of {kind} is missing: the files have {len(listing.ids):,} of {listing.total:,}."
            elif not (ticket or listing.has_last_page or listing.total == len(listing.ids)):
                yield f"A page of {kind} is missing: every page that was given says that another follows."


def dig(record: Any, *keys: str) -> Any:
    """A nested field, also where a table has it as one column, such as via.channel."""
    value = record
    for key in keys:
        if not isinstance(value, dict) or key not in value:
            is_flat = value is record and isinstance(record, dict)
            return record.get(".".join(keys), record.get("_".join(keys))) if is_flat else None
        value = value[key]
    return value


def id_of(value: Any) -> str:
    """A table that went through a data frame has 17.0 for 17."""
    return "" if value is None else str(value).strip().removesuffix(".0")


def is_set(value: Any) -> bool:
    return value if isinstance(value, bool) else not means_no_value(value) and parse_yes_no(value)


def is_private(record: Fields) -> bool:
    """A table may have another name for the API's field."""
    return any(is_set(record[name]) is value for name, value in PRIVATE_WHEN.items() if name in record)


def count_of(value: Any) -> int | None:
    return (
        None
        if means_no_value(value)
        else int(text)
        if (text := id_of(value)).isdecimal()
        else parse_whole_number(value)
    )


def text_of(record: Fields, *keys: str) -> str:
    for key in keys:
        if value := record.get(key):
            return cell_text(value)
    return ""


def moment(value: Any) -> datetime | None:
    if value is None or isinstance(value, datetime):
        return value
    # As the APIs write them, which leaves no convention to settle.
    if isinstance(value, str) and len(value) == 10 and value.isdecimal():
        return datetime.fromtimestamp(int(value), UTC)
    if isinstance(value, str) and _UTC_TIME.fullmatch(value):
        return datetime.fromisoformat(value)
    return None if means_no_value(value) else parse_moment(value).astimezone(UTC)


def required_moment(value: Any) -> datetime:
    if found := moment(value):
        return found
    raise ValueError("a message or event has no created_at")
