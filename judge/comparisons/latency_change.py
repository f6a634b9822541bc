"""How the agent's speed changed between two runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median
from typing import Any

from judge.core.estimate import Estimate
from judge.stats.intervals import clustered_quantile, quantile


@dataclass(frozen=True, slots=True)
class LatencyChange:
    """In milliseconds, over the cases that both runs timed. Each pair is A, then B."""

    p50: tuple[Estimate, Estimate]
    p95: tuple[Estimate, Estimate]
    difference: Estimate
    """The median of each case's change, B minus A."""

    def to_json(self) -> dict[str, Any]:
        sides = zip("ab", self.p50, self.p95, strict=True)
        quantiles = {side: {"p50_ms": p50.to_json(), "p95_ms": p95.to_json()} for side, p50, p95 in sides}
        return {**quantiles, "difference_ms": self.difference.to_json()}


def latency_change(then: Mapping[str, list[float]], now: Mapping[str, list[float]]) -> LatencyChange | None:
    """From each case's timings."""
    shared = [case for case in now if case in then]
    a50, b50, a95, b95 = (
        clustered_quantile([side[case] for case in shared], q) for q in (0.5, 0.95) for side in (then, now)
    )
    difference = quantile((median(now[case]) - median(then[case]) for case in shared), 0.5)
    return LatencyChange((a50, b50), (a95, b95), difference) if a50 and b50 and a95 and b95 and difference else None
