"""Keeps two processes from doing the same work. The system lets go of a lock when its holder dies, even by kill -9."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def locked(path: Path, when_held: Callable[[], None]) -> Iterator[None]:
    """If another process has the lock, calls `when_held`, and then waits unless that raises."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        when_held()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
