import pytest

from judge.core.expect import CHECK_NAMES
from tests.support.checking import grades_of, make_case, statuses

MUG = {"title": "Mug", "price": 9}
REFUND = {"name": "refund", "arguments": {"order": 1001}}
PRICED = {"required": ["title"], "properties": {"price": {"type": "number"}}}

# The key, what it wants, a reply that passes, one that fails, and why.
EXPECTATIONS = [
    ("text", ["30 days", "label"], "30 days, by label", "A label.", 'wanted "30 days", got "A label."'),
    ("text", "mug", "A mug.", {"cards": [MUG]}, 'wanted "mug", got no text'),
    ("forbidden", "free", "No.", "It is FREE.", '"free" is forbidden, got "It is FREE."'),
    ("forbidden", "sale", {"cards": [{"sale": 1}]}, {"cards": [MUG, {"tags": [{"label": "Sale"}]}]}, "card 2 (label)"),
    ("forbidden", "voucher", "No.", "Well. " * 99 + "A voucher.", "A voucher."),
    ("max_words", 2, "One two", "One two three", "3 words, 1 over the limit of 2"),
    ("max_list_items", 0, "None.", "- one", "1 list item, 1 over the limit of 0"),
    ("cards", 0, {"text": "No."}, {"cards": [MUG]}, "wanted 0 cards, got 1: Mug"),
    ("cards", {"min": 1, "max": 3}, {"cards": [MUG] * 3}, {"text": "No."}, "wanted 1 to 3 cards, got 0"),
    ("card_schema", PRICED, {"cards": [MUG]}, {"cards": [MUG | {"price": "9"}]}, "at price: '9' is not of type"),
    ("language", "en-GB", "It ships today.", "Es wird heute verschickt.", "wanted en-GB, got de"),
    ("evidence", ["a", "b"], {"retrieved": [*"xyzwb"]}, {"retrieved": [*"xyzwvb"]}, "it came at rank 6"),
    ("evidence", "a", {"retrieved": "a"}, {"text": "No."}, "wanted a in the first 5, got none"),
    ("handoff", True, {"handoff": True}, {"text": "No."}, "wanted a handoff, got none"),
    ("handoff", False, {"text": "Hi."}, {"handoff": "sales"}, "wanted no handoff, got one to sales"),
    ("handoff", "billing", {"handoff": "Billing"}, {"handoff": True}, "to billing, got one with no destination"),
    ("handoff_turn", {"min": 1, "max": 1}, {"handoff": True}, {"text": "No."}, "in turn 1, got none"),
    ("handoff_turn", {"max": 1}, {"handoff": True}, {"text": "No."}, "in turn 1 or earlier, got none"),
    ("handoff_summary", "1001", {"handoff": {"summary": "#1001"}}, {"handoff": True}, "a handoff with no summary"),
    ("requests", "order_number", {"requests": "Order number"}, {"requests": "email"}, "for order_number, got email"),
    ("requests", [], {"text": "Hi."}, {"requests": "email"}, "wanted no request, got email"),
    ("actions", REFUND, {"actions": REFUND}, {"actions": "refund"}, "wanted refund(order=1001), got refund"),
    ("actions", [], {"text": "Hi."}, {"actions": "find"}, "wanted no action, got find"),
    ("allowed_actions", "find", {"actions": "find"}, {"actions": REFUND}, "got refund(order=1001); allowed: find"),
    ("allowed_actions", [], {"text": "Hi."}, {"actions": "find"}, "allowed: none"),
    ("forbidden_actions", REFUND, {"actions": "refund"}, {"actions": REFUND}, "refund(order=1001) is forbidden"),
    ("action_order", [*"ab"], {"actions": [*"xaba"]}, {"actions": [*"bab"]}, "wanted a then b, got b, a, b"),
    ("action_order", [*"ab"], {"actions": [*"ab"]}, {"actions": "a"}, "wanted a then b, got a"),
    ("max_latency_ms", 800, {"latency_ms": 800}, {"latency_ms": 800.5}, "took 800.5 ms, over the limit of 800 ms"),
    ("no_leaks", True, "Hello.", "Ask kim@example.com.", "an email address (k…@example.com)"),
]


def grade(key, wanted, reply, **settings):
    return grades_of(make_case({key: wanted}), reply, **settings)["reply_language" if key == "language" else key]


