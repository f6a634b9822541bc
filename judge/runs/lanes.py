"""Running work side by side, and stopping it on a signal."""

import asyncio
import signal
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from judge.llm.budget import INTERRUPTED, Budget
from judge.llm.models import Models

T = TypeVar("T")

GRACE_SECONDS = 2.0
"""How long calls in flight get to finish after Ctrl-C. They are paid for either way."""
_POLL_SECONDS = 0.05


async def run_lanes(count: int, lane: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """The first error stops every lane, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(count):
                group.create_task(lane())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


def run_blocking(work: Coroutine[Any, Any, T], budget: Budget) -> T:
    """`asyncio.run`, also where a loop is running already, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with _interrupted_by_signals(budget), ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)


async def until_interrupted(work: Coroutine[Any, Any, None], models: Models) -> None:
    """Ctrl-C and SIGTERM interrupt the budget. `work` must start nothing new once that has happened."""
    with _interrupted_by_signals(models.budget):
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
def _interrupted_by_signals(budget: Budget) -> Iterator[None]:
    """Only the main thread gets signals, so in any other this does nothing."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, lambda *_: budget.interrupt()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
