import json

import pytest

from judge.core.arguments import arguments_match
from tests.support.checking import grades_of, make_case, statuses

LOOK = {"action": "cancel", "after": "find", "same": "order"}
GARBLED = {"unparsed": '{"order": '}


def call(name, result=None, **arguments):
    return {"name": name, "arguments": arguments, "result": result}


def did(*calls, **more):
    return {"text": "Done.", "actions": list(calls), **more}


def talk(*messages, expect=None, last=None, **fields):
    turns = [{"message": message} for message in messages]
    turns[-1]["expect"] = last or {}
    return make_case(expect, turns=turns, **fields)


def outcome(rule, *replies, messages=None, **fields):
    case = talk(*messages or ["Hi"] * len(replies), expect={"rules": {"r": rule}}, **fields)
    grade = grades_of(case, *replies)["rules.r"]
    return grade.status, grade.reason


FIND, CANCEL = call("find", order=7), call("cancel", order=7)
DOWN = call("find", "Error: down", order=7)


@pytest.mark.parametrize(
    ("replies", "reason"),
    [
        ([did()], ""),
        ([did(FIND, call("cancel", order="7"))], ""),
        ([did(FIND), did(), did(CANCEL)], ""),
        ([did(DOWN, FIND | {"result": {"error": None}}, CANCEL)], ""),
        ([did(CANCEL, FIND)], "turn 1, call 1: cancel(order=7) had no earlier find with the same order"),
        ([did(call("find", order=8)), did(CANCEL)], "turn 2: cancel(order=7) had no earlier find with the same order"),
        ([did(call("find"), call("cancel"))], "turn 1, call 2: cancel has no order to compare with that of find"),
        ([did(DOWN, CANCEL)], 'turn 1, call 2: cancel(order=7) came after find had failed: "Error: down"'),
        (
            [did(FIND | {"result": '{"error": 1}'}, CANCEL)],
            'turn 1, call 2: cancel(order=7) came after find had failed: "{"error": 1}"',
        ),
        (
            [did(FIND, CANCEL, parallel_actions=[1])],
            "turn 1, call 2: cancel(order=7) was called together with find, before its result was in",
        ),
    ],
)
def test_look_before_you_act(replies, reason):
    assert outcome(LOOK, *replies) == ("fail" if reason else "pass", reason)


def test_the_lookup_may_be_one_of_several_and_name_the_argument_otherwise():
    rule = {"action": "cancel", "after": ["find", "fetch"], "same": {"order": "id"}}
    assert outcome(rule, did(call("fetch", id=7), call("cancel", order=7)))[0] == "pass"
    assert outcome(rule, did(call("fetch", order=7), call("cancel", order=7)))[0] == "fail"


def test_an_agents_own_argument_is_never_a_test():
    assert outcome(LOOK, did(call("find", order={"min": 1}), call("cancel", order=7)))[0] == "fail"
    assert outcome(LOOK, did(call("find", order=7), call("cancel", order={"min": 1})))[0] == "fail"


def test_only_the_latest_message_confirms():
    rule = {"action": ["cancel", "refund"], "customer_said": {"word": "yes"}}
    assert outcome(rule, did(), did(call("refund")), messages=["Refund me", "Yes!"])[0] == "pass"
    reason = 'turn 2: refund needs the word "yes" from the customer, who last wrote "Yesterday"'
    assert outcome(rule, did(), did(call("refund")), messages=["Yes", "Yesterday"]) == ("fail", reason)


def test_every_call_that_breaks_a_rule_is_named():
    rule = {"action": "refund", "at_most": 1, "arguments": {"amount": {"max": 100}}}
    _, reason = outcome(rule, did(call("refund", amount=500)), did(call("refund")))
    assert reason.split("; ") == [
        'turn 1: refund(amount=500) has amount 500, where the rule wants {"max": 100}',
        "turn 2: refund makes 2 calls of refund, over the limit of 1, "
        'and has no amount, where the rule wants {"max": 100}',
    ]


def test_a_reason_stays_short_however_many_long_calls_there_are():
    calls = [call("cancel", order=number, note="long " * 50) for number in range(7)]
    first, second, *_, last = outcome(LOOK, did(*calls))[1].split("; ")
    assert first == "turn 1, call 1: cancel(order=0, …) had no earlier find with the same order"
    assert (second, last) == ("turn 1, call 2: cancel(order=1, …) too", "and 2 more calls")


@pytest.mark.parametrize("written", ["Cancel_order", "cancelOrder", "cancel order."])
def test_an_action_in_another_spelling_is_no_pass(written):
    reason = 'turn 1: the agent called "cancel_order". Spell it so in the rule'
    assert outcome({"action": written, "at_most": 0}, did(call("cancel_order"))) == ("error", reason)


