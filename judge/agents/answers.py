"""Finds the reply in a live agent's raw answer: by our keys, by a mapping, or in chat messages."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from judge.agents.base import AgentFault, Answer, StreamEvent, check_finish
from judge.agents.reading import (
    CONTENT_KEYS,
    Parts,
    ReplyReader,
    StrayKeys,
    UnreadableReply,
    describe_error,
    has_content_key,
)
from judge.agents.templates import Expression
from judge.core.agent_settings import AgentSettings, ProgramSettings
from judge.core.errors import InputError, Problem
from judge.core.reply import REPORTABLE, Reply
from judge.formats.chat import LoggedMessage, UnreadableChat, read_messages
from judge.formats.chat.endings import first_choice, read_usage
from judge.formats.chat.streams import StreamedAnswer, is_unseen

_LISTS = ("cards", "retrieved", "requests", "actions", "messages")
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
        self._is_chat = settings.is_chat
        self._replies = ReplyReader(settings)
        self._mapping = _compile_mapping(settings)
        self._maps_content = has_content_key(self._mapping) or "messages" in self._mapping
        self._matched: set[str] = set()
        self._answers = 0
        self._keys = StrayKeys(["messages"])

    @property
    def agent_names_conversations(self) -> bool:
        return "conversation_id" in self._mapping

    def read(self, answer: Answer, message: str) -> Reading:
        """`message` is what the customer wrote. Raises `AgentFault`."""
        self._answers += 1
        try:
            parts, first_text_ms = (
                (self._whole(answer.data), None) if answer.events is None else self._streamed(answer.events)
            )
            messages = self._messages(parts, message)
            reply = self._replies.read(parts, messages)
        except (UnreadableReply, UnreadableChat) as error:
            raise AgentFault(f"the agent's reply can't be read: {error}") from None
        conversation_id = parts.get("conversation_id") if self.agent_names_conversations else None
        missing = answer.unreported | self._missing(answer, parts, reply, has_messages=messages is not None)
        return Reading(reply, self._replies.unreported(reply, missing), first_text_ms, conversation_id)

    def _messages(self, parts: Parts, message: str) -> list[LoggedMessage] | None:
        if parts.get("messages") is None:
            return None
        try:
            return _latest_turn(read_messages(parts["messages"]), message)
        except UnreadableChat:
            if not has_content_key(parts) or "messages" in self._mapping:
                raise
            self._replies.ignore("messages", "a list of chat messages", parts["messages"])
            return None

    def _whole(self, data: Any) -> Parts:
        check_finish(data)
        mapped = self._mapped(data)
        if self._is_chat:
            _refuse_error(data, {})
            if not (parts := _response_parts(data)):
                raise UnreadableReply("it is no chat completion, as it has no choices[0].message")
            return parts | mapped
        if self._maps_content:
            _refuse_error(data, mapped)
            if isinstance(data, str) and not any(mapped.values()) and "text" not in mapped:
                raise UnreadableReply("it is plain text, in which agent.mapping finds nothing")
            return mapped
        if isinstance(data, list) and any(isinstance(item, dict) for item in data):
            return {"messages": data} | mapped
        if not isinstance(data, str | dict):
            kind = "null" if data is None else "a list" if isinstance(data, list) else repr(data)
            raise UnreadableReply(f"it is {kind}, where a string, an object or a list of chat messages was expected")
        parts = _own_parts(data)
        if not (has_content_key(parts) or "messages" in parts):
            parts = parts | _response_parts(data)
        self._note_keys(parts)
        return parts | mapped

    def _streamed(self, events: tuple[StreamEvent, ...]) -> tuple[Parts, float | None]:
        joined: Parts = {}
        pieces: list[str] = []
        first_text_ms = None
        streamed = StreamedAnswer()
        for event in events:
            said = streamed.add(event.data, event.name)
            parts = self._event_parts(event, is_providers=said is not None)
            pieces.append(_piece(parts.pop("text", None)))
            _merge(joined, parts)
            shown = pieces[-1] or ("" if "text" in self._mapping else said or "")
            if first_text_ms is None and shown.strip():
                first_text_ms = event.at_ms
        if self._is_chat and not streamed.is_known:
            raise UnreadableReply("it is no chat completion, as none of its events has choices")
        if streamed.is_known:
            joined["messages"] = [*joined.get("messages", ()), streamed.message()]
        if any(pieces) or ("text" in self._mapping and not self._is_chat):
            joined["text"] = "".join(pieces if self._is_chat else _without_repetition(pieces))
        if not (self._is_chat or self._maps_content):
            self._note_keys(joined)
        return joined, first_text_ms

    def _event_parts(self, event: StreamEvent, is_providers: bool) -> Parts:
        mapped = self._mapped(event.data, event.name)
        if is_providers and is_unseen(event.data):
            mapped.pop("text", None)
        if is_providers or self._is_chat or self._maps_content:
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

    def _missing(self, answer: Answer, parts: Parts, reply: Reply, has_messages: bool) -> frozenset[str]:
        """The parts that an answer of this shape has no place for."""
        if self._is_chat or self._maps_content:
            # A stream may pass on a model's text and keep its calls back.
            shows_calls = self._is_chat or bool(reply.actions) or ("messages" in self._mapping and has_messages)
            return REPORTABLE - self._mapping.keys() - ({"actions"} if shows_calls else set())
        if has_messages and "text" not in parts:
            return REPORTABLE - parts.keys() - {"actions"}
        pieces = [answer.data] if answer.events is None else [event.data for event in answer.events]
        return frozenset() if any(isinstance(piece, dict) for piece in pieces) else REPORTABLE

    def _note_keys(self, parts: Parts) -> None:
        _refuse_error(parts, parts)
        self._keys.note(parts)

    def warnings(self) -> list[str]:
        found = [
            f"{expression.setting} ({expression.source}) matched nothing in any answer. Check it with `judge try`."
            for name, expression in self._mapping.items()
            if self._answers and name not in self._matched and name != "error"
        ]
        remedy = "Say where the parts are with agent.mapping, and check it with `judge try`."
        return found + self._keys.warnings(remedy) + self._replies.warnings()


def _latest_turn(messages: list[LoggedMessage], message: str) -> list[LoggedMessage]:
    """Agents also write to their model in the customer's role, so the message that we sent marks the turn if it can."""
    asked = [index for index, one in enumerate(messages) if one.role == "user"]
    ours = [index for index in asked if message.split() == messages[index].text.split()]
    later = [index for index in asked if index > max(ours, default=-1) and not messages[index].has_results]
    # It may have been sent on with more around it.
    starts = [index for index in later if message.strip() in messages[index].text] or ours or later
    return messages[starts[-1] + 1 :] if starts else messages


