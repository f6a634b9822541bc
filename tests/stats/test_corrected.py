import random
from statistics import fmean

import pytest

from judge.stats.agreement import Labelled, corrected_rate
from judge.stats.intervals import wilson
from judge.stats.sampling import stratified_sample

TRIALS = 800


def judged(rng, truth, passes_good, passes_bad, n):
    kinds = [Labelled(judge, human) for human in (True, False) for judge in (True, False)]
    good, bad = truth * passes_good, (1 - truth) * passes_bad
    return rng.choices(kinds, [good, truth - good, bad, 1 - truth - bad], k=n)


def simulate(truth, passes_good, passes_bad, labels):
    rng = random.Random(4)
    runs = (judged(rng, truth, passes_good, passes_bad, 500) for _ in range(TRIALS))
    return [corrected_rate([item.judge for item in items], items[:labels]) for items in runs]


@pytest.mark.parametrize("labels", [10, 30, 100])
@pytest.mark.parametrize("judge", [(0.7, 0.98, 0.35), (0.88, 1, 1), (0.95, 0.99, 0.05), (0.5, 0.5, 0.5), (0.8, 0.6, 0)])
def test_the_interval_covers_the_truth_whatever_the_judge(judge, labels):
    assert fmean(rate.low <= judge[0] <= rate.high for rate in simulate(*judge, labels)) >= 0.92


def test_a_lenient_judge_narrows_the_interval_without_biasing_it():
    rates, labels_alone = simulate(0.7, 0.98, 0.35, 100), wilson(70, 100)
    assert fmean(rate.value for rate in rates) == pytest.approx(0.7, abs=0.006)
    assert fmean(rate.high - rate.low for rate in rates) < 0.9 * (labels_alone.high - labels_alone.low)


def test_cases_added_for_being_severe_do_not_bias_it():
    rng, rates = random.Random(6), []
    for seed in range(TRIALS):
        items = {str(index): item for index, item in enumerate(judged(rng, 0.7, 0.98, 0.5, 300))}
        severe = [name for name, item in items.items() if not item.human and rng.random() < 0.4]
        sample = stratified_sample(dict.fromkeys(items), 30, seed, severe)
        labelled = [Labelled(items[name].judge, items[name].human, weight) for name, weight in sample.items()]
        rates.append(corrected_rate([item.judge for item in items.values()], labelled))
    assert fmean(rate.value for rate in rates) == pytest.approx(0.7, abs=0.012)
    assert fmean(rate.low <= 0.7 <= rate.high for rate in rates) >= 0.92


def test_a_verdict_that_nobody_checked_may_be_wrong_throughout():
    rate = corrected_rate([True] * 70 + [False] * 30, [Labelled(True, True)] * 20)
    assert (rate.value, rate.high, rate.n) == (0.7, 1, 20)


def test_no_labels_give_no_estimate():
    assert corrected_rate([True] * 50, []) is None
