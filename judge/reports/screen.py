"""Lines and tables that rich styles in a terminal. Elsewhere they are plain text, which spares a run its import."""

import os
import sys
from collections.abc import Iterator
from itertools import zip_longest
from typing import TYPE_CHECKING, Literal, NamedTuple
from unicodedata import combining, east_asian_width

from judge.core.inert import inert
from judge.core.secrets import redact

if TYPE_CHECKING:
    from rich.table import Table
    from rich.text import Text

STATUS_STYLES = {
    "pass": "green",
    "fail": "red",
    "incomplete": "yellow",
    "unsure": "yellow",
    "error": "magenta",
    "skipped": "yellow",
    "stale": "yellow",
}

_GAP = "  "
_RICH_SWITCHES = ("FORCE_COLOR", "TTY_COMPATIBLE")

Line = tuple[tuple[str, str], ...]
"""Pieces of text, each with its style. Join lines with `+`."""


def line(text: object, style: str = "") -> Line:
    """Any text that came from a user, an agent or a model goes through here on its way to the screen."""
    return ((inert(redact(str(text))), style),)


class Grid(NamedTuple):
    """Figures stand to the right under their headers, facts follow their labels, and a list is indented."""

    kind: Literal["figures", "facts", "list"]
    rows: list[tuple[Line, ...]]
    headers: tuple[str, ...] = ()

    def add_row(self, *cells: Line | str) -> None:
        self.rows.append(tuple(line(cell) if isinstance(cell, str) else cell for cell in cells))

    def is_to_the_right(self, column: int) -> bool:
        return 0 < column < len(self.headers) and bool(self.headers[column])


def figures_table(*headers: str) -> Grid:
    return Grid("figures", [], headers)


def facts_table() -> Grid:
    return Grid("facts", [])


def list_table() -> Grid:
    return Grid("list", [])


class Screen:
    """Standard output."""

    def __init__(self) -> None:
        self._console = None
        if sys.stdout.isatty() or any(map(os.environ.get, _RICH_SWITCHES)):
            from judge.reports.console import console

            self._console = console()
        self.is_terminal = self._console is not None and self._console.is_terminal
        self.width = self._console.width if self._console else sys.maxsize

    def print(self, text: Line = ()) -> None:
        if self._console:
            self._console.print(_rich_text(text))
        else:
            print(_plain(text), flush=True)

    def print_table(self, grid: Grid, title: Line | None = None) -> None:
        """After a blank line."""
        if self._console:
            from judge.reports.console import print_table

            print_table(self._console, _rich_table(grid), _rich_text(title) if title else None)
        else:
            print("", *([_plain(title)] if title else ()), *_plain_rows(grid), sep="\n", flush=True)


def _plain(text: Line) -> str:
    return "".join(piece for piece, _ in text).expandtabs()


def _plain_rows(grid: Grid) -> Iterator[str]:
    rows = [tuple(map(line, grid.headers)), *grid.rows] if grid.headers else grid.rows
    # A cell of several lines makes as many rows.
    lines = [cells for row in rows for cells in zip_longest(*(_plain(cell).split("\n") for cell in row), fillvalue="")]
    widths = [max(map(_width, column)) for column in zip_longest(*lines, fillvalue="")]
    for cells in lines:
        padded = (_padded(cell, widths[n], grid.is_to_the_right(n)) for n, cell in enumerate(cells))
        yield (_GAP * (grid.kind == "list") + _GAP.join(padded)).rstrip()


def _padded(cell: str, width: int, is_to_the_right: bool) -> str:
    room = " " * (width - _width(cell))
    return room + cell if is_to_the_right else cell + room


def _width(text: str) -> int:
    """In a terminal's columns."""
    if text.isascii():
        return len(text)
    return sum(0 if combining(character) else 1 + (east_asian_width(character) in "WF") for character in text)


def _rich_text(text: Line) -> "Text":
    from rich.text import Text

    return Text.assemble(*text)


def _rich_table(grid: Grid) -> "Table":
    from rich.table import Table

    if grid.kind == "figures":
        table = Table(box=None, pad_edge=False, header_style="dim")
        for number, header in enumerate(grid.headers):
            table.add_column(_rich_text(line(header)), justify="right" if grid.is_to_the_right(number) else "left")
    elif grid.kind == "facts":
        table = Table.grid(padding=(0, 2))
        table.add_column(style="bold", no_wrap=True)
        table.add_column()
    else:
        table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
        for _ in range(3):
            table.add_column(overflow="fold")
    for row in grid.rows:
        table.add_row(*map(_rich_text, row))
    return table
