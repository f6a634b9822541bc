"""Reads a file of recorded replies."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from judge.agents.reading import CONTENT_KEYS, DETAIL_KEYS, Parts, ReplyReader, describe_error, storable
from judge.agents.stray_keys import StrayKeys
from judge.core.agent_settings import AgentSettings
from judge.core.conversation import Exchange
from judge.core.errors import InputError, Problem
from judge.core.model import Bare, plain_data
from judge.core.reply import REPORTABLE, Reply
from judge.formats.chat import LoggedMessage, read_messages
from judge.formats.files import display_path
from judge.formats.tables import Row, numbers, parse_list, parse_number, parse_yes_no, read_table, stream_rows
from judge.formats.tables.cells import means_no_value
from judge.formats.tables.json_rows import parse_json
from judge.formats.tables.table import cell_text, is_blank, quoted, raise_any

_LISTS = ("cards", "retrieved", "requests", "actions")
_NUMBERS = ("latency_ms", "first_text_ms", "cost_usd")
_OTHER_ANSWERS = ("reply", "messages", "error", "skipped")
_ABOUT_THE_ANSWER = frozenset({"case", "repeat", "turn", "customer_message", "unreported", *_NUMBERS, *DETAIL_KEYS})
_COLUMNS = frozenset({*CONTENT_KEYS, *_OTHER_ANSWERS, *_ABOUT_THE_ANSWER})
_ALL_REPORTED: frozenset[str] = frozenset()


@dataclass(slots=True)
class Recording:
    """One row of the file: a reply, or why there was none."""

    line: int | None
    reply: Reply
    unreported: frozenset[str] = _ALL_REPORTED
    customer_message: str | None = None
    latency_ms: float | None = None
    first_text_ms: float | None = None
    transcript: list[LoggedMessage] | None = None
    error: str | None = None
    skipped: str | None = None
    beside: Parts | None = None
    """What the row says beside its transcript."""

    def exchange(self, message: str) -> Exchange:
        is_timed = self.latency_ms is not None
        return Exchange(message, self.reply, self.latency_ms, is_timed, self.first_text_ms, self.unreported)


@dataclass(slots=True)
class Replies:
    file: str
    reader: ReplyReader
    recordings: dict[tuple[str, int, int], Recording] = field(default_factory=dict)
    """By case, repeat and turn."""
    keys: StrayKeys = field(default_factory=lambda: StrayKeys(_OTHER_ANSWERS))
    notes: list[str] = field(default_factory=list)


def load_replies(path: Path, agent_settings: AgentSettings) -> Replies:
    """Raises `InputError` with every bad row of the file."""
    replies = Replies(display_path(path), ReplyReader(agent_settings))
    problems: list[Problem] = []
    try:
        for row in _rows(path, replies):
            try:
                _add(row, replies)
            except ValueError as error:
                problems.append(Problem(f"{error}.", row.place))
    except InputError as error:
        problems += error.problems
    raise_any(sorted(problems, key=lambda problem: (problem.place and problem.place.line) or float("inf")))
    return replies


def _rows(path: Path, replies: Replies) -> Iterable[Row]:
    if path.suffix.lower() in (".jsonl", ".ndjson"):
        return stream_rows(path)
    table = read_table(path, expected=_COLUMNS)
    replies.notes += map(str, table.warnings)
    if table.rows:
        table.require("case")
    for column in filter(table.columns.__contains__, _NUMBERS):
        # Whether 1,250 has a decimal comma is settled by the whole table, not by the cell.
        for row, number in zip(table.rows, numbers(table, column, related=_NUMBERS), strict=True):
            row.cells[column] = number
    if not table.is_json and "text" in table.columns:
        # A blank cell is an empty reply, not a sign that the text is in another column.
        for row in table.rows:
            row.cells.setdefault("text", None)
        if {"reply", "messages", "unreported"}.isdisjoint(table.columns):
            _mark_missing_columns(table.rows, table.columns)
    return table.rows


def _mark_missing_columns(rows: Iterable[Row], columns: Iterable[str]) -> None:
    """A blank cell says that there were no cards. A sheet with no such column says nothing of them."""
    missing = sorted(REPORTABLE.difference(columns))
    for row in rows:
        row.cells["unreported"] = missing


def _add(row: Row, replies: Replies) -> None:
    cells = row.cells
    case = cell_text(cells.get("case"))
    if not case:
        raise ValueError('this reply has no "case". Give it the id of the case that it answers')
    key = (case, _position(cells, "repeat", 0), _position(cells, "turn", 1))
    if earlier := replies.recordings.get(key):
        raise ValueError(
            f"case {quoted(case)} already has this reply at {replies.file}:{earlier.line}. "
            'Remove one, or number them with "repeat" (from 0) or "turn" (from 1)'
        )
    replies.recordings[key] = _recording(row, replies.reader)
    returned = cells["reply"] if isinstance(cells.get("reply"), dict) else cells
    replies.keys.note(name for name in returned if name not in _ABOUT_THE_ANSWER)


def _recording(row: Row, reader: ReplyReader) -> Recording:
    cells, unreported = _unwrapped(row.cells)
    parts = dict(_parts(cells))
    transcript = None
    if not is_blank(cells.get("messages")):
        transcript = read_messages(plain_data(_decoded("messages", cells["messages"])))
        unreported = REPORTABLE - {"actions"}
    if "unreported" in cells:
        unreported = _unreported(cells["unreported"])
    elif unreported:
        unreported = unreported.difference(cells)
    message, reply = cells.get("customer_message"), reader.read(parts, transcript)
    return Recording(
        row.place.line,
        reply,
        reader.unreported(reply, unreported),
        None if is_blank(message) else storable(str(message)),
        _amount(cells, "latency_ms"),
        _amount(cells, "first_text_ms"),
        transcript,
        _fault(cells.get("error")),
        _fault(cells.get("skipped")),
        None if transcript is None else parts,
    )


def _unwrapped(cells: dict[str, Any]) -> tuple[dict[str, Any], frozenset[str]]:
    """`reply` holds what the agent returned, as it returned it: an object or a plain string."""
    reply = cells.get("reply")
    if reply is None:
        return cells, _ALL_REPORTED
    if isinstance(reply, dict):
        return reply | cells, _ALL_REPORTED
    return {"text": reply} | cells, REPORTABLE


def _parts(cells: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, cell in cells.items():
        if name == "text" and cell is not None:
            yield name, str(cell) if isinstance(cell, Bare) else cell
        elif name in _LISTS and not is_blank(cell):
            yield name, _items(name, cell)
        elif name == "handoff" and not means_no_value(cell):
            yield name, _handoff(cell)
        elif name == "cost_usd":
            yield name, _amount(cells, name)
        elif name in DETAIL_KEYS and not is_blank(cell):
            yield name, _detail(name, cell)


def _detail(name: str, cell: Any) -> Any:
    with suppress(ValueError):
        cell = _decoded(name, cell)
    return plain_data(cell) if isinstance(cell, dict | list) else cell


def _items(name: str, cell: Any) -> list[Any]:
    if isinstance(cell, list):
        return cell
    if isinstance(cell, str) and cell.lstrip().startswith("{"):
        with suppress(ValueError):
            return [parse_json(cell)]
    try:
        return [_decoded(name, item) for item in parse_list(cell)]
    except ValueError as error:
        raise ValueError(str(error) if str(error).startswith('"') else f'"{name}" {error}') from None


def _handoff(cell: Any) -> Any:
    if isinstance(cell, str):
        with suppress(ValueError):
            return parse_yes_no(cell)
    return _decoded("handoff", cell.strip() if isinstance(cell, str) else cell)


def _decoded(name: str, cell: Any) -> Any:
    """A spreadsheet holds an object or a list as JSON text."""
    if not isinstance(cell, str) or not cell.lstrip().startswith(("{", "[")):
        return cell
    try:
        return parse_json(cell)
    except ValueError:
        raise ValueError(f'"{name}" is {quoted(cell)}, which is not valid JSON') from None


def _position(cells: dict[str, Any], name: str, first: int) -> int:
    cell = cells.get(name)
    if is_blank(cell):
        return first
    digits = cell_text(cell).removesuffix(".0").removesuffix(",0")
    if not (digits.isdecimal() and len(digits) < 10 and int(digits) >= first):
        raise ValueError(f'"{name}" is {quoted(cell)}. It must be a whole number, counted from {first}')
    return int(digits)


def _amount(cells: dict[str, Any], name: str) -> float | None:
    cell = cells.get(name)
    if cell is None:
        return None
    value: Any = cell.value() if isinstance(cell, Bare) else cell
    if means_no_value(value):
        return None
    try:
        number = float(value) if type(value) in (int, float) else parse_number(value)
    except ValueError as error:
        raise ValueError(f'"{name}" {error}') from None
    if number < 0:
        raise ValueError(f'"{name}" is {quoted(cell)}. It must be 0 or more')
    return number


def _unreported(cell: Any) -> frozenset[str]:
    names = frozenset(map(cell_text, _items("unreported", cell)))
    if not names <= REPORTABLE:
        raise ValueError(f'"unreported" is {quoted(cell)}. It may list {", ".join(sorted(REPORTABLE))}')
    return names


def _fault(cell: Any) -> str | None:
    if not cell or means_no_value(cell):
        return None
    with suppress(ValueError):
        return "the recording says that the agent gave no reply" if parse_yes_no(cell) else None
    return storable(" ".join(cell.split())) if isinstance(cell, str) else describe_error(cell)