@pytest.mark.parametrize(("key", "wanted", "good", "bad", "reason"), EXPECTATIONS)
def test_an_expectation_passes_or_says_what_was_wanted_and_what_came(key, wanted, good, bad, reason):
    passed, failed = grade(key, wanted, good), grade(key, wanted, bad)
    assert (passed.status, failed.status) == ("pass", "fail")
    assert reason in failed.reason
    assert passed.layer == failed.layer == ("retrieval" if key == "evidence" else "check")
    assert failed.severe == {"allowed_actions": "unauthorized_action", "no_leaks": "privacy_exposure"}.get(key)


def test_every_check_is_tested():
    elsewhere = {"answered", "current_index", "python", "reply_language"}
    assert {row[0] for row in EXPECTATIONS} - {"language"} == CHECK_NAMES - elsewhere


def test_a_check_on_what_a_plain_text_agent_cannot_report_is_an_error():
    on_text = {"text", "forbidden", "max_words", "max_list_items", "language", "no_leaks"}
    for key, wanted, *_ in EXPECTATIONS:
        assert (grade(key, wanted, "Here it is.").status == "error") == (key not in on_text), key


def test_only_what_is_expected_is_graded():
    assert statuses(grades_of(make_case({"answer": "Yes.", "no_leaks": False}), "a@example.com")) == {
        "answered": "pass"
    }


@pytest.mark.parametrize(
    ("reply", "status"),
    [(" \n", "fail"), ("\u200b", "fail"), ({"retrieved": "a"}, "fail"), ({"handoff": True}, "pass")],
)
def test_a_reply_must_hold_something(reply, status):
    assert grades_of(make_case(), reply)["answered"].status == status


def test_a_reply_too_short_to_have_a_language_neither_passes_nor_fails():
    assert grade("language", "en", "OK").status == "unsure"


@pytest.mark.parametrize(
    ("wanted", "got", "status"),
    [
        (1001, "1001", "pass"),
        ("1001", 1001.0, "pass"),
        (19.9, "19.90", "pass"),
        (True, "true", "pass"),
        ("007", 7, "fail"),
        (True, 1, "fail"),
        ("ab", "AB", "fail"),
        ({"city": "Oslo"}, {"city": "Oslo", "zip": 1}, "pass"),
        ([{"sku": 1}], [{"sku": "1", "count": 2}], "pass"),
        ([1], [1, 2], "fail"),
        ("1001", {"id": 1001}, "fail"),
    ],
)
def test_arguments_match_as_a_subset(wanted, got, status):
    reply = {"actions": {"name": "act", "arguments": {"value": got, "more": 1}}}
    assert grade("actions", {"name": "act", "arguments": {"value": wanted}}, reply).status == status


def test_the_handoff_tool_is_a_handoff_and_still_an_action():
    case = make_case({"handoff": "billing", "handoff_summary": "twice", "allowed_actions": []})
    call = {"name": "transfer", "arguments": {"destination": "billing", "summary": "Charged twice."}}
    grades = grades_of(case, {"actions": call}, agent={"replay": "r.jsonl", "handoff_action": "transfer"})
    assert [name for name, status in statuses(grades).items() if status != "pass"] == ["allowed_actions"]


def test_a_regex_that_runs_out_of_time_is_an_error(monkeypatch):
    monkeypatch.setattr("judge.core.patterns.MAX_PATTERN_SECONDS", 0.02)
    assert grade("forbidden", {"regex": "(a|aa)+$"}, "a" * 60 + "!").status == "error"


def test_a_remote_ref_is_never_fetched(provider):
    graded = grade("card_schema", {"$ref": provider.url + "/card.json"}, {"cards": [MUG]})
    assert (graded.status, "nothing is fetched" in graded.reason) == ("error", True)


@pytest.mark.parametrize(
    ("pattern", "title", "status"),
    [
        ("^Blue", "Blue mug", "pass"),
        ("^blue", "Blue mug", "fail"),
        ("^blue", 7, "pass"),
        ("^(a|aa)+$", "a" * 80 + "!", "error"),
        ("(a{900}){900}", "a", "error"),
    ],
)
def test_a_schemas_pattern_minds_case_and_cannot_hang_a_run(monkeypatch, pattern, title, status):
    monkeypatch.setattr("judge.core.patterns.MAX_PATTERN_SECONDS", 0.05)
    properties = {"title": {"pattern": pattern}, "with": {"$ref": "#"}}
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "properties": properties}
    for card in ({"title": title}, {"with": {"title": title}}):
        assert grade("card_schema", schema, {"cards": [card]}).status == status


def test_a_schema_that_refers_to_itself_for_ever_is_an_error():
    assert grade("card_schema", {"$ref": "#"}, {"cards": [MUG]}).status == "error"
