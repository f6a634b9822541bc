"""What the layers above know of a model call."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from judge.core.model_settings import ModelSettings

Purpose = Literal["judge", "agent", "customer"]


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
