import csv
import re
import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest

from tests.support.provider import MODEL, PRICE_TOML, Refuse, Say
from tests.support.shop import wait_for

DIRECT = {"client": "direct"}


@pytest.fixture
def greedy(provider):
    provider.answer = lambda seen: Say(greedy=True, delay=0.01)
    return provider


def test_the_cap_holds_with_many_in_flight_and_nearly_all_of_it_is_used(shop, greedy):
    shop.judged_set(greedy, 150, judge=DIRECT)
    outcome = shop.run("--budget", "0.50", "--concurrency", 64)
    assert Decimal("0.48") <= greedy.bill <= Decimal("0.50")
    assert (outcome.code, set(outcome.grade("kind").values())) == (3, {"pass", "skipped"})


def test_a_stopped_run_has_judged_whole_cases_in_a_seeded_order(shop, greedy):
    def judged_cases(*flags):
        shop.judge("cache", "clear")
        results = shop.run("--budget", "0.30", *flags).json["results"]
        counts = {r["case"]: sum(r["grades"][name]["status"] == "pass" for name in "abc") for r in results}
        assert sum(0 < count < 3 for count in counts.values()) <= 1
        return {case for case, count in counts.items() if count == 3}

    shop.judged_set(greedy, 40, dimensions="abc", judge=DIRECT)
    first = judged_cases()
    assert first == judged_cases("--concurrency", 20) != judged_cases("--seed", 1)
    assert first != {f"c{n}" for n in range(len(first))}


def test_the_summary_says_what_finishing_would_cost(shop, provider):
    shop.judged_set(provider, 40, judge=DIRECT)
    stopped = shop.run("--budget", "0.03")
    assert "Finishing would cost about" in stopped.err and "--resume" in stopped.err
    so_far = provider.bill
    budget = re.search(r"--resume --budget ([\d.]+)", stopped.err)[1]
    finished = shop.run("--budget", budget, "--resume")
    assert stopped.json["spend"]["to_finish_usd"] == pytest.approx(float(provider.bill - so_far), rel=0.05)
    assert (finished.code, finished.json["spend"]["judge_usd"]) == (0, pytest.approx(float(provider.bill)))


def test_a_resumed_run_gets_no_second_budget(shop, greedy):
    shop.judged_set(greedy, 40, judge=DIRECT)
    for flags in ((), ("--resume",)):
        assert shop.run("--budget", "0.10", *flags).code == 3
    assert greedy.bill <= Decimal("0.10")


@pytest.mark.parametrize("limit", ["run_usd", "day_usd", "month_usd"])
def test_a_limit_in_budgets_toml_holds_below_the_budget(shop, greedy, limit):
    shop.judged_set(greedy, 40, judge=DIRECT)
    shop.write("budgets.toml", f"[limits]\n{limit} = 0.05\n{PRICE_TOML}")
    outcome = shop.run("--budget", 5)
    assert outcome.code == 3 and limit in outcome.err
    shop.run("--budget", 5)
    assert greedy.bill <= Decimal("0.10" if limit == "run_usd" else "0.05")


def test_processes_share_the_daily_limit(shop, greedy):
    shop.judged_set(greedy, 200, judge=DIRECT)
    shop.write("budgets.toml", f"[limits]\nday_usd = 0.40\n{PRICE_TOML}")
    processes = [shop.start("run", "shop", "--budget", "0.30", "--seed", seed) for seed in range(3)]
    assert [wait_for(process).code for process in processes] == [3, 3, 3]
    assert Decimal("0.38") <= greedy.bill <= Decimal("0.40")


def test_ci_is_warned_that_a_fresh_ledger_voids_the_daily_limit(shop, provider):
    shop.write("budgets.toml", f"[limits]\nday_usd = 5\n{PRICE_TOML}")
    shop.env["CI"] = "true"
    for count, is_warned in ((1, True), (2, False)):
        shop.judged_set(provider, count, judge=DIRECT)
        assert ("fresh ledger" in shop.run("--budget", 1).err) is is_warned


def test_a_budget_is_dollars_or_a_profile(shop, provider):
    shop.judged_set(provider, 1, judge=DIRECT)
    shop.write("budgets.toml", f"[profiles]\nnightly = 2.5\n{PRICE_TOML}")
    assert [shop.run("--budget", text).json["spend"]["budget_usd"] for text in ("nightly", "$1.25")] == [2.5, 1.25]
    assert 'Did you mean "nightly"' in shop.run("--budget", "nighlty").err
    assert [shop.run(f"--budget={text}").code for text in ("-1", "nan", "inf", "5,00", "")] == [2] * 5


def test_a_model_priced_at_zero_needs_neither_money_nor_a_key(shop, provider):
    shop.judged_set(provider, 2)
    shop.write("budgets.toml", f'[prices."{MODEL}"]\ninput_per_million = 0\noutput_per_million = 0\n')
    shop.env.pop("OPENAI_API_KEY")
    assert (shop.run("--budget", 0).code, len(provider.seen)) == (0, 2)


