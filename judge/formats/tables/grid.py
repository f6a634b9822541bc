"""Turns a CSV file or a sheet into a table: finds the delimiter and the header, and gives each cell its column."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import TextIO

from judge.core.errors import InputError, Place, Problem
from judge.core.limits import MAX_FILE_BYTES
from judge.formats.tables.formulas import unguard
from judge.formats.tables.table import Row, Table, column_name, quoted, raise_any

Line = tuple[int, list[str]]
"""The number of the line on which a record starts, and its cells without outer spaces."""

SAMPLE_LINES = 40
_LONGEST_HEADER = 200
_TOTALS = frozenset({"Total", "TOTAL", "Totals", "Total:", "Grand Total", "Grand total", "Sum", "Summe", "Average"})
_FIGURE = re.compile(r"[-+]?[\d.,\s]+%?")

_DELIMITERS = ",;\t|"
_DECLARATION = re.compile(r'"?sep=([^\w"\n])"?[,;\t ]*\n?', re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class HeaderGuess:
    index: int
    known: int
    """How many of its cells are expected column names."""
    width: int


def filled(lines: Iterable[Line]) -> Iterator[Line]:
    return (line for line in lines if any(line[1]))


def guess_header(sample: Sequence[Line], expected: frozenset[str]) -> HeaderGuess:
    """The line that names the most expected columns, else the first that is about as wide as the table."""
    guesses = [HeaderGuess(index, _known(cells, expected), _width(cells)) for index, (_, cells) in enumerate(sample)]
    if not guesses:
        return HeaderGuess(0, 0, 0)
    widest = max(guess.width for guess in guesses)
    first_wide = next(guess for guess in guesses if guess.width * 2 > widest)
    # One expected name further down is likelier a cell that happens to say "text" than the header.
    named = [guess for guess in guesses if guess.known > 1 or (guess.known and _under_titles(guess, guesses))]
    return max(named, key=lambda guess: guess.known, default=first_wide)


def grid_table(lines: Iterable[Line], file: str, expected: frozenset[str], delimiter: str | None = None) -> Table:
    rest = filled(lines)
    sample = list(islice(rest, SAMPLE_LINES))
    if not sample:
        return Table(Place(file), {}, [], delimiter=delimiter)
    guess = guess_header(sample, expected)
    number, headers = sample[guess.index]
    header = Place(file, number)
    names = [column_name(unguard(cell)) if len(cell) <= _LONGEST_HEADER else cell for cell in headers]
    problems, warnings = list(_duplicates(names, headers, header)), list(_doubtful_titles(sample, guess, header))
    rows = []
    for number, cells in _without_footer(chain(sample[guess.index + 1 :], rest), guess.width, file, warnings):
        if cells == headers and guess.width > 1:
            continue  # Exports that were joined end to end repeat their header.
        place = Place(file, number)
        if len(cells) > len(names) or "" in names:
            problems.extend(_homeless(names, cells, place, delimiter))
        if delimiter and "\n" in "".join(cells) and _swallowed_rows(cells, len(names), delimiter):
            warnings.append(
                Problem("A quoted cell here seems to hold the next rows. Is a closing quote missing?", place)
            )
        if row := {name: unguard(cell) for name, cell in zip(names, cells, strict=False) if name and cell}:
            rows.append(Row(place, row))
    raise_any(problems)
    columns = {name: unguard(written) for name, written in zip(names, headers, strict=True) if name}
    return Table(header, columns, rows, delimiter=delimiter, warnings=tuple(warnings))


def _column_letters(index: int) -> str:
    """A, B, ... AA, for a column counted from 0."""
    high, low = divmod(index, 26)
    return (_column_letters(high - 1) if high else "") + chr(ord("A") + low)


def _width(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _known(cells: list[str], expected: frozenset[str]) -> int:
    return len(expected.intersection(column_name(cell) for cell in cells if len(cell) <= _LONGEST_HEADER))


def _under_titles(guess: HeaderGuess, guesses: list[HeaderGuess]) -> bool:
    return all(above.width < max(guess.width, 2) for above in guesses[: guess.index])


def _duplicates(names: list[str], headers: list[str], place: Place) -> Iterator[Problem]:
    first: dict[str, int] = {}
    for index, name in enumerate(names):
        if name and first.setdefault(name, index) != index:
            both = f"{_column_letters(first[name])} and {_column_letters(index)}"
            yield Problem(f"Columns {both} are both called {quoted(headers[index])}. Rename or delete one.", place)


def _homeless(names: list[str], cells: list[str], place: Place, delimiter: str | None) -> Iterator[Problem]:
    for index, cell in enumerate(cells):
        # Data frames are saved with their row numbers in a first column that has no header.
        if cell and (index >= len(names) or not names[index]) and not (index == 0 and cell.isdigit()):
            remedy = "Give the column a header, or clear the cell."
            if delimiter:
                name = "a tab" if delimiter == "\t" else f'"{delimiter}"'
                remedy = f"If a cell holds {name}, put that cell in double quotes; else give the column a header."
            yield Problem(f"{quoted(cell)} is in column {_column_letters(index)}, which has no header. {remedy}", place)
            return


def _doubtful_titles(sample: list[Line], guess: HeaderGuess, header: Place) -> Iterator[Problem]:
    for number, cells in sample[: guess.index]:
        if not guess.known or _width(cells) >= guess.width:
            message = f"This line was skipped as a title, since line {header.line} looks like the header."
            yield Problem(message, Place(header.file, number))


def _without_footer(lines: Iterable[Line], width: int, file: str, warnings: list[Problem]) -> Iterator[Line]:
    """All but a last line that closes a Markdown fence or adds up the columns."""
    last = None
    for line in lines:
        if last:
            yield last
        last = line
    if not last:
        return
    first, *others = filter(None, last[1])
    if first in _TOTALS and 0 < len(others) < width - 1 and all(map(_FIGURE.fullmatch, others)):
        warnings.append(Problem("This line was skipped as a row of totals.", Place(file, last[0])))
    elif first != "```" or others:
        yield last


def _swallowed_rows(cells: list[str], width: int, delimiter: str) -> bool:
    """Whether each line of a record would be a whole row alone. Prose differs: a space follows its commas."""
    lines = delimiter.join(cells).split("\n")
    is_prose = any(f"{delimiter} " in cell or cell.endswith(delimiter) for cell in cells)
    return width > 1 and not is_prose and all(line.count(delimiter) == width - 1 for line in lines)


def read_delimited(text: TextIO, file: str, expected: frozenset[str], by_row: bool) -> Table:
    csv.field_size_limit(MAX_FILE_BYTES)
    if declared := _DECLARATION.fullmatch(text.readline()):
        # A spreadsheet does not show this line.
        lines = _lines(text, declared[1], file, count(0) if by_row else None)
        return grid_table(islice(lines, 1, None), file, expected, declared[1])
    candidates = "\t" + _DELIMITERS if file.lower().endswith((".tsv", ".tab")) else _DELIMITERS
    delimiter = max(candidates, key=lambda candidate: _fit(text, candidate, expected))
    return grid_table(_lines(text, delimiter, file, count(1) if by_row else None), file, expected, delimiter)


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


def _lines(text: TextIO, delimiter: str, file: str, rows: Iterator[int] | None = None) -> Iterator[Line]:
    """`rows` numbers the records, in place of the lines that they start on."""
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
        number = next(rows) if rows else start
        try:
            cells = next(reader, None)
        except csv.Error:
            cells = _loosely_quoted(latest, delimiter) if reader.line_num == start else None
            if cells is None:
                raise InputError(
                    "A double quote in this row is not closed at the end of its cell. "
                    'Close it, and write a quote inside a quoted cell twice: "the ""blue"" mug".',
                    Place(file, number),
                ) from None
        if cells is None:
            return
        yield number, [cell.strip() for cell in cells]


def _loosely_quoted(line: str, delimiter: str) -> list[str] | None:
    """A line with spaces after a closing quote, or with a cell such as `"Blue" mug`, where only one reading exists."""
    mark = re.escape(delimiter)
    cell = re.compile(rf' *+(?:"((?:[^"]|"")*+)" *|((?:"[^"{mark}]*"|(?!"))[^{mark}]*)){mark}')
    cells, position, line = [], 0, line.removesuffix("\n") + delimiter
    while match := cell.match(line, position):
        cells.append(match[2] if match[1] is None else match[1].replace('""', '"'))
        position = match.end()
    return cells if position == len(line) else None
