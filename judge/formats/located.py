"""Data that remembers the lines it came from, so that a problem can name its place."""

from collections.abc import Sequence
from typing import Any

from judge.core.errors import Place

KeyPath = Sequence[str | int]


class LocatedDict(dict[str, Any]):
    __slots__ = ("line", "lines")

    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: dict[str, int] = {}

    def line_of(self, key: str | int) -> int:
        return self.lines.get(str(key), self.line)


class LocatedList(list[Any]):
    __slots__ = ("line", "lines")

    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: list[int] = []

    def line_of(self, index: str | int) -> int:
        return self.lines[int(index)]


def unlocated(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: unlocated(item) for key, item in data.items()}
    return [unlocated(item) for item in data] if isinstance(data, list) else data


def has_part(data: Any, part: str | int) -> bool:
    if isinstance(data, dict):
        return part in data
    return isinstance(data, list | tuple) and isinstance(part, int) and part < len(data)


def place_of(data: Any, path: KeyPath, place: Place) -> Place:
    """The line of the deepest part of `path` that `data` holds, else `place` itself."""
    line = getattr(data, "line", place.line)
    for part in path:
        if has_part(data, part):
            if isinstance(data, LocatedDict | LocatedList):
                line = data.line_of(part)
            data = data[part]
        elif isinstance(part, str):
            break
    return Place(place.file, line)
