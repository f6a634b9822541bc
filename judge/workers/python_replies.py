"""Turns what a Python agent returned into plain JSON, the result objects of agent frameworks included.

It runs in the worker, so it needs nothing but the standard library of Python 3.9, and knows a framework's classes by
name. Their messages are only cut down to this turn and dumped. `judge.formats.chat` reads them.
"""

from __future__ import annotations

import contextlib
import json
from collections.abc import Awaitable, Callable, Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Wait = Callable[[Awaitable[Any]], Any]

WHAT_TO_RETURN = (
    'Return a string, an object such as {"text": "..."}, or the result of a finished run: '
    "pydantic-ai's agent.run(), the OpenAI Agents SDK's Runner.run() or LangGraph's invoke()"
)
_REPLY_KEYS = ("cards", "retrieved", "handoff", "requests")
_KEPT_EMPTY = ("content", "args")
_COUNTS = ("input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens")


class UnusableReturn(Exception):
    """The message completes "The agent's reply can't be read: "."""


def as_json(value: Any) -> Any:
    """The `default` of `json.dumps`."""
    import dataclasses
    import decimal
    import enum
    import uuid

    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    # pydantic models, dates and times, and numpy's values.
    for method in ("model_dump", "isoformat", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, (decimal.Decimal, uuid.UUID, Path)):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=str)
    raise UnusableReturn(
        f"it holds a value of type {type(value).__name__}, which can't be written as JSON. {WHAT_TO_RETURN}"
    )


def unwrapped(reply: Any, message: str, wait: Wait) -> Any:
    """A framework's result as a reply object, whether it stands alone or under "messages". Others are left alone."""
    if (parts := _result_parts(reply, message, wait)) is not None:
        return parts
    if _is(reply, "pydantic_ai", "Agent", "AgentRun") or _is(reply, "agents", "Agent", "RunState"):
        raise UnusableReturn(f"it is of type {type(reply).__name__}. {WHAT_TO_RETURN}")
    if isinstance(reply, Mapping) and (parts := _result_parts(reply.get("messages"), message, wait)) is not None:
        return parts | {key: _plain(value) for key, value in reply.items() if key != "messages"}
    return reply


def _result_parts(result: Any, message: str, wait: Wait) -> Json | None:
    if _is(result, "pydantic_ai", "AgentRunResult", "StreamedRunResult", "StreamedRunResultSync"):
        return _pydantic_ai_run(result)
    if _is(result, "agents", "RunResultBase"):
        return _agents_sdk_run(result, wait)
    if _is(result, "langgraph", "GraphOutput"):
        state = result.value if isinstance(result.value, Mapping) else vars(result.value)
        return _langgraph_state({**state, "__interrupt__": result.interrupts}, message)
    if isinstance(result, Mapping):
        is_state = _are_langchain_messages(result.get("messages")) or "__interrupt__" in result
        return _langgraph_state(result, message) if is_state else None
    messages = result if isinstance(result, list) else [result]
    if _are_langchain_messages(messages):
        return _langgraph_state({"messages": messages}, message)
    if messages and all(_is(one, "pydantic_ai", "ModelRequest", "ModelResponse") for one in messages):
        return {"messages": _dumped_by_pydantic_ai(messages)}
    return None


def _is(value: Any, package: str, *names: str) -> bool:
    return any(kind.__name__ in names and kind.__module__.split(".")[0] == package for kind in type(value).__mro__)


def _plain(value: Any) -> Any:
    """A framework's state may hold anything, such as a connection. What JSON can't hold is given by its type."""

    def or_type(item: Any) -> Any:
        with contextlib.suppress(UnusableReturn):
            return as_json(item)
        return f"<{type(item).__name__}>"

    try:
        return json.loads(json.dumps(value, default=or_type))
    except (TypeError, ValueError, RecursionError):
        return f"<{type(value).__name__}>"


def _filled(**fields: Any) -> Json:
    """Without the empty fields, which would bury the rest in `judge try`."""
    return {key: value for key, value in fields.items() if key in _KEPT_EMPTY or value not in (None, [], {})}


def _paused(waiting_for: Iterable[Any]) -> UnusableReturn:
    # A call that awaits approval was not made, and what the customer is shown meanwhile is up to the application.
    return UnusableReturn(
        f"its run is paused at {', '.join(map(str, waiting_for))[:200]}. Resume the run and return the finished "
        'result, or return what the customer is asked as {"text": "..."}'
    )


