"""Tells a table's format from its content and name, and reads the rows of JSON."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from judge.core.errors import Place, Problem
from judge.formats.files import decoded, display_path, open_bytes
from judge.formats.json_stream import JsonValue, stream_json
from judge.formats.tables.grid import read_delimited
from judge.formats.tables.table import Row, Setting, Table, column_name, quoted, raise_any

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", *_JSON_SUFFIXES)
_LIST_KEYS = frozenset(
    {"cases", "data", "goldens", "items", "labels", "records", "replies", "results", "rows", "samples", "tickets"}
)
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    path: Path, *, expected: Iterable[str] = (), sheet: Setting | None = None, by_row: bool = False
) -> Table:
    """Read a whole table. An empty file has no columns and no rows.

    `expected` holds every column name that the caller knows. They help to find the delimiter, the sheet, and the
    header under title rows; none is required (see `Table.require`). `by_row` is for a CSV that people fill in with a
    spreadsheet: its places are the rows that they see, where a cell of several lines counts once.
    """
    table, rows = _open(path, expected, sheet, by_row)
    table.rows.extend(rows)
    return table


def stream_rows(path: Path, *, expected: Iterable[str] = ()) -> Iterator[Row]:
    """The rows of `read_table`. JSON Lines is never held whole, and its bad lines are raised after the last row."""
    table, rows = _open(path, expected, None)
    yield from table.rows
    yield from rows


def _open(
    path: Path, expected: Iterable[str], sheet: Setting | None, by_row: bool = False
) -> tuple[Table, Iterator[Row]]:
    """The table, and those of its rows that are still to be read."""
    file, names = display_path(path), frozenset(map(column_name, expected)) - {""}
    with ExitStack() as stack:
        data = stack.enter_context(open_bytes(path))
        if data.read(4) in _WORKBOOK_STARTS:
            from judge.formats.tables.workbook import read_workbook

            data.seek(0)
            return read_workbook(data, file, names, sheet), iter(())
        text = stack.enter_context(decoded(data, Place(file)))
        if not _is_json(text, path):
            return read_delimited(text, file, names, by_row), iter(())
        table = Table(Place(file), {}, [], is_json=True)
        return table, _closing(_json_rows(text, file, table.columns), stack.pop_all())


def _closing(rows: Iterator[Row], files: ExitStack) -> Iterator[Row]:
    with files:
        yield from rows


def _is_json(text: TextIO, path: Path) -> bool:
    start = "".join(text.read(4096).split())
    text.seek(0)
    return path.suffix.lower() in _JSON_SUFFIXES or start.startswith(('{"', '[{"'))


def _json_rows(text: TextIO, file: str, spellings: dict[str, str]) -> Iterator[Row]:
    """Good rows as they are read, then an `InputError` for the bad ones. `spellings` collects the columns."""
    problems: list[Problem] = []
    names: dict[tuple[str, ...], tuple[str, ...]] = {}
    for place, value, *_ in chain.from_iterable(map(_rows_in, stream_json(text, file, problems))):
        if not isinstance(value, dict):
            problems.append(Problem(f'{quoted(value)} is not a row. Write each as {{"column": "value"}}.', place))
            continue
        keys = tuple(value)
        if keys not in names:
            names[keys] = tuple(map(column_name, keys))
            for key in keys:
                spellings.setdefault(column_name(key), key)
        cells = value if names[keys] == keys else dict(zip(names[keys], value.values(), strict=True))
        if len(cells) < len(value):
            problems.append(Problem("Two keys of this row differ only in case or spaces. Keep one.", place))
        else:
            yield Row(place, cells)
    raise_any(problems)


def _rows_in(found: JsonValue) -> Iterable[JsonValue]:
    """Most values are one row. A document's object may wrap the rows, or hold them a column at a time."""
    if isinstance(found.value, list) and found.list_place is None:
        return [JsonValue(found.place, row) for row in found.value]
    if found.lists is None:
        return [found]
    wrapped = [
        items
        for key, items in found.lists.items()
        if all(isinstance(item.value, dict) for item in items)
        and (len(found.value) == 1 or column_name(key) in _LIST_KEYS)
    ]
    if len(wrapped) == 1:
        return wrapped[0]
    return [JsonValue(found.place, row) for row in _by_columns(found.value)] or [found]


def _by_columns(value: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of a data frame that was saved a column at a time, each as a list or by row number."""
    if len(value) < 2:
        return []
    columns = [
        list(column.values()) if isinstance(column, dict) and all(map(str.isdecimal, column)) else column
        for column in value.values()
    ]
    if not all(isinstance(column, list) for column in columns) or len(set(map(len, columns))) > 1:
        return []
    return [dict(zip(value, cells, strict=True)) for cells in zip(*columns, strict=True)]
