"""The few distributions that the intervals and tests need. Importing scipy would cost more than a whole run."""

import math
from collections.abc import Callable
from functools import lru_cache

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


def binomial_lower_tail(n: int, p: float, most: float) -> int:
    """How many of the outcomes 0, 1, 2 and so on fit in a lower tail whose mass is at most `most`."""
    # Ten standard deviations below the mean there is nothing left to add.
    k = max(0, math.floor(n * p - 10 * math.sqrt(n * p * (1 - p)) - 10))
    total = binomial_mass(k, n, p)
    while total <= most:
        k += 1
        total += binomial_mass(k, n, p)
    return k
