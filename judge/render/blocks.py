"""Markdown in which other people's text stays text: no markup, links, mentions or references."""

import re
from collections.abc import Iterable, Sequence

from judge.core.display import excerpt
from judge.render.ci_reports import plain

MOST_ROWS = 30
"""With the cut on each cell, this keeps a summary short enough for a comment on a pull request."""

_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# An underscore inside a word means nothing, and names such as max_words should stay readable as source.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
# GitHub finds these in the rendered text, where escapes are gone, so only an invisible space breaks them.
_AUTOLINK = re.compile(r"@(?=\D)|(?<!\w)@|#(?=\d)|:(?=//)|\bwww(?=\.)|\bGH(?=-\d)", re.IGNORECASE)


def text(value: object, limit: int = 300) -> str:
    """On one line, and cut to about `limit` characters."""
    escaped = _MARKUP.sub(r"\\\g<0>", excerpt(plain(value), limit).translate(_ENTITIES))
    return _AUTOLINK.sub(r"\g<0>&#8203;", escaped)


def table(headers: Sequence[str], rows: Iterable[Sequence[str]], numeric: Sequence[int] = ()) -> str:
    """The cells are Markdown already. `numeric` are the columns to align right."""
    rule = ["--:" if index in numeric else "---" for index in range(len(headers))]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (headers, rule, *rows))


def listing(title: str, headers: Sequence[str], rows: Sequence[Sequence[object]], folded: bool = False) -> str:
    """A titled table of the first few rows, whose cells are plain text. Empty when there are none."""
    if not rows:
        return ""
    body = table(headers, ([text(cell, 200) for cell in row] for row in rows[:MOST_ROWS]))
    body += f"\n\n…and {len(rows) - MOST_ROWS:,} more." if len(rows) > MOST_ROWS else ""
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>" if folded else f"### {title}\n\n{body}"


def bullets(facts: Iterable[tuple[str, str]]) -> str:
    """A fact with no label goes on from the one before."""
    lines = (f"\n- **{label}:** {text(line, 1000)}" if label else f"<br>{text(line, 1000)}" for label, line in facts)
    return "".join(lines).lstrip()


def warnings(lines: Iterable[str]) -> str:
    return "\n>\n".join(f"> ⚠️ {text(line, 1000)}" for line in lines)


def document(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
