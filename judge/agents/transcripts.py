"""Reads chat-completions messages as they are really logged."""

import json
from collections import defaultdict, deque
from typing import Any

from judge.agents.reading import UnreadableReply
from judge.core.reply import REPORTABLE

Message = dict[str, Any]


def unreported_in_chat(handoff_action: str | None) -> frozenset[str]:
    """Chat messages hold text and tool calls, and a handoff only as one of the calls."""
    return REPORTABLE - ({"actions", "handoff"} if handoff_action else {"actions"})


def checked_messages(messages: Any) -> list[Message]:
    if not isinstance(messages, list) or not all(isinstance(item, dict) and "role" in item for item in messages):
        raise UnreadableReply('"messages" must be a list of objects that each have a "role"')
    return messages


def reply_parts(messages: list[Message]) -> dict[str, Any]:
    """The last assistant text, and every tool call with its result."""
    text = ""
    actions: list[dict[str, Any]] = []
    # Logs repeat call ids, and some have none, so a result goes to the earliest call of its id in the latest batch.
    unanswered: dict[str, deque[dict[str, Any]]] = defaultdict(deque)
    for message in messages:
        if message.get("role") == "assistant":
            said = message_text(message)
            text = said if said.strip() else text
            if calls := _tool_calls(message):
                unanswered.clear()
            for call in calls:
                actions.append(call_as_action(call))
                unanswered[str(call.get("id"))].append(actions[-1])
        elif message.get("role") in ("tool", "function") and (waiting := unanswered[str(message.get("tool_call_id"))]):
            waiting.popleft()["result"] = _result(message)
    return {"text": text, "actions": actions}


def split_turns(messages: list[Message]) -> list[tuple[str, list[Message]]]:
    """What the customer wrote in each turn, and what followed. A last message with no answer is no turn."""
    turns: list[tuple[str, list[Message]]] = []
    for message in messages:
        if message["role"] != "user":
            if turns and message["role"] not in ("system", "developer"):
                turns[-1][1].append(message)
        elif turns and not turns[-1][1]:
            turns[-1] = (f"{turns[-1][0]}\n{message_text(message)}", [])
        else:
            turns.append((message_text(message), []))
    return [turn for turn in turns if turn[1]]


def message_text(message: Message) -> str:
    content = message.get("content") or message.get("refusal") or ""
    if isinstance(content, list):
        return "".join(map(_part_text, content))
    if isinstance(content, dict):
        raise UnreadableReply('a message\'s "content" must be text, null or a list of parts')
    return str(content)


def _part_text(part: Any) -> str:
    if not isinstance(part, dict):
        return str(part)
    if part.get("type") in ("tool_use", "tool_result", "tool-call", "tool-result"):
        raise UnreadableReply(f'a "{part["type"]}" part is not in the chat-completions shape, which has "tool_calls"')
    return str(part.get("text") or part.get("refusal") or "") if part.get("type") != "reasoning" else ""


def _tool_calls(message: Message) -> list[dict[str, Any]]:
    calls = message.get("tool_calls") or ([message["function_call"]] if message.get("function_call") else [])
    if not isinstance(calls, list) or not all(isinstance(call, dict) for call in calls):
        raise UnreadableReply('"tool_calls" must be a list of objects')
    return calls


def call_as_action(call: dict[str, Any]) -> dict[str, Any]:
    function = call.get("function") or call
    if not isinstance(function, dict) or not function.get("name"):
        raise UnreadableReply("a tool call has no name")
    return {"name": function["name"], "arguments": parse_arguments(function.get("arguments", function.get("args")))}


def parse_arguments(arguments: Any) -> dict[str, Any]:
    """A call whose arguments are garbled was still made, so it is kept, with the text under `unparsed`."""
    parsed = _json_or_text(arguments) if isinstance(arguments, str) else arguments
    if isinstance(parsed, dict):
        return parsed
    return {"unparsed": arguments} if parsed else {}


def _result(message: Message) -> Any:
    content = message.get("content")
    if isinstance(content, list) and content and all(_is_text_part(part) for part in content):
        content = message_text(message)
    return _json_or_text(content) if isinstance(content, str) else content


def _is_text_part(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") == "text"


def _json_or_text(text: str) -> Any:
    if not text.lstrip().startswith(("{", "[")):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
