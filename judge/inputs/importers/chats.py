"""Recorded conversations and tool calls, as the parts of a case and of its replies."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby, takewhile
from typing import Any

from judge.core.model import plain_data
from judge.inputs.importers.drafts import Draft
from judge.inputs.importers.records import mapping, object_list, text_list, unpack
from judge.inputs.tables.table import cell_text, quoted

_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "ai": "assistant", "system": "system"}
_ARGUMENT_KEYS = ("input_parameters", "inputParameters", "args", "arguments")


@dataclass(frozen=True, slots=True)
class Said:
    role: str
    text: str
    retrieved: list[dict[str, str]] = field(default_factory=list)
    actions: list[dict[str, Any]] = field(default_factory=list)


def read_chat(cell: Any) -> list[Said]:
    """Raises ValueError. What a tool answered becomes the result of the call before it."""
    chat: list[Said] = []
    for message in object_list(cell):
        role, text = cell_text(message.get("role") or message.get("type")).lower(), _content(message.get("content"))
        if role == "tool":
            waiting = (call for said in chat[-1:] for call in said.actions if "result" not in call)
            next(waiting, {})["result"] = text
        elif role in _ROLES:
            passages = passages_of(message.get("retrieval_context") or [])
            calls = tool_calls(message.get("tools_called") or message.get("tool_calls") or [])
            chat.append(Said(_ROLES[role], text, passages, calls))
        else:
            raise ValueError(f"a message has the unknown role {quoted(role)}")
    return chat


def passages_of(cell: Any) -> list[dict[str, str]]:
    return [{"text": text} for text in text_list(cell, "|")]


def tool_calls(cell: Any) -> list[dict[str, Any]]:
    """As actions. Raises ValueError."""
    calls = unpack(cell)
    if not isinstance(calls, list):
        raise ValueError(f"{quoted(cell)} is not a list of tool calls")
    return [_action(call if isinstance(call, dict) else {"name": call}) for call in calls]


def expected_actions(cell: Any) -> list[dict[str, Any]]:
    return [{key: value for key, value in call.items() if key != "result"} for call in tool_calls(cell)]


def reply_of(text: str, retrieved: list[dict[str, str]] | None, actions: list[dict[str, Any]] | None) -> dict[str, Any]:
    return {"text": text} | {key: items for key, items in (("retrieved", retrieved), ("actions", actions)) if items}


def without_tool_record(reply: dict[str, Any]) -> dict[str, Any]:
    """A file that kept no tool calls does not show that none was made, so a check on them must not fail or pass."""
    return reply | {"unreported": ["actions"]}


def ask(draft: Draft, message: str) -> None:
    if message:
        draft.talk["message"], draft.title = message, draft.title or message


def ask_after(draft: Draft, chat: list[Said]) -> None:
    """The chat is a prompt: its last user message is the case's message, and what came before is history."""
    last = max((index for index, said in enumerate(chat) if said.role == "user" and said.text), default=None)
    if last is not None:
        _set_history(draft, chat[:last])
        ask(draft, chat[last].text)
        draft.note("After the last message", _joined(chat[last + 1 :]))


def script(draft: Draft, chat: list[Said]) -> list[dict[str, Any] | None]:
    """The chat is a recording: the user's messages become the case's turns. Returns each turn's answer, if any."""
    chat = [said for said in chat if said.text or said.actions]
    first = next((index for index, said in enumerate(chat) if said.role == "user" and said.text), len(chat))
    _set_history(draft, chat[:first] if chat[first:] else [])
    messages: list[str] = []
    answers: list[dict[str, Any] | None] = []
    for is_user, group in groupby(chat[first:], key=lambda said: said.role == "user" and bool(said.text)):
        if is_user:
            messages.append(_joined(group))
            answers.append(None)
        else:
            answers[-1] = _answer([said for said in group if said.role == "assistant"])
    if len(messages) > 1:
        draft.talk["turns"], draft.title = [{"message": text} for text in messages], draft.title or messages[0]
    else:
        ask(draft, "".join(messages))
    return answers


def replay(draft: Draft, chat: list[Said]) -> None:
    draft.replies = [answer for answer in takewhile(bool, script(draft, chat)) if answer]


def _answer(group: list[Said]) -> dict[str, Any] | None:
    retrieved = [passage for said in group for passage in said.retrieved]
    return reply_of(_joined(group), retrieved, [call for said in group for call in said.actions]) if group else None


def _set_history(draft: Draft, chat: list[Said]) -> None:
    if history := [{"role": said.role, "content": said.text} for said in chat if said.text]:
        draft.talk["history"] = history


def _joined(chat: Iterable[Said]) -> str:
    return "\n\n".join(said.text for said in chat if said.text)


def _content(content: Any) -> str:
    """Text, or a list of parts. A part that is not text leaves its kind behind, as in [image]."""
    if not isinstance(content, list):
        return cell_text(content)
    parts = (part.get("text", f"[{part.get('type')}]") if isinstance(part, dict) else part for part in content)
    return "\n".join(map(cell_text, parts)).strip()


def _action(call: dict[str, Any]) -> dict[str, Any]:
    function = call.get("function")
    call = function if isinstance(function, dict) else call
    name = call.get("name") or function
    if not isinstance(name, str) or not name.strip():
        raise ValueError("a tool call has no name")
    arguments = next((mapping(call[key]) for key in _ARGUMENT_KEYS if call.get(key)), None)
    parts = {"arguments": arguments or None, "result": call.get("output")}
    return {"name": str(name)} | {key: plain_data(value) for key, value in parts.items() if value is not None}
