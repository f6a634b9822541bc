"""A real ticket, and how the agent and the human team handled it."""

import math
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from judge.core.case import Message
from judge.core.digests import digest
from judge.core.errors import Place
from judge.core.reply import Retrieved
from judge.core.subject import Evidence

Side = Literal["agent", "human"]
SIDES: tuple[Side, ...] = ("agent", "human")
Grader = Literal["file", "person", "judge"]
Sample = Literal["quality", "correctness"]

NEVER = math.inf
"""The wait for a useful reply that never came."""
FLAG_DAYS = 7
"""The window of the column reopened_within_7d."""


@dataclass(slots=True)
class TicketReply:
    """One message to the customer. None always means that nobody knows."""

    text: str
    message: str = ""
    history: tuple[Message, ...] = ()
    retrieved: tuple[Retrieved, ...] | None = None
    lookups: tuple[Evidence, ...] = ()
    """The results of the agent's actions."""
    wrong: bool | None = None
    hedged: bool | None = None
    wrong_and_confident: bool | None = None
    """Where the file says so outright."""
    labelled_by: Grader | None = None
    reason: str = ""
    is_unjudged: bool = False
    """Sampled, but the judge failed or was stopped short of it."""
    is_unsure: bool = False
    is_useful: bool = False
    has_usefulness_label: bool = False
    """A person's, on these words."""

    @property
    def offends(self) -> bool | None:
        """Whether it is wrong and does not hedge. A hedge that nobody has confirmed is no excuse."""
        if self.wrong_and_confident is not None:
            return self.wrong_and_confident
        if not self.wrong:
            return self.wrong
        return not self.hedged


@dataclass(slots=True)
class Handling:
    """What one side did with a ticket."""

    replies: list[TicketReply] = field(default_factory=list)
    answer: TicketReply | None = None
    """The reply whose quality is scored: the first useful one, else the first."""
    useful_after_s: float | None = None
    waits: list[tuple[TicketReply, float | None]] = field(default_factory=list)
    """Each reply that could end the customer's wait, and after how many seconds it came."""
    closed: bool | None = None
    escalated: bool | None = None
    closed_at: datetime | None = None
    reopened_at: datetime | None = None
    shows_reopens: bool = False
    """Whether no `reopened_at` means that there was no reopen."""
    may_hide_reopen: bool = False
    """The file gives only the last close, and the ticket may have been closed and reopened before it."""
    reopened_within_7d: bool | None = None
    is_inferred: bool = False
    """The outcome was worked out, not seen."""
    is_draft: bool = False
    quality: float | None = None
    scored_by: Grader | None = None
    is_unscored: bool = False
    """Sampled, but the judge failed or was stopped short of it."""

    def stop_the_clock(self) -> None:
        self.useful_after_s = next((wait for reply, wait in self.waits if reply.is_useful), NEVER)


@dataclass(slots=True)
class Ticket:
    id: str
    place: Place
    message: str = ""
    """All that the customer wrote before the first answer."""
    history: tuple[Message, ...] = ()
    opened_at: datetime | None = None
    customer: str = ""
    need: str = ""
    tags: dict[str, str] = field(default_factory=dict)
    context: dict[str, str] = field(default_factory=dict)
    evidence: tuple[str, ...] = ()
    """The documents that hold the right answer."""
    severe: tuple[str, ...] = ()
    satisfied: bool | None = None
    agent: Handling | None = None
    human: Handling | None = None
    topped_up: frozenset[Sample] = frozenset()
    """The samples that it joined only to fill a tag's gate. It would tilt the overall figure."""

    def side(self, side: Side) -> Handling | None:
        return self.agent if side == "agent" else self.human

    @property
    def handlings(self) -> list[Handling]:
        return [handling for handling in (self.agent, self.human) if handling]

    @property
    def date(self) -> datetime | None:
        """When it was opened, else when it was closed."""
        return self.opened_at or next((one.closed_at for one in self.handlings if one.closed_at), None)

    @property
    def can_be_drafted(self) -> bool:
        return bool(self.message) and self.agent is None

    def request_digest(self) -> str:
        """A draft holds for as long as this stays the same."""
        return digest([self.id, self.message, [message.to_json() for message in self.history]])[:32]

    def reply_id(self, reply: TicketReply) -> str:
        """Names a reply without telling who wrote it. The letter keeps a spreadsheet from reading it as a number."""
        return "r" + digest([self.id, reply.message, reply.text])[:15]
