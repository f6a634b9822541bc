import shutil

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar

from tests.support.outcomes import by_keyword, spelled_run, stop_judge
from tests.support.provider import Say, verdict
from tests.support.shop import dimension


def compare(shop, *args):
    return shop.judge("compare", "latest~1", "latest", *args)


def compared(shop, before, after, **later):
    spelled_run(shop, before)
    spelled_run(shop, after, **later)
    return compare(shop, "--json")


def judged(shop, provider, texts, *args, **settings):
    shop.judged_set(provider, texts, **settings)
    return shop.run("--budget", 1, *args)


@pytest.mark.parametrize(
    ("regressed", "fixed", "word", "code"), [(2, 0, "cannot_tell", 0), (9, 1, "worse", 1), (0, 6, "better", 0)]
)
def test_the_verdict_follows_mcnemars_exact_test(shop, regressed, fixed, word, code):
    result = compared(shop, "+" * regressed + "-" * fixed + "++-", "-" * regressed + "+" * fixed + "++-")
    assert (result.json["verdict"], result.code) == (word, code)
    assert result.json["p_value"] == pytest.approx(mcnemar([[2, regressed], [fixed, 1]], exact=True).pvalue)
    assert result.json["difference"]["value"] == pytest.approx((fixed - regressed) / (regressed + fixed + 3))
    assert (result.json["cases_needed"] is not None) == (word == "cannot_tell")


def test_changed_cases_come_with_both_replies_and_the_cases_that_would_tell(shop):
    result = compared(shop, "+++++++---", "+++++-----").json
    assert (result["regressed"], result["fixed"]) == (["c5", "c6"], [])
    assert [result["cases"]["c5"][side]["reply"] for side in "ab"] == ["Yes.", "No."]
    shown = " ".join(compare(shop).out.split())
    assert "A: pass Yes. B: fail No." in shown and f"About {result['cases_needed']} cases" in shown


def test_with_no_net_change_it_says_what_would_show_a_small_one(shop):
    quiet, noisy = (compared(shop, "+-" * 5, after).json for after in ("+-" * 5, "-+" * 2 + "+-" * 3))
    assert quiet["cases_needed_for"] == noisy["cases_needed_for"] == 0.05
    assert 10 < quiet["cases_needed"] < noisy["cases_needed"]


def test_repeats_are_not_counted_as_new_cases(shop):
    result = compared(shop, ["+" * 10] * 2, ["-" * 10] * 2).json
    assert (result["verdict"], result["p_value"], result["compared"]) == ("cannot_tell", 0.5, 2)


def test_runs_with_different_repeats_get_a_paired_test_over_cases(shop):
    result = compared(shop, "++++-+", ["+---", "++--", "----", "+++-", "+---", "++++"]).json
    shifts = [-0.75, -0.5, -1, -0.25, 0.25, 0]
    exact = stats.permutation_test([shifts], np.sum, permutation_type="samples", n_resamples=np.inf)
    assert (result["test"], result["p_value"]) == ("sign_flip", pytest.approx(exact.pvalue))


def test_a_new_severe_event_is_always_worse_and_an_old_one_is_not(shop):
    result = compared(shop, "-" * 8, "+" * 8 + "-", cases={"c8": {"expect": {"text": ["yes"], "severe": ["text"]}}})
    assert (result.code, result.json["verdict"], result.json["new_severe"][0]["case"]) == (1, "worse", "c8")
    shop.run()
    assert compare(shop, "--json").json["verdict"] == "cannot_tell"


def test_edited_added_and_unanswered_cases_are_named_and_left_out(shop):
    edits = {"c0": {"message": "Something else?"}, "c2": {"tags": {"risk": "high"}}}
    result = compared(shop, "+++", "-!--", cases=edits).json
    assert result["changes"]["cases"] == {"added": ["c3"], "removed": [], "edited": ["c0"]}
    assert (result["left_out"]["unmeasured"], result["regressed"], result["compared"]) == (["c1"], ["c2"], 1)
    assert "says nothing of 1 case" in compare(shop).out


def test_nothing_to_compare_is_incomplete_and_has_no_p_value(shop):
    result = compared(shop, "++", "+!", cases={"c0": {"message": "Other?"}})
    assert (result.code, result.json["p_value"], result.json["difference"]) == (3, None, None)
    assert "no case can be compared" in compare(shop, "--markdown", "change.md").out


def test_a_flip_on_an_identical_reply_is_put_down_to_the_judge(shop, provider):
    judged(shop, provider, [f"Same {n}." for n in range(8)] + ["Fine."])
    shutil.rmtree(shop.root / ".judge/cache")
    provider.answer = lambda seen: Say(verdict("fail"))
    judged(shop, provider, [f"Same {n}." for n in range(8)] + ["Changed."])
    result = compare(shop, "--json").json
    assert (result["verdict"], result["regressed"]) == ("cannot_tell", ["c8"])
    assert [(flip["case"], flip["cause"]) for flip in result["flips"]] == [(f"c{n}", "judge") for n in range(8)]


