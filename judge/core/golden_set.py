"""A golden set: its settings and gates, its cases and its knowledge."""

import re
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import AfterValidator, Field, model_validator

from judge.core.agent_settings import AnyAgentSettings
from judge.core.case import NO_EXPECTATION, Case, Tool
from judge.core.errors import Place, Problem, did_you_mean
from judge.core.expect import Expect
from judge.core.model import BUILT_AT_ONCE, Amount, FilledText, Model, Object, Share, Text
from judge.core.model_settings import JudgeSettings, ModelSettings

RETRIEVAL_METRICS = ("mrr", *(f"{name}@{k}" for name in ("hit", "recall") for k in (1, 3, 5, 10)))
LATENCY_METRICS = {
    "latency_p50_ms": ("latency_ms", 0.5),
    "latency_p95_ms": ("latency_ms", 0.95),
    "first_text_p50_ms": ("first_text_ms", 0.5),
    "first_text_p95_ms": ("first_text_ms", 0.95),
}
"""Each with the timing that it is a quantile of."""
_METRICS = ("pass_rate", "coverage", *RETRIEVAL_METRICS, *LATENCY_METRICS)


class Bounds(Model):
    min: Amount | None = None
    max: Amount | None = None

    @model_validator(mode="after")
    def _can_pass_and_fail(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError('needs a "min" or a "max"')
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError('has a "min" above its "max"')
        return self


def _known_metric(name: str) -> str:
    if name in _METRICS or re.fullmatch(r"pass\^[1-9][0-9]{0,5}", name):
        return name
    raise ValueError(f"is not a metric.{did_you_mean(name, _METRICS)} The metrics are: pass^K, {', '.join(_METRICS)}")


def _shares_stay_shares(metrics: dict[str, Bounds]) -> dict[str, Bounds]:
    for name, bounds in metrics.items():
        if name not in LATENCY_METRICS and max(bounds.min or 0, bounds.max or 0) > 1:
            raise ValueError(f"bounds {name} above 1. Write a share, such as 0.9 for 90%")
    return metrics


MetricBounds = Annotated[
    dict[Annotated[str, AfterValidator(_known_metric)], Bounds], AfterValidator(_shares_stay_shares)
]


class TagGate(Model):
    """Gates on the cases that carry one tag. Only what is written applies."""

    min_check_rate: Share | None = None
    min_pass_rate: Share | None = None
    grades: dict[str, Share] = Field(default_factory=dict)
    metrics: MetricBounds = Field(default_factory=dict)


class GateSettings(Model):
    model_config = BUILT_AT_ONCE

    min_check_rate: Share = Field(
        default=1.0, description="The share of results that must pass every deterministic check."
    )
    min_pass_rate: Share = Field(default=1.0, description="In a judged run, the share that must pass everything.")
    grades: dict[str, Share] = Field(default_factory=dict, description="The lowest pass rate of a dimension or check.")
    metrics: MetricBounds = Field(default_factory=dict, description="Bounds on a metric, such as mrr.")
    tags: dict[str, TagGate] = Field(default_factory=dict, description="Gates for the cases tagged NAME=VALUE.")


class Defaults(Model):
    expect: Expect = Field(default=NO_EXPECTATION, description="Merged into every case. Forbidden lists add up.")
    context: Object = Field(default_factory=dict)
    tags: dict[str, Text] = Field(default_factory=dict)


class SetSettings(Model):
    """set.yaml"""

    name: Text = Field(default="", description="Default: the folder's name.")
    version: Text = ""
    description: str = ""
    as_of: date | None = Field(default=None, description='"Today" for the agent and the judge.')
    rubric: FilledText = Field(default="support", description="A rubric's name, or a path from this folder.")
    policy: FilledText | None = Field(
        default=None, description="A text file of the agent's rules, by its path from this folder. Judges see it."
    )
    agent: AnyAgentSettings
    variants: dict[str, Object | None] = Field(
        default_factory=dict, exclude=True, repr=False, description="Other set-ups of the agent, each merged over it."
    )
    judge: JudgeSettings = Field(default_factory=JudgeSettings)
    customer: ModelSettings | None = Field(default=None, description="The model that plays simulated customers.")
    gate: GateSettings = Field(default_factory=GateSettings)
    retrieval_k: int = Field(default=5, ge=1)
    defaults: Defaults = Field(default_factory=Defaults)
    tools: dict[str, Tool] = Field(default_factory=dict, description="Tool fixtures for every case.")
    columns: dict[str, str] = Field(default_factory=dict, description="What a table's own column means, or ignore.")


class Document(NamedTuple):
    id: str
    text: str
    digest: str


class VariantSettings(NamedTuple):
    """The fields of `GoldenSet` that a variant replaces."""

    settings: SetSettings
    written: dict[str, Any]
    unset: dict[str, tuple[Problem, ...]]


@dataclass(frozen=True, slots=True)
class GoldenSet:
    folder: Path
    settings: SetSettings
    """With `${NAME}` expanded where the variable is set. It may hold secrets, so it is never stored."""
    written: dict[str, Any]
    """The settings as JSON, safe to store: `${NAME}` as written, and literal credentials redacted."""
    cases: tuple[Case, ...]
    """With the defaults merged in."""
    places: dict[str, Place]
    """Where each case begins, by id."""
    knowledge: dict[str, Document] | None
    """None when the set has no `knowledge/` folder."""
    digest: str
    """Of the cases, the knowledge, the policies, and the settings that change what is asked or expected."""
    unset: dict[str, tuple[Problem, ...]] = field(default_factory=dict)
    """Missing environment variables by section. They matter only to a run that uses the section."""
    warnings: tuple[Problem, ...] = ()
    policies: dict[str, Document] = field(default_factory=dict)
    """The set's and the cases', by their paths as written."""
    variants: dict[str, VariantSettings] = field(default_factory=dict)
    variant: str | None = None
    """The one whose agent `settings` has."""

    @property
    def name(self) -> str:
        return self.settings.name or self.folder.resolve().name
