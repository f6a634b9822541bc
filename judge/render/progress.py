"""Progress and live spend on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import TYPE_CHECKING

from judge.core.display import inert, usd
from judge.render.console import console
from judge.runs.lanes import Observer

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_SECONDS_BETWEEN_LOG_LINES = 15


def terminal_observer() -> Observer:
    return _Bar() if sys.stderr.isatty() else _Log()


@contextmanager
def counted_stage(stage: str, total: int) -> Iterator[Callable[[], None]]:
    """For work that costs nothing. Gives the function to call after each step."""
    observer = terminal_observer()
    observer.begin(stage, total, None)
    try:
        yield lambda: observer.advance(Decimal(0))
    finally:
        observer.end()


class _Log(Observer):
    """For CI: a plain line now and then."""

    shows_progress = True

    def __init__(self) -> None:
        self._said: set[str] = set()

    def note(self, message: str) -> None:
        # A command of several runs would say the same of each.
        if message not in self._said:
            self._said.add(message)
            print(inert(message), file=sys.stderr)

    def begin(self, stage: str, total: int, budget: Decimal | None) -> None:
        self._stage, self._total, self._budget = stage, total, budget
        self._done, self._last_said = 0, time.monotonic()

    def advance(self, spent: Decimal) -> None:
        self._done += 1
        if time.monotonic() - self._last_said >= _SECONDS_BETWEEN_LOG_LINES:
            self._last_said = time.monotonic()
            print(f"{self._stage}: {self._done:,} of {self._total:,}  {self._money(spent)}".rstrip(), file=sys.stderr)

    def _money(self, spent: Decimal) -> str:
        return "" if self._budget is None else f"{usd(spent)} of {usd(self._budget)}"


class _Bar(_Log):
    _bar: "tuple[Progress, TaskID] | None" = None

    def begin(self, stage: str, total: int, budget: Decimal | None) -> None:
        super().begin(stage, total, budget)
        # The bar waits for the first step, as a model's download may want the line for a bar of its own.
        print(f"{stage}…", end="\r", file=sys.stderr, flush=True)

    def advance(self, spent: Decimal) -> None:
        self._bar = self._bar or self._start()
        bar, task = self._bar
        bar.update(task, advance=1, money=self._money(spent))

    def end(self) -> None:
        if self._bar:
            self._bar[0].stop()
            self._bar = None
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def _start(self) -> "tuple[Progress, TaskID]":
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

        columns = (
            "{task.description}",
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
            "{task.fields[money]}",
        )
        bar = Progress(*columns, console=console(stderr=True), transient=True, redirect_stdout=False)
        task = bar.add_task(self._stage, total=self._total, money="")
        bar.start()
        return bar, task