def _response_parts(data: Any) -> Parts:
    """A provider's whole response, passed on as it came. Empty if it is none."""
    if not isinstance(data, dict):
        return {}
    choice, output = first_choice(data) or {}, data.get("output")
    holders = (choice.get("message"), choice.get("content"), data.get("message"), data)
    for message in (*holders, output.get("message") if isinstance(output, dict) else None):
        if isinstance(message, dict) and (
            message.get("role") in ("assistant", "model") or message is choice.get("message")
        ):
            output = [message | {"role": "assistant"}]
            break
    else:
        if data.get("object") != "response":
            return {}
    usage = data.get("usage") or data.get("usageMetadata")
    model = data.get("model") or data.get("modelVersion")
    return {"messages": output, "usage": usage if read_usage(usage) else None, "model": model}


def _compile_mapping(settings: AgentSettings) -> dict[str, Expression]:
    compiled: dict[str, Expression] = {}
    problems: list[Problem] = []
    mapping = settings.mapping if isinstance(settings, ProgramSettings) else None
    for name, source in (mapping.to_json() if mapping else {}).items():
        try:
            compiled[name] = Expression(source, f"agent.mapping.{name}")
        except InputError as error:
            problems += error.problems
    if has_content_key(compiled) and compiled.keys().isdisjoint(("text", "messages")) and not settings.is_chat:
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


def _is_aside(event: StreamEvent) -> bool:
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
