"""From the messages and events of one ticket to what each side did with it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import dropwhile
from typing import Literal

from judge.core.case import Message
from judge.ship.ticket import NEVER, Handling, Side, Ticket, TicketReply
from judge.ship.usefulness import is_only_thanks

Party = Literal["customer", "agent", "human", "system"]
Event = Literal["closed", "escalated", "reopened"]


@dataclass(slots=True)
class Entry:
    """A public message, an event, or both."""

    party: Party
    at: datetime | None
    text: str = ""
    event: Event | None = None
    reply: TicketReply | None = None
    """For a message from support."""
    is_useful: bool = False
    column: Literal["date", "status"] | None = None
    """For an event that a column of the ticket gives. A helpdesk overwrites those, so it is the last of its kind."""


@dataclass(frozen=True, slots=True)
class Sight:
    """What the export can show at all. Where it can't, the absence of a thing is not evidence."""

    closes: bool
    escalations: bool
    reopens: bool
    marks_reopens: bool
    """Whether it names them, and does not only show a customer's message after a close."""
    agent_sees_all: bool = False
    is_live: bool = False


@dataclass(slots=True)
class Timeline:
    entries: list[Entry] = field(default_factory=list)

    def fill(self, ticket: Ticket, sight: Sight) -> None:
        self._set_question(ticket)
        self._set_contexts()
        if self._is_agents(sight):
            ticket.agent = self._handling("agent", ticket, sight)
        else:
            ticket.human = self._handling("human", ticket, sight)

    def _set_question(self, ticket: Ticket) -> None:
        """Holding replies are left out, so that the question stays the same when one is sent."""
        start = next(number for number, entry in enumerate(self.entries) if entry.party == "customer" and entry.text)
        asked = []
        for entry in self.entries[start:]:
            if entry.is_useful or entry.event == "closed":
                break
            if entry.party == "customer" and entry.text:
                asked.append(entry.text)
        ticket.message, ticket.history = (
            "\n\n".join(asked or [self.entries[start].text]),
            _history(self.entries[:start]),
        )
        ticket.opened_at = self.entries[start].at or ticket.opened_at
        del self.entries[:start]

    def _set_contexts(self) -> None:
        history: tuple[Message, ...] = ()
        asked: list[str] = []
        last = ""
        for entry in self.entries:
            if entry.party == "customer" and entry.text:
                asked.append(entry.text)
            elif entry.reply:
                entry.reply.message = last = "\n\n".join(asked) or last
                entry.reply.history = history
                if entry.is_useful:
                    turn = [Message(role="user", content=last)] if asked else []
                    history, asked = (*history, *turn, Message(role="assistant", content=entry.text)), []

    def _is_agents(self, sight: Sight) -> bool:
        """In a live export, a ticket that nobody answered, or that was escalated first, had reached the agent."""
        if not sight.is_live or sight.agent_sees_all:
            return sight.is_live
        for entry in self.entries:
            if entry.party == "human":
                return False
            if entry.party == "agent" or (entry.event == "escalated" and entry.at):
                return True
        return True

    def _handling(self, side: Side, ticket: Ticket, sight: Sight) -> Handling:
        own = [entry for entry in self.entries if entry.party == side and entry.reply]
        answer = next((entry for entry in own if entry.is_useful), own[0] if own else None)
        close = next((number for number, entry in enumerate(self.entries) if entry.event == "closed"), None)
        is_known = close is not None or sight.closes
        handling = Handling(
            replies=[entry.reply for entry in own if entry.reply],
            answer=answer.reply if answer else None,
            useful_after_s=self._wait(ticket.opened_at),
            closed=close is not None if is_known else None,
            escalated=self._was_escalated(side, close, sight),
        )
        if close is not None:
            handling.closed_at = self.entries[close].at
            self._set_reopen(handling, close, sight)
        return handling

    def _wait(self, opened_at: datetime | None) -> float | None:
        """The customer's wait, so after a handoff the clock runs until a person's useful reply."""
        useful = next((entry for entry in self.entries if entry.is_useful), None)
        if useful is None:
            return NEVER
        return max(0.0, (useful.at - opened_at).total_seconds()) if useful.at and opened_at else None

    def _was_escalated(self, side: Side, close: int | None, sight: Sight) -> bool | None:
        if any(entry.event == "escalated" for entry in self.entries):
            return True
        if side == "human":
            return False if sight.escalations else None
        until_close = self.entries if close is None else self.entries[: close + 1]
        return any(entry.party == "human" for entry in until_close)

    def _set_reopen(self, handling: Handling, close: int, sight: Sight) -> None:
        # A reopen before the only close that is shown means that an earlier close was overwritten.
        marked = [entry for entry in self.entries if entry.event == "reopened"]
        returns = [entry for entry in self.entries[close + 1 :] if entry.party == "customer" and entry.text]
        reopens = marked + [entry for entry in returns if not is_only_thanks(entry.text)]
        times = [entry.at for entry in reopens if entry.at]
        handling.reopened_at = min(times, default=None)
        handling.shows_reopens = sight.reopens and len(times) == len(reopens)
        handling.may_hide_reopen = not sight.marks_reopens and self._may_have_closed_before(close)

    def _may_have_closed_before(self, close: int) -> bool:
        """A status dates no close at all. With a date, an earlier close is possible if the customer wrote back."""
        columns = {entry.column for entry in self.entries if entry.event == "closed"}
        if columns != {"date"}:
            return columns == {"status"}
        answered = dropwhile(lambda entry: not entry.reply, self.entries[:close])
        return any(entry.party == "customer" and entry.text and not is_only_thanks(entry.text) for entry in answered)


def _history(entries: Sequence[Entry]) -> tuple[Message, ...]:
    """What support wrote before the customer did."""
    return tuple(Message(role="assistant", content=entry.text) for entry in entries if entry.reply)
