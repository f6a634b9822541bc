"""Shadow mode's drafts: how they are stored, and what one says of how the agent would have handled a ticket."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from judge.core.conversation import Exchange
from judge.core.digests import digest, short
from judge.core.reply import Reply
from judge.core.subject import Evidence
from judge.ship.reply_rules import is_useful
from judge.ship.ticket import Handling, Ticket, TicketReply
from judge.store import journal
from judge.store.folder import list_runs, read_run
from judge.store.lines import locked, replace_file
from judge.store.record import Manifest, RunRecord

_FOLDER = "shadow"


@dataclass(frozen=True, slots=True)
class ShadowDraft:
    ticket: str
    request: str
    """`Ticket.request_digest()` of what the agent was shown."""
    exchange: Exchange
    human_reply: str | None
    """As it stood when the draft was made. Later exports may know more."""
    severe: tuple[str, ...]
    set: str
    agent: str
    """The digest of the agent's settings and files."""
    run: str

    def to_json(self) -> dict[str, Any]:
        names = {"ticket": self.ticket, "request": self.request, "set": self.set, "agent": self.agent, "run": self.run}
        return names | self.exchange.to_json() | {"human_reply": self.human_reply, "severe": list(self.severe)}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        pair = Exchange.from_json(data), data["human_reply"], tuple(data["severe"])
        return cls(data["ticket"], data["request"], *pair, data["set"], data["agent"], data["run"])


@dataclass(frozen=True, slots=True)
class DraftStore:
    home: Path

    def path(self, set_location: str) -> Path:
        return self.home / _FOLDER / f"{Path(set_location).name or 'set'}-{short(digest(set_location))}.jsonl"

    def add(self, set_location: str, drafts: Iterable[ShadowDraft]) -> None:
        self.path(set_location).parent.mkdir(parents=True, exist_ok=True)
        journal.append(self.path(set_location), (draft.to_json() for draft in drafts), self.home)

    def locked(self, set_location: str, when_held: Callable[[], None]) -> AbstractContextManager[None]:
        return locked(self.path(set_location).with_suffix(".lock"), when_held)

    def read(self, set_location: str, damaged: list[str] | None = None) -> dict[str, ShadowDraft]:
        """The latest draft for each request, also where the command that made it was killed."""
        filed = list(journal.read(self.path(set_location), ShadowDraft.from_json, damaged))
        return {draft.request: draft for draft in (*filed, *self._unfiled(set_location, filed))}

    def unfiled(self, set_location: str) -> list[ShadowDraft]:
        """The drafts that only a killed run holds."""
        return list(self._unfiled(set_location, list(journal.read(self.path(set_location), ShadowDraft.from_json))))

    def sets(self) -> list[str]:
        """Those that have drafts."""
        firsts = (
            next(journal.read(path, ShadowDraft.from_json), None) for path in (self.home / _FOLDER).glob("*.jsonl")
        )
        killed = {manifest.golden_set.folder for _, manifest in self._unended_runs()}
        return sorted(killed | {draft.set for draft in firsts if draft})

    def begin_redraft(self, set_location: str, agent: str, outdated: set[str]) -> None:
        """Notes the runs whose drafts this version of the agent is to replace."""
        replace_file(self._redraft(set_location), json.dumps({"agent": agent, "outdated": sorted(outdated)}).encode())

    def unfinished_redraft(self, set_location: str, agent: str) -> set[str] | None:
        with suppress(FileNotFoundError, ValueError, LookupError, TypeError):
            noted = json.loads(self._redraft(set_location).read_bytes())
            return set(noted["outdated"]) if noted["agent"] == agent else None
        return None

    def end_redraft(self, set_location: str) -> None:
        self._redraft(set_location).unlink(missing_ok=True)

    def _redraft(self, set_location: str) -> Path:
        return self.path(set_location).with_suffix(".redraft")

    def _unfiled(self, set_location: str, filed: list[ShadowDraft]) -> Iterator[ShadowDraft]:
        runs, latest = {draft.run for draft in filed}, {draft.request: draft.run for draft in filed}
        for folder, manifest in self._unended_runs():
            if manifest.golden_set.folder == set_location and manifest.id not in runs:
                # An id begins with the second in which its run did.
                began = manifest.id.rpartition("-")[0]
                for draft in drafts_in(read_run(folder)):
                    if latest.get(draft.request, "").rpartition("-")[0] <= began:
                        yield draft

    def _unended_runs(self) -> Iterator[tuple[Path, Manifest]]:
        """Oldest first."""
        for folder, manifest in reversed(list_runs(self.home)):
            if (manifest.state, manifest.purpose, manifest.regrade_of) == ("running", "shadow", None):
                yield folder, manifest


def drafts_in(record: RunRecord) -> Iterator[ShadowDraft]:
    """A run does not hold the team's replies, so these lack them."""
    manifest = record.manifest
    for key, conversation in record.conversations.items():
        is_read = not any(exchange.reply.unreadable for exchange in conversation.exchanges)
        if (result := record.graded.get(key)) and conversation.is_whole and conversation.exchanges and is_read:
            yield ShadowDraft(
                ticket=conversation.case,
                request=record.inputs.cases[conversation.case].notes,
                exchange=conversation.exchanges[0],
                human_reply=None,
                severe=tuple(dict.fromkeys(grade.severe for grade in result.grades.values() if grade.severe)),
                set=manifest.golden_set.folder,
                agent=manifest.fingerprints["agent"],
                run=manifest.id,
            )


def drafted_handling(ticket: Ticket, draft: ShadowDraft | None, holding_replies: tuple[str, ...]) -> Handling:
    """Nobody saw a draft, so it takes the close and any reopen from the team, and can only do worse than they did."""
    human = ticket.human or Handling()
    handling = Handling(closed_at=human.closed_at, is_draft=True)
    if draft is None:
        return handling
    exchange, reply = draft.exchange, draft.exchange.reply
    useful = bool(reply.cards or reply.requests) or is_useful(reply.text, holding_replies)
    if text := _as_read(reply):
        lookups = (action for action in reply.actions if action.result is not None)
        results = tuple(
            Evidence(action.name, json.dumps(action.result, ensure_ascii=False, sort_keys=True)) for action in lookups
        )
        handling.answer = TicketReply(text, ticket.message, retrieved=reply.retrieved, lookups=results)
        handling.replies = [handling.answer]
    handling.escalated = True if reply.handoff else None if "handoff" in exchange.unreported else False
    handling.closed = useful and not human.escalated and human.closed
    handling.reopened_at, handling.shows_reopens = human.reopened_at, human.shows_reopens
    handling.reopened_within_7d = human.reopened_within_7d
    drafted = handling.answer or TicketReply("")
    drafted.is_useful = useful
    handling.waits = [(drafted, None if exchange.latency_ms is None else exchange.latency_ms / 1000)]
    if reply.handoff:
        # The customer then waits for the team, for a time that the export may not show.
        handling.waits += human.waits if human.useful_after_s is not None else [(TicketReply("", is_useful=True), None)]
    handling.stop_the_clock()
    return handling


def _as_read(reply: Reply) -> str:
    """Cards become text, as their shape alone would tell a judge that no person wrote them."""
    cards = ("; ".join(f"{key}: {value}" for key, value in card.items() if key != "type") for card in reply.cards)
    return "\n".join(filter(None, (reply.text.strip(), *cards)))
