"""Makes other people's text safe to show."""

import re

# Controls (but for tab and line feed), direction overrides, lone surrogates, and what XML forbids.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def inert(text: str) -> str:
    """Spell out characters that would steer a terminal or break a file, such as ESC as `\\x1b`."""
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def excerpt(text: str, limit: int = 120) -> str:
    """The start of a text, on one line."""
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit and len(text) <= limit * 4 else line[: limit - 1].rstrip() + "…"
