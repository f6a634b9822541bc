"""The `gate` section of set.yaml."""

from pydantic import Field

from judge.core.model import Amount, Model, Share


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
