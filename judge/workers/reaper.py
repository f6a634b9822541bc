"""Kills the agents' process groups when the process that started them dies, however it dies.

Run as a script. Standard input has a line `+ID` for each group that begins, and `-ID` for each that ends.
"""

import contextlib
import os
import signal
import sys

if __name__ == "__main__" and sys.platform != "win32":
    groups = set()
    for line in sys.stdin:
        if line.startswith("+"):
            groups.add(int(line[1:]))
        else:
            groups.discard(int(line[1:]))
    for group in groups:
        with contextlib.suppress(OSError):
            os.killpg(group, signal.SIGKILL)
