"""Finds the reply in a live agent's raw answer: by our keys, by a mapping, or as a chat completion."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from judge.agents.base import AgentFault
from judge.agents.completions import chunk_text, completion_parts, streamed_parts
from judge.agents.expressions import Expression
from judge.agents.reading import CONTENT_KEYS, UnreadableReply, describe_error, has_content_key, read_reply
from judge.agents.stray_keys import StrayKeys
from judge.agents.transcripts import call_as_action, unreported_in_chat
from judge.agents.transport import Answer, Event
from judge.core.agent_settings import AgentSettings
from judge.core.errors import InputError, Problem
from judge.core.reply import REPORTABLE, Reply

Parts = dict[str, Any]
_LISTS = ("cards", "retrieved", "requests", "actions")
_ASIDES = ("ping", "heartbeat", "status", "progress", "typing", "log", "thinking", "thought", "reasoning")


@dataclass(frozen=True, slots=True)
class Reading:
    reply: Reply
    unreported: frozenset[str]
    first_text_ms: float | None
    conversation_id: Any
    """The id that the agent gave the conversation, where one is mapped."""


class AnswerReader:
    def __init__(self, settings: AgentSettings) -> None:
        self._is_chat = settings.protocol == "openai"
        self._handoff_action = settings.handoff_action
        self._mapping = _compile_mapping(settings)
        self._maps_content = has_content_key(self._mapping)
        self._matched: set[str] = set()
        self._answers = 0
        self._keys = StrayKeys()

    @property
    def agent_names_conversations(self) -> bool:
        return "conversation_id" in self._mapping

    def read(self, answer: Answer) -> Reading:
        """Raises `AgentFault`."""
        self._answers += 1
        try:
            parts, first_text_ms = (
                (self._whole(answer.data), None) if answer.events is None else self._streamed(answer.events)
            )
            reply = read_reply(_with_plain_actions(parts), self._handoff_action)
        except UnreadableReply as error:
            raise AgentFault(f"the agent's reply can't be read: {error}") from None
        conversation_id = parts.get("conversation_id") if self.agent_names_conversations else None
        return Reading(reply, answer.unreported | self._unreported(answer), first_text_ms, conversation_id)

    def _whole(self, data: Any) -> Parts:
        mapped = self._mapped(data)
        if self._is_chat:
            return completion_parts(data) | mapped
        if self._maps_content:
            _refuse_error(data, mapped)
            if isinstance(data, str) and not any(mapped.values()) and "text" not in mapped:
                raise UnreadableReply("it is plain text, in which agent.mapping finds nothing")
            return mapped
        if not isinstance(data, str | dict):
            kind = "null" if data is None else "a list" if isinstance(data, list) else repr(data)
            raise UnreadableReply(f"it is {kind}, where a string or an object was expected")
        parts = _own_parts(data)
        self._note_keys(parts)
        return parts | mapped

    def _streamed(self, events: tuple[Event, ...]) -> tuple[Parts, float | None]:
        joined: Parts = {}
        pieces: list[str] = []
        first_text_ms = None
        for event in events:
            parts = self._event_parts(event)
            pieces.append(_piece(parts.get("text")))
            _merge(joined, parts)
            if first_text_ms is None and pieces[-1].strip():
                first_text_ms = event.at_ms
        if self._is_chat:
            joined = streamed_parts(event.data for event in events) | joined
        elif not self._maps_content:
            self._note_keys(joined)
        return joined | {"text": "".join(pieces if self._is_chat else _without_repetition(pieces))}, first_text_ms

    def _event_parts(self, event: Event) -> Parts:
        mapped = self._mapped(event.data, event.name)
        if self._is_chat:
            return {"text": chunk_text(event.data)} | mapped
        if self._maps_content:
            return mapped
        own = _own_parts(event.data)
        return {key: part for key, part in own.items() if key != "text" or not _is_aside(event)} | mapped

    def _mapped(self, data: Any, event: str | None = None) -> Parts:
        parts = {}
        for name, expression in self._mapping.items():
            value = expression.search(data, event)
            # A condition such as `type == 'token' && text` gives false where it doesn't hold.
            if value is None or (value is False and (name != "handoff" or event is not None)):
                continue
            self._matched.add(name)
            is_bubbles = name == "text" and isinstance(value, list) and all(isinstance(item, str) for item in value)
            parts[name] = ("" if event else "\n\n").join(value) if is_bubbles else value
        if parts.get("error"):
            raise AgentFault(f"the agent reported an error: {describe_error(parts['error'])}")
        return parts

    def _unreported(self, answer: Answer) -> frozenset[str]:
        if self._is_chat:
            unreported = unreported_in_chat(self._handoff_action) - self._mapping.keys()
        elif self._maps_content:
            unreported = REPORTABLE - self._mapping.keys()
        else:
            pieces = [answer.data] if answer.events is None else [event.data for event in answer.events]
            unreported = frozenset() if any(isinstance(piece, dict) for piece in pieces) else REPORTABLE
        return unreported - {"handoff"} if self._handoff_action and "actions" not in unreported else unreported

    def _note_keys(self, parts: Parts) -> None:
        _refuse_error(parts, parts)
        self._keys.note(parts)

    def warnings(self) -> list[str]:
        found = [
            f"{expression.setting} ({expression.source}) matched nothing in any answer. Check it with `judge try`."
            for name, expression in self._mapping.items()
            if self._answers and name not in self._matched and name != "error"
        ]
        return found + self._keys.warnings("Say where the parts are with agent.mapping, and check it with `judge try`.")


def _compile_mapping(settings: AgentSettings) -> dict[str, Expression]:
    compiled: dict[str, Expression] = {}
    problems: list[Problem] = []
    for name, source in (settings.mapping.to_json() if settings.mapping else {}).items():
        try:
            compiled[name] = Expression(source, f"agent.mapping.{name}")
        except InputError as error:
            problems += error.problems
    if has_content_key(compiled) and "text" not in compiled and settings.protocol != "openai":
        problems.append(Problem('agent.mapping: only mapped parts are read, so add "text", such as "text: text".'))
    if problems:
        raise InputError(problems)
    return compiled


def _own_parts(data: Any) -> Parts:
    return data if isinstance(data, dict) else {"text": data}


def _refuse_error(data: Any, parts: Parts) -> None:
    """An error beside empty parts, such as `"text": null`, is a fault and not an empty reply."""
    if not isinstance(data, dict) or any(parts.get(key) for key in CONTENT_KEYS if key != "retrieved"):
        return
    if error := data.get("error") or data.get("errors"):
        first = error[0] if isinstance(error, list) else error
        raise AgentFault(f"the agent reported an error: {describe_error(first)}")


def _is_aside(event: Event) -> bool:
    """Whether its text is about the agent's work, and not for the customer."""
    if isinstance(event.data, dict):
        return any(label in _ASIDES for label in (event.name, event.data.get("type"), event.data.get("event")))
    return isinstance(event.data, str) and event.name not in ("message", "text", "token", "delta", "chunk")


