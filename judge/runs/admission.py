"""Holds back a new conversation while the budget may be needed to finish those under way."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from decimal import Decimal

from judge.agents.base import Progress
from judge.core.case import Case
from judge.llm.chat import Chat
from judge.llm.models import Models

# A later turn carries more history than the mean one so far.
_MARGIN = 2
# Before any turn has ended, neither the size of the prompt nor the number of tool calls is known.
_BLIND_MARGIN = 10


class Admission:
    """One conversation may always run, so a budget that runs out leaves few half-finished, and mostly one."""

    def __init__(self, models: Models) -> None:
        self._budget = models.budget
        self._callers = [model.caller for model in models.opened if model.caller.purpose != "judge"]
        self._reservation = sum((caller.quote(Chat([])).most for caller in self._callers), Decimal(0))
        self._pays_for_agent = any(caller.purpose == "agent" for caller in self._callers)
        self._spent_before, self._paid_turns = self._budget.spend.total_usd, 0
        self._under_way: dict[int, tuple[Case, Progress]] = {}
        self._queue, self._changed = asyncio.Lock(), asyncio.Event()

    @asynccontextmanager
    async def admitted(self, case: Case, progress: Progress) -> AsyncIterator[None]:
        async with self._queue:
            while self._under_way and not self._fits(case, progress):
                self._changed.clear()
                await self._changed.wait()
            self._under_way[id(progress)] = case, progress
        try:
            yield
        finally:
            del self._under_way[id(progress)]
            self._stop_together()
            self._changed.set()

    def count_turn(self, case: Case) -> None:
        self._paid_turns += self._is_paid(case)
        self._changed.set()

    def _is_paid(self, case: Case) -> bool:
        return bool(self._reservation and (self._pays_for_agent or case.customer))

    def _fits(self, case: Case, progress: Progress) -> bool:
        if not self._is_paid(case):
            return True
        spent = self._budget.spend.total_usd - self._spent_before
        turn = spent / self._paid_turns * _MARGIN if spent and self._paid_turns else self._reservation * _BLIND_MARGIN
        turns = sum(self._turns_left(*one) for one in ((case, progress), *self._under_way.values()))
        return turns * turn + self._reservation <= self._budget.left

    def _turns_left(self, case: Case, progress: Progress) -> int:
        most = max(len(case.script), case.customer.max_turns if case.customer else 0)
        return most - len(progress.turns) if self._is_paid(case) else 0

    def _stop_together(self) -> None:
        """Or the side that can still be paid for would open every conversation that is left."""
        for caller in self._callers:
            if caller.stopped and (caller.purpose == "agent" or caller.stopped in self._budget.refusals):
                for other in self._callers:
                    other.stop(caller.stopped)
