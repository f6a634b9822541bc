import pytest

from tests.support.outcomes import spelled_run
from tests.support.pages import HOSTILE, html_of, overflows, unfold


def contest(shop, **outcomes):
    for label, marks in outcomes.items():
        spelled_run(shop, marks, "--label", label)
    return shop.judge("compare", *outcomes, "--json")


def fixed(count):
    return "+" * count + "-" * (20 - count)


def test_what_passes_for_one_comparison_does_not_for_two(shop):
    found = contest(shop, a=fixed(0), b=fixed(6), c=fixed(0))
    assert shop.judge("compare", "a", "b", "--json").json["verdict"] == "better"
    first = found.json["comparisons"][0]
    assert (first["p_value"], first["adjusted_p_value"], first["verdict"]) == (1 / 32, 1 / 16, "cannot_tell")
    assert (found.json["winner"], found.code) == (None, 0)


@pytest.mark.parametrize(
    ("counts", "winner", "code"),
    [((0, 12, 1), "b", 0), ((0, 12, 11), None, 0), ((20, 5, 6), "a", 1), ((20, 5, 19), None, 1)],
)
def test_a_winner_beats_every_other_run(shop, counts, winner, code):
    found = contest(shop, **dict(zip("abc", map(fixed, counts), strict=True)))
    assert (found.json["winner"], found.code) == (winner, code)
    assert ("is the best" in shop.judge("compare", "a", "b", "c").out) == bool(winner)


def test_a_run_that_lost_replies_wins_nothing_and_rates_are_over_shared_cases(shop):
    found = contest(shop, a=fixed(0), b="+" * 15 + "!" * 5, c=fixed(0))
    assert (found.json["winner"], found.code, found.json["shared_cases"]) == (None, 3, 15)
    assert [run["pass_rate"]["rate"]["n"] for run in found.json["runs"]] == [15] * 3


@pytest.mark.browser
def test_the_grid_shows_replies_side_by_side_and_filters_where_they_differ(shop, page):
    cases = [{"id": f"c{n}", "message": "Well?", "expect": {"text": "yes"}, "holdout": n == 3} for n in range(4)]
    said = {
        "a": ["Yes.", "Yes.", "Yes.", "zebra"],
        "b": ["Yes.", "Oh yes.", HOSTILE, "zebra"],
        "c": ["Yes."] * 3 + ["zebra"],
    }
    for number, (label, texts) in enumerate(said.items(), 1):
        timed = {"latency_ms": 100 * number, **({"cost_usd": 0.001 * number} if label != "c" else {})}
        shop.golden_set(cases, [{"case": f"c{n}", "text": text, **timed} for n, text in enumerate(texts)])
        shop.run("--label", label, "--holdout")
    html = html_of(shop, "compare", "a", "b", "c", "--markdown", "grid.md")
    page.show(html)
    markdown = (shop.root / "grid.md").read_text(encoding="utf-8")
    assert "zebra" not in html + markdown and "| c2 | ✅ | ❌ text | ✅ |" in markdown
    assert page.locator("#case-c1 .said").all_inner_texts() == ["Yes.", "Oh yes.", "Yes."]
    assert [plot.locator(".dot").count() for plot in page.locator("figure").all()] == [2, 3]
    assert "c: not measured" in page.locator("figure").first.inner_text()
    for option, ids in (("Replies differ (2)", ["c2", "c1"]), ("Results differ (1)", ["c2"])):
        page.select_option("[aria-label=Result]", label=option)
        assert page.locator(".asked small").all_inner_texts() == ids
    unfold(page)
    assert len({column.bounding_box()["y"] for column in page.locator(".abreast > div").all()}) == 1
    page.set_viewport_size({"width": 360, "height": 700})
    assert not overflows(page) and page.evaluate("window.attacked") is None
