"""JSON and JSON Lines, one object a row, each with the line on which it starts."""

import json
import re
from collections.abc import Generator, Iterator
from typing import Any, TextIO

from judge.core.errors import InputError, Place, Problem
from judge.core.limits import MAX_NESTING
from judge.formats.strict_json import RepeatedKeyError, StrictJson
from judge.formats.tables.table import Row, column_name, quoted, raise_any

_SPACE = re.compile(r"[ \t\n\ufeff]*")
_SEPARATORS = re.compile(r"[ \t\n,:]*")
_LIST_KEYS = frozenset(
    {"cases", "data", "goldens", "items", "labels", "records", "replies", "results", "rows", "samples", "tickets"}
)
_JSON = StrictJson()

parse_json = _JSON.parse
"""JSON with its numbers as typed. Raises ValueError, for a repeated key or endless nesting too."""


def json_rows(text: TextIO, file: str, spellings: dict[str, str]) -> Iterator[Row]:
    """Good rows as they are read, then an `InputError` for the bad ones. `spellings` collects the columns."""
    problems: list[Problem] = []
    values = line_values(text, file, problems) if _is_json_lines(text, file) else _document_values(text.read(), file)
    names: dict[tuple[str, ...], tuple[str, ...]] = {}
    for place, value in values:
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


def _is_json_lines(text: TextIO, file: str) -> bool:
    """Decided by content, since either kind gets saved under the other's name."""
    starts = (line.strip() for line in text if not line.isspace())
    first, second = next(starts, ""), next(starts, "")
    text.seek(0)
    if first.startswith("[") or first == "{" or not second:
        return False
    return (first.endswith("}") and second.startswith("{")) or not file.lower().endswith(".json")


def line_values(text: TextIO, file: str, problems: list[Problem]) -> Iterator[tuple[Place, Any]]:
    for number, line in enumerate(text, start=1):
        # Files that were joined end to end keep their byte order marks.
        if line := line.strip().removeprefix("\ufeff"):
            try:
                yield Place(file, number), parse_json(line)
            except ValueError as error:
                problems.append(
                    Problem(f"{describe_fault(error)} Each line must be one whole object.", Place(file, number))
                )


def _document_values(text: str, file: str) -> Iterator[tuple[Place, Any]]:
    line, counted = 1, 0
    try:
        for start, value in _document_rows(text):
            line += text.count("\n", counted, start)
            counted = start
            yield Place(file, line), value
    except json.JSONDecodeError as error:
        raise InputError(
            f"{describe_fault(error)} Look for a missing or extra comma, quote or bracket.", Place(file, error.lineno)
        ) from None


def _document_rows(text: str) -> Iterator[tuple[int, Any]]:
    """The items of an array, of the array that an object wraps, or objects one after another."""
    position = _skip(_SPACE, text, 0)
    while position < len(text):
        if text[position] == "[":
            end = yield from _items(text, position)
        else:
            value, end = _located_value(text, position)
            if (key := _wrapped_list(value)) is None:
                yield from ((position, row) for row in _by_columns(value) or [value])
            else:
                yield from _items(text, _start_of(key, text, position))
        position = _skip(_SPACE, text, end)


def _items(text: str, bracket: int) -> Generator[tuple[int, Any], None, int]:
    position = _skip(_SPACE, text, bracket + 1)
    while not text.startswith("]", position):
        value, end = _located_value(text, position)
        yield position, value
        position = _skip(_SPACE, text, end)
        if text.startswith(",", position):
            position = _skip(_SPACE, text, position + 1)
        elif not text.startswith("]", position):
            raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
    return position + 1


def _wrapped_list(value: Any) -> str | None:
    """The key of the rows in an export such as {"tickets": [...], "count": 2}."""
    if not isinstance(value, dict):
        return None
    keys = [
        key
        for key, item in value.items()
        if isinstance(item, list)
        and all(isinstance(row, dict) for row in item)
        and (len(value) == 1 or column_name(key) in _LIST_KEYS)
    ]
    return keys[0] if len(keys) == 1 else None


def _by_columns(value: Any) -> list[dict[str, Any]]:
    """The rows of a data frame that was saved a column at a time, each as a list or by row number."""
    if not isinstance(value, dict) or len(value) < 2:
        return []
    columns = [
        list(column.values()) if isinstance(column, dict) and all(map(str.isdecimal, column)) else column
        for column in value.values()
    ]
    if not all(isinstance(column, list) for column in columns) or len(set(map(len, columns))) > 1:
        return []
    return [dict(zip(value, cells, strict=True)) for cells in zip(*columns, strict=True)]


def _start_of(key: str, text: str, brace: int) -> int:
    position = brace + 1
    while True:
        name, end = _JSON.value_at(text, _skip(_SEPARATORS, text, position))
        position = _skip(_SEPARATORS, text, end)
        if name == key:
            return position
        position = _JSON.value_at(text, position)[1]


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _located_value(text: str, start: int) -> tuple[Any, int]:
    try:
        return _JSON.value_at(text, start)
    except json.JSONDecodeError:
        raise
    except ValueError as error:
        raise json.JSONDecodeError(f"it {_excess(error)}", text, start) from None


def _excess(error: ValueError) -> str:
    if isinstance(error, RepeatedKeyError):
        return f"has the key {quoted(error.key)} twice"
    return f"is nested more than {MAX_NESTING} levels deep"


def describe_fault(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"This is not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})."
    return f"This JSON {_excess(error)}."
