"""What a span says of a call of a model, a tool or a retriever, under each convention's names."""

import json
import re
from dataclasses import dataclass
from typing import Any

from judge.core.reply import UNPARSED
from judge.formats.chat import Call, read_call
from judge.formats.chat.parts import first_of, read_result
from judge.formats.traces.spans import Span, json_if_any

Item = dict[str, Any]

_COUNT = re.compile("[0-9]{1,18}")
_HISTORY_KEYS = ("gen_ai.input.messages", "llm.input_messages", "gen_ai.prompt")
_MODEL_KEYS = ("gen_ai.response.model", "llm.model_name", "gen_ai.request.model")
_TOKEN_KEYS = {
    "input_tokens": ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
    "output_tokens": ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"),
}
_MESSAGE_EVENTS = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_KINDS = {"execute_tool": "tool", "retrieval": "retriever", "embeddings": "embedding"} | dict.fromkeys(
    ("chat", "text_completion", "generate_content"), "llm"
)
_HIDDEN = "__REDACTED__"
"""What OpenInference writes in place of content that it was told to hide."""


@dataclass(slots=True)
class ModelCall:
    span: Span
    inputs: list[Any]
    outputs: list[Any]
    usage: dict[str, int] | None
    model: str | None


def kind_of(span: Span) -> str:
    """In OpenInference's words: llm, tool, retriever, guardrail and so on. Empty for a span that is not about AI."""
    operation = str(span.attributes.get("gen_ai.operation.name") or "")
    kind = str(span.attributes.get("openinference.span.kind") or "").lower() or _KINDS.get(operation, operation)
    return kind or ("tool" if "gen_ai.tool.name" in span.attributes else "")


def read_model_call(span: Span) -> ModelCall | None:
    """None if the span is none. Raises ValueError if its messages are damaged."""
    attributes = span.attributes
    inputs, outputs = _event_messages(span)
    for _, fields in span.events:
        # An event may carry the attributes that are too large for the span.
        attributes = fields | attributes
    inputs = _messages(attributes, *_HISTORY_KEYS) or inputs
    outputs = _messages(attributes, "gen_ai.output.messages", "llm.output_messages", "gen_ai.completion") or outputs
    if not (inputs or outputs or kind_of(span) == "llm"):
        return None
    if instructions := json_if_any(attributes.get("gen_ai.system_instructions")):
        inputs = [{"role": "system", "content": instructions}, *inputs]
    if attributes.get("gen_ai.request.choice.count") not in (None, 1):
        outputs = outputs[:1]
    outputs = [{"role": "assistant"} | message if isinstance(message, dict) else message for message in outputs]
    # Some backends give every attribute back as text, or every number as a float.
    tokens = {name: str(first_of(attributes, keys)).removesuffix(".0") for name, keys in _TOKEN_KEYS.items()}
    usage = (
        {name: int(count) for name, count in tokens.items()} if all(map(_COUNT.fullmatch, tokens.values())) else None
    )
    return ModelCall(span, inputs, outputs, usage, first_of(attributes, _MODEL_KEYS))


def read_tool_call(span: Span) -> Call | None:
    attributes = span.attributes
    arguments = first_of(attributes, ("gen_ai.tool.call.arguments", "tool_arguments", "input.value"))
    call = read_call(
        {
            "name": first_of(attributes, ("gen_ai.tool.name", "tool.name")),
            "id": first_of(attributes, ("gen_ai.tool.call.id", "tool.id", "tool_call.id")),
            "arguments": {UNPARSED: "not recorded"} if arguments is None else arguments,
        }
    )
    if kind_of(span) != "tool" or not isinstance(call, Call):
        return None
    result = first_of(attributes, ("gen_ai.tool.call.result", "tool_response", "output.value"))
    call.result = read_result({"result": result, "is_error": span.has_failed}).value
    return call


