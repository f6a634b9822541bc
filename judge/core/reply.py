"""What an agent returns for one turn."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from judge.core.model import Amount, Count, Data, Many, Model, Object

REPORTABLE = frozenset({"cards", "retrieved", "handoff", "requests", "actions"})
"""The parts of a reply that an agent which returns plain text has no way to report."""
PARAGRAPH_BREAK = "\n\n"
UNPARSED = "unparsed"
"""The only argument of a call whose arguments could not be read. It holds them as they came."""

Unreadable = dict[Literal["text", "actions"], str]
"""What may be missing from a reply, each with the part of its messages that we could not read."""


class _AgentModel(Model):
    # Agents return fields of their own, and null for what they don't have.
    model_config = ConfigDict(extra="ignore")

    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, value: Any) -> Any:
        if isinstance(value, dict) and None in value.values():
            return {key: item for key, item in value.items() if item is not None}
        return value


class Retrieved(_AgentModel):
    id: str = ""
    text: str | None = None
    hash: str | None = Field(
        default=None, description="The SHA-256 of the document as it was indexed, or a prefix of it."
    )


class Handoff(_AgentModel):
    destination: str | None = None
    summary: str | None = None


class Action(_AgentModel):
    name: str
    arguments: Object = Field(default_factory=dict)
    result: Data = None

    @property
    def has_unread_arguments(self) -> bool:
        return self.arguments.keys() == {UNPARSED}

    @property
    def parsed_result(self) -> Any:
        """Transcripts log a tool's result as JSON text."""
        if isinstance(self.result, str):
            with suppress(ValueError, RecursionError):
                return json.loads(self.result)
        return self.result

    @property
    def has_failed(self) -> bool:
        """Whether the tool said so itself. A result that was not reported is no failure."""
        result = self.parsed_result
        if isinstance(result, dict):
            return any(map(result.get, ("error", "is_error", "isError"))) or result.get("status") == "error"
        return isinstance(result, str) and bool(re.match(r"(?i)\s*error\b", result))


class _TokenCounts(_AgentModel):
    input_tokens: Count = Field(description="Cached tokens included.")
    output_tokens: Count = Field(description="Reasoning tokens included.")
    cached_tokens: Count = Field(default=0, description="The input tokens that were read from a prompt cache.")
    cache_write_tokens: Count = Field(default=0, description="The input tokens that were written to one.")


class CallUsage(_TokenCounts):
    model: str | None = Field(default=None, description="Default: the `model` of the agent's settings.")


class TokenUsage(_TokenCounts):
    calls: Many[CallUsage] = Field(default=(), description="The same tokens by model call, so that each has its price.")

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens


@lru_cache(maxsize=4096, typed=True)
def _document(id: str | int) -> Retrieved:
    """Shared, since a large file of replies names the same few documents over and over."""
    return Retrieved(id=str(id))


def _bare_id(value: Any) -> Any:
    return _document(value) if isinstance(value, str | int) and not isinstance(value, bool) else value


def _bare_name(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


def _handoff(value: Any) -> Any:
    if isinstance(value, bool | str):
        word = str(value).strip().lower()
        if word in ("", "false", "no"):
            return None
        return {} if word in ("true", "yes") else {"destination": value}
    return value


ReportedAction = Annotated[Action, BeforeValidator(_bare_name, json_schema_input_type=str | Action)]
ReportedDocument = Annotated[Retrieved, BeforeValidator(_bare_id, json_schema_input_type=str | Retrieved)]
ReportedHandoff = Annotated[
    Handoff | None, BeforeValidator(_handoff, json_schema_input_type=bool | str | Handoff | None)
]


class Reply(_AgentModel):
    text: str = ""
    cards: Many[Object] = ()
    retrieved: Many[ReportedDocument] | None = Field(
        default=None, description="Best first. Absent if retrieval is not reported."
    )
    handoff: ReportedHandoff = None
    requests: Many[str] = ()
    actions: Many[ReportedAction] = ()
    latency_ms: Amount | None = None
    cost_usd: Amount | None = Field(
        default=None, description="What the turn cost, outside the budget. Default: the list price of `usage`."
    )
    usage: TokenUsage | None = Field(default=None, description="Over all the model calls of this turn.")
    model: str | None = Field(default=None, description="The model that wrote the reply.")
    trace_id: str | None = Field(default=None, description="Where to find this turn in your own tracing.")
    metadata: Object = Field(default_factory=dict, description="Stored and shown, and never graded.")
    action_places: tuple[Count, ...] = Field(
        default=(), description="For each action, how many paragraphs of the text came before it. Default: none."
    )
    parallel_actions: tuple[Count, ...] = Field(
        default=(), description="The actions, counted from 0, that were asked for at once with the one before them."
    )
    unreadable: Unreadable = Field(default_factory=dict, description="What could not be read of the agent's messages.")

    def in_order(self) -> Iterator[str | Action]:
        """What was said and what was done, as it happened."""
        paragraphs, said = self.text.split(PARAGRAPH_BREAK), 0
        for number, action in enumerate(self.actions):
            place = self.action_places[number] if number < len(self.action_places) else said
            if text := PARAGRAPH_BREAK.join(paragraphs[said:place]):
                yield text
            said = max(said, place)
            yield action
        if text := PARAGRAPH_BREAK.join(paragraphs[said:]):
            yield text

    @property
    def is_empty(self) -> bool:
        return not (self.text.strip() or self.cards or self.handoff or self.requests or self.actions)
