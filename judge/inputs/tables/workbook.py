"""Excel and OpenDocument workbooks."""

from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, BinaryIO

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from judge.core.errors import InputError, Place, Problem
from judge.core.model import Bare
from judge.inputs.tables.grid import SAMPLE_LINES, Line, filled, grid_table, guess_header
from judge.inputs.tables.table import Setting, Table


def read_workbook(data: BinaryIO, file: str, expected: frozenset[str], sheet: Setting | None) -> Table:
    try:
        workbook = CalamineWorkbook.from_filelike(data)
        sheets = {name: _lines(workbook, name) for name in _candidates(workbook, sheet)}
    except CalamineError as error:
        message = f"This workbook can't be opened ({error}). Save it again as .xlsx, without a password."
        raise InputError(message, Place(file)) from None
    sheets = {name: lines for name, lines in sheets.items() if lines}
    if not sheets:
        return Table(Place(file), {}, [])
    chosen = _choose(sheets, expected, sheet, file)
    table = grid_table(sheets[chosen], file, expected)
    others = ", ".join(f'"{name}"' for name in sheets if name != chosen)
    unread = [Problem(f'Only the sheet "{chosen}" was read, not {others}.', Place(file))] if others else []
    return replace(table, warnings=(*table.warnings, *unread))


def _candidates(workbook: CalamineWorkbook, sheet: Setting | None) -> list[str]:
    sheets = [entry for entry in workbook.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    if sheet and (name := sheet.choice(*(entry.name for entry in sheets))):
        return [name]
    return [entry.name for entry in sheets if entry.visible == SheetVisibleEnum.Visible]


def _choose(sheets: dict[str, list[Line]], expected: frozenset[str], sheet: Setting | None, file: str) -> str:
    """The one sheet with the expected columns. A cover sheet or a list of choices may stand beside it."""
    known = {name: guess_header(lines[:SAMPLE_LINES], expected).known for name, lines in sheets.items()}
    enough = min(max(known.values()), 2)
    fitting = [name for name in sheets if known[name] >= enough]
    if len(fitting) == 1:
        return fitting[0]
    names = ", ".join(f'"{name}"' for name in fitting)
    remedy = f"Name one with {sheet.name}." if sheet else "Save each as a file of its own, or hide the others."
    raise InputError(f"Several sheets could be the table: {names}. {remedy}", Place(file))


def _lines(workbook: CalamineWorkbook, name: str) -> list[Line]:
    rows = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
    return list(filled((number, [_text(value) for value in row]) for number, row in enumerate(rows, start=1)))


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value.replace("\r\n", "\n").strip()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        # A spreadsheet shows 15 digits, which hides the noise in 0.1 + 0.2.
        return Bare(format(Decimal(f"{value:.15g}" if value % 1 else repr(value)).normalize(), "f"))
    if isinstance(value, datetime):
        return value.isoformat(" ")
    if isinstance(value, time):
        return value.isoformat("auto" if value.second or value.microsecond else "minutes")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return value.isoformat() if isinstance(value, date) else str(value)
