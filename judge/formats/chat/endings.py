"""What a provider says beside a message: why the model stopped, and how many tokens it used."""

from collections.abc import Iterator
from typing import Any

from judge.formats.chat.parts import first_of, plain_name

TOKEN_LIMIT = "was cut off at its limit of output tokens"
_CUT_SHORT = {
    plain_name(reason): meaning
    for meaning, reasons in {
        TOKEN_LIMIT: "length max_tokens max_output_tokens model_length model_context_window_exceeded",
        "was stopped by its provider's content filter": """content_filter content_filtered refusal safety recitation
            blocklist prohibited_content spii model_armor""",
        "ended in an error": """error failed server_timeout malformed_function_call malformed_response
            malformed_model_output malformed_tool_use unexpected_tool_call too_many_tool_calls""",
        "was cut off before its end": "incomplete",
    }.items()
    for reason in reasons.split()
}
_REASON_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
_HOLDERS = ("delta", "message", "messageStop", "response", "response_metadata")
_INPUT = ("input_tokens", "prompt_tokens", "inputTokens", "promptTokens", "promptTokenCount", "prompt_token_count")
_OUTPUT = ("output_tokens", "completion_tokens", "outputTokens", "completionTokens")
_GEMINI_OUTPUT = ("candidatesTokenCount", "candidates_token_count")
# Anthropic, Converse and Gemini leave these out of the main counts.
_MORE_INPUT = (
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
    "cacheReadInputTokens",
    "cacheWriteInputTokens",
)
_MORE_OUTPUT = ("thoughtsTokenCount", "thoughts_token_count")
_INPUT_DETAILS = ("prompt_tokens_details", "input_tokens_details", "input_token_details")
_CACHE_COUNTS = {
    name: keys.split()
    for name, keys in {
        "cached_tokens": """cached_tokens cache_read cache_read_tokens cache_read_input_tokens cacheReadInputTokens
            cachedInputTokens cachedContentTokenCount cached_content_token_count""",
        "cache_write_tokens": "cache_write_tokens cache_creation cache_creation_input_tokens cacheWriteInputTokens",
    }.items()
}


def stop_reasons(data: Any, depth: int = 2) -> Iterator[str]:
    """The reasons that a message, a response or an event of a stream gives for the model's stop."""
    if not isinstance(data, dict):
        return
    if isinstance(reason := first_of(data, _REASON_KEYS), str) and reason:
        yield reason
    if isinstance(details := data.get("incomplete_details"), dict) and isinstance(details.get("reason"), str):
        yield details["reason"]
    if data.get("type") in ("response.incomplete", "response.failed"):
        yield from stop_reasons(data.get("response"), 0)
        yield data["type"].removeprefix("response.")
    if data.get("status") in ("incomplete", "failed") and (data.get("object") == "response" or "role" in data):
        yield data["status"]
    for holder in (*map(data.get, _HOLDERS), first_choice(data)) if depth else ():
        yield from stop_reasons(holder, depth - 1)


def cut_short(data: Any) -> str | None:
    """Completes "The reply ...", if the model was stopped. A reply that was cut off is not a short reply."""
    return next(filter(None, (_CUT_SHORT.get(plain_name(reason)) for reason in stop_reasons(data))), None)


def awaits_tools(event: Any) -> bool:
    """Whether the model stopped only to have its tools called."""
    response = event.get("response") if isinstance(event, dict) and event.get("type") == "response.completed" else None
    output = response.get("output") if isinstance(response, dict) else None
    if isinstance(output, list):
        return any(isinstance(item, dict) and "call_id" in item for item in output)
    return any(reason in ("tool_use", "pause_turn") for reason in stop_reasons(event))


def first_choice(completion: dict[str, Any]) -> dict[str, Any] | None:
    choices = first_of(completion, ("choices", "candidates"))
    if not isinstance(choices, list):
        return None
    return next((choice for choice in choices if isinstance(choice, dict) and not choice.get("index")), None)


def read_usage(usage: Any) -> dict[str, Any] | None:
    """In our own keys. None unless both counts are there: libraries fill in zeros where a provider sent nothing."""
    if not isinstance(usage, dict):
        return None
    main = first_of(usage, _INPUT), first_of(usage, _OUTPUT + _GEMINI_OUTPUT)
    if not (all(map(_is_count, main)) and any(main)):
        return None
    more_in, more_out = (
        sum(usage[key] for key in keys if _is_count(usage.get(key))) for keys in (_MORE_INPUT, _MORE_OUTPUT)
    )
    counts: dict[str, Any] = {"input_tokens": int(main[0] + more_in), "output_tokens": int(main[1] + more_out)}
    details = first_of(usage, _INPUT_DETAILS)
    figures = usage | details if isinstance(details, dict) else usage
    for name, keys in _CACHE_COUNTS.items():
        if count := next((figures[key] for key in keys if _is_count(figures.get(key)) and figures[key]), 0):
            counts[name] = int(count)
    return counts | {"calls": usage["calls"]} if isinstance(usage.get("calls"), list) else counts


def _is_count(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 10**12 and value == int(value)
