"""Keeps two processes from writing to one run."""

import errno
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from judge.core.errors import InputError


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """The system lets go of the lock when its holder dies, even by kill -9."""
    with ExitStack() as held:
        try:
            _acquire(folder / ".lock", held)
        except (BlockingIOError, TimeoutError):
            raise InputError(f"Run {folder.name} is still going in another process. Wait for it, or stop it.") from None
        yield


def _acquire(path: Path, held: ExitStack) -> None:
    # Every run locks, and filelock is slow to import, so it serves only where there is no flock.
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(held.enter_context(path.open("ab")), fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        except OSError as error:
            if error.errno != errno.ENOSYS:
                raise
        # Without flock, filelock would take the file that was just made for somebody's lock.
        path = path.with_name(".held")
    from filelock import FileLock

    held.enter_context(FileLock(path, timeout=0))
