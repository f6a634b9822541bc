"""Puts a streamed answer together again, from the events of any provider that we know."""

import json
from collections.abc import Callable
from typing import Any

from judge.formats.chat.endings import first_choice
from judge.formats.chat.parts import Call, Part, UnknownPart, first_of, read_content

Event = dict[str, Any]


class StreamedAnswer:
    """Takes events one by one, and gives the message that they add up to."""

    def __init__(self) -> None:
        self.is_known = False
        """Whether any event was a provider's."""
        self._parts: list[Any] = []
        self._open: dict[Any, Part] = {}
        """Calls whose arguments may go on, by their index in the stream."""
        self._usage: Part = {}
        self._model: str | None = None
        self._model_calls = 0
        self._response_start = 0

    def add(self, event: Any, name: str = "") -> str | None:
        """The text that the event adds for the customer. None if it is no provider's event."""
        read = _reader_of(event, name)
        if read is None:
            return None
        self.is_known, before = True, len(self._parts)
        read(self, event)
        return "".join(step for step in read_content(self._parts[before:]) if isinstance(step, str))

    @property
    def has_calls(self) -> bool:
        return any(isinstance(step, Call | UnknownPart) for step in read_content(self._parts))

    def message(self) -> dict[str, Any]:
        # The counts are those of the last call of the model, so after several they are not the turn's.
        usage = self._usage if self._model_calls <= 1 else None
        return {"role": "assistant", "content": self._parts, "usage": usage, "model": self._model}

    def _note(self, about: Any) -> None:
        if isinstance(about, dict):
            usage = first_of(about, ("usage", "usageMetadata", "usage_metadata"))
            self._usage |= {key: count for key, count in usage.items() if count} if isinstance(usage, dict) else {}
            self._model = first_of(about, ("model", "modelVersion")) or self._model

    def _begin(self, index: Any, part: Any) -> None:
        self._parts.append(dict(part) if isinstance(part, dict) else part)
        if isinstance(part, dict):
            self._open[str(index)] = self._parts[-1]

    def _add_arguments(self, index: Any, piece: Any) -> None:
        if (call := self._open.get(str(index))) is None:
            self._begin(index, {"type": "tool_call", "arguments": piece})
        elif isinstance(piece, str) and isinstance(call.get("arguments"), str):
            call["arguments"] += piece
        elif piece:
            call["arguments"] = piece

    def _chat_chunk(self, event: Event) -> None:
        self._note(event)
        choice = first_choice(event) or {}
        self._model_calls += bool(choice.get("finish_reason"))
        delta = _object(choice.get("delta") or choice.get("message"))
        said = delta.get("content") or delta.get("refusal") or choice.get("text") or []
        self._parts += said if isinstance(said, list) else [said]
        pieces = delta.get("tool_calls") or (
            [{"function": delta["function_call"]}] if delta.get("function_call") else []
        )
        for piece in pieces if isinstance(pieces, list) else [pieces]:
            self._add_call_piece(_object(piece))

    def _add_call_piece(self, piece: Part) -> None:
        function, index = _object(piece.get("function") or piece.get("custom")), piece.get("index")
        call, name, id = self._open.get(str(index)), function.get("name"), piece.get("id") or None
        arguments = first_of(function, ("arguments", "input")) or ""
        if call is not None and not call["name"]:
            call["name"] = name
        elif call is None or (name and _begins_another(call, name, id, arguments)):
            self._begin(index, {"type": "tool_call", "id": id, "name": name, "arguments": ""})
        self._add_arguments(index, arguments)

    def _anthropic(self, event: Event) -> None:
        kind, delta = event.get("type"), _object(event.get("delta"))
        self._note(event.get("message") or event)
        if kind == "message_start":
            self._model_calls += 1
            self._parts.append("\n\n" if self._parts else "")
        elif kind == "content_block_start":
            self._begin(event.get("index"), event.get("content_block"))
        elif "partial_json" in delta:
            self._add_arguments(event.get("index"), delta["partial_json"])
        elif "text" in delta:
            self._parts.append(delta["text"])

    def _responses(self, event: Event) -> None:
        kind, response = event["type"].removeprefix("response."), _object(event.get("response"))
        item, index = _object(event.get("item")), event.get("output_index")
        self._note(response)
        if kind in ("output_text.delta", "refusal.delta"):
            self._parts.append(event.get("delta"))
        elif kind == "output_item.added" and item.get("type") != "message":
            self._begin(index, item)
        elif kind == "output_item.done" and item.get("type") != "message":
            if str(index) not in self._open:
                self._begin(index, item)
            self._open.pop(str(index)).update(item)
        elif kind.endswith("call_arguments.delta"):
            self._add_arguments(index, event.get("delta"))
        elif kind == "completed":
            self._model_calls += 1
            if isinstance(output := response.get("output"), list) and output:
                self._parts[self._response_start :] = output
            self._response_start = len(self._parts)

    def _gemini(self, event: Event) -> None:
        self._note(event)
        choice = first_choice(event) or {}
        self._model_calls += bool(first_of(choice, ("finishReason", "finish_reason")))
        parts = _object(choice.get("content")).get("parts") or []
        self._parts += parts if isinstance(parts, list) else [parts]

    def _converse(self, event: Event) -> None:
        self._note(event.get("metadata"))
        self._model_calls += "messageStop" in event
        block = _object(first_of(event, ("contentBlockStart", "contentBlockDelta")) or event)
        index, start, delta = block.get("contentBlockIndex"), _object(block.get("start")), _object(block.get("delta"))
        if "toolUse" in start:
            self._begin(index, {**_object(start["toolUse"]), "type": "tool_use"})
        elif "toolUse" in delta:
            self._add_arguments(index, _object(delta["toolUse"]).get("input"))
        elif "citation" not in delta:
            self._parts += filter(None, (start, delta))

    def _vercel(self, event: Event) -> None:
        kind = event["type"]
        if kind == "text-delta":
            self._parts.append(first_of(event, ("delta", "text", "textDelta")))
        elif kind in ("tool-input-available", "tool-input-error", "tool-call"):
            self._parts.append(event | {"type": "dynamic-tool"})
        elif kind in ("tool-output-available", "tool-output-error", "tool-result") and not event.get("preliminary"):
            self._parts.append(event | {"type": "tool_result", "error": event.get("errorText")})


