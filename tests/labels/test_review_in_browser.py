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


@pytest.fixture(autouse=True)
def slow_reader(page, request):
    """The page's calendar runs fast, so that a test's keys are not taken for double taps."""
    if "double_tap" not in request.node.name:
        page.context.add_init_script("{ const now = Date.now; Date.now = () => now() * 1000; }")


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

        leave_with(page, "l")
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
    page.close()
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
        leave_with(page, "l")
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


@pytest.fixture
def three_questions(shop, provider):
    """Two replies that the judge passes on each of three dimensions."""
    provider.answer = lambda seen: Say(verdict("pass", "Sounds fine."))
    judged_run(shop, provider, [KIND, RUDE], dimensions=("kind", "clear", "short"))
    return shop


@pytest.fixture
def one_question(shop, provider):
    provider.answer = lambda seen: Say(verdict("pass", "Sounds fine."))
    judged_run(shop, provider, [KIND, RUDE])
    return shop


def answers(shop):
    return [(one["dimension"], one["label"], one.get("reason")) for one in saved_labels(shop)]


def write(page, key, note):
    press(page, key)
    page.keyboard.type(note)


def expect_saved(page):
    expect(page.get_by_role("status")).to_have_text("Saved")


def test_a_second_tab_asks_before_it_replaces_a_label(three_questions, page):
    with reviewing(three_questions, "--reviewer", "a") as review:
        tabs = [page, page.context.new_page(), page.context.new_page()]
        for tab in tabs:
            tab.goto(review.url)
        write(page, "f", "Curt.")
        press(page, "Enter")
        expect_saved(page)

        press(tabs[1], "p")
        expect(tabs[1].get_by_role("dialog")).to_contain_text(
            re.compile(r"Saved by a\s*Fail\s*Curt.*Yours.*Pass", re.S)
        )
        press(tabs[1], "p", "Enter")
        expect(tabs[1].get_by_role("status")).to_have_text("The saved answer was kept.")
        expect(tabs[1].locator(".answer").first).to_have_text("Fail")
        assert answers(three_questions) == [("kind", "fail", "Curt.")]

        press(tabs[2], "u")
        tabs[2].get_by_role("button", name="Replace it with mine").click()
        expect_saved(tabs[2])
    assert answers(three_questions) == [("kind", "fail", "Curt."), ("kind", "unsure", None)]


def test_a_ruling_shows_its_author_and_is_not_replaced_unasked(one_question, page):
    with reviewing(one_question) as review:
        first, second = review.visitor("reviewer-a"), review.visitor("reviewer-b")
        key = first.key_of(RUDE)
        first.answer(key, "fail", "Curt.")
        second.answer(key, "pass")
        second.post("/lock")
        page.goto(review.url)
        sign_in(page, "reviewer-b")
        page.get_by_role("link", name="Adjudicate").click()
        expect(page.locator(".views")).to_contain_text("Curt.")
        page.wait_for_load_state()
        first.answer(key, "fail", "It sends them away.", view="adjudication")
        write(page, "p", "Good enough.")
        press(page, "Enter")
        expect(page.get_by_role("dialog")).to_contain_text("Saved by reviewer-a")
        press(page, "Escape")
        expect(page.locator(".author")).to_have_text("Ruled by reviewer-a")
        page.reload()
        expect(page.locator(".author")).to_have_text("Ruled by reviewer-a")
    assert answers(one_question)[2:] == [("kind", "fail", "It sends them away.")]
    page.problems.clear()


def test_unsaved_answers_outlast_a_restart_and_a_reload(three_questions, page):
    page.on("dialog", lambda dialog: dialog.accept())
    with reviewing(three_questions) as review:
        page.goto(review.url)
        sign_in(page, "reviewer-a")
    press(page, "p", "u")
    expect(page.get_by_role("alert")).to_contain_text("Your answers are kept")
    with reviewing(three_questions) as again:
        assert again.url == review.url
        expect_saved(page)
    assert [one[1] for one in answers(three_questions)] == ["pass", "unsure"]

    item = page.url
    press(page, "p")
    page.goto("about:blank")
    with reviewing(three_questions):
        page.goto(item)
        expect(page.locator("h1")).to_have_text("Item 2 of 2")
        page.wait_for_load_state()

    press(page, "u")
    page.goto("about:blank")
    with reviewing(three_questions), page.expect_response(lambda response: response.request.method == "POST"):
        page.goto(item)
    assert [one[1] for one in answers(three_questions)] == ["pass", "unsure", "pass", "unsure"]
    page.problems.clear()


def test_a_double_tap_answers_one_question(shop, provider, page):
    judged_run(shop, provider, 2, dimensions=("kind", "clear"))
    with reviewing(shop, "--reviewer", "a") as review:
        page.clock.set_fixed_time(1000)
        page.goto(review.url)
        for _ in range(2):
            page.get_by_role("button", name="Pass", exact=True).click()
        expect(page.get_by_role("status")).to_contain_text("too quick")
        expect(page.locator(".answer .badge")).to_have_count(1)
        page.clock.set_fixed_time(1001)
        leave_with(page, "p")
        press(page, "p")
        expect(page.get_by_role("status")).to_contain_text("too quick")
    assert len(saved_labels(shop)) == 2, "a second tap does not reach the next item either"