def read_retrieved(span: Span) -> list[Item] | None:
    if kind_of(span) != "retriever":
        return None
    documents = _listed(span.attributes, "gen_ai.retrieval.documents") or _listed(
        span.attributes, "retrieval.documents"
    )
    found = (document.get("document", document) for document in documents if isinstance(document, dict))
    return [{"id": str(document.get("id", "")), "text": document.get("content")} for document in found]


def _event_messages(span: Span) -> tuple[list[Any], list[Any]]:
    """Up to version 1.36 of the conventions, each message was an event. Some libraries list them in an attribute."""
    listed = json_if_any(span.attributes.get("events"))
    in_attribute = [(event.get("event.name"), event) for event in listed] if isinstance(listed, list) else []
    inputs, outputs = [], []
    for name, fields in [*span.events, *in_attribute]:
        body = json_if_any(fields.get("gen_ai.event.content")) or fields
        if name in _MESSAGE_EVENTS:
            inputs.append(_event_message(_MESSAGE_EVENTS[name], body))
        elif name == "gen_ai.choice" and not body.get("index"):
            message = json_if_any(body.get("message"))
            message = message if isinstance(message, dict) else {"content": message}
            outputs.append(_event_message("assistant", body | message))
    return list(filter(None, inputs)), list(filter(None, outputs))


def _event_message(role: str, body: Item) -> Item | None:
    """None if it was recorded without its content."""
    content, calls = body.get("content"), json_if_any(body.get("tool_calls"))
    if content is None and not calls:
        return None
    # Some libraries write a list of parts as JSON text.
    parts = json_if_any(content)
    is_parts = isinstance(parts, list) and parts and all(isinstance(part, dict) for part in parts)
    message = {"role": role, "content": parts if is_parts and role != "tool" else content}
    more = {"tool_calls": calls, "finish_reason": body.get("finish_reason")}
    return message | ({"tool_call_id": body.get("id")} if role == "tool" else more)


def _messages(attributes: Item, *names: str) -> list[Any]:
    for name in names:
        if messages := _listed(attributes, name):
            is_hidden = _HIDDEN in json.dumps(messages)
            return [] if is_hidden else [_without_wrappers(message) for message in messages]
    return []


def _listed(attributes: Item, name: str) -> list[Any]:
    """A list that is written as JSON, or flattened into attributes such as NAME.0.message.role."""
    if (written := attributes.get(name)) is not None:
        if isinstance(items := json_if_any(written), list):
            return items
        if str(written).lstrip().startswith("["):
            raise ValueError(f"{name} is cut short or damaged. Raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT")
    tree: Item = {}
    for key, value in attributes.items():
        if key.startswith(f"{name}."):
            *path, last = key[len(name) + 1 :].split(".")
            branch = tree
            for step in path:
                branch = branch.setdefault(step, {})
            branch[last] = value
    if tree and all(map(str.isdecimal, tree)) and len(tree) <= max(map(int, tree)):
        # A span with too many attributes loses its first. Of a history, that is the part which earlier calls had.
        numbers = sorted(map(int, tree))
        if name not in _HISTORY_KEYS or len(numbers) < 2 or numbers[-1] - numbers[0] >= len(numbers):
            raise ValueError(f"some of {name} were dropped from the span. Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT")
        del tree[str(numbers[0])]
    items = _with_lists(tree)
    return items if isinstance(items, list) else []


def _with_lists(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    if tree and all(map(str.isdecimal, tree)):
        return [_with_lists(tree[key]) for key in sorted(tree, key=int)]
    return {key: _with_lists(branch) for key, branch in tree.items()}


def _without_wrappers(item: Any) -> Any:
    """OpenInference writes a chat-completions message with each object under the name of its kind."""
    if not (isinstance(item, dict) and isinstance(item.get("message"), dict)):
        return item
    message = dict(item["message"])
    if parts := message.pop("contents", None):
        message["content"] = [part.get("message_content", part) for part in parts]
    if calls := message.get("tool_calls"):
        message["tool_calls"] = [call.get("tool_call", call) for call in calls]
    if name := message.pop("function_call_name", None):
        message["function_call"] = {"name": name, "arguments": message.pop("function_call_arguments_json", None)}
    return message
