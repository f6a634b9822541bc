"""Write CSV whose cells a spreadsheet can't run, and undo the guard when such a file is read."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from judge.core.display import inert
from judge.core.secrets import redact
from judge.formats.files import write_text

# Text that already starts with the guard gets another, so that taking one off is always right.
_RUNNABLE = re.compile(r"'*[=+\-@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?")
_MOST_IN_A_CELL = 32_767
"""Excel's limit, in UTF-16 units. It breaks a longer cell over the rows below."""
_CUT = "… [cut to fit a spreadsheet's cell]"


def guard(text: str) -> str:
    return f"'{text}" if _RUNNABLE.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _RUNNABLE.match(text) else text


def csv_text(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """CSV with a header. None is a blank cell, and outer spaces are dropped, as they are when a table is read."""
    return _joined(columns, (map(_cell, row) for row in rows))


def spreadsheet_text(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """CSV that Excel opens whole."""
    # Excel reads a file as UTF-8 only when it starts with a byte order mark.
    return "\ufeff" + _joined(columns, ([_fitted(_cell(value)) for value in row] for row in rows))


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write_text(path, spreadsheet_text(columns, rows))


def _joined(columns: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(map(_cell, columns))
    writer.writerows(rows)
    return output.getvalue()


def _fitted(text: str) -> str:
    units = text.encode("utf-16-le")
    if len(units) <= 2 * _MOST_IN_A_CELL:
        return text
    return units[: 2 * (_MOST_IN_A_CELL - len(_CUT))].decode("utf-16-le", errors="ignore") + _CUT


def _cell(value: object) -> str:
    if value is None:
        return ""
    return guard(inert(redact(str(value).lower() if isinstance(value, bool) else str(value))).strip())
