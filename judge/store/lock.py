"""Keeps two processes from writing to one run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from judge.core.errors import InputError


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """The system lets go of the lock when its holder dies, even by kill -9."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Run {folder.name} is still going in another process. Wait for it, or stop it.") from None
    try:
        yield
    finally:
        lock.release()
