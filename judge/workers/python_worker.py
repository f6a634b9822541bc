"""Runs a user's Python agent or checks, where a hang, an exit or a print can't harm the run: `python_worker.py FOLDER`.

It may run under the agent's own interpreter, so it needs nothing but the standard library of Python 3.9.
Jobs come as JSON lines on standard input, and each is answered by one marked line on standard output.
"""

from __future__ import annotations

import contextlib
import faulthandler
import functools
import importlib
import importlib.util
import json
import math
import os
import sys
import time
import traceback
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING or __package__:
    from judge.workers import python_replies
else:
    import python_replies

MARK = b"judge-worker:"
"""Tells our lines from what a wrapper script or sitecustomize printed before we took the channel."""

_EXIT_SECONDS = 5


def _take_channel() -> tuple[IO[bytes], IO[bytes]]:
    """From here on, the agent's prints go to standard error, and its reads find nothing."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)  # type: ignore[union-attr]
    return requests, answers


def _import_file(path: Path) -> Any:
    sys.path.insert(0, str(path.parent))
    if (path.parent / "__init__.py").exists() and path.parent.name.isidentifier():
        # As part of its package, so that its relative imports work.
        root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
        sys.path.append(str(root))
        name = ".".join(path.relative_to(root).with_suffix("").parts)
    else:
        name = path.stem if path.stem not in sys.modules else f"{path.stem}_{len(sys.modules)}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Cached bytecode would miss an edit of the same length made within a second.
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), module.__dict__)
    return module


@functools.cache
def _module(source: str, folder: Path) -> Any:
    return _import_file((folder / source).resolve()) if source.endswith(".py") else importlib.import_module(source)


def _load(target: str, folder: Path) -> Callable[..., Any]:
    source, _, name = target.rpartition(":")
    found = functools.reduce(getattr, name.split("."), _module(source, folder))
    if not callable(found):
        raise TypeError(f"{name} is not a function. Write one that takes the request, runs it and returns the result")
    return found  # type: ignore[no-any-return]


@functools.cache
def _waiter() -> python_replies.Wait:
    """One loop for all calls, since async clients are bound to the loop that first used them."""
    import asyncio

    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    return loop.run_until_complete


def load_check(check: Callable[..., Any], arguments: dict[str, Any]) -> dict[str, Any]:
    import inspect

    try:
        inspect.signature(check).bind({}, {}, **arguments)
    except TypeError as error:
        return {
            "status": "error",
            "reason": f"it must be a function of ({', '.join(['reply, case', *arguments])}): {error}",
        }
    return {"status": "pass"}


def run_check(
    check: Callable[..., Any], reply: Any, case: Any, arguments: dict[str, Any], wait: python_replies.Wait | None = None
) -> dict[str, Any]:
    try:
        outcome = check(reply, case, **arguments)
        if isinstance(outcome, Awaitable):
            outcome = (wait or _waiter())(outcome)
    except AssertionError as failure:
        place = describe_error(failure)["place"]
        outcome = str(failure).strip() or f"an assertion failed{f' at line {place[1]}' if place else ''}"
    outcome = _as_python(outcome)
    if outcome is True or outcome is None:
        return {"status": "pass"}
    if outcome is False or (isinstance(outcome, str) and outcome.strip()):
        return {"status": "fail", "reason": outcome or "returned False"}
    if isinstance(outcome, dict) and outcome.keys() <= {"pass", "score", "reason"}:
        passed, score = _as_python(outcome.get("pass")), _as_python(outcome.get("score"))
        if isinstance(passed, bool) and (score is None or (type(score) in (int, float) and math.isfinite(score))):
            reason = str(outcome.get("reason") or ("" if passed else "did not pass"))
            return {"status": "pass" if passed else "fail", "reason": reason, "score": score}
    remedy = 'Return True or None to pass, False or a reason to fail, or {"pass": True, "score": 0.8}'
    return {"status": "error", "reason": f"returned {outcome!r:.60}. {remedy}"}


def _as_python(value: Any) -> Any:
    """A comparison of numpy's numbers gives a boolean of its own."""
    return value.item() if getattr(value, "shape", None) == () else value


def answer(
    agent: Callable[[Any], Any], request: Any, is_mapped: bool, waiter: Callable[[], python_replies.Wait] = _waiter
) -> dict[str, Any]:
    message, waits = request["message"], []

    def wait(work: Awaitable[Any]) -> Any:
        finish, began = waiter(), time.perf_counter()
        done = finish(work)
        waits.append(time.perf_counter() - began)
        return done

    began = time.perf_counter()
    reply = agent(request)
    seconds = time.perf_counter() - began
    if isinstance(reply, Awaitable):
        reply = wait(reply)
    # A mapping is written against the object as it is.
    if not is_mapped:
        reply = python_replies.unwrapped(reply, message, wait)
    return {"reply": reply, "ms": round((seconds + sum(waits)) * 1000, 3)}


def describe_error(error: BaseException) -> dict[str, Any]:
    """The error, and the last line of the agent's own code that it passed through."""
    frames = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        frames.append((error.filename, error.lineno))
    library = (str(Path(os.__file__).parent), "<", __file__)
    outside = [frame for frame in frames if not frame[0].startswith(library)]
    own = [frame for frame in outside if "site-packages" not in frame[0]] or outside
    return {
        "type": type(error).__name__,
        "message": error.msg if isinstance(error, SyntaxError) else str(error)[:2000],
        "place": own[-1] if own else None,
        "trace": "".join(traceback.format_exception(type(error), error, error.__traceback__))[-20_000:],
    }


_JOBS: dict[str, Callable[..., dict[str, Any]]] = {
    "load": lambda agent: {},
    "answer": answer,
    "load_check": load_check,
    "check": run_check,
}


def _do(folder: Path, job: str, target: str, **arguments: Any) -> str:
    return report(lambda: _JOBS[job](_load(target, folder), **arguments))


def report(work: Callable[[], dict[str, Any]]) -> str:
    """What came of the user's code, as JSON."""
    try:
        return json.dumps(work(), default=python_replies.as_json)
    except python_replies.UnusableReturn as error:
        return json.dumps({"unusable": str(error)})
    except BaseException as error:  # noqa: BLE001 - sys.exit() and KeyboardInterrupt are the user's faults too
        return json.dumps({"fault": describe_error(error)})


def main() -> None:
    folder, ours = Path(sys.argv.pop()), Path(__file__).resolve().parent
    sys.path[:] = [str(folder), str(Path.cwd()), *(entry for entry in sys.path if Path(entry).resolve() != ours)]
    jobs, answers = _take_channel()
    faulthandler.enable()
    nowhere = os.open(os.devnull, os.O_WRONLY)
    with contextlib.suppress(BrokenPipeError):
        for job in map(json.loads, jobs):
            if seconds := job.pop("seconds", None):
                # This watchdog needs no interpreter lock, so it ends a hang inside C code too.
                faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
            line = _do(folder, **job)
            faulthandler.cancel_dump_traceback_later()
            answers.write(b"\n" + MARK + line.encode() + b"\n")
            answers.flush()
    # A thread that was left running must not keep this process alive.
    faulthandler.dump_traceback_later(_EXIT_SECONDS, exit=True, file=nowhere)


if __name__ == "__main__":
    main()
