"""The terminal, set up so that users' text is never read as markup."""

import sys

from rich.console import Console
from rich.segment import Segments
from rich.table import Table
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
    "better": "green",
    "worse": "red",
    "cannot_tell": "yellow",
}


def console(stderr: bool = False) -> Console:
    """Styled in a terminal. In a pipe or in CI it is plain text, and lines are not folded."""
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else 10_000
    return Console(file=stream, markup=False, highlight=False, emoji=False, width=width)


def plain(text: object) -> str:
    """Without secrets or control characters."""
    return inert(redact(str(text)))


def styled(text: object, style: str = "") -> Text:
    """Any text that came from a user, an agent or a model goes through here on its way to the terminal."""
    return Text(plain(text), style)


def print_table(out: Console, table: Table, title: Text | None = None) -> None:
    """After a blank line, and without the spaces that pad each row to the table's width."""
    out.print()
    if title is not None:
        out.print(title)
    for segments in out.render_lines(table, pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        out.print(Segments(line.render(out, end="\n")))
