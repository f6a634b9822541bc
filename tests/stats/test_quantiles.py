import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.stats.intervals import clustered_quantile, quantile


@given(st.lists(st.floats(0, 1e6)), st.integers(1, 5), st.sampled_from([0.5, 0.95]))
def test_copies_of_a_case_change_nothing(values, copies, q):
    assert clustered_quantile([[value] * copies for value in values], q) == quantile(values, q)


@given(st.lists(st.lists(st.floats(0, 1e6), min_size=1), min_size=1), st.sampled_from([0.5, 0.95]))
def test_the_bounds_hold_the_value(groups, q):
    estimate = clustered_quantile(groups, q)
    assert (estimate.low or 0) <= estimate.value <= (1e6 if estimate.high is None else estimate.high)


@pytest.mark.parametrize("noise", [0.01, 1, 10])
def test_the_interval_covers_the_median_however_alike_repeats_are(noise):
    rng = random.Random(9)

    def case():
        own = rng.gauss(0, 1)
        return [rng.gauss(own, noise) for _ in range(rng.randint(1, 8))]

    estimates = [clustered_quantile([case() for _ in range(20)], 0.5) for _ in range(400)]
    assert sum(estimate.low <= 0 <= estimate.high for estimate in estimates) >= 0.93 * 400
