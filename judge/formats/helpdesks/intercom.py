"""Intercom's conversations with their parts."""

from typing import Any

from judge.core.errors import Place
from judge.formats.helpdesks.account import (
    CUSTOMER,
    STAFF,
    TEAM,
    Account,
    Fields,
    HelpdeskTicket,
    count_of,
    dig,
    id_of,
    moment,
    text_of,
)
from judge.formats.helpdesks.bodies import message_text
from judge.formats.ticket_messages import AUTOMATION, Sender

_ROLES = {"user": CUSTOMER, "lead": CUSTOMER, "contact": CUSTOMER, "admin": STAFF, "team": TEAM, "bot": "bot"}
# Intercom adds kinds of part now and then. One that is not known to be public is taken for a note.
_PUBLIC_PARTS = frozenset(
    {"comment", "open", "close", "assignment", "assign_and_reopen", "assign_and_unsnooze", "quick_reply"}
)
_REOPENING_PARTS = ("open", "assign_and_reopen", "note_and_reopen")
_LEAST_GOOD_RATING = 4


class Intercom:
    name = "Intercom"
    messages_file = "each conversation with its parts (/conversations/ID), which a list or a search leaves out"
    events_file = "Each conversation with its parts (/conversations/ID) would show them"

    def __init__(self, account: Account) -> None:
        self._account = account

    @staticmethod
    def kind_of(record: Fields) -> str | None:
        if "conversation_parts" in record or (record.get("type") == "conversation" and "source" in record):
            return "conversations"
        return "admins" if record.get("type") == "admin" and "id" in record else None

    def read(self, kind: str, record: Fields, place: Place) -> None:
        if kind == "admins":
            self._account.people[id_of(record["id"])] = self._sender(record)
            return
        ticket = self._account.ticket(record.get("id"), place)
        self._describe(ticket, record)
        source = record.get("source") or record.get("conversation_message") or {}
        text = message_text("", text_of(source, "body") or text_of(source, "subject"))
        if text:
            self._account.add_message(ticket, "source", record.get("created_at"), self._sender(source["author"]), text)
        if (listed := record.get("conversation_parts")) is None:
            return
        parts = listed if isinstance(listed, list) else listed["conversation_parts"]
        counts = (dig(listed, "total_count"), dig(record, "statistics", "count_conversation_parts"))
        # The statistics also count parts that the API never lists, so they matter only where its limit is reached.
        total = max(count_of(count) or 0 for count in counts[: 2 if len(parts) >= 500 else 1])
        if len(parts) >= total:
            ticket.has_messages = ticket.has_events = True
        for part in parts:
            self._part(ticket, part)

    def end_page(self, page: Fields, place: Place) -> str:
        return ""

    def finish(self) -> None:
        """Nothing waits for other files."""

    def _describe(self, ticket: HelpdeskTicket, record: Fields) -> None:
        rating = count_of(dig(record, "conversation_rating", "rating"))
        contact = next(iter(dig(record, "contacts", "contacts") or ()), None) or dig(record, "source", "author")
        self._account.describe(
            ticket,
            record,
            record.get("custom_attributes") or {},
            created_at=moment(record.get("created_at")),
            customer_id=id_of(dig(contact, "id")) if dig(contact, "type") not in ("admin", "bot") else None,
            status=record.get("state"),
            channel=dig(record, "source", "type"),
            closed_at=moment(dig(record, "statistics", "first_close_at")),
            reopens=count_of(dig(record, "statistics", "count_reopens")),
            satisfaction=rating and ("good" if rating >= _LEAST_GOOD_RATING else "bad"),
        )
        if record.get("state") == "spam":
            ticket.left_out_as = "marked as spam"

    def _part(self, ticket: HelpdeskTicket, part: Fields) -> None:
        account, kind, at = self._account, text_of(part, "part_type"), part.get("created_at")
        if body := text_of(part, "body"):
            text = message_text("", body) if kind in _PUBLIC_PARTS else None
            sender = account.sender() if text is None else self._sender(part.get("author"))
            account.add_message(ticket, part.get("id"), at, sender, text)
        if isinstance(to := part.get("assigned_to"), dict):
            role = "" if to.get("type") in ("admin", "bot") else TEAM
            account.add_event(ticket, at, "assigned", account.sender(role, id_of(to.get("id"))))
        if kind == "close" or kind in _REOPENING_PARTS:
            account.add_event(ticket, at, "closed" if kind == "close" else "reopened")
        elif kind == "merged_secondary_conversation":
            ticket.left_out_as = "merged into others"

    def _sender(self, author: Any) -> Sender:
        role = _ROLES.get(text_of(author or {}, "type"))
        if role is None:
            raise ValueError("the author of a message is no user, lead, contact, admin, team or bot")
        if role == CUSTOMER:
            return self._account.sender(role)
        if author.get("from_ai_agent") or author.get("is_ai_answer"):
            role = "ai_agent"
        elif role == "bot" and author.get("from_ai_agent") is False:
            role = AUTOMATION
        sender = self._account.sender(role, id_of(author.get("id")), text_of(author, "name"), text_of(author, "email"))
        if role != AUTOMATION:
            self._account.people.setdefault(sender.id, sender)
        return sender