def _final_output(output: Any) -> tuple[str, Json]:
    """The text of a run's output, and the other parts of a reply that it has."""
    output = _plain(output)
    if isinstance(output, dict) and isinstance(output.get("text"), str):
        return output["text"], {key: output[key] for key in _REPLY_KEYS if key in output}
    return "" if output is None else _as_text(output), {}


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _usage(calls: list[Json], total: Json) -> Json:
    """What the total has beyond the run's own calls was used by agents inside its tools, whose models are not told."""
    if not calls or not all(call["input_tokens"] for call in calls):
        # These libraries count 0 where the provider gave no figure.
        return {"usage": None}
    rest = {name: max(0, total[name] - sum(call[name] for call in calls)) for name in _COUNTS}
    calls = [*calls, rest] if rest["input_tokens"] else calls
    return {"usage": {name: sum(call[name] for call in calls) for name in _COUNTS} | {"calls": calls}}


# pydantic-ai


def _pydantic_ai_run(result: Any) -> Json:
    if not getattr(result, "is_complete", True):
        raise UnusableReturn("its stream was not read to the end. Call get_output() on the result, then return it")
    result = getattr(result, "_streamed_run_result", result)
    result = getattr(result, "result", result)
    if _is(result.output, "pydantic_ai", "DeferredToolRequests"):
        raise _paused(call.tool_name for call in (*result.output.approvals, *result.output.calls))
    text, parts = _final_output(result.output)
    dumped, output_tool = _dumped_by_pydantic_ai(result.new_messages()), getattr(result, "_output_tool_name", None)
    messages = [
        _filled(kind=one["kind"], parts=_steps(one["parts"], output_tool), finish_reason=one.get("finish_reason"))
        for one in dumped
    ]
    final = next((one for one in reversed(messages) if one["kind"] == "response"), None)
    if final is not None:
        final["parts"] = [*final.get("parts", ()), {"part_kind": "text", "content": text}]
    traceparent = getattr(result, "_traceparent_value", None)
    return {
        "messages": [one for one in messages if "parts" in one],
        **_pydantic_ai_usage(result),
        "model": next((one["model_name"] for one in reversed(dumped) if one.get("model_name")), None),
        "trace_id": traceparent.split("-")[1] if traceparent else None,
        "metadata": _plain(getattr(result, "metadata", None)),
        **parts,
    }


def _dumped_by_pydantic_ai(messages: list[Any]) -> list[Json]:
    adapter = import_module("pydantic_ai.messages").ModelMessagesTypeAdapter
    return list(adapter.dump_python(messages, mode="json"))


def _steps(parts: list[Json], output_tool: str | None) -> list[Json]:
    """The work that led to the output, without the output itself or the drafts of it that a validator refused."""
    if not any(part["part_kind"] == "tool-call" for part in parts):
        while parts and parts[-1]["part_kind"] == "text":
            parts = parts[:-1]
    # A tool can add a user prompt, which would pass for the start of another turn.
    return [
        _filled(**part | {"timestamp": None})
        for part in parts
        if part["part_kind"] not in ("system-prompt", "user-prompt")
        and not (part["part_kind"] == "retry-prompt" and part["tool_name"] is None)
        and not (output_tool and part.get("tool_name") == output_tool)
    ]


def _pydantic_ai_usage(result: Any) -> Json:
    def counts(usage: Any) -> Json:
        figures = (usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens)
        return dict(zip(_COUNTS, figures))  # noqa: B905 - Python 3.9 has no `strict`

    def calls(messages: list[Any]) -> list[Json]:
        return [counts(one.usage) | {"model": one.model_name} for one in messages if one.kind == "response"]

    total = counts(result.usage() if callable(result.usage) else result.usage)
    # A run that continues a `conversation` starts from its usage.
    is_carried = total["input_tokens"] == sum(call["input_tokens"] for call in calls(result.all_messages()))
    return _usage(calls(result.new_messages()), dict.fromkeys(_COUNTS, 0) if is_carried else total)


# The OpenAI Agents SDK


def _agents_sdk_run(result: Any, wait: Wait) -> Json:
    if hasattr(result, "stream_events"):
        wait(_drain(result.stream_events()))
    if waiting := getattr(result, "interruptions", None):
        raise _paused(item.name for item in waiting)
    text, parts = _final_output(result.final_output)
    items = [item for item in result.new_items if item.type not in ("input_item", "tool_approval_item")]
    messages = [_agents_sdk_item(item) for item in items]
    last = [index for index, item in enumerate(items) if item.type.endswith("output_item")][-1:]
    if last and items[last[0]].type == "message_output_item":
        # This is the output as the model wrote it. Otherwise a tool's value ended the run.
        messages[last[0]]["content"] = text
    else:
        messages.append({"type": "message", "role": "assistant", "content": text})
    calls = [_agents_sdk_counts(one.usage) | {"model": _model_of(one, result)} for one in result.raw_responses]
    trace_id = getattr(getattr(result, "trace", None), "trace_id", None)
    return {
        "messages": messages,
        **_usage(calls, _agents_sdk_counts(result.context_wrapper.usage)),
        "model": calls[-1]["model"] if calls else None,
        "trace_id": None if trace_id == "no-op" else trace_id,
        "metadata": {"last_agent": result.last_agent.name},
        **parts,
    }