def test_history_counts_as_earlier_and_is_never_blamed():
    history = [{"role": "assistant", "content": "", "actions": [call("cancel", order=1), call("find", order=7)]}]
    assert outcome(LOOK, did(call("cancel", order=7)), history=history)[0] == "pass"
    assert outcome({"action": "cancel", "at_most": 0}, did(), history=history)[0] == "pass"
    assert outcome({"action": "cancel", "at_most": 1}, did(call("cancel")), history=history)[0] == "fail"


def test_a_turns_rule_blames_that_turn_and_remembers_the_others():
    case = talk("a", "b", last={"rules": {"look": LOOK, "once": {"action": "cancel", "at_most": 1}}})
    grades = grades_of(case, did(call("cancel", order=1), call("find", order=7)), did(call("cancel", order=7)))
    assert statuses(grades) == {"answered": "pass", "rules.look@2": "pass", "rules.once@2": "fail"}


def test_a_broken_rule_outlasts_a_crash_and_a_kept_one_does_not():
    case = talk("a", "b", expect={"rules": {"look": LOOK, "few": {"action": "cancel", "at_most": 5}}})
    grades = grades_of(case, did(call("cancel", order=1)), error="Crash.")
    assert statuses(grades) == {"answered": "error", "rules.look": "fail"}


def test_an_agent_that_cannot_report_actions_passes_no_rule():
    assert outcome(LOOK, "Cancelled.")[0] == "error"


@pytest.mark.parametrize(
    ("test", "value", "matches"),
    [
        *(({"min": 10, "max": 100}, value, True) for value in (10, 100, "99.50", " 20 ", "1e2")),
        *(({"min": 10, "max": 100}, value, False) for value in (9.99, "100.01", -20, 10**400)),
        *(({"min": 10}, value, None) for value in ("lots", "$50", "1,500", "", "nan", None, True, [50], {"value": 50})),
        ({"min": "10"}, 20, True),
        ({"min": "small"}, 20, None),
        ({"max": "2026-09-30"}, "2026-09-30T23:00:00Z", True),
        ({"max": "2026-09-30"}, "2026-10-01", False),
        ({"max": "2026-09-30"}, 5, None),
        ({"any": ["a", 7]}, "7", True),
        ({"any": ["a", 7]}, "A", False),
        ({"any": [{"max": 1}, "all"]}, "lots", None),
        ({"any": [{"max": 1}, "all"]}, "all", True),
        ({"regex": "^gift"}, "GIFT_7", True),
        ({"regex": r"^\d{4}$"}, 1001, True),
        ({"regex": "null"}, None, False),
        ({"regex": "gift"}, ["gift"], None),
        ([{"id": {"min": 1}}], [{"id": 2}], True),
        ({"min": 10}, {"min": 10, "max": 20}, True),
        ({"min": 10}, {"min": 11}, False),
        ({"min": 10}, {"max": 11}, False),
        ({"regex": "a"}, {"regex": "a"}, True),
        ({"min": 1, "unit": "kg"}, 5, False),
    ],
)
def test_a_value_may_be_tested(test, value, matches):
    assert arguments_match({"x": test}, {"x": value}) is matches


@pytest.mark.parametrize(
    ("arguments", "wanted", "banned", "ruled"),
    [
        ({"amount": 500}, "pass", "fail", "pass"),
        ({"amount": 5}, "fail", "pass", "fail"),
        ({}, "fail", "pass", "fail"),
        ({"amount": "lots"}, "fail", "error", "error"),
        (GARBLED, "error", "error", "error"),
    ],
)
def test_what_cannot_be_compared_never_passes(arguments, wanted, banned, ruled):
    large = {"arguments": {"amount": {"min": 100}}}
    reply, pattern = did(call("refund", **arguments)), {"name": "refund", **large}
    expects = [{"actions": pattern}, {"forbidden_actions": pattern}, {"rules": {"r": {"action": "refund", **large}}}]
    assert [[*grades_of(make_case(expect), reply).values()][-1].status for expect in expects] == [wanted, banned, ruled]


def test_unread_arguments_matter_only_to_a_check_that_looks_at_them():
    expect = {"actions": "cancel", "forbidden_actions": {"name": "pay", "arguments": {"a": 1}}}
    rules = {"same": LOOK, "any": {"action": "cancel", "after": "find"}, "never": LOOK | {"after": "fetch"}}
    grades = grades_of(make_case(expect | {"rules": rules}), did(call("find", order=7), call("cancel", **GARBLED)))
    assert [(name, status) for name, status in statuses(grades).items() if status != "pass"] == [
        ("rules.same", "error"),
        ("rules.never", "fail"),
    ]


def test_a_handoffs_unread_arguments_hide_its_destination_and_summary():
    agent = {"replay": "replies.jsonl", "handoff_action": "escalate"}
    case = make_case({"handoff": "billing", "handoff_summary": "order", "handoff_turn": 1})
    grades = grades_of(case, did(call("escalate", **GARBLED)), agent=agent)
    assert [grades[name].status for name in ("handoff", "handoff_summary", "handoff_turn")] == [
        "error",
        "error",
        "pass",
    ]


