"""Agreement beyond chance, and a judge's pass rate corrected for its errors. A figure is None where it is undefined."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TypeVar

from judge.core.estimate import Estimate
from judge.stats.intervals import Z, effective_size, wilson_bounds

Label = TypeVar("Label", bound=Hashable)


def confusion_matrix(pairs: Iterable[tuple[Label, Label]], labels: Sequence[Label]) -> list[list[int]]:
    """Counts, with a row for the first rater's label and a column for the second's."""
    counts = Counter(pairs)
    return [[counts[row, column] for column in labels] for row in labels]


def kappa(items: Iterable[tuple[Label, Label, float]]) -> float | None:
    """Cohen's, from each item's two labels and how many items it stands for. On scores it is quadratic-weighted."""
    first: dict[Label, float] = defaultdict(float)
    second: dict[Label, float] = defaultdict(float)
    observed = 0.0
    for one, other, weight in items:
        first[one] += weight
        second[other] += weight
        observed += weight * label_distance(one, other)
    by_chance = _distance_between(first, second, label_distance)
    return 1 - observed * math.fsum(first.values()) / by_chance if by_chance else None


def label_distance(first: object, second: object) -> float:
    """Squared between scores, so a score that nobody gave still counts. Other labels just differ or don't."""
    return (first - second) ** 2 if isinstance(first, int) and isinstance(second, int) else _differ(first, second)


def nominal_alpha(items: Iterable[Iterable[Label | None]]) -> float | None:
    """Krippendorff's alpha, from each item's labels. Raters may be missing or None."""
    return _alpha(_rated_twice(items), _differ)


def ordinal_alpha(items: Iterable[Iterable[float | None]]) -> float | None:
    """Krippendorff's alpha for scores, whose distance is how many ratings lie between them."""
    rated = _rated_twice(items)
    midranks, below = {}, 0
    for score, count in sorted(_totals(rated).items()):
        midranks[score] = below + count / 2
        below += count
    return _alpha(rated, lambda first, second: (midranks[first] - midranks[second]) ** 2)


def _differ(first: object, second: object) -> float:
    return float(first != second)


def _distance_between(
    first: Mapping[Label, float], second: Mapping[Label, float], distance: Callable[[Label, Label], float]
) -> float:
    """Summed over every way to take one rating from each side."""
    return math.fsum(first[a] * second[b] * distance(a, b) for a, b in product(first, second))


def _rated_twice(items: Iterable[Iterable[Label | None]]) -> list[Counter[Label]]:
    counted = (Counter(label for label in item if label is not None) for item in items)
    return [item for item in counted if item.total() >= 2]


def _totals(items: Iterable[Counter[Label]]) -> Counter[Label]:
    return Counter(label for item in items for label in item.elements())


def _alpha(items: Sequence[Counter[Label]], distance: Callable[[Label, Label], float]) -> float | None:
    totals = _totals(items)
    by_chance = _distance_between(totals, totals, distance)
    observed = math.fsum(_distance_between(item, item, distance) / (item.total() - 1) for item in items)
    return 1 - (totals.total() - 1) * observed / by_chance if by_chance else None


@dataclass(frozen=True, slots=True)
class Labelled:
    judge: bool | None
    """None when the judge abstained."""
    human: bool
    weight: float = 1.0
    """How many items it stands for. Among heavier ones, 1 means that it was sure to be chosen."""


@dataclass(frozen=True, slots=True)
class _Stratum:
    size: int
    rate: float
    low: float
    high: float
    variance: float = 0.0


def corrected_rate(verdicts: Iterable[bool | None], labelled: Sequence[Labelled]) -> Estimate | None:
    """`verdicts` are the judge's on every item, the labelled ones too. `n` is the number of labels."""
    labelled = [item for item in labelled if item.weight > 0]
    if not labelled:
        return None
    strata = list(_strata(Counter(verdicts) | Counter(item.judge for item in labelled), labelled))
    value = math.fsum(stratum.size * stratum.rate for stratum in strata) / sum(stratum.size for stratum in strata)
    return Estimate(value, *_bounds(value, strata), len(labelled))


def _bounds(value: float, strata: Sequence[_Stratum]) -> tuple[float, float]:
    """The wider of two intervals on each side.

    Adding up the strata's own intervals is sound near 0 and 1, but narrow in the middle. Wilson's interval at the
    effective size is sound in the middle, but takes a stratum with no disagreement yet for a certain one.
    """
    total = sum(stratum.size for stratum in strata)
    # The judge's own shares come from a sample too.
    between = math.fsum(stratum.size * (stratum.rate - value) ** 2 for stratum in strata)
    below = math.hypot(Z * math.sqrt(between), *(stratum.size * (stratum.rate - stratum.low) for stratum in strata))
    above = math.hypot(Z * math.sqrt(between), *(stratum.size * (stratum.high - stratum.rate) for stratum in strata))
    variance = (between + math.fsum(stratum.size**2 * stratum.variance for stratum in strata)) / total**2
    low, high = wilson_bounds(value, min(total, value * (1 - value) / variance) if variance else total)
    return max(0.0, min(low, value - below / total)), min(1.0, max(high, value + above / total))


def _strata(verdicts: Counter[bool | None], labelled: Sequence[Labelled]) -> Iterator[_Stratum]:
    # An item that was added for being severe or unsure speaks for itself alone.
    has_weights = any(item.weight > 1 for item in labelled)
    certain = [item for item in labelled if has_weights and item.weight == 1]
    drawn = [item for item in labelled if not (has_weights and item.weight == 1)]
    for human, count in Counter(item.human for item in certain).items():
        yield _Stratum(count, human, human, human)
    for verdict, count in (verdicts - Counter(item.judge for item in certain)).items():
        if sample := [item for item in drawn if item.judge == verdict]:
            rate, size = _weighted_rate(sample), effective_size([item.weight for item in sample])
            yield _Stratum(count, rate, *wilson_bounds(rate, size), variance=rate * (1 - rate) / size)
        else:
            # Nobody checked this verdict, so the interval allows for the judge being wrong on all of them.
            yield _Stratum(count, _weighted_rate(drawn) if verdict is None else float(verdict), 0.0, 1.0)


def _weighted_rate(sample: Sequence[Labelled]) -> float:
    return math.fsum(item.weight for item in sample if item.human) / math.fsum(item.weight for item in sample)
