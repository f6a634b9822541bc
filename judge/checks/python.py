"""Users' own checks. They run in a process apart, where a hang, an exit or a print can't harm the run."""

import json
import subprocess
import sys
import threading
import time
import weakref
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from judge.checks.scope import Scope, UndecidedError
from judge.core.conversation import Exchange
from judge.core.display import excerpt
from judge.core.secrets import redact
from judge.workers import python_worker

TIME_LIMIT_SECONDS = 30.0
_MOST_HANGS_IN_A_ROW = 3


class _Worker:
    def __init__(self, folder: Path) -> None:
        command = [sys.executable, "-B", "-u", python_worker.__file__, str(folder)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.stop = weakref.finalize(self, _stop, self._process)

    def ask(self, job: dict[str, Any]) -> dict[str, Any] | None:
        """None when the process has ended."""
        jobs, answers = self._process.stdin, self._process.stdout
        assert jobs is not None and answers is not None
        with suppress(OSError):
            jobs.write(json.dumps(job | {"seconds": TIME_LIMIT_SECONDS}, default=str).encode() + b"\n")
            jobs.flush()
            for line in answers:
                if line.startswith(python_worker.MARK):
                    return dict(json.loads(line.removeprefix(python_worker.MARK)))
        return None


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:
        process.kill()


class PythonChecks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._worker: _Worker | None = None
        self._lock = threading.Lock()
        self._hangs: Counter[str] = Counter()

    def problem(self, target: str) -> str | None:
        """Why `file.py:function` can't be loaded."""
        status, reason = self._call(target, {"job": "load_check"})
        return None if status == "pass" else f'the Python check "{target}" can\'t be loaded: {reason}'

    def __call__(self, targets: Sequence[str], scope: Scope) -> str | None:
        turns = [_as_dict(exchange) for exchange in scope.exchanges]
        job = {"job": "check", "reply": turns[-1] | {"turns": turns}, "case": scope.case.model_dump(mode="json")}
        reasons: dict[str, list[str]] = {"pass": [], "fail": [], "error": []}
        for target in targets:
            status, reason = self._call(target, job)
            reasons[status].append(f"{target}: {reason}")
        if reasons["error"] and not reasons["fail"]:
            raise UndecidedError("; ".join(reasons["error"]))
        return "; ".join(reasons["fail"] + reasons["error"]) or None

    def _call(self, target: str, job: dict[str, Any]) -> tuple[str, str]:
        if self._hangs[target] >= _MOST_HANGS_IN_A_ROW:
            return "error", f"not run, as it hung {_MOST_HANGS_IN_A_ROW} times in a row"
        with self._lock:
            self._worker = self._worker or _Worker(self._folder)
            started = time.monotonic()
            answer = self._worker.ask(job | {"target": target})
            if answer is not None:
                self._hangs[target] = 0
                reason = _describe(answer["fault"], target) if "fault" in answer else answer.get("reason", "")
                return answer.get("status", "error"), excerpt(redact(reason), 500)
            self._worker.stop()
            self._worker = None
            if time.monotonic() - started < TIME_LIMIT_SECONDS:
                return "error", "it ended its own process"
            self._hangs[target] += 1
            return "error", f"no answer within {TIME_LIMIT_SECONDS:g} s"


def _describe(fault: dict[str, Any], target: str) -> str:
    file, line = fault["place"] or ("", None)
    elsewhere = "" if Path(file).name in target else f" of {Path(file).name}"
    return f"{fault['type']}{f' at line {line}{elsewhere}' if line else ''}: {fault['message']}"


def _as_dict(exchange: Exchange) -> dict[str, Any]:
    reply = exchange.reply.model_dump()
    return reply | {
        "retrieved": reply["retrieved"] or (),
        "latency_ms": exchange.latency_ms,
        "message": exchange.message,
    }
