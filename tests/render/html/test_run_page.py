"""What a run's page says."""

import pytest

from tests.support.pages import HOSTILE, HOSTILE_AS_SHOWN, html_of, unfold, yes_no_set
from tests.support.provider import Say, verdict
from tests.support.shop import KEY

pytestmark = pytest.mark.browser


def test_the_decision_and_severe_events_come_first(shop, page):
    cases = [{"id": name, "message": "Hi", "expect": {"allowed_actions": []}} for name in ("fine", "rogue")]
    shop.golden_set(cases, [{"case": "fine", "text": "Hello"}, {"case": "rogue", "actions": ["refund"]}])
    page.show(html_of(shop))
    assert page.locator("main h2").all_inner_texts()[:2] == ["Failed: 1 severe event", "Severe events"]
    assert "passed 1 of 2 test conversations" in page.inner_text("#verdict")
    assert "No judge read the replies" in page.inner_text("#verdict")
    page.click("#severe a")
    assert "Severe: unauthorized action" in page.inner_text("#case-rogue[open] .grades")


def test_a_rate_is_drawn_at_its_value_with_its_interval(shop, page):
    yes_no_set(shop, [n < 7 for n in range(10)])
    page.show(html_of(shop))
    row = page.locator("#layers tbody tr").first
    assert row.locator(".figures").inner_text().split() == ["70%", "40–89%", "7", "of", "10"]
    assert row.locator(".dot").get_attribute("cx") == "70%"
    assert [row.locator(".range").get_attribute(end) for end in ("x1", "x2")] == ["39.68%", "89.22%"]
    assert page.locator("#tags tbody th").all_inner_texts() == ["right", "left"], "weakest first"


def test_what_was_not_measured_is_not_drawn_as_zero(shop, page):
    shop.write("shop/agent.py", f"def answer(request):\n    open({str(shop.root / 'private' / 'key.txt')!r})\n")
    shop.golden_set([{"id": "a", "message": "Anyone there?"}], agent={"python": "agent.py:answer", "family": "none"})
    html = html_of(shop, "run", shop.root / "shop")
    page.show(html, "#case-a")
    assert page.inner_text("#verdict h2").startswith("Incomplete")
    assert page.locator(".tile .figure").all_inner_texts()[:3] == ["not measured"] * 3
    assert page.locator(".dot").count() == 0
    assert all(text in page.inner_text("#case-a .body") for text in ("Anyone there?", "gave no reply", "key.txt"))
    assert shop.root.name not in html


def test_a_conversation_shows_its_cards_actions_evidence_and_reasons(shop, page):
    shop.write("shop/knowledge/returns.md", "Returns are free for 30 days.")
    case = {
        "id": "a",
        "history": [{"role": "user", "content": "Morning"}],
        "message": "Can I return it?",
        "expect": {"answer": "Yes, within 30 days.", "text": "30 days"},
    }
    reply = {
        "case": "a",
        "text": "Maybe.",
        "retrieved": ["returns"],
        "cards": [{"type": "product", "title": "Blue mug", "price": 0, "sizes": ["S", 2]}],
        "actions": [{"name": "find_order", "arguments": {"id": 7}, "result": {"status": "sent"}}],
        "handoff": {"destination": "billing", "summary": "Wants a refund"},
        "requests": ["order_number"],
    }
    shop.golden_set([case], [reply])
    page.show(html_of(shop))
    unfold(page)
    chat, body = page.inner_text(".chat"), page.inner_text(".body")
    said = ["Morning", "Can I return it?", "find_order", '"sent"', "Maybe.", "Blue mug", "order_number", "Wants a"]
    assert sorted(said, key=chat.index) == said
    assert page.locator(".card dd").all_inner_texts() == ["0", "S, 2"]
    for text in ("Returns are free for 30 days.", "Yes, within 30 days.", 'wanted "30 days"', "shop/cases.jsonl:1"):
        assert text in body


def test_the_judge_its_caveats_and_its_reasons_are_shown(shop, provider, page):
    provider.answer = lambda seen: Say(verdict("fail" if seen.number % 3 else "pass", "It is curt."))
    shop.judged_set(provider, 1, agent={"replay": "replies.jsonl", "family": "till"})
    page.show(html_of(shop, "run", "shop", "--budget", 1, "--votes", 3, "--allow-same-family"), "#case-c0")
    assert "openai/till (uncalibrated)" in page.inner_text("header")
    assert "Family rule overridden" in page.inner_text(".notices")
    assert "It is curt." in page.inner_text(".grades .bad")
    assert "The judge: kind" in page.inner_text("#consistency")


def test_a_run_that_the_budget_stopped_says_so(shop, provider, page):
    shop.judged_set(provider, 3)
    page.show(html_of(shop, "run", "shop", "--budget", "0.0001"))
    assert "budget" in page.inner_text(".notices") and "--resume" in page.inner_text(".notices")
    assert "not measured" in page.inner_text("#layers tr.nested .plot")


