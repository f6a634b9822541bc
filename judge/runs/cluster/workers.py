"""The connection to a Dask cluster, or a local one: who is alive, and one call to one worker, at most once."""

import asyncio
import logging
import os
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import AsyncExitStack, ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from typing import Any

from judge.core.errors import IncompleteError, InputError
from judge.llm.faults import ProviderFault
from judge.runs.cluster.station import MISDELIVERED, Shipment, perform

LOCAL = "local"
CONNECT_SECONDS = 15.0
WAIT_FOR_A_WORKER_SECONDS = 30.0
_ROLL_CALL_SECONDS = 0.5
_CLOSE_SECONDS = 5.0
Preparation = tuple[str, str, tuple[Any, ...]]
"""A name, and the method and arguments that get a worker ready for something."""


class _Shared:
    """Each run has an event loop of its own, so a cluster that outlives one has its scheduler on another thread."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._cluster: Any = None

    def address(self) -> str:
        from distributed import LocalCluster

        if self._cluster is None:
            self._cluster = self._cleanup.enter_context(LocalCluster(**_settings()))
        return str(self._cluster.scheduler_address)


_shared: ContextVar[_Shared | None] = ContextVar("shared", default=None)


class WorkerLost(Exception):
    """The worker died or was cut off. The call may have been carried out, in whole or in part."""


@dataclass(slots=True)
class Worker:
    address: str
    id: str
    calls: int = 0
    gone: asyncio.Event = field(default_factory=asyncio.Event)
    setups: dict[str, "asyncio.Task[Any]"] = field(default_factory=dict)


class Workers:
    def __init__(self, address: str) -> None:
        if find_spec("distributed") is None:
            raise InputError('--cluster needs Dask. In judge\'s checkout, run: pip install ".[cluster]"')
        self.address = address
        self.lost = 0
        self.unfit: dict[str, str] = {}
        """Workers that joined late and lack something, each with what it said."""
        self._session = uuid.uuid4().hex
        self._alive: dict[str, Worker] = {}
        self._last_seen = time.monotonic()
        self._cleanup = AsyncExitStack()
        self._client: Any = None

    async def connect(self, shipment: Shipment) -> None:
        from distributed import Client

        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self._opening: Preparation = ("open", "open", (shipment,))
        target = await local_address(self._cleanup) if self.address == LOCAL else self.address
        try:
            client = Client(target, asynchronous=True, timeout=CONNECT_SECONDS, set_as_default=False)
            self._client = await self._cleanup.enter_async_context(client)
        except (OSError, ValueError) as error:
            remedy = "Give its scheduler's address, such as tcp://HOST:8786, or local"
            raise InputError(f'No Dask cluster answers at "{self.address}" ({error}). {remedy}.') from error
        if self.address == LOCAL and hasattr(os, "setsid"):
            await self._client.run(leave_terminal)
        self._last_seen = time.monotonic()
        await self._call_roll()
        self._cleanup.callback(asyncio.create_task(self._watch()).cancel)

    async def release(self) -> list[str]:
        """End the run's station on every worker. Returns their agents' warnings."""
        opened = [worker for worker in self._alive.values() if worker.setups.pop("open", None)]
        closing = (asyncio.wait_for(self.call(worker, "close"), _CLOSE_SECONDS) for worker in opened)
        found = await asyncio.gather(*closing, return_exceptions=True)
        return [warning for warnings in found if isinstance(warnings, list) for warning in warnings]

    async def disconnect(self) -> None:
        await self.release()
        with suppress(OSError):
            await self._cleanup.aclose()

    async def prepare_all(self, *setups: Preparation) -> None:
        """Raises `InputError` if any worker refuses, so that a bad set-up is found before anything is spent."""
        await self._wait_for_any()
        outcomes = await asyncio.gather(
            *(self._prepare(w, setups) for w in self._alive.values()), return_exceptions=True
        )
        if error := next((found for found in outcomes if found and not isinstance(found, WorkerLost)), None):
            raise error

    async def call_any(self, setups: tuple[Preparation, ...], method: str, *arguments: Any) -> Any:
        """On the worker with the fewest calls. Raises `IncompleteError`, with nothing sent, when none is left."""
        while True:
            await self._wait_for_any()
            worker = min(self._usable(), key=lambda worker: worker.calls)
            worker.calls += 1
            try:
                try:
                    await self._prepare(worker, setups)
                except WorkerLost:
                    continue
                except InputError as error:
                    self.unfit[worker.id] = str(error)
                    continue
                return await self.call(worker, method, *arguments)
            finally:
                worker.calls -= 1

    async def call(self, worker: Worker, method: str, *arguments: Any) -> Any:
        status, value = await self._run_pinned(worker, method, arguments)
        if status == "fault":
            raise ProviderFault(*value)
        if status == "refused":
            is_input, message = value
            raise (InputError if is_input else IncompleteError)(f"On the worker {worker.address}: {message}")
        return value

    async def _prepare(self, worker: Worker, setups: tuple[Preparation, ...]) -> None:
        for name, method, arguments in (self._opening, *setups):
            if name not in worker.setups:
                worker.setups[name] = asyncio.create_task(self.call(worker, method, *arguments))
            await asyncio.shield(worker.setups[name])
        if worker.gone.is_set():
            raise WorkerLost

    async def _run_pinned(self, worker: Worker, method: str, arguments: tuple[Any, ...]) -> tuple[str, Any]:
        from distributed import KilledWorker

        async def result() -> tuple[str, Any]:
            # Bound beforehand, as Dask would search arguments for tasks of its own.
            task = partial(perform, worker.id, self._session, method, arguments)
            key = f"judge-{method}-{uuid.uuid4().hex}"
            outcome: tuple[str, Any] = await self._client.submit(task, key=key, workers=[worker.address], retries=0)
            return outcome

        running, gone = asyncio.create_task(result()), asyncio.create_task(worker.gone.wait())
        try:
            await asyncio.wait((running, gone), return_when=asyncio.FIRST_COMPLETED)
            with suppress(KilledWorker, OSError, CancelledError):
                if running.done() and not running.cancelled() and running.result()[0] != MISDELIVERED:
                    return running.result()
        finally:
            running.cancel()
            gone.cancel()
        self._strike_off(worker)
        raise WorkerLost(f"the worker {worker.address} was lost")

    def _usable(self) -> list[Worker]:
        return [worker for worker in self._alive.values() if worker.id not in self.unfit]

    async def _wait_for_any(self) -> None:
        while not self._usable():
            if self._alive:
                raise IncompleteError(next(reversed(self.unfit.values())))
            if time.monotonic() - self._last_seen > WAIT_FOR_A_WORKER_SECONDS:
                raise IncompleteError(f"The cluster at {self.address} has no worker. Start one.")
            await asyncio.sleep(_ROLL_CALL_SECONDS / 5)

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_ROLL_CALL_SECONDS)
            await self._call_roll()

    async def _call_roll(self) -> None:
        present = await self._identities()
        for worker in [worker for worker in self._alive.values() if present.get(worker.address) != worker.id]:
            self._strike_off(worker)
        for address, identity in present.items():
            self._alive.setdefault(address, Worker(address, identity))
        if self._alive:
            self._last_seen = time.monotonic()

    async def _identities(self) -> dict[str, str]:
        """Each worker's process id by address. A scheduler that does not answer has none."""
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                identities: dict[str, str] = await self._client.run_on_scheduler(_ask_scheduler())
        except (OSError, AttributeError):
            return {}
        return identities

    def _strike_off(self, worker: Worker) -> None:
        if not worker.gone.is_set():
            self.lost += 1
            worker.gone.set()
            del self._alive[worker.address]


