"""Reading and freezing a protocol, and collecting under it."""

import json
import shutil

import pytest

from judge.bench.protocol import HARD_KINDS
from tests.support.bench import PROTOCOL, Benchmark, honest
from tests.support.provider import MODEL, Say, verdict
from tests.support.review import Review
from tests.support.shop import KEY, REPOSITORY

SPY = """
import json, pathlib, time
def one(request): return note("one", request)
def two(request): return note("two", request)
def slow(request): time.sleep(30 if "1" in request["message"] else 0); return "Right."
def note(name, request):
    with pathlib.Path(__file__).with_name(name + ".log").open("a") as file:
        print(json.dumps({**request, "conversation_id": None}, sort_keys=True), file=file)
    return f"Right, says {name}."
"""
HASTY = """
def answer(request): return {"text": "Fine.", "actions": [] if request["history"] else ["cancel_order"]}
"""


def python_systems(bench, *names):
    bench.shop.write("shop/spy.py", SPY)
    bench.protocol["systems"] = {name: {"agent": {"python": f"spy.py:{name}", "family": "none"}} for name in names}
    bench.save()


def test_every_system_is_asked_the_same_and_only_once(shop):
    bench = Benchmark(shop, size=6, phases={"offline": {"sample": 3}}, exclusions={"c0": "A duplicate."})
    python_systems(bench, "one", "two")
    first, second = bench.run(), bench.run()
    one, two = (sorted((shop.root / f"shop/{name}.log").read_text().splitlines()) for name in ("one", "two"))
    assert (one == two, len(one)) == (True, 3)
    assert "Reference" not in one[0]
    assert ("Froze the protocol" in first.err, second.err, first.json["digest"]) == (True, "", second.json["digest"])
    assert "all,offline,c0,A duplicate." in bench.package()["exclusions.csv"]

    assert bench.run("--again", "one").code == 2
    again = bench.results("--again", "one", "--reason", "Its server was down.")
    assert (again["runs"]["one"] != first.json["runs"]["one"], again["runs"]["two"]) == (
        True,
        first.json["runs"]["two"],
    )
    assert any("collected 2 times" in line for line in again["limitations"])


def test_reviewers_see_what_was_done_in_earlier_turns(shop):
    bench = Benchmark(shop, size=1)
    bench.cases = [{"id": "c0", "turns": [{"message": text} for text in ("Can I cancel?", "Hm.", "No, keep it.")]}]
    shop.write("shop/hasty.py", HASTY)
    bench.protocol["systems"] = {name: {"agent": {"python": "hasty.py:answer"}} for name in ("one", "two")}
    bench.save()
    bench.run()
    history = bench.sheet("one")[0]["history"]
    assert history.index("Can I cancel?") < history.index("cancel_order") < history.index("Hm.")


def test_running_out_of_time_is_the_systems_own_result(shop):
    bench = Benchmark(shop, size=2, time_budget_s=2)
    python_systems(bench, "one", "slow")
    assert "sample" not in bench.blockers()
    assert "slow,offline,c1,false,rejected,,1.0,over_time_budget" in bench.package()["calculations.csv"]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda bench: bench.protocol.update(reopen_window_days=3), "reopen_window_days: 7"),
        (lambda bench: bench.cases[0].update(message="Something easier?"), "the set's content"),
        (lambda bench: bench.replies["poor"][5].update(text="Right."), "the files of poor"),
        (lambda bench: bench.protocol["systems"]["good"].update(plan="Gold"), "systems.good.plan"),
    ],
)
def test_a_change_after_freezing_needs_a_reason_and_enters_the_change_log(shop, change, named):
    bench = Benchmark(shop)
    bench.run()
    change(bench)
    bench.save()
    for refused in (bench.run(), bench.do("sign-off", "--by", "owner"), bench.do("freeze")):
        assert (refused.code, named in refused.err) == (2, True)
    assert bench.run("--reason", " ").code == 2
    assert bench.run("--reason", "Agreed with both vendors.").code == 3
    (amended,) = (entry for entry in bench.lines("changelog.jsonl") if entry["event"] == "amended")
    assert (amended["reason"], named in amended["changes"][0]) == ("Agreed with both vendors.", True)


def test_comments_and_layout_are_no_change(shop):
    bench = Benchmark(shop)
    bench.run()
    shop.write(PROTOCOL, "# A note\n" + json.dumps(bench.protocol | {"reopen_window_days": 7.0}))
    assert bench.must("freeze", "--json").json["changed"] is False


