"""Estimates with 95% intervals that hold on small sets. With no data there is no estimate."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from judge.core.estimate import Estimate

ALPHA = 0.05
Z = 1.959963984540054
"""The normal quantile of a two-sided 95% interval."""

_SERIES_FROM = 200
_HALVINGS = 60


def solve(rising: Callable[[float], float], target: float, low: float, high: float) -> float:
    """Where between `low` and `high` a rising function reaches `target`."""
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        if rising(middle) < target:
            low = middle
        else:
            high = middle
    return (low + high) / 2


@lru_cache(maxsize=1024)
def student_t(freedom: int) -> float:
    """The quantile of a two-sided 95% interval."""
    if freedom < _SERIES_FROM:
        angle = solve(lambda angle: _central_t(angle, freedom), 1 - ALPHA, 0, math.pi / 2)
        return math.sqrt(freedom) * math.tan(angle)
    # The Cornish-Fisher expansion, good to eight places from here on.
    terms = ((Z**3 + Z) / 4, (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96, (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384)
    return Z + math.fsum(term / freedom**power for power, term in enumerate(terms, 1))


def _central_t(angle: float, freedom: int) -> float:
    """P(|T| < sqrt(freedom) * tan(angle)), a finite sum for whole degrees of freedom."""
    odd, cosine = freedom % 2, math.cos(angle)
    term, total = cosine if odd else 1.0, 0.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= cosine**2 * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * total) * 2 / math.pi if odd else math.sin(angle) * total


def log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def binomial_mass(k: int, n: int, p: float) -> float:
    """P(X = k), for p strictly between 0 and 1."""
    return math.exp(log_choose(n, k) + k * math.log(p) + (n - k) * math.log1p(-p))


def _binomial_lower_tail(n: int, p: float, most: float) -> int:
    """How many of the outcomes 0, 1, 2 and so on fit in a lower tail whose mass is at most `most`."""
    # Ten standard deviations below the mean there is nothing left to add.
    k = max(0, math.floor(n * p - 10 * math.sqrt(n * p * (1 - p)) - 10))
    total = binomial_mass(k, n, p)
    while total <= most:
        k += 1
        total += binomial_mass(k, n, p)
    return k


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
    below, above = _binomial_lower_tail(n, q, ALPHA / 2), _binomial_lower_tail(n, 1 - q, ALPHA / 2)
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
    below, above = _binomial_lower_tail(size, q, ALPHA / 2), _binomial_lower_tail(size, 1 - q, ALPHA / 2)
    low = ordered[(below - 1) * len(ordered) // size] if below else None
    high = ordered[-1 - (above - 1) * len(ordered) // size] if above else None
    return replace(pooled, low=low, high=high, n=cases)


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
