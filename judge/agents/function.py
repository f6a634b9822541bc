"""A callable of this process as the agent, such as a notebook's. It keeps its closure, its globals and its clients."""

import asyncio
import json
import time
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
        loop, awaited, queued = asyncio.get_running_loop(), list[Future[Any]](), list[float]()

        def wait(work: Awaitable[Any]) -> Any:
            began = time.perf_counter()
            awaited.append(asyncio.run_coroutine_threadsafe(_with_seconds(work), loop))
            done, seconds = awaited[-1].result()
            queued.append(time.perf_counter() - began - seconds)
            return done

        def call() -> dict[str, Any]:
            # A copy, so that the agent can't change the case.
            own = json.loads(json.dumps(request))
            answer = python_worker.answer(self._settings.function, own, self._is_mapped, lambda: wait)
            # Waiting for our event loop is not the agent's time.
            return answer | {"ms": round(answer["ms"] - 1000 * sum(queued), 3)}

        try:
            async with timed(self._settings.timeout):
                return read_report(json.loads(await in_background(lambda: python_worker.report(call))))
        finally:
            for future in awaited:
                future.cancel()


async def _with_seconds(work: Awaitable[Any]) -> tuple[Any, float]:
    began = time.perf_counter()
    try:
        return await work, time.perf_counter() - began
    except SystemExit as error:
        # In a task, it would end the whole loop.
        raise RuntimeError(f"it called sys.exit({error.code!r})") from error
