"""The values of a JSON or JSON Lines file, one at a time, so that a large file is never held whole."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO

from judge.core.errors import InputError, Place, Problem
from judge.core.limits import MAX_FILE_BYTES
from judge.formats.strict_json import StrictJson
from judge.formats.tables.json_rows import describe_fault, line_values

_CHUNK = 2**20
_LONGEST_FIRST_LINE = 2**24
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
_JSON = StrictJson()


class JsonValue(NamedTuple):
    place: Place
    value: Any
    list_place: Place | None = None
    """Where the list begins, if this is an item of a list at the top of a document."""


def stream_json(text: TextIO, file: str, problems: list[Problem], wrappers: tuple[str, ...]) -> Iterator[JsonValue]:
    """A bad line of JSON Lines goes to `problems`. In a document nothing after a fault can be trusted, so it raises.

    A document's list is given item by item, also where an object holds it under one of the keys `wrappers`.
    """
    if _is_json_lines(text, file):
        yield from (JsonValue(place, value) for place, value in line_values(text, file, problems))
        return
    document = _Document(text, file)
    while document.peek():
        if document.peek() == "[":
            yield from document.items()
        elif document.peek() == "{":
            yield from document.object_or_items(wrappers)
        else:
            raise InputError("This is not JSON. Give a file of JSON or JSON Lines.", document.place)


def _is_json_lines(text: TextIO, file: str) -> bool:
    """Decided by content too, since either kind gets saved under the other's name."""
    lines = filter(None, map(str.strip, iter(lambda: text.readline(_LONGEST_FIRST_LINE), "")))
    first, second = next(lines, ""), next(lines, "")
    text.seek(0)
    if len(first) >= _LONGEST_FIRST_LINE - 1 or not second or first in ("[", "{"):
        return False
    is_named = file.lower().endswith((".jsonl", ".ndjson"))
    return is_named or (first.endswith(("}", "]")) and second.startswith(("{", "[")))


class _Document:
    def __init__(self, text: TextIO, file: str) -> None:
        self._text, self._file = text, file
        self._buffer, self._position, self._line = "", 0, 1

    @property
    def place(self) -> Place:
        return Place(self._file, self._line)

    def peek(self) -> str:
        """The first character of what comes next, or nothing at the end."""
        while True:
            if gap := _BETWEEN_VALUES.match(self._buffer, self._position):
                self._move_to(gap.end())
            if self._position < len(self._buffer) or not self._read_more():
                return self._buffer[self._position : self._position + 1]

    def items(self) -> Iterator[JsonValue]:
        start = self.place
        self._take("[")
        while self.peek() != "]":
            yield JsonValue(self.place, self._value(), start)
        self._take("]")

    def object_or_items(self, wrappers: tuple[str, ...]) -> Iterator[JsonValue]:
        start, fields, is_wrapper = self.place, {}, False
        self._take("{")
        while self.peek() != "}":
            key = str(self._value())
            self._take(":")
            if key in wrappers and self.peek() == "[" and "messages" not in fields:
                is_wrapper = True
                yield from self.items()
            elif key in fields:
                raise InputError(f'This JSON has the key "{key}" twice. Keep one.', self.place)
            else:
                fields[key] = self._value()
        self._take("}")
        if not is_wrapper or "messages" in fields:
            yield JsonValue(start, fields)

    def _take(self, character: str) -> None:
        if self.peek() != character:
            raise InputError(f'This is not valid JSON: "{character}" is missing.', self.place)
        self._position += 1

    def _value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _JSON.value_at(self._buffer, self._position)
            except json.JSONDecodeError as error:
                # What is wrong only at the end of the buffer may be whole once more is read.
                is_at_end = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 16
                if not (is_at_end and self._read_more()):
                    self._move_to(min(error.pos, len(self._buffer)))
                    advice = "Look for a missing or extra comma, quote or bracket, or for a file that was cut short."
                    raise InputError(f"{describe_fault(error)} {advice}", self.place) from None
            except ValueError as error:
                raise InputError(describe_fault(error), self.place) from None
            else:
                if end < len(self._buffer) - 16 or not self._read_more():
                    self._move_to(end)
                    return value

    def _move_to(self, position: int) -> None:
        self._line += self._buffer.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        kept = len(self._buffer) - self._position
        if kept > MAX_FILE_BYTES:
            raise InputError(f"This one value is larger than {MAX_FILE_BYTES // 2**20} MB. Split it.", self.place)
        if more := self._text.read(max(_CHUNK, kept)):
            self._buffer, self._position = self._buffer[self._position :] + more, 0
        return bool(more)
