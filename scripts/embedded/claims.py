"""Reads the synthetic files in claims/. A block is evidence (`>`) and claims about it, one a line, led by a mark."""

import zlib
from pathlib import Path
from typing import NamedTuple

MARKS = {"+": "right", "?": "absent", "-": "wrong", "=": "idle"}
ONE_KEPT_BACK_IN = 8


class Block(NamedTuple):
    topic: str
    documents: list[str]
    claims: list[tuple[str, str]]
    """Each with its side, as MARKS names them."""

    @property
    def is_kept_back(self):
        """The adapter never sees these, so that what is fitted on its scores learns how far to trust them."""
        return zlib.crc32(self.documents[0].encode()) % ONE_KEPT_BACK_IN == 0


def blocks():
    for path in sorted(Path(__file__).with_name("claims").glob("*.txt")):
        for text in path.read_text(encoding="utf-8").split("\n\n"):
            lines = [(line[0], line[2:]) for line in text.splitlines() if line]
            if documents := [rest for mark, rest in lines if mark == ">"]:
                yield Block(path.stem, documents, [(rest, MARKS[mark]) for mark, rest in lines if mark in MARKS])
