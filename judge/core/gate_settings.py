"""The `gate` section of set.yaml."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from judge.core.errors import did_you_mean
from judge.core.model import BUILT_AT_ONCE, Amount, Model, Share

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
