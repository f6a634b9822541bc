"""The `agent` section of set.yaml. Each kind of agent has a class, and the key that names the kind chooses it."""

import re
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, PlainValidator, SerializeAsAny, create_model, model_validator

from judge.core.model import Amount, FilledText, Many, Model, Object, Seconds, Text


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
    """What every kind has."""

    kind: ClassVar[str]
    """The key that chooses this kind, and the name of its module in `judge.agents`."""

    # A run asks any agent for these two, since a model is paid for and recorded replies are not waited for.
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

    @property
    def is_chat(self) -> bool:
        """Whether it answers with chat completions."""
        return False

    @property
    def is_stateless(self) -> bool:
        return (bool(self.llm) or self.is_chat) if self.stateless is None else self.stateless

    def files(self) -> tuple[str | None, ...]:
        """Paths from the set's folder. An edit to one of these files makes it another agent."""
        return ()


class ProgramSettings(AgentSettings):
    """An agent of the user's own, which gets a request and answers in a shape of its choice."""

    mapping: ReplyMapping | None = None
    transcript: bool = Field(
        default=False, description="Also send the conversation so far, with its tool calls and their results."
    )


class _WithEnvironment(ProgramSettings):
    env: dict[str, Text] = Field(default_factory=dict, repr=False, description="More environment variables.")


class _WithBody(ProgramSettings):
    body: Object | None = Field(
        default=None, repr=False, description="The JSON to send, with placeholders such as {{message}}."
    )

    @model_validator(mode="after")
    def _has_transcript_if_used(self) -> Self:
        if not self.transcript and re.search(r"\{\{\s*transcript\b", str(self.body)):
            raise ValueError('has {{transcript}} in its body, so it needs "transcript: true"')
        return self


class PromptedSettings(AgentSettings):
    """An agent that may take chat messages."""

    api_key: str | None = Field(default=None, repr=False, description="Write ${NAME}.")
    system_prompt: FilledText | None = None
    system_prompt_file: FilledText | None = Field(default=None, description="A path from the set's folder.")

    @model_validator(mode="after")
    def _has_usable_prompt(self) -> Self:
        if self.system_prompt and self.system_prompt_file:
            raise ValueError('has both "system_prompt" and "system_prompt_file". Keep one')
        if (self.system_prompt or self.system_prompt_file) and not (self.llm or self.is_chat):
            raise ValueError('takes a system prompt only with "protocol: openai". Put it in "body"')
        return self

    def files(self) -> tuple[str | None, ...]:
        return (self.system_prompt_file,)


class PythonSettings(_WithEnvironment):
    kind = "python"
    python: FilledText = Field(description="file.py:function or package.module:function, sync or async.")
    interpreter: FilledText | None = Field(default=None, description="The Python of the agent's own environment.")
    startup_timeout: Seconds = Field(default=60, description="Seconds for importing a Python agent.")

    def files(self) -> tuple[str | None, ...]:
        return (self.python.rpartition(":")[0],)


class HttpSettings(_WithBody, PromptedSettings):
    kind = "http"
    http: FilledText = Field(description="The URL to POST to.")
    headers: dict[str, Text] = Field(default_factory=dict, repr=False)
    protocol: Literal["judge", "openai"] = Field(default="judge", description="openai: a chat-completions endpoint.")
    stream_end: FilledText | None = Field(
        default=None, description='A JMESPath expression that is true of a stream\'s last event, or "close".'
    )
    resend: bool = Field(default=False, description="Send a failed turn again even if the agent may have acted on it.")

    @property
    def is_chat(self) -> bool:
        return self.protocol == "openai"


class CommandSettings(_WithEnvironment, _WithBody):
    kind = "command"
    command: Many[FilledText] = Field(description="A program and its arguments. No shell is used.")

    def files(self) -> tuple[str | None, ...]:
        return self.command


class LlmSettings(PromptedSettings):
    kind = "llm"
    knowledge: Literal["none", "search", "prompt"] = Field(
        default="none", description="How an llm agent gets the set's documents: by a search tool, or in its prompt."
    )
    max_steps: int = Field(default=8, ge=1, le=100, description="The most model calls in one turn.")
    api_base: str | None = None
    client: Literal["litellm", "direct"] = "litellm"
    max_tokens: int = Field(default=1024, ge=1, description="The cap on output tokens, reasoning included.")
    temperature: Amount | None = Field(default=None, description="Default: the model's own.")
    reasoning_effort: str | None = None
    requests_per_minute: Seconds | None = None


class ReplaySettings(AgentSettings):
    kind = "replay"

    def files(self) -> tuple[str | None, ...]:
        return (self.replay,)


class FunctionSettings(ProgramSettings):
    """A callable that was given to `judge.run`. No file can name one, so it is not among the `KINDS`."""

    kind = "function"
    function: Callable[[Any], Any] = Field(exclude=True, repr=False)


KINDS = (PythonSettings, HttpSettings, CommandSettings, LlmSettings, ReplaySettings)

_KEYS: dict[str, Any] = {
    name: (field.rebuild_annotation() | None, Field(None, description=field.description))
    if field.is_required()
    else (field.annotation, field)
    for kind in KINDS
    for name, field in kind.model_fields.items()
}
AgentSection = create_model("AgentSection", __base__=Model, **_KEYS)
"""The keys of all kinds. An editor offers them, and a misspelt one is told before the kind is known."""


def _of_its_kind(written: Any) -> AgentSettings:
    if isinstance(written, AgentSettings):
        return written
    given = AgentSection.model_validate(written).model_dump(exclude_defaults=True)
    named = [kind for kind in KINDS if given.get(kind.kind)]
    if len(named) != 1:
        raise ValueError(f"needs exactly one of {', '.join(kind.kind for kind in KINDS)}")
    if not given.get("command"):
        given.pop("command", None)
    if strays := [
        f'"{name}" (a setting of {_owners(name)} agents)' for name in given if name not in named[0].model_fields
    ]:
        raise ValueError(f"is of the kind {named[0].kind}, so it can't take {' or '.join(strays)}")
    return named[0].model_validate(given)


def _owners(name: str) -> str:
    return " and ".join(kind.kind for kind in KINDS if name in kind.model_fields)


AnyAgentSettings = SerializeAsAny[Annotated[AgentSettings, PlainValidator(_of_its_kind, AgentSection)]]
