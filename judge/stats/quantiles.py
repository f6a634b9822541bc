"""Quantiles of values that come several to a case, such as the latencies of its turns and repeats."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from judge.core.estimate import Estimate
from judge.stats.distributions import ALPHA, binomial_lower_tail
from judge.stats.intervals import quantile


def clustered_quantile(groups: Collection[Sequence[float]], q: float) -> Estimate | None:
    """The quantile of all the values. `n` is the number of cases.

    The bounds are as far out as they would be with one value a case, so repeats never narrow them.
    """
    ordered = sorted(value for group in groups for value in group)
    pooled, cases = quantile(ordered, q), sum(map(bool, groups))
    if pooled is None or len(ordered) == cases:
        return pooled
    # Kish's effective size, since a long conversation weighs more than a short one.
    size = len(ordered) ** 2 // sum(len(group) ** 2 for group in groups)
    below, above = binomial_lower_tail(size, q, ALPHA / 2), binomial_lower_tail(size, 1 - q, ALPHA / 2)
    low = ordered[(below - 1) * len(ordered) // size] if below else None
    high = ordered[-1 - (above - 1) * len(ordered) // size] if above else None
    return replace(pooled, low=low, high=high, n=cases)