def test_a_flip_that_comes_with_a_new_date_is_put_down_to_that(shop, provider):
    provider.answer = lambda seen: Say(verdict("fail" if "2031" in seen.prompt else "pass"))
    for day in ("2030-01-01", "2031-01-01"):
        judged(shop, provider, 1, as_of=day)
    result = compare(shop, "--json").json
    assert (result["regressed"], result["flips"][0]["cause"]) == ([], "inputs")
    assert result["changes"]["settings"] == {"as_of": {"a": "2030-01-01", "b": "2031-01-01"}}


def test_a_slower_identical_reply_is_the_agents_doing(shop):
    case = {"id": "a", "message": "Hi", "expect": {"max_latency_ms": 500}}
    for latency, cost in ((100, 0.01), (900, 0.03)):
        shop.golden_set([case], [{"case": "a", "text": "Hi", "latency_ms": latency, "cost_usd": cost}])
        shop.run()
    result = compare(shop, "--json").json
    assert (result["regressed"], result["latency"]["difference_ms"]["value"]) == (["a"], 800)
    assert [result["cost"][side]["agent_usd"] for side in "ab"] == [0.01, 0.03]


def test_an_edited_dimension_is_left_out_and_the_others_are_compared(shop, provider):
    judged(shop, provider, 8, dimensions=("kind", "clear"))
    shop.judged_set(provider, [f"New {n}." for n in range(8)], dimensions=("kind", "clear"))
    shop.write(
        "rubric.yaml", {"dimensions": {"kind": dimension("kind", guidance="Harsher."), "clear": dimension("clear")}}
    )
    provider.answer = lambda seen: Say(verdict("fail" if "Harsher." in seen.prompt else "pass"))
    assert shop.run("--budget", 1).json["cases"]["failed"] == 8
    result = compare(shop, "--json").json
    assert (result["regressed"], list(result["dimensions"]), result["changes"]["rubric"]["edited"]) == (
        [],
        ["clear"],
        ["kind"],
    )


@pytest.mark.parametrize("later", ["checks only", "no budget", "abstains", "other judge", "stopped"])
def test_what_was_not_judged_alike_is_never_blamed_on_the_agent(shop, provider, later):
    provider.answer = by_keyword
    judged(shop, provider, 8)
    word = "vague" if later == "abstains" else "rude"
    shop.judged_set(
        provider, [f"So {word} {n}." for n in range(8)], judge={"max_tokens": 200} if later == "other judge" else {}
    )
    run = shop.run(*{"checks only": (), "no budget": ("--budget", 0)}.get(later, ("--budget", 1)))
    if later == "stopped":
        stop_judge(run, "kind")
    result = compare(shop, "--json").json
    assert (result["verdict"], result["regressed"], result["compared"]) == ("cannot_tell", [], 8)
    assert result["left_out"]["grades"] or result["left_out"]["undecided"]


def test_layers_and_dimensions_are_corrected_together(shop, provider):
    provider.answer = by_keyword
    judged(shop, provider, 6, dimensions=("kind", "clear"))
    judged(shop, provider, [f"So rude {n}." for n in range(6)], dimensions=("kind", "clear"))
    result = compare(shop, "--json").json
    kind = result["dimensions"]["kind"]
    assert (result["verdict"], kind["verdict"]) == ("worse", "cannot_tell")
    assert (kind["p_value"], kind["adjusted_p_value"]) == pytest.approx((1 / 32, 3 / 32))


def test_changed_knowledge_is_named_and_a_new_retrieval_k_is_not_a_regression(shop):
    case = {"id": "a", "message": "Hi", "expect": {"evidence": ["faq"]}}
    for k, text in ((5, "Old."), (1, "New.")):
        shop.write("shop/knowledge/faq.md", text)
        shop.golden_set([case], [{"case": "a", "text": text, "retrieved": ["other", "faq"]}], retrieval_k=k)
        shop.run()
    result = compare(shop, "--json").json
    assert (result["regressed"], result["changes"]["knowledge"]["edited"]) == ([], ["faq"])
    assert result["left_out"]["grades"] == {"evidence": "retrieval_k changed"}


@pytest.mark.parametrize(("before", "after", "lost", "code"), [("+++", "+!!", ["c1", "c2"], 3), ("+!!", "+!+", [], 0)])
def test_an_agent_that_stops_answering_does_not_pass(shop, before, after, lost, code):
    result = compared(shop, before, after)
    assert (result.json["lost"], result.json["regressed"], result.code) == (lost, [], code)
    assert ("B has no reply" in result.err) == bool(lost)
