"""Shadow mode's pairs: the agent's draft beside the team's reply, one file for each set."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from judge.core.conversation import Exchange
from judge.core.digests import digest, short
from judge.store import journal

_FOLDER = "shadow"


@dataclass(frozen=True, slots=True)
class Draft:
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

    def add(self, set_location: str, drafts: Iterable[Draft]) -> None:
        self.path(set_location).parent.mkdir(parents=True, exist_ok=True)
        journal.append(self.path(set_location), (draft.to_json() for draft in drafts), self.home)

    def read(self, set_location: str, damaged: list[str] | None = None) -> dict[str, Draft]:
        """The latest draft for each request."""
        return {draft.request: draft for draft in journal.read(self.path(set_location), Draft.from_json, damaged)}

    def sets(self) -> list[str]:
        """Those that have drafts."""
        firsts = (next(journal.read(path, Draft.from_json), None) for path in (self.home / _FOLDER).glob("*.jsonl"))
        return sorted(draft.set for draft in firsts if draft)
