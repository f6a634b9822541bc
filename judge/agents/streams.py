"""Reads a streamed answer to its end, and tells a whole stream from a cut one."""

import json
from collections.abc import AsyncIterator, Callable
from typing import Any

from judge.agents.base import AgentFault
from judge.agents.event_stream import EventParser
from judge.agents.expressions import Expression
from judge.agents.reading import describe_error
from judge.agents.transport import Event, TooLarge, check_finish
from judge.core.agent_settings import AgentSettings
from judge.core.limits import MAX_REPLY_BYTES
from judge.formats.chat.endings import awaits_tools, stop_reasons
from judge.formats.chat.streams import StreamedAnswer

_DONE = "[DONE]"
_CLOSE = "close"
_STEP_ENDS = ("message_stop", "response.completed")
_END_NAMES = ("done", "end", "message_end", *_STEP_ENDS)
# Each token comes wrapped in some 250 bytes of JSON. The reply that the events make has the usual limit.
_MAX_STREAM_BYTES = 4 * MAX_REPLY_BYTES


class CutStream(AgentFault):
    """The stream stopped before its end."""


class StreamReader:
    def __init__(self, settings: AgentSettings) -> None:
        self._is_chat = settings.protocol == "openai"
        self._ends_by_closing = settings.stream_end == _CLOSE
        self._end = None
        if settings.stream_end and not self._ends_by_closing:
            self._end = Expression(settings.stream_end, "agent.stream_end")

    async def read(self, chunks: AsyncIterator[bytes], clock: Callable[[], float]) -> tuple[Event, ...]:
        parser = EventParser()
        events: list[Event] = []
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

    def _add(self, events: list[Event], name: str, text: str, at_ms: float) -> bool:
        """Whether this event ends the stream."""
        if text.strip() == _DONE:
            return True
        event = Event(name, _event_data(text), at_ms)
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

    def _cut(self, events: list[Event]) -> CutStream:
        count = "1 event" if len(events) == 1 else f"{len(events)} events"
        unsure = not (self._is_chat or self._end or self._ends_by_closing)
        remedy = ". If it was whole, say how it ends with agent.stream_end" if unsure else ""
        return CutStream(f"the agent's stream was cut after {count}, before its end{remedy}", raw=_listing(events))


def _has_stopped(events: list[Event]) -> bool:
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


def _listing(events: list[Event]) -> list[dict[str, Any]]:
    return [event.to_json() for event in events]
