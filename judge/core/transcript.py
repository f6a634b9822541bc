"""A whole conversation in its order, as a judge reads it and as a rubric's anchor writes it."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from judge.core.case import Message
from judge.core.conversation import Exchange
from judge.core.model import Count, Many, Model, Object, Text
from judge.core.reply import ReportedAction, ReportedHandoff

DEEDS = ("actions", "cards", "handoff", "requests")
"""What an agent may do beside writing."""
_SPEAKERS = {"user": "customer", "assistant": "agent"}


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
