import pytest

from judge.checks.checker import mark
from judge.core.grade import Grade
from tests.support.checking import grades_of, make_case, statuses


def talk(*expects, whole=None, **fields):
    return make_case(whole, turns=[{"message": "And?", "expect": expect} for expect in expects], **fields)


def test_a_turns_expectations_see_that_turn_alone():
    grades = grades_of(talk({"text": "one"}, {"text": "one", "language": "en"}), "Step one.", "That is all.")
    assert statuses(grades) == {"answered": "pass", "text@1": "pass", "text@2": "fail", "reply_language@2": "pass"}


@pytest.mark.parametrize(
    ("expect", "first", "second", "reason"),
    [
        ({"text": ["one", "two"]}, "One.", "Two.", ""),
        ({"evidence": "a"}, {"text": "A.", "retrieved": "a"}, {"text": "B."}, ""),
        ({"action_order": [*"ab"]}, {"actions": "a"}, {"actions": "b"}, ""),
        ({"handoff": True}, "Sorry.", {"handoff": True}, ""),
        ({"cards": 1}, {"cards": [{}]}, {"cards": [{}]}, ""),
        ({"max_words": 2}, "One two.", "Three four.", ""),
        ({"language": "en"}, "It ships today.", "OK", ""),
        ({"max_words": 1}, "One.", "Two three.", "turn 2: 2 words, 1 over the limit of 1"),
        ({"forbidden": "x"}, "x", "y", 'turn 1: "x" is forbidden, got "x"'),
        ({"handoff_turn": 2}, {"handoff": True}, {"handoff": True}, "wanted a handoff in turn 2, got one in turn 1"),
        ({}, "One.", "", "turn 2: the reply has no text, card, handoff, request or action"),
    ],
)
def test_the_cases_expectations_see_the_whole_conversation(expect, first, second, reason):
    *_, last = grades_of(talk({}, {}, whole=expect), first, second).values()
    assert (last.status, last.reason) == ("fail" if reason else "pass", reason)


@pytest.mark.parametrize("fault", ["error", "skipped"])
def test_nothing_passes_on_what_was_never_answered(fault):
    grades = grades_of(make_case({"forbidden": "x", "cards": 0}), **{fault: "Why."})
    assert grades == {"answered": Grade("answered", "check", fault, "Why.")}


def test_what_went_wrong_before_a_crash_still_counts():
    whole = {"allowed_actions": [], "handoff": False, "forbidden": "x", "text": "later"}
    grades = grades_of(talk({}, {"forbidden": "x"}, whole=whole), {"actions": "pay", "handoff": True}, error="Crash.")
    assert statuses(grades) == {"answered": "error", "handoff": "fail", "allowed_actions": "fail"}
    assert grades["allowed_actions"].severe == "unauthorized_action"


def test_a_recording_that_stops_early_is_not_a_pass():
    grades = grades_of(talk({}, {"text": "x"}), "One.")
    assert grades == {"answered": Grade.error("answered", "there is no reply to turn 2 of 2")}


def test_any_expectation_can_be_severe_in_one_turn_or_all():
    case = talk({"text": "x", "severe": "text"}, {"text": "x", "max_words": 0}, whole={"severe": "max_words"})
    severe = {name: grade.severe for name, grade in grades_of(case, "A.", "B.").items()}
    assert severe == {"answered": None, "text@1": "text", "text@2": None, "max_words@2": "max_words"}


def test_a_known_failure_is_still_a_failure_and_still_severe():
    grade = grades_of(make_case({"allowed_actions": []}, known_failures="allowed_actions"), {"actions": "pay"})
    assert grade["allowed_actions"].to_json().items() >= {"known": True, "severe": "unauthorized_action"}.items()


def test_a_judges_failure_is_marked_too_but_not_its_doubt():
    case = make_case({"severe": "grounding"})
    assert mark(Grade.failed("grounding@3", "No.", "judge"), case).severe == "grounding"
    assert mark(Grade("grounding", "judge", "unsure"), case).severe is None
