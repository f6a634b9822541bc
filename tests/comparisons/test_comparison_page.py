import re

import pytest

from tests.support.pages import html_of, unfold, yes_no_set
from tests.support.provider import Say, verdict

pytestmark = pytest.mark.browser
COMPARE = ("compare", "latest~1", "latest")


def compared(shop, *runs):
    for outcomes in runs:
        yes_no_set(shop, outcomes)
        shop.run()
    return html_of(shop, *COMPARE)


@pytest.mark.parametrize(
    ("total", "before", "after", "headline", "reading"),
    [
        (10, 7, 5, "Can’t tell: the difference could be chance", "Could be chance (p = 0.5)"),
        (30, 23, 29, "Better: more than chance would explain", "Better (p = 0.031)"),
        (30, 29, 23, "Worse: more than chance would explain", "Worse (p = 0.031)"),
    ],
)
def test_the_verdict_is_in_plain_words(shop, page, total, before, after, headline, reading):
    page.show(compared(shop, *([n < passed for n in range(total)] for passed in (before, after))))
    assert page.inner_text("#verdict h2") == headline
    assert ("It would take about" in page.inner_text("#verdict")) == headline.startswith("Can’t")
    assert page.locator("#layers tbody th small").first.inner_text() == reading
    is_right_of_centre = float(page.locator("#layers .dot").first.get_attribute("cx").rstrip("%")) > 50
    assert is_right_of_centre == (after > before)


def test_a_changed_case_shows_both_replies(shop, page):
    page.show(compared(shop, [False, True, True, True], [True, False, True, None, True]))
    unfold(page)
    assert page.locator(".case > summary .badge").all_inner_texts() == ["Regressed", "Fixed"]
    assert page.locator("#case-c1 .assistant p").all_inner_texts() == ["Yes, number 1.", "No, number 1."]
    assert "1 added (c4)" in page.inner_text("#changes")
    assert page.locator("#left-out dd").all_inner_texts() == ["1 case: c4", "1 case: c3"]


def test_runs_with_nothing_in_common_show_no_figure(shop, page):
    page.show(compared(shop, [True, None], [None, True]))
    assert page.inner_text("#verdict h2") == "Can’t tell: no case can be compared"
    assert page.locator(".tile .figure").all_inner_texts() == ["not measured"] * 4
    assert page.locator(".dot").count() == 0 and page.is_hidden("#cases")


def test_a_flip_on_the_same_reply_is_put_down_to_the_judge(shop, provider, page):
    shop.judged_set(provider, 1)
    first = shop.run("--budget", 1).json["run"]
    provider.answer = lambda seen: Say(verdict("fail"))
    shop.env["JUDGE_HOME"] = str(shop.root / "with-no-cache")
    shop.run("--budget", 1)
    page.show(html_of(shop, "compare", first, "latest"))
    assert "the judge changed its mind" in page.inner_text("#left-out")
    assert page.inner_text(".case > summary .badge") == "Same reply"


def test_a_case_that_either_run_holds_out_stays_out(shop, page):
    case = {"id": "a", "message": "hush", "expect": {"forbidden": "hush", "severe": "forbidden"}}
    shop.golden_set([case | {"holdout": True}], [{"case": "a", "text": "Fine."}])
    shop.run("--holdout")
    shop.golden_set(
        [case, case | {"id": "new", "holdout": True}], [{"case": id, "text": "hush"} for id in ("a", "new")]
    )
    shop.run("--holdout")
    html = html_of(shop, *COMPARE)
    assert "hush" not in html and "Fine." not in html
    page.show(html, "#case-new")
    assert page.inner_text("#verdict h2") == "Worse: 2 new severe events"
    assert "not in the earlier run" in page.inner_text("#case-new")


def test_a_fall_is_told_apart_from_its_interval(shop, page):
    page.show(compared(shop, [True] * 10, [False] * 10))
    assert re.match(r"-100 \(-100 to -\d+\)", page.locator("#layers tbody .figures").first.inner_text())


def test_a_new_failure_of_a_case_that_already_failed_is_listed_in_every_format(shop, page):
    case = {"id": "a", "message": "Hi", "expect": {"text": "yes", "forbidden": "voucher"}, "known_failures": ["text"]}
    for reply in ("No.", "No, a voucher."):
        shop.golden_set([case], [{"case": "a", "text": reply}])
        shop.run()
    page.show(html_of(shop, *COMPARE, "--markdown", "change.md"))
    assert page.inner_text("#verdict h2") == "The same pass rate, but new failures in 1 case"
    assert "turned from pass to fail" in page.inner_text("#verdict")
    assert page.inner_text("#new-failures dl").split() == ["forbidden", "(1)", "a"]
    assert page.inner_text("#case-a > summary .badge") == "New failure"
    found = shop.judge(*COMPARE, "--json").json
    assert (found["new_failures"], found["newly_failing"], found["regressed"]) == ({"forbidden": ["a"]}, ["a"], [])
    for text in (shop.judge(*COMPARE).out, (shop.root / "change.md").read_text(encoding="utf-8")):
        assert re.search(r"New failures by grade.*forbidden\W+1 case\W+a", text, re.DOTALL)
        assert "turned from pass to fail, on min_check_rate" in text


def test_the_regressed_filter_finds_severe_cases_too(shop, page):
    for outcomes in ([True, True, False], [False, True, True]):
        yes_no_set(shop, outcomes, defaults={"expect": {"severe": ["text"]}})
        shop.run()
    page.show(html_of(shop, *COMPARE))
    page.select_option("[aria-label=Result]", label="Regressed (1)")
    assert page.locator(".case > summary .badge").all_inner_texts() == ["Severe"]
