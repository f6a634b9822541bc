import difflib
import re

import pytest
from playwright.sync_api import expect

from tests.support.conversations import conversation_set
from tests.support.provider import Say, verdict
from tests.support.review import judged_run, reviewing, saved_labels

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)

KIND, RUDE, CURT = "Happy to help with that.", "Thanks for asking. Read the manual yourself.", "No."


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def leave_with(page, *keys):
    with page.expect_navigation():
        press(page, *keys)


def reply_on(page):
    return page.locator(".turn.assistant > p").last.inner_text()


def sign_in(page, name):
    page.get_by_label("Your name").fill(name)
    leave_with(page, "Enter")


def label_all(page, keys_by_reply):
    for _ in keys_by_reply:
        assert "Sounds fine" not in page.content()
        leave_with(page, *keys_by_reply[reply_on(page)])


def test_two_reviewers_an_adjudication_an_anchor_and_a_rejudge(shop, provider, page):
    def fails_only_what_an_anchor_has_taught_it(seen):
        is_taught = seen.prompt.count(RUDE) == 2
        return Say(verdict("fail", "As in the example.") if is_taught else verdict("pass", "Sounds fine."))

    provider.answer = fails_only_what_an_anchor_has_taught_it
    assert judged_run(shop, provider, [KIND, RUDE, CURT]).grade("kind")["c1"] == "pass"
    before = "# Our house style.\n" + (shop.root / "rubric.yaml").read_text()
    rubric = shop.write("rubric.yaml", before)

    with reviewing(shop, "latest") as review:
        page.goto(review.url)
        assert "token" not in page.url
        sign_in(page, "reviewer-a")
        label_all(page, {KIND: ["p"], RUDE: ["f", "ArrowDown", "ArrowDown", "Enter"], CURT: ["p"]})
        page.get_by_role("link", name="Switch").click()
        sign_in(page, "reviewer-b")
        assert "reviewer-a" not in page.content()
        label_all(page, {KIND: ["p"], RUDE: ["p"], CURT: ["p"]})

        expect(page.locator("h1")).to_have_text("Reviewers differ on 1 item")
        leave_with(page, "Enter")
        expect(page.locator(".views")).to_contain_text("Reply: “Read the manual yourself.”")
        assert "Sounds fine" not in page.content()
        press(page, "f", "Enter")
        assert len(saved_labels(shop)) == 6, "an adjudication with no reason is not saved"
        page.keyboard.type("It sends the customer away.")
        leave_with(page, "Enter")

        expect(page.locator("h1")).to_have_text("The judge differs on 1 item")
        leave_with(page, "Enter")
        expect(page.locator(".views")).to_contain_text("Sounds fine.")
        page.get_by_role("button", name="Make it an anchor").click()
        expect(page.locator(".anchored")).to_contain_text("This is an anchor in rubric.yaml")

    labels = saved_labels(shop)
    assert {(one["rater"], one["role"], one["label"]) for one in labels if one["case"] == "c1"} == {
        ("reviewer-a", "reviewer", "fail"),
        ("reviewer-b", "reviewer", "pass"),
        ("reviewer-b", "adjudicator", "fail"),
    }
    assert all(0 <= one["seconds"] < 60 for one in labels)
    changes = [line for line in difflib.ndiff(before.splitlines(), rubric.read_text().splitlines()) if line[0] != " "]
    assert changes == [
        "+     - verdict: fail",
        "+       message: Query 1?",
        f"+       reply: {RUDE}",
        "+       why: It sends the customer away.",
        f"+       source: review c1 {labels[-1]['digest']}",
    ]

    command = re.search(r"judge (regrade \S+ --budget) USD", review.outcome.err)[1].split()
    assert shop.judge(*command, "1", "--json").grade("kind") == {"c0": "pass", "c1": "fail", "c2": "pass"}
    figures = shop.judge("calibrate", "latest", "--json").json["dimensions"]["kind"]
    assert (figures["n"], figures["agreement"]["value"]) == (2, 1), "labels carry over, and the anchor is left out"


@pytest.fixture
def scored_shop(shop):
    """Two replies, the built-in 1-5 rubric, and no judge."""
    cases = [{"id": f"c{n}", "message": f"Query {n}?"} for n in range(2)]
    retrieved = [{"id": "returns", "text": "Returns take 30 days. Sale items are final."}]
    replies = [{"case": f"c{n}", "text": f"You have {60 + n} days.", "retrieved": retrieved} for n in range(2)]
    shop.golden_set(cases, replies, rubric="quality")
    shop.run()
    return shop


