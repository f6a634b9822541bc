"""Runs a Python agent in a process of its own: `python_worker.py TARGET FOLDER [--mapped]`.

It may run under the agent's own interpreter, so it needs nothing but the standard library of Python 3.9.
Requests come as JSON lines on standard input, and each is answered by one marked line on standard output.
"""

from __future__ import annotations

import contextlib
import faulthandler
import importlib
import importlib.util
import json
import os
import sys
import time
import traceback
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING or __package__:
    from judge.agents import python_replies
else:
    import python_replies

MARK = b"judge-worker:"
"""Tells our lines from what a wrapper script or sitecustomize printed before we took the channel."""

_loops: list[Any] = []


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
        name = path.stem if path.stem not in sys.modules else f"{path.stem}_agent"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Cached bytecode would miss an edit of the same length made within a second.
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), module.__dict__)
    return module


def _load(target: str, folder: Path) -> Callable[[Any], Any]:
    source, _, name = target.rpartition(":")
    # Our own folder must go: its http.py would hide the standard library's.
    ours = Path(__file__).resolve().parent
    sys.path[:] = [str(folder), str(Path.cwd()), *(entry for entry in sys.path if Path(entry).resolve() != ours)]
    found = _import_file((folder / source).resolve()) if source.endswith(".py") else importlib.import_module(source)
    for part in name.split("."):
        found = getattr(found, part)
    if not callable(found):
        raise TypeError(f"{name} is not a function. Write one that takes the request, runs it and returns the result")
    return found  # type: ignore[no-any-return]


def _event_loop() -> Any:
    """One loop for all turns, since an async agent's clients are bound to the loop that first used them."""
    if not _loops:
        import asyncio

        _loops.append(asyncio.new_event_loop())
        asyncio.set_event_loop(_loops[0])
    return _loops[0]


def _answer(agent: Callable[[Any], Any], request: Any, is_mapped: bool) -> dict[str, Any]:
    message, waits = request["message"], []

    def wait(work: Awaitable[Any]) -> Any:
        loop, began = _event_loop(), time.perf_counter()
        done = loop.run_until_complete(work)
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


def _describe(error: BaseException) -> dict[str, Any]:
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


def _report(answers: IO[bytes], work: Callable[[], dict[str, Any]]) -> None:
    try:
        line = json.dumps(work(), default=python_replies.as_json)
    except python_replies.UnusableReturn as error:
        line = json.dumps({"unusable": str(error)})
    except BaseException as error:  # noqa: BLE001 - sys.exit() and KeyboardInterrupt in an agent are its faults too
        line = json.dumps({"fault": _describe(error)})
    answers.write(b"\n" + MARK + line.encode() + b"\n")
    answers.flush()


def main() -> None:
    target, folder, *flags = sys.argv[1:]
    del sys.argv[1:]
    requests, answers = _take_channel()
    faulthandler.enable()
    agents = []

    def load() -> dict[str, Any]:
        agents.append(_load(target, Path(folder)))
        return {}

    with contextlib.suppress(BrokenPipeError):
        _report(answers, load)
        while agents and (line := requests.readline()):
            _report(answers, lambda: _answer(agents[0], json.loads(line), "--mapped" in flags))


if __name__ == "__main__":
    main()
