"""Turns what an agent returned, live or recorded, into a `Reply`."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from judge.core.agent_settings import AgentSettings
from judge.core.display import excerpt
from judge.core.limits import MAX_NESTING
from judge.core.reply import REPORTABLE, Handoff, Reply
from judge.core.secrets import redact
from judge.formats.chat import Call, LoggedMessage, read_call, reply_parts
from judge.formats.chat.endings import read_usage
from judge.formats.chat.parts import first_of
from judge.formats.chat.turns import as_text

Parts = dict[str, Any]
CONTENT_KEYS = ("text", "cards", "retrieved", "handoff", "requests", "actions")
DETAIL_KEYS = {
    "usage": 'an object with "input_tokens" and "output_tokens"',
    "model": "text",
    "trace_id": "text",
    "metadata": "an object",
    "action_places": "a list of whole numbers",
    "parallel_actions": "a list of whole numbers",
    "unreadable": 'an object with "text" or "actions"',
}
"""Agents may have had these keys for other things, so one of another shape is only warned of."""
_DESTINATION_ARGUMENTS = ("destination", "department", "team", "queue", "to")
_SUMMARY_ARGUMENTS = ("summary", "reason", "note")
_DOCUMENT_LISTS = (
    "results",
    "documents",
    "articles",
    "passages",
    "chunks",
    "matches",
    "hits",
    "data",
    "output",
    "result",
)
_DOCUMENT_IDS = ("id", "doc_id", "document_id", "slug", "source", "filename", "file_id", "path", "url")
_DOCUMENT_TEXTS = ("text", "content", "page_content", "pageContent", "body", "snippet")
_SHAPES = {
    "text": "text",
    "cards": "a list of objects",
    "retrieved": 'a list of ids, or of objects with "id" and "text"',
    "handoff": 'true, false, a destination, or an object with "destination" and "summary"',
    "requests": "a list of names",
    "actions": 'a list of objects with a "name", and with an object as "arguments"',
    "cost_usd": "a number, 0 or more",
}
_OTHER_NAMES = {
    **dict.fromkeys(("answer", "output", "response", "content"), "text"),
    **dict.fromkeys(("sources", "documents", "citations", "contexts"), "retrieved"),
    **dict.fromkeys(("tool_calls", "toolcalls", "tools_called"), "actions"),
    **dict.fromkeys(("escalate", "escalated", "escalation", "handover"), "handoff"),
}


class UnreadableReply(ValueError):
    """The message completes "The reply can't be read: "."""


class ReplyReader:
    def __init__(self, settings: AgentSettings) -> None:
        self._settings = settings
        self._ignored: dict[str, str] = {}

    def read(self, parts: Parts, messages: Sequence[LoggedMessage] | None = None) -> Reply:
        """Keys that are not ours are left out. So is `latency_ms`, which belongs to the exchange."""
        ours = {key: value for key, value in parts.items() if key in _SHAPES and value is not None}
        if ours.get("actions"):
            ours["actions"] = _plain_actions(ours["actions"])
        ours |= self._details(parts)
        if messages is not None:
            ours = _beside(ours, reply_parts(messages))
        ours = {key: storable(value) for key, value in ours.items()}
        try:
            reply = Reply.model_validate(ours)
        except ValidationError as error:
            keys = dict.fromkeys(str(problem["loc"][0]) for problem in error.errors())
            wrong = (f'"{key}" must be {_SHAPES[key]}, but is {excerpt(repr(ours[key]), 80)}' for key in keys)
            raise UnreadableReply("; ".join(wrong)) from None
        if self._settings.retrieval_actions and "actions" in ours and "retrieved" not in ours:
            reply = _with_retrieval(reply, self._settings.retrieval_actions)
        if self._settings.handoff_action and reply.actions and "handoff" not in ours:
            reply = _with_handoff(reply, self._settings.handoff_action)
        return reply

    def unreported(self, reply: Reply, missing: frozenset[str] = REPORTABLE - {"actions"}) -> frozenset[str]:
        """What is `missing` from an answer, less what its actions tell. By default, that of chat messages."""
        if "actions" in missing:
            return missing
        if self._settings.handoff_action:
            missing -= {"handoff"}
        if not self._settings.retrieval_actions:
            return missing
        is_unknown = reply.retrieved is None and any(a.name in self._settings.retrieval_actions for a in reply.actions)
        return missing | {"retrieved"} if is_unknown else missing - {"retrieved"}

    def ignore(self, key: str, wanted: str, value: Any) -> None:
        shown = excerpt(redact(repr(value)), 60)
        self._ignored.setdefault(key, f'A reply\'s "{key}" was ignored. It must be {wanted}, but is {shown}.')

    def warnings(self) -> list[str]:
        return list(self._ignored.values())

    def _details(self, parts: Parts) -> Parts:
        details = {}
        for key in DETAIL_KEYS.keys() & parts.keys():
            if (value := parts[key]) in (None, "", {}):
                continue
            try:
                usable = storable(read_usage(value) if key == "usage" else value)
                if getattr(Reply.model_validate({key: usable}), key) is None:
                    raise UnreadableReply
                details[key] = usable
            except ValueError:
                self.ignore(key, DETAIL_KEYS[key], value)
        return details


class StrayKeys:
    """Notices reply keys that were probably meant for us. A part under another name would read as "none"."""

    def __init__(self, also_ours: Iterable[str] = (), beside: Collection[str] = ()) -> None:
        """`also_ours` are further keys that can hold a reply, and those `beside` it say nothing either way."""
        self._ours, self._beside = frozenset({*CONTENT_KEYS, *also_ours}), beside
        self._shapes: Counter[tuple[str, ...]] = Counter()

    def note(self, keys: Iterable[str]) -> None:
        self._shapes[tuple(keys)] += 1

    def warnings(self, remedy: str) -> list[str]:
        shapes: Counter[tuple[str, ...]] = Counter()
        for keys, count in self._shapes.items():
            shapes[tuple(key for key in keys if key not in self._beside)] += count
        if foreign := [shape for shape in shapes if shape and self._ours.isdisjoint(shape)]:
            count = sum(shapes[shape] for shape in foreign)
            subject = "1 reply has" if count == 1 else f"{count} replies have"
            found = excerpt(redact(", ".join(foreign[0])))
            return [f"{subject} none of the keys {', '.join(CONTENT_KEYS)}. Found: {found}. {remedy}"]
        seen = dict.fromkeys(key for shape in shapes for key in shape)
        return [
            f'Replies have the key "{excerpt(key)}", which is ignored, and never "{meant}". {remedy}'
            for key in seen
            if key not in self._ours and (meant := _meant_by(key)) and meant not in seen
        ]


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


def has_content_key(parts: dict[str, Any]) -> bool:
    return not parts.keys().isdisjoint(CONTENT_KEYS)


def describe_error(error: Any) -> str:
    """An agent's own error value, on one line."""
    message = error.get("message", error) if isinstance(error, dict) else error
    return excerpt(redact(str(message)), 300)


