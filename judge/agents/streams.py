"""Reads server-sent events to their end, and tells a whole stream from a cut one."""

import codecs
import json
import re
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

from judge.agents.base import AgentFault, StreamEvent, TooLarge, check_finish
from judge.agents.reading import describe_error
from judge.agents.templates import Expression
from judge.core.agent_settings import HttpSettings
from judge.core.limits import MAX_REPLY_BYTES
from judge.formats.chat.endings import awaits_tools, stop_reasons
from judge.formats.chat.streams import StreamedAnswer

_LINE_END = re.compile(r"\r\n|\r|\n")
_DONE = "[DONE]"
_CLOSE = "close"
_STEP_ENDS = ("message_stop", "response.completed")
_END_NAMES = ("done", "end", "message_end", *_STEP_ENDS)
# Each token comes wrapped in some 250 bytes of JSON. The reply that the events make has the usual limit.
_MAX_STREAM_BYTES = 4 * MAX_REPLY_BYTES


class EventParser:
    """Gives each event as its name and its data, however the bytes were split."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")(errors="replace")
        self._line: list[str] = []
        self._after_return = False
        self._name = ""
        self._data: list[str] = []

    def feed(self, chunk: bytes) -> Iterator[tuple[str, str]]:
        text = self._decoder.decode(chunk)
        if not text:
            return
        # A line that ended in CR has been dealt with, and its LF may only come now.
        fresh = text.removeprefix("\n") if self._after_return else text
        self._after_return = text.endswith("\r")
        *ends, rest = _LINE_END.split(fresh)
        for end in ends:
            line, self._line = "".join([*self._line, end]), []
            yield from self._take(line)
        if rest:
            self._line.append(rest)

    @property
    def is_mid_line(self) -> bool:
        return bool(self._line or self._decoder.getstate()[0])

    def finish(self) -> Iterator[tuple[str, str]]:
        """The last event, from a server that left out the blank line after it."""
        yield from self.feed(b"\r\r")

    def _take(self, line: str) -> Iterator[tuple[str, str]]:
        if not line:
            # Browsers drop a named event with no data, but servers send `event: done` like that.
            if self._data or self._name:
                yield self._name or "message", "\n".join(self._data)
            self._name, self._data = "", []
            return
        field, _, value = line.partition(":")
        if field == "data":
            self._data.append(value.removeprefix(" "))
        elif field == "event":
            self._name = value.removeprefix(" ")


class CutStream(AgentFault):
    """The stream stopped before its end."""


class StreamReader:
    def __init__(self, settings: HttpSettings) -> None:
        self._is_chat = settings.is_chat
        self._ends_by_closing = settings.stream_end == _CLOSE
        self._end = None
        if settings.stream_end and not self._ends_by_closing:
            self._end = Expression(settings.stream_end, "agent.stream_end")

    async def read(self, chunks: AsyncIterator[bytes], clock: Callable[[], float]) -> tuple[StreamEvent, ...]:
        parser = EventParser()
        events: list[StreamEvent] = []
        size = 0
        async for chunk in chunks:
            size += len(chunk)
            if size > _MAX_STREAM_BYTES:
                raise TooLarge
            if any(self._add(events, name, data, clock()) for name, data in parser.feed(chunk)):
                return tuple(events)
        closed_cleanly = self._ends_by_closing and not parser.is_mid_line
        ended = any(self._add(events, name, data, clock()) for name, data in parser.finish())
        if ended or closed_cleanly or (not self._end and _has_stopped(events)):
            return tuple(events)
        raise self._cut(events)

    def _add(self, events: list[StreamEvent], name: str, text: str, at_ms: float) -> bool:
        """Whether this event ends the stream."""
        if text.strip() == _DONE:
            return True
        event = StreamEvent(name, _event_data(text), at_ms)
        events.append(event)
        fields = event.data if isinstance(event.data, dict) else {}
        labels = (name, fields.get("type"), fields.get("event"))
        if "error" in labels or fields.get("error"):
            detail = describe_error(fields.get("error") or event.data)
            raise AgentFault(f"the agent reported an error in its stream: {detail}", raw=_listing(events))
        check_finish(fields if "type" in fields else fields | {"type": name})
        if self._end:
            return bool(self._end.search(event.data, name))
        if self._ends_by_closing or self._is_chat:
            return False
        if not (fields.get("done") is True or any(label in _END_NAMES for label in labels)):
            return False
        # After a step that ends in tool calls, the agent may run them and stream the next step.
        is_one_step = any(label in _STEP_ENDS for label in labels)
        return not (is_one_step and any(awaits_tools(last.data) for last in events[-2:]))

    def _cut(self, events: list[StreamEvent]) -> CutStream:
        count = "1 event" if len(events) == 1 else f"{len(events)} events"
        unsure = not (self._is_chat or self._end or self._ends_by_closing)
        remedy = ". If it was whole, say how it ends with agent.stream_end" if unsure else ""
        return CutStream(f"the agent's stream was cut after {count}, before its end{remedy}", raw=_listing(events))


def _has_stopped(events: list[StreamEvent]) -> bool:
    """Whether the model said why it stopped, and nothing was begun after that."""
    for event in reversed(events):
        if any(stop_reasons(event.data)) or awaits_tools(event.data):
            return True
        if (rest := StreamedAnswer()).add(event.data, event.name) or rest.has_calls:
            return False
    return False


def _event_data(text: str) -> Any:
    """JSON, or a bare piece of text. A piece such as `30` or `true` is text."""
    if not text.startswith(("{", "[", '"')):
        return text
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        if text.startswith('{"'):
            raise CutStream("the agent's stream was cut in the middle of an event", raw=text) from None
        return text
    # "[1]" is a citation in the text.
    return text if isinstance(data, list) and not any(isinstance(item, dict) for item in data) else data


def _listing(events: list[StreamEvent]) -> list[dict[str, Any]]:
    return [event.to_json() for event in events]