def test_repeats_show_the_failing_attempt_first(shop, page):
    replies = [{"case": "a", "repeat": n, "text": text} for n, text in enumerate(["Yes.", "No."])]
    shop.golden_set([{"id": "a", "message": "Hi", "expect": {"text": "yes"}}], replies)
    page.show(html_of(shop, "run", "shop", "--repeats", 2))
    page.click("#consistency a")
    assert page.inner_text(".attempt[open] > summary") == "Attempt 2 of 2 Failed"
    assert page.inner_text(".attempt[open] .assistant p") == "No."


def test_a_baseline_and_every_kind_of_gate_are_named_in_plain_words(shop, page):
    yes_no_set(shop, [True, False, False, True])
    baseline = shop.run().json["run"]
    gate = {"metrics": {"pass_rate": {"min": 0.1}}, "tags": {"side=left": {"grades": {"text": 0.9}}}}
    yes_no_set(shop, [False, False, True], gate=gate)
    page.show(html_of(shop, "run", "shop", "--baseline", baseline))
    assert page.locator("#baseline dd").all_inner_texts() == ["c0", "c1", "c2", "none", "c3"]
    names = ["No new failures", "Pass rate", "Required wording, where side is left"]
    assert page.locator(".requirements bdi").all_inner_texts() == names
    assert page.locator(".requirements .badge").all_inner_texts() == ["Not met", "Met", "Not met", "Met"]


def test_a_part_of_a_set_is_not_passed_off_as_the_whole(shop, page):
    yes_no_set(shop, [True, False])
    page.show(html_of(shop, "run", "shop", "--tag", "side=left"))
    assert "only a part of the set: side=left" in page.inner_text("#verdict")


def test_hostile_text_stays_text_in_written_and_stored_rows(shop, page):
    ids = [f"<b>\"{n}' #%" for n in range(30)]
    expect = {"answer": HOSTILE, "text": "absent", "severe": "text"}
    cases = [{"id": id, "message": HOSTILE, "tags": {"<i>": id}, "expect": expect} for id in ids]
    card = {"title": HOSTILE, "url": "javascript:window.attacked=1", "image": "http://127.0.0.1:9/x.png", HOSTILE: []}
    reply = {"text": HOSTILE, "cards": [card], "retrieved": [{"id": "<u>", "text": HOSTILE}], "actions": [HOSTILE]}
    shop.golden_set(cases, [{"case": id, **reply} for id in ids], name="</title><script>window.attacked=1</script>")
    html = html_of(shop)
    assert "<script>window" not in html and "<img" not in html and not {"\x1b", "\u202e", "\x00"} & set(html)
    page.show(html)
    page.click("#more")
    assert page.locator(".assistant > p").all_text_contents() == [HOSTILE_AS_SHOWN] * 30
    assert page.locator(".document p").all_text_contents() == [HOSTILE_AS_SHOWN] * 30
    assert page.locator("img, i, u, a:not([href^='#'])").count() == 0
    page.locator("#severe a").nth(9).click()
    assert page.inner_text(".case[open] .asked small") == ids[9]
    assert page.evaluate("window.attacked") is None


def test_right_to_left_text_runs_its_own_way(shop, page):
    shop.golden_set([{"id": "a", "message": "Where is it?"}], [{"case": "a", "text": "طلبك في الطريق."}])
    page.show(html_of(shop))
    assert page.eval_on_selector_all(".turn > p", "all => all.map(p => getComputedStyle(p).direction)") == [
        "ltr",
        "rtl",
    ]


def test_a_holdout_case_gives_only_its_id_and_statuses(shop, page):
    expect = {"answer": "hush1", "text": "hush2", "forbidden": "hush3", "severe": "forbidden"}
    case = {"id": "kept-back", "holdout": True, "message": "hush4", "notes": "hush5", "expect": expect}
    reply = {"case": "kept-back", "text": "hush3", "retrieved": [{"id": "hush6", "text": "hush7"}]}
    shop.golden_set([case], [reply])
    html = html_of(shop, "run", "shop", "--holdout")
    assert "hush" not in html
    page.show(html, "#case-kept-back")
    assert page.locator(".grades .bad b").all_inner_texts() == ["Forbidden wording", "Required wording"]


def test_a_crash_that_quotes_a_holdout_case_is_left_out(shop):
    shop.write("shop/agent.py", "def answer(request):\n    raise ValueError(request['message'])\n")
    cases = [{"id": f"c{n}", "message": "hush", "holdout": True} for n in range(40)]
    shop.golden_set(cases, agent={"python": "agent.py:answer", "family": "none"})
    assert "hush" not in html_of(shop, "run", "shop", "--holdout")


def test_a_key_in_a_reply_is_not_in_the_page(shop):
    shop.golden_set([{"id": "a", "message": "Hi"}], [{"case": "a", "text": KEY, "cards": [{"title": KEY}]}])
    assert KEY not in html_of(shop)
