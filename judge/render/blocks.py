"""The blocks that a text report is made of. Each writes itself for a terminal and as Markdown.

Blocks hold plain text. Both writers keep other people's text as text: no markup, links, mentions or escape codes.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from judge.core.display import excerpt
from judge.render.console import STATUS_STYLES, plain, print_table, styled

Cell = str | Text
"""A `Text`, from `styled`, has a style of its own in the terminal."""

MARKS = {"pass": "✅", "better": "✅", "fail": "❌", "worse": "❌", "incomplete": "⚠️", "cannot_tell": "➖"}

_MOST_ROWS_IN_A_TERMINAL = 8
_MOST_ROWS_IN_A_LOG = 50
# With the cut on each cell, this keeps a summary short enough for a comment on a pull request.
_MOST_ROWS_IN_MARKDOWN = 30

_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# An underscore inside a word means nothing, and names such as max_words should stay readable as source.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
# GitHub finds these in the rendered text, where escapes are gone, so only an invisible space breaks them.
_AUTOLINK = re.compile(r"@(?=\D)|(?<!\w)@|#(?=\d)|:(?=//)|\bwww(?=\.)|\bGH(?=-\d)", re.IGNORECASE)


class Block(Protocol):
    """One with nothing in it writes nothing."""

    def print(self, out: Console, limit: int | None) -> None: ...

    def markdown(self) -> str: ...


def print_blocks(blocks: Iterable[Block], out: Console, everything: bool = False) -> None:
    for block in blocks:
        block.print(out, row_limit(out, everything))


def markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, (block.markdown() for block in blocks))) + "\n"


def row_limit(out: Console, everything: bool) -> int | None:
    return None if everything else _MOST_ROWS_IN_A_TERMINAL if out.is_terminal else _MOST_ROWS_IN_A_LOG


@dataclass(frozen=True)
class Headline:
    status: str
    """A decision, or a comparison's verdict."""
    title: str
    summary: str
    sentences: Sequence[str] = ()
    word: str = ""
    """In place of the status's own."""

    def print(self, out: Console, limit: int | None) -> None:
        word, style = (self.word or self.status).replace("_", " ").upper(), f"bold reverse {STATUS_STYLES[self.status]}"
        badge = styled(f" {word} ", style) if out.is_terminal else word
        out.print(Text.assemble(badge, "  ", styled(self.title, "bold"), styled(f": {self.summary}")))
        for sentence in self.sentences:
            out.print(styled(sentence))

    def markdown(self) -> str:
        said = " ".join([f"{self.summary[:1].upper()}{self.summary[1:]}.", *self.sentences])
        word = (self.word or self.status).replace("_", " ").upper()
        return f"## {MARKS[self.status]} {word}: {_escaped(self.title)}\n\n{_escaped(said, 1000)}"


@dataclass(frozen=True)
class Facts:
    lines: Mapping[str, Sequence[Cell]]
    """By label."""

    def print(self, out: Console, limit: int | None) -> None:
        table = Table.grid(Column(style="bold", no_wrap=True), Column(), padding=(0, 2))
        for label, lines in self.lines.items():
            for number, line in enumerate(lines):
                table.add_row(styled("" if number else label), _shown(line))
        print_table(out, table)

    def markdown(self) -> str:
        joined = {label: "<br>".join(_escaped(line, 1000) for line in lines) for label, lines in self.lines.items()}
        return "\n".join(f"- **{_escaped(label)}:** {lines}" for label, lines in joined.items() if lines)


