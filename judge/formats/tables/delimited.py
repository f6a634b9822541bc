"""CSV and TSV, with whichever delimiter the file has."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TextIO

from judge.core.errors import InputError, Place
from judge.core.limits import MAX_FILE_BYTES
from judge.formats.tables.grid import SAMPLE_LINES, Line, filled, grid_table, guess_header
from judge.formats.tables.table import Table

_DELIMITERS = ",;\t|"
_DECLARATION = re.compile(r'"?sep=([^\w"\n])"?[,;\t ]*\n?', re.IGNORECASE)


def read_delimited(text: TextIO, file: str, expected: frozenset[str]) -> Table:
    csv.field_size_limit(MAX_FILE_BYTES)
    if declared := _DECLARATION.fullmatch(text.readline()):
        return grid_table(islice(_lines(text, declared[1], file), 1, None), file, expected, declared[1])
    candidates = "\t" + _DELIMITERS if file.lower().endswith((".tsv", ".tab")) else _DELIMITERS
    delimiter = max(candidates, key=lambda candidate: _fit(text, candidate, expected))
    return grid_table(_lines(text, delimiter, file), file, expected, delimiter)


def _fit(text: TextIO, delimiter: str, expected: frozenset[str]) -> tuple[int, bool, float, int]:
    """How well a delimiter explains the start of the file. Larger is better."""
    sample: list[Line] = []
    # A fault is reported once the delimiter is chosen; the lines before it are evidence enough.
    with suppress(InputError):
        sample.extend(islice(filled(_lines(text, delimiter, "")), SAMPLE_LINES))
    if not sample:
        return 0, False, 0, 0
    guess = guess_header(sample, expected)
    size = len(sample[guess.index][1])
    even_share = sum(len(cells) == size for _, cells in sample[guess.index :]) / len(sample)
    return guess.known, guess.width > 1 and (guess.index == 0 or even_share >= 0.5), even_share, guess.width


def _lines(text: TextIO, delimiter: str, file: str) -> Iterator[Line]:
    text.seek(0)
    latest = ""

    def physical_lines() -> Iterator[str]:
        nonlocal latest
        for latest in text:
            # Old Windows tools end a file with Ctrl-Z.
            yield latest.removesuffix("\x1a")

    reader = csv.reader(physical_lines(), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        start = reader.line_num + 1
        try:
            cells = next(reader, None)
        except csv.Error:
            cells = _loosely_quoted(latest, delimiter) if reader.line_num == start else None
            if cells is None:
                raise InputError(
                    "A double quote in this row is not closed at the end of its cell. "
                    'Close it, and write a quote inside a quoted cell twice: "the ""blue"" mug".',
                    Place(file, start),
                ) from None
        if cells is None:
            return
        yield start, [cell.strip() for cell in cells]


def _loosely_quoted(line: str, delimiter: str) -> list[str] | None:
    """A line with spaces after a closing quote, or with a cell such as `"Blue" mug`, where only one reading exists."""
    mark = re.escape(delimiter)
    cell = re.compile(rf' *+(?:"((?:[^"]|"")*+)" *|((?:"[^"{mark}]*"|(?!"))[^{mark}]*)){mark}')
    cells, position, line = [], 0, line.removesuffix("\n") + delimiter
    while match := cell.match(line, position):
        cells.append(match[2] if match[1] is None else match[1].replace('""', '"'))
        position = match.end()
    return cells if position == len(line) else None