_ANTHROPIC = ("message_start", "message_delta", "content_block_start", "content_block_delta", "content_block_stop")
_CONVERSE = ("messageStart", "messageStop", "contentBlockStart", "contentBlockDelta", "contentBlockIndex")
_VERCEL = ("text-delta", "reasoning-delta")


def _reader_of(event: Any, name: str) -> Callable[[StreamedAnswer, Event], None] | None:
    if not isinstance(event, dict):
        return None
    kind = event["type"] if isinstance(event.get("type"), str) else ""
    if "text" in event and not kind.startswith("response.") and kind not in _VERCEL:
        # It is in our own shape, and its "choices" may be quick replies.
        return None
    if kind.startswith("response."):
        return StreamedAnswer._responses
    if (kind or name) in _ANTHROPIC:
        return StreamedAnswer._anthropic
    if kind in _VERCEL or (kind.startswith("tool-") and "toolCallId" in event):
        return StreamedAnswer._vercel
    if isinstance(event.get("choices"), list):
        return StreamedAnswer._chat_chunk
    if isinstance(event.get("candidates"), list):
        return StreamedAnswer._gemini
    is_converse = not event.keys().isdisjoint(_CONVERSE) or "inputTokens" in _object(
        _object(event.get("metadata")).get("usage")
    )
    return StreamedAnswer._converse if is_converse else None


def is_unseen(event: Event) -> bool:
    """Whether the event holds the model's thoughts or a call's arguments, which a mapping may take for text."""
    parts = _object((first_choice(event) or {}).get("content")).get("parts")
    is_thought = isinstance(parts, list) and bool(parts) and all(_object(part).get("thought") for part in parts)
    return is_thought or any(word in str(event.get("type")) for word in ("reasoning", "call"))


def _begins_another(call: Part, name: str, id: str | None, arguments: Any) -> bool:
    """Some servers give every call the same index, and some repeat the name in every piece of one call."""
    if id and call["id"]:
        return bool(id != call["id"])
    if name != call["name"] or not isinstance(so_far := call["arguments"], str):
        return True
    return _is_whole_json(so_far)


def _is_whole_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


def _object(value: Any) -> Part:
    return value if isinstance(value, dict) else {}
