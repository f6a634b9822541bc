"""Agreement beyond chance. A figure is None when chance alone would agree fully, as when every label is the same."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import product
from typing import TypeVar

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
