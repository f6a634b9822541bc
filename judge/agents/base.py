"""What a run knows of the agent under test."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from judge.core.case import Case
from judge.core.conversation import Conversation, Exchange
from judge.core.limits import MAX_REPLY_BYTES
from judge.core.reply import Reply
from judge.store.lines import encode_line
from judge.store.turns import AnsweredTurn

TOO_LARGE = f"the agent's answer is larger than the limit of {MAX_REPLY_BYTES // 2**20} MiB"


@dataclass(slots=True)
class RawTurn:
    """What was sent, and whatever came back."""

    sent: Any = None
    answer: Any = None


@dataclass(slots=True)
class Progress:
    """A conversation under way. It goes on from the turns that it is given."""

    turns: list[AnsweredTurn] = field(default_factory=list)
    on_turn: Callable[[list[AnsweredTurn]], None] = lambda turns: None
    """Called after each new turn."""
    raw_turns: list[RawTurn] | None = None
    """If given, it is filled."""

    @property
    def exchanges(self) -> list[Exchange]:
        return [turn.exchange for turn in self.turns]


class Agent(ABC):
    @abstractmethod
    async def start(self) -> None:
        """Get ready to answer. Raises `InputError` if that can't be done, such as when an import fails."""

    @abstractmethod
    async def converse(self, case: Case, repeat: int, progress: Progress | None = None) -> Conversation:
        """Put one case to the agent. A fault of the agent is in the result, and is never raised."""

    @abstractmethod
    async def close(self) -> None:
        """End every process and connection. Safe after a `start` that failed or was never called."""

    @abstractmethod
    def warnings(self) -> list[str]:
        """What looked wrong with the set-up, over all conversations so far."""


class RecordedAgent(Agent):
    """Its replies are at hand, so a run takes them in batches and waits for nothing."""

    @abstractmethod
    def recorded(self, case: Case, repeat: int) -> Conversation:
        """A reply that is missing is an error in the result."""

    async def start(self) -> None:
        """There is nothing to start."""

    def replay(self, case: Case, repeat: int) -> Conversation:
        """What was recorded, under the limit that a live reply has."""
        conversation = self.recorded(case, repeat)
        for index, exchange in enumerate(conversation.exchanges):
            if is_too_large(exchange.reply):
                turn = f"turn {index + 1}: " if case.has_several_turns else ""
                return Conversation(case.id, repeat, conversation.exchanges[:index], error=turn + TOO_LARGE)
        return conversation

    async def converse(self, case: Case, repeat: int, progress: Progress | None = None) -> Conversation:
        return self.replay(case, repeat)

    async def close(self) -> None:
        """Nothing is held open."""

    def warnings(self) -> list[str]:
        return []


def is_too_large(reply: Reply) -> bool:
    stored = reply.text.encode(errors="replace") if reply.model_fields_set == {"text"} else encode_line(reply.to_json())
    return len(stored) > MAX_REPLY_BYTES


class AgentFault(Exception):
    """The agent gave no usable answer. The message is one line."""

    def __init__(self, message: str, trace: str | None = None, *, raw: Any = None) -> None:
        super().__init__(message)
        self.trace = trace or None
        """Its traceback or standard error."""
        self.raw = raw
        """What it answered, if anything."""
