"""The `agent` section of set.yaml."""

import re
from typing import Literal, Self

from pydantic import Field, model_validator

from judge.core.model import Amount, FilledText, Many, Model, Object, Seconds, Text

AgentKind = Literal["python", "http", "command", "llm", "replay"]
KINDS: tuple[AgentKind, ...] = ("python", "http", "command", "llm", "replay")

_OWN_SETTINGS: dict[AgentKind, tuple[str, ...]] = {
    "python": ("interpreter", "startup_timeout", "env", "mapping", "transcript"),
    "command": ("env", "body", "mapping", "transcript"),
    "http": (
        *("headers", "api_key", "protocol", "body", "mapping", "stream_end", "resend", "transcript"),
        *("system_prompt", "system_prompt_file"),
    ),
    "llm": (
        *("system_prompt", "system_prompt_file", "knowledge", "max_steps", "api_base", "api_key", "client"),
        *("max_tokens", "temperature", "reasoning_effort", "requests_per_minute"),
    ),
    "replay": (),
}


class ReplyMapping(Model):
    """Where the parts of a reply are in the agent's own JSON, each as a JMESPath expression."""

    text: FilledText | None = None
    cards: FilledText | None = None
    retrieved: FilledText | None = None
    handoff: FilledText | None = None
    requests: FilledText | None = None
    actions: FilledText | None = None
    messages: FilledText | None = Field(default=None, description="Chat messages, in any format that judge reads.")
    cost_usd: FilledText | None = None
    usage: FilledText | None = None
    model: FilledText | None = None
    trace_id: FilledText | None = None
    metadata: FilledText | None = None
    conversation_id: FilledText | None = Field(
        default=None, description="The id that the agent gives a conversation. Later turns send it back."
    )
    error: FilledText | None = Field(default=None, description="Where this finds something, the turn is an error.")


class AgentSettings(Model):
    python: FilledText | None = Field(
        default=None, description="file.py:function or package.module:function, sync or async."
    )
    http: FilledText | None = Field(default=None, description="The URL to POST to.")
    command: Many[FilledText] | None = Field(default=None, description="A program and its arguments. No shell is used.")
    llm: FilledText | None = Field(default=None, description="A litellm model id.")
    replay: FilledText | None = Field(default=None, description="A file of recorded replies.")

    model: FilledText | None = Field(
        default=None, description="The model that writes the replies, for the family rule."
    )
    family: FilledText | None = Field(default=None, description="That model's family, or none if there is no LLM.")
    timeout: Seconds = Field(default=60, description="Seconds for one turn.")
    concurrency: int | None = Field(
        default=None, ge=1, description="The most conversations that the agent can hold at once."
    )
    stateless: bool | None = Field(
        default=None,
        description="It needs only the request to answer, so --resume goes on in mid-conversation. "
        "Default: true for an llm agent and for protocol: openai.",
    )
    handoff_action: FilledText | None = Field(default=None, description="The tool whose call means a handoff.")
    retrieval_actions: Many[FilledText] = Field(
        default=(), description="The tools whose results are what was retrieved."
    )
    transcript: bool = Field(
        default=False, description="Also send the conversation so far, with its tool calls and their results."
    )

    interpreter: FilledText | None = Field(default=None, description="The Python of the agent's own environment.")
    startup_timeout: Seconds = Field(default=60, description="Seconds for importing a Python agent.")
    env: dict[str, Text] = Field(default_factory=dict, repr=False, description="More environment variables.")

    headers: dict[str, Text] = Field(default_factory=dict, repr=False)
    protocol: Literal["judge", "openai"] = Field(default="judge", description="openai: a chat-completions endpoint.")
    body: Object | None = Field(
        default=None, repr=False, description="The JSON to send, with placeholders such as {{message}}."
    )
    mapping: ReplyMapping | None = None
    stream_end: FilledText | None = Field(
        default=None, description='A JMESPath expression that is true of a stream\'s last event, or "close".'
    )
    resend: bool = Field(default=False, description="Send a failed turn again even if the agent may have acted on it.")

    system_prompt: FilledText | None = None
    system_prompt_file: FilledText | None = Field(default=None, description="A path from the set's folder.")
    knowledge: Literal["none", "search", "prompt"] = Field(
        default="none", description="How an llm agent gets the set's documents: by a search tool, or in its prompt."
    )
    max_steps: int = Field(default=8, ge=1, le=100, description="The most model calls in one turn.")
    api_base: str | None = None
    api_key: str | None = Field(default=None, repr=False, description="Write ${NAME}.")
    client: Literal["litellm", "direct"] = "litellm"
    max_tokens: int = Field(default=1024, ge=1, description="The cap on output tokens, reasoning included.")
    temperature: Amount | None = Field(default=None, description="Default: the model's own.")
    reasoning_effort: str | None = None
    requests_per_minute: Seconds | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(bool(getattr(self, kind)) for kind in KINDS) != 1:
            raise ValueError(f"needs exactly one of {', '.join(KINDS)}")
        if strays := self._stray_settings():
            raise ValueError(f"is of the kind {self.kind}, so it can't take {' or '.join(strays)}")
        if self.system_prompt and self.system_prompt_file:
            raise ValueError('has both "system_prompt" and "system_prompt_file". Keep one')
        if self.http and self.protocol != "openai" and (self.system_prompt or self.system_prompt_file):
            raise ValueError('takes a system prompt only with "protocol: openai". Put it in "body"')
        if not self.transcript and re.search(r"\{\{\s*transcript\b", str(self.body)):
            raise ValueError('has {{transcript}} in its body, so it needs "transcript: true"')
        return self

    def _stray_settings(self) -> list[str]:
        strays = []
        for name, field in type(self).model_fields.items():
            owners = [kind for kind in KINDS if name in _OWN_SETTINGS[kind]]
            if (
                owners
                and self.kind not in owners
                and getattr(self, name) != field.get_default(call_default_factory=True)
            ):
                strays.append(f'"{name}" (a setting of {" and ".join(owners)} agents)')
        return strays

    @property
    def is_stateless(self) -> bool:
        return (bool(self.llm) or self.protocol == "openai") if self.stateless is None else self.stateless

    @property
    def kind(self) -> AgentKind:
        return next(kind for kind in KINDS if getattr(self, kind))
