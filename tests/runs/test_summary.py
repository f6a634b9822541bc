import pytest

from tests.support.outcomes import spelled_run
from tests.support.provider import Say, verdict


def test_every_tag_is_broken_down_with_cases_as_the_sample_size(shop):
    tags = {f"c{n}": {"tags": {"intent": intent}} for n, intent in enumerate(["returns", "returns", "care"])}
    groups = spelled_run(shop, ["++", "+-", "!!", "++"], cases=tags).json["tags"]["intent"]
    returns = groups["returns"]
    assert (returns["cases"], returns["passed"], returns["failed"], returns["rate"]["n"]) == (2, 3, 1, 2)
    assert returns["layers"]["check"]["rate"]["value"] == 0.75
    assert (groups["care"]["unmeasured"], groups["care"]["rate"]) == (2, None)
    shown = " ".join(shop.judge("show", "--by", "intent").out.split())
    assert "returns 3/4 75%" in shown and "(1 without it)" in shown


def test_a_breakdown_by_an_unknown_tag_is_refused(shop):
    run = spelled_run(shop, "+", "--by", "intnet", cases={"c0": {"tags": {"intent": "care"}}})
    assert run.code == 2 and 'Did you mean "intent"?' in run.err


def test_repeats_give_pass_k_and_the_unstable_cases(shop):
    run = spelled_run(shop, ["+++", "++-", "---", "+!!"]).json
    assert run["unstable"] == [{"case": "c1", "passed": 2, "failed": 1, "grades": ["text"], "cause": "agent"}]
    assert (run["flip_rates"]["agent"]["count"], run["flip_rates"]["agent"]["n"]) == (1, 3)
    assert run["metrics"]["pass^2"]["value"] == pytest.approx((1 + 1 / 3 + 0) / 3)
    assert "1 unstable case" in shop.judge("show").out


def test_without_repeats_or_votes_no_flip_rate_is_claimed(shop):
    assert spelled_run(shop, "+-").json["flip_rates"] == {"agent": None, "judge": {}}


def test_votes_give_each_dimensions_flip_rate_apart_from_the_agents(shop, provider):
    votes = iter(["fail", "pass", "pass"])
    provider.answer = lambda seen: Say(
        verdict(next(votes, "pass") if "Is it kind?" in seen.prompt and "Answer 0" in seen.prompt else "pass")
    )
    shop.judged_set(provider, 4, dimensions=("kind", "clear"))
    replies = [{"case": f"c{n}", "repeat": repeat, "text": f"Answer {n}."} for n in range(4) for repeat in range(2)]
    shop.write("shop/replies.jsonl", replies)
    rates = shop.run("--budget", 1, "--votes", 3, "--repeats", 2).json["flip_rates"]
    assert {name: (rate["count"], rate["n"]) for name, rate in rates["judge"].items()} == {
        "kind": (1, 4),
        "clear": (0, 4),
    }
    assert rates["agent"]["value"] == 0
    assert "flip rate on kind: 25%" in shop.judge("show").out


def test_repeats_do_not_narrow_the_latency_interval(shop):
    cases = [{"id": f"c{n}", "message": "Hi"} for n in range(12)]
    replies = [
        {"case": f"c{n}", "repeat": r, "text": "Hi", "latency_ms": 100 + n} for n in range(12) for r in range(10)
    ]
    shop.golden_set(cases, replies)
    once, repeated = (shop.run("--repeats", n).json["metrics"] for n in (1, 10))
    assert once["latency_p50_ms"] == repeated["latency_p50_ms"] == {"value": 106, "low": 102, "high": 109, "n": 12}
    assert (repeated["coverage"]["value"], repeated["latency_p95_ms"]["high"]) == (1, None)
