"""Estimates with 95% intervals that hold on small sets. With no data there is no estimate."""

import math
from collections.abc import Iterable, Sequence

from judge.core.estimate import Estimate
from judge.stats.distributions import ALPHA, Z, binomial_lower_tail, student_t


def wilson(count: int, n: int) -> Estimate | None:
    """The share `count / n` of independent items."""
    if not 0 <= count <= n:
        raise ValueError(f"{count} is not a count out of {n}")
    return Estimate(count / n, *wilson_bounds(count / n, n), n, count) if n else None


def wilson_bounds(share: float, size: float) -> tuple[float, float]:
    """Wilson's score interval, for a sample size that may be an effective one."""
    pull = Z * Z / size
    centre = (share + pull / 2) / (1 + pull)
    half = Z * math.sqrt(share * (1 - share) / size + pull / size / 4) / (1 + pull)
    return (max(0.0, centre - half) if share > 0 else 0.0), (min(1.0, centre + half) if share < 1 else 1.0)


def clustered_rate(groups: Sequence[tuple[int, int]]) -> Estimate | None:
    """The share of trials that passed, from each case's passes and trials. `n` is the number of cases.

    The interval is Wilson's at an effective size: the number of cases when repeats agree, and more only as far as
    repeats that disagree show cases to be alike.
    """
    groups = [group for group in groups if group[1]]
    passes, trials = sum(group[0] for group in groups), sum(group[1] for group in groups)
    if trials == len(groups):
        return wilson(passes, trials)
    share = passes / trials
    squared_sizes = sum(size * size for _, size in groups)
    spread = math.fsum((count - share * size) ** 2 for count, size in groups) / squared_sizes
    size = _effective_size(trials * trials / squared_sizes, share, spread)
    return Estimate(share, *wilson_bounds(share, min(size, trials)), len(groups))


def bounded_mean(values: Sequence[float]) -> Estimate | None:
    """The mean of one value from 0 to 1 per case, such as a reciprocal rank."""
    n, total = len(values), math.fsum(values)
    if all(value in (0, 1) for value in values):
        return wilson(round(total), n)
    share = total / n
    spread = math.fsum((value - share) ** 2 for value in values) / n
    return Estimate(share, *wilson_bounds(share, _effective_size(n, share, spread)), n)


def _effective_size(n: float, share: float, spread: float) -> float:
    """How many passes and fails would tell as much as `n` values of this mean and variance.

    No variance can exceed that of passes and fails. The one seen is pulled towards that bound by a few imagined
    cases, since a small sample may have missed the rare extreme ones.
    """
    bound = share * (1 - share)
    if bound <= 0:
        return n
    imagined = 2 * Z * Z
    return n * (n + imagined) / (n * min(1.0, spread / bound) + imagined)


def mean(values: Sequence[float]) -> Estimate | None:
    """With Student's t interval, which one value can't give."""
    n = len(values)
    if not n:
        return None
    centre = math.fsum(values) / n
    if n == 1:
        return Estimate(centre, None, None, n)
    half = student_t(n - 1) * math.sqrt(math.fsum((value - centre) ** 2 for value in values) / (n - 1) / n)
    return Estimate(centre, centre - half, centre + half, n)


def quantile(values: Iterable[float], q: float) -> Estimate | None:
    """The first value with more than a share `q` at or below it: for a median, the upper middle one.

    The bounds are order statistics, so they hold for any distribution. Values may be infinite.
    """
    if not 0 < q < 1:
        raise ValueError(f"a quantile lies between 0 and 1, not at {q}")
    ordered = sorted(values)
    n = len(ordered)
    if not n:
        return None
    below, above = binomial_lower_tail(n, q, ALPHA / 2), binomial_lower_tail(n, 1 - q, ALPHA / 2)
    value = ordered[min(n - 1, math.floor(round(n * q, 9)))]
    return Estimate(value, ordered[below - 1] if below else None, ordered[-above] if above else None, n)


def pass_power(passes: int, trials: int, k: int) -> float:
    """pass^k of one case: the chance that k of its trials, drawn without replacement, all passed."""
    if not 1 <= k <= trials:
        raise ValueError(f"pass^{k} needs at least {k} trials, not {trials}")
    return math.comb(passes, k) / math.comb(trials, k)


def size_to_clear(estimate: Estimate, threshold: float) -> int | None:
    """About how many items in all would move the interval off the threshold, if the value stayed as it is.

    None when no number would: the value is on the threshold, or there is no bound to go by.
    """
    gap = abs(estimate.value - threshold)
    bound = estimate.low if estimate.value > threshold else estimate.high
    if bound is None or math.isclose(estimate.value, threshold) or not math.isfinite(bound - estimate.value):
        return None
    if estimate.count is not None and 0 <= threshold <= 1:
        return math.floor(Z * Z * threshold * (1 - threshold) / gap**2) + 1
    return math.floor(estimate.n * ((bound - estimate.value) / gap) ** 2) + 1
