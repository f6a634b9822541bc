"""A callable of this process as the agent, such as a notebook's. It keeps its closure, its globals and its clients."""

import asyncio
import json
from collections.abc import Awaitable
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any

from judge.agents.base import Answer, Request, Send, Transport, timed
from judge.agents.python import read_report
from judge.core.agent_settings import FunctionSettings
from judge.core.golden_set import GoldenSet
from judge.llm.chat import ModelSource
from judge.llm.threads import in_background
from judge.workers import python_worker


class FunctionTransport(Transport):
    """It is called in a thread, and what it returns is awaited on the run's own event loop."""

    def __init__(self, settings: FunctionSettings, golden_set: GoldenSet, models: ModelSource) -> None:
        self._settings = settings
        self._is_mapped = bool(settings.mapping and settings.mapping.text)

    def session(self) -> AbstractAsyncContextManager[Send]:
        return nullcontext(self._send)

    async def _send(self, request: Request) -> Answer:
        loop, awaited = asyncio.get_running_loop(), list[Future[Any]]()

        def wait(work: Awaitable[Any]) -> Any:
            awaited.append(asyncio.run_coroutine_threadsafe(_without_exit(work), loop))
            return awaited[-1].result()

        def call() -> dict[str, Any]:
            # A copy, so that the agent can't change the case.
            own = json.loads(json.dumps(request))
            return python_worker.answer(self._settings.function, own, self._is_mapped, lambda: wait)

        try:
            async with timed(self._settings.timeout):
                return read_report(json.loads(await in_background(lambda: python_worker.report(call))))
        finally:
            for future in awaited:
                future.cancel()


async def _without_exit(work: Awaitable[Any]) -> Any:
    """`sys.exit()` in a task would end the whole loop."""
    try:
        return await work
    except SystemExit as error:
        raise RuntimeError(f"it called sys.exit({error.code!r})") from error
