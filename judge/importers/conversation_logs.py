"""Finds the conversations in logs and traces, one at a time."""

import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from judge.core.display import some_of
from judge.core.errors import Place, Problem
from judge.core.model import plain_data
from judge.formats.chat import LoggedMessage, UnreadableChat, messages_in, read_messages
from judge.formats.chat.endings import first_choice
from judge.formats.files import decoded, display_path, open_bytes
from judge.formats.helpdesks.reader import Progress
from judge.formats.json_stream import JsonValue, stream_json
from judge.formats.traces import is_telemetry, join_spans, read_spans
from judge.importers.drafts import ImportResult
from judge.importers.records import unpack

_WRAPPERS = ("conversations", "data", "records", "results", "rows", "sessions", "spans", "threads")
_MEGABYTE = 2**20


@dataclass(slots=True)
class LoggedConversation:
    place: Place
    messages: list[LoggedMessage]
    about: dict[str, Any]
    """The row's own keys."""


def read_logs(paths: list[Path], found: ImportResult, progress: Progress) -> Iterator[LoggedConversation]:
    """Rows in the order of the files, then traced conversations. What can't be read is added to `found`."""
    with closing(_SpanStore()) as spans:
        for path in dict.fromkeys(paths):
            for place, row in _rows(_values(path, found.skipped, progress)):
                try:
                    if is_telemetry(row):
                        spans.add(row, place)
                    else:
                        yield _logged(row, place)
                except ValueError as error:
                    found.skip(place, f"The row can't be read: {error}.")
        yield from _traced(spans, found, progress)


def _values(path: Path, problems: list[Problem], progress: Progress) -> Iterator[JsonValue]:
    file = display_path(path)
    with open_bytes(path, any_size=True) as data, decoded(data, Place(file)) as text:
        done = 0
        with progress(f"Reading {path.name}, in MB", path.stat().st_size // _MEGABYTE) as advance:
            for value in stream_json(text, file, problems, _WRAPPERS):
                yield value
                while done < data.tell() // _MEGABYTE:
                    done += 1
                    advance()


def _rows(values: Iterator[JsonValue]) -> Iterator[tuple[Place, Any]]:
    """A document that is a list of messages is one row."""
    for list_place, group in groupby(values, key=lambda value: value.list_place):
        messages: list[Any] = []
        for number, (place, value, *_) in enumerate(group):
            if messages or (list_place and not number and _is_message(value)):
                messages.append(plain_data(value))
            elif isinstance(value, list) and value and is_telemetry(value[0]):
                yield from ((place, span) for span in plain_data(value))
            else:
                yield place, plain_data(value)
        if list_place and messages:
            yield list_place, messages


def _is_message(value: Any) -> bool:
    if not isinstance(value, dict) or "messages" in value or is_telemetry(value) or messages_in(value) is not None:
        return False
    try:
        read_messages([value])
    except UnreadableChat:
        return False
    return True


def _logged(row: Any, place: Place) -> LoggedConversation:
    about = row if isinstance(row, dict) else {}
    if isinstance(about.get("messages"), str):
        # A database's export holds the list as JSON text.
        row = about | {"messages": plain_data(unpack(about["messages"].strip()))}
    messages = messages_in(row)
    if messages is not None:
        chat = read_messages(messages)
        if chat and (chat[-1].role == "user" or chat[-1].calls) and (response := _response_in(about)):
            chat = read_messages([*messages, *response])
        return LoggedConversation(place, chat, about)
    if _is_message(row):
        raise ValueError("it is one message. Put a whole conversation on each line, or use `judge import tickets`")
    keys = f" (it has {some_of(about, 8)})" if about else ""
    raise ValueError(f'it must be a list of messages, an object with a list "messages", or a span{keys}')


def _response_in(row: dict[str, Any]) -> list[Any]:
    """A log of requests has the last answer beside the messages: as text, a message, items, or a whole response."""
    response = row.get("response") or row
    if isinstance(response, dict):
        choice = first_choice(response) or {}
        is_message = response is not row and "role" in response
        response = response if is_message else choice.get("message") or choice.get("content") or response.get("output")
    if isinstance(response, str):
        return [{"role": "assistant", "content": response}]
    return response if isinstance(response, list) else [response] if response else []


class _SpanStore:
    """A conversation's spans lie anywhere in the files, so they wait in a temporary database."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE spans (trace TEXT, session TEXT, start REAL, span BLOB)")

    def close(self) -> None:
        self._database.close()

    def add(self, row: dict[str, Any], place: Place) -> None:
        spans = [span for span in read_spans(row) if span.trace]
        rows = [(span.trace, span.session, span.start, pickle.dumps((place, span))) for span in spans]
        self._database.executemany("INSERT INTO spans VALUES (?, ?, ?, ?)", rows)

    def names(self) -> list[str]:
        """Of the conversations, as they began. A trace belongs to the first session that its spans name."""
        self._database.executescript("""
            CREATE INDEX by_trace ON spans (trace, start, session);
            CREATE TABLE traces AS SELECT trace, min(start) AS start, coalesce((
                SELECT session FROM spans WHERE trace = first.trace AND session IS NOT NULL ORDER BY start
            ), trace) AS name FROM spans AS first GROUP BY trace;
            CREATE INDEX by_name ON traces (name);
        """)
        return [name for (name,) in self._database.execute("SELECT name FROM traces GROUP BY name ORDER BY min(start)")]

    def of(self, name: str) -> list[Any]:
        query = "SELECT span FROM traces JOIN spans USING (trace) WHERE name = ? ORDER BY spans.rowid"
        return [pickle.loads(span) for (span,) in self._database.execute(query, (name,))]


def _traced(store: _SpanStore, found: ImportResult, progress: Progress) -> Iterator[LoggedConversation]:
    names = store.names()
    if not names:
        return
    with progress("Joining traces", len(names)) as advance:
        for name in names:
            places, spans = zip(*store.of(name), strict=True)
            advance()
            try:
                chat = join_spans(spans)
            except ValueError as error:
                found.skip(places[0], f"The conversation that begins here can't be read: {error}.")
                continue
            for warning in chat.warnings if chat else ["Traces with no call of a model were left out."]:
                found.warn(warning, places[0])
            if chat:
                yield LoggedConversation(places[0], chat.messages, chat.about | {"id": name})
