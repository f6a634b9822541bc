"""Appends to a list in a YAML or JSON text, or removes from it.

Loading and dumping would refold and reindent the user's lines, so ruamel.yaml only finds the place and writes the new
item, which is then spliced in.
"""

import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

_DASH = re.compile(r"^( *)-(?=\s)", re.MULTILINE)
_UNWRITABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


@dataclass(slots=True)
class _Node:
    opening: Any
    end: int
    children: list["_Node"] = field(default_factory=list)
    """A mapping's keys and values take turns."""

    @property
    def start(self) -> int:
        return int(self.opening.start_mark.index)

    @property
    def is_flow(self) -> bool:
        return bool(getattr(self.opening, "flow_style", False))

    def get(self, key: str) -> "_Node | None":
        pairs = zip(self.children[::2], self.children[1::2], strict=False)
        return next((value for name, value in pairs if getattr(name.opening, "value", None) == key), None)


def append_to_list(text: str, path: Sequence[str], key: str, item: dict[str, Any]) -> str | None:
    """Adds `item` to the list `key` of the mapping at `path`, making both if need be. None if there is no place."""
    items, keys = _root(text), [*path, key]
    for depth, step in enumerate(keys):
        if items is None or not isinstance(items.opening, events.MappingStartEvent):
            return None
        if items.get(step) is None:
            return _add_keys(text, items, keys[depth:], item)
        mapping, items = items, items.get(step)
        if items and items.start == items.end and not mapping.is_flow and step != key:
            name = mapping.children[mapping.children.index(items) - 1]
            return _add_block_keys(text, name.end, name.opening.start_mark.column + 2, keys[depth + 1 :], item)
    if items is None or not isinstance(items.opening, events.SequenceStartEvent):
        return None
    if items.is_flow:
        return _add_in_flow(text, items, _flow(item))
    dash = _DASH.search(text, _line_start(text, items.start))
    return dash and _add_lines(text, items.end, block_item(item, dash[1]))


def remove_from_list(text: str, path: Sequence[str], index: int) -> str | None:
    """Takes one item out of the list at `path`. `index` may be negative. None if there is no such item."""
    items = _root(text)
    for step in path:
        items = items.get(step) if items else None
    if not (items and isinstance(items.opening, events.SequenceStartEvent)):
        return None
    if not -len(items.children) <= index < len(items.children):
        return None
    nodes, place = items.children, index % len(items.children)
    start, end = nodes[place].start, nodes[place].end
    if items.is_flow:
        # One comma goes with it.
        if place:
            return text[: nodes[place - 1].end] + text[end:]
        return text[:start] + text[nodes[1].start if nodes[1:] else end :]
    dash = _DASH.search(text, nodes[place - 1].end if place else _line_start(text, items.start))
    line_end = text.find("\n", end)
    return dash and text[: dash.start()] + (text[line_end + 1 :] if line_end >= 0 else "")


def _add_keys(text: str, mapping: _Node, keys: list[str], item: dict[str, Any]) -> str:
    """Each key inside the one before, and a list of `item` in the last."""
    if mapping.is_flow:
        opened = "{".join(f"{_flow(key)}: " for key in keys)
        return _add_in_flow(text, mapping, f"{opened}[{_flow(item)}]" + "}" * (len(keys) - 1))
    return _add_block_keys(text, mapping.end, mapping.children[0].opening.start_mark.column, keys, item)


def _add_block_keys(text: str, after: int, column: int, keys: list[str], item: dict[str, Any]) -> str:
    indent = " " * column
    lines = [f"{indent}{'  ' * depth}{key}:" for depth, key in enumerate(keys)]
    return _add_lines(text, after, [*lines, *block_item(item, indent + "  " * len(keys))])


def _root(text: str) -> _Node | None:
    try:
        stream = iter(YAML(typ="safe", pure=True).parse(text))
        return next((_node(event, stream, text) for event in stream if isinstance(event, events.NodeEvent)), None)
    except YAMLError:
        return None


def _node(opening: Any, stream: Iterator[Any], text: str) -> _Node:
    node = _Node(opening, opening.end_mark.index)
    if isinstance(opening, events.CollectionStartEvent):
        while not isinstance(event := next(stream), events.CollectionEndEvent):
            node.children.append(_node(event, stream, text))
        # A block's own end lies after the comments that lead into whatever comes next.
        node.end = event.end_mark.index if node.is_flow else node.children[-1].end
    elif getattr(opening, "style", None) in ("|", ">"):
        written = text[node.start : node.end]
        keeps_blank_lines = opening.value.endswith("\n\n")
        node.end = node.start + len(re.sub(r"\r?\n *\Z" if keeps_blank_lines else r"(\r?\n *)+\Z", "", written))
    return node


def _add_lines(text: str, after: int, lines: list[str]) -> str:
    """Below the line that holds `after`, and below any comments that are indented as part of it."""
    depth = len(lines[0]) - len(lines[0].lstrip())
    rest = re.compile(rf"[^\r\n]*(\r?\n {{{depth + 1},}}#[^\r\n]*)*").match(text, after)
    assert rest, "the pattern matches anywhere"
    added = "".join(_newline(text) + line for line in lines)
    return text[: rest.end()] + added + text[rest.end() :]


def _add_in_flow(text: str, node: _Node, entry: str) -> str:
    if not node.children:
        return text[: node.end - 1] + entry + text[node.end - 1 :]
    first, end = node.children[0].start, node.children[-1].end
    indent = text[_line_start(text, first) : first]
    gap = " " if indent.strip() else _newline(text) + indent
    return f"{text[:end]},{gap}{entry}{text[end:]}"


def block_item(item: dict[str, Any], indent: str) -> list[str]:
    """The lines of one item of a list."""
    yaml, out = YAML(), io.StringIO()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = 2**30
    yaml.dump(_styled(item), out)
    first, *rest = out.getvalue().removesuffix("\n").split("\n")
    return [f"{indent}- {first}", *(line and f"{indent}  {line}" for line in rest)]


def _styled(value: Any) -> Any:
    """Text of several lines is written as it reads, unless that would lose a space or a control character."""
    if isinstance(value, dict):
        return {_styled(key): _styled(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_styled(item) for item in value]
    if not isinstance(value, str) or value.isprintable():
        return value
    lines = value.removesuffix("\n").split("\n")
    is_tidy = lines[0][:1].strip() and lines[-1] and all(line.isprintable() and line == line.rstrip() for line in lines)
    return LiteralScalarString(value) if is_tidy else DoubleQuotedScalarString(value)


def _flow(value: Any) -> str:
    return _UNWRITABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))


def _line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
