"""Reads a list of chat messages. What can't be read is named in its place, and never passed over."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from judge.core.display import excerpt
from judge.core.reply import Unreadable
from judge.formats.chat.endings import cut_short, read_usage
from judge.formats.chat.parts import (
    Call,
    CallResult,
    Media,
    Step,
    UnknownPart,
    first_of,
    plain_name,
    read_call,
    read_content,
    read_result,
    reader_of,
)

Role = Literal["user", "assistant", "system"]
Item = dict[str, Any]

_ROLES = {
    name: role
    for role, names in {
        "user": "user human customer userprompt",
        "assistant": "assistant ai model agent bot chatbot response",
        "system": "system developer systemprompt",
        "tool": "tool function ipython",
    }.items()
    for name in names.split()
}
_CONTENT_KEYS = ("parts", "content", "refusal", "text")
_CALL_KEYS = ("tool_calls", "toolCalls", "invalid_tool_calls", "function_call", "tools_called", "actions")
_OTHER_KNOWN_KEYS = ("toolInvocations", "tools", "tool_choice", "tool_call_chunks")
_LIST_KEYS = ("messages", "contents", "items", "input")
_PROMPT_KEYS = ("system", "system_prompt", "instructions", "systemInstruction", "system_instruction")
_NO_TOKENS = {"input_tokens": 0, "output_tokens": 0}


class UnreadableChat(ValueError):
    """It is no list of chat messages at all."""


@dataclass(slots=True)
class LoggedMessage:
    """Some text, and the calls that came after it. A tool's result is with its call, and is no message."""

    role: Role
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    unreadable: Unreadable = field(default_factory=dict)
    source: Item = field(default_factory=dict)
    """The message as it was logged, for its time and the like."""
    has_results: bool = False
    """It came with tool results, so a program may have written it in the customer's role."""
    usage: dict[str, int] | None = None
    model: str | None = None

    def cannot_read(
        self, description: str, hides: tuple[Literal["text", "actions"], ...] = ("text", "actions")
    ) -> None:
        self.unreadable = dict.fromkeys(hides, description) | self.unreadable


def messages_in(row: Any) -> list[Any] | None:
    """The messages of a logged conversation or request, with a system prompt that stands beside them put first."""
    if not isinstance(row, dict):
        return row if isinstance(row, list) else None
    messages = next((row[key] for key in _LIST_KEYS if isinstance(row.get(key), list)), None)
    prompt = first_of(row, _PROMPT_KEYS)
    if messages is None or not prompt:
        return messages
    return [
        {"role": "system", "content": prompt.get("parts", prompt) if isinstance(prompt, dict) else prompt},
        *messages,
    ]


def read_messages(items: Any) -> list[LoggedMessage]:
    """Raises `UnreadableChat` if nothing in it is a message."""
    found = [list(_unwrapped(item)) for item in items] if isinstance(items, list) else None
    if found is None or (found and not any(found)):
        raise UnreadableChat('"messages" must be a list of chat messages, such as {"role": "user", "content": "Hi"}')
    log = _ChatLog()
    for number, (item, messages) in enumerate(zip(items, found, strict=True), 1):
        for role, message in messages:
            log.add(role, message, number)
        if not messages:
            keys = f" (it has {excerpt(', '.join(map(str, item)), 60)})" if isinstance(item, dict) and item else ""
            log.note(f"message {number} is in no known format{keys}")
    return log.messages


def _unwrapped(item: Any) -> Iterator[tuple[str, Item]]:
    """The role and the fields of each message in an item of the list."""
    if isinstance(item, list) and len(item) == 2 and isinstance(item[0], str):
        item = {"role": item[0], "content": item[1]}
    if not isinstance(item, dict):
        return
    kind = item.get("type") or item.get("kind")
    if item.get("role") is not None:
        yield str(item["role"]), item
    elif isinstance(item.get("kwargs"), dict) and isinstance(item.get("id"), list) and item["id"]:
        yield from _unwrapped(item["kwargs"] | {"type": item["id"][-1]})
    elif isinstance(kind, str) and isinstance(item.get("data"), dict):
        yield from _unwrapped(item["data"] | {"type": kind})
    elif kind == "request" and isinstance(item.get("parts"), list):
        yield from _request_messages(item)
    elif isinstance(kind, str) and _role(kind):
        yield kind, item
    elif isinstance(kind, str) and reader_of(kind) and kind not in ("text", "message", "image", "file"):
        # In the Responses API, a call or its result is an item of its own.
        about = {key: value for key, value in item.items() if not isinstance(value, list | dict)}
        yield "assistant", about | {"parts": [item]}
    elif kind is None and "parts" in item:
        yield "user", item