def _plain_actions(actions: Any) -> list[Any]:
    """Agents pass on their model's tool calls as they came."""
    return [
        item | call.as_action() if isinstance(item, dict) and isinstance(call := read_call(item), Call) else item
        for item in (actions if isinstance(actions, list) else [actions])
    ]


def _beside(own: Parts, said: Parts) -> Parts:
    """The agent's own keys win over its messages, but no call that was made goes missing."""
    joined = said | own
    if own.get("actions"):
        names = [action.get("name") if isinstance(action, dict) else action for action in own["actions"]]
        listed = Counter(map(str, names))
        joined["actions"] = list(own["actions"])
        for call in said["actions"]:
            listed[call["name"]] -= 1
            joined["actions"] += [call] if listed[call["name"]] < 0 else []
        if names != [call["name"] for call in said["actions"]]:
            joined["parallel_actions"] = own.get("parallel_actions", [])
    else:
        joined["actions"] = said["actions"]
    if own.get("text", said["text"]) != said["text"] or own.get("actions"):
        joined["action_places"] = own.get("action_places", [])
    if "text" in own and "unreadable" in said:
        joined["unreadable"] = {part: why for part, why in joined["unreadable"].items() if part != "text"}
    return joined


def _whole_characters(text: str) -> str:
    # JavaScript servers cut an emoji in two between events. Halves that meet again are joined, and others replaced.
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _with_handoff(reply: Reply, handoff_action: str) -> Reply:
    for action in reply.actions:
        if action.name == handoff_action:
            texts = {name: value for name, value in action.arguments.items() if isinstance(value, str)}
            handoff = Handoff(
                destination=first_of(texts, _DESTINATION_ARGUMENTS), summary=first_of(texts, _SUMMARY_ARGUMENTS)
            )
            return reply.model_copy(update={"handoff": handoff})
    return reply


def _with_retrieval(reply: Reply, tools: Sequence[str]) -> Reply:
    results = [action.result for action in reply.actions if action.name in tools]
    if None in results:
        # The search was made, but what it found was not logged.
        return reply
    found = Reply.model_validate({"retrieved": [document for result in results for document in _documents(result)]})
    return reply.model_copy(update={"retrieved": found.retrieved})


def _documents(result: Any) -> Iterator[dict[str, str]]:
    """What a search tool returned, as documents. One in no usual shape is kept whole, as a passage with no id."""
    if isinstance(result, list):
        for item in result:
            yield from _documents(item)
    elif not isinstance(result, dict):
        yield from [{"text": str(result)}] if result else []
    elif (text := first_of(result, _DOCUMENT_TEXTS)) is None and (
        inner := first_of(result, _DOCUMENT_LISTS)
    ) is not None:
        yield from _documents(inner)
    elif result and not result.get("error"):
        about = result["metadata"] if isinstance(result.get("metadata"), dict) else {}
        name = first_of(about | {key: value for key, value in result.items() if value is not None}, _DOCUMENT_IDS)
        document = {"text": text if isinstance(text, str) else as_text(result)}
        yield document | {
            key: str(value) for key, value in (("id", name), ("hash", result.get("hash"))) if value is not None
        }


def _meant_by(key: str) -> str | None:
    nearest = get_close_matches(key.lower(), CONTENT_KEYS, n=1, cutoff=0.85)
    return nearest[0] if nearest else _OTHER_NAMES.get(key.lower())