def test_a_bad_protocol_has_all_its_problems_listed_and_is_not_frozen(shop):
    bench = Benchmark(shop)
    shop.write(
        PROTOCOL,
        "name: Trial\n"
        "rubric: support\n"
        "systems:\n"
        "  good: {agent: {replay: lost.jsonl}}\n"
        "  poor: {agent: {replay: poor.jsonl, timeout: 99}}\n"
        "phases: {offline: {sample: 50}}\n"
        "weights: {latency_ms: 1}\n"
        "exclusions: {c99: Gone.}\n",
    )
    outcome = bench.run()
    assert outcome.code == 2
    assert {line.split(":")[1] for line in outcome.err.splitlines()} == {"2", "4", "5", "6", "7", "8"}
    assert not (shop.root / ".judge/benchmarks").exists()


@pytest.mark.parametrize(
    ("part", "complaint"),
    [
        ({"systems": {"good": {"agent": {"replay": "good.jsonl"}}}}, "at least two systems"),
        ({"phases": {"live": {"sample": 5}}}, 'without "shadow"'),
        ({"phases": {"offline": {"gates": {"durable_resolutoin": {"min": 0.5}}}}}, 'mean "durable_resolution"'),
        ({"phases": {"offline": {"gates": {"durable_resolution": {"min": 70}}}}}, "Write a share"),
        ({"holdout": "${NOWHERE}"}, "variable NOWHERE"),
        ({"sistems": 1}, 'mean "systems"'),
    ],
)
def test_a_mistake_in_the_protocol_is_explained(shop, part, complaint):
    outcome = Benchmark(shop, **part).run()
    assert (outcome.code, complaint in outcome.err) == (2, True), outcome.err


def test_differences_between_configurations_are_listed_as_limitations(shop):
    bench = Benchmark(shop)
    bench.protocol["systems"]["good"] |= {"region": "EU", "channel": "chat", "limitations": "It can't send cards."}
    bench.protocol["systems"]["poor"] |= {"region": "US", "channel": "chat"}
    bench.save()
    limitations = bench.results()["limitations"]
    assert limitations[:2] == ["good: It can't send cards.", "The systems differ in region (good: EU; poor: US)."]
    assert not any("differ in channel" in line for line in limitations)


def test_coverage_names_the_missing_hard_kinds(shop):
    bench = Benchmark(shop)
    bench.cases[0]["tags"]["kind"] = "outage"
    bench.save()
    outcome = bench.do("coverage", "--json")
    assert (outcome.code, outcome.json["missing_kinds"]) == (1, [kind for kind in HARD_KINDS if kind != "outage"])
    assert (outcome.json["strata"]["intent"], outcome.json["untagged"]["channel"]) == (
        {"returns": 6, "shipping": 6},
        12,
    )


def test_one_budget_covers_every_system_and_a_later_one_finishes_the_sample(shop, provider):
    provider.answer = lambda seen: Say("Right.", greedy=True)
    bench = Benchmark(shop, size=6)
    agent = {"llm": MODEL, "api_base": provider.url, "api_key": KEY, "client": "direct", "max_tokens": 1000}
    bench.protocol["systems"] = {
        name: {"agent": agent | {"system_prompt": f"Be {name}."}} for name in ("kind", "brief")
    }
    bench.save()
    assert (bench.run().code, provider.seen) == (2, [])
    short = bench.results("--budget", "0.09")
    assert 0.06 < short["spent_usd"] == float(provider.bill) <= 0.09
    assert short["blockers"][0]["kind"] == "sample"
    assert short["blockers"][0]["command"].endswith("--budget USD")
    assert bench.run().code == 3
    before = provider.bill
    done = bench.results("--budget", "0.09")
    assert (done["spent_usd"], len(provider.seen)) == (float(provider.bill - before), 12)
    logged = [
        system["phases"]["offline"]["cost"]["categories"]["model_and_tool_use"] for system in done["systems"].values()
    ]
    assert sum(one["logged_usd"] for one in logged) == pytest.approx(float(provider.bill))
    assert KEY not in "".join(bench.package().values())


