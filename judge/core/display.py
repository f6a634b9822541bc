"""Counts, dollars and other people's text, as messages and reports show them."""

import re
from collections.abc import Iterable
from decimal import Decimal

# Controls (but for tab and line feed), direction overrides, lone surrogates, and what XML forbids.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def some_of(names: Iterable[str], limit: int = 5) -> str:
    """The first few names, and how many more there are."""
    names = list(names)
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def usd(amount: Decimal | float) -> str:
    """Cents for ordinary sums, and more places for small ones, so that a cost never reads as nothing."""
    value = float(amount)
    if value >= 1 or round(value, 2) == value:
        return f"${value:,.2f}"
    return f"${value:.4f}" if value >= 0.0001 else "<$0.0001"


def inert(text: str) -> str:
    """Spell out characters that would steer a terminal or break a file, such as ESC as `\\x1b`."""
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def excerpt(text: str, limit: int = 120) -> str:
    """The start of a text, on one line."""
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit and len(text) <= limit * 4 else line[: limit - 1].rstrip() + "…"
