"""The `agent` section of set.yaml."""

from typing import Literal, Self

from pydantic import Field, model_validator

from judge.core.model import FilledText, Many, Model, Seconds

AgentKind = Literal["python", "http", "command", "llm", "replay"]
KINDS: tuple[AgentKind, ...] = ("python", "http", "command", "llm", "replay")


class AgentSettings(Model):
    python: FilledText | None = Field(default=None, description="file.py:function, sync or async.")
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
    handoff_action: FilledText | None = Field(default=None, description="The tool whose call means a handoff.")

    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    protocol: Literal["judge", "openai"] = "judge"
    api_base: str | None = None
    api_key: str | None = Field(default=None, repr=False)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(bool(getattr(self, kind)) for kind in KINDS) != 1:
            raise ValueError(f"needs exactly one of {', '.join(KINDS)}")
        return self

    @property
    def kind(self) -> AgentKind:
        return next(kind for kind in KINDS if getattr(self, kind))
