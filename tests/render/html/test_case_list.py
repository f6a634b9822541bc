"""Finding and reading cases."""

import pytest

from tests.support.pages import html_of, yes_no_set

pytestmark = pytest.mark.browser


def ids(page):
    return page.locator(".asked small").all_inner_texts()


def test_failures_come_first_and_the_rest_on_demand(shop, page):
    yes_no_set(shop, [n != 140 for n in range(150)])
    page.show(html_of(shop))
    assert (ids(page)[:2], page.inner_text("#count")) == (["c140", "c0"], "Showing 25 of 150 cases")
    page.click("#more")
    page.click("#more")
    assert len(set(ids(page))) == 150
    assert page.is_hidden("#more")


def test_search_and_filters_reach_cases_that_are_not_yet_shown(shop, page):
    yes_no_set(shop, [n not in (3, 4) for n in range(100)])
    page.show(html_of(shop))
    page.fill("#search", "NÚMBER 87")
    assert (ids(page), page.inner_text("#count")) == (["c87"], "Showing 1 of 1 matching case, out of 100")
    page.click(".case > summary")
    assert "2 checks passed" in page.inner_text(".grades")
    page.fill("#search", "")
    page.get_by_label("Result", exact=True).select_option(label="Failed (2)")
    assert ids(page) == ["c3", "c4"]
    page.get_by_label("Tag", exact=True).select_option(label="side: left (50)")
    assert ids(page) == ["c4"]
    page.fill("#search", "(.*")
    assert page.inner_text("#count") == "No case matches."


def test_an_address_opens_a_case_however_far_down_it_is(shop, page):
    yes_no_set(shop, [True] * 100)
    page.show(html_of(shop), "#case-c99")
    assert "Yes, number 99." in page.inner_text(".case[open]")


def test_the_list_works_by_keyboard_with_visible_focus(shop, page):
    yes_no_set(shop, [True] * 30)
    page.show(html_of(shop))
    page.keyboard.press("/")
    page.keyboard.type("query")
    for key in ("Tab", "Tab", "Tab", *"j" * 26, "k", "Enter"):
        page.keyboard.press(key)
    assert page.input_value("#search") == "query"
    assert page.get_attribute(".case[open]", "id") == "case-c25"
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"


def test_the_worst_cases_can_be_read_without_scripts(shop, browser):
    yes_no_set(shop, [n != 29 for n in range(30)])
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.set_content(html_of(shop))
        page.locator(".case > summary").first.click()
        assert all(text in page.inner_text(".case[open]") for text in ("No, number 29.", 'wanted "yes"'))
        assert page.is_hidden("#search")


def test_a_large_run_stores_a_document_once_and_draws_few_rows(shop, page):
    shop.write("shop/knowledge/policy.md", "The one and only policy. " + "More of it. " * 400)
    cases = [{"id": f"c{n}", "message": f"Query {n}?", "tags": {"ticket": f"t{n}"}} for n in range(2000)]
    shop.golden_set(cases, [{"case": f"c{n}", "text": f"Reply {n}.", "retrieved": ["policy"]} for n in range(2000)])
    html = html_of(shop)
    assert html.count("The one and only policy.") == 1
    assert "Reply 1999." in html and len(html) < 2000 * 1500
    page.show(html)
    assert page.locator("*").count() < 3000
    page.fill("#search", "t1999")
    assert page.text_content(".document p").startswith("The one and only policy.")


def test_a_list_that_is_cut_short_says_so(shop, page, monkeypatch):
    monkeypatch.setattr("judge.render.html.run_page.MOST_CASES", 2)
    yes_no_set(shop, [True, True, False])
    page.show(html_of(shop))
    assert ids(page) == ["c2", "c0"]
    assert "the worst 2 of the 3 cases" in page.inner_text("#cases")


def test_the_longest_badge_keeps_clear_of_the_message(shop, page):
    case = {"id": "a", "message": "Hi", "known_failures": ["text"], "expect": {"text": "Bye"}}
    shop.golden_set([case], [{"case": "a", "text": "Hello."}])
    page.show(html_of(shop, "run", "shop"))
    badge, message = (page.locator(f".case > summary > .{name}").bounding_box() for name in ("badge", "asked"))
    assert message["x"] - badge["x"] - badge["width"] >= 10
