"""Data that remembers the lines it came from, so that a problem can name its place."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

from judge.core.display import excerpt
from judge.core.errors import InputError, Place, Problem
from judge.core.limits import MAX_ALIAS_NODES, MAX_NESTING
from judge.core.model import Bare

KeyPath = Sequence[str | int]

TOO_DEEP = f"the data is nested more than {MAX_NESTING} levels deep, which is the limit. Flatten it."
MERGE_KEY = Bare("<<")
# A long text counts as several values, so that aliases can't multiply it without bound either.
_CHARACTERS_PER_NODE = 100
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})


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


@dataclass(slots=True)
class _Open:
    """A mapping or list whose end has not come yet."""

    node: LocatedDict | LocatedList
    anchor: str | None = None
    nodes_before: int = 0
    height: int = 1
    key: str | None = None
    key_line: int = 0
    merged: list[LocatedDict] = field(default_factory=list)


class TreeBuilder:
    def __init__(self, file: str, problems: list[Problem]) -> None:
        self.documents = LocatedList(1)
        self._file = file
        self._problems = problems
        self._stack = [_Open(self.documents)]
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._nodes = 0
        self._alias_nodes = 0

    def refuse(self, message: str, line: int) -> NoReturn:
        raise InputError(message, Place(self._file, line))

    def scalar(self, value: Any, line: int, anchor: str | None = None) -> None:
        size = 1 + len(value) // _CHARACTERS_PER_NODE if type(value) is str else 1
        self._nodes += size
        if anchor:
            self._anchors[anchor] = (value, size, 0)
        self._add(value, line)

    def start(self, node: LocatedDict | LocatedList, anchor: str | None = None) -> None:
        if len(self._stack) > MAX_NESTING:
            self.refuse(TOO_DEEP, node.line)
        self._stack.append(_Open(node, anchor, self._nodes))
        self._nodes += 1

    def end(self) -> None:
        done = self._stack.pop()
        if isinstance(done.node, LocatedDict):
            for source in done.merged:
                _merge(done.node, source)
        if done.anchor:
            self._anchors[done.anchor] = (done.node, self._nodes - done.nodes_before, done.height)
        self._add_nested(done.node, done.node.line, done.height)

    def alias(self, name: str, line: int) -> None:
        if name not in self._anchors:
            self.refuse(f'"*{name}" has no finished anchor "&{name}" above it. If it is text, put it in quotes.', line)
        value, size, height = self._anchors[name]
        self._nodes += size
        self._alias_nodes += size
        if self._alias_nodes > MAX_ALIAS_NODES:
            self.refuse(f"aliases expand to more than {MAX_ALIAS_NODES:,} values, which is the limit. Use fewer.", line)
        if len(self._stack) - 1 + height > MAX_NESTING:
            self.refuse(TOO_DEEP, line)
        self._add_nested(value, line, height)

    def _add_nested(self, value: Any, line: int, height: int) -> None:
        parent = self._stack[-1]
        parent.height = max(parent.height, height + 1)
        self._add(value, line)

    def _add(self, value: Any, line: int) -> None:
        parent = self._stack[-1]
        node, key = parent.node, parent.key
        if isinstance(node, LocatedList):
            node.append(None if type(value) is Bare and not value else value)
            node.lines.append(line)
        elif key is None:
            if not isinstance(value, str):
                self.refuse('a key must be text. If this is a value such as "{{name}}", put it in quotes.', line)
            parent.key, parent.key_line = value, line
        else:
            parent.key = None
            if key is MERGE_KEY:
                parent.merged += self._mappings(value, line)
            else:
                self._set(node, str(key), value, parent.key_line)

    def _set(self, node: LocatedDict, key: str, value: Any, line: int) -> None:
        if key in node:
            message = f'duplicate key "{excerpt(key)}", first given on line {node.lines[key]}. Keep one of them.'
            self._problems.append(Problem(message, Place(self._file, line)))
            return
        node[key] = None if type(value) is Bare and value in _NULLS else value
        node.lines[key] = line

    def _mappings(self, value: Any, line: int) -> list[LocatedDict]:
        sources = value if isinstance(value, list) else [value]
        if not all(isinstance(source, LocatedDict) for source in sources):
            self.refuse('"<<" merges a mapping or a list of mappings, such as "<<: *common".', line)
        return sources


def _merge(node: LocatedDict, source: LocatedDict) -> None:
    for key, value in source.items():
        if key not in node:
            node[key], node.lines[key] = value, source.lines[key]
