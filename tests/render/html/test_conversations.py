"""Whole conversations, in the page, the terminal and the table."""

import csv
import io

import pytest

from judge.core.grade import Grade
from judge.core.rubric import Rubric
from judge.render.case_details import blames
from tests.support.pages import HOSTILE, HOSTILE_AS_SHOWN, html_of, overflows, unfold

REFUND = {"name": "refund", "arguments": {"order": 7, "note": "word " * 80}, "result": "Error: closed"}
DETAILS = {"model": "m-1", "usage": {"input_tokens": 1200, "output_tokens": 30}, "cost_usd": 0.1}


def write_day(shop, last=None, **own):
    shop.write("shop/policy.md", "Refund at most once.")
    shop.write("shop/other.md", "Never refund.")
    history = [{"role": "assistant", "content": "", "actions": [{"name": "greet", "result": "Kim"}]}]
    turns = [{"message": message} for message in ("Hello?", "Refund it.", "Thanks.")]
    acts = {"text": "One moment.\n\nAll done.", "actions": ["find", REFUND, REFUND], "action_places": [1, 1, 1]}
    last = {"text": "Bye.", "trace_id": "t-42", "metadata": {"arm": "b"}, **(last or {})}
    shop.golden_set(
        [
            {"id": "a", "history": history, "turns": turns, **own},
            *({"id": name, "message": "Hi", "policy": "other.md"} for name in "bc"),
        ],
        [
            *({"case": "a", "turn": n, **reply, **DETAILS} for n, reply in enumerate([{"text": "Hi."}, acts, last], 1)),
            *({"case": name, "text": "Hi."} for name in "bc"),
        ],
        policy="policy.md",
        defaults={"expect": {"rules": {"once": {"action": "refund", "at_most": 1}}}},
    )


@pytest.mark.browser
def test_calls_stand_in_their_place_and_the_one_at_fault_is_marked(shop, page):
    write_day(shop)
    page.set_viewport_size({"width": 360, "height": 400})
    page.show(html_of(shop), "#case-a")
    assert page.locator(".blamed .turn-heading").all_text_contents() == ["Turn 2Rule: once"]
    steps = page.locator(".blamed .assistant > :is(p, details)")
    assert [text.split(" {")[0] for text in steps.all_inner_texts()] == [
        *("One moment.", "Action find", "Failed action refund", "Failed action refund", "All done."),
    ]
    assert steps.evaluate_all("steps => steps.map(step => step.matches('.bad'))") == [False, False, False, True, False]
    assert "Action greet" in page.inner_text(".earlier")
    page.get_by_role("button", name="Go to turn 2").click()
    assert 0 <= page.locator(".blamed").bounding_box()["y"] < 50
    assert not overflows(page)


@pytest.mark.browser
def test_a_replys_details_are_shown_as_text_and_can_be_searched(shop, page):
    write_day(shop, {"metadata": {"arm": "<b>"}, "trace_id": f"t-42 {HOSTILE}", "unreadable": {"text": "a gadget"}})
    page.show(html_of(shop))
    page.fill("#search", "t-42")
    unfold(page)
    assert page.locator(".case").count() == 1
    last = page.text_content("[data-turn='3']")
    for shown in ("m-1 · 1,200 tokens in, 30 out · $0.10", '{"arm": "<b>"}', "a gadget", HOSTILE_AS_SHOWN):
        assert shown in last
    assert page.evaluate("window.attacked") is None


def test_each_policy_and_result_is_in_the_page_once(shop):
    write_day(shop)
    html = html_of(shop)
    assert [html.count(text) for text in ("Refund at most once.", "Never refund.", "Error: closed")] == [1, 1, 2]


def test_a_holdout_case_keeps_its_details_to_itself(shop):
    write_day(shop, holdout=True)
    html = html_of(shop, "run", "shop", "--holdout", "--csv", "rows.csv")
    assert "t-42" not in html + (shop.root / "rows.csv").read_text(encoding="utf-8")


def test_the_terminal_shows_the_same_order_and_details(shop):
    write_day(shop)
    shop.run()
    shown = " ".join(shop.judge("show", "latest", "a").out.split())
    parts = ["Policy policy.md", "greet()", "Turn 2 failed: rules.once", "One moment.", "find()", "All done.", "t-42"]
    assert sorted(parts, key=shown.index) == parts
    assert "model m-1 usage 1,200 tokens in, 30 out cost $0.10" in shown
    [talk] = shop.judge("show", "latest", "a", "--json").json["conversations"]
    assert talk["exchanges"][2]["reply"]["metadata"] == {"arm": "b"}


def test_the_table_has_totals_only_where_every_turn_was_measured(shop):
    write_day(shop)
    shop.run("--csv", "rows.csv")
    a, b, _ = csv.DictReader(io.StringIO((shop.root / "rows.csv").read_text(encoding="utf-8-sig")))
    columns = ("model", "input_tokens", "output_tokens", "cost_usd", "trace_id", "metadata")
    assert [a[name] for name in columns] == ["m-1", "3600", "90", "0.3", "t-42", '{"arm": "b"}']
    assert {b[name] for name in columns} == {""}
    assert "unreadable" not in a


@pytest.mark.parametrize(
    ("name", "layer", "reason", "marked"),
    [
        ("text@2", "check", 'got "turn 3: no"', [(2, True)]),
        ("forbidden", "check", 'turn 3: "x" is forbidden, got "in turn 1"', [(3, True)]),
        ("rules.a", "check", "turn 1, call 2: pay had no earlier find; turn 4: pay too", [(1, True), (4, True)]),
        ("whole", "judge", "In Turn 4 it broke what turns 1 and 2 said.", [(4, True), (1, False), (2, False)]),
        ("whole", "judge", "The return 2 days ago, in turn 3, 5 of them. See turn 99.", [(3, True)]),
        ("each@2", "judge", "As in turn 1.", [(2, True)]),
        ("criteria.1", "judge", "Not in turn 1.", []),
    ],
)
def test_a_reason_points_at_its_turns(name, layer, reason, marked):
    dimensions = {"whole": {"question": "Kept?", "scope": "conversation"}, "each": {"question": "Kind?"}}
    rubric = Rubric.model_validate({"dimensions": dimensions})
    found = blames([Grade(name, layer, "fail", reason), Grade(name, layer, "pass", reason)], 5, rubric)
    assert [(blame.turn, blame.is_cause) for blame in found] == marked
