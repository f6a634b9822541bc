"""How to reach a model: the judge, a simulated customer or an `llm` agent."""

from typing import Literal

from pydantic import Field

from judge.core.model import BUILT_AT_ONCE, Amount, FilledText, Model, Seconds

AUTO = "auto"
EMBEDDED = "embedded"
Calls = Literal["per_dimension", "combined"]


class ModelSettings(Model):
    model: FilledText = Field(description="A litellm model id.")
    api_base: str | None = None
    api_key: str | None = Field(
        default=None, repr=False, description="Write ${NAME}. Default: the provider's usual variable."
    )
    family: FilledText | None = Field(default=None, description="Who made the model, when its name does not tell.")
    max_tokens: int = Field(
        default=1024, ge=1, description="The cap on output tokens, reasoning included. Unset, reasoning gets more room."
    )
    temperature: Amount | None = Field(default=0, description="Left out for a model that rejects it.")
    reasoning_effort: str | None = None
    client: Literal["litellm", "direct"] = "litellm"
    timeout: Seconds = Field(default=60, description="Seconds for one request, from start to last byte.")
    deadline: Seconds = Field(
        default=600, description="Seconds for one call, with its retries and the waits between them."
    )
    requests_per_minute: Seconds | None = None


class JudgeSettings(ModelSettings):
    model_config = BUILT_AT_ONCE

    model: FilledText = Field(default=AUTO, description="auto, embedded or a litellm model id.")
    calls: Calls = Field(
        default="per_dimension", description="combined asks all of a turn's dimensions in one request, for far less."
    )
    allow_same_family: bool = Field(default=False, description="Override the family rule. Every report will say so.")
    model_dir: str | None = Field(default=None, description="A folder that holds the embedded judge's models.")
