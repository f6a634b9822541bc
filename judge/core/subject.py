"""One turn or a whole conversation as a judge sees it, and the judge's verdict on it."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Literal, NamedTuple, Self

from judge.core.case import Message
from judge.core.conversation import DEEDS, Step
from judge.core.digests import digest
from judge.core.reply import Action, Handoff

Part = Literal["reply", "history", "evidence", "policy", "answer", "cards", "actions", "handoff", "requests"]

_NOTHING: dict[str, Any] = {"reply": "", "policy": "", "answer": None, "handoff": None}


class Evidence(NamedTuple):
    id: str
    text: str


def earlier_results(actions: Iterable[Action]) -> Iterator[Evidence]:
    """What the agent has looked up, it still knows in later turns."""
    for action in actions:
        if action.result is not None:
            yield Evidence(f"earlier {action.name}", json.dumps(action.result, ensure_ascii=False, sort_keys=True))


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
    transcript: tuple[Step, ...] = ()
    """A whole conversation after its `history`, in place of `message`, `reply` and what came with the reply."""
    policy: str = ""
    _digest: str = field(default="", init=False, repr=False, compare=False)

    @property
    def documents(self) -> tuple[Evidence, ...]:
        """The evidence, with the policy as one more document."""
        return (*self.evidence, Evidence("policy", self.policy)) if self.policy else self.evidence

    @property
    def customer_text(self) -> str:
        """The message, or all the customer's messages in a transcript."""
        return self._text_of("user") if self.transcript else self.message

    @property
    def agent_text(self) -> str:
        return self._text_of("assistant") if self.transcript else self.reply

    def _text_of(self, role: str) -> str:
        return "\n\n".join(step.content for step in self.transcript if step.role == role and step.content)

    def has(self, part: Part) -> bool:
        if self.transcript and part in DEEDS:
            return any(getattr(step, part) for step in self.transcript)
        value = getattr(self, {"reply": "agent_text", "evidence": "documents"}.get(part, part))
        return bool(value.strip() if isinstance(value, str) else value)

    def without(self, parts: tuple[Part, ...]) -> Self:
        """The policy is evidence, and goes with it."""
        if not parts:
            return self
        gone = {part: _NOTHING.get(part, ()) for part in (*parts, *(["policy"] if "evidence" in parts else ()))}
        if "actions" in gone and "history" not in gone:
            gone["history"] = tuple(message.model_copy(update={"actions": ()}) for message in self.history)
        of_steps = {deed: gone[deed] for deed in DEEDS if deed in gone} | ({"agent": ""} if "reply" in gone else {})
        of_steps |= {"parallel_actions": ()} if "actions" in gone else {}
        steps = ((step, step.model_copy(update=of_steps)) for step in self.transcript)
        # An emptied step would look like an agent that gave no answer.
        kept = tuple(rest for step, rest in steps if rest == step or rest.to_json() != {"agent": ""})
        return replace(self, transcript=kept, **gone)

    def to_json(self) -> dict[str, Any]:
        """The parts that are present, in the shape of a rubric's anchor."""
        parts = {
            "as_of": self.as_of and self.as_of.isoformat(),
            "policy": self.policy,
            "history": [message.to_json() for message in self.history],
            "transcript": [step.to_json() for step in self.transcript],
            "message": self.message,
            "evidence": [{"id": item.id, "text": item.text} for item in self.evidence],
            "answer": self.answer,
            "cards": list(self.cards),
            "actions": [action.to_json() for action in self.actions],
            "handoff": self.handoff and (self.handoff.to_json() or True),
            "requests": list(self.requests),
        }
        return {key: value for key, value in parts.items() if value} | (
            {} if self.transcript else {"reply": self.reply}
        )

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
