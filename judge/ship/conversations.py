"""Raw conversations: messages with authors and times, and the closes, escalations and reopens among them."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, timedelta
from functools import lru_cache
from itertools import dropwhile

from judge.core.case import Message
from judge.core.display import counted, some_of
from judge.formats.helpdesks import TicketFiles
from judge.formats.tables import Row, Setting, column_name, parse_yes_no
from judge.formats.tables.dates import parse_zone
from judge.formats.ticket_messages import Thread, TicketColumns, TicketEvent, TicketMessage, read_threads
from judge.render.progress import counted_stage
from judge.ship.authors import BOTS, PEOPLE, Authors
from judge.ship.cells import Cells, TicketDetails, parse_retrieved
from judge.ship.reply_rules import is_only_thanks, is_useful
from judge.ship.settings import OTHER_NAMES, ShipSettings
from judge.ship.ticket import NEVER, SIDES, Handling, Side, Ticket, TicketReply

_EVENTS: dict[TicketEvent, tuple[str, ...]] = {
    "closed": ("closed", "close", "solved", "solve", "resolved", "resolve"),
    "escalated": ("escalated", "escalate", "escalation", "handoff", "handover", "transfer", "transferred"),
    "reopened": ("reopened", "reopen", "re-opened"),
}
_TIMES: dict[TicketEvent, str] = {"closed": "closed_at", "escalated": "escalated_at", "reopened": "reopened_at"}
_SAME_MOMENT = timedelta(seconds=10)
_FAR_FUTURE = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class ExportCoverage:
    """Which kinds of event the export records. If it records none of a kind, a missing one proves nothing."""

    closes: bool
    escalations: bool
    reopens: bool
    marks_reopens: bool
    """Whether it names them, and does not only show a customer's message after a close."""
    agent_sees_all: bool = False
    is_live: bool = False
    replies: bool = True


