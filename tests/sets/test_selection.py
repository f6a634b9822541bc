import pytest

from judge.core.case import Case
from judge.core.errors import InputError
from judge.sets.selection import select_cases

CASES = [
    Case(id="return-a", message="Hi", tags={"intent": "returns", "risk": "low"}),
    Case(id="return-b", message="Hi", tags={"intent": "returns", "risk": "high"}, holdout=True),
    Case(id="size[xl]", message="Hi", tags={"intent": "sizes"}),
]


@pytest.mark.parametrize(
    ("selection", "ids"),
    [
        ({}, ["return-a", "size[xl]"]),
        ({"ids": ["size[xl]", "return-*"]}, ["return-a", "size[xl]"]),
        ({"ids": ["return-*"], "holdout": True}, ["return-a", "return-b"]),
        ({"tags": ["intent=returns", "intent=sizes"]}, ["return-a", "size[xl]"]),
        ({"tags": ["intent=returns", "risk=high"], "holdout": True}, ["return-b"]),
        ({"tags": ["risk"]}, ["return-a"]),
    ],
)
def test_cases_are_selected_in_their_own_order(selection, ids):
    assert [case.id for case in select_cases(CASES, **selection)] == ids


@pytest.mark.parametrize(
    ("selection", "hint"),
    [
        ({"ids": ["return-a", "size-xl"]}, 'Did you mean "size[xl]"?'),
        ({"ids": ["return-b"]}, "it is a holdout case: add --holdout"),
        ({"tags": ["risk=high"]}, "add --holdout"),
        ({"tags": ["intent=billing"]}, "returns, sizes"),
        ({"tags": ["returns"]}, 'Did you mean "intent=returns"?'),
        ({"tags": ["intent=sizes", "risk=low"]}, "Leave one of them out"),
    ],
)
def test_a_selection_that_matches_nothing_is_an_error_with_a_hint(selection, hint):
    with pytest.raises(InputError) as caught:
        select_cases(CASES, **selection)
    assert hint in str(caught.value)
