import pytest

from judge.checks.knowledge import expiry_warnings, stale_reason
from judge.core.digests import text_digest
from tests.support.checking import TODAY, grades_of, make_case, make_set, statuses

KNOWLEDGE = {"returns": "Returns take 30 days."}
HASH = text_digest(KNOWLEDGE["returns"])


@pytest.mark.parametrize(
    ("expires", "as_of", "stale", "warned"),
    [
        ("2026-09-09", None, False, False),
        ("2026-09-08", None, True, False),
        ("2026-09-08", "2026-09-08", False, True),
        ("2026-09-07", "2026-09-08", True, False),
        ("2026-12-31", "2027-01-01", True, False),
    ],
)
def test_expiry_goes_by_as_of_and_the_real_date_then_only_warns(expires, as_of, stale, warned):
    case, golden_set = make_case(expires=expires), make_set(as_of=as_of)
    assert (stale_reason(case, golden_set, TODAY) is not None) == stale
    assert [f"a ({expires})" in warning for warning in expiry_warnings([case], golden_set, TODAY)] == [True] * warned


def test_a_pin_holds_until_its_document_changes_or_goes():
    def reason(**pins):
        return stale_reason(make_case(pins=pins), make_set(knowledge=KNOWLEDGE), TODAY)

    assert reason(returns=HASH[:8]) is None
    assert f"then pin {HASH[:12]}" in reason(returns="0123abcd")
    assert "not in knowledge/" in reason(shipping=HASH)


def test_a_stale_case_neither_passes_nor_fails_but_for_a_severe_event():
    expect = {"text": "x", "severe": "text", "max_words": 9, "no_leaks": True, "allowed_actions": []}
    grades = grades_of(make_case(expect, expires="2020-01-01"), {"text": "Done.", "actions": "refund"})
    assert statuses(grades) == dict.fromkeys(grades, "stale") | {"allowed_actions": "fail"}
    assert [name for name, grade in grades.items() if grade.severe] == ["allowed_actions"]


def test_a_crash_in_a_stale_case_is_still_the_agents():
    assert statuses(grades_of(make_case(expires="2020-01-01"), error="Crash.")) == {"answered": "error"}
