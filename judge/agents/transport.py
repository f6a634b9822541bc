"""One turn, as every kind of live agent takes it: a request in, a raw answer out."""

import asyncio
import json
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import Any

from judge.agents.base import TOO_LARGE, AgentFault
from judge.core.display import excerpt
from judge.core.secrets import redact
from judge.formats.chat.endings import TOKEN_LIMIT, cut_short

Request = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Event:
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
    events: tuple[Event, ...] | None = None
    """In place of `data`, when the answer was streamed."""
    unreported: frozenset[str] = frozenset()
    messages: list[dict[str, Any]] | None = None
    """The turn as later requests' transcripts must have it, where the reply alone would not do."""

    @property
    def raw(self) -> Any:
        return self.data if self.events is None else [event.to_json() for event in self.events]


Send = Callable[[Request], Awaitable[Answer]]


class Transport(ABC):
    """The way to one kind of agent."""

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


@asynccontextmanager
async def timed(seconds: float) -> AsyncIterator[Callable[[], float]]:
    """Bounds the part of a turn that is the agent's own time. Gives a clock, in milliseconds."""
    began = time.perf_counter()
    try:
        async with asyncio.timeout(seconds):
            yield lambda: round((time.perf_counter() - began) * 1000, 3)
    except TimeoutError:
        raise TimedOut(seconds) from None


def check_finish(answer: Any, remedy: str = "", raw: Any = None) -> None:
    """A reply that was cut off is not a short reply. The `remedy` is for one that met its token limit."""
    if ending := cut_short(answer):
        raise AgentFault(f"the agent's reply {ending}{remedy if ending == TOKEN_LIMIT else ''}", raw=raw)


def parse_answer(text: str, remedy: str = "") -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise AgentFault(f'the agent\'s answer is not JSON: "{excerpt(redact(text))}"{remedy}', raw=text) from None