@contextmanager
def one_local_cluster() -> Iterator[None]:
    """The runs inside share one local cluster, which starts when the first of them needs it."""
    with ExitStack() as cleanup:
        cleanup.callback(_shared.reset, _shared.set(_Shared(cleanup)))
        yield


async def local_address(cleanup: AsyncExitStack) -> str:
    """Of the shared cluster, else of a new one that `cleanup` ends."""
    import asyncio

    from distributed import LocalCluster

    if shared := _shared.get():
        return await asyncio.to_thread(shared.address)
    cluster = await cleanup.enter_async_context(LocalCluster(asynchronous=True, **_settings()))
    return str(cluster.scheduler_address)


def leave_terminal() -> None:
    """Run on a worker, or Ctrl-C would kill it before its calls could finish."""
    # It is refused to a worker that has left already.
    with suppress(PermissionError):
        os.setsid()


def _settings() -> dict[str, Any]:
    sizes = {"n_workers": os.cpu_count(), "threads_per_worker": 1, "memory_limit": 0}
    return sizes | {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}


def _ask_scheduler() -> Callable[[Any], dict[str, str]]:
    # A lambda is sent whole, so the scheduler needs no judge of its own.
    return lambda dask_scheduler: {address: state.server_id for address, state in dask_scheduler.workers.items()}