def _request_messages(request: Item) -> Iterator[tuple[str, Item]]:
    """pydantic-ai puts the system prompt, the customer's words and tool results into one message."""
    yield "system", {"content": request.get("instructions")}
    for part in request["parts"]:
        kind = part.get("part_kind") if isinstance(part, dict) else None
        if kind in ("system-prompt", "user-prompt"):
            yield kind, part
        else:
            yield "user", {"parts": [part]}


def _role(name: str) -> str | None:
    """LangChain may give its class, such as AIMessageChunk."""
    return _ROLES.get(plain_name(name).removesuffix("chunk").removesuffix("message"))


class _ChatLog:
    def __init__(self) -> None:
        self.messages: list[LoggedMessage] = []
        self._unanswered: list[Call] = []
        """Those of the latest message first."""
        self._call_ids: set[str | None] = set()
        self._batch: list[Call] = []
        """The latest calls that came with no result, and no message of the customer, between them."""
        self._is_batch_over = False

    def note(self, description: str, hides: tuple[Literal["text", "actions"], ...] = ("text", "actions")) -> None:
        self.messages.append(LoggedMessage("assistant", usage=_NO_TOKENS))
        self.messages[-1].cannot_read(description, hides)

    def add(self, name: str, item: Item, number: int) -> None:
        role = _role(name)
        if role == "assistant":
            self._add_answer(item, number)
        elif role == "tool":
            self._add_results(item, number)
        elif role is not None:
            self._add_prompt("user" if role == "user" else "system", item, number)
        elif plain_name(name) != "reasoning":
            self.note(f'message {number} has the unknown role "{excerpt(name, 40)}"')

    def _add_answer(self, item: Item, number: int) -> None:
        details = item.get("response_metadata")
        model = first_of((details if isinstance(details, dict) else {}) | item, ("model_name", "model"))
        usage = read_usage(first_of(item, ("usage", "usage_metadata", "usageMetadata")))
        said = [LoggedMessage("assistant", source=item, usage=usage, model=model if isinstance(model, str) else None)]
        waiting = 0
        for step in _answer_steps(item):
            if isinstance(step, str):
                if said[-1].calls and step.strip():
                    said.append(LoggedMessage("assistant", source=item, usage=_NO_TOKENS))
                said[-1].text += step
            elif isinstance(step, Call):
                said[-1].calls.append(step)
                self._call_ids.add(step.id)
                if self._is_batch_over:
                    self._batch.clear()
                self._batch.append(step)
                self._is_batch_over = step.result is not None
                if step.result is None:
                    self._unanswered.insert(waiting, step)
                    waiting += 1
            elif isinstance(step, CallResult):
                waiting = max(0, waiting - self._join(step, number))
            elif isinstance(step, Media):
                said[-1].cannot_read(
                    f"message {number} shows the customer a part that is not text ({step.kind})", ("text",)
                )
            else:
                said[-1].cannot_read(f"message {number} has {step.description}")
        if ending := cut_short(item):
            said[-1].cannot_read(f"message {number} {ending}")
        self.messages += said

    def _add_results(self, item: Item, number: int) -> None:
        content = first_of(item, ("parts", "content"))
        is_one = first_of(item, ("tool_call_id", "toolCallId")) is not None or not isinstance(content, list)
        steps = [] if is_one else list(read_content(content))
        if not any(isinstance(step, CallResult) for step in steps):
            # A message's own id is not that of a call.
            steps = [read_result(item | {"id": None, "content": content})]
        for step in steps:
            if isinstance(step, CallResult):
                self._join(step, number)
            elif isinstance(step, UnknownPart):
                self.note(f"message {number} has {step.description}")

    def _add_prompt(self, role: Role, item: Item, number: int) -> None:
        message = LoggedMessage(role, source=item)
        unknown = None if item.keys() & _CONTENT_KEYS else "no content"
        for step in read_content(_content(item)):
            if isinstance(step, str):
                message.text += step
            elif isinstance(step, Media):
                message.text += f"{' ' if message.text else ''}[{step.kind}] "
            elif isinstance(step, CallResult):
                message.has_results = True
                self._join(step, number)
            else:
                unknown = unknown or ("a tool call" if isinstance(step, Call) else step.description)
        if message.text.strip() or (unknown and role == "system"):
            self.messages.append(message)
            self._is_batch_over = True
            if unknown:
                message.cannot_read(f"message {number} has {unknown}")
        elif unknown:
            # It may be a tool's result, so it must not begin a turn and hide what came before.
            self.note(f"message {number} has {unknown}")

    def _join(self, result: CallResult, number: int) -> bool:
        """Logs repeat call ids or have none, so a result goes to the first call that fits, in the latest message."""
        fitting = (
            lambda call: result.id is not None and call.id == result.id,
            lambda call: None in (result.id, call.id) and call.name == result.name,
            lambda call: None in (result.id, call.id) and result.name is None,
        )
        for fits in fitting:
            for index, call in enumerate(self._unanswered):
                if fits(call):
                    self._unanswered.pop(index).result = result.value
                    self._end_batch(call)
                    return True
        if result.id is None or result.id not in self._call_ids:
            self.note(f"message {number} has the result of a tool call that is not in the messages", ("actions",))
        return False

    def _end_batch(self, answered: Call) -> None:
        """Only a result shows that later calls came without it. A log with no results says nothing of their order."""
        is_later = False
        for call in self._batch:
            call.is_parallel |= is_later
            is_later |= call is answered
        self._is_batch_over = True


