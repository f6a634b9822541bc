"""Users' own checks. Those in files run in a process apart, where a hang, an exit or a print can't harm the run."""

import asyncio
import json
import subprocess
import sys
import threading
import time
import weakref
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from judge.checks.actions import describe_call
from judge.checks.scope import Scope
from judge.core.conversation import Exchange
from judge.core.display import excerpt
from judge.core.expect import IN_CODE, ExpectedAction, FunctionCall, PythonCheck, as_call
from judge.core.grade import FunctionOutcome, Grade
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
    def __init__(self, folder: Path, given: Mapping[str, Callable[..., object]]) -> None:
        """`given` are functions of this process, by the names that cases have for them."""
        self._folder, self._given = folder.resolve(), given
        self._worker: _Worker | None = None
        self._lock = threading.Lock()
        self._hangs: Counter[str] = Counter()

    def problem(self, check: FunctionCall) -> str | None:
        """Why it can't be loaded."""
        outcome, reason = self._call(check, "load_check")
        return None if outcome.status == "pass" else f'the Python check "{outcome.name}" can\'t be loaded: {reason}'

    def __call__(self, checks: Sequence[PythonCheck], scope: Scope) -> Grade:
        turns = [_as_dict(exchange) for exchange in scope.exchanges]
        reply, case = turns[-1] | {"turns": turns}, scope.case.model_dump(mode="json")
        said = [self._call(as_call(check), "check", reply=reply, case=case) for check in checks]
        worst_first = sorted(said, key=lambda one: ("fail", "error", "pass").index(one[0].status))
        status = worst_first[0][0].status
        reasons = [
            f"{outcome.name}: {reason}"
            for outcome, reason in worst_first
            if reason and (outcome.status != "pass" or status == "pass")
        ]
        return Grade("python", "check", status, "; ".join(reasons), functions=tuple(outcome for outcome, _ in said))

    def _call(self, check: FunctionCall, job: str, **seen: Any) -> tuple[FunctionOutcome, str]:
        target, inputs = check.function, {"arguments": check.arguments, **seen}
        with self._lock:
            answer = (
                self._ask_here(target, job, inputs) if target.startswith(IN_CODE) else self._ask(target, job, inputs)
            )
        reason = _describe(answer["fault"], target) if "fault" in answer else answer.get("reason", "")
        if (score := answer.get("score")) is not None:
            reason = f"{reason} (score {score:g})" if reason else f"score {score:g}"
        name = describe_call(ExpectedAction(name=target.removeprefix(f"{IN_CODE}:"), arguments=check.arguments))
        return FunctionOutcome(name, answer.get("status", "error"), score), excerpt(redact(reason), 500)

    def _ask(self, target: str, job: str, inputs: dict[str, Any]) -> dict[str, Any]:
        if self._hangs[target] >= _MOST_HANGS_IN_A_ROW:
            return {"reason": f"not run, as it hung {_MOST_HANGS_IN_A_ROW} times in a row"}
        self._worker = self._worker or _Worker(self._folder)
        started = time.monotonic()
        if (answer := self._worker.ask({"job": job, "target": target, **inputs})) is not None:
            self._hangs[target] = 0
            return answer
        self._worker.stop()
        self._worker = None
        if time.monotonic() - started < TIME_LIMIT_SECONDS:
            return {"reason": "it ended its own process"}
        self._hangs[target] += 1
        return {"reason": f"no answer within {TIME_LIMIT_SECONDS:g} s"}

    def _ask_here(self, target: str, job: str, inputs: dict[str, Any]) -> dict[str, Any]:
        if target not in self._given:
            return {"reason": "it was a function of the program that called judge.run, and only that program has it"}
        # A copy of its own, and in the types that a check in a file gets.
        inputs = json.loads(json.dumps(inputs, default=str))
        try:
            if job == "load_check":
                return python_worker.load_check(self._given[target], **inputs)
            return python_worker.run_check(self._given[target], **inputs, wait=_wait_in_thread)
        except (Exception, SystemExit) as error:  # noqa: BLE001 - whatever the user's code raises is that check's error
            return {"fault": python_worker.describe_error(error)}


def _wait_in_thread(work: Awaitable[Any]) -> Any:
    """This thread may have an event loop running already."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, asyncio.wait_for(work, TIME_LIMIT_SECONDS)).result()


def _describe(fault: dict[str, Any], target: str) -> str:
    file, line = fault["place"] or ("", None)
    elsewhere = "" if Path(file).name in target or target.startswith(IN_CODE) else f" of {Path(file).name}"
    return f"{fault['type']}{f' at line {line}{elsewhere}' if line else ''}: {fault['message']}"


def _as_dict(exchange: Exchange) -> dict[str, Any]:
    reply = exchange.reply.model_dump()
    return reply | {
        "retrieved": reply["retrieved"] or (),
        "latency_ms": exchange.latency_ms,
        "message": exchange.message,
    }
