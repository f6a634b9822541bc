"""An agent whose replies are at hand already, as those of real tickets are."""

from collections.abc import Callable
from dataclasses import dataclass

from judge.agents.base import Agent
from judge.core.case import Case
from judge.core.conversation import Conversation, Exchange


@dataclass(frozen=True)
class GivenAgent(Agent):
    exchange_of: Callable[[Case], Exchange]

    async def start(self) -> None:
        """There is nothing to start."""

    async def close(self) -> None:
        """There is nothing to close."""

    def warnings(self) -> list[str]:
        return []

    async def converse(self, case: Case, repeat: int) -> Conversation:
        return Conversation(case.id, repeat, (self.exchange_of(case),))