async def _drain(events: Any) -> None:
    async for _ in events:
        pass


def _agents_sdk_item(item: Any) -> Json:
    dumped = _plain(item.to_input_item())
    # The SDK sends the model `str()` of a tool's value, which no check could look into.
    if item.type == "tool_call_output_item" and dumped.get("output") == str(item.output):
        dumped["output"] = _as_text(_plain(item.output))
    return _filled(**dumped | {"provider_data": None})


def _agents_sdk_counts(usage: Any) -> Json:
    return {
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "cached_tokens": usage.input_tokens_details.cached_tokens or 0,
        "cache_write_tokens": getattr(usage.input_tokens_details, "cache_write_tokens", 0) or 0,
    }


def _model_of(response: Any, result: Any) -> str | None:
    """A response does not name its model, but the agent that it came from may."""
    item = next((item for item in result.new_items if item.raw_item in response.output), None)
    if item is None:
        return None
    model = (getattr(item.raw_item, "provider_data", None) or {}).get("model") or item.agent.model
    name = getattr(model, "model", model)
    return name if isinstance(name, str) else None


# LangGraph and LangChain


def _are_langchain_messages(value: Any) -> bool:
    return isinstance(value, list) and any(_is(one, "langchain_core", "BaseMessage") for one in value)


def _langgraph_state(state: Mapping[str, Any], message: str) -> Json:
    if interrupts := state.get("__interrupt__"):
        raise _paused(f"interrupt({getattr(one, 'value', one)!r})" for one in interrupts)
    parts = {key: _plain(value) for key, value in state.items() if key not in ("messages", "__interrupt__")}
    if not state.get("messages"):
        return parts
    # Without the `add_messages` reducer, a state keeps its input as it was written, such as ("user", "Hi").
    messages = import_module("langchain_core.messages").convert_to_messages(state["messages"])
    turn = [_langchain_message(one) for one in _after(message, messages)]
    if (output := state.get("structured_response")) is not None:
        text, more = _final_output(output)
        turn, parts = _without_output_tool(turn, type(output).__name__), more | parts
        _end_with(turn, text)
    return {"messages": turn, **parts}


def _langchain_message(message: Any) -> Json:
    dumped = _plain(message)
    # `usage_metadata` has the same counts.
    dumped["response_metadata"] = _filled(**dumped["response_metadata"] | {"token_usage": None})
    # A retriever's tool gives the model its documents as one text, and keeps them apart in the artifact.
    found = getattr(message, "artifact", None)
    if isinstance(found, list) and found and all(_is(one, "langchain_core", "Document") for one in found):
        dumped["content"] = _as_text([_filled(**document) for document in dumped.pop("artifact")])
    return _filled(**dumped)


def _after(message: str, messages: list[Any]) -> list[Any]:
    """A checkpointer returns the whole thread, and a node may write in the customer's role, as a critic does."""
    asked = [index for index, one in enumerate(messages) if _is(one, "langchain_core", "HumanMessage")]
    ours = [index for index in asked if messages[index].content == message] or asked or [-1]
    return [one for index, one in enumerate(messages) if index > ours[-1] and index not in asked]


def _without_output_tool(turn: list[Json], schema: str) -> list[Json]:
    """A structured response may come as a call of a tool named after its schema, which is no action."""
    results = [one for one in turn if one["type"] == "tool"]
    names = {schema} | {one.get("name") for one in results if str(one["content"]).startswith("Returning structured")}

    def others(parts: Any) -> Any:
        is_list = isinstance(parts, list)
        return [one for one in parts if not (isinstance(one, dict) and one.get("name") in names)] if is_list else parts

    for one in turn:
        if "tool_calls" in one:
            one.update(tool_calls=others(one["tool_calls"]), content=others(one["content"]), additional_kwargs={})
    return [one for one in turn if one["type"] != "tool" or one.get("name") not in names]


def _end_with(turn: list[Json], text: str) -> None:
    """Puts a structured response's text in place of the JSON that the model wrote, or after what it said."""
    final = next((one for one in reversed(turn) if one["type"] == "ai"), None)
    if final is None:
        turn.append({"type": "ai", "content": text})
        return
    blocks = final["content"] if isinstance(final["content"], list) else [final["content"]]
    kept = [block for block in blocks if block and not _is_json_text(block)]
    final["content"] = [*kept, "\n\n" * bool(kept) + text]


def _is_json_text(block: Any) -> bool:
    text = block.get("text", "") if isinstance(block, dict) else block
    with contextlib.suppress(TypeError, ValueError):
        return isinstance(json.loads(text), (dict, list))
    return False
