"""Running work side by side, and stopping it on a signal."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from judge.runner.signals import on_signals

T = TypeVar("T")

GRACE_SECONDS = 2.0
"""How long calls in flight get to finish after Ctrl-C. They are paid for either way."""


async def run_lanes(count: int, lane: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """The first error stops every lane, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(count):
                group.create_task(lane())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


def run_blocking(work: Coroutine[Any, Any, T]) -> T:
    """`asyncio.run`, also where a loop is running already, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)


async def until_interrupted(work: Coroutine[Any, Any, None], wind_down: Callable[[], None]) -> bool:
    """Whether Ctrl-C or SIGTERM cut the work short. `wind_down` must keep it from starting anything new."""
    interrupted, loop = asyncio.Event(), asyncio.get_running_loop()
    with on_signals(lambda: loop.call_soon_threadsafe(interrupted.set)):
        task, waiter = asyncio.create_task(work), asyncio.create_task(interrupted.wait())
        try:
            await asyncio.wait((task, waiter), return_when=asyncio.FIRST_COMPLETED)
            if not task.done():
                wind_down()
                await asyncio.wait((task,), timeout=GRACE_SECONDS)
        finally:
            waiter.cancel()
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task
    return interrupted.is_set()
