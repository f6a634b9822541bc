"""A measured figure and how far it can be trusted."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Estimate:
    """A value with its 95% interval. What was not measured has no `Estimate` at all: use None."""

    value: float
    low: float | None
    high: float | None
    """A bound is None when the sample is too small to give one."""
    n: int
    count: int | None = None
    """The numerator, when the value is a plain share of `n`."""

    def to_json(self) -> dict[str, Any]:
        data = {"value": self.value, "low": self.low, "high": self.high, "n": self.n}
        return data if self.count is None else data | {"count": self.count}


def estimate_json(estimate: Estimate | None) -> dict[str, Any] | None:
    return None if estimate is None else estimate.to_json()
