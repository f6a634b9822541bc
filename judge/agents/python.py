"""A Python function as the agent. It runs in worker processes, so nothing that it does can harm the run."""

import asyncio
import json
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from judge.agents.base import AgentFault, Answer, Request, Send, TimedOut, Transport, timed
from judge.agents.processes import Child, Children, find_program
from judge.core.agent_settings import PythonSettings
from judge.core.display import excerpt
from judge.core.errors import InputError
from judge.core.golden_set import GoldenSet
from judge.core.secrets import redact
from judge.formats.files import display_path
from judge.llm.chat import ModelSource
from judge.workers import python_worker

# About what a new interpreter costs. A conversation that is over sooner is worth waiting for.
_PATIENCE_SECONDS = 0.03
# When our own event loop is busy, a fast agent looks slow, and more processes would make that worse.
_PATIENCE_WITH_FAST_AGENT_SECONDS = 0.5
_EXIT_GRACE_SECONDS = 1.0


class _WorkerPool:
    """Lends each conversation a worker process, and starts another only when waiting would be slower."""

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


class PythonTransport(Transport):
    def __init__(self, settings: PythonSettings, golden_set: GoldenSet, models: ModelSource) -> None:
        self._settings = settings
        folder = golden_set.folder
        self._target = _checked_target(settings.python, folder)
        self._is_mapped = bool(settings.mapping and settings.mapping.text)
        self._command = [_interpreter(settings, folder), python_worker.__file__, str(folder.absolute())]
        self._children = Children(None, settings.env)
        self._pool = _WorkerPool(self._start_worker)

    async def start(self) -> None:
        try:
            self._pool.add(await self._start_worker())
        except AgentFault as fault:
            error = InputError(redact(f"agent.python: {fault}"))
            if fault.trace:
                error.add_note(redact(fault.trace))
            raise error from None

    async def _start_worker(self) -> Child:
        worker = await self._children.spawn(self._command)
        limit = self._settings.startup_timeout
        try:
            message = await _ask(worker, {"job": "load", "target": self._target}, limit)
        except TimedOut as fault:
            raise AgentFault(
                f"importing the agent took over {limit:g} s (agent.startup_timeout)", fault.trace
            ) from None
        except AgentFault as fault:
            raise AgentFault(f"{fault}, while it was being imported", fault.trace) from None
        if fault_report := message.get("fault"):
            missing = fault_report["type"] == "ModuleNotFoundError"
            remedy = " If the agent has an environment of its own, name its Python in agent.interpreter." * missing
            raise AgentFault(
                f"{self._settings.python} can't be loaded: {_summary(fault_report)}.{remedy}", fault_report["trace"]
            )
        return worker

    @asynccontextmanager
    async def session(self) -> AsyncIterator[Send]:
        # One worker has the whole conversation, so an agent may keep its state in memory.
        async with self._pool.worker() as worker:
            yield partial(self._send, worker)

    async def _send(self, worker: Child, request: Request) -> Answer:
        worker.take_stderr()
        job = {"job": "answer", "target": self._target, "request": request, "is_mapped": self._is_mapped}
        answer = read_report(await _ask(worker, job, self._settings.timeout), worker.take_stderr())
        self._pool.note_turn(answer.latency_ms / 1000)
        return answer

    async def close(self) -> None:
        await self._pool.close()
        await self._children.close(_EXIT_GRACE_SECONDS)

    def warnings(self) -> list[str]:
        if self._pool.refusal is None:
            return []
        return [redact(f"A further process for the agent failed to start, so fewer were used: {self._pool.refusal}")]


def read_report(report: dict[str, Any], printed: str = "") -> Answer:
    if fault := report.get("fault"):
        raise AgentFault(f"the agent raised {_summary(fault)}", printed + fault["trace"])
    if reason := report.get("unusable"):
        raise AgentFault(f"the agent's reply can't be read: {excerpt(redact(reason), 500)}")
    return Answer(report["reply"], report["ms"])


async def _ask(worker: Child, job: dict[str, Any], seconds: float) -> dict[str, Any]:
    """A worker that gives no answer is killed, since its late answer would pass for the next one."""
    worker.write(json.dumps(job).encode() + b"\n")
    try:
        async with timed(seconds):
            while (line := await worker.read_line()) is not None:
                if line.startswith(python_worker.MARK):
                    return _decode(line.removeprefix(python_worker.MARK))
    except (AgentFault, asyncio.CancelledError) as error:
        worker.kill()
        if isinstance(error, AgentFault):
            error.trace = worker.take_stderr() or None
        raise
    raise worker.death()


def _decode(line: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(line))
    except (ValueError, RecursionError):
        raise AgentFault("the agent's reply can't be read as JSON") from None


def _summary(fault: dict[str, Any]) -> str:
    message = excerpt(redact(fault["message"]).partition("Traceback (most recent")[0], 300)
    place = " ({}:{})".format(display_path(Path(fault["place"][0])), fault["place"][1]) if fault["place"] else ""
    return f"{fault['type']}{': ' if message else ''}{message}{place}"


def _checked_target(target: str, folder: Path) -> str:
    source, _, function = target.strip().rpartition(":")
    is_file = source.endswith(".py")
    if not _is_dotted_name(function) or not (is_file or _is_dotted_name(source)):
        raise InputError(f'agent.python: write "{target}" as file.py:function or package.module:function.')
    if is_file and not (folder / source).is_file():
        raise InputError(f"agent.python: there is no file {display_path(folder / source)}. Paths start at the set.")
    return f"{source}:{function}"


def _is_dotted_name(text: str) -> bool:
    return all(part.isidentifier() for part in text.split("."))


def _interpreter(settings: PythonSettings, folder: Path) -> str:
    if settings.interpreter is None:
        return sys.executable
    if found := find_program(settings.interpreter, folder, settings.env):
        return found
    raise InputError(
        f'agent.interpreter: there is no program "{settings.interpreter}". '
        "Give a path from the set's folder, such as ../../.venv/bin/python."
    )
