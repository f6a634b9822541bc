"""Recorded replies in place of an agent: reading their file, replaying them, and writing such a file."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from judge.agents.base import RecordedAgent
from judge.agents.reading import CONTENT_KEYS, DETAIL_KEYS, Parts, ReplyReader, StrayKeys, describe_error, storable
from judge.core.agent_settings import AgentSettings
from judge.core.case import Case
from judge.core.conversation import Conversation, Exchange
from judge.core.display import excerpt
from judge.core.errors import InputError, Place, Problem
from judge.core.model import Bare, plain_data
from judge.core.reply import REPORTABLE, Reply
from judge.formats.chat import LoggedMessage, read_messages, split_turns
from judge.formats.files import display_path
from judge.formats.json_stream import parse_json
from judge.formats.tables import Row, numbers, parse_list, parse_number, parse_yes_no, read_table, stream_rows
from judge.formats.tables.cells import means_no_value
from judge.formats.tables.table import cell_text, is_blank, quoted, raise_any

_LISTS = ("cards", "retrieved", "requests", "actions")
_NUMBERS = ("latency_ms", "first_text_ms", "cost_usd")
_OTHER_ANSWERS = ("reply", "messages", "error", "skipped")
_ABOUT_THE_ANSWER = frozenset({"case", "repeat", "turn", "customer_message", "unreported", *_NUMBERS, *DETAIL_KEYS})
_COLUMNS = frozenset({*CONTENT_KEYS, *_OTHER_ANSWERS, *_ABOUT_THE_ANSWER})
_ALL_REPORTED: frozenset[str] = frozenset()
# A connection that timed out may be our network's fault, not the agent's.
_TIMEOUT = re.compile(r"^(?!.*connect).*timed?[ _-]?out", re.IGNORECASE)


@dataclass(slots=True)
class _Recording:
    """One row of the file: a reply, or why there was none."""

    place: Place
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
    recordings: dict[tuple[str, int, int], _Recording] = field(default_factory=dict)
    """By case, repeat and turn."""
    keys: StrayKeys = field(default_factory=lambda: StrayKeys(_OTHER_ANSWERS, _ABOUT_THE_ANSWER))
    notes: list[str] = field(default_factory=list)


class _Unusable(Exception):
    """The file has nothing that answers this turn."""


class ReplayAgent(RecordedAgent):
    def __init__(self, replies: Replies, case_ids: Collection[str]) -> None:
        """`case_ids` are those of the whole set, whatever this run selects."""
        self._replies, self._case_ids = replies, case_ids

    def recorded(self, case: Case, repeat: int) -> Conversation:
        exchanges: list[Exchange] = []
        script = case.script
        try:
            for index, found in enumerate(self._turns(case, repeat)):
                if found.error or found.skipped:
                    timed_out = bool(_TIMEOUT.search(found.error or ""))
                    return Conversation(
                        case.id, repeat, tuple(exchanges), found.error, found.skipped, timed_out=timed_out
                    )
                message = self._message(found, script[index] if index < len(script) else None)
                if found.transcript is not None:
                    earlier = [*_asked_in_history(case), *(exchange.message for exchange in exchanges)]
                    found = self._reread(found, _after(earlier, found.transcript))
                exchanges.append(found.exchange(message))
        except _Unusable as gap:
            return Conversation(case.id, repeat, tuple(exchanges), error=str(gap))
        return Conversation(case.id, repeat, tuple(exchanges))

    def _turns(self, case: Case, repeat: int) -> Iterator[_Recording]:
        recordings = self._replies.recordings
        first = recordings.get((case.id, repeat, 1))
        is_one_row = (case.id, repeat, 2) not in recordings
        if first and first.transcript and case.has_several_turns and is_one_row and not (first.error or first.skipped):
            yield from self._split(case, first, first.transcript)
            return
        for turn in count(1) if case.customer else range(1, len(case.script) + 1):
            if found := recordings.get((case.id, repeat, turn)):
                yield found
            elif case.customer and turn > 1 and (case.id, repeat, turn + 1) not in recordings:
                return
            else:
                what = f"turn {turn} of this case" if turn > 1 else "this case"
                which = f' with "repeat": {repeat}. A recording counts for one repeat only' if repeat else ""
                raise _Unusable(f"{self._replies.file} has no reply for {what}{which}")

    def _split(self, case: Case, whole: _Recording, transcript: list[LoggedMessage]) -> Iterator[_Recording]:
        messages = _after(_asked_in_history(case), transcript)
        opening, turns = split_turns(messages)
        if not turns or (case.turns and len(turns) != len(case.turns)):
            wanted = len(case.turns) or "at least 1"
            raise _Unusable(f"{self._place(whole)} has {len(turns)} answered turns, where the case has {wanted}")
        if len(turns) > 1:
            # The rest of what the row says beside its messages can't be shared out among several turns.
            shared = {
                key: part for key, part in (whole.beside or {}).items() if key in ("model", "trace_id", "metadata")
            }
            whole = _Recording(whole.place, Reply(), REPORTABLE - {"actions"}, beside=shared)
        for index, turn in enumerate(turns):
            part = self._reread(whole, turn.messages if index else opening + turn.messages)
            yield replace(part, customer_message=None if index < len(case.script) else storable(turn.message))

    def _reread(self, found: _Recording, messages: list[LoggedMessage]) -> _Recording:
        """The recording as if its transcript held only these messages."""
        reader = self._replies.reader
        reply = reader.read(found.beside or {}, messages)
        return replace(found, reply=reply, unreported=reader.unreported(reply, found.unreported), transcript=None)

    def _message(self, found: _Recording, scripted: str | None) -> str:
        asked = found.customer_message
        if scripted is None:
            if asked is None:
                raise _Unusable(f'{self._place(found)} needs "customer_message", as this case\'s customer is simulated')
            return asked
        if asked is not None and asked != scripted and asked.split() != storable(scripted).split():
            problem = f'{self._place(found)} answers another message than the case has now ("{excerpt(asked, 60)}")'
            raise _Unusable(f"{problem}. Record it again")
        return scripted

    def _place(self, found: _Recording) -> str:
        return f"the recording at {found.place}"

    def warnings(self) -> list[str]:
        replies = self._replies
        found = list(replies.notes)
        if unknown := list(dict.fromkeys(case for case, _, _ in replies.recordings if case not in self._case_ids)):
            cases = "1 case that is" if len(unknown) == 1 else f"{len(unknown)} cases that are"
            found.append(f"{replies.file} has replies for {cases} not in the set: {excerpt(', '.join(unknown[:50]))}")
        return found + replies.keys.warnings(f"Check the names in {replies.file}.") + replies.reader.warnings()


def load_replies(path: Path, agent_settings: AgentSettings) -> Replies:
    """Raises `InputError` with every bad row of the file."""
    replies = Replies(display_path(path), ReplyReader(agent_settings))
    return _filled(replies, _rows(path, replies))


def read_replies(name: str, rows: Iterable[Row], agent_settings: AgentSettings) -> Replies:
    """The same for rows that come from no file."""
    return _filled(Replies(name, ReplyReader(agent_settings)), rows)


def _filled(replies: Replies, rows: Iterable[Row]) -> Replies:
    problems: list[Problem] = []
    try:
        for row in rows:
            try:
                _add(row, replies)
            except ValueError as error:
                problems.append(Problem(f"{error}.", row.place))
    except InputError as error:
        problems += error.problems
    raise_any(sorted(problems, key=lambda problem: (problem.place and problem.place.line) or float("inf")))
    return replies


def reply_lines(conversation: Conversation) -> list[dict[str, Any]]:
    """The rows of a replies file that replay as this conversation."""
    rows = [_exchange_row(exchange) for exchange in conversation.exchanges]
    faults = {"error": conversation.error, "skipped": conversation.skipped}
    if not conversation.is_whole:
        rows.append({name: text for name, text in faults.items() if text is not None})
    owner = {"case": conversation.case} | ({"repeat": conversation.repeat} if conversation.repeat else {})
    return [{**owner, **({"turn": turn} if len(rows) > 1 else {}), **row} for turn, row in enumerate(rows, start=1)]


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
            f"case {quoted(case)} already has this reply at {earlier.place}. "
            'Remove one, or number them with "repeat" (from 0) or "turn" (from 1)'
        )
    replies.recordings[key] = _recording(row, replies.reader)
    replies.keys.note(cells["reply"] if isinstance(cells.get("reply"), dict) else cells)


def _recording(row: Row, reader: ReplyReader) -> _Recording:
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
    return _Recording(
        row.place,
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


def _asked_in_history(case: Case) -> list[str]:
    return [message.content for message in case.history if message.role == "user"]


def _after(earlier: Sequence[str], transcript: list[LoggedMessage]) -> list[LoggedMessage]:
    """A log may or may not begin with what the customer wrote `earlier`."""
    asked = [index for index, message in enumerate(transcript) if message.role == "user"]
    if not asked:
        return transcript
    begins = [transcript[index].text.split() for index in asked[: len(earlier)]]
    if earlier and len(asked) > len(earlier) and begins == [text.split() for text in earlier]:
        return transcript[asked[len(earlier)] :]
    # A greeting answers nothing, but a call that came before the customer's first words was still made.
    opening = [replace(message, text="") for message in transcript[: asked[0]] if message.calls or message.unreadable]
    return opening + transcript[asked[0] :]


def _exchange_row(exchange: Exchange) -> dict[str, Any]:
    optional = {
        "latency_ms": exchange.latency_ms,
        "first_text_ms": exchange.first_text_ms,
        "unreported": sorted(exchange.unreported) or None,
    }
    row = {"customer_message": storable(exchange.message), **_reply_keys(exchange.reply)}
    return row | {name: value for name, value in optional.items() if value is not None}


def _reply_keys(reply: Reply) -> dict[str, Any]:
    # Said outright, so that `handoff_action` doesn't find a handoff in a call that failed.
    no_handoff = {"handoff": False} if reply.actions and not reply.handoff else {}
    return {"text": reply.text, **reply.to_json(), **no_handoff}
