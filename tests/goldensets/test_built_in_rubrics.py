from collections import Counter

import pytest

from judge.core.subject import Subject
from judge.sets.golden_set import load_set
from judge.sets.rubric import load_rubric
from tests.support.shop import REPOSITORY


def built_in(name):
    return load_rubric(REPOSITORY / "rubrics" / f"{name}.yaml").dimensions


@pytest.mark.parametrize(
    ("rubric", "names", "labels"),
    [
        ("support", ["grounding", "correct_answer", "brevity", "language", "card_suitability"], ["pass", "fail"]),
        ("quality", ["helpfulness", "accuracy", "tone", "completeness"], "12345"),
    ],
)
def test_every_label_has_three_different_anchors_that_its_dimension_applies_to(rubric, names, labels):
    dimensions = built_in(rubric)
    assert list(dimensions) == names
    for dimension in dimensions.values():
        subjects = [anchor.subject for anchor in dimension.anchors]
        assert Counter(anchor.label for anchor in dimension.anchors) == dict.fromkeys(labels, 3)
        assert len({subject.digest() for subject in subjects}) == len(subjects)
        assert all(dimension.applies_to(subject) for subject in subjects)
        assert [subject.without(dimension.ignores) for subject in subjects] == subjects


@pytest.mark.parametrize("rubric", ["support", "quality"])
@pytest.mark.parametrize("example", ["ecommerce-v3", "simulated-customer"])
def test_no_anchor_is_one_of_an_examples_cases(rubric, example):
    asked = {message.lower() for case in load_set(REPOSITORY / "goldensets" / example).cases for message in case.script}
    anchored = {anchor.message.lower() for dimension in built_in(rubric).values() for anchor in dimension.anchors}
    assert not asked & anchored


def test_a_reply_with_no_evidence_reference_or_card_is_still_judged_for_grounding():
    subject = Subject(message="Is it free?", reply="Yes.")
    applying = [name for name, dimension in built_in("support").items() if dimension.applies_to(subject)]
    assert applying == ["grounding", "brevity", "language"]


def test_grounding_never_sees_the_reference_answer():
    subject = Subject(message="Is it free?", reply="Yes.", answer="It is free.")
    assert subject.without(built_in("support")["grounding"].ignores).answer is None
