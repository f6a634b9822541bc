import json
import shutil
from pathlib import Path

import pytest

from tests.support.pages import html_of, yes_no_set
from tests.support.provider import PRICE_TOML
from tests.support.shop import dimension


def run(shop, outcomes, *flags, **settings):
    yes_no_set(shop, outcomes, **settings)
    return shop.run(*flags).json


def series(shop):
    return shop.judge("history", "shop", "--json").json["series"]


def test_each_run_has_the_pass_rate_that_it_reported(shop):
    runs = [run(shop, outcomes) for outcomes in ([True, False, False], [True, True, None], [True] * 3)]
    for _ in ("read", "remembered"):
        (only,) = series(shop)
        assert [(row["id"], row["pass_rate"]) for row in only["runs"]] == [
            (one["id"], one["metrics"]["pass_rate"]) for one in runs
        ]
        assert [row["partial"] for row in only["runs"]] == [False, True, False]


def test_changes_of_set_rubric_and_judge_are_marked(shop, provider):
    shop.write("budgets.toml", PRICE_TOML + PRICE_TOML.replace("till", "other"))
    for count in (1, 1, 2):
        shop.judged_set(provider, count)
        shop.run("--budget", 1)
    shop.write("rubric.yaml", {"name": "manners", "dimensions": {"kind": dimension("gentle")}})
    shop.run("--budget", 1)
    shop.judged_set(provider, 2, judge={"model": "openai/other"})
    shop.run("--budget", 1)
    marks = [[change["what"] for change in row["changes"]] for row in series(shop)[0]["runs"]]
    assert marks == [[], [], ["set"], ["rubric"], ["rubric", "judge"]]
    assert "The judge changed: openai/till → openai/other." in shop.judge("history", "shop").out


def test_runs_that_measure_different_things_are_different_series(shop, provider):
    shop.judged_set(provider, 2)
    for flags in (["--case", "c0"], [], ["--budget", 1], ["--holdout"], []):
        shop.run(*flags)
    found = [
        (one["judged"], one["selection"]["ids"], one["selection"]["holdout"], len(one["runs"])) for one in series(shop)
    ]
    assert found == [(True, [], False, 1), (False, [], False, 2), (False, [], True, 1), (False, ["c0"], False, 1)]


def test_the_terminal_plots_each_rate_and_never_a_missing_one(shop):
    run(shop, [True] * 5 + [False] * 5)
    run(shop, [True] + [None] * 9)
    shop.write("shop/agent.py", "def answer(request):\n    raise ValueError\n")
    run(shop, [True] * 10, agent={"python": "agent.py:answer", "family": "none"})
    whole, partial, missing = shop.judge("history", "shop").out.splitlines()[4:7]
    assert "·····━━━━━●━━━━━·····   50% 24–76%" in whole
    assert "○" in partial and "partial: 9 not measured" in partial
    assert "not measured" in missing and "%" not in missing


def test_hundreds_of_runs_are_read_once_and_the_latest_are_plotted(shop, monkeypatch):
    folder = Path(run(shop, [True])["run"])
    for number in range(200):
        shutil.copytree(folder, folder.with_name(f"copy-{number}"))
    out = shop.judge("history", "shop").out
    assert out.count("1/1") == 20 and "181 runs not shown" in out
    assert len(series(shop)[0]["runs"]) == 201
    monkeypatch.setattr("judge.comparisons.history.read_run", None)
    assert shop.judge("history", "shop", "--all").out.count("1/1") == 201


def test_a_resumed_run_is_read_again(shop, provider):
    shop.judged_set(provider, 2)
    shop.run("--budget", "0.0001")
    assert series(shop)[0]["runs"][0]["pass_rate"] is None
    shop.run("--budget", 1, "--resume")
    assert series(shop)[0]["runs"][0]["passed"] == 2


def test_damage_costs_only_the_damaged_run(shop):
    broken, whole = run(shop, [True]), run(shop, [False])
    (Path(broken["run"]) / "inputs/cases.jsonl").unlink()
    shop.write(".judge/figures.json", json.dumps({"runs": 7}))
    outcome = shop.judge("history", "shop", "--json")
    assert [row["id"] for row in outcome.json["series"][0]["runs"]] == [whole["id"]]
    assert f"Run {broken['id']} is left out" in outcome.err


def test_a_set_with_no_runs_and_a_mistyped_one_are_told_apart(shop):
    yes_no_set(shop, [True])
    outcome = shop.judge("history", "shop", "--html", "page.html")
    assert (outcome.code, "no runs yet" in outcome.err) == (0, True)
    shop.run()
    outcome = shop.judge("history", "shpo")
    assert (outcome.code, 'Did you mean "shop"?' in outcome.err) == (2, True)


def test_the_page_never_replaces_a_file_of_the_set(shop):
    run(shop, [True])
    assert shop.judge("history", "shop", "--html", "shop/cases.jsonl").code == 2


@pytest.mark.browser
def test_the_line_passes_over_partial_runs_and_stops_at_a_change(shop, page):
    for outcomes in ([True, False], [True, None], [True, True], [True] * 3):
        run(shop, outcomes, version=len(outcomes), name="<i>shop")
    page.show(html_of(shop, "history", "shop"))
    joins = page.eval_on_selector_all(".join", "all => all.map(line => ['x1', 'x2'].map(x => line.getAttribute(x)))")
    assert joins == [["12.5%", "62.5%"]]
    assert page.locator(".trend .hollow").count() == page.locator(".trend .break").count() == 1
    assert page.inner_text(".change") == "Break 1. The set changed: <i>shop v2 → <i>shop v3."