@dataclass(slots=True)
class Timeline:
    """What was said and done on one ticket, in order."""

    entries: list[TicketMessage]
    replies: dict[TicketMessage, TicketReply]
    """For the messages from support."""
    thread: Thread
    reopens: float | None = None
    """How many the helpdesk counted."""

    def fill(self, ticket: Ticket, coverage: ExportCoverage) -> None:
        coverage = _coverage_of_one(coverage, self.thread.has_events, self.thread.is_whole, self.reopens is not None)
        self._set_question(ticket)
        self._set_contexts()
        if self._is_agents(coverage):
            ticket.agent = self._handling("agent", ticket, coverage)
        else:
            ticket.human = self._handling("human", ticket, coverage)

    def _is_useful(self, entry: TicketMessage) -> bool:
        return entry in self.replies and self.replies[entry].is_useful

    def _set_question(self, ticket: Ticket) -> None:
        """Holding replies are left out, so that the question stays the same when one is sent."""
        start = next(number for number, entry in enumerate(self.entries) if entry.author == "customer" and entry.text)
        asked = []
        for entry in self.entries[start:]:
            if self._is_useful(entry) or entry.event == "closed":
                break
            if entry.author == "customer" and entry.text:
                asked.append(entry.text)
        ticket.message = "\n\n".join(asked or [self.entries[start].text])
        earlier = filter(_is_reply, self.entries[:start])
        ticket.history = tuple(Message(role="assistant", content=entry.text) for entry in earlier)
        ticket.opened_at = self.entries[start].sent_at or ticket.opened_at
        del self.entries[:start]

    def _set_contexts(self) -> None:
        history: tuple[Message, ...] = ()
        asked: list[str] = []
        last = ""
        left = sum(entry in self.replies for entry in self.entries)
        for entry in self.entries:
            if entry.author == "customer" and entry.text:
                asked.append(entry.text)
            elif reply := self.replies.get(entry):
                reply.message = last = "\n\n".join(asked) or last
                reply.history, left = history, left - 1
                if reply.is_useful and left:
                    turn = [Message(role="user", content=last)] if asked else []
                    history, asked = (*history, *turn, Message(role="assistant", content=entry.text)), []

    def _is_agents(self, coverage: ExportCoverage) -> bool:
        """In a live export, a ticket that nobody answered, or that was escalated first, had reached the agent."""
        if not coverage.is_live or coverage.agent_sees_all:
            return coverage.is_live
        for entry in self.entries:
            if entry.author == "human":
                return False
            if entry.author == "agent" or (entry.event == "escalated" and entry.sent_at):
                return True
        return True

    def _handling(self, side: Side, ticket: Ticket, coverage: ExportCoverage) -> Handling:
        own = [self.replies[entry] for entry in self.entries if entry.author == side and entry.text]
        close = next((number for number, entry in enumerate(self.entries) if entry.event == "closed"), None)
        is_known = close is not None or coverage.closes
        handling = Handling(
            replies=own,
            answer=next((reply for reply in own if reply.is_useful), own[0] if own else None),
            closed=close is not None if is_known else None,
            escalated=self._was_escalated(side, close, coverage),
        )
        if coverage.replies:
            # After a handoff the customer still waits, so every reply counts, whoever sent it.
            handling.waits = [
                (self.replies[one], _seconds(ticket.opened_at, one.sent_at))
                for one in self.entries
                if one in self.replies
            ]
            handling.stop_the_clock()
        if close is not None:
            handling.closed_at = self.entries[close].sent_at
            self._set_reopen(handling, close, coverage)
        return handling

    def _was_escalated(self, side: Side, close: int | None, coverage: ExportCoverage) -> bool | None:
        if any(entry.event == "escalated" for entry in self.entries):
            return True
        if side == "human":
            return False if coverage.escalations else None
        until_close = self.entries if close is None else self.entries[: close + 1]
        return any(entry.author == "human" for entry in until_close) or (False if coverage.replies else None)

    def _set_reopen(self, handling: Handling, close: int, coverage: ExportCoverage) -> None:
        # A reopen before the only close that is shown means that an earlier close was overwritten.
        marked = [entry for entry in self.entries if entry.event == "reopened" and not self._is_thanked(entry)]
        returns = [entry for entry in self.entries[close + 1 :] if entry.author == "customer" and entry.text]
        reopens = marked + [entry for entry in returns if not is_only_thanks(entry.text)]
        times = [entry.sent_at for entry in reopens if entry.sent_at]
        handling.reopened_at = min(times, default=None)
        handling.shows_reopens = coverage.reopens and len(times) == len(reopens)
        handling.may_hide_reopen = not coverage.marks_reopens and self._may_have_closed_before(close)
        if self.reopens and not any(entry.event == "reopened" for entry in self.entries):
            # The count has no date, so the reopen is taken to lie inside the window.
            handling.reopened_at, handling.reopened_within_7d = handling.closed_at, True

    def _is_thanked(self, reopen: TicketMessage) -> bool:
        """A helpdesk reopens a ticket on any message, also on a thank-you."""
        if self.thread.has_events is None or reopen.sent_at is None:
            return False
        asked = (entry for entry in self.entries if entry.author == "customer" and entry.text and entry.sent_at)
        causes = [entry.text for entry in asked if entry.sent_at and abs(entry.sent_at - reopen.sent_at) < _SAME_MOMENT]
        return bool(causes) and all(map(is_only_thanks, causes))

    def _may_have_closed_before(self, close: int) -> bool:
        """A status dates no close at all. With a date, an earlier close is possible if the customer wrote back."""
        columns = {entry.column for entry in self.entries if entry.event == "closed"}
        if columns != {"date"}:
            return columns == {"status"}
        answered = dropwhile(lambda entry: entry not in self.replies, self.entries[:close])
        return any(entry.author == "customer" and entry.text and not is_only_thanks(entry.text) for entry in answered)


