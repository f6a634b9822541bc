"""Shares in a sample whose items stand for unequal numbers of others."""

import math
from collections.abc import Sequence

from judge.core.estimate import Estimate
from judge.stats.intervals import wilson, wilson_bounds


def weighted_share(items: Sequence[tuple[bool, float]]) -> Estimate | None:
    """From each item's outcome and weight, with Wilson's interval at the effective size."""
    if len({weight for _, weight in items}) <= 1:
        return wilson(sum(outcome for outcome, _ in items), len(items))
    total = math.fsum(weight for _, weight in items)
    share = math.fsum(weight for outcome, weight in items if outcome) / total
    return Estimate(share, *wilson_bounds(share, effective_size([weight for _, weight in items])), len(items))


def effective_size(weights: Sequence[float]) -> float:
    """Kish's: how many items of equal weight would tell as much."""
    return math.fsum(weights) ** 2 / math.fsum(weight * weight for weight in weights)
