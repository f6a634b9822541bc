import json
import signal
import time
from decimal import Decimal

import pytest

from tests.support.outcomes import spelled_run, spelled_set
from tests.support.provider import MODEL, Say, verdict
from tests.support.shop import wait_for

ECHO = """import os, time
def answer(request):
    time.sleep(float(os.environ.get("NAP", 0)))
    with open(os.environ["LOG"], "a") as log:
        log.write(os.environ["SAY"] + "\\n")
    return os.environ["SAY"]
"""


def python_variants(shop, count, **variants):
    shop.write("shop/agent.py", ECHO)
    agent = {"python": "agent.py:answer", "family": "none", "env": {"SAY": "Yes", "LOG": str(shop.write("log", ""))}}
    spelled_set(shop, "+" * count, agent=agent, variants=variants)


def llm_variants(shop, provider, count=12):
    agent = {"llm": MODEL, "api_base": provider.url, "client": "direct", "family": "till", "max_tokens": 50}
    cases = [{"id": f"c{n}", "message": f"Query {n}?"} for n in range(count)]
    shop.golden_set(cases, agent=agent, variants={name: {"system_prompt": f"Be {name}."} for name in "abc"})


def recorded_variants(shop, provider, texts, families=("none", "none"), **more):
    variants = {
        name: {"replay": f"{name}.jsonl", "family": family} for name, family in zip("ab", families, strict=True)
    }
    shop.judged_set(provider, len(texts[0]), judge={"client": "direct", **more}, variants=variants)
    for name, own in zip("ab", texts, strict=True):
        shop.write(f"shop/{name}.jsonl", [{"case": f"c{n}", "text": text} for n, text in enumerate(own)])


def answered(run):
    return {result["case"] for result in run["results"] if result["grades"]["answered"]["status"] == "pass"}


def test_each_variant_is_an_ordinary_run_with_its_own_reports(shop):
    python_variants(shop, 8, today=None, curt={"env": {"SAY": "No"}}, taped={"replay": "replies.jsonl"})
    run = shop.run("--variant", "all", "--junit", "r.xml", "--markdown", "r.md", "--annotations")
    assert {name: one["decision"] for name, one in run.json["variants"].items()} == {
        "today": "pass",
        "curt": "fail",
        "taped": "pass",
    }
    assert ([one["verdict"] for one in run.json["comparisons"]], run.code) == (["worse", "cannot_tell"], 1)
    assert sorted(path.name for path in shop.root.glob("r.*")) == ["r.curt.xml", "r.md", "r.taped.xml", "r.today.xml"]
    assert "env.SAY: Yes → No" in (shop.root / "r.md").read_text(encoding="utf-8") and "[curt] Gate" in run.err
    assert [series["variant"] for series in shop.judge("history", "shop", "--json").json["series"]] == [
        "today",
        "curt",
        "taped",
    ]
    again = shop.run("--only-failed", "curt").json
    assert (again["label"], again["cases"]["failed"]) == ("curt", 8)


def test_a_quick_variant_waits_for_a_slow_one(shop):
    python_variants(shop, 10, quick={}, slow={"env": {"SAY": "No", "NAP": "0.05"}})
    shop.run("--variant", "all", "--concurrency", 2)
    said = (shop.root / "log").read_text(encoding="utf-8").split()
    assert len(said) == 20 and all(abs(said[:n].count("Yes") - said[:n].count("No")) <= 1 for n in range(21))


def test_a_budget_stop_leaves_pairs_and_a_resume_pays_only_for_the_rest(shop, provider):
    llm_variants(shop, provider)
    flags = ("--deterministic-only", "--budget")
    assert shop.run("--variant", "all", *flags, 5).code == 0
    whole, provider.bill = provider.bill, Decimal(0)
    stopped = shop.run("--variant", "all", *flags, whole / 2)
    done = sorted(map(answered, stopped.json["variants"].values()), key=len)
    assert (
        stopped.code == 3
        and provider.bill <= whole / 2
        and stopped.json["spend"]["agent_usd"] == pytest.approx(float(provider.bill))
    )
    assert done[0] and done[0] <= done[1] <= done[2] and len(done[2] - done[0]) <= 1
    assert shop.run("--resume", *flags, whole / 2).code == 3 and provider.bill <= whole / 2
    resumed = shop.run("--resume", *flags, 5)
    assert (resumed.code, provider.bill) == (0, whole)
    assert [run["id"] for run in resumed.json["variants"].values()] == [
        run["id"] for run in stopped.json["variants"].values()
    ]