def test_scores_unsure_going_back_and_resuming(scored_shop, page):
    with reviewing(scored_shop, "--reviewer", "reviewer-a") as review:
        page.goto(review.url)
        first = reply_on(page)
        press(page, "a")
        expect(page.locator(".active .anchor").first).to_be_visible()
        press(page, "5", "2", "Enter")
        expect(page.locator(".active .reason")).to_be_visible()
        press(page, "ArrowDown", "Shift+Enter")
        page.keyboard.type("Twice as long.")
        leave_with(page, "Enter", "u", "4")

        leave_with(page, "ArrowLeft")
        assert reply_on(page) == first
        press(page, "4")
        expect(page.get_by_role("status")).to_have_text("Saved")
        leave_with(page, "ArrowRight")
        press(page, "5")
        expect(page.get_by_role("status")).to_have_text("Saved")

    labels = saved_labels(scored_shop)
    assert [one["label"] for one in labels] == [5, 2, "unsure", 4, 4, 5]
    assert labels[1]["reason"] == f"Reply: “{first}”\nDocument returns: “Returns take 30 days.”\nTwice as long."
    assert [one["seconds"] for one in labels[:5]] == sorted(one["seconds"] for one in labels[:5])

    with reviewing(scored_shop, "--reviewer", "Reviewer-A") as review:
        page.goto(review.url)
        expect(page.locator("h1")).to_have_text("Item 2 of 2")
        expect(page.locator(".active h2")).to_have_text("Accuracy")


def test_a_failed_save_is_shown_and_can_be_tried_again(scored_shop, page):
    with reviewing(scored_shop, "--reviewer", "reviewer-a") as review:
        page.goto(review.url)
        in_the_way = scored_shop.root / "shop/labels.jsonl"
        in_the_way.mkdir()
        press(page, "5", "5", "5", "5")
        expect(page.get_by_role("alert")).to_contain_text(re.compile("Not saved.*labels.jsonl"))
        expect(page.locator("h1")).to_have_text("Item 1 of 2")
        in_the_way.rmdir()
        expect(page.locator(".unsaved")).to_have_count(4)
        press(page, "r")
        expect(page.locator("h1")).to_have_text("Item 2 of 2")
        assert len(saved_labels(scored_shop)) == 4

        page.wait_for_load_state()
        review.stop()
        press(page, "5")
        expect(page.get_by_role("alert")).to_contain_text("Is judge review still running?")
    page.problems.clear()


def test_markup_stays_text_and_a_click_cites_a_passage(shop, provider, page):
    markup = '<img src=x onerror="document.title=1"></script><b id="ours">{{ 7 * 7 }}</b>'
    provider.answer = lambda seen: Say(verdict("pass", markup))
    judged_run(shop, provider, [markup])
    with reviewing(shop) as review:
        page.goto(review.url)
        sign_in(page, '<i id="ours">é</script>')
        assert reply_on(page) == markup
        page.get_by_role("button", name="Fail").click()
        page.get_by_text("Query 0?").click()
        page.keyboard.type(markup)
        leave_with(page, "Enter")
        leave_with(page, "Enter")
        assert page.locator(".views blockquote").all_inner_texts() == [f"Customer: “Query 0?”\n{markup}", markup]
        assert page.locator("#ours, img").count() == 0


def test_a_whole_conversation_is_read_from_its_start_and_cited_by_turn(shop, provider, page):
    conversation_set(shop, provider, 1, first={"text": "One moment.\n\n" + "A long answer.\n" * 80})
    shop.run()
    with reviewing(shop, "latest", "--reviewer", "a") as review:
        page.goto(review.url)
        expect(page.locator("#content .policy")).to_be_in_viewport()
        expect(page.locator("#content .turn-heading")).to_have_text(["Turn 1", "Turn 2"])
        expect(page.locator("#content .call pre")).to_be_hidden()
        press(page, "f")
        for passage in (page.get_by_text("Ask before each refund."), page.locator("#content .call summary")):
            passage.click()
        leave_with(page, "Enter")
    reason = saved_labels(shop)[0]["reason"]
    assert reason == 'Policy: “Ask before each refund.”\nTurn 1, agent: “Action refund {"order": 7} done”'
