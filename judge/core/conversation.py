"""What happened when a case was put to the agent, turn by turn and as one transcript."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainSerializer, model_validator

from judge.core.case import Message
from judge.core.model import Count, Many, Model, Object, Text, dataclass_from_json, dataclass_json
from judge.core.reply import Action, Reply, ReportedAction, ReportedHandoff

DEEDS = ("actions", "cards", "handoff", "requests")
"""What an agent may do beside writing."""
_SPEAKERS = {"user": "customer", "assistant": "agent"}


def _in_order(names: frozenset[str]) -> list[str]:
    return sorted(names)


# These two are never changed, but freezing would triple the time to make one, and a run may make 100,000.
@dataclass(slots=True)
class Exchange:
    """One customer message and its reply."""

    message: str
    reply: Reply
    latency_ms: float | None = None
    """Our own timing of a live turn, or the recorded figure of a replayed one. None when nobody measured it."""
    latency_recorded: bool = False
    first_text_ms: float | None = None
    unreported: Annotated[frozenset[str], PlainSerializer(_in_order)] = frozenset()
    """The parts of a reply that this agent has no way to report. A check on one is an error, not a pass."""

    def messages(self) -> list[Message]:
        """The customer's message, then the agent's messages and calls in their order."""
        steps: list[tuple[str, list[Action]]] = []
        for step in self.reply.in_order():
            if isinstance(step, str):
                steps.append((step, []))
            elif steps:
                steps[-1][1].append(step)
            else:
                steps.append(("", [step]))
        answer = [Message(role="assistant", content=text, actions=tuple(calls)) for text, calls in steps or [("", [])]]
        return [Message(role="user", content=self.message), *answer]

    def to_json(self) -> dict[str, Any]:
        return dataclass_json(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return dataclass_from_json(cls, data)


@dataclass(slots=True)
class Conversation:
    """One repeat of one case. After a fault, `exchanges` holds the turns that were answered before it."""

    case: str
    repeat: int
    exchanges: tuple[Exchange, ...] = ()
    error: str | None = None
    """Why the agent gave no answer: a crash, a timeout, an unreadable reply."""
    skipped: str | None = None
    """Why we did not go on, such as a spent budget. A resumed run tries again."""
    trace: str | None = None
    """The agent's own traceback or standard error, shown only with --debug."""
    is_provider_fault: Annotated[bool, Field(alias="provider_fault")] = False
    """The error is that of a model which we called, so a resumed run tries again."""
    timed_out: bool = False
    """The error is that the agent gave no whole reply in time."""

    @property
    def is_open(self) -> bool:
        """Any other error is the agent's answer, and it may have acted, so it is not asked again."""
        return self.skipped is not None or self.is_provider_fault

    @property
    def is_whole(self) -> bool:
        return self.error is None and self.skipped is None

    @property
    def is_read_whole(self) -> bool:
        """No reply has a part that we could not read. Such a part is our fault, never the agent's."""
        return not any(exchange.reply.unreadable for exchange in self.exchanges)

    def to_json(self) -> dict[str, Any]:
        return {"case": self.case, "repeat": self.repeat, "exchanges": []} | dataclass_json(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return dataclass_from_json(cls, data)


class Step(Model):
    """A message of the customer, or what the agent wrote and then did."""

    customer: Text | None = Field(default=None, description="What the customer wrote. It begins a turn.")
    agent: Text = Field(default="", description="What the agent wrote.")
    actions: Many[ReportedAction] = Field(default=(), description="The tools that it then called, with their results.")
    parallel_actions: Many[Count] = Field(
        default=(), description="The actions, counted from 0, that were asked for at once with the one before them."
    )
    cards: Many[Object] = ()
    handoff: ReportedHandoff = None
    requests: Many[str] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_chat_message(cls, value: Any) -> Any:
        """So that messages can be pasted from a case's `history`."""
        if isinstance(value, dict) and (speaker := _SPEAKERS.get(str(value.get("role")))):
            rest = {key: item for key, item in value.items() if key not in ("role", "content")}
            return {speaker: value.get("content") or ""} | rest
        return value

    @model_validator(mode="after")
    def _one_speaker(self) -> Self:
        if self.customer is not None and (self.agent or any(getattr(self, deed) for deed in DEEDS)):
            raise ValueError('has "customer" beside what the agent said or did. Start a new item with "- " for that')
        return self

    @property
    def role(self) -> Literal["user", "assistant"]:
        return "assistant" if self.customer is None else "user"

    @property
    def content(self) -> str:
        return self.agent if self.customer is None else self.customer

    def to_json(self) -> dict[str, Any]:
        return super().to_json() or {"agent": ""}


def step_of(message: Message) -> Step:
    if message.role == "user":
        return Step(customer=message.content)
    return Step(agent=message.content, actions=message.actions)


def steps_of(exchange: Exchange) -> list[Step]:
    """A reply does not say when its cards, handoff and requests came, so they end the turn."""
    reply, steps, done = exchange.reply, [], 0
    for step in map(step_of, exchange.messages()):
        parallel = tuple(number for number in range(len(step.actions)) if done + number in reply.parallel_actions)
        steps.append(step.model_copy(update={"parallel_actions": parallel}) if parallel else step)
        done += len(step.actions)
    last = steps.pop()
    return [
        *steps,
        last.model_copy(update={"cards": reply.cards, "handoff": reply.handoff, "requests": reply.requests}),
    ]


def numbered(steps: Iterable[Step]) -> Iterator[tuple[int, Step]]:
    """Each with its turn. Turn N begins at the customer's Nth message, and a greeting before the first is in turn 1."""
    turn = 0
    for step in steps:
        turn += step.role == "user"
        yield max(turn, 1), step