def read_conversations(
    cells: Cells, files: TicketFiles, as_of: datetime | None, notes: list[str]
) -> tuple[list[Ticket], datetime, Authors]:
    """The tickets as they stood at `as_of`, which defaults to the export's last moment, that moment, and who wrote."""
    if files.threads:
        threads = [replace(thread, row=row) for thread, row in zip(files.threads, cells.table.rows, strict=True)]
    else:
        threads = read_threads(cells.table, ticket_columns(cells.settings))
    reader, read = _ThreadReader(cells, threads, files), []
    with counted_stage("Reading tickets", len(threads)) as step:
        for thread in threads:
            read.append(reader.read(thread))
            step()
    cells.require_distinct((thread.id, thread.place) for thread in threads)
    cells.finish()
    moments = (entry.sent_at for _, timeline in read for entry in timeline.entries if entry.sent_at)
    end = as_of or min(max(moments, default=_FAR_FUTURE), datetime.now(UTC))
    coverage = reader.coverage([timeline for _, timeline in read])
    tickets, silent = [], 0
    for ticket, timeline in read:
        if not _has_question(timeline):
            silent += 1
            continue
        timeline.entries = [entry for entry in timeline.entries if entry.sent_at is None or entry.sent_at <= end]
        if _has_question(timeline):
            timeline.fill(ticket, coverage)
            tickets.append(ticket)
    notes += [*reader.authors.notes(), *reader.notes(tickets, [timeline for _, timeline in read], coverage, silent)]
    if later := len(read) - silent - len(tickets):
        notes.append(f"Left out: {counted(later, 'ticket')} opened after {'--as-of' if as_of else 'today'}.")
    return tickets, end, reader.authors


def ticket_columns(settings: ShipSettings) -> TicketColumns:
    roles = settings.roles
    ours = {"ticket": "ticket_id", "message": "message", "reply": "human_reply", "role": "role", "time": "created_at"}
    return TicketColumns(
        **{part: Setting(f'"columns: {{{name}: HEADER}}" in ship.yaml') for part, name in ours.items()},
        date_order=Setting("date_order in ship.yaml", settings.date_order),
        customer_roles=roles.customer,
        customer_roles_setting='"roles: {customer: NAME}" in ship.yaml',
        support_roles=(*roles.agent, *roles.human, *BOTS, *PEOPLE),
        zone=Setting("zone in ship.yaml", settings.zone),
    )


def _has_question(timeline: Timeline) -> bool:
    return any(entry.author == "customer" and entry.text for entry in timeline.entries)


