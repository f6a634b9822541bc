"""Freshdesk's tickets, conversations, agents and ratings."""

import re

from judge.core.errors import Place
from judge.formats.helpdesks.account import (
    CUSTOMER,
    STAFF,
    Account,
    Fields,
    HelpdeskTicket,
    count_of,
    dig,
    id_of,
    is_private,
    is_set,
    moment,
    text_of,
)
from judge.formats.helpdesks.bodies import message_text
from judge.formats.tables import parse_list
from judge.formats.tables.cells import means_no_value
from judge.formats.ticket_messages import AUTOMATION, Sender, TicketMessage

_DONE = ("4", "5", "resolved", "closed")
_OWN_FIELDS = frozenset({"description_text", "fr_due_by", "responder_id", "stats"})
"""Zendesk's tickets have an id, a requester_id and a status too, but none of these."""
_PRIORITIES = {"1": "low", "2": "medium", "3": "high", "4": "urgent"}
_OUTBOUND = "10"
_CHANNELS = {"1": "email", "2": "portal", "3": "phone", "7": "chat", "9": "widget", _OUTBOUND: "outbound email"}
_FORWARDED = "8"
_NEUTRAL_RATING = 100
_MOST_EMBEDDED = 10
"""A ticket that is fetched with include=conversations has no more than these."""
_MERGED = re.compile(r"ticket is closed and merged into ticket|^merged into ticket", re.IGNORECASE)


class Freshdesk:
    name = "Freshdesk"
    messages_file = "its conversations (/api/v2/tickets/ID/conversations), as include=conversations stops at 10"
    events_file = "Freshdesk's tickets hold none, but those fetched with include=stats show closes and reopens"

    def __init__(self, account: Account) -> None:
        self._account = account

    @staticmethod
    def kind_of(record: Fields) -> str | None:
        if "incoming" in record and "user_id" in record and "ticket_id" in record:
            return "conversations"
        if "id" in record and "requester_id" in record and _is_freshdesks(record):
            return "tickets"
        if "ticket_id" in record and dig(record, "ratings", "default_question") is not None:
            return "ratings"
        return "agents" if "id" in record and isinstance(record.get("contact"), dict) else None

    def read(self, kind: str, record: Fields, place: Place) -> None:
        if kind == "agents":
            name, contact = id_of(record["id"]), record["contact"]
            self._account.people[name] = Sender(STAFF, name, text_of(contact, "name"), text_of(contact, "email"))
            return
        ticket = self._account.ticket(record["id" if kind == "tickets" else "ticket_id"], place)
        if kind == "tickets":
            self._ticket(ticket, record)
        elif kind == "conversations":
            self._conversation(ticket, record)
            ticket.has_messages = True
        else:
            rating = count_of(dig(record, "ratings", "default_question")) or 0
            ticket.cells["satisfaction"] = "good" if rating > _NEUTRAL_RATING else "bad"

    def end_page(self, page: Fields, place: Place) -> str:
        return ""

    def finish(self) -> None:
        """Nothing waits for other files."""

    def _ticket(self, ticket: HelpdeskTicket, record: Fields) -> None:
        account, requester, source = self._account, id_of(record["requester_id"]), id_of(record.get("source"))
        created_at, reopened_at = moment(record.get("created_at")), moment(dig(record, "stats", "reopened_at"))
        status = None if means_no_value(record.get("status")) else id_of(record["status"]).lower()
        has_stats = isinstance(record.get("stats"), dict) or "stats.resolved_at" in record
        is_newest = account.describe(
            ticket,
            record,
            custom if isinstance(custom := record.get("custom_fields"), dict) else {},
            created_at=created_at,
            customer_id=requester,
            status=status and ("closed" if status in _DONE else "open"),
            priority=_PRIORITIES.get(id_of(record.get("priority"))),
            channel=_CHANNELS.get(source),
            closed_at=moment(dig(record, "stats", "resolved_at")) or moment(dig(record, "stats", "closed_at")),
            reopens=int(bool(reopened_at)) if has_stats else None,
        )
        if reopened_at:
            account.add_event(ticket, reopened_at, "reopened")
        if is_newest:
            text = message_text(text_of(record, "description_text"), text_of(record, "description"))
            author = account.sender(STAFF) if source == _OUTBOUND else account.sender(CUSTOMER)
            ticket.opening = TicketMessage("human", text or text_of(record, "subject"), created_at, author)
            ticket.customers = (requester,)
            for key, words in (("spam", "marked as spam"), ("deleted", "deleted")):
                ticket.left_out_as = words if is_set(record.get(key)) else ticket.left_out_as
        conversations = parse_list(record.get("conversations"))
        for conversation in conversations:
            self._conversation(ticket, conversation)
        is_unanswered = (
            "first_responded_at" in (record.get("stats") or ()) and not record["stats"]["first_responded_at"]
        )
        if len(conversations) != _MOST_EMBEDDED and ("conversations" in record or is_unanswered):
            ticket.has_messages = True

    def _conversation(self, ticket: HelpdeskTicket, record: Fields) -> None:
        text, author = message_text(text_of(record, "body_text"), text_of(record, "body")), id_of(record.get("user_id"))
        is_incoming = is_set(record.get("incoming"))
        if not is_incoming and _MERGED.search(text):
            ticket.left_out_as = "merged into others"
        is_note = is_private(record) or id_of(record.get("source")) == _FORWARDED
        role = CUSTOMER if is_incoming else AUTOMATION if author in ("", "0") else STAFF
        sender = self._account.sender(role, "" if is_incoming else author)
        self._account.add_message(ticket, record.get("id"), record.get("created_at"), sender, None if is_note else text)


def _is_freshdesks(ticket: Fields) -> bool:
    """Zendesk has words where Freshdesk has codes."""
    has_codes = any(id_of(ticket.get(key)).isdigit() for key in ("status", "source"))
    return has_codes or not _OWN_FIELDS.isdisjoint(ticket)