@dataclass(frozen=True)
class FigureTable:
    """Figures stand to the right, under their headers. A column with no header holds notes."""

    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    """One whose first cell begins with spaces is a part of the row above."""
    note: str = ""
    left: Collection[str] = ()
    """The headers of further columns of words."""

    def print(self, out: Console, limit: int | None) -> None:
        table = Table(box=None, pad_edge=False, header_style="dim")
        for number, header in enumerate(self.headers):
            table.add_column(styled(header), justify="right" if self._is_figure(number) else "left", overflow="fold")
        # Such as an id, which is there to be copied.
        table.columns[0].no_wrap = self.headers[0] in self.left
        for row in self.rows:
            table.add_row(*map(_shown, row))
        if self.rows:
            print_table(out, table)
        if self.rows and self.note:
            out.print(styled(self.note, "dim"))

    def markdown(self) -> str:
        rule = ["--:" if self._is_figure(number) else "---" for number in range(len(self.headers))]
        rows = ([_row_name(row[0]), *map(_escaped, row[1:])] for row in self.rows)
        table = _table([list(map(_escaped, self.headers)), rule, *rows])
        return f"{table}\n\n{_escaped(self.note)}".rstrip() if self.rows else ""

    def _is_figure(self, column: int) -> bool:
        return column > 0 and self.headers[column] not in ("", *self.left)


@dataclass(frozen=True)
class Listing:
    """The first few of many items, under a title."""

    title: str
    headers: Sequence[str]
    """Only Markdown shows them."""
    rows: Sequence[Sequence[Cell]]
    more: str | None = "add --all"
    """How to see the rest in a terminal. With None, a terminal gets every row."""
    rows_per_item: int = 1
    style: str = "bold"
    folded: bool = False

    def print(self, out: Console, limit: int | None) -> None:
        if not self.rows:
            return
        shown = self.rows[: limit * self.rows_per_item] if limit and self.more else self.rows
        columns = (Column(overflow="fold") for _ in self.headers)
        table = Table(*columns, box=None, show_header=False, padding=(0, 0, 0, 2))
        for row in shown:
            table.add_row(*map(_shown, row))
        print_table(out, table, styled(self.title, self.style))
        if rest := (len(self.rows) - len(shown)) // self.rows_per_item:
            out.print(styled(f"  and {rest:,} more: {self.more}", "dim"))

    def markdown(self) -> str:
        if not self.rows:
            return ""
        rows = [[_escaped(cell, 200) for cell in row] for row in self.rows[:_MOST_ROWS_IN_MARKDOWN]]
        body = _table([list(map(_escaped, self.headers)), ["---"] * len(self.headers), *rows])
        body += f"\n\n…and {len(self.rows) - len(rows):,} more." if len(self.rows) > len(rows) else ""
        title = _escaped(self.title)
        return (
            f"<details><summary>{title}</summary>\n\n{body}\n\n</details>" if self.folded else f"### {title}\n\n{body}"
        )


@dataclass(frozen=True)
class Cautions:
    lines: Sequence[str]

    def print(self, out: Console, limit: int | None) -> None:
        if self.lines:
            out.print(styled("\n" + "\n".join(self.lines), "yellow"))

    def markdown(self) -> str:
        return "\n>\n".join(f"> ⚠️ {_escaped(line, 1000)}" for line in self.lines)


@dataclass(frozen=True)
class Footnote:
    text: str
    """What stands between backticks is code."""

    def print(self, out: Console, limit: int | None) -> None:
        if self.text:
            out.print(styled("\n" + self.text.replace("`", ""), "dim"))

    def markdown(self) -> str:
        parts = enumerate(plain(self.text).replace("\n", " ").split("`"))
        return "".join(f"`{part}`" if number % 2 else _escape(part) for number, part in parts)


def _shown(cell: Cell) -> Text:
    return styled(cell) if isinstance(cell, str) else cell


def _escaped(cell: Cell, limit: int = 300) -> str:
    """On one line, and cut to about `limit` characters."""
    return _escape(excerpt(plain(cell), limit))


def _escape(text: str) -> str:
    return _AUTOLINK.sub(r"\g<0>&#8203;", _MARKUP.sub(r"\\\g<0>", text.translate(_ENTITIES)))


def _row_name(cell: Cell) -> str:
    return f"&emsp;{_escaped(cell)}" if str(cell).startswith(" ") else f"**{_escaped(cell)}**"


def _table(rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)
