import random
from statistics import fmean

import pytest

from judge.labels.agreement import measure
from judge.labels.label import HumanLabel, Label
from judge.labels.observations import LabelledVerdict, Observations
from judge.stats.sampling import stratified_sample

TRIALS, REPLIES = 300, 400


def simulate(seed, size):
    """A lenient judge, which passes 35% of failures and 98% of passes. A quarter of failures are severe."""
    rng = random.Random(seed)
    truth = {str(n): "pass" if rng.random() < 0.7 else "fail" for n in range(REPLIES)}
    judge = {n: "pass" if rng.random() < (0.98 if label == "pass" else 0.35) else "fail" for n, label in truth.items()}
    severe = [n for n, label in truth.items() if label == "fail" and rng.random() < 0.25]
    people = {
        n: HumanLabel((Label(n, "d", "a", truth[n], weight=weight),))
        for n, weight in stratified_sample(judge, size, seed, severe).items()
    }
    rows = [LabelledVerdict(n, n, judge[n], "", people.get(n)) for n in truth]
    return measure(Observations(is_scale=False, pass_at=4, is_whole_run=True, rows=rows))


@pytest.mark.parametrize("size", [30, 100])
def test_the_intervals_cover_the_truth_though_the_judge_is_lenient_and_severe_cases_are_added(size):
    trials = [simulate(seed, size) for seed in range(TRIALS)]
    for name, truth in (("corrected_pass_rate", 0.7), ("agreement", 0.7 * 0.98 + 0.3 * 0.65)):
        estimates = [getattr(figures, name) for figures in trials]
        assert fmean(estimate.value for estimate in estimates) == pytest.approx(truth, abs=0.01)
        assert fmean(estimate.low <= truth <= estimate.high for estimate in estimates) >= 0.94
    assert fmean(one.judge_pass_rate.low <= 0.7 <= one.judge_pass_rate.high for one in trials) < 0.05
