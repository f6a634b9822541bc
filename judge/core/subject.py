"""One turn as a judge sees it, and the judge's verdict on it."""

from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Literal, NamedTuple, Self

from judge.core.case import Message
from judge.core.digests import digest
from judge.core.reply import Action, Handoff

Part = Literal["reply", "history", "evidence", "answer", "cards", "actions", "handoff", "requests"]


class Evidence(NamedTuple):
    id: str
    text: str


@dataclass(frozen=True, slots=True)
class Subject:
    """It never says which case or system the reply came from, so models and people judge it blind."""

    message: str
    reply: str
    history: tuple[Message, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    """Documents. The results of `actions` are evidence too."""
    answer: str | None = None
    cards: tuple[dict[str, Any], ...] = ()
    actions: tuple[Action, ...] = ()
    handoff: Handoff | None = None
    requests: tuple[str, ...] = ()
    as_of: date | None = None
    transcript: tuple[Message, ...] = ()
    """A whole conversation, in place of `message` and `reply`. Turn N begins at its Nth message of the customer."""
    _digest: str = field(default="", init=False, repr=False, compare=False)

    def has(self, part: Part) -> bool:
        value = getattr(self, part)
        return bool(value.strip() if isinstance(value, str) else value)

    def without(self, parts: tuple[Part, ...]) -> Self:
        nothing: dict[str, Any] = {"reply": "", "answer": None, "handoff": None}
        return replace(self, **{part: nothing.get(part, ()) for part in parts}) if parts else self

    def to_json(self) -> dict[str, Any]:
        """The parts that are present, in the shape of a rubric's anchor."""
        parts = {
            "as_of": self.as_of and self.as_of.isoformat(),
            "history": [message.to_json() for message in self.history],
            "transcript": [message.to_json() for message in self.transcript],
            "message": self.message,
            "evidence": [{"id": item.id, "text": item.text} for item in self.evidence],
            "answer": self.answer,
            "cards": list(self.cards),
            "actions": [action.to_json() for action in self.actions],
            "handoff": self.handoff and (self.handoff.to_json() or True),
            "requests": list(self.requests),
        }
        return {key: value for key, value in parts.items() if value} | {"reply": self.reply}

    def digest(self) -> str:
        # Kept, as every dimension's grade and verdict names it.
        if not self._digest:
            object.__setattr__(self, "_digest", digest(self.to_json())[:32])
        return self._digest


class Verdict(NamedTuple):
    """One answer of a judge: a `verdict` on a binary dimension or for an abstention, else a `score`."""

    reason: str
    verdict: Literal["pass", "fail", "unsure"] | None = None
    score: int | None = None

    @property
    def label(self) -> str:
        return self.verdict or str(self.score)

    def to_json(self) -> dict[str, Any]:
        return {"reason": self.reason} | ({"verdict": self.verdict} if self.verdict else {"score": self.score})
