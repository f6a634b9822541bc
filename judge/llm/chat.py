"""A model call, in the chat-completions shape: the request, the answer and their tokens."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise, repeat
from typing import Any, Literal, NamedTuple, Protocol

from judge.core.digests import digest, short
from judge.core.errors import InputError
from judge.core.model_settings import ModelSettings
from judge.core.secrets import redact_data
from judge.llm.faults import Kind, ProviderFault, fault_from_response

Purpose = Literal["judge", "agent", "customer"]
_TOKENS_PER_MESSAGE = 16
_TOKENS_FOR_TOOL_PROMPT = 600
_TOKENS_PER_VERDICT = 100
_ROOM_PER_VERDICT = 256
# What litellm makes of an effort for Claude. For other models it is a guess at what they use.
_THINKING_TOKENS = {"none": 0, "minimal": 1024, "low": 1024, "medium": 2048, "high": 4096, "xhigh": 8192, "max": 16384}
_MARKS: dict[str | None, dict[str, Any]] = {
    "anthropic": {"cache_control": {"type": "ephemeral"}},
    "openai": {"prompt_cache_breakpoint": {"mode": "explicit"}},
}
_COMPLAINTS = {
    "prompt_cache_options": re.compile(r"prompt_cache"),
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
    answers: int = 1
    """How many verdicts it asks for."""
    cuts: tuple[tuple[int, ...], ...] = ()
    """For each message, the lengths of its beginnings that other requests share. Default: the system message."""

    def pieces(self) -> Iterator[list[tuple[Any, bool]]]:
        """Each message's content in pieces, and whether to cache up to a piece's end. Providers allow four marks."""
        for message, cuts in zip(self.messages, self.cuts or repeat(()), strict=False):
            text: Any = message.get("content")
            if not self.cuts and message["role"] == "system":
                cuts = (len(text),)
            pieces = [(text[start:end], end in cuts[-2:]) for start, end in pairwise((0, *cuts))]
            rest = text[cuts[-1] :] if cuts else text
            yield [*pieces, (rest, False)] if rest or not cuts else pieces


class Traits(NamedTuple):
    """What a model's provider asks of a request."""

    reasons_by_default: bool = False
    takes_breakpoints: bool = False
    least_cached_tokens: int = 1024
    retired_on: str | None = None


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
    """Words a request for one model, and learns from its refusals which optional parameters to leave out."""

    settings: ModelSettings
    traits: Traits = field(default_factory=Traits)
    marks: Literal["anthropic", "openai"] | None = None
    """Whose way of marking the parts of a prompt to cache."""
    rejected: set[str] = field(default_factory=set)
    _suspected: set[str] = field(default_factory=set)

    @property
    def thinking_tokens(self) -> int:
        effort = self.settings.reasoning_effort or ("medium" if self.traits.reasons_by_default else "none")
        return _THINKING_TOKENS.get(effort, _THINKING_TOKENS["medium"])

    @property
    def _is_thinking_claude(self) -> bool:
        return "claude" in self.settings.model and self.settings.reasoning_effort not in (None, "none")

    def require_room(self) -> None:
        if self._is_thinking_claude and self.cap(Chat([])) <= self.thinking_tokens:
            raise InputError(
                f"With reasoning_effort {self.settings.reasoning_effort}, {self.settings.model} may think for "
                f"{self.thinking_tokens:,} tokens, and max_tokens must be above that. Raise it, or leave it out."
            )

    def cap(self, chat: Chat) -> int:
        """The user's own cap is kept as it is."""
        if "max_tokens" in self.settings.model_fields_set:
            return self.settings.max_tokens
        return max(self.settings.max_tokens, _ROOM_PER_VERDICT * chat.answers) + 2 * self.thinking_tokens

    def likely_usage(self, chat: Chat) -> Usage:
        tokens_out = min(self.cap(chat), _TOKENS_PER_VERDICT * chat.answers + self.thinking_tokens // 4)
        return Usage(likely_usage(chat, 0).input_tokens, tokens_out)

    def messages(self, chat: Chat) -> list[dict[str, Any]]:
        """Copies, since litellm edits them."""
        mark = None if "prompt_cache_options" in self.rejected else _MARKS.get(self.marks)
        copies = [dict(message) for message in chat.messages]
        for copy, pieces in zip(copies, chat.pieces(), strict=True):
            if mark and any(ends for _, ends in pieces):
                copy["content"] = [{"type": "text", "text": text, **(mark if ends else {})} for text, ends in pieces]
        return copies

    def parameters(self, chat: Chat) -> dict[str, Any]:
        cap = "max_completion_tokens" if "max_tokens" in self.rejected else "max_tokens"
        schema = chat.schema and {"name": "answer", "strict": True, "schema": chat.schema}
        wanted: dict[str, Any] = {
            cap: self.cap(chat),
            # Claude takes no temperature while it thinks.
            "temperature": None if self._is_thinking_claude else self.settings.temperature,
            "reasoning_effort": self.settings.reasoning_effort,
            "response_format": schema and {"type": "json_schema", "json_schema": schema},
            "tools": chat.tools or None,
        }
        if self.marks == "openai" and "prompt_cache_options" not in self.rejected:
            # Left to itself, the provider writes each whole prompt to its cache, at a surcharge, and never reads it.
            wanted["prompt_cache_options"] = {"mode": "explicit"}
            wanted["prompt_cache_key"] = short(digest(next(chat.pieces())[0][0]))
        return {name: value for name, value in wanted.items() if value is not None and name not in self.rejected}

    def adapt(self, sent: dict[str, Any], fault: ProviderFault) -> bool:
        """Whether the request is worth sending again without something that the refusal names."""
        if fault.kind not in (Kind.REJECTED, Kind.SERVER):
            return False
        blamed = {name for name, complaint in _COMPLAINTS.items() if name in sent and complaint.search(fault.body)}
        if not blamed and fault.kind is Kind.REJECTED and _UNNAMED_PARAMETER.search(fault.body):
            blamed = sent.keys() & {"temperature", "response_format", "prompt_cache_options"}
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
    return Usage(size // 4, min(max_tokens, _TOKENS_PER_VERDICT))


def read_completion(body: Any, sent: dict[str, Any]) -> Completion:
    if (
        isinstance(body, dict)
        and isinstance(body.get("error"), dict)
        and not (body.get("choices") or body.get("usage"))
    ):
        # OpenRouter sends its 200 before the model has answered, and then the real status in the body.
        status = body["error"].get("code")
        if isinstance(status, int) and status >= 400:
            raise fault_from_response(status, json.dumps(body), {})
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
