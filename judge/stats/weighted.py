"""Shares and agreement in a sample whose items stand for unequal numbers of others."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from judge.core.estimate import Estimate
from judge.stats.intervals import wilson, wilson_bounds

Label = TypeVar("Label", bound=Hashable)


def weighted_share(items: Sequence[tuple[bool, float]]) -> Estimate | None:
    """From each item's outcome and weight, with Wilson's interval at Kish's effective size."""
    if len({weight for _, weight in items}) <= 1:
        return wilson(sum(outcome for outcome, _ in items), len(items))
    total = math.fsum(weight for _, weight in items)
    share = math.fsum(weight for outcome, weight in items if outcome) / total
    size = 1 / math.fsum((weight / total) ** 2 for _, weight in items)
    return Estimate(share, *wilson_bounds(share, size), len(items))


def sample_kappa(
    items: Iterable[tuple[Label, Label, float]], distance: Callable[[Label, Label], float]
) -> float | None:
    """Kappa from each item's two labels and weight. None when chance alone would agree fully."""
    first: dict[Label, float] = defaultdict(float)
    second: dict[Label, float] = defaultdict(float)
    observed = 0.0
    for one, other, weight in items:
        first[one] += weight
        second[other] += weight
        observed += weight * distance(one, other)
    by_chance = math.fsum(first[one] * second[other] * distance(one, other) for one in first for other in second)
    return 1 - observed * math.fsum(first.values()) / by_chance if by_chance else None
