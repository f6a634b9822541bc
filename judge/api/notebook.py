"""What a notebook shows: summaries as HTML, and the progress of long work."""

import io
import sys
import time
from collections.abc import Callable
from decimal import Decimal

from rich.console import Console
from rich.terminal_theme import TerminalTheme

from judge.core.display import inert, usd
from judge.runs.lanes import Observer

_COLUMNS = 110
_SECONDS_BETWEEN_UPDATES = 0.5
_BAR = 24
# Black, red, green, yellow, blue, magenta and cyan, in tones that show on a light and on a dark page.
_COLOURS = [(0, 0, 0), (232, 80, 72), (40, 160, 70), (190, 135, 0), (70, 130, 230), (190, 90, 210), (20, 150, 160)]
_THEME = TerminalTheme((255, 255, 255), (0, 0, 0), [*_COLOURS, (160, 160, 160)])
_FRAME = '<pre style="font-family:monospace;line-height:1.35;white-space:pre;overflow-x:auto">{code}</pre>'


def as_html(show: Callable[[Console], None]) -> str:
    """What a terminal would show. It has no script, so it survives in a saved notebook."""
    out = Console(
        file=io.StringIO(),
        record=True,
        force_terminal=True,
        force_jupyter=False,
        width=_COLUMNS,
        markup=False,
        highlight=False,
        emoji=False,
    )
    show(out)
    return out.export_html(theme=_THEME, inline_styles=True, code_format=_FRAME)


def notebook_observer() -> Observer:
    """Silent outside a notebook, as a library should be."""
    return _ProgressLine() if "ipykernel" in sys.modules else Observer()


class _ProgressLine(Observer):
    """A line that rewrites itself, which needs no widget. Work that is over at once shows none."""

    shows_progress = True
    _line = ""

    def note(self, message: str) -> None:
        print(inert(message))

    def begin(self, stage: str, total: int, budget: Decimal | None) -> None:
        self._stage, self._total, self._budget = stage, total, budget
        self._done, self._spent, self._shown_at = 0, Decimal(0), time.monotonic()

    def advance(self, spent: Decimal) -> None:
        self._done, self._spent = self._done + 1, spent
        if time.monotonic() - self._shown_at >= _SECONDS_BETWEEN_UPDATES:
            self._show()

    def end(self) -> None:
        if self._line:
            self._show()
            print()
            self._line = ""

    def _show(self) -> None:
        bar = ("█" * (_BAR * self._done // max(self._total, self._done))).ljust(_BAR, "░")
        money = "" if self._budget is None else f"  {usd(self._spent)} of {usd(self._budget)}"
        self._line = f"{self._stage} {bar} {self._done:,} of {self._total:,}{money}".ljust(len(self._line))
        print(f"\r{self._line}", end="", flush=True)
        self._shown_at = time.monotonic()
