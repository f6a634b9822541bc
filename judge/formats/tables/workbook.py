"""Excel and OpenDocument workbooks, with each cell as a person would read it."""

import posixpath
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import time, timedelta
from decimal import Decimal
from functools import cache
from typing import Any, BinaryIO
from xml.etree import ElementTree
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile, is_zipfile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from judge.core.errors import InputError, Place, Problem
from judge.core.limits import MAX_FILE_BYTES
from judge.core.model import Bare
from judge.formats.tables.grid import SAMPLE_LINES, Line, filled, grid_table, guess_header
from judge.formats.tables.table import Setting, Table, raise_any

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

_DAMAGE = (CalamineError, BadZipFile, ParseError, zlib.error, KeyError, ValueError, EOFError, NotImplementedError)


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


def _check_unpacked_size(archive: ZipFile, file: str) -> None:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_FILE_BYTES:
        raise InputError(f"This workbook unpacks to more than {MAX_FILE_BYTES // 2**20} MB. Split it.", Place(file))


def _read_marks(archive: ZipFile, sheet: str, file: str) -> SheetMarks:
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


@dataclass(frozen=True, slots=True)
class _Sheet:
    lines: list[Line]
    problems: list[Problem]


def read_workbook(data: BinaryIO, file: str, expected: frozenset[str], sheet: Setting | None) -> Table:
    try:
        sheets = {name: found for name, found in _read_sheets(data, file, sheet).items() if found.lines}
    except _DAMAGE as error:
        message = f"This can't be opened as a workbook ({error}). Save it again as .xlsx, without a password."
        raise InputError(message, Place(file)) from None
    if not sheets:
        return Table(Place(file), {}, [])
    chosen = _choose(sheets, expected, sheet, file)
    raise_any(sheets[chosen].problems)
    table = grid_table(sheets[chosen].lines, file, expected)
    others = ", ".join(f'"{name}"' for name in sheets if name != chosen)
    unread = [Problem(f'Only the sheet "{chosen}" was read, not {others}.', Place(file))] if others else []
    return replace(table, warnings=(*table.warnings, *unread))


def _read_sheets(data: BinaryIO, file: str, sheet: Setting | None) -> dict[str, _Sheet]:
    archive = ZipFile(data) if is_zipfile(data) else None
    if archive:
        _check_unpacked_size(archive, file)
    data.seek(0)
    workbook = CalamineWorkbook.from_filelike(data)
    sheets = {}
    for name in _candidates(workbook, sheet):
        marks = (
            _read_marks(archive, name, file) if archive and "xl/workbook.xml" in archive.namelist() else SheetMarks()
        )
        sheets[name] = _Sheet(_lines(workbook, name, marks), marks.problems)
    return sheets


def _candidates(workbook: CalamineWorkbook, sheet: Setting | None) -> list[str]:
    sheets = [entry for entry in workbook.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    if sheet and (name := sheet.choice(*(entry.name for entry in sheets))):
        return [name]
    return [entry.name for entry in sheets if entry.visible == SheetVisibleEnum.Visible]


def _choose(sheets: dict[str, _Sheet], expected: frozenset[str], sheet: Setting | None, file: str) -> str:
    """The one sheet with the expected columns. A cover sheet or a list of choices may stand beside it."""
    known = {name: guess_header(found.lines[:SAMPLE_LINES], expected).known for name, found in sheets.items()}
    enough = min(max(known.values()), 2)
    fitting = [name for name in sheets if known[name] >= enough]
    if len(fitting) == 1:
        return fitting[0]
    names = ", ".join(f'"{name}"' for name in fitting)
    remedy = f"Name one with {sheet.name}." if sheet else "Save each as a file of its own, or hide the others."
    raise InputError(f"Several sheets could be the table: {names}. {remedy}", Place(file))


def _lines(workbook: CalamineWorkbook, name: str, marks: SheetMarks) -> list[Line]:
    sheet = workbook.get_sheet_by_name(name)
    values: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    rows = [[_text(value) for value in row] for row in values]
    for (row, column), shown in marks.formats.items():
        if row <= len(values) and column < len(values[0]) and type(values[row - 1][column]) in (int, float):
            rows[row - 1][column] = _number(values[row - 1][column], shown)
    for (row, column), error in marks.errors.items():
        rows[row - 1][column] = error
    # A cell that is merged down several rows holds for each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for cells in rows[top + 1 : bottom + 1]:
            if any(cells) and left < len(cells):
                cells[left] = rows[top][left]
    return list(filled(enumerate(rows, start=1)))


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value.replace("\r\n", "\n").strip()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, NumberFormat(1, 0, False))
    if isinstance(value, time) and not (value.second or value.microsecond):
        return value.isoformat("minutes")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def _number(value: float, shown: NumberFormat) -> Bare:
    """Padded as the sheet pads it, but never rounded, since that would change a measurement."""
    # A spreadsheet shows 15 digits, which hides the noise in 0.1 + 0.2.
    exact = Decimal(f"{value:.15g}" if value % 1 else repr(value)).scaleb(2 if shown.is_percent else 0)
    whole, _, fraction = format(abs(exact).normalize(), "f").partition(".")
    digits = f"{whole.zfill(shown.digits)}.{fraction.ljust(shown.decimals, '0')}".removesuffix(".")
    return Bare(f"{'-' if value < 0 else ''}{digits}{'%' if shown.is_percent else ''}")
