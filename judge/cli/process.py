"""Sets the interpreter up for a command, and ends it. The Python API leaves all of this to its host."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn


@contextmanager
def command_process() -> Iterator[None]:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A console in a legacy code page must not crash on a customer's emoji.
            stream.reconfigure(errors="backslashreplace")
    # Where no run is under way to wind down, SIGTERM ends the command as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Imports and cases make many objects and little garbage. At the default of 700 they are rescanned all the time.
    gc.set_threshold(200_000)
    _skip_pydantic_plugins()
    ending: list[SystemExit] = []
    # The first to be registered runs last, after the threads have ended and every other handler has run.
    atexit.register(_skip_teardown, ending)
    try:
        yield
    except SystemExit as end:
        ending.append(end)
        raise


def exit_now(code: int) -> NoReturn:
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)


def _skip_teardown(ending: list[SystemExit]) -> None:
    """Freeing modules and a large run, object by object, is time lost. The traceback holds the run until now."""
    if ending and isinstance(code := ending[0].code, int):
        with suppress(OSError, ValueError):
            exit_now(code)


def _skip_pydantic_plugins() -> None:
    """Finding them reads every installed package. PYDANTIC_DISABLE_PLUGINS would reach the user's agent too."""
    with suppress(ImportError):
        from pydantic.plugin import _loader

        _loader._plugins = {}
