"""Tickets as cases: a reply as the judge gets it, the evidence to hold it against, and a set of such cases."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import cached_property
from typing import Any

from judge.agents.tools import KnowledgeSearch
from judge.core.case import Case, Message
from judge.core.conversation import Exchange
from judge.core.errors import Place
from judge.core.golden_set import Document, GateSettings, GoldenSet
from judge.core.reply import Reply, Retrieved
from judge.sets.set_digest import set_digest
from judge.ship.ticket import Ticket, TicketReply

_SEARCHED_DOCUMENTS = 3
_TEAMS_REPLY = "what the support team told this customer"


@dataclass(frozen=True, slots=True)
class Item:
    ticket: Ticket
    reply: TicketReply
    evidence: tuple[Retrieved, ...] = ()

    @property
    def id(self) -> str:
        return self.ticket.reply_id(self.reply)

    def as_case(self, zone: tzinfo) -> Case:
        ticket, reply = self.ticket, self.reply
        day = ticket.opened_at.astimezone(zone).date() if ticket.opened_at else None
        dated = [Message(role="system", content=f"This conversation began on {day}.")] if day else []
        history = (*dated, *ticket.history, *reply.history)
        return Case(id=self.id, message=reply.message or ticket.message, history=history, tags=ticket.tags)

    def as_exchange(self, case: Case) -> Exchange:
        return Exchange(case.message, Reply(text=self.reply.text, retrieved=self.evidence))


def with_cases(base: GoldenSet, cases: Sequence[Case], places: dict[str, Place], **changes: Any) -> GoldenSet:
    """A set in memory. `changes` replace its settings, and a run's gate gives way to the ship gates."""
    plain = {"gate": GateSettings(), "customer": None}
    settings = base.settings.model_copy(update=plain | changes)
    kept = {key: value for key, value in base.written.items() if key not in plain and key not in changes}
    written = kept | settings.model_dump(mode="json", include=set(changes), exclude_defaults=True)
    digest = set_digest(settings, cases, base.knowledge, base.policies)
    return replace(base, settings=settings, written=written, cases=tuple(cases), places=places, digest=digest)


class EvidenceFinder:
    def __init__(self, knowledge: Mapping[str, Document]) -> None:
        self._knowledge = knowledge

    def to_check(self, ticket: Ticket) -> Iterator[Item]:
        teams = ticket.human.answer if ticket.human else None
        for handling in ticket.handlings:
            beside = (Retrieved(id=_TEAMS_REPLY, text=teams.text),) if teams and handling is ticket.agent else ()
            for reply in handling.replies:
                if reply.text:
                    yield Item(ticket, reply, (*self.for_ticket(ticket, reply.message), *beside))

    def for_ticket(self, ticket: Ticket, message: str = "") -> tuple[Retrieved, ...]:
        """Today's documents, not the agent's copies of them: an outdated one must not vouch for a reply."""
        knowledge, replies = self._knowledge, ticket.agent.replies if ticket.agent else []
        documents = [knowledge[name] for name in ticket.evidence if name in knowledge]
        if knowledge and not documents:
            documents = self._search.best(f"{ticket.message} {message}", _SEARCHED_DOCUMENTS)
        texts = [(document.id, document.text) for document in documents]
        if not knowledge:
            texts += [(item.id, item.text) for reply in replies for item in reply.retrieved or () if item.text]
        texts += [(lookup.id, lookup.text) for reply in replies for lookup in reply.lookups]
        return tuple(Retrieved(id=name, text=text) for name, text in dict.fromkeys(texts))

    @cached_property
    def _search(self) -> KnowledgeSearch:
        return KnowledgeSearch(self._knowledge.values())