class _ThreadReader:
    def __init__(self, cells: Cells, threads: list[Thread], files: TicketFiles) -> None:
        self._helpdesk = files.helpdesk
        self._cells, settings = cells, cells.settings
        self._details, self._zone = TicketDetails(cells), parse_zone(settings.zone)
        self._numbers = {id(row): number for number, row in enumerate(cells.table.rows)}
        self._times = {name: cells.times(name) for name in (*_TIMES.values(), "replied_at")}
        is_by_message = any(id(message.row) in self._numbers for thread in threads for message in thread.messages)
        self._opened = None if is_by_message else cells.times("created_at")
        self._escalated = cells.flags("escalated")
        self._events = {
            column_name(word): event
            for event, words in _EVENTS.items()
            for word in (*words, *getattr(settings.events, event))
        }
        self._reopens = cells.numbers("reopens", 0, NEVER, "It is how often the ticket was reopened.")
        self.authors, self._agent_was_useful = Authors(threads, settings.roles, bool(files.helpdesk)), False

    def read(self, thread: Thread) -> tuple[Ticket, Timeline]:
        own = [self._numbers[id(message.row)] for message in thread.messages if id(message.row) in self._numbers]
        rows = own or [self._numbers[id(thread.row)]]
        ticket = Ticket(thread.id, thread.place, opened_at=self._opened[rows[0]] if self._opened else None)
        self._details.fill(ticket, rows)
        for message in thread.messages:
            self._complete(message, ticket, rows[0])
        entries = [message for message in thread.messages if message.text or message.event]
        if all(entry.sent_at for entry in entries):
            entries.sort(key=lambda entry: entry.sent_at or _FAR_FUTURE)
        self._add_ticket_events(entries, thread, rows)
        self._mark_handoffs(entries)
        replies = {entry: self._reply(entry) for entry in entries if _is_reply(entry)}
        return ticket, Timeline(entries, replies, thread, self._reopens[rows[0]])

    def coverage(self, timelines: list[Timeline]) -> ExportCoverage:
        cells, entries = self._cells, [entry for timeline in timelines for entry in timeline.entries]
        events = {entry.event for entry in entries}
        # One exchange a row can't show that the customer came back.
        has_threads = any(any(sender) for sender in self.authors.replies)
        return ExportCoverage(
            closes="closed" in events or bool(cells.column("closed_at") or (self._helpdesk and cells.column("status"))),
            escalations="escalated" in events or bool(cells.column("escalated") or cells.column("escalated_at")),
            reopens=has_threads or bool(cells.column("reopened_at")),
            marks_reopens="reopened" in events or bool(cells.column("reopened_at")),
            agent_sees_all=cells.settings.inbound == "all",
            is_live=any(entry.author == "agent" for entry in entries),
            replies=bool(self.authors.replies),
        )

    def notes(
        self, tickets: list[Ticket], timelines: list[Timeline], coverage: ExportCoverage, silent: int
    ) -> list[str]:
        alone = sum(ticket.agent is None for ticket in tickets)
        agents = sorted(
            {sender.title if self._helpdesk else column_name(sender.role) for sender in self.authors.agents}
        )
        eventless = sum(one.thread.has_events is False and one.thread.is_whole for one in timelines)
        undated = sum(
            bool(one.reopens) and all(entry.event != "reopened" for entry in one.entries) for one in timelines
        )
        events_file = self._helpdesk.events_file if self._helpdesk else ""
        remarks = {
            f"No events for {counted(eventless, 'ticket')}, so a handoff is seen only once a person replies, and only "
            f"the last close is known. {events_file}.": eventless,
            f"Reopened at an unknown time, and counted as inside the window: {counted(undated, 'ticket')}.": undated,
            "The export has no replies, so waits and quality can't be measured. Export the tickets with their "
            "comments or conversations.": not coverage.replies and not self._helpdesk,
            f"Read as the agent: {some_of(agents)}. People alone handled "
            f"{counted(alone, 'ticket')}, which are the baseline. If the agent saw those too, set "
            '"inbound: all" in ship.yaml.': coverage.is_live and alone,
            "Every reply of the agent is a holding reply. If it is only an auto-responder, list it under "
            '"roles: {human: NAME}" in ship.yaml.': coverage.is_live and not self._agent_was_useful,
            f"Left out: {counted(silent, 'ticket')} with no message from the customer.": silent,
            "The export shows no close, so resolution can't be measured. Map closed_at, status or event under "
            '"columns" in ship.yaml.': not coverage.closes,
            "The export has no customer_id, so a customer who comes back with a new ticket is not seen as a reopen.": (
                coverage.closes and not self._cells.column("customer_id")
            ),
        }
        return [text for text, applies in remarks.items() if applies]

    def _complete(self, message: TicketMessage, ticket: Ticket, first_row: int) -> None:
        if row := message.row:
            message.sent_at, message.event = self._cells.in_utc(message.sent_at, row), self._event(row, "event")
        elif not self._helpdesk:
            message.sent_at = ticket.opened_at if message.author == "customer" else self._times["replied_at"][first_row]
        if message.author == "human":
            if self.authors.is_agent(message.sender):
                message.author = "agent"
            elif self.authors.is_automatic(message.sender):
                message.author = "note"
            elif self.authors.is_named("customer", message.sender):
                message.author = "customer"
        # The text of an event's row is usually the helpdesk's own, such as "Closed".
        if message.author == "note" or (message.event and self._events.get(column_name(message.text))):
            message.text = ""

    def _mark_handoffs(self, entries: list[TicketMessage]) -> None:
        """Before the first close, an assignment away from the agent or from the people who replied is an escalation."""
        holders: set[str] = set()
        assignments = [entry for entry in entries if entry.event == "assigned"]
        given_to_agent = {entry.sent_at for entry in assignments if self.authors.is_agent(entry.sender)}
        for entry in entries if assignments else ():
            if entry.event == "closed":
                break
            if _is_reply(entry) or (entry.event == "assigned" and self.authors.is_agent(entry.sender)):
                holders.add(entry.sender.id)
            elif entry.event == "assigned" and holders and entry.sent_at not in given_to_agent:
                # Helpdesks give a ticket to whoever answers it, and with that to their team.
                taken = any(
                    e.sent_at == entry.sent_at and e.sender.id in holders
                    for e in entries
                    if e is not entry and (e.author == "human" or e.event == "assigned")
                )
                entry.event = "assigned" if taken or entry.sender.id in holders else "escalated"

    def _reply(self, message: TicketMessage) -> TicketReply:
        reply = TicketReply(message.text, is_useful=is_useful(message.text, self._cells.settings.holding_replies))
        self._agent_was_useful |= message.author == "agent" and reply.is_useful
        if row := message.row:
            cell = self._cells.cell
            reply.retrieved = cell(row, "retrieved", parse_retrieved)
            reply.wrong, reply.hedged, reply.wrong_and_confident = (
                cell(row, name, parse_yes_no) for name in ("wrong", "hedged", "wrong_and_confident")
            )
            reply.labelled_by = None if reply.wrong is None and reply.wrong_and_confident is None else "file"
        return reply

    def _event(self, row: Row, name: str) -> TicketEvent | None:
        words = (text for column in (name, *OTHER_NAMES[name]) if (text := row.text(column)))
        return next(filter(None, (self._events.get(column_name(word)) for word in words)), None)

    def _add_ticket_events(self, entries: list[TicketMessage], thread: Thread, rows: list[int]) -> None:
        """Those that the export gives as columns of the ticket."""
        for event, column in _TIMES.items():
            if moments := [moment for row in rows if (moment := self._times[column][row])]:
                _insert(
                    entries, TicketMessage("note", "", self._timed(min(moments), entries), event=event, column="date")
                )
        if any(self._escalated[row] for row in rows):
            entries.append(TicketMessage("note", event="escalated"))
        if not any(entry.event == "closed" for entry in entries):
            self._close_by_status(entries, thread, [self._cells.table.rows[row] for row in rows])

    def _timed(self, moment: datetime, entries: list[TicketMessage]) -> datetime:
        """A date alone reads as its midnight. The event is put at support's last message of that day instead."""
        local = moment.astimezone(self._zone)
        if local.time() != time():
            return moment
        replies = (entry.sent_at for entry in entries if _is_reply(entry) and entry.sent_at)
        return max((at for at in replies if at.astimezone(self._zone).date() == local.date()), default=moment)

    def _close_by_status(self, entries: list[TicketMessage], thread: Thread, rows: list[Row]) -> None:
        """A status that changes from row to row dates the close. A fixed one puts it at support's last message."""
        closed = [self._event(row, "status") == "closed" for row in rows]
        if not any(closed):
            return
        if all(closed):
            at = next(
                (entry.sent_at for entry in reversed(entries) if _is_reply(entry)),
                entries[-1].sent_at if entries else None,
            )
            _insert(entries, TicketMessage("note", "", at, event="closed", column="status"))
        else:
            _insert(entries, TicketMessage("note", "", thread.messages[closed.index(True)].sent_at, event="closed"))


def _insert(entries: list[TicketMessage], event: TicketMessage) -> None:
    """By its time, but a close is never put before the question, as one dated by its day alone would be."""
    if event.sent_at is None or not all(entry.sent_at for entry in entries):
        entries.append(event)
        return
    entries.insert(max(1, bisect_right(entries, event.sent_at, key=lambda entry: entry.sent_at or _FAR_FUTURE)), event)


def _is_reply(entry: TicketMessage) -> bool:
    return entry.author in SIDES and bool(entry.text)


def _seconds(start: datetime | None, end: datetime | None) -> float | None:
    return max(0.0, (end - start).total_seconds()) if start and end else None


@lru_cache
def _coverage_of_one(
    whole: ExportCoverage, has_events: bool | None, is_whole: bool, counts_reopens: bool
) -> ExportCoverage:
    """A helpdesk's files may have the events of one ticket and lack those of the next."""
    if has_events is None:
        return replace(whole, reopens=True, marks_reopens=True) if counts_reopens else whole
    return replace(
        whole,
        closes=has_events or whole.closes,
        escalations=has_events,
        reopens=is_whole or counts_reopens,
        marks_reopens=has_events or counts_reopens,
        replies=is_whole,
    )