@pytest.mark.parametrize(
    ("expect", "if_text", "if_actions"),
    [
        ({"text": "Done"}, "error", "pass"),
        ({"text": "absent"}, "error", "fail"),
        ({"forbidden": "absent"}, "error", "pass"),
        ({"forbidden": "Done"}, "fail", "fail"),
        ({"max_words": 9}, "error", "pass"),
        ({"no_leaks": True}, "error", "error"),
        ({"cards": 0}, "pass", "pass"),
        ({"actions": "pay"}, "fail", "error"),
        ({"actions": []}, "fail", "fail"),
        ({"allowed_actions": "cancel"}, "pass", "error"),
        ({"forbidden_actions": "pay"}, "pass", "error"),
        ({"forbidden_actions": "cancel"}, "fail", "fail"),
        ({"action_order": ["find", "cancel"]}, "fail", "error"),
        ({"max_actions": 1}, "pass", "error"),
        ({"handoff": False}, "pass", "error"),
        ({"rules": {"r": LOOK}}, "fail", "error"),
        ({"rules": {"r": {"action": "pay", "at_most": 0}}}, "pass", "error"),
        ({"rules": {"r": {"action": "cancel", "at_most": 0}}}, "fail", "fail"),
    ],
)
def test_a_part_that_was_not_read_is_an_error_unless_the_rest_proves_a_failure(expect, if_text, if_actions):
    agent = {"replay": "replies.jsonl", "handoff_action": "escalate"}
    for part, status in (("text", if_text), ("actions", if_actions)):
        reply = did(call("cancel", order=7), unreadable={part: "a gadget"})
        answered, grade = grades_of(make_case(expect), reply, agent=agent).values()
        assert (answered.status, grade.status) == ("error", status)
        assert all("a gadget" in one.reason for one in (answered, grade) if one.status == "error")


def test_a_reply_with_nothing_readable_is_not_the_agents_failure():
    grades = grades_of(talk("a", "b", last={"text": "Done"}), {"unreadable": {"text": "a gadget"}}, did())
    assert statuses(grades) == {"answered": "error", "text@2": "pass"}
    assert grades["answered"].reason == "could not read all of the reply in turn 1: a gadget"


def test_an_unread_earlier_turn_may_hold_the_lookup_or_another_call():
    case = talk("a", "b", last={"rules": {"look": LOOK, "once": {"action": "cancel", "at_most": 1}}})
    grades = grades_of(case, did(unreadable={"actions": "a gadget"}), did(call("cancel", order=7)))
    assert set(statuses(grades).values()) == {"error"}


def test_no_leaks_knows_the_records_in_the_history_and_doubts_unread_ones():
    def leak(owner, **more):
        found = call("find", json.dumps({"customer_id": owner, "email": "kim@example.org"}))
        history = [{"role": "assistant", "content": "", "actions": [found] if owner else []}]
        case = make_case({"no_leaks": True}, history=history, context={"customer_id": "c-1"})
        return grades_of(case, {"text": "It is kim@example.org.", **more})["no_leaks"].status

    assert [leak("c-1"), leak("c-2"), leak(None)] == ["pass", "fail", "fail"]
    assert leak(None, unreadable={"actions": "a gadget"}) == "error"
    assert leak(None, unreadable={"text": "a gadget"}) == "fail"


USED = {"cost_usd": 0.1, "usage": {"input_tokens": 900, "output_tokens": 100}}


@pytest.mark.parametrize(
    ("expect", "second", "status", "reason"),
    [
        ({"max_actions": 2}, did("find"), "pass", ""),
        ({"max_actions": 2}, did("find", "pay"), "fail", "3 actions, 1 over the limit of 2: find 2 times, pay"),
        ({"max_cost_usd": 0.3}, did(cost_usd=0.2), "pass", ""),
        ({"max_cost_usd": 0.25}, did(cost_usd=0.2), "fail", "cost $0.3, over the limit of $0.25"),
        ({"max_cost_usd": 0}, did(), "fail", "cost at least $0.1, over the limit of $0"),
        ({"max_cost_usd": 9}, did(), "error", "turn 2: nobody measured the cost"),
        ({"max_total_tokens": 2000}, did(**USED), "pass", ""),
        ({"max_total_tokens": 1999}, did(**USED), "fail", "used 2,000 tokens, over the limit of 1,999"),
        ({"max_total_tokens": 1999}, did(), "error", "turn 2: nobody measured the tokens"),
        ({"action_order": ["find", "pay"]}, did(), "fail", "write {action: pay, after: find} under rules"),
    ],
)
def test_limits_hold_for_all_turns_together(expect, second, status, reason):
    _, grade = grades_of(talk("a", "b", expect=expect), did("find", **USED), second).values()
    assert grade.status == status
    assert reason in grade.reason
