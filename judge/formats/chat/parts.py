"""What a message's content is made of: text, tool calls and their results, in every format's spelling."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from judge.core.display import excerpt
from judge.core.reply import UNPARSED

Part = dict[str, Any]


@dataclass(slots=True)
class Call:
    name: str
    arguments: dict[str, Any]
    id: str | None = None
    result: Any = None
    is_parallel: bool = False
    """It was made before the result of the call ahead of it came."""

    def as_action(self) -> dict[str, Any]:
        action = {"name": self.name, "arguments": self.arguments}
        return action if self.result is None else action | {"result": self.result}


@dataclass(frozen=True, slots=True)
class CallResult:
    id: str | None
    name: str | None
    value: Any


@dataclass(frozen=True, slots=True)
class Media:
    """A picture, a recording or a file. It is no tool call, but we can't tell what it shows."""

    kind: str


@dataclass(frozen=True, slots=True)
class UnknownPart:
    description: str


Step = str | Call | CallResult | Media | UnknownPart

_ID_KEYS = ("call_id", "tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "id")
_NAME_KEYS = ("name", "tool_name", "toolName", "tool", "function", "tool_type", "toolType")
_ARGUMENT_KEYS = ("arguments", "args", "input", "parameters", "params", "input_parameters", "inputParameters")
_RESULT_KEYS = ("output", "result", "response", "content", "results", "outputs", "tools")
_ABOUT_A_CALL = ("meta", "provider", "extra", "caller", "cache", "error", "approval", "usage", "timing")
_FAILED = ("error", "failed", "denied", "interrupted", "retried", "skipped")


def read_content(content: Any) -> Iterator[Step]:
    if isinstance(content, list):
        for part in content:
            yield from _read_part(part)
    elif content is not None:
        yield from _read_part(content)


def _read_part(part: Any) -> Iterator[Step]:
    if not isinstance(part, dict):
        yield UnknownPart("a list inside a list of parts") if isinstance(part, list) else str(part or "")
    elif is_true(part.get("thought")) and not (part.get("functionCall") or part.get("function_call")):
        return
    elif isinstance(kind := part.get("part_kind") or part.get("type") or part.get("kind"), str):
        yield from _read_kind(kind, part)
    else:
        # Gemini and Converse name a part by its one key, and SDKs write the other keys as null.
        for key, value in part.items():
            if value is not None and not plain_name(key).endswith("metadata"):
                yield from _read_kind(key, value if isinstance(value, dict) else {key: value})


def _read_kind(kind: str, part: Part) -> Iterator[Step]:
    if read := reader_of(kind):
        yield from read(part)
    else:
        yield UnknownPart(f'a part of the unknown kind "{excerpt(kind, 40)}"')


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """One spelling for `tool_call`, `tool-call` and `toolCall`."""
    return str(name).strip().lower().replace("_", "").replace("-", "")


def first_of(part: Part, keys: tuple[str, ...]) -> Any:
    return next((part[key] for key in keys if part.get(key) is not None), None)


def is_true(flag: Any) -> bool:
    return flag is True or flag == "true"


def read_call(call: Any) -> Call | UnknownPart:
    """A call as any format or agent writes it, without its result."""
    if not isinstance(call, dict):
        return Call(call, {}) if isinstance(call, str) and call.strip() else UnknownPart("a tool call with no name")
    inner = next((call[key] for key in ("function", "custom") if isinstance(call.get(key), dict)), call)
    name = first_of(inner, _NAME_KEYS)
    if not isinstance(name, str | int) or not str(name).strip():
        return UnknownPart("a tool call with no name")
    return Call(str(name), _arguments(inner), _text_or_none(first_of(call, _ID_KEYS)))


def _arguments(call: Part) -> dict[str, Any]:
    """A call whose arguments are garbled was still made, so it is kept, with them under `unparsed`."""
    key = next((key for key in _ARGUMENT_KEYS if call.get(key)), None)
    if key is None:
        if not call.keys().isdisjoint(_ARGUMENT_KEYS):
            return {}
        others = {name: value for name, value in call.items() if _may_be_arguments(name, value)}
        return {UNPARSED: others} if others else {}
    written = call[key]
    parsed = _json_or_text(written) if isinstance(written, str) else written
    if isinstance(parsed, dict):
        return parsed
    if isinstance(parsed, str) and parsed.strip() in ("", "null"):
        return {}
    # A tool that takes free text has it as its `input`.
    is_free_text = key == "input" and isinstance(parsed, str) and not parsed.lstrip().startswith("{")
    return {"input" if is_free_text else UNPARSED: written}


def _may_be_arguments(key: str, value: Any) -> bool:
    is_known = key in _RESULT_KEYS or any(word in plain_name(key) for word in _ABOUT_A_CALL)
    return isinstance(value, dict) and bool(value) and not is_known


def read_result(part: Part) -> CallResult:
    value = _result_value(first_of(part, _RESULT_KEYS))
    flags = first_of(part, ("is_error", "isError"))
    if is_true(flags) or first_of(part, ("status", "outcome")) in _FAILED or part.get("error"):
        value = _as_error(part.get("error") or value)
    name = first_of(part, _NAME_KEYS)
    return CallResult(_text_or_none(first_of(part, _ID_KEYS)), name if isinstance(name, str) else None, value)


def _as_error(value: Any) -> Any:
    """Formats flag a failed call beside its result, and an action has only the result to say so."""
    return value if isinstance(value, dict) and value.get("error") else {"error": value or "The call failed."}


def _result_value(content: Any) -> Any:
    if isinstance(content, list) and content and all(map(_is_text_part, content)):
        content = "".join(str(part.get("text") or "") for part in content)
    elif isinstance(content, list) and len(content) == 1 and isinstance(only := content[0], dict) and len(only) == 1:
        content = only.get("json", content)
    return _json_or_text(content) if isinstance(content, str) else content


def _is_text_part(part: Any) -> bool:
    return isinstance(part, dict) and (part.get("type") in ("text", "input_text") or part.keys() == {"text"})


def _json_or_text(text: str) -> Any:
    if not text.lstrip().startswith(("{", "[")):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _text_or_none(value: Any) -> str | None:
    return None if value in (None, "") else str(value)


def _text(part: Part) -> Iterator[Step]:
    text = first_of(part, ("text", "content", "refusal", "value"))
    if text is None:
        yield UnknownPart("a text part with no text")
    else:
        yield from read_content(text.get("value", text) if isinstance(text, dict) else text)


def _call(part: Part) -> Iterator[Step]:
    """Some formats keep the result with its call."""
    call = read_call(part)
    if isinstance(call, Call) and part.get("type") != "invalid_tool_call":
        call.result = read_result(part).value
    yield call


def _result(part: Part) -> Iterator[Step]:
    output = part.get("output")
    if "toolCallId" in part and isinstance(output, dict) and output.keys() & {"value", "reason", "type"}:
        # The Vercel AI SDK wraps a result as {"type": "json", "value": ...}.
        kind = str(output.get("type"))
        if kind in ("text", "json", "content", "error-text", "error-json", "execution-denied"):
            part = part | {"output": first_of(output, ("value", "reason")), "isError": kind.startswith("e")}
    yield read_result(part)


def _code_result(part: Part) -> Iterator[Step]:
    yield read_result(part | {"name": "code_execution"})


def _mcp_call(part: Part) -> Iterator[Step]:
    """One that needed approval is in the log already, as the request for it."""
    request = part.get("approval_request_id")
    yield from _result(part | {"id": request}) if request else _call(part)


def _retry(part: Part) -> Iterator[Step]:
    """pydantic-ai's refusal of a call, or of an answer."""
    if part.get("tool_name"):
        yield read_result(part | {"is_error": True})


def _ui_call(part: Part) -> Iterator[Step]:
    """A call in a Vercel AI SDK UI message, whose type may be the tool's name."""
    part = part.get("toolInvocation") or part
    if not isinstance(part, dict):
        yield UnknownPart("a tool call with no name")
        return
    error = part.get("errorText") or (part.get("state") == "output-denied" and "The call was denied.")
    name = part.get("toolName") or str(part.get("type") or "").removeprefix("tool-")
    yield from _call({"input": part.get("rawInput")} | part | {"name": name, "error": error})


def _built_in_call(part: Part) -> Iterator[Step]:
    """A tool that the provider runs, such as the Responses API's `web_search_call`."""
    given = first_of(part, ("action", "operation", "arguments"))
    others = {key: part[key] for key in ("queries", "code", "actions", "revised_prompt") if part.get(key)}
    name = str(part.get("type") or "code_execution").removesuffix("_call")
    yield from _call(part | {"name": name, "arguments": given or others})


def _media(kind: str) -> Callable[[Part], Iterator[Step]]:
    def read(part: Part) -> Iterator[Step]:
        transcript = part.get("transcript")
        yield transcript if isinstance(transcript, str) else Media(kind)

    return read


def _nothing(_part: Part) -> Iterator[Step]:
    return iter(())


_KINDS: dict[Callable[[Part], Iterator[Step]], str] = {
    _text: """text input_text output_text refusal message text-content structured-content citationsContent guardContent
        non_standard""",
    _call: """function function_call custom custom_tool_call tool_call tool_use server_tool_use mcp_tool_use
        mcp_approval_request server_tool_call builtin-tool-call invalid_tool_call""",
    _result: """function_call_output custom_tool_call_output functionResponse tool_result tool_call_response
        toolResponse tool-return builtin-tool-return server_tool_call_response
        tool_search_output""",
    _code_result: "codeExecutionResult",
    _mcp_call: "mcp_call",
    _retry: "retry-prompt retry-feedback",
    _ui_call: "tool-invocation dynamic-tool",
    _built_in_call: """web_search_call file_search_call code_interpreter_call computer_call shell_call local_shell_call
        apply_patch_call tool_search_call executableCode""",
    _media("image"): "image image_url input_image image_generation_call",
    _media("audio"): "audio audio-url input_audio output_audio speech",
    _media("video"): "video video-url",
    _media(
        "file"
    ): """file input_file document document-url text-plain binary blob uri uploaded-file inlineData fileData
        container_upload search_result""",
    # Reasoning, and what steers the model. The customer sees none of it, and it does nothing.
    _nothing: """thinking redacted_thinking reasoning redacted-reasoning reasoning_text reasoningContent thought
        thoughtSignature summary_text compaction compaction_trigger fallback cachePoint step-start source source-url
        source-document mediaResolution mcp_list_tools mcp_tool_listing mcp_approval_response additional_tools
        tool-approval-request tool-approval-response tool_addition tool_removal instruction-delta instruction-digest
        instruction-baseline tool-availability-delta capability-load-delta model-settings-delta""",
}
_READERS = {plain_name(kind): read for read, kinds in _KINDS.items() for kind in kinds.split()}


def reader_of(kind: str) -> Callable[[Part], Iterator[Step]] | None:
    if read := _READERS.get(plain_name(kind)):
        return read
    if kind.startswith("tool-"):
        return _ui_call
    # Each tool that a provider runs has a kind of result of its own.
    return _result if kind.endswith(("_tool_result", "_call_output")) else None
