"""What every agent has in common: conversations for a run, and single turns for a live agent's transport."""

import asyncio
import json
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from judge.core.case import Case
from judge.core.conversation import Conversation, Exchange
from judge.core.display import excerpt
from judge.core.limits import MAX_REPLY_BYTES
from judge.core.reply import Reply
from judge.core.secrets import redact
from judge.formats.chat.endings import TOKEN_LIMIT, cut_short
from judge.store.folder import AnsweredTurn
from judge.store.lines import encode_line

TOO_LARGE = f"the agent's answer is larger than the limit of {MAX_REPLY_BYTES // 2**20} MiB"
Request = dict[str, Any]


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


class AgentFault(Exception):
    """The agent gave no usable answer. The message is one line."""

    def __init__(self, message: str, trace: str | None = None, *, raw: Any = None) -> None:
        super().__init__(message)
        self.trace = trace or None
        """Its traceback or standard error."""
        self.raw = raw
        """What it answered, if anything."""


@dataclass(frozen=True, slots=True)
class StreamEvent:
    """One event of a streamed answer."""

    name: str
    data: Any
    at_ms: float

    def to_json(self) -> dict[str, Any]:
        return {"event": self.name, "data": self.data}


@dataclass(frozen=True, slots=True)
class Answer:
    """What came back, before it is read as a reply."""

    data: Any
    latency_ms: float
    events: tuple[StreamEvent, ...] | None = None
    """In place of `data`, when the answer was streamed."""
    unreported: frozenset[str] = frozenset()
    messages: list[dict[str, Any]] | None = None
    """The turn as later requests' transcripts must have it, where the reply alone would not do."""

    @property
    def raw(self) -> Any:
        return self.data if self.events is None else [event.to_json() for event in self.events]


Send = Callable[[Request], Awaitable[Answer]]


class Transport(ABC):
    """The way to one kind of agent.

    The kind `http` has the class `HttpTransport` in `judge.agents.http`, made of its settings, the set and the models.
    """

    async def start(self) -> None:  # noqa: B027 - most kinds have nothing to prepare
        """Raises `InputError` if the agent can't be got ready."""

    @abstractmethod
    def session(self) -> AbstractAsyncContextManager[Send]:
        """Holds what one conversation keeps between its turns. Sending raises `AgentFault`."""

    def payload(self, request: Request) -> Any:
        """What is sent for this request, for `judge try` to show."""
        return request

    async def close(self) -> None:  # noqa: B027
        """Release what `start` and the sessions took."""

    def warnings(self) -> list[str]:
        return []


class TimedOut(AgentFault):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"the agent timed out: no whole reply within {seconds:g} s (agent.timeout)")


class TooLarge(AgentFault):
    def __init__(self) -> None:
        super().__init__(TOO_LARGE)


def is_too_large(reply: Reply) -> bool:
    stored = reply.text.encode(errors="replace") if reply.model_fields_set == {"text"} else encode_line(reply.to_json())
    return len(stored) > MAX_REPLY_BYTES


@asynccontextmanager
async def timed(seconds: float) -> AsyncIterator[Callable[[], float]]:
    """Bounds the part of a turn that is the agent's own time. Gives a clock, in milliseconds."""
    began = time.perf_counter()
    try:
        async with asyncio.timeout(seconds):
            yield lambda: round((time.perf_counter() - began) * 1000, 3)
    except TimeoutError:
        raise TimedOut(seconds) from None


def check_finish(answer: Any, remedy: str = "") -> None:
    """A reply that was cut off is not a short reply. The `remedy` is for one that met its token limit."""
    if ending := cut_short(answer):
        raise AgentFault(f"the agent's reply {ending}{remedy if ending == TOKEN_LIMIT else ''}")


def parse_answer(text: str, remedy: str = "") -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise AgentFault(f'the agent\'s answer is not JSON: "{excerpt(redact(text))}"{remedy}', raw=text) from None
