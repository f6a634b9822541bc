"""The cluster that `--cluster local` starts on this machine."""

import logging
import os
from collections.abc import Iterator
from contextlib import AsyncExitStack, ExitStack, contextmanager, suppress
from contextvars import ContextVar
from typing import Any

LOCAL = "local"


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