@pytest.mark.parametrize("stop", ["SIGTERM", "SIGKILL"])
def test_stopped_variants_resume_together(shop, stop):
    if not hasattr(signal, "SIGKILL"):
        pytest.skip("needs POSIX signals")
    python_variants(shop, 20, a={}, b={"env": {"NAP": "0.05"}})
    process, deadline = shop.start("run", "shop", "--variant", "all", "--concurrency", 2), time.monotonic() + 120
    while len((shop.root / "log").read_text(encoding="utf-8").split()) < 4 and time.monotonic() < deadline:
        time.sleep(0.01)
    process.send_signal(getattr(signal, stop))
    assert wait_for(process).code in (3, -9)
    resumed = shop.run("--resume")
    assert (resumed.code, list(resumed.json["variants"])) == (0, ["a", "b"])
    assert len(shop.judge("runs", "--json").json["runs"]) == 2


def test_a_reply_that_two_variants_share_is_judged_once(shop, provider):
    provider.answer = lambda seen: Say(verdict("pass"))
    recorded_variants(shop, provider, (["Same.", "Same too.", "Own."], ["Same.", "Same too.", "Other."]))
    run = shop.run("--variant", "all", "--budget", 1)
    assert (run.code, len(provider.seen), run.json["spend"]["cached"]) == (0, 4, 2)


def test_the_family_rule_holds_against_each_variant(shop, provider):
    recorded_variants(shop, provider, (["Hi."], ["Hello."]), families=("none", "till"))
    run = shop.run("--variant", "all", "--budget", 1)
    assert (run.code, provider.seen) == (2, []) and "same family" in run.err


def test_auto_takes_a_judge_that_suits_every_variant(shop, provider):
    recorded_variants(shop, provider, (["Hi."], ["Hello."]), ("anthropic", "openai"), model="auto", family=None)
    shop.env |= dict.fromkeys(("ANTHROPIC_API_KEY", "GEMINI_API_KEY"), "sk-made-up-0123456789")
    forecasts = shop.run("--variant", "all", "--budget", 1, "--dry-run").json["variants"].values()
    assert ["gemini" in json.dumps(forecast["judge"]) for forecast in forecasts] == [True, True]


def test_a_variant_that_cannot_start_stops_all_before_any_call(shop):
    shop.write("shop/broken.py", "import nowhere\ndef answer(request): ...\n")
    python_variants(shop, 2, fine={}, broken={"python": "broken.py:answer"})
    assert shop.run("--variant", "all").code == 2
    assert (shop.root / "log").read_text(encoding="utf-8") == "" and not shop.judge("runs", "--json").json["runs"]


@pytest.mark.parametrize(
    ("variants", "asked", "said"),
    [
        ({"terse": {}}, "ters", 'Did you mean "terse"?'),
        ({}, "all", "has no variants"),
        ({"all": {}}, "all", "can't be named"),
        ({"a": {"timeuot": 1}}, "a", 'set.yaml:5: in the variant "a", unknown key "timeuot"'),
        ({"a": {"replay": "gone.jsonl"}}, "a", 'set.yaml:5: in the variant "a"'),
    ],
)
def test_a_bad_variant_is_explained(shop, variants, asked, said):
    spelled_set(shop, "+", variants=variants)
    run = shop.run("--variant", asked)
    assert run.code == 2 and said in run.err


def test_a_variants_key_is_stored_nowhere(shop):
    python_variants(shop, 1, a={"env": {"API_KEY": "zebra"}})
    assert (shop.run().code, shop.run("--variant", "a").code) == (0, 0)
    assert not [path for path in (shop.root / ".judge").rglob("*") if path.is_file() and b"zebra" in path.read_bytes()]


def test_only_failed_reruns_what_did_not_pass_and_says_so(shop):
    first = spelled_run(shop, "+!" + "-" * 8).json["id"]
    again = spelled_run(shop, "+" * 10, "--only-failed", "latest", "--markdown", "r.md").json
    assert (again["only_failed"], again["cases"]["total"]) == (first, 9)
    assert all("is not the set's" in text for text in (shop.judge("show").out, (shop.root / "r.md").read_text("utf-8")))
    assert shop.judge("compare", first, "--json").json["verdict"] == "cannot_tell"
    assert "nothing to run again" in shop.run("--only-failed", "latest").err


def test_a_dry_run_of_variants_is_bounded_by_their_one_budget(shop, provider):
    llm_variants(shop, provider)
    forecast = shop.run("--variant", "all", "--budget", 1, "--deterministic-only", "--dry-run").json
    assert (forecast["max_usd"], provider.seen) == (1, [])
