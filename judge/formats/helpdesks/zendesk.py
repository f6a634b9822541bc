"""Zendesk's tickets, comments, audits, metrics, users and ratings: from its JSON export, its API, or tables of them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any

from judge.core.display import counted, some_of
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
    is_private,
    is_set,
    moment,
    required_moment,
    text_of,
)
from judge.formats.helpdesks.bodies import message_text
from judge.formats.tables import column_name, parse_list
from judge.formats.ticket_messages import AUTOMATION, Sender, TicketMessage

_DONE = ("solved", "closed")
_BODIES = frozenset({"body", "plain_body", "html_body"})
_ROLES = {"end-user": CUSTOMER, "end_user": CUSTOMER, "agent": STAFF, "admin": STAFF}
_SYSTEM = "-1"
_CHANGED_FIELDS = ("status", "assignee_id", "group_id")
_CLOCK_SLACK = timedelta(minutes=1)


class Zendesk:
    name = "Zendesk"
    messages_file = "its comments or audits (/api/v2/tickets/ID/audits), or the full JSON export"
    events_file = "Its audits (/api/v2/tickets/ID/audits) would show them"

    def __init__(self, account: Account) -> None:
        self._account = account
        self._unplaced: dict[str, list[tuple[Fields, Place]]] = defaultdict(list)
        """The API's comments don't name their ticket. They wait here, by page."""
        self._follow_ups: list[tuple[str, Any]] = []
        self._page = 0

    @staticmethod
    def kind_of(record: Fields) -> str | None:
        keys = record.keys()
        if "ticket_id" in keys and not keys.isdisjoint(("events", "child_events", "field_name")):
            return "audits"
        if "author_id" in keys and not keys.isdisjoint(_BODIES) and "requester_id" not in keys:
            return "comments"
        if "id" in keys and "status" in keys and (dig(record, "requester", "id") or "requester_id" in keys):
            return "tickets"
        if "id" in keys and "requester_id" in keys and "comments" in keys:
            return "tickets"
        if "ticket_id" in keys and not keys.isdisjoint(("reopens", "solved_at")):
            return "metrics"
        if "ticket_id" in keys and "score" in keys:
            return "ratings"
        return "users" if "id" in keys and text_of(record, "role").lower() in _ROLES else None

    def read(self, kind: str, record: Fields, place: Place) -> None:
        if kind == "users":
            self._user(record)
        elif kind == "tickets":
            self._ticket(record, place)
        elif kind == "comments" and not record.get("ticket_id"):
            # Read now, while a fault can still be told with its line.
            record["created_at"] = required_moment(record.get("created_at"))
            record["public"] = not is_private(record)
            self._unplaced[f"{place.file} {self._page}"].append((record, place))
        else:
            readers: dict[str, Callable[[HelpdeskTicket, Fields], None]]
            readers = {"audits": self._audit, "comments": self._comment, "metrics": _metrics, "ratings": _rating}
            readers[kind](self._account.ticket(record["ticket_id"], place), record)

    def end_page(self, page: Fields, place: Place) -> str:
        """Returns the ticket whose comments the page holds, where it says so."""
        links = " ".join(str(dig(page, *keys)) for keys in (("next_page",), ("previous_page",), ("links",)))
        named = re.search(r"/tickets/(\d+)/comments", links)
        ticket = id_of(page.get("ticket_id")) or (named[1] if named else "")
        for record, at in self._unplaced.pop(f"{place.file} {self._page}", ()) if ticket else ():
            self._comment(self._account.ticket(ticket, at), record)
        self._page += 1
        return ticket

    def finish(self) -> None:
        self._place_comments()
        for name, at in self._follow_ups:
            if ticket := self._account.tickets.get(name):
                self._account.add_event(ticket, at, "reopened")
        for ticket in self._account.tickets.values():
            if ticket.messages:
                _check_history(ticket)

    def _user(self, record: Any) -> None:
        if isinstance(record, dict) and (name := id_of(record.get("id"))):
            role = _ROLES.get(text_of(record, "role").lower(), "")
            # There are as many customers as tickets, and nothing needs their names.
            named = () if role == CUSTOMER else (text_of(record, "name"), text_of(record, "email"))
            self._account.people[name] = Sender(role, name, *named)

    def _ticket(self, record: Fields, place: Place) -> None:
        account = self._account
        ticket, status = account.ticket(record["id"], place), text_of(record, "status").lower()
        for key in ("requester", "submitter", "assignee"):
            self._user(record.get(key))
        requester, created_at = id_of(dig(record, "requester", "id")), moment(record.get("created_at"))
        fields = (one for one in parse_list(record.get("custom_fields")) if isinstance(one, dict))
        custom = {id_of(one.get("id")): one.get("value") for one in fields}
        closed_at = moment(dig(record, "dates", "solved_at") or record.get("solved_at"))
        cells = {"customer_id": requester, "status": status or None, "channel": dig(record, "via", "channel")}
        if account.describe(ticket, record, custom, created_at=created_at, closed_at=closed_at, **cells):
            ticket.customers = (requester, *map(id_of, parse_list(record.get("email_cc_ids"))))
            ticket.least_messages = count_of(record.get("comment_count")) or 0
            if "closed_by_merge" in str(record.get("tags")):
                ticket.left_out_as = "merged into others"
            elif status == "deleted" or is_set(record.get("spam")):
                ticket.left_out_as = "deleted" if status == "deleted" else "marked as spam"
            # The description is the first comment, even if that is a private one.
            text = "" if is_private(record) else message_text(text_of(record, "description", "subject"))
            ticket.opening = TicketMessage("human", text, created_at, account.sender("", requester))
            _rating(ticket, {"score": dig(record, "satisfaction_rating", "score") or record.get("satisfaction_score")})
            _metrics(ticket, metrics if isinstance(metrics := record.get("metric_set"), dict) else record)
        if dig(record, "via", "source", "rel") == "follow_up":
            self._follow_ups.append((id_of(dig(record, "via", "source", "from", "ticket_id")), created_at))
        for comment in _objects(record.get("comments")):
            self._comment(ticket, comment)
        for audit in _objects(record.get("audits")):
            self._audit(ticket, audit)

    def _comment(self, ticket: HelpdeskTicket, comment: Fields, audit: Fields | None = None) -> None:
        audit = audit or comment
        via = comment if "via" in comment else audit
        author = id_of(comment.get("author_id") or audit.get("author_id") or audit.get("updater_id"))
        channel = dig(via, "via", "channel")
        if channel == "chat_transcript":
            ticket.left_out_as = "whose chat is one transcript, with no authors to tell apart"
        is_automatic = author == _SYSTEM or channel == "rule" or dig(via, "via", "source", "rel") == "merge"
        text = None
        if not is_private(comment):
            text = message_text(text_of(comment, "plain_body", "body"), text_of(comment, "html_body"))
        sender = self._account.sender(AUTOMATION if is_automatic else "", author)
        self._account.add_message(ticket, comment.get("id"), audit.get("created_at"), sender, text)
        ticket.has_messages = True

    def _audit(self, ticket: HelpdeskTicket, audit: Fields) -> None:
        """Also a ticket event of the incremental export, or one event as a row of a table."""
        at, account, ticket.has_events = audit.get("created_at"), self._account, True
        is_row = "field_name" in audit
        for event in [audit | {"id": None}] if is_row else _objects(audit.get("events") or audit.get("child_events")):
            kind = event.get("type") or event.get("event_type")
            if kind in ("Comment", "VoiceComment", "FacebookComment") and not event.keys().isdisjoint(_BODIES):
                self._comment(ticket, event, audit)
                continue
            name = event.get("field_name") or next((key for key in _CHANGED_FIELDS if key in event), None)
            # Reports and spreadsheets write "Status" and "Solved".
            value, previous = (
                id_of(event.get("value", event.get(name or ""))).lower(),
                id_of(event.get("previous_value")),
            )
            name, previous = column_name(id_of(name)), previous.lower()
            if kind == "CommentPrivacyChange" and not is_set(event.get("public")):
                account.private.add(id_of(event.get("comment_id")) or _SYSTEM)
            elif kind == "SatisfactionRating" and "satisfaction" not in ticket.cells:
                _rating(ticket, event)
            elif name == "status" and value == "deleted":
                ticket.left_out_as = "deleted"
            elif name == "status" and (value in _DONE) != (previous in _DONE):
                account.add_event(ticket, at, "closed" if value in _DONE else "reopened")
            elif name == "assignee_id" and (value or previous):
                account.add_event(ticket, at, "assigned", account.sender("" if value else TEAM, value))
            elif name == "group_id" and value and kind != "Create":
                account.add_event(ticket, at, "assigned", account.sender(TEAM, value))

    def _place_comments(self) -> None:
        """A page belongs to the ticket that was created with its first comment."""
        by_start = defaultdict(list)
        for one in self._account.tickets.values() if self._unplaced else ():
            by_start[one.cells.get("created_at")].append(one)
        lost = []
        for page in self._unplaced.values():
            first, place = min(page, key=lambda pair: str(pair[0].get("created_at")))
            owners = by_start[moment(first.get("created_at"))]
            if len(owners) > 1:
                owners = [one for one in owners if id_of(first.get("author_id")) in one.customers]
            named = re.findall(r"tickets?[-_/ ]?(\d+)|(\d+)[-_/ ]comments", place.file)
            ticket = owners[0] if len(owners) == 1 else self._account.tickets.get("".join(named[-1]) if named else "")
            if ticket is None:
                lost.append(place.file)
                continue
            for comment, _ in page:
                self._comment(ticket, comment)
        if lost:
            self._account.notes.append(
                f"Not read: {counted(len(lost), 'page')} of comments that fit no ticket ({some_of(lost, 3)}). "
                "Name each file after its ticket, as in ticket-123-comments.json."
            )


def _objects(value: Any) -> Iterable[Fields]:
    items = parse_list(value)
    if not all(isinstance(item, dict) for item in items):
        raise ValueError("its comments or events are not a list of objects")
    return items


def _metrics(ticket: HelpdeskTicket, record: Fields) -> None:
    if (reopens := count_of(record.get("reopens"))) is not None:
        ticket.cells["reopens"] = max(reopens, count_of(ticket.cells.get("reopens")) or 0)
    if solved_at := moment(record.get("solved_at")):
        ticket.cells["closed_at"] = min(solved_at, moment(ticket.cells.get("closed_at")) or solved_at)
    ticket.least_messages = max(ticket.least_messages, count_of(record.get("replies")) or 0)


def _rating(ticket: HelpdeskTicket, record: Fields) -> None:
    if (score := text_of(record, "score").lower().partition("_")[0]) in ("good", "bad"):
        ticket.cells["satisfaction"] = score


def _check_history(ticket: HelpdeskTicket) -> None:
    """Comments or audits are missing if they don't begin with the ticket, or lack what its own record shows."""
    began = min(
        (message.sent_at for _, message in ticket.messages if message.sent_at and not message.event), default=None
    )
    created_at, events = ticket.cells.get("created_at"), {message.event for _, message in ticket.messages}
    if began and (not created_at or began - created_at <= _CLOCK_SLACK):
        ticket.opening = None
    elif began and ticket.has_events:
        ticket.has_messages = False
    lacks_close = ticket.cells.get("status") in _DONE and "closed" not in events
    if ticket.has_events and (lacks_close or (ticket.cells.get("reopens") and "reopened" not in events)):
        ticket.has_messages = False