def test_a_prompt_that_is_known_not_to_fit_is_never_sent(shop, provider):
    shop.judged_set(provider, ["Short.", "long" * 9000], judge=DIRECT)
    shop.write("budgets.toml", f"{PRICE_TOML}max_input_tokens = 2000\n")
    assert (shop.run("--budget", 1).grade("kind"), len(provider.seen)) == ({"c0": "pass", "c1": "error"}, 1)


def test_an_llm_agent_is_served_before_the_judge_from_the_same_budget(shop, provider):
    provider.answer = lambda seen: (
        Say(greedy=True) if "Is it kind?" in seen.prompt else Say(f"Hi {seen.number}.", greedy=True)
    )
    agent = {"llm": MODEL, "api_base": provider.url, "family": "other", "max_tokens": 100, **DIRECT}
    shop.judged_set(provider, 10, judge=DIRECT, agent=agent)
    assert "--budget" in shop.run().err and not provider.seen
    outcome = shop.run("--budget", "0.05")
    spend = outcome.json["spend"]
    assert set(outcome.grade("answered").values()) == {"pass"} and "skipped" in outcome.grade("kind").values()
    assert spend["agent_usd"] > 0 and spend["agent_usd"] + spend["judge_usd"] == pytest.approx(float(provider.bill))
    assert provider.bill <= Decimal("0.05")


def test_a_cost_that_the_agent_reports_is_shown_apart(shop):
    shop.golden_set([{"id": "a", "message": "Hi"}], [{"case": "a", "text": "Hello.", "cost_usd": 9.5}])
    spend = shop.run().json["spend"]
    assert (spend["agent_reported_usd"], spend["agent_usd"]) == (9.5, 0)


def test_a_dry_run_bounds_the_worst_case_and_counts_the_cache(shop, provider):
    shop.judged_set(provider, 2, judge=DIRECT)
    shop.run("--budget", 1)
    shop.judged_set(provider, 5, judge=DIRECT)
    shop.env.pop("OPENAI_API_KEY")
    plan = shop.run("--budget", 1, "--dry-run").json["spend"]
    assert (plan["planned_calls"], plan["cached"], len(provider.seen)) == (3, 2, 2)
    assert len(shop.judge("runs", "--json").json["runs"]) == 1

    provider.answer = lambda seen: Say("No verdict.", greedy=True)
    shop.env["OPENAI_API_KEY"] = "made-up-key-2"
    assert plan["likely_usd"] < shop.run("--budget", 1).json["spend"]["judge_usd"] <= plan["max_usd"]


def test_a_dry_run_does_not_call_a_live_agent_and_says_what_it_assumed(shop, provider):
    shop.write("shop/agent.py", "open('called', 'w')\ndef answer(request): return 'Hi.'")
    shop.judged_set(provider, 3, agent={"python": "agent.py:answer", "family": "none"})
    outcome = shop.judge("run", "shop", "--budget", 2, "--dry-run")
    assert "Calls     3" in outcome.out and "at most $2.00" in outcome.out and "typical length" in outcome.err
    assert not list(shop.root.rglob("called"))


def test_spend_shows_and_exports_the_ledger(shop, provider):
    shop.judged_set(provider, 3, judge=DIRECT)
    provider.answer = lambda seen: Refuse(429) if seen.number == 0 else Say(usage=seen.number != 1)
    run = shop.run("--budget", 1).json
    ledger = shop.judge("spend", "--json", "--csv", "calls.csv").json
    assert ledger["by_run"][run["id"]] == ledger["by_model"][MODEL] == ledger["total"]
    assert (ledger["total"]["usd"], ledger["total"]["calls"]) == (run["spend"]["judge_usd"], 4)
    with (shop.root / "calls.csv").open(encoding="utf-8-sig") as file:
        assert sorted(row["basis"] for row in csv.DictReader(file)) == ["estimated", "metered", "metered", "refused"]
    assert run["id"] in shop.judge("spend").out
    assert shop.judge("spend", "--json", "--until", "2020-01-01").json["total"]["calls"] == 0


def test_no_call_is_made_on_a_damaged_ledger_and_the_checks_are_kept(shop, provider):
    shop.judged_set(provider, 2, judge=DIRECT)
    shop.write(".judge/ledger.sqlite", "not a database, and long enough to be noticed" * 10)
    outcome = shop.run("--budget", 1)
    assert (outcome.code, provider.seen) == (3, []) and "ledger" in outcome.err
    assert set(outcome.grade("max_words").values()) == {"pass"}


def test_a_ledger_of_a_newer_format_is_refused(shop, provider):
    shop.judged_set(provider, 1, judge=DIRECT)
    (shop.root / ".judge").mkdir()
    with closing(sqlite3.connect(shop.root / ".judge/ledger.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    outcome = shop.run("--budget", 1)
    assert (outcome.code, provider.seen) == (2, []) and "newer" in outcome.err
