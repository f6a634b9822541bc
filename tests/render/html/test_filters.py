import json

import pytest

from tests.support.outcomes import by_keyword, spelled_set
from tests.support.pages import html_of, yes_no_set

pytestmark = pytest.mark.browser


def listed(page):
    return page.locator(".case .asked small").all_inner_texts()


def options(page, menu):
    return page.locator(f"[aria-label={menu}] option").all_inner_texts()[1:]


def test_filters_still_apply_after_back(shop, page):
    yes_no_set(shop, [True, False, True, False])
    page.show(html_of(shop))
    page.select_option("[aria-label=Result]", label="Failed (2)")
    page.fill("#search", "number 3")
    page.goto(shop.write("elsewhere.html", "Hi").as_uri())
    page.go_back()
    page.wait_for_function("() => document.querySelectorAll('.case').length === 1", timeout=5000)
    assert (page.input_value("#search"), listed(page)) == ("number 3", ["c3"])


@pytest.mark.parametrize(
    ("gate", "culprits"),
    [
        ({}, ["c1", "c2"]),
        ({"min_check_rate": 0, "tags": {"risk=high": {"min_check_rate": 1}}}, ["c2"]),
        ({"min_check_rate": 0, "grades": {"max_words": 1}}, ["c1"]),
    ],
)
def test_a_filter_isolates_the_cases_that_failed_the_run(shop, page, gate, culprits):
    cases = {"c1": {"expect": {"max_words": 0}}, "c2": {"tags": {"risk": "high"}}, "c3": {"known_failures": ["text"]}}
    spelled_set(shop, "+---", cases, gate=gate)
    page.show(html_of(shop))
    page.select_option("[aria-label=Result]", label=f"Failed the run ({len(culprits)})")
    assert listed(page) == culprits


def test_the_counts_of_a_page_agree(shop, provider, page):
    provider.answer = by_keyword
    shop.judged_set(provider, ["So rude.", "So vague.", "Just vague.", "A vague voucher.", "Fine."])
    cases = [{"id": f"c{n}", "message": "Well?", "expect": {"forbidden": "voucher"}} for n in range(5)]
    cases[3]["known_failures"] = ["forbidden"]
    shop.write("shop/cases.jsonl", "\n".join(map(json.dumps, cases)))
    page.show(html_of(shop, "run", "shop", "--budget", 1))
    assert "For 2 there is no clear result" in page.inner_text("#verdict")
    assert "which makes 3 with one" in page.inner_text("#verdict")
    assert "3 undecided" in page.inner_text("#requirements")
    assert {"Incomplete (2)", "Any grade undecided (3)"} <= set(options(page, "Result"))
    for row in page.locator("#common div").all():
        name, count = row.inner_text().splitlines()
        assert f"{name} ({count.split()[0]})" in options(page, "Problem")
    assert any(option.endswith(": undecided (3)") for option in options(page, "Problem"))
