import random

import krippendorff
import numpy as np
import pytest
from statsmodels.stats.inter_rater import cohens_kappa

from judge.stats.agreement import confusion_matrix, kappa, nominal_alpha, ordinal_alpha


def ratings(seed, raters, missing=0.0):
    """Nobody gives a 3, so that a gap in the scale is tested too."""
    rng, scale = random.Random(seed), [1, 2, 4, 5]
    truths = rng.choices(scale, k=60)
    noisy = [[truth if rng.random() < 0.6 else rng.choice(scale) for _ in range(raters)] for truth in truths]
    return [tuple(None if rng.random() < missing else score for score in item) for item in noisy]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("weights", [[1], [1, 2.5, 40]])
def test_kappa_equals_statsmodels(seed, weights):
    rng, table = random.Random(seed), np.zeros((5, 5))
    scores = [(*pair, rng.choice(weights)) for pair in ratings(seed, 2)]
    for first, second, weight in scores:
        table[first - 1, second - 1] += weight
    words = [(str(first), str(second), weight) for first, second, weight in scores]
    assert kappa(words) == pytest.approx(cohens_kappa(table).kappa)
    assert kappa(scores) == pytest.approx(cohens_kappa(table, wt="quadratic").kappa)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("alpha", "level"), [(nominal_alpha, "nominal"), (ordinal_alpha, "ordinal")])
def test_alpha_with_missing_ratings_equals_krippendorff(seed, alpha, level):
    items = ratings(seed, 4, missing=0.4)
    expected = krippendorff.alpha(np.array(items, dtype=float).T, level_of_measurement=level)
    assert alpha(items) == pytest.approx(expected)


def test_a_judge_that_passes_everything_has_no_kappa_to_its_credit():
    assert kappa([("pass", "pass", 1)] * 88 + [("fail", "pass", 1)] * 12) == 0


def test_what_cannot_be_computed_is_none():
    assert kappa([]) is kappa([("pass", "pass", 1)] * 9) is kappa([(4, 4, 1)]) is None
    assert nominal_alpha([["pass"], ["fail", None]]) is ordinal_alpha([[3, 3], [3, 3]]) is None


def test_the_first_rater_is_in_the_rows():
    assert confusion_matrix([("pass", "fail"), ("pass", "fail"), ("fail", "fail")], ["pass", "fail"]) == [
        [0, 2],
        [0, 1],
    ]
