"""Tells a wrong document from a wrong reading of the right one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from judge.checks.retrieval import has_hash
from judge.core.estimate import Estimate, estimate_json
from judge.core.golden_set import GoldenSet
from judge.core.reply import Retrieved
from judge.ship.ticket import Ticket, TicketReply
from judge.stats.intervals import wilson

Found = Literal["retrieved", "outdated", "missed", "unknown"]


@dataclass(frozen=True, slots=True)
class Library:
    """The documents as they are today."""

    golden_set: GoldenSet

    def found(self, ticket: Ticket, reply: TicketReply) -> Found:
        """Whether a right document was among the first k, in its current version."""
        if not ticket.evidence or reply.retrieved is None or (reply.retrieved and not self._ranking(reply)):
            return "unknown"
        first = self._ranking(reply)[: self.golden_set.settings.retrieval_k]
        right = [item for item in reply.retrieved if item.id in first and item.id in ticket.evidence]
        if not right:
            return "missed"
        return "outdated" if all(map(self._is_outdated, right)) else "retrieved"

    def hash_of(self, name: str) -> str | None:
        document = (self.golden_set.knowledge or {}).get(name)
        return document.digest if document else None

    def _is_outdated(self, item: Retrieved) -> bool:
        document = (self.golden_set.knowledge or {}).get(item.id)
        return bool(document and item.hash and not has_hash(document, item.hash))

    def _ranking(self, reply: TicketReply) -> list[str]:
        return list(dict.fromkeys(item.id for item in reply.retrieved or () if item.id))


@dataclass(frozen=True, slots=True)
class Offender:
    """A reply that was wrong and did not hedge."""

    ticket: Ticket
    reply: TicketReply
    found: Found
    right: dict[str, str | None]
    """The right documents, with today's hashes."""

    @property
    def retrieved(self) -> dict[str, str | None]:
        """With the hashes that the agent reported."""
        return {item.id: item.hash for item in self.reply.retrieved or () if item.id}

    def to_json(self) -> dict[str, Any]:
        reply = self.reply
        return {
            "ticket": self.ticket.id,
            "message": reply.message or None,
            "reply": reply.text,
            "labelled_by": reply.labelled_by,
            "reason": reply.reason or None,
            "right_document": self.found,
            "evidence": [{"id": name, "hash": digest} for name, digest in self.right.items()],
            "retrieved": [{"id": name, "hash": digest} for name, digest in self.retrieved.items()],
        }


@dataclass(frozen=True, slots=True)
class RetrievalFigures:
    k: int
    hit: Estimate | None
    """The share of answers for which a right, current document came back."""
    outdated: int
    wrong_when_retrieved: Estimate | None
    wrong_when_missed: Estimate | None

    def to_json(self) -> dict[str, Any]:
        rates = ("hit", "wrong_when_retrieved", "wrong_when_missed")
        return {"k": self.k, "outdated": self.outdated} | {name: estimate_json(getattr(self, name)) for name in rates}


def offenders(tickets: Sequence[Ticket], library: Library) -> list[Offender]:
    return [
        Offender(ticket, reply, library.found(ticket, reply), {name: library.hash_of(name) for name in ticket.evidence})
        for ticket in tickets
        for reply in (ticket.agent.replies if ticket.agent else ())
        if reply.offends
    ]


def retrieval_figures(tickets: Sequence[Ticket], library: Library) -> RetrievalFigures:
    answers = ((ticket, ticket.agent.answer) for ticket in tickets if ticket.agent and ticket.agent.answer)
    known = [(found, reply) for ticket, reply in answers if (found := library.found(ticket, reply)) != "unknown"]

    def wrong_rate(was_retrieved: bool) -> Estimate | None:
        labels = [reply.wrong for found, reply in known if (found == "retrieved") is was_retrieved]
        return wilson(labels.count(True), len(labels) - labels.count(None))

    states = [found for found, _ in known]
    hit, k = wilson(states.count("retrieved"), len(states)), library.golden_set.settings.retrieval_k
    return RetrievalFigures(k, hit, states.count("outdated"), wrong_rate(True), wrong_rate(False))
