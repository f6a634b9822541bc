"""An agent whose replies are at hand already, as those of real tickets are."""

from collections.abc import Callable
from dataclasses import dataclass

from judge.agents.base import RecordedAgent
from judge.core.case import Case
from judge.core.conversation import Conversation, Exchange


@dataclass(frozen=True)
class GivenAgent(RecordedAgent):
    exchange_of: Callable[[Case], Exchange]

    def recorded(self, case: Case, repeat: int) -> Conversation:
        return Conversation(case.id, repeat, (self.exchange_of(case),))
