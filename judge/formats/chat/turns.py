"""Read messages as the turns of a conversation, and in the shapes that a reply and a case have."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from judge.core.case import Message
from judge.core.reply import PARAGRAPH_BREAK, Unreadable
from judge.formats.chat.messages import LoggedMessage


@dataclass(slots=True)
class LoggedTurn:
    asked: list[LoggedMessage] = field(default_factory=list)
    answer: list[LoggedMessage] = field(default_factory=list)

    @property
    def message(self) -> str:
        return "\n".join(message.text for message in self.asked)

    @property
    def messages(self) -> list[LoggedMessage]:
        return self.asked + self.answer


def split_turns(messages: Iterable[LoggedMessage]) -> tuple[list[LoggedMessage], list[LoggedTurn]]:
    """What came before the customer first wrote, and the turns. A last message with no answer is no turn."""
    opening: list[LoggedMessage] = []
    turns: list[LoggedTurn] = []
    for message in messages:
        if message.role == "user":
            if not turns or turns[-1].answer:
                turns.append(LoggedTurn())
            turns[-1].asked.append(message)
        elif not turns:
            opening.append(message)
        elif message.role == "assistant":
            turns[-1].answer.append(message)
    return opening, [turn for turn in turns if turn.answer]


def reply_parts(messages: Sequence[LoggedMessage]) -> dict[str, Any]:
    """All that the agent said and did in these messages, under the keys of a reply."""
    answer = [message for message in messages if message.role == "assistant"]
    is_one_text = sum(bool(message.text.strip()) for message in answer) == 1
    texts: list[str] = []
    actions, places, paragraphs = [], [], 0
    for message in answer:
        if message.text.strip():
            texts.append(message.text if is_one_text else message.text.strip())
            paragraphs += texts[-1].count(PARAGRAPH_BREAK) + 1
        actions += [call.as_action() for call in message.calls]
        places += [paragraphs] * len(message.calls)
    unreadable: Unreadable = {}
    for message in messages:
        unreadable = message.unreadable | unreadable if message.role != "system" else unreadable
    calls = (call for message in answer for call in message.calls)
    more = {
        "parallel_actions": [number for number, call in enumerate(calls) if call.is_parallel],
        "action_places": places if any(places) else None,
        "unreadable": unreadable,
        "usage": _total_usage(answer),
        "model": next((message.model for message in reversed(answer) if message.model), None),
    }
    return {"text": PARAGRAPH_BREAK.join(texts), "actions": actions} | {key: part for key, part in more.items() if part}


def _total_usage(answer: Sequence[LoggedMessage]) -> dict[str, Any] | None:
    """None unless every call of the model was counted, as part of a sum would pass a limit."""
    if any(message.usage is None for message in answer):
        return None
    counted = [(message.usage, message.model) for message in answer if message.usage and any(message.usage.values())]
    total = {
        key: sum(usage.get(key, 0) for usage, _ in counted) for usage, _ in counted for key in usage if key != "calls"
    }
    if len(counted) > 1 and any(model for _, model in counted):
        return total | {"calls": [usage | {"model": model} for usage, model in counted]}
    return total or None


def as_history(messages: Iterable[LoggedMessage]) -> list[dict[str, Any]]:
    """In the shape of a case's `history`."""
    return [
        {"role": message.role, "content": message.text}
        | ({"actions": [call.as_action() for call in message.calls]} if message.calls else {})
        for message in messages
        if message.text.strip() or message.calls
    ]


def spoken(history: Iterable[Message]) -> list[Message]:
    """Without the messages that are only tool calls."""
    return [message for message in history if message.content or not message.actions]


def as_chat_completions(messages: Iterable[Message]) -> list[dict[str, Any]]:
    """As a model takes them. Providers refuse a call with no result, so an unknown result is empty."""
    written: list[dict[str, Any]] = []
    for message in messages:
        calls = {f"call_{len(written)}_{number}": action for number, action in enumerate(message.actions)}
        written.append({"role": message.role, "content": message.content})
        if calls:
            written[-1]["content"] = message.content or None
            written[-1]["tool_calls"] = [
                {"id": id, "type": "function", "function": {"name": call.name, "arguments": as_text(call.arguments)}}
                for id, call in calls.items()
            ]
        for id, call in calls.items():
            result = "" if call.result is None else as_text(call.result)
            written.append({"role": "tool", "tool_call_id": id, "content": result})
    return written


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
