import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from judge.stats.intervals import (
    bounded_mean,
    clustered_rate,
    mean,
    pass_power,
    quantile,
    size_to_clear,
    student_t,
    wilson,
)


def coverage(draw, truth, trials=600):
    rng = random.Random(7)
    return sum((estimate := draw(rng)).low <= truth <= estimate.high for _ in range(trials)) / trials


def test_no_data_gives_no_estimate():
    estimates = [wilson(0, 0), clustered_rate([]), clustered_rate([(0, 0)]), bounded_mean([]), mean([])]
    assert [*estimates, quantile([], 0.5)] == [None] * 6


@pytest.mark.parametrize(("count", "n"), [(0, 1), (1, 1), (7, 10), (0, 30), (30, 30), (99_000, 100_000)])
def test_wilson_equals_statsmodels(count, n):
    estimate = wilson(count, n)
    assert (estimate.low, estimate.high) == pytest.approx(proportion_confint(count, n, method="wilson"))
    assert estimate.low <= estimate.value <= estimate.high
    assert (estimate.count, estimate.n) == (count, n)


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 9, 30, 199, 200, 5000])
def test_the_t_quantile_equals_scipy(freedom):
    assert student_t(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-8)


def test_the_mean_has_students_interval():
    values = [1, 2, 2, 5, -3, 0.5]
    assert (mean(values).low, mean(values).high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert (mean([4]).value, mean([4]).low, mean([4]).high) == (4, None, None)


@given(st.lists(st.integers(0, 1), min_size=1))
def test_single_trials_and_binary_values_get_wilsons_interval(outcomes):
    expected = wilson(sum(outcomes), len(outcomes))
    assert clustered_rate([(outcome, 1) for outcome in outcomes]) == expected == bounded_mean(outcomes)


@pytest.mark.parametrize("passed", [0, 7, 10])
def test_repeats_that_agree_add_no_certainty(passed):
    repeated, once = clustered_rate([(20, 20)] * passed + [(0, 20)] * (10 - passed)), wilson(passed, 10)
    assert (repeated.low, repeated.high, repeated.n) == pytest.approx((once.low, once.high, 10))


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)).map(sorted).filter(any), min_size=1))
def test_a_clustered_interval_holds_its_value_and_is_no_tighter_than_independent_trials(groups):
    estimate, independent = clustered_rate(groups), wilson(*map(sum, zip(*groups, strict=True)))
    assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1
    assert estimate.high - estimate.low >= independent.high - independent.low - 1e-12


@pytest.mark.parametrize("cases", [5, 20, 60])
@pytest.mark.parametrize(("a", "b"), [(0.2, 0.2), (0.9, 0.1), (2, 1), (40, 10)])
def test_the_clustered_interval_covers_the_truth(cases, a, b):
    def draw(rng):
        chances = [rng.betavariate(a, b) for _ in range(cases)]
        return clustered_rate([(sum(rng.random() < chance for _ in range(4)), 4) for chance in chances])

    assert coverage(draw, a / (a + b)) >= 0.92


@pytest.mark.parametrize("cases", [3, 10, 50])
@pytest.mark.parametrize("ranks", [[1, 1, 1, 1, 1, 1, 1, 1, 0.5, 0], [0.5] * 9 + [0], [1, 0.5, 1 / 3, 0.2, 0]])
def test_the_bounded_mean_covers_the_truth(cases, ranks):
    assert coverage(lambda rng: bounded_mean(rng.choices(ranks, k=cases)), sum(ranks) / len(ranks)) >= 0.92


def test_equal_values_still_leave_doubt():
    estimate = bounded_mean([0.5] * 8)
    assert estimate.low < 0.35 and estimate.high > 0.65


@pytest.mark.parametrize(("n", "q"), [(6, 0.5), (20, 0.5), (101, 0.5), (72, 0.95), (500, 0.95), (100_000, 0.95)])
def test_quantile_bounds_equal_scipy(n, q):
    estimate = quantile(range(n), q)
    assert (estimate.low, estimate.high) == tuple(stats.quantile_test(range(n), p=q).confidence_interval())


def test_a_small_sample_bounds_no_quantile():
    assert (quantile(range(5), 0.5).low, quantile(range(5), 0.5).high) == (None, None)
    assert quantile(range(71), 0.95).high is None


def test_the_median_is_the_upper_middle_value_and_may_be_infinite():
    assert quantile([4, 1, 3, 2], 0.5).value == 3
    assert quantile([1, math.inf], 0.5).value == math.inf


def test_pass_power_is_the_chance_that_k_trials_all_pass():
    assert [pass_power(3, 4, k) for k in (1, 2, 3, 4)] == [0.75, 0.5, 0.25, 0]
    with pytest.raises(ValueError, match="at least 5"):
        pass_power(3, 4, 5)


def test_size_to_clear_is_where_the_interval_leaves_the_threshold():
    size = size_to_clear(wilson(40, 50), 0.7)
    assert proportion_confint(0.8 * size, size, method="wilson")[0] > 0.7
    assert proportion_confint(0.8 * (size - 1), size - 1, method="wilson")[0] < 0.7
    assert size_to_clear(wilson(35, 50), 0.7) is None
    assert size_to_clear(mean([-1, 0, 1] * 5), -0.3) == 37
