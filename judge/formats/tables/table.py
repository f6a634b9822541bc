"""A table as it was read, whatever its format."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from judge.core.display import excerpt
from judge.core.errors import InputError, Place, Problem, did_you_mean
from judge.core.model import plain_data

T = TypeVar("T")

_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff]")
_MAX_PROBLEMS = 50


@lru_cache(maxsize=4096)
def column_name(header: str) -> str:
    """A header as we know it: " Max Words " is max_words, and "Tag: Intent" is tag:intent."""
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", header)).replace("İ", "i").lower()
    return ":".join("_".join(part.split()) for part in text.split(":"))


def cell_text(cell: Any) -> str:
    """Any cell as text, without outer spaces. A blank cell is empty."""
    if isinstance(cell, str):
        return str(cell).strip()
    return "" if cell is None else json.dumps(plain_data(cell), ensure_ascii=False)


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


@dataclass(slots=True)
class Row:
    place: Place
    cells: dict[str, Any]
    """By `column_name`. From a spreadsheet: text, and no blank cell. From JSON: every value, with numbers `Bare`."""

    def text(self, column: str) -> str:
        return cell_text(self.cells.get(column))


class Setting(NamedTuple):
    """How a user settles an ambiguous column: the flag or key that a message names, and its value if it was given."""

    name: str
    value: str | None = None

    def choice(self, *allowed: str) -> str | None:
        if self.value is not None and self.value not in allowed:
            raise InputError(f'{self.name} is "{excerpt(self.value)}". It must be {" or ".join(allowed)}.')
        return self.value


@dataclass(frozen=True, slots=True)
class Table:
    header: Place
    """The header's line. For JSON, the file alone."""
    columns: dict[str, str]
    """Each column's name, and its header as it was spelled, in the file's order."""
    rows: list[Row]
    is_json: bool = False
    """Cells may then be lists, objects, booleans and None."""
    delimiter: str | None = None
    warnings: tuple[Problem, ...] = ()
    """What was left unread though it might be data, such as another sheet."""

    def require(self, *columns: str) -> None:
        """Raise an `InputError` for each of these columns that the table lacks."""
        if columns and not self.columns:
            raise InputError(f"The file is empty. It needs rows with the columns {', '.join(columns)}.", self.header)
        others = {written: name for name, written in self.columns.items() if name not in columns}
        found = excerpt(", ".join(self.columns.values()), 300)
        raise_any(
            Problem(f'There is no column "{name}".{did_you_mean(name, others)} The columns are: {found}.', self.header)
            for name in columns
            if name not in self.columns
        )

    def parse(self, column: str, parse_cell: Callable[[Any], T]) -> list[T | None]:
        """One value a row, None where the cell is blank. `parse_cell` raises ValueError for a bad one."""
        values: list[T | None] = []
        problems = []
        for row in self.rows:
            cell = row.cells.get(column)
            try:
                values.append(None if is_blank(cell) else parse_cell(cell))
            except ValueError as error:
                problems.append(Problem(f"{self.columns.get(column, column)} {error}.", row.place))
        raise_any(problems)
        return values


def raise_any(problems: Iterable[Problem]) -> None:
    """Raise the problems, if there are any. A file that is wrong in every row does not flood the screen."""
    found = list(problems)
    if len(found) > _MAX_PROBLEMS:
        found[_MAX_PROBLEMS:] = [Problem(f"{len(found) - _MAX_PROBLEMS:,} more problems are not shown.")]
    if found:
        raise InputError(found)


def quoted(cell: Any) -> str:
    return f'"{excerpt(cell_text(cell), 60)}"'
