"""Running work side by side: what may start, how far it has come, and stopping it on a signal."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator, Collection, Coroutine, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, nullcontext, suppress
from decimal import Decimal
from enum import IntEnum
from typing import Any, TypeVar

from judge.agents.base import Progress
from judge.core.case import Case
from judge.judges.base import Judge, Outcome, Sample
from judge.llm.budget import INTERRUPTED, Budget
from judge.llm.chat import Chat
from judge.llm.models import Models

T = TypeVar("T")
GRACE_SECONDS = 2.0
"""How long calls in flight get to finish after Ctrl-C. They are paid for either way."""
_POLL_SECONDS = 0.05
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


class RunStage(IntEnum):
    STARTING = 0
    ANSWERING = 1
    JUDGING = 2


class Pace:
    """Holds nothing up. Variants that run together have a subclass, which keeps them in step."""

    is_alone = True

    async def started(self) -> None:
        """The agent is ready, and nothing has been called or written yet."""

    async def ended(self) -> None:
        """The run is saved, and its models are still open."""

    def step(self, stage: RunStage, case: str, keys: Collection[str] = ()) -> AbstractAsyncContextManager[None]:
        """Around the work on a case. `keys` are those of the verdicts that it asks for."""
        return nullcontext()

    async def in_batch(self, judge: Judge, samples: Sequence[Sample]) -> list[Outcome]:
        """All that the run has to ask of a batch."""
        return await judge.decide(samples)


class Observer:
    """Says nothing. The terminal has a subclass."""

    shows_progress = False

    def note(self, message: str) -> None:
        """Something to know before the work starts."""

    def begin(self, stage: str, total: int, budget: Decimal | None) -> None:
        """A stage of `total` steps starts."""

    def advance(self, spent: Decimal) -> None:
        """One step is done."""

    def end(self) -> None:
        """The stage is over, done or not."""


async def side_by_side(lanes: Iterable[Coroutine[Any, Any, None]]) -> None:
    """The first error stops every lane, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            for lane in lanes:
                group.create_task(lane)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


def run_blocking(work: Coroutine[Any, Any, T], budget: Budget) -> T:
    """`asyncio.run`, also where a loop is running already, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with interrupted_by_signals(budget), ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)


async def until_interrupted(work: Coroutine[Any, Any, None], models: Models) -> None:
    """Ctrl-C and SIGTERM interrupt the budget. `work` must start nothing new once that has happened."""
    with interrupted_by_signals(models.budget):
        task = asyncio.create_task(work)
        try:
            while not (task.done() or models.budget.is_interrupted):
                await asyncio.wait((task,), timeout=_POLL_SECONDS)
            if not task.done():
                models.stop(INTERRUPTED)
                await asyncio.wait((task,), timeout=GRACE_SECONDS)
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task


@contextmanager
def interrupted_by_signals(budget: Budget) -> Iterator[None]:
    """Only the main thread gets signals, so in any other this does nothing."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, lambda *_: budget.interrupt()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
