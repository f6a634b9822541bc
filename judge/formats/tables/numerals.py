"""Numbers with a decimal point or a decimal comma, and with any mark between thousands."""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import Any

from judge.core.model import Bare
from judge.formats.tables.cells import means_no_value
from judge.formats.tables.conventions import Readings, pick, settle
from judge.formats.tables.table import Setting, Table, cell_text, quoted

DECIMAL_MARKS = ("point", "comma")
_PLAINLY = "with no mark between thousands, and with more or fewer than three decimals"
_LONGEST_NUMBER = 100
_PLAIN_SIGNS = str.maketrans("−–－＋．，％", "---+.,%")


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    # The optional pairs of digits are the Indian grouping, as in 1,00,000.
    grouped = rf"[1-9][0-9]{{0,2}}(?P<mark>[{thousands} '’])(?:[0-9]{{2}}(?P=mark))*[0-9]{{3}}(?:(?P=mark)[0-9]{{3}})*"
    return re.compile(
        rf"(?P<sign>[-+]?)(?=[{decimal}]?[0-9])(?P<whole>{grouped}|[0-9]*)"
        rf"(?:[{decimal}](?P<fraction>[0-9]*))?(?P<exponent>[eE][-+]?[0-9]{{1,3}})?(?P<percent> ?%)?"
    )


_GRAMMARS = {"point": _grammar(".", ","), "comma": _grammar(",", ".")}


def numbers(
    table: Table, column: str, decimal: Setting | None = None, *, related: Iterable[str] = ()
) -> list[float | None]:
    """`decimal` is point or comma. Without it the column's own cells decide, then those of the `related` columns."""
    mark = _mark(table, column, decimal, related)
    # Programs write 1.234 into comma-separated files, and mean a decimal point by it.
    usual = "point" if table.delimiter == "," else None

    def parse(cell: Any) -> float | None:
        if means_no_value(cell):
            return None
        return float(_number(cell, mark or (usual if "," not in cell_text(cell) else None), decimal))

    return table.parse(column, parse)


def whole_numbers(
    table: Table, column: str, decimal: Setting | None = None, *, related: Iterable[str] = ()
) -> list[int | None]:
    mark = _mark(table, column, decimal, related)
    return table.parse(column, lambda cell: None if means_no_value(cell) else _whole_number(cell, mark, decimal))


def parse_number(cell: Any, decimal: Setting | None = None) -> float:
    return float(_number(cell, decimal.choice(*DECIMAL_MARKS) if decimal else None, decimal))


def parse_whole_number(cell: Any, decimal: Setting | None = None) -> int:
    return _whole_number(cell, decimal.choice(*DECIMAL_MARKS) if decimal else None, decimal)


def _mark(table: Table, column: str, decimal: Setting | None, related: Iterable[str]) -> str | None:
    return (decimal and decimal.choice(*DECIMAL_MARKS)) or settle(table, column, related, _readings)


def _number(cell: Any, mark: str | None, decimal: Setting | None) -> Decimal:
    readings = _readings(cell)
    if not readings:
        raise ValueError(f"is {quoted(cell)}, which is not a number. Write digits alone, such as 1200 or 4.5")
    return pick(cell, readings, mark, decimal, _PLAINLY)


def _whole_number(cell: Any, mark: str | None, decimal: Setting | None) -> int:
    whole = [name for name, value in _readings(cell).items() if value == value.to_integral_value()]
    # 1,234 is no whole number if its comma is decimal, but 4.125 is likelier a stray average than 4125.
    value = _number(cell, mark or ("point" if whole == ["point"] else None), decimal)
    if value != value.to_integral_value():
        raise ValueError(f"is {quoted(cell)}, which is not a whole number")
    return int(value)


def _readings(cell: Any) -> Readings[Decimal]:
    text = cell_text(cell)
    readings = _text_readings(text) if len(text) <= _LONGEST_NUMBER else {}
    # A number in JSON or in a sheet's number cell is the same in every country.
    if isinstance(cell, Bare | int | float) and "point" in readings:
        return dict.fromkeys(DECIMAL_MARKS, readings["point"])
    return readings


@lru_cache(maxsize=4096)
def _text_readings(text: str) -> Readings[Decimal]:
    spelled = text if text.isascii() else "".join(map(_plain_character, text))
    readings = {}
    for mark, grammar in _GRAMMARS.items():
        if match := grammar.fullmatch(spelled):
            whole = match["whole"].replace(match["mark"], "") if match["mark"] else match["whole"]
            value = Decimal(f"{match['sign']}{whole or 0}.{match['fraction'] or ''}{match['exponent'] or ''}")
            if math.isfinite(value):
                readings[mark] = value.scaleb(-2) if match["percent"] else value
    return readings


def _plain_character(character: str) -> str:
    return " " if character.isspace() else str(unicodedata.decimal(character, character)).translate(_PLAIN_SIGNS)
