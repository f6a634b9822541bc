"""Lends each conversation a worker process, and starts another only when waiting would be slower."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from judge.agents.base import AgentFault
from judge.agents.processes import Child

# About what a new interpreter costs. A conversation that is over sooner is worth waiting for.
_PATIENCE_SECONDS = 0.03
# When our own event loop is busy, a fast agent looks slow, and more processes would make that worse.
_PATIENCE_WITH_FAST_AGENT_SECONDS = 0.5


class WorkerPool:
    def __init__(self, start_worker: Callable[[], Awaitable[Child]]) -> None:
        self.refusal: AgentFault | None = None
        """Why a further worker failed to start, as when the agent locks a file. The pool then stops growing."""
        self._start_worker = start_worker
        self._idle: asyncio.Queue[Child | AgentFault] = asyncio.Queue()
        self._busy_since: dict[Child, float] = {}
        self._starting: set[asyncio.Task[None]] = set()
        self._waiting = 0
        self._usual_seconds: float | None = None

    def add(self, worker: Child) -> None:
        self._idle.put_nowait(worker)

    def note_turn(self, seconds: float) -> None:
        """How long a turn took by the worker's own clock."""
        self._usual_seconds = seconds if self._usual_seconds is None else 0.8 * self._usual_seconds + 0.2 * seconds

    @asynccontextmanager
    async def worker(self) -> AsyncIterator[Child]:
        worker = await self._take()
        self._busy_since[worker] = time.monotonic()
        try:
            yield worker
        finally:
            del self._busy_since[worker]
            self.add(worker)

    async def _take(self) -> Child:
        self._waiting += 1
        try:
            while True:
                self._grow()
                with suppress(TimeoutError):
                    async with asyncio.timeout(_PATIENCE_SECONDS):
                        found = await self._idle.get()
                    if isinstance(found, AgentFault):
                        raise found
                    if found.is_alive:
                        return found
        finally:
            self._waiting -= 1

    def _grow(self) -> None:
        if not self._idle.empty() or len(self._starting) >= self._waiting:
            return
        now = time.monotonic()
        is_fast = self._usual_seconds is not None and self._usual_seconds < _PATIENCE_SECONDS
        patience = _PATIENCE_WITH_FAST_AGENT_SECONDS if is_fast else _PATIENCE_SECONDS
        slow = sum(now - since > patience for since in self._busy_since.values())
        # At most two for each slow worker, so that one slow first turn doesn't start a crowd.
        wanted = 1 if not self._busy_since else 0 if self.refusal else 2 * slow
        if len(self._starting) < wanted:
            task = asyncio.create_task(self._start())
            self._starting.add(task)
            task.add_done_callback(self._starting.discard)

    async def _start(self) -> None:
        try:
            self.add(await self._start_worker())
        except AgentFault as fault:
            if self._busy_since or not self._idle.empty():
                self.refusal = fault
            else:
                self._idle.put_nowait(fault)

    async def close(self) -> None:
        for task in self._starting:
            task.cancel()
        await asyncio.gather(*self._starting, return_exceptions=True)