def _piece(text: Any) -> str:
    if isinstance(text, dict | list | bool):
        raise UnreadableReply(f"the text of one of its events is {type(text).__name__}, not a string")
    return "" if text is None else str(text)


def _without_repetition(pieces: list[str]) -> list[str]:
    """Some servers end with the whole text, and some send all the text so far in every event."""
    pieces = [piece for piece in pieces if piece]
    if len(pieces) < 2:
        return pieces
    is_recap = pieces[-1].strip() == "".join(pieces[:-1]).strip()
    # Two single tokens, such as "1" and "10", can start alike by chance.
    could_grow = len(pieces) > 2 or " " in pieces[-1].strip()
    is_cumulative = could_grow and all(later.startswith(earlier) for earlier, later in pairwise(pieces))
    return pieces[-1:] if is_recap or (is_cumulative and pieces[0] != pieces[-1]) else pieces


def _merge(joined: Parts, parts: Parts) -> None:
    """Over a stream's events, lists add up and the last of anything else wins. A handoff is never taken back."""
    for key, value in parts.items():
        if value is None or (key == "handoff" and not value and joined.get(key)):
            continue
        if key in _LISTS:
            joined.setdefault(key, []).extend(value if isinstance(value, list) else [value])
        else:
            joined[key] = value


def _with_plain_actions(parts: Parts) -> Parts:
    """Agents pass on their model's tool calls as they came, with arguments as JSON text."""
    actions = parts.get("actions")
    if not isinstance(actions, list):
        return parts
    return parts | {"actions": [item | call_as_action(item) if isinstance(item, dict) else item for item in actions]}
