"""The terminal, set up so that users' text is never read as markup."""

import sys

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from judge.core.display import inert
from judge.core.secrets import redact

STATUS_STYLES = {
    "pass": "green",
    "fail": "red",
    "incomplete": "yellow",
    "unsure": "yellow",
    "error": "magenta",
    "skipped": "yellow",
    "stale": "yellow",
}


def console(stderr: bool = False) -> Console:
    """Styled in a terminal. In a pipe or in CI it is plain text, and lines are not folded."""
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else 10_000
    return Console(file=stream, markup=False, highlight=False, emoji=False, width=width)


def styled(text: object, style: str = "") -> Text:
    """Any text that came from a user, an agent or a model goes through here on its way to the terminal."""
    return Text(inert(redact(str(text))), style)


def figures_table(first: str, *headers: str) -> Table:
    """Figures stand to the right, under their headers. A column with no header holds notes."""
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column(styled(first))
    for header in headers:
        table.add_column(styled(header), justify="right" if header else "left")
    return table


def facts_table() -> Table:
    """Each fact follows its label."""
    return Table.grid(Column(style="bold", no_wrap=True), Column(), padding=(0, 2))


def list_table() -> Table:
    """Three columns, indented."""
    return Table(*(Column(overflow="fold") for _ in range(3)), box=None, show_header=False, padding=(0, 0, 0, 2))


def print_table(out: Console, table: Table, title: Text | None = None) -> None:
    """After a blank line, and without the spaces that pad each row to the table's width."""
    out.print()
    if title is not None:
        out.print(title)
    for segments in out.render_lines(table, pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        out.print(line)
