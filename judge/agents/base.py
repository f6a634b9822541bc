"""What a run knows of the agent under test."""

from abc import ABC, abstractmethod
from typing import Any

from judge.core.case import Case
from judge.core.conversation import Conversation


class Agent(ABC):
    @abstractmethod
    async def start(self) -> None:
        """Get ready to answer. Raises `InputError` if that can't be done, such as when an import fails."""

    @abstractmethod
    async def converse(self, case: Case, repeat: int) -> Conversation:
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

    async def converse(self, case: Case, repeat: int) -> Conversation:
        return self.recorded(case, repeat)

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
