"""The scorecard's page, and the example that the docs show."""

import re
import shutil

import pytest

from tests.support.shop import REPOSITORY
from tests.support.tickets import HOLDING, answered, scored, ship

HOSTILE = "<img src=x onerror=alert(1)> [red]\x1b[31m"


@pytest.fixture
def example(shop):
    for name in ("examples/tickets", "goldensets/ecommerce-v3"):
        shutil.copytree(REPOSITORY / name, shop.root / name)
    return shop


def opened(shop, page):
    page.show((shop.root / "card.html").read_text(encoding="utf-8"))
    return page


def sheets(page, paper):
    return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper)))


def test_the_example_goes_from_export_to_scorecard(example):
    assert example.judge("shadow", "examples/tickets/export.csv", "--concurrency", "1").code == 0
    result = example.judge("ship", "examples/tickets/export.csv")
    assert result.code == 3 and "shadow mode" in result.out and "CAN'T DECIDE YET" in result.out
    assert re.search(r"Resolution .* inferred .* incomplete", result.out)


@pytest.mark.browser
def test_the_page_leads_with_the_decision_and_prints_on_one_sheet(example, page):
    assert (
        example.judge("ship", "examples/tickets/scored.csv", "--as-of", "2026-09-09", "--html", "card.html").code == 1
    )
    opened(example, page)
    assert page.inner_text("#verdict h2") == "Don't ship"
    assert (page.locator("#numbers tbody tr").count(), page.locator("#weeks svg").count()) == (6, 4)
    assert "archive/shipping-2025" in page.inner_text("#offenders") and "129 of 133" in page.inner_text("#retrieval")
    assert (sheets(page, "A4"), sheets(page, "Letter")) == (1, 1)
    with (example.root / "examples/tickets/ship.yaml").open("a", encoding="utf-8") as settings:
        settings.write("  topic=hats: {gates: {escalation: 0.2}}\n  topic=returns: {gates: {resolution: 0.95}}\n")
    example.judge("ship", "examples/tickets/scored.csv", "--since", "2026-08-04", "--strict", "--html", "card.html")
    assert (opened(example, page).locator(".notices li").count(), sheets(page, "Letter")) == (2, 1)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.browser
def test_a_bad_agent_with_hostile_text_stays_inert_and_on_one_sheet(shop, page):
    def change(n):
        reply = HOLDING if n % 3 else HOSTILE * 9
        return {
            "ticket_id": f"<b>{n}",
            "agent_reply": reply,
            "wrong_and_confident": n % 3 == 0,
            "created_at": f"2026-05-{n % 28 + 1:02}",
        }

    ship(shop, scored(change=change), "--html", "card.html")
    opened(shop, page)
    assert (page.locator("img").count(), page.locator("#offenders tr").count(), sheets(page, "Letter")) == (0, 34, 1)
    assert "\x1b" not in shop.judge("ship", "tickets.jsonl").out


@pytest.mark.browser
def test_a_baseline_has_no_gates_and_names_what_was_not_measured(shop, page):
    ship(shop, answered(), "--humans-only", "--html", "card.html")
    numbers = opened(shop, page).inner_text("#numbers")
    assert "Agent" not in numbers and "Gate" not in numbers and "not measured" in numbers and "5 min" in numbers
