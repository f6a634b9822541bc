"""Whether two sets of results differ by more than chance. Every p-value is two-sided."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from judge.core.estimate import Estimate
from judge.stats.intervals import ALPHA, Z, binomial_mass, log_choose, wilson_bounds

Name = TypeVar("Name")

_Z_POWER = 0.8416212335729143
"""The normal quantile of an 80% chance to find a real difference."""
# A multiple of every number up to 16, so that shares of that many repeats become whole numbers and tie exactly.
_GRID = 720_720 * 10**6
_EXACT_SIGN_TEST_UP_TO = 1000
_MOST_EXACT_STEPS = 500_000
_MOST_SIMULATED_SIZES = 200
_DRAWS = 9999


@dataclass(frozen=True, slots=True)
class PairedTest:
    difference: Estimate
    p_value: float


def paired_test(differences: Sequence[float], seed: int = 0) -> PairedTest | None:
    """From each case's change in pass rate, -1 to 1. With one trial a case, the test is McNemar's.

    The interval reaches zero whenever the test can't tell, so that it never claims more than the test.
    """
    difference = paired_difference(differences)
    if difference is None or difference.low is None or difference.high is None:
        return None
    p_value = sign_flip_test(differences, seed)
    if p_value >= ALPHA:
        difference = replace(difference, low=min(difference.low, 0.0), high=max(difference.high, 0.0))
    return PairedTest(difference, p_value)


def paired_difference(differences: Sequence[float]) -> Estimate | None:
    """The mean of each case's change in pass rate, -1 to 1.

    The interval is Bonett and Price's: one imagined case changes each way, so it is never of zero width.
    """
    if not differences:
        return None
    n, total = len(differences), math.fsum(differences)
    centre = total / (n + 2)
    variance = (math.fsum(change * change for change in differences) + 2) / (n + 2) - centre**2
    half = Z * math.sqrt(variance / (n + 2))
    value = round(total, 12) / n
    return Estimate(value, max(-1.0, min(value, centre - half)), min(1.0, max(value, centre + half)), n)


def mcnemar(regressed: int, fixed: int) -> float:
    """The exact p-value, from the cases that changed each way."""
    n, fewer = regressed + fixed, min(regressed, fixed)
    if n <= _EXACT_SIGN_TEST_UP_TO:
        return min(1.0, 2 * sum(math.comb(n, k) for k in range(fewer + 1)) / (1 << n))
    return min(1.0, 2 * math.fsum(binomial_mass(k, n, 0.5) for k in range(fewer + 1)))


def sign_flip_test(differences: Sequence[float], seed: int = 0) -> float:
    """The chance of a total change this large if each case's change had gone either way at random.

    Exact where the sums can be counted; else from seeded draws, or the normal curve for hundreds of distinct sizes.
    """
    changes = [change for difference in differences if (change := round(difference * _GRID))]
    sizes = Counter(map(abs, changes))
    if len(sizes) <= 1:
        return mcnemar(sum(change < 0 for change in changes), sum(change > 0 for change in changes))
    # Rounding to the grid may have moved each change by half a step.
    observed = abs(sum(changes)) - len(changes)
    if chances := _chances_of_sums(sizes):
        return min(1.0, math.fsum(chance for total, chance in chances.items() if abs(total) >= observed))
    if len(sizes) > _MOST_SIMULATED_SIZES:
        return min(1.0, math.erfc(observed / math.sqrt(2 * sum(change * change for change in changes))))
    flip, groups = random.Random(seed).getrandbits, sorted(sizes.items())
    totals = (sum(size * (2 * flip(count).bit_count() - count) for size, count in groups) for _ in range(_DRAWS))
    return (1 + sum(abs(total) >= observed for total in totals)) / (1 + _DRAWS)


def _chances_of_sums(sizes: Mapping[int, int]) -> dict[int, float] | None:
    """None when there are too many to count."""
    chances, steps = {0: 1.0}, 0
    for size, count in sorted(sizes.items()):
        steps += len(chances) * (count + 1)
        if steps > _MOST_EXACT_STEPS:
            return None
        summed: dict[int, float] = defaultdict(float)
        for ups in range(count + 1):
            shift, mass = size * (2 * ups - count), binomial_mass(ups, count, 0.5)
            for total, chance in chances.items():
                summed[total + shift] += chance * mass
        chances = summed
    return chances


def holm(p_values: Mapping[Name, float]) -> dict[Name, float]:
    """Each p-value, corrected for having looked at them all."""
    corrected, highest = {}, 0.0
    for rank, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        corrected[name] = highest = min(1.0, max(highest, (len(p_values) - rank) * p_values[name]))
    return {name: corrected[name] for name in p_values}


def cases_needed(differences: Sequence[float]) -> int | None:
    """About how many cases in all would show a change like this one four times in five. None for no net change."""
    total, squares = abs(math.fsum(differences)), math.fsum(change * change for change in differences)
    if total < 1e-9:
        return None
    shift, spread = total / len(differences), squares / len(differences)
    connor = (Z * math.sqrt(spread) + _Z_POWER * math.sqrt(max(0.0, spread - shift**2))) ** 2 / shift**2
    # An exact test moves in steps of one changed case, which costs it power.
    step = squares / math.fsum(map(abs, differences))
    return max(6, math.ceil(connor + step / shift))


def fisher_exact(count_a: int, n_a: int, count_b: int, n_b: int) -> float:
    """The p-value for two rates measured on different items."""
    count = count_a + count_b
    tables = log_choose(n_a + n_b, count)

    def chance(in_a: int) -> float:
        return math.exp(log_choose(n_a, in_a) + log_choose(n_b, count - in_a) - tables)

    # Tables that are just as likely must not be lost to rounding.
    observed = chance(count_a) * (1 + 1e-7)
    chances = map(chance, range(max(0, count - n_b), min(count, n_a) + 1))
    return min(1.0, math.fsum(value for value in chances if value <= observed))


def newcombe(count_a: int, n_a: int, count_b: int, n_b: int) -> Estimate | None:
    """Rate B minus rate A, measured on different items. `n` is the two samples together."""
    if not (n_a and n_b):
        return None
    a, b = count_a / n_a, count_b / n_b
    (low_a, high_a), (low_b, high_b) = wilson_bounds(a, n_a), wilson_bounds(b, n_b)
    below, above = math.hypot(b - low_b, high_a - a), math.hypot(high_b - b, a - low_a)
    return Estimate(b - a, b - a - below, b - a + above, n_a + n_b)
