"""Turns what an agent returned, live or recorded, into a `Reply`."""

import math
from typing import Any

from pydantic import ValidationError

from judge.core.inert import excerpt
from judge.core.limits import MAX_NESTING
from judge.core.reply import Handoff, Reply
from judge.core.secrets import redact

CONTENT_KEYS = ("text", "cards", "retrieved", "handoff", "requests", "actions")

_DESTINATION_ARGUMENTS = ("destination", "department", "team", "queue", "to")
_SUMMARY_ARGUMENTS = ("summary", "reason", "note")
_SHAPES = {
    "text": "text",
    "cards": "a list of objects",
    "retrieved": 'a list of ids, or of objects with "id" and "text"',
    "handoff": 'true, false, a destination, or an object with "destination" and "summary"',
    "requests": "a list of names",
    "actions": 'a list of objects with a "name", and with an object as "arguments"',
    "cost_usd": "a number, 0 or more",
}


class UnreadableReply(ValueError):
    """The message completes "The reply can't be read: "."""


def read_reply(parts: dict[str, Any], handoff_action: str | None) -> Reply:
    """Keys that are not ours are left out. So is `latency_ms`, which belongs to the exchange."""
    ours = {key: storable(value) for key, value in parts.items() if key in _SHAPES and value is not None}
    try:
        reply = Reply.model_validate(ours)
    except ValidationError as error:
        keys = dict.fromkeys(str(problem["loc"][0]) for problem in error.errors())
        wrong = (f'"{key}" must be {_SHAPES[key]}, but is {excerpt(repr(ours[key]), 80)}' for key in keys)
        raise UnreadableReply("; ".join(wrong)) from None
    if handoff_action and reply.actions and "handoff" not in ours:
        return _with_handoff(reply, handoff_action)
    return reply


def storable(value: Any, depth: int = 0) -> Any:
    """A JSON value with no secret in it, and nothing that strict JSON or UTF-8 can't hold."""
    if isinstance(value, str):
        return redact(value if value.isascii() else _whole_characters(value))
    if depth > MAX_NESTING:
        raise UnreadableReply(f"it is nested more than {MAX_NESTING} levels deep")
    if isinstance(value, dict):
        return {storable(key): storable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable(item, depth + 1) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _whole_characters(text: str) -> str:
    # JavaScript servers cut an emoji in two between events. Halves that meet again are joined, and others replaced.
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _with_handoff(reply: Reply, handoff_action: str) -> Reply:
    for action in reply.actions:
        if action.name == handoff_action:
            return reply.model_copy(update={"handoff": handoff_from(action.arguments)})
    return reply


def handoff_from(arguments: dict[str, Any]) -> Handoff:
    """The handoff that a call of the handoff tool stands for."""

    def first(names: tuple[str, ...]) -> str | None:
        return next((arguments[name] for name in names if isinstance(arguments.get(name), str)), None)

    return Handoff(destination=first(_DESTINATION_ARGUMENTS), summary=first(_SUMMARY_ARGUMENTS))


def has_content_key(parts: dict[str, Any]) -> bool:
    return not parts.keys().isdisjoint(CONTENT_KEYS)


def describe_error(error: Any) -> str:
    """An agent's own error value, on one line."""
    message = error.get("message", error) if isinstance(error, dict) else error
    return excerpt(redact(str(message)), 300)