def _content(item: Item) -> Any:
    return next((item[key] for key in _CONTENT_KEYS if item.get(key)), None)


def _answer_steps(item: Item) -> list[Step]:
    steps = list(read_content(_content(item)))
    extra = item.get("additional_kwargs")
    extra = extra if isinstance(extra, dict) else {}
    if not any(isinstance(step, str) and step for step in steps):
        audio = item.get("audio") or extra.get("audio")
        steps += read_content({"audio": audio} if audio else extra.get("refusal"))
    # LangChain writes one call up to three times: in the content, in `tool_calls` and in `additional_kwargs`.
    in_content = [step for step in steps if isinstance(step, Call)]
    for call in _listed_calls(item) or _listed_calls(extra):
        twin = next((other for other in in_content if _is_same(call, other)), None)
        if twin is None or not isinstance(call, Call):
            steps.append(call)
        else:
            in_content.remove(twin)
            twin.arguments = call.arguments
    steps += read_content([{"type": "tool-invocation", "toolInvocation": one} for one in _invocations(item)])
    steps += [
        UnknownPart(f'the unknown key "{excerpt(key, 40)}"')
        for key in item | extra
        if _may_hold_calls(key, item | extra)
    ]
    if not steps and item.keys().isdisjoint(_CONTENT_KEYS + _CALL_KEYS):
        steps.append(UnknownPart("no content"))
    return steps


def _listed_calls(item: Item) -> list[Call | UnknownPart]:
    calls: list[Call | UnknownPart] = []
    for key in _CALL_KEYS:
        # Some servers repeat the first of `tool_calls` as `function_call`.
        if not item.get(key) or (key == "function_call" and calls):
            continue
        for written in item[key] if isinstance(item[key], list) else [item[key]]:
            is_json_text = isinstance(written, str) and written.lstrip().startswith(("[", "{"))
            calls.append(UnknownPart(f'"{key}" as text') if is_json_text else read_call(written))
            if isinstance(call := calls[-1], Call) and isinstance(written, dict):
                call.result = first_of(written, ("result", "output"))
    return calls


def _invocations(item: Item) -> list[Any]:
    """Older UI messages of the Vercel AI SDK list their calls here, and in `parts` too if they have any."""
    found = None if item.get("parts") else item.get("toolInvocations")
    return found if isinstance(found, list) else [found] if found else []


def _is_same(call: Call | UnknownPart, other: Call) -> bool:
    if not isinstance(call, Call) or call.name != other.name:
        return False
    return call.id == other.id if call.id and other.id else call.arguments == other.arguments


def _may_hold_calls(key: str, item: Item) -> bool:
    if key in _CALL_KEYS or key in _OTHER_KNOWN_KEYS or not (item[key] and isinstance(item[key], list | dict)):
        return False
    return not str(key).startswith("__") and any(word in plain_name(key) for word in ("tool", "call", "function"))
