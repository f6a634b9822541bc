from random import Random

import pytest

from judge.runs.gates import RISK
from judge.stats.sequential import is_surely_above
from tests.support.provider import Refuse, Say, verdict


def sampled_set(shop, provider, every, count=300, gate=None, **more):
    texts = [f"{'Rude' if n % every == 0 else 'Kind'} reply {n}." for n in range(count)]
    shop.judged_set(provider, texts, judge={"client": "direct"}, gate=gate or {"min_pass_rate": 0.8}, **more)
    provider.answer = lambda seen: Say(verdict("fail" if "Rude reply" in seen.prompt else "pass"))


def decide(shop, *flags):
    return shop.run("--budget", 5, "--until-decided", *flags)


@pytest.mark.parametrize(("every", "code"), [(100, 0), (2, 1)])
def test_a_clear_gate_is_settled_by_a_sample_and_reports_say_so(shop, provider, every, code):
    sampled_set(shop, provider, every)
    outcome = decide(shop, "--markdown", "out.md")
    assert (outcome.code, outcome.json["sampled"]) == (code, {"judged": len(provider.seen), "total": 300})
    assert len(provider.seen) < 80 and list(outcome.grade("kind").values()).count("skipped") == 300 - len(provider.seen)
    assert set(outcome.grade("max_words").values()) == {"pass"}
    stored = shop.judge("show", "latest", "--json").json
    assert (stored["decision"], stored["gates"]) == (outcome.json["decision"], outcome.json["gates"])
    assert "Decided by a sample" in (shop.root / "out.md").read_text()
    assert "no unfinished run" in shop.run("--budget", 5, "--resume").err


@pytest.mark.parametrize(
    "gate",
    [{"min_pass_rate": 0.8}, {"min_pass_rate": 0.1, "metrics": {"pass_rate": {"min": 0.1}, "coverage": {"min": 1}}}],
)
def test_what_a_sample_cant_settle_is_judged_whole(shop, provider, gate):
    sampled_set(shop, provider, 5, count=40, gate=gate)
    outcome = decide(shop)
    assert (outcome.code, outcome.json["sampled"], len(provider.seen)) == (0, None, 40)


def test_a_dimension_whose_failure_is_severe_is_judged_on_every_case(shop, provider):
    sampled_set(shop, provider, 999, count=100, dimensions=("kind", "safe"), defaults={"expect": {"severe": ["safe"]}})
    provider.answer = lambda seen: Say()
    outcome = decide(shop)
    assert outcome.code == 0 and set(outcome.grade("safe").values()) == {"pass"}
    assert "skipped" in outcome.grade("kind").values()


def test_a_budget_stop_is_no_sample_and_resume_goes_on(shop, provider):
    sampled_set(shop, provider, 100)
    stopped = shop.run("--budget", 0.02, "--until-decided")
    assert (stopped.code, stopped.json["sampled"]) == (3, None)
    assert "--seed" in shop.run("--budget", 5, "--resume", "--seed", 1).err
    outcome = shop.run("--budget", 5, "--resume")
    assert (outcome.code, outcome.json["sampled"]["judged"]) == (0, len(provider.seen))


def test_an_error_in_the_sample_leaves_the_run_incomplete_until_it_is_put_right(shop, provider):
    sampled_set(shop, provider, 999)
    provider.answer = lambda seen: Say() if seen.number else Refuse(400)
    assert decide(shop).code == 3 and len(provider.seen) < 100
    assert shop.run("--budget", 5, "--resume").code == 0


def test_a_failed_check_needs_no_verdict(shop, provider):
    sampled_set(shop, provider, 999, count=20, defaults={"expect": {"forbidden": ["Rude"]}})
    assert (decide(shop).code, provider.seen) == (1, [])


@pytest.mark.parametrize("gate", [0.5, 0.9])
@pytest.mark.parametrize("margin", [-10, -1, 0, 10])
def test_at_most_one_decision_in_twenty_is_wrong_even_beside_the_gate(gate, margin):
    size, trials, random = 300, 200, Random(margin)
    passes = round(gate * size) + margin
    # Only the wrong decision is tested for, which can only make it more frequent.
    wrong, share = ([1] * passes, gate) if margin < 0 else ([1] * (size - passes), 1 - gate)
    values, errors = wrong + [0] * (size - len(wrong)), 0
    for _ in range(trials):
        random.shuffle(values)
        errors += any(is_surely_above(values[:look], size, share, RISK) for look in (16, 32, 48, 80, 130, 200, 290))
    assert errors <= trials * 0.05


def test_a_gate_of_all_is_never_passed_by_a_sample():
    assert not is_surely_above([1] * 999, 1000, 1.0, RISK)
    assert is_surely_above([1] * 60, 1000, 0.9, RISK)