def test_a_fail_is_never_lost_half_written_or_by_choosing_it_again(three_questions, page):
    with reviewing(three_questions, "--reviewer", "a") as review:
        page.goto(review.url)
        write(page, "f", "Curt")
        page.get_by_text("Query").click()
        cited = page.locator(".active .quotes li").inner_text()
        page.get_by_role("link", name="Next").click()
        expect(page.get_by_role("status")).to_have_text("Save or cancel this answer first.")
        page.reload()
        expect(page.locator("h1")).to_have_text("Item 1 of 2")
        press(page, ",", "Enter")
        expect_saved(page)

        press(page, "k")
        write(page, "f", " and cold.")
        press(page, "Enter")
        expect_saved(page)
        press(page, "k", "f")
        page.get_by_role("button", name="Remove this passage").click()
        press(page, "Enter")
        expect_saved(page)

        press(page, "f", "Escape")
        leave_with(page, "ArrowRight")
    assert [one[2] for one in answers(three_questions)] == [
        f"{cited}\nCurt,",
        f"{cited}\nCurt, and cold.",
        "Curt, and cold.",
    ]


def test_nothing_of_others_shows_before_a_lock_that_is_announced_and_lasts(one_question, page):
    def giveaways():
        page.goto(review.url)
        return page.locator("header").inner_text(), page.locator("h1").inner_text()

    with reviewing(one_question, "--reviewer", "a") as review:
        page.goto(review.url)
        label_all(page, {KIND: ["p"], RUDE: ["p"]})
        before = giveaways()
        leave_with(page, "ArrowLeft")
        item = page.url
        write(page, "f", "Curt.")
        press(page, "Enter")
        expect_saved(page)
        assert giveaways() == before
        expect(page.locator(".notices.warn:visible")).to_contain_text("After that you can’t change them")
        leave_with(page, "l")
        expect(page.get_by_role("navigation")).to_contain_text("Disagreements 1")
    with reviewing(one_question, "--reviewer", "A"):
        page.goto(item)
        expect(page.locator(".active")).to_contain_text("You have locked your labels")
        expect(page.locator(".choice")).to_have_count(0)


def test_an_answer_that_is_refused_can_be_discarded(one_question, page):
    with reviewing(one_question) as review:
        page.goto(review.url)
        sign_in(page, "a")
        label_all(page, {KIND: ["p"], RUDE: ["p"]})
        leave_with(page, "ArrowLeft")
        review.visitor("a").post("/lock")
        press(page, "u")
        expect(page.get_by_role("alert")).to_contain_text("You have locked your labels")
        with page.expect_navigation():
            page.get_by_role("button", name="Discard").click()
        expect(page.locator(".answer")).to_have_text("Pass")
    page.problems.clear()


def test_disagreements_show_which_are_dealt_with(one_question, page):
    with reviewing(one_question, "--reviewer", "a") as review:
        page.goto(review.url)
        label_all(page, dict.fromkeys((KIND, RUDE), ("f", "ArrowDown", "Enter")))
        for key in ("l", "Enter", "l"):
            leave_with(page, key)
        expect(page.locator(".answer")).to_have_text("Left as it is")
        expect(page.locator(".steps .done")).to_have_count(1)
        expect(page.get_by_role("navigation")).to_contain_text("Disagreements 1")
        for key in ("ArrowRight", "n"):
            leave_with(page, key)
        expect(page.locator(".steps .done")).to_have_count(2)
        leave_with(page, "ArrowRight")
        expect(page.locator(".welcome")).to_contain_text("every disagreement with the judge is dealt with")


def test_on_a_phone_an_item_opens_at_the_customers_message_with_buttons_for_fingers(scored_shop, page):
    page.set_viewport_size({"width": 340, "height": 600})
    with reviewing(scored_shop, "--reviewer", "a") as review:
        page.goto(review.url)
        expect(page.locator("#content .turn.user")).to_be_in_viewport(ratio=1)
        boxes = [one.bounding_box() for one in page.locator(":is(.choice, .button, .tabs a):visible").all()]
        assert len(boxes) > 6
        assert min(min(box["width"], box["height"]) for box in boxes) >= 44
        assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_one_key_passes_the_remaining_questions_once_the_item_has_been_read(shop, provider, page):
    judged_run(shop, provider, ["A long answer.\n" * 80], dimensions=("kind", "clear", "short"))
    with reviewing(shop, "--reviewer", "a") as review:
        page.goto(review.url)
        press(page, "u")
        page.wait_for_timeout(2300)
        press(page, "y")
        expect(page.get_by_role("status")).to_have_text("Read to the end first.")
        expect(page.get_by_text("Is it short?").first).to_be_visible()
        page.locator("#content .passage").last.scroll_into_view_if_needed()
        expect(page.get_by_role("button", name="Pass the remaining 2")).to_be_enabled()
        leave_with(page, "y")
    assert [one[1] for one in answers(shop)] == ["unsure", "pass", "pass"]
