"""A model call, in the chat-completions shape: the request, the answer and their tokens."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from judge.core.model_settings import ModelSettings
from judge.core.secrets import redact_data
from judge.llm.faults import Kind, ProviderFault

Purpose = Literal["judge", "agent", "customer"]
_TOKENS_PER_MESSAGE = 16
_TOKENS_FOR_TOOL_PROMPT = 600
_COMPLAINTS = {
    "max_tokens": re.compile(r"max_completion_tokens"),
    "temperature": re.compile(r"temperature", re.I),
    "response_format": re.compile(
        r"response[_ ]?(format|schema|mime)|json[_ ](schema|mode)|structured output|output_(format|config)|grammar",
        re.I,
    ),
}
_UNNAMED_PARAMETER = re.compile(
    r"(unsupported|unknown|unrecognized|extra|invalid) (request )?(param|field|argument|input)", re.I
)


@dataclass(frozen=True, slots=True)
class Chat:
    """A request, in the chat-completions shape."""

    messages: list[dict[str, Any]]
    tools: list[dict[str, Any]] = field(default_factory=list)
    schema: dict[str, Any] | None = None
    """The JSON Schema to ask for, where the model takes one. The answer must still be validated."""


@dataclass(frozen=True, slots=True)
class Usage:
    input_tokens: int
    """Cached and cache-written tokens included."""
    output_tokens: int
    """Reasoning tokens included."""
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0


@dataclass(frozen=True, slots=True)
class Completion:
    text: str | None
    finish_reason: str | None = "stop"
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    """In the chat-completions shape, with arguments as JSON text."""
    usage: Usage | None = None
    seconds: float = 0.0
    """Of the request that answered, without waits for the budget or earlier attempts."""
    sent: dict[str, Any] = field(default_factory=dict)
    """The optional parameters that the model took."""
    thinking: dict[str, Any] = field(default_factory=dict)
    """The keys of the message that hold the model's reasoning. Providers want them back with a tool's result."""


class CallFailed(Exception):
    """This call gave nothing usable. Others may still work."""

    def __init__(self, message: str, raw: str | None = None) -> None:
        super().__init__(message)
        self.raw = raw


class CallSkipped(Exception):
    """The call was not made: the budget is spent, or the model's provider has stopped serving us."""


class Unreadable(Exception):
    """Raised by a reader of completions when the answer can't be used."""


class ChatModel(Protocol):
    """A model behind the budget, the retries and the cache. Both methods raise `CallFailed` or `CallSkipped`."""

    async def complete(self, chat: Chat) -> Completion:
        """Always a real call."""

    async def ask(self, chat: Chat, read: Callable[[Completion], dict[str, Any]], sample: int = 0) -> dict[str, Any]:
        """What `read` makes of the answer, cached. An `Unreadable` answer gets one more try and is never cached."""


class ModelSource(Protocol):
    def open(self, settings: ModelSettings, purpose: Purpose) -> ChatModel:
        """Raises `InputError` when there is no budget, no known price or no key. Calls nothing."""


class Client(Protocol):
    """Sends one request and never retries. Every failure is a `ProviderFault`."""

    async def ready(self) -> None: ...

    async def send(self, messages: list[dict[str, Any]], parameters: dict[str, Any]) -> Completion: ...

    async def close(self) -> None: ...


@dataclass(slots=True)
class Dialect:
    """Learns, from a model's refusals, which optional parameters to leave out."""

    settings: ModelSettings
    rejected: set[str] = field(default_factory=set)
    _suspected: set[str] = field(default_factory=set)

    def parameters(self, chat: Chat) -> dict[str, Any]:
        cap = "max_completion_tokens" if "max_tokens" in self.rejected else "max_tokens"
        schema = chat.schema and {"name": "answer", "strict": True, "schema": chat.schema}
        wanted = {
            cap: self.settings.max_tokens,
            "temperature": self.settings.temperature,
            "reasoning_effort": self.settings.reasoning_effort,
            "response_format": schema and {"type": "json_schema", "json_schema": schema},
            "tools": chat.tools or None,
        }
        return {name: value for name, value in wanted.items() if value is not None and name not in self.rejected}

    def adapt(self, sent: dict[str, Any], fault: ProviderFault) -> bool:
        """Whether the request is worth sending again without something that the refusal names."""
        if fault.kind not in (Kind.REJECTED, Kind.SERVER):
            return False
        blamed = {name for name, complaint in _COMPLAINTS.items() if name in sent and complaint.search(fault.body)}
        if not blamed and fault.kind is Kind.REJECTED and _UNNAMED_PARAMETER.search(fault.body):
            blamed = sent.keys() & {"temperature", "response_format"}
        if fault.kind is Kind.SERVER:
            # A passing server error may mention a parameter by chance, so it has to say so twice.
            blamed, self._suspected = blamed & self._suspected, self._suspected | blamed
        self.rejected |= blamed
        return bool(blamed)


def most_input_tokens(chat: Chat) -> int:
    """No tokenizer makes more than one token of a byte. Providers add framing, and a prompt of their own for tools."""
    size = sum(_TOKENS_PER_MESSAGE + _bytes(value) for message in chat.messages for value in message.values())
    for extra in (chat.tools, chat.schema):
        if extra:
            size += _bytes(extra) + _TOKENS_FOR_TOOL_PROMPT
    return size


def likely_usage(chat: Chat, max_tokens: int) -> Usage:
    """About four bytes make a token, and a verdict with its reason takes about a hundred."""
    size = sum(_bytes(message.get("content")) for message in chat.messages)
    return Usage(size // 4, min(max_tokens, 100))


def read_completion(body: Any, sent: dict[str, Any]) -> Completion:
    try:
        choice = body["choices"][0]
        message = redact_data(choice["message"])
        text = message.get("content")
        if isinstance(text, list):
            text = "".join(part.get("text") or "" for part in text if part.get("type") == "text")
        if not (isinstance(text, str | None) and isinstance(choice.get("finish_reason"), str | None)):
            raise TypeError("not text")
    except (LookupError, TypeError, AttributeError) as error:
        raise ProviderFault(Kind.LOST, f"the response is not a chat completion: {body}") from error
    noted = {
        name: "json_schema" if name == "response_format" else value for name, value in sent.items() if name != "tools"
    }
    tool_calls = list(message.get("tool_calls") or ())
    usage = _read_usage(body.get("usage"), answered=bool(text or tool_calls))
    thinking = {
        key: message[key] for key in ("thinking_blocks", "reasoning_content") if tool_calls and message.get(key)
    }
    return Completion(text, choice.get("finish_reason"), tool_calls, usage, sent=noted, thinking=thinking)


def _bytes(value: object) -> int:
    return len((value if isinstance(value, str) else json.dumps(value)).encode(errors="replace"))


def _read_usage(usage: object, answered: bool) -> Usage | None:
    """None unless the counts are believable: litellm fills in zeros where a provider sent nothing."""

    def count(*path: str) -> int:
        value = usage
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, int) and 0 < value < 10**10 else 0

    tokens_in = count("prompt_tokens")
    # Some providers leave reasoning out of completion_tokens, but not out of the total.
    tokens_out = max(count("completion_tokens"), count("total_tokens") - tokens_in)
    if not tokens_in or (answered and not tokens_out):
        return None
    return Usage(
        tokens_in,
        tokens_out,
        count("prompt_tokens_details", "cached_tokens") or count("cache_read_input_tokens"),
        count("cache_creation_input_tokens") or count("prompt_tokens_details", "cache_write_tokens"),
        count("completion_tokens_details", "reasoning_tokens"),
    )
