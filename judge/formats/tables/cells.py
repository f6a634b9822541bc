"""Cells that hold yes or no, a list or a number, in whichever convention their column follows."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any, TypeVar

from judge.core.errors import InputError
from judge.core.model import Bare
from judge.formats.json_stream import parse_json
from judge.formats.tables.table import Row, Setting, Table, cell_text, is_blank, quoted

# Spreadsheets save TRUE and FALSE in the language of their menus.
_YES = "yes y true t 1 1.0 1,0 ja oui si sí sì sim wahr vrai waar verdadero verdadeiro vero prawda sant ✓ ✔"
_NO = "no n false f 0 0.0 0,0 nein nee nej non não falsch faux onwaar falso fałsz falskt ✗ ✘"
_YES_NO = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_NO_VALUE = frozenset({"n/a", "na", "#n/a", "nan", "nat", "null", "none", "\\n", "-", "–", "—"})
_LOOKS_LIKE_ARRAY = re.compile(r"""\[\s*["'“”‘{]""")

T = TypeVar("T")
Readings = Mapping[str, T]
"""A cell's value under each convention that can read it."""
_DECIMAL_MARKS = ("point", "comma")
_PLAINLY = "with no mark between thousands, and with more or fewer than three decimals"
_LONGEST_NUMBER = 100
_PLAIN_SIGNS = str.maketrans("−–－＋．，％", "---+.,%")


def means_no_value(cell: Any) -> bool:
    """Whether a cell where a number, a date or a yes or no belongs says that there is none."""
    return is_blank(cell) or (isinstance(cell, str) and cell.strip().lower() in _NO_VALUE)


def parse_yes_no(cell: Any) -> bool:
    if isinstance(cell, bool):
        return cell
    answer = _YES_NO.get(cell_text(cell).lower())
    if answer is None:
        raise ValueError(f"is {quoted(cell)}. Write yes or no (or true or false, 1 or 0)")
    return answer


def parse_list(cell: Any) -> list[Any]:
    """One item a line, or a JSON array. Commas never split, since they belong to the text."""
    if isinstance(cell, list):
        return cell
    if not isinstance(cell, str):
        return [] if cell is None else [cell]
    text = cell.strip()
    if text.startswith("["):
        try:
            return list(parse_json(text))
        except ValueError:
            if _LOOKS_LIKE_ARRAY.match(text):
                raise ValueError(
                    f'is {quoted(cell)}, which is not a valid JSON array. Write ["one", "two"] with straight '
                    "double quotes, or one item a line"
                ) from None
    return [item for line in text.split("\n") if (item := line.strip())]


def yes_nos(table: Table, column: str) -> list[bool | None]:
    return table.parse(column, lambda cell: None if means_no_value(cell) else parse_yes_no(cell))


def lists(table: Table, column: str) -> list[list[Any] | None]:
    return table.parse(column, parse_list)


def settle(table: Table, column: str, related: Iterable[str], read: Callable[[Any], Readings[Any]]) -> str | None:
    """The convention that the column's cells prove, else the one that the related columns prove."""
    for name in (column, *related):
        proofs: dict[str, Row] = {}
        for row in table.rows:
            cell = row.cells.get(name)
            if not means_no_value(cell) and len(readings := read(cell)) == 1:
                proofs.setdefault(next(iter(readings)), row)
        if len(proofs) > 1:
            (one, first), (other, second) = proofs.items()
            raise InputError(
                f"{table.columns[name]} mixes two spellings: {quoted(second.cells[name])} needs {other}, but "
                f"{quoted(first.cells[name])} on line {first.place.line} needs {one}. Write them all one way.",
                second.place,
            )
        if proofs:
            return next(iter(proofs))
    return None


def pick(cell: Any, readings: Readings[T], convention: str | None, setting: Setting | None, plainly: str) -> T:
    """The value under a convention. With none, the cell must have only one value."""
    if convention is not None:
        if convention not in readings:
            source = f"{setting.name} is {convention}" if setting and setting.value else f"the file has {convention}"
            raise ValueError(f"is {quoted(cell)}, but {source}. Write it {plainly}")
        return readings[convention]
    first, *others = readings.values()
    if all(other == first for other in others):
        return first
    choices = " or ".join(f"{_shown(value)} ({name})" for name, value in readings.items())
    remedy = f"Set {setting.name} to {' or '.join(readings)}, or write" if setting else "Write"
    raise ValueError(f"is {quoted(cell)}, which is ambiguous: it could be {choices}. {remedy} it {plainly}")


def _shown(value: object) -> str:
    return value.strftime("%d %B %Y").lstrip("0") if isinstance(value, date) else str(value).removesuffix(".0")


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
    return float(_number(cell, decimal.choice(*_DECIMAL_MARKS) if decimal else None, decimal))


def parse_whole_number(cell: Any, decimal: Setting | None = None) -> int:
    return _whole_number(cell, decimal.choice(*_DECIMAL_MARKS) if decimal else None, decimal)


def _mark(table: Table, column: str, decimal: Setting | None, related: Iterable[str]) -> str | None:
    return (decimal and decimal.choice(*_DECIMAL_MARKS)) or settle(table, column, related, _readings)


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
        return dict.fromkeys(_DECIMAL_MARKS, readings["point"])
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
