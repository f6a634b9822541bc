"""Sets the interpreter up for a command, and ends it. The Python API leaves all of this to its host."""

import atexit
import gc
import io
import os
import signal
import sys
from typing import NoReturn


def prepare_process() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A console in a legacy code page must not crash on a customer's emoji.
            stream.reconfigure(errors="backslashreplace")
    # Where no run is under way to wind down, SIGTERM ends the command as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Imports and cases make many objects and little garbage. At the default of 700 they are rescanned all the time.
    gc.set_threshold(2_000_000)
    # Nor need they be scanned once more on the way out.
    atexit.register(gc.freeze)


def exit_now(code: int) -> NoReturn:
    """For an interrupted command, which must not wait for its threads."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)
