"""What each column of a table of cases means."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from judge.core.case import Case
from judge.core.errors import did_you_mean
from judge.core.expect import Expect
from judge.formats.validation import OUR_NAMES

IGNORE = "ignore"
KEYS = (*(key for key in Case.model_fields if key != "expect"), *Expect.model_fields)
NOTE_COLUMNS = ("notes", "note", "comment", "comments", "description")

_GROUPS = {"tag": "tags", "context": "context"}
_CONVENTIONS = {"expires": ("dmy", "mdy"), "max_latency_ms": ("point", "comma"), "max_cost_usd": ("point", "comma")}


class Meaning(NamedTuple):
    path: tuple[str, ...]
    """Where a cell goes in its case, such as `("expect", "text")`. Empty for an ignored column."""
    convention: str | None = None
    """How its dates or numbers are written, where the user had to say."""


def parse_meaning(text: str) -> Meaning | None:
    """A header, or a value under `columns:` in set.yaml."""
    key, _, detail = (part.strip() for part in text.partition(":"))
    key = "_".join(key.lower().split()).removeprefix("expect.")
    if detail and key in _GROUPS:
        return Meaning((_GROUPS[key], detail))
    if detail and detail not in _CONVENTIONS.get(key, ()):
        return None
    if key == IGNORE:
        return Meaning(())
    if key in Expect.model_fields:
        return Meaning(("expect", key), detail or None)
    if key in NOTE_COLUMNS:
        return Meaning(("notes",))
    return Meaning((key,), detail or None) if key in KEYS else None


def bad_meanings(columns: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each entry of `columns:` that means nothing, with the message."""
    for header, text in columns.items():
        if parse_meaning(text) is None:
            hint = did_you_mean(text, (*KEYS, IGNORE)) or " Use a key of a case or of expect, tag:NAME or ignore."
            yield header, f'the column "{header}" is mapped to "{text}", which is unknown.{hint}'


def unknown_column(name: str, header: str) -> str:
    near = OUR_NAMES.get(name) or "".join(did_you_mean(name, KEYS).split('"')[1:2])
    hint = f' Did you mean "{near}"?' if near else ""
    mapped, ignored = (columns_line(header, meaning) for meaning in (near or f"tag:{name}", IGNORE))
    return f'unknown column "{header}".{hint} Say in set.yaml what it is, with  {mapped}  or  {ignored}'


def columns_line(header: str, meaning: str) -> str:
    key, value = (
        text if re.fullmatch(r"\w[\w ]*", text) else json.dumps(text, ensure_ascii=False) for text in (header, meaning)
    )
    return f"columns: {{{key}: {value}}}"