def test_a_judge_decides_nothing_and_triages_only_once_it_is_trusted(shop, provider):
    provider.answer = lambda seen: Say(verdict("fail" if "Wrong answer to parcel" in seen.prompt else "pass"))
    judge = {"model": MODEL, "api_base": provider.url, "family": "till", "client": "direct"}
    bench = Benchmark(shop, size=36, right={"good": 20, "poor": 20}, judge=judge, review={"sample": 30})
    before = bench.results("--budget", "5")
    assert (before["review"]["triaged"], before["review"]["due"], before["blockers"][0]["kind"]) == (0, 30, "review")
    assert before["systems"]["good"]["phases"]["offline"]["resolution"]["numerator"] == 0
    bench.review(honest)
    shop.judge("calibrate", "latest")
    after = bench.results()
    assert (after["review"]["triaged"], after["review"]["due"] > 30) == (32, True)


def test_reviewers_see_the_packet_on_the_site_but_not_the_system(shop):
    bench = Benchmark(shop, size=2, right={"vendor-x": 2, "vendor-y": 1}, packet={"policy": "Never promise dates."})
    bench.cases[0] |= {"holdout": True, "expect": {"allowed_actions": ["find_order"], "handoff": "billing"}}
    bench.save()
    bench.run()
    review = Review(shop.start("bench", "review", PROTOCOL, "--no-browser"))
    try:
        visitor = review.visitor("one")
        pages = "".join(visitor.items().values())
        assert visitor.answer(visitor.key_of("query 0"), "pass", dimension="completeness").status < 300
    finally:
        review.stop()
    assert all(
        text in pages for text in ("Never promise dates.", "Allowed actions: find_order", "Escalation: to billing")
    )
    assert "vendor-" not in pages
    bench.run()
    assert [label["dimension"] for label in bench.lines("labels.jsonl")] == ["completeness"]


@pytest.mark.parametrize("fault", [{"digest": "abc"}, {"label": "fail"}, {"label": "4"}, {"rater": "judge"}])
def test_a_sheet_with_a_bad_label_saves_nothing(shop, fault):
    bench = Benchmark(shop, size=1)
    bench.run()
    row = bench.sheet("one")[0] | {"label": "pass"}
    outcome = bench.load("labels", [row | fault])
    assert (outcome.code, outcome.err.startswith("table.csv:2: ")) == (2, True)
    assert not (shop.root / "shop/labels.jsonl").exists()


def test_the_example_covers_every_hard_kind_and_stays_unranked(shop):
    shutil.copytree(
        REPOSITORY / "goldensets/ecommerce-v3", shop.root / "example", ignore=shutil.ignore_patterns("*.jsonl")
    )
    del shop.env["OPENAI_API_KEY"]
    outcome = shop.judge("bench", "run", "example", "--out", "package", "--json")
    results = outcome.json
    assert (outcome.code, results["ranking"], results["severe"]) == (3, None, [])
    assert [results["coverage"][key] for key in ("missing_kinds", "untagged", "no_acceptance_criteria")] == [[], {}, []]
    better, basic = (system["phases"]["offline"]["measures"]["checks_passed"] for system in results["systems"].values())
    assert better["low"] > basic["high"]
    assert shop.judge("rubric", "check", "resolution", "--set", "example").code == 0


def test_a_benchmarks_runs_are_not_in_the_history_of_the_sets_own_agent(shop):
    bench = Benchmark(shop, size=2)
    shop.judge("run", "shop", "--replies", "shop/good.jsonl", "--deterministic-only")
    before = shop.judge("history", "shop", "--json").json
    bench.run()
    assert len(before["series"]) == 1
    assert shop.judge("history", "shop", "--json").json == before


def test_a_benchmarks_run_is_never_resumed_as_the_sets_own(shop):
    Benchmark(shop, size=2).run()
    for manifest in shop.root.glob(".judge/runs/*/manifest.json"):
        manifest.write_text(manifest.read_text().replace('"finished"', '"running"'))
    assert "no unfinished run" in shop.judge("run", "shop", "--resume").err


INTERRUPTING = """
import os, signal, time
def answer(request):
    os.kill(os.getppid(), signal.SIGTERM)
    time.sleep(0.3)
    return "Right."
"""


def test_an_interrupt_during_a_systems_last_reply_keeps_the_next_from_starting(shop):
    bench = Benchmark(shop, size=1)
    bench.protocol["systems"]["good"] = {"agent": {"python": "interrupting.py:answer", "family": "none"}}
    shop.write("shop/interrupting.py", INTERRUPTING)
    bench.save()
    outcome = shop.spawn("bench", "run", PROTOCOL, "--out", "package")
    assert (outcome.code, "Interrupted" in outcome.err) == (3, True)
    assert [run["state"] for run in shop.judge("runs", "--json").json["runs"]] == ["finished"]
