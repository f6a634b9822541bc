"""The `gate` section of set.yaml."""

from pydantic import Field

from judge.core.model import Amount, Model, Share

RETRIEVAL_METRICS = ("mrr", *(f"{name}@{k}" for name in ("hit", "recall") for k in (1, 3, 5, 10)))
LATENCY_METRICS = {
    "latency_p50_ms": ("latency_ms", 0.5),
    "latency_p95_ms": ("latency_ms", 0.95),
    "first_text_p50_ms": ("first_text_ms", 0.5),
    "first_text_p95_ms": ("first_text_ms", 0.95),
}
"""Each with the timing that it is a quantile of."""


class Bounds(Model):
    min: Amount | None = None
    max: Amount | None = None


class TagGate(Model):
    """Gates on the cases that carry one tag. Only what is written applies."""

    min_check_rate: Share | None = None
    min_pass_rate: Share | None = None
    grades: dict[str, Share] = Field(default_factory=dict)
    metrics: dict[str, Bounds] = Field(default_factory=dict)


class GateSettings(Model):
    min_check_rate: Share = Field(
        default=1.0, description="The share of results that must pass every deterministic check."
    )
    min_pass_rate: Share = Field(default=1.0, description="In a judged run, the share that must pass everything.")
    grades: dict[str, Share] = Field(default_factory=dict, description="The lowest pass rate of a dimension or check.")
    metrics: dict[str, Bounds] = Field(default_factory=dict, description="Bounds on a metric, such as mrr.")
    tags: dict[str, TagGate] = Field(default_factory=dict, description="Gates for the cases tagged NAME=VALUE.")
