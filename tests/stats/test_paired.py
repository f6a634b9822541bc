import random

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep

from judge.stats.paired import (
    cases_needed,
    fisher_exact,
    holm,
    mcnemar,
    newcombe,
    paired_difference,
    paired_test,
    sign_flip_test,
)


def changes(regressed, fixed, n):
    return [-1] * regressed + [1] * fixed + [0] * (n - regressed - fixed)


@pytest.mark.parametrize(("regressed", "fixed"), [(2, 0), (0, 6), (3, 3), (12, 4), (400, 470), (30_000, 30_400)])
def test_mcnemar_equals_the_exact_binomial_test(regressed, fixed):
    expected = stats.binomtest(fixed, regressed + fixed).pvalue
    assert mcnemar(regressed, fixed) == pytest.approx(expected)
    assert sign_flip_test(changes(regressed, fixed, 70_000)) == pytest.approx(expected)


def test_no_change_is_no_evidence_but_still_has_an_interval():
    test = paired_test([0] * 30)
    assert (test.p_value, test.difference.value, cases_needed([0] * 30)) == (1, 0, None)
    assert test.difference.low < -0.05 < 0.05 < test.difference.high
    assert paired_test([]) is None


@pytest.mark.parametrize("repeats", [3, 4, 17])
def test_the_sign_flip_test_equals_scipys_full_enumeration(repeats):
    counts = [2, -1, 3, 1, 1, 0, -2, 3, 2, 1, 2]
    exact = stats.permutation_test([counts], np.sum, permutation_type="samples", n_resamples=np.inf).pvalue
    assert sign_flip_test([count / repeats for count in counts]) == pytest.approx(exact)


@pytest.mark.parametrize("cases", [60, 2000])
def test_too_many_sums_to_count_give_a_close_and_repeatable_answer(cases):
    rng = random.Random(3)
    differences = [rng.uniform(-1, 1) + 0.5 / cases**0.5 for _ in range(cases)]
    assert sign_flip_test(differences) == pytest.approx(stats.ttest_1samp(differences, 0).pvalue, abs=0.02)
    assert sign_flip_test(differences) == sign_flip_test(differences[::-1])


def test_the_interval_never_claims_more_than_the_test():
    for regressed in range(10):
        for fixed in range(20):
            test = paired_test(changes(regressed, fixed, 30))
            assert test.difference.low <= test.difference.value <= test.difference.high
            assert (test.difference.low <= 0 <= test.difference.high) == (test.p_value >= 0.05)


@pytest.mark.parametrize("n", [10, 30, 200])
@pytest.mark.parametrize(("worse", "better"), [(0.02, 0.02), (0.0, 0.1), (0.3, 0.1)])
def test_the_paired_interval_covers_the_truth(n, worse, better):
    rng, chances = random.Random(5), [worse, better, 1 - worse - better]
    estimates = [paired_difference(rng.choices([-1, 1, 0], chances, k=n)) for _ in range(600)]
    assert sum(estimate.low <= better - worse <= estimate.high for estimate in estimates) >= 0.92 * 600


@pytest.mark.parametrize("seen", [changes(2, 0, 10), changes(3, 6, 40), [0.25, -0.25, 0.5, 0, 0, 0]])
def test_the_cases_needed_tell_about_four_times_in_five(seen):
    rng, size = random.Random(2), cases_needed(seen)
    assert 0.72 <= sum(sign_flip_test(rng.choices(seen, k=size)) < 0.05 for _ in range(300)) / 300 <= 0.92


def test_holm_equals_statsmodels():
    p_values = {"a": 0.04, "b": 0.001, "c": 0.03, "d": 0.9, "e": 0.03}
    assert list(holm(p_values).values()) == pytest.approx(multipletests(list(p_values.values()), method="holm")[1])


@pytest.mark.parametrize(("a", "n_a", "b", "n_b"), [(7, 10, 5, 10), (0, 9, 9, 9), (0, 4, 0, 7), (480, 900, 700, 1200)])
def test_independent_rates_equal_scipy_and_statsmodels(a, n_a, b, n_b):
    assert fisher_exact(a, n_a, b, n_b) == pytest.approx(stats.fisher_exact([[a, n_a - a], [b, n_b - b]]).pvalue)
    estimate = newcombe(a, n_a, b, n_b)
    assert (estimate.low, estimate.high) == pytest.approx(confint_proportions_2indep(b, n_b, a, n_a, method="newcomb"))
