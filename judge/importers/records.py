"""What the datasets of DeepEval, Ragas and Inspect share: one record a case, with lists packed into cells."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from judge.core.display import some_of
from judge.core.errors import InputError, Place, Problem
from judge.formats.tables import Row, Table, column_name, read_table
from judge.formats.tables.json_rows import parse_json
from judge.formats.tables.table import cell_text, is_blank, quoted
from judge.importers.drafts import Assertion, Draft, Import, Options

Fields = Mapping[str, tuple[str, ...]]
"""What each field is called in a tool's files, the current name first. "message" is the customer's message."""

# NumPy prints an array of texts with no commas, and Python would join them into one.
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


@dataclass(frozen=True, slots=True)
class Record:
    place: Place
    values: dict[str, Any]
    """By field. Blank ones are left out."""
    headers: Mapping[str, str]
    found: Import

    def text(self, name: str) -> str:
        return cell_text(self.values.get(name))

    def read(self, name: str, parse: Callable[[Any], Any]) -> Any:
        """The parsed field, or None if it is blank or unreadable. An unreadable one is listed as dropped."""
        try:
            return parse(self.values[name]) if name in self.values else None
        except ValueError as error:
            self.found.drop(Assertion(self.place, self.headers[name]), str(error))
            return None


def import_records(
    path: Path, options: Options, fields: Fields, fill: Callable[[Record, Draft], None], openers: Iterable[str] = ()
) -> Import:
    """`fill` puts a record into its draft. `openers` are fields that can stand in for the message."""
    if options.message:
        fields = {**fields, "message": (column_name(options.message),)}
    found = Import()
    table = read_source(path, options, [name for names in fields.values() for name in names], found)
    columns = {field: [name for name in names if name in table.columns] for field, names in fields.items()}
    if table.rows and not any(columns[field] for field in ("message", *(() if options.message else openers))):
        raise InputError(
            f'There is no column "{fields["message"][0]}". Name the one that holds the customer\'s message with '
            f"--message. The columns are: {some_of(table.columns.values(), 20)}.",
            table.header,
        )
    headers = {field: table.columns[names[0]] for field, names in columns.items() if names}
    for row in table.rows:
        values, unused = _split(row, columns)
        draft = Draft(row.place)
        fill(Record(row.place, values, headers, found), draft)
        if not draft.talk:
            found.skip(row.place, "The row has no message from the customer.")
            continue
        for name, value in unused.items():
            draft.note(table.columns[name], value)
            found.warn(f"{quoted(table.columns[name])} has no equivalent. It is kept in the notes.", row.place)
        found.drafts.append(draft)
    return found


def read_source(path: Path, options: Options, expected: Iterable[str], found: Import) -> Table:
    table = read_table(path, expected=expected, sheet=options.setting("sheet"))
    pass_on(table.warnings, found)
    return table


def pass_on(problems: Iterable[Problem], found: Import) -> None:
    for problem in problems:
        found.warn(problem.message, problem.place)


def _split(row: Row, columns: Mapping[str, list[str]]) -> tuple[dict[str, Any], dict[str, Any]]:
    unused = {name: cell for name, cell in row.cells.items() if not is_blank(cell) and cell not in ([], {})}
    values = {}
    for field, names in columns.items():
        if name := next((name for name in names if name in unused), None):
            values[field] = unused.pop(name)
    return values, unused


def unpack(cell: Any) -> Any:
    """A list or object that a cell holds as JSON or as a Python literal. Any other cell comes back as it is."""
    if not isinstance(cell, str) or not cell.startswith(("[", "{")):
        return cell
    with suppress(ValueError):
        return parse_json(cell)
    if cell.startswith("[") and not _QUOTED.sub("", cell).strip("[] \n"):
        cell = f"[{', '.join(_QUOTED.findall(cell))}]" if _QUOTED.search(cell) else cell
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # Only literals are read; a call or a name is refused. JSON then turns tuples and keys into its own kinds.
        return parse_json(json.dumps(ast.literal_eval(cell)))
    return cell


def text_list(cell: Any, separator: str | None = None) -> list[str]:
    items = unpack(cell)
    if not isinstance(items, list):
        items = cell.split(separator) if separator and isinstance(cell, str) else [cell]
    return [text for item in items if (text := cell_text(item))]


def object_list(cell: Any) -> list[dict[str, Any]]:
    items = unpack(cell)
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ValueError(f"{quoted(cell)} is not a list of objects")
    return items


def mapping(cell: Any) -> dict[str, Any]:
    value = unpack(cell)
    if not isinstance(value, dict):
        raise ValueError(f"{quoted(cell)} is not an object")
    return value


def is_object_list(cell: Any) -> bool:
    items = unpack(cell)
    return isinstance(items, list) and bool(items) and all(isinstance(item, dict) for item in items)
