from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from judge.core.budgets import Budgets, Project
from judge.core.errors import InputError
from judge.labels.label import Label, LabelStore, human_labels

LABEL = Label("c0", "kind", "a", "pass", "d1")
FIRST_RELEASE = (
    '{"format":1,"case":"c0","dimension":"kind","rater":"a","label":2,"digest":"d1","role":"adjudicator",'
    '"weight":2.5,"reason":"Curt.","seconds":7.5,"run":"r1","at":"2026-01-02T03:04:05+00:00"}\n'
)


@pytest.fixture
def store(tmp_path):
    return LabelStore.of_set(tmp_path, Project(tmp_path, tmp_path / ".judge", Budgets()))


def test_the_first_format_is_read_and_written(store):
    at = datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)
    label = Label("c0", "kind", "a", 2, "d1", "adjudicator", 2.5, "Curt.", 7.5, "r1", at)
    store.add([label])
    assert (store.path.read_text(), store.read()) == (FIRST_RELEASE, [label])


def test_writers_at_the_same_time_lose_nothing(store):
    labels = [replace(LABEL, rater=f"r{n}", reason="x" * 20_000) for n in range(12)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda label: store.add([label]), labels))
    assert {label.rater for label in store.read()} == {label.rater for label in labels}


def test_the_later_label_wins_whatever_a_merge_does_to_the_lines(store):
    for day, value in ((1, "pass"), (2, "fail")):
        store.add([replace(LABEL, value=value, at=datetime(2026, 1, day, tzinfo=UTC))])
    earlier, later = store.path.read_text().splitlines()
    store.path.write_text("\r\n".join(["<<<<<<< HEAD", later, "=======", earlier, ">>>>>>> theirs"]))
    damaged = []
    assert (human_labels(store.read(damaged))["d1", "kind"].value, damaged) == ("fail", [])


@pytest.mark.parametrize("damage", [FIRST_RELEASE[:40], "[]", FIRST_RELEASE.replace('"label":2', '"label":true')])
def test_a_damaged_line_is_named_and_spoils_no_other(store, damage):
    store.path.write_text(damage)
    saved, damaged = store.add([LABEL]), []
    assert store.read(damaged) == saved
    assert "labels.jsonl:1: this line is damaged" in damaged[0]


def test_a_newer_format_is_refused(store):
    store.path.write_text(FIRST_RELEASE.replace('"format":1', '"format":2'))
    with pytest.raises(InputError, match="upgrade"):
        store.read()
