"""The process that runs users' Python checks: a JSON request a line in, a status and a reason a line out.

It is run as a script and imports nothing of the package, so that it starts in milliseconds.
"""

import faulthandler
import importlib.util
import inspect
import json
import os
import sys
import traceback
from collections.abc import Awaitable, Callable
from functools import cache
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any


@cache
def _module(source: str) -> ModuleType:
    if not source.endswith(".py"):
        return importlib.import_module(source)
    path = Path(source)
    sys.path.insert(0, str(path.parent))
    name = f"{path.stem}_{len(sys.modules)}" if path.stem in sys.modules else path.stem
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError(f"{path.name} is not a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@cache
def _runner() -> Any:
    import asyncio

    # One loop for every call, as a client made by one call may be used by the next.
    return asyncio.Runner()


async def _awaited(outcome: Awaitable[object]) -> object:
    return await outcome


def _verdict(function: Callable[..., object], arguments: list[Any], file: str) -> tuple[str, str]:
    try:
        outcome = function(*arguments)
        if isinstance(outcome, Awaitable):
            outcome = _runner().run(_awaited(outcome))
    except AssertionError as failure:
        return "fail", str(failure) or f"an assertion failed{_line(failure, file)}"
    if outcome is True or outcome is None:
        return "pass", ""
    if outcome is False:
        return "fail", "returned False"
    if isinstance(outcome, str) and outcome.strip():
        return "fail", outcome
    return "error", f"returned {outcome!r:.60}. Return True or None to pass, and False or a reason to fail"


def _fit(function: Callable[..., object]) -> tuple[str, str]:
    try:
        inspect.signature(function).bind({}, {})
    except TypeError:
        return "error", "it must be a function of (reply, case)"
    return "pass", ""


def _line(error: BaseException, file: str) -> str:
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == file]
    return f" at line {lines[-1]}" if lines else ""


def _answer(request: dict[str, Any]) -> tuple[str, str]:
    try:
        function = attrgetter(request["function"])(_module(request["source"]))
        return _verdict(function, request["arguments"], request["source"]) if request["arguments"] else _fit(function)
    except BaseException as error:  # noqa: BLE001 - whatever the user's code raises, sys.exit too, is that check's error
        return "error", f"{type(error).__name__}{_line(error, request['source'])}: {error}"


def _serve(folder: str, seconds: float) -> None:
    sys.path.insert(0, folder)
    with (
        os.fdopen(os.dup(0), "rb") as requests,
        os.fdopen(os.dup(1), "wb", buffering=0) as answers,
        Path(os.devnull).open("r+b") as nowhere,
    ):
        # What a check prints goes to standard error, and what it reads is empty.
        os.dup2(2, 1)
        os.dup2(nowhere.fileno(), 0)
        for line in requests:
            # This watchdog needs no interpreter lock, so it ends a hang inside C code too.
            faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
            answer = _answer(json.loads(line))
            faulthandler.cancel_dump_traceback_later()
            answers.write(json.dumps(answer).encode() + b"\n")
    # A thread that a check left running must not keep this process alive.
    os._exit(0)


if __name__ == "__main__":
    _serve(sys.argv[1], float(sys.argv[2]))
