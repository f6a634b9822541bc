"""The answers of a chat-completions endpoint, whole or streamed."""

from collections.abc import Iterable
from typing import Any

from judge.agents.base import AgentFault
from judge.agents.reading import UnreadableReply, describe_error
from judge.agents.transcripts import message_text, reply_parts

_CUT_SHORT = {
    "length": "the agent's reply was cut off at its limit of output tokens",
    "content_filter": "the agent's reply was stopped by its provider's content filter",
    "error": "the agent's reply ended in an error",
}


def check_finish(reason: Any, remedy: str = "") -> None:
    """A reply that was cut off is not a short reply."""
    if isinstance(reason, str) and reason in _CUT_SHORT:
        raise AgentFault(_CUT_SHORT[reason] + (remedy if reason == "length" else ""))


def completion_parts(completion: Any) -> dict[str, Any]:
    choice = first_choice(completion)
    if not isinstance(choice.get("message"), dict):
        raise UnreadableReply("it is no chat completion, as it has no choices[0].message")
    check_finish(choice.get("finish_reason"))
    return reply_parts([{**choice["message"], "role": "assistant"}])


def chunk_text(chunk: Any) -> str:
    return message_text(_delta(chunk))


def streamed_parts(chunks: Iterable[Any]) -> dict[str, Any]:
    pieces: list[str] = []
    calls: list[dict[str, Any]] = []
    choices = 0
    for chunk in chunks:
        choice = first_choice(chunk)
        choices += bool(choice)
        check_finish(choice.get("finish_reason"))
        pieces.append(chunk_text(chunk))
        _add_call_pieces(calls, _delta(chunk).get("tool_calls") or [])
    if not choices:
        raise UnreadableReply("it is no chat completion, as none of its events has choices")
    return reply_parts([{"role": "assistant", "content": "".join(pieces), "tool_calls": calls}])


def first_choice(completion: Any) -> dict[str, Any]:
    if not isinstance(completion, dict):
        return {}
    if completion.get("error"):
        raise AgentFault(f"the agent reported an error: {describe_error(completion['error'])}")
    choices = completion.get("choices")
    firsts = (c for c in choices if isinstance(c, dict) and not c.get("index")) if isinstance(choices, list) else ()
    return next(iter(firsts), {})


def _delta(chunk: Any) -> dict[str, Any]:
    delta = first_choice(chunk).get("delta")
    return delta if isinstance(delta, dict) else {}


def _add_call_pieces(calls: list[dict[str, Any]], pieces: Any) -> None:
    if not isinstance(pieces, list) or not all(isinstance(piece, dict) for piece in pieces):
        raise UnreadableReply('"tool_calls" must be a list of objects')
    for piece in pieces:
        function = piece.get("function")
        if not isinstance(function, dict):
            continue
        call = next((call for call in reversed(calls) if call["index"] == piece.get("index")), None)
        # Some servers give every call the same index, or none, and tell them apart by id.
        if call is None or (function.get("name") and piece.get("id") not in (None, "", call["id"])):
            call = {"index": piece.get("index"), "id": piece.get("id"), "name": "", "arguments": ""}
            calls.append(call)
        call["name"] = call["name"] or function.get("name")
        arguments = function.get("arguments") or ""
        both_text = isinstance(arguments, str) and isinstance(call["arguments"], str)
        call["arguments"] = call["arguments"] + arguments if both_text else arguments or call["arguments"]
