"""The one reader of JSON and JSON Lines. Numbers stay as typed, and a repeated key or endless nesting is refused."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO

from judge.core.display import excerpt
from judge.core.errors import InputError, Place, Problem
from judge.core.limits import MAX_FILE_BYTES, MAX_NESTING
from judge.core.model import Bare

_CHUNK = 2**20
_LONGEST_FIRST_LINE = 2**24
_SPACE = re.compile(r"[\s\ufeff]*")
_COMMA = re.compile(r"\s*,\s*")
_TOO_DEEP = f"This JSON is nested more than {MAX_NESTING} levels deep."


class JsonValue(NamedTuple):
    place: Place
    value: Any
    list_place: Place | None = None
    """Where the list begins, if this is an item of a list at the top of a document."""
    lists: "dict[str, list[JsonValue]] | None" = None
    """The items of its lists with their places, if this is an object at the top of a document."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise _repeated(next(key for key, count in Counter(key for key, _ in pairs).items() if count > 1))
    return mapping


def _repeated(key: str) -> ValueError:
    return ValueError(f'This JSON has the duplicate key "{excerpt(key)}". Keep one of them.')


def _constant(name: str) -> Bare | None:
    # Python and pandas write NaN for a missing value.
    return None if name == "NaN" else Bare(name)


_decode = json.JSONDecoder(
    parse_int=Bare, parse_float=Bare, parse_constant=_constant, object_pairs_hook=_object, strict=False
).raw_decode


def parse_json(text: str) -> Any:
    """Raises ValueError, which `describe_fault` puts into words."""
    value, end = _value_at(text, len(text) - len(text.lstrip()))
    if extra := text[end:].lstrip():
        raise json.JSONDecodeError("Extra data", text, len(text) - len(extra))
    return value


def describe_fault(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        reason = error.msg.removesuffix(" at")
        return f"This is not valid JSON: {reason[0].lower()}{reason[1:]} at column {error.colno}."
    return str(error)


def _value_at(text: str, start: int) -> tuple[Any, int]:
    """The value that starts there, and where it ends."""
    try:
        value, end = _decode(text, start)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    if text.count("{", start, end) + text.count("[", start, end) > MAX_NESTING and _is_too_deep(value):
        raise ValueError(_TOO_DEEP)
    return value, end


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        nested = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        level = [child for children in nested for child in children]
    return any(isinstance(item, dict | list) for item in level)


def stream_json(
    text: TextIO, file: str, problems: list[Problem], wrappers: tuple[str, ...] = (), with_rest: bool = False
) -> Iterator[JsonValue]:
    """A bad line of JSON Lines goes to `problems`. In a document nothing after a fault can be trusted, so it raises.

    A document's list is given item by item, also where an object holds it under one of the keys `wrappers`.
    `with_rest` then gives that object too, with those lists empty.
    """
    if _is_json_lines(text, file):
        yield from _line_values(text, file, problems)
        return
    document = _Document(text, file)
    while document.peek():
        if document.peek() == "[":
            yield from document.items()
        elif document.peek() == "{":
            yield from document.object_or_items(wrappers, with_rest)
        else:
            raise InputError("This is not JSON. Give a file of JSON or JSON Lines.", document.place)


def _is_json_lines(text: TextIO, file: str) -> bool:
    """Decided by content too, since either kind gets saved under the other's name."""
    lines = filter(None, map(str.strip, iter(lambda: text.readline(_LONGEST_FIRST_LINE), "")))
    first, second = next(lines, ""), next(lines, "")
    text.seek(0)
    opens_a_document = first in ("[", "{") or (first.startswith("[") and first.endswith(","))
    if len(first) >= _LONGEST_FIRST_LINE - 1 or not second or opens_a_document:
        return False
    is_named = file.lower().endswith((".jsonl", ".ndjson"))
    return is_named or (first.endswith(("}", "]")) and second.startswith(("{", "[")))


def _line_values(text: TextIO, file: str, problems: list[Problem]) -> Iterator[JsonValue]:
    for number, line in enumerate(text, start=1):
        # Files that were joined end to end keep their byte order marks.
        if line := line.strip().removeprefix("\ufeff"):
            try:
                yield JsonValue(Place(file, number), parse_json(line))
            except ValueError as error:
                advice = " Each line must be one whole object." * isinstance(error, json.JSONDecodeError)
                problems.append(Problem(describe_fault(error) + advice, Place(file, number)))


class _Document:
    def __init__(self, text: TextIO, file: str) -> None:
        self._text, self._file = text, file
        self._buffer, self._position, self._line = "", 0, 1

    @property
    def place(self) -> Place:
        return Place(self._file, self._line)

    def peek(self) -> str:
        """The first character of what comes next, or nothing at the end."""
        while (character := self._buffer[self._position : self._position + 1]).isspace() or character in "\ufeff":
            if gap := _SPACE.match(self._buffer, self._position):
                self._move_to(gap.end())
            if self._position == len(self._buffer) and not self._read_more():
                return ""
        return character

    def items(self) -> Iterator[JsonValue]:
        start = self.place
        self._take("[")
        while self.peek() != "]":
            yield JsonValue(self.place, self._value(), start)
            self._take_comma("]")
        self._take("]")

    def object_or_items(self, wrappers: tuple[str, ...], with_rest: bool) -> Iterator[JsonValue]:
        start, is_wrapper = self.place, False
        fields: dict[str, Any] = {}
        lists: dict[str, list[JsonValue]] = {}
        self._take("{")
        while self.peek() != "}":
            key = str(self._value())
            self._take(":")
            if key in wrappers and self.peek() == "[" and "messages" not in fields:
                is_wrapper = True
                fields |= {key: []} if with_rest else {}
                yield from self.items()
            elif key in fields:
                raise InputError(str(_repeated(key)), self.place)
            elif self.peek() == "[":
                lists[key] = list(self.items())
                fields[key] = [item.value for item in lists[key]]
            else:
                fields[key] = self._value()
            self._take_comma("}")
        self._take("}")
        if with_rest or not is_wrapper or "messages" in fields:
            yield JsonValue(start, fields, lists=lists)

    def _take(self, character: str) -> None:
        if self.peek() != character:
            raise InputError(f'This is not valid JSON: "{character}" is missing.', self.place)
        self._position += 1

    def _take_comma(self, closing: str) -> None:
        if comma := _COMMA.match(self._buffer, self._position):
            self._move_to(comma.end())
        elif self.peek() != closing:
            self._take(",")

    def _value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _value_at(self._buffer, self._position)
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
