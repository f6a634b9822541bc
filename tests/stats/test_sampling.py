from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.stats.sampling import stratified_sample

TICKETS = {f"t{n}": "returns" if n < 70 else "billing" if n < 99 else "legal" for n in range(100)}


def test_strata_are_drawn_in_proportion_and_none_is_missed():
    sample = stratified_sample(TICKETS, 11)
    assert Counter(TICKETS[item] for item in sample) == {"returns": 7, "billing": 3, "legal": 1}
    assert sorted(set(sample.values())) == [1, 29 / 3, 10]


def test_the_seed_alone_decides_the_sample():
    assert list(stratified_sample(TICKETS, 20, 1)) == list(stratified_sample(dict(reversed(TICKETS.items())), 20, 1))
    assert stratified_sample(TICKETS, 20, 1).keys() != stratified_sample(TICKETS, 20, 2).keys()


@given(st.lists(st.integers(0, 12), max_size=60), st.integers(1, 70), st.integers(0, 5))
def test_certain_items_come_on_top_and_the_weights_add_up(strata, size, sure):
    items = {str(index): stratum for index, stratum in enumerate(strata)}
    certain = list(items)[:sure]
    sample = stratified_sample(items, size, certain=certain)
    assert len(sample) == min(len(items), size + len(certain))
    assert all(sample[item] == 1 for item in certain)
    assert sum(sample.values()) == pytest.approx(len(items))


@pytest.mark.parametrize("size", [2, 5])
def test_weights_are_the_inverse_of_each_items_chance(size):
    items, stood_for = dict(zip("abcdefghij", "xxxxxxyyyz", strict=True)), Counter()
    for seed in range(3000):
        stood_for.update(stratified_sample(items, size, seed))
    assert [stood_for[item] / 3000 for item in items] == pytest.approx([1] * 10, abs=0.12)
