"""`format-1` is a synthetic project as the first release wrote it. Never write it again: add a folder beside it."""

import shutil
from pathlib import Path

import pytest


@pytest.fixture
def old(shop, provider):
    shutil.copytree(Path(__file__).with_name("format-1"), shop.root, dirs_exist_ok=True)
    (shop.root / "home").rename(shop.root / ".judge")
    shop.env["JUDGE_URL"] = provider.url
    return shop


VERDICTS = {"c0": "pass", "c1": "fail", "c2": "pass", "c3": "pass"}


def test_a_run_opens_whole(old):
    shown = old.judge("show", "latest~1", "--json")
    assert (shown.json["decision"], shown.grade("kind"), shown.json["warnings"]) == ("fail", VERDICTS, [])
    assert [shown.json["metrics"][name]["value"] for name in ("mrr", "latency_p50_ms")] == [1, 300]
    case = old.judge("show", "latest~1", "c1").out
    assert all(words in case for words in ("Answer 1 here.", "Tent", "find_order", "You have a month.", "Curt."))


def test_an_unfinished_run_resumes(old, provider):
    before = old.judge("show", "latest", "--json").json
    resumed = old.run("--budget", 1, "--resume")
    assert (resumed.json["id"], resumed.json["cases"]["incomplete"]) == (before["id"], 0)
    assert 0 < len(provider.seen) == 8 - before["spend"]["calls"]


@pytest.mark.parametrize("without", ["shop/verdicts.jsonl", ".judge/cache/cache.db"])
def test_cached_and_exported_verdicts_are_not_paid_for_again(old, provider, without):
    (old.root / without).unlink()
    assert (old.run("--budget", 1).grade("kind"), provider.seen) == (VERDICTS, [])


def test_the_ledger_still_holds_what_each_run_spent(old):
    runs = old.judge("runs", "--json").json["runs"]
    by_run = old.judge("spend", "--json").json["by_run"]
    assert {run: sums["usd"] for run, sums in by_run.items()} == {run["id"]: run["total_usd"] for run in runs}
    assert by_run[runs[1]["id"]]["estimated_usd"] > 0


def test_a_baseline_still_excuses_its_failure(old):
    assert old.run("--budget", 0, "--baseline", "shop/baseline.json").code == 0


def test_labels_still_attach_to_the_same_replies_in_a_new_run(old):
    old.run("--budget", 0)
    calibration = old.judge("calibrate", "latest", "--json").json["dimensions"]["kind"]
    assert (calibration["n"], calibration["agreement"]["value"]) == (4, 0.75)
