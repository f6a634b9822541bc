"""Settle which of two conventions a column follows, such as day first or month first, from its own cells."""

from collections.abc import Callable, Iterable, Mapping
from datetime import date
from typing import Any, TypeVar

from judge.core.errors import InputError
from judge.formats.tables.cells import means_no_value
from judge.formats.tables.table import Row, Setting, Table, quoted

T = TypeVar("T")

Readings = Mapping[str, T]
"""A cell's value under each convention that can read it."""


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
