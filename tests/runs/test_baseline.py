import json
import shutil

import pytest

import judge
from tests.support.outcomes import by_keyword, spelled_run, spelled_set, stop_judge


def test_only_a_new_failure_fails_and_the_rest_is_listed(shop):
    before = spelled_run(shop, "+--+").json["run"]
    assert spelled_run(shop, "+--+", "--baseline", before).code == 0
    run = spelled_run(shop, "-+-", "--baseline", before)
    assert (run.code, list(run.json["gates"])) == (1, ["baseline"])
    outcome = run.json["baseline"]
    assert [outcome[key] for key in ("new_failures", "fixed", "still_failing")] == [
        {f"c{n}": ["text"]} for n in range(3)
    ]
    assert outcome["removed"] == ["c3"] and "Removed: c3" in shop.judge("show").out


@pytest.mark.parametrize(("before", "after", "code"), [("+", "+-", 1), ("+!", "+-", 1), ("+-", "+!", 3)])
def test_a_new_or_unmeasured_case_excuses_nothing(shop, before, after, code):
    spelled_run(shop, before)
    run = spelled_run(shop, after, "--baseline", "latest")
    assert (run.code, run.json["baseline"]["fixed"]) == (code, {})


def test_another_grade_failing_in_a_failing_case_is_new(shop):
    spelled_run(shop, "-")
    run = spelled_run(shop, "-", "--baseline", "latest", defaults={"expect": {"forbidden": ["no"]}})
    assert (run.code, run.json["baseline"]["new_failures"]) == (1, {"c0": ["forbidden"]})


def test_no_baseline_excuses_a_severe_event(shop):
    severe = {"expect": {"severe": ["text"]}}
    spelled_run(shop, "-", defaults=severe)
    assert spelled_run(shop, "-", "--baseline", "latest", defaults=severe).code == 1


def test_the_sets_other_gates_still_apply(shop):
    spelled_run(shop, "+-")
    assert spelled_run(shop, "+-", "--baseline", "latest", gate={"grades": {"text": 1}}).code == 1


def test_a_deselected_case_is_not_removed(shop):
    spelled_run(shop, "+-")
    assert shop.run("--baseline", "latest", "--case", "c0").json["baseline"]["removed"] == []


def test_the_file_is_stable_holds_no_text_and_works_without_the_run(shop):
    spelled_run(shop, "+-")
    assert shop.judge("baseline").code == 0
    path = shop.root / "shop/baseline.json"
    first = path.read_text(encoding="utf-8")
    assert json.loads(first) == {"format": 1, "set": "shop", "judge": None, "cases": {"c0": [], "c1": ["text"]}}
    assert '    "c1": ["text"]' in first.splitlines()
    shutil.rmtree(shop.root / ".judge")
    assert shop.run("--baseline", path).code == shop.judge("baseline").code == 0
    assert path.read_text(encoding="utf-8") == first


def test_a_run_keeps_its_decision_after_the_baseline_is_gone(shop):
    before = spelled_run(shop, "+-").json["run"]
    run = shop.run("--baseline", before)
    shutil.rmtree(before)
    assert shop.judge("show", "--json").json == run.json
    assert shop.judge("report", "--json").json["decision"] == "pass"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no such file"),
        ('{"format": 1,\n<<<<<<< HEAD', "old.json:2: is not valid JSON"),
        (b"\xff\xfe\xfa", "is not valid JSON"),
        ("[]", "has no format number"),
        ('{"format": 99}', "from a newer judge"),
        ('{"format": 1, "set": "shop", "cases": {"c0": "text"}}', "is not a baseline"),
    ],
)
def test_a_bad_baseline_is_refused_before_anything_is_spent(shop, provider, content, message):
    shop.judged_set(provider, 1)
    if content is not None:
        shop.write("old.json", content)
    run = shop.run("--budget", 1, "--baseline", "old.json")
    assert (run.code, provider.seen) == (2, []) and message in run.err


def test_a_baseline_of_an_incomplete_run_says_so(shop):
    spelled_run(shop, "+!")
    written = shop.judge("baseline", "--out", "old.json", "--json")
    assert (written.code, written.json["unmeasured"]) == (3, 1) and "will count as new" in written.err


def test_a_stopped_judges_new_failure_is_incomplete(shop, provider):
    provider.answer = by_keyword
    shop.judged_set(provider, ["So rude."])
    shop.run()
    run = shop.run("--budget", 1, "--baseline", "latest")
    assert run.code == 1 and "checks-only run" in run.err
    stop_judge(run, "kind")
    assert shop.judge("show", "--json").json["decision"] == "incomplete"


@pytest.mark.parametrize("again", [(), ("--baseline", "latest")])
def test_a_resumed_run_keeps_its_baseline(shop, provider, again):
    shop.judged_set(provider, ["word " * 100])
    shop.run()
    assert shop.run("--budget", 0, "--baseline", "latest").code == 3
    assert shop.run("--budget", 1, "--resume", *again).code == 0


def test_a_regrade_and_the_api_take_a_baseline(shop, monkeypatch):
    spelled_set(shop, "+-")
    monkeypatch.chdir(shop.root)
    first = judge.run("shop")
    assert (first.decision, judge.run("shop", baseline=first).decision) == ("fail", "pass")
    assert shop.judge("regrade", first.id, "--baseline", first.id).code == 0
