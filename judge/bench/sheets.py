"""What the tables of observations, costs and invoices share."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from judge.core.errors import InputError, Problem, did_you_mean
from judge.formats import tables
from judge.formats.tables import Setting, Table
from judge.formats.tables.table import cell_text, quoted, raise_any


@dataclass(frozen=True, slots=True)
class Spelling:
    """What settles a table whose dates or numbers could be read in two ways."""

    date_order: Setting
    timezone: Setting
    decimal: Setting
    sheet: Setting


class Sheet:
    """Reads a table column by column, and keeps the problems of all of them for the end."""

    def __init__(self, path: Path, known: Sequence[str], required: Sequence[str], spelling: Spelling) -> None:
        self.table: Table = tables.read_table(path, expected=known, sheet=spelling.sheet)
        self.table.require(*required)
        if not self.table.rows:
            raise InputError("The table has no rows.", self.table.header)
        self.spelling = spelling
        self.problems: list[Problem] = []
        self.warnings = [*self.table.warnings, *self._unread(known)]
        self._values: dict[str, Sequence[Any]] = {}

    def read(self, column: str, reader: Callable[[Table, str], Sequence[Any]], required: bool = False) -> None:
        try:
            self._values[column] = reader(self.table, column)
        except InputError as error:
            self.problems += error.problems
            return
        for row, value in zip(self.table.rows, self._values[column], strict=True) if required else ():
            if value is None:
                self.problems.append(Problem(f"{column} is blank. Fill it in.", row.place))

    def parse(self, column: str, parse_cell: Callable[[Any], Any] = cell_text, required: bool = False) -> None:
        self.read(column, lambda table, name: table.parse(name, parse_cell), required)

    def amounts(self, columns: Sequence[str]) -> None:
        for column in columns:
            self.read(column, lambda table, name: tables.numbers(table, name, self.spelling.decimal, related=columns))

    def rows(self) -> list[tuple[tables.Row, dict[str, Any]]]:
        """Each row with its values, without the blank ones. Raises the problems so far."""
        self.finish()
        return [
            (row, {name: values[at] for name, values in self._values.items() if values[at] is not None})
            for at, row in enumerate(self.table.rows)
        ]

    def finish(self) -> None:
        raise_any(sorted(self.problems, key=lambda problem: (problem.place and problem.place.line) or 0))

    def _unread(self, known: Sequence[str]) -> Iterable[Problem]:
        missing = [name for name in known if name not in self.table.columns]
        for name, header in self.table.columns.items():
            if name in known:
                continue
            # A misspelt column, such as "reopend_at", would change the result without a word.
            if hint := did_you_mean(name, [other for other in missing if abs(len(other) - len(name)) <= 2]):
                message = f'unknown column "{header}".{hint} Rename it, or take it out.'
                self.problems.append(Problem(message, self.table.header))
            else:
                yield Problem(f'the column "{header}" is not read.', self.table.header)


def one_of(choices: Collection[str]) -> Callable[[Any], str]:
    """Case, and spaces for underscores, don't matter."""
    by_spelling = {_spelling(choice): choice for choice in choices}

    def parse(cell: Any) -> str:
        text = cell_text(cell)
        if found := text if text in choices else by_spelling.get(_spelling(text)):
            return found
        raise ValueError(f"is {quoted(cell)}. Write one of: {', '.join(choices)}")

    return parse


def _spelling(text: str) -> str:
    return "_".join(text.casefold().replace("-", " ").replace("ised", "ized").split())
