"""Tell a table's format from its content and name, and hand it to the right reader."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO

from judge.core.errors import Place
from judge.formats.files import decoded, display_path, open_bytes
from judge.formats.tables.grid import read_delimited
from judge.formats.tables.json_rows import json_rows
from judge.formats.tables.table import Row, Setting, Table, column_name

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", *_JSON_SUFFIXES)
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(path: Path, *, expected: Iterable[str] = (), sheet: Setting | None = None) -> Table:
    """Read a whole table. An empty file has no columns and no rows.

    `expected` holds every column name that the caller knows. They help to find the delimiter, the sheet, and the
    header under title rows; none is required (see `Table.require`).
    """
    table, rows = _open(path, expected, sheet)
    table.rows.extend(rows)
    return table


def stream_rows(path: Path, *, expected: Iterable[str] = ()) -> Iterator[Row]:
    """The rows of `read_table`. JSON Lines is never held whole, and its bad lines are raised after the last row."""
    table, rows = _open(path, expected, None)
    yield from table.rows
    yield from rows


def _open(path: Path, expected: Iterable[str], sheet: Setting | None) -> tuple[Table, Iterator[Row]]:
    """The table, and those of its rows that are still to be read."""
    file, names = display_path(path), frozenset(map(column_name, expected))
    with ExitStack() as stack:
        data = stack.enter_context(open_bytes(path))
        if data.read(4) in _WORKBOOK_STARTS:
            from judge.formats.tables.workbook import read_workbook

            data.seek(0)
            return read_workbook(data, file, names, sheet), iter(())
        text = stack.enter_context(decoded(data, Place(file)))
        if not _is_json(text, path):
            return read_delimited(text, file, names), iter(())
        table = Table(Place(file), {}, [], is_json=True)
        return table, _closing(json_rows(text, file, table.columns), stack.pop_all())


def _closing(rows: Iterator[Row], files: ExitStack) -> Iterator[Row]:
    with files:
        yield from rows


def _is_json(text: TextIO, path: Path) -> bool:
    start = "".join(text.read(4096).split())
    text.seek(0)
    return path.suffix.lower() in _JSON_SUFFIXES or start.startswith(('{"', '[{"'))
