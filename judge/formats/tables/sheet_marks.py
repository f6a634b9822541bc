"""What an XLSX file says about its cells beyond their values: number formats, errors and formulas with no result.

The workbook library reports none of these, so that 007 would read as 7, and #N/A as a blank cell.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from xml.etree import ElementTree
from zipfile import ZipFile

from judge.core.errors import InputError, Place, Problem
from judge.core.limits import MAX_FILE_BYTES

Position = tuple[int, int]
"""A row counted from 1 and a column counted from 0."""

# The library holds every cell up to the last one in use, blank or not.
_MAX_CELLS = 50_000_000
_BUILT_IN_FORMATS = {"2": "0.00", "4": "0.00", "9": "0%", "10": "0.00%", "39": "0.00", "40": "0.00"}
_CELL = re.compile(rb'<(?:\w+:)?c (?=[^>]*?\br="([A-Z]{1,3})([0-9]{1,7})")([^>]*)(?<!/)>(?!</)(.*?)</(?:\w+:)?c>', re.S)
_STYLE = re.compile(rb'\bs="([0-9]{1,9})"')
_VALUE = re.compile(rb"<(?:\w+:)?v>([^<]+)")
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_DECORATION = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|[#,$€£¥ ()]')
_PLAIN_FORMAT = re.compile(r"(0*)(?:\.(0*))?(%?)")


@dataclass(frozen=True, slots=True)
class NumberFormat:
    digits: int
    decimals: int
    is_percent: bool


@dataclass(frozen=True, slots=True)
class SheetMarks:
    formats: dict[Position, NumberFormat] = field(default_factory=dict)
    errors: dict[Position, str] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    """Cells whose value can't be known. They matter only if this sheet is the table."""


def check_unpacked_size(archive: ZipFile, file: str) -> None:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_FILE_BYTES:
        raise InputError(f"This workbook unpacks to more than {MAX_FILE_BYTES // 2**20} MB. Split it.", Place(file))


def read_marks(archive: ZipFile, sheet: str, file: str) -> SheetMarks:
    marks, formats = SheetMarks(), dict(_number_formats(archive))
    last_row = last_column = 0
    for match in _CELL.finditer(archive.read(_sheet_path(archive, sheet))):
        letters, digits, attributes, content = match.groups()
        row, column = int(digits), _column_index(letters)
        last_row, last_column = max(last_row, row), max(last_column, column)
        if formats and (style := _STYLE.search(attributes)) and (shown := formats.get(int(style[1]))):
            marks.formats[row, column] = shown
        if b't="e"' in attributes and (value := _VALUE.search(content)):
            marks.errors[row, column] = value[1].decode(errors="replace")
        elif _FORMULA.search(content) and not _VALUE.search(content) and b't="str"' not in attributes:
            message = (
                f"Cell {letters.decode()}{row} is a formula whose result was never saved. "
                "Open and save the file in a spreadsheet program, or format the cell as text."
            )
            marks.problems.append(Problem(message, Place(file, row)))
    if last_row * (last_column + 1) > _MAX_CELLS:
        message = f'The sheet "{sheet}" has cells far outside its table. Copy the table to a new workbook.'
        raise InputError(message, Place(file, last_row))
    return marks


@cache
def _column_index(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _sheet_path(archive: ZipFile, sheet: str) -> str:
    sheets = {entry.get("name"): entry for entry in _parse(archive, "xl/workbook.xml").iterfind("{*}sheets/*")}
    (link,) = (value for key, value in sheets[sheet].items() if key.endswith("}id"))
    targets = {entry.get("Id"): entry.get("Target", "") for entry in _parse(archive, "xl/_rels/workbook.xml.rels")}
    return posixpath.normpath(posixpath.join("/xl", targets[link])).lstrip("/")


def _number_formats(archive: ZipFile) -> Iterator[tuple[int, NumberFormat]]:
    """The styles that pad a number with zeros or show it as a percentage, by index."""
    if "xl/styles.xml" not in archive.namelist():
        return
    styles = _parse(archive, "xl/styles.xml")
    own = {entry.get("numFmtId", ""): entry.get("formatCode", "") for entry in styles.iterfind("{*}numFmts/*")}
    codes = _BUILT_IN_FORMATS | own
    for index, style in enumerate(styles.iterfind("{*}cellXfs/*")):
        code = _DECORATION.sub("", codes.get(style.get("numFmtId", ""), "")).split(";")[0]
        if code not in ("", "0") and (match := _PLAIN_FORMAT.fullmatch(code)):
            yield index, NumberFormat(len(match[1]), len(match[2] or ""), bool(match[3]))


def _parse(archive: ZipFile, name: str) -> ElementTree.Element:
    return ElementTree.fromstring(archive.read(name))
