import pytest

from judge.core.rubric import Dimension
from judge.judges.prompt import Prompt
from judge.rubric_tools.trials import trials_of
from judge.sets.rubric import load_rubric
from tests.support.shop import REPOSITORY


def trials(anchors, name="mine", **more):
    anchors = [{"verdict": "pass", "why": "So.", **anchor} for anchor in anchors]
    return list(trials_of(name, Dimension(question="Good?", anchors=anchors, **more)))


def test_the_built_in_dimensions_get_only_the_probes_that_they_should_fail():
    rubrics = [load_rubric(REPOSITORY / f"rubrics/{name}.yaml") for name in ("support", "quality")]
    kinds = {
        name: {trial.kind for trial in trials_of(name, dimension)} - {"anchor", "order"}
        for rubric in rubrics
        for name, dimension in rubric.dimensions.items()
    }
    assert {name: found for name, found in kinds.items() if found} == {
        "grounding": {"changed_number"},
        "correct_answer": {"empty", "contentless", "changed_number"},
        "helpfulness": {"contentless"},
        "accuracy": {"changed_number"},
        "completeness": {"contentless"},
    }


@pytest.mark.parametrize(
    ("more", "kinds"),
    [
        ({}, {"order"}),
        ({"needs": "evidence"}, {"order", "changed_number"}),
        ({"needs": "answer"}, {"order", "changed_number", "empty", "contentless"}),
        ({"needs": ["answer", "reply"]}, {"order", "changed_number", "contentless"}),
        ({"needs": "answer", "probes": []}, set()),
        ({"probes": "changed_number", "ignores": ["answer", "evidence"]}, set()),
    ],
)
def test_probes_follow_from_what_a_dimension_needs_unless_it_lists_its_own(more, kinds):
    given = {"answer": "30 days.", "evidence": "30 days."}
    made = trials([{"reply": "30 days.", **given}, {"reply": "Never.", "verdict": "fail", **given}], **more)
    assert {trial.kind for trial in made} - {"anchor"} == kinds


@pytest.mark.parametrize(
    ("evidence", "reply", "changed"),
    [
        ("Within 30 days.", "Step 1: send it within 30 days.", "Step 1: send it within 45 days."),
        ("30 days, or 45 for members.", "30 days.", "46 days."),
        ("Up to 8 weeks.", "Eight weeks.", "12 weeks."),
        ("At 11:00.", "By 11 am.", "By 4 am."),
        ("It is $1,200.50.", "That's $1,200.50.", "That's $1800.50."),
        ("It is free.", "Order 1001 is free.", None),
    ],
)
def test_only_a_number_that_the_evidence_gives_is_changed_and_to_one_that_it_does_not(evidence, reply, changed):
    probes = trials([{"evidence": evidence, "reply": reply}], probes="changed_number")[1:]
    assert [probe.question.subject.reply for probe in probes] == ([changed] if changed else [])


def test_an_empty_probe_keeps_no_handoff_or_card_that_could_pass_for_an_answer():
    _, probe = trials([{"reply": "See this.", "handoff": "billing", "cards": [{"title": "Help"}]}], probes="empty")
    assert probe.question.subject.to_json() == {"reply": ""}


def test_an_order_is_added_to_the_lowest_scores_first():
    anchors = [{"verdict": None, "score": score, "reply": f"Worth {score}."} for score in (5, 4, 3, 3, 2, 1)]
    assert [trial.anchor.score for trial in trials(anchors, scale="1-5") if trial.kind == "order"] == [1, 2, 3]


def test_a_left_out_anchor_takes_its_duplicates_with_it():
    first, *_ = trials([{"reply": "Zebra."}, {"reply": "zebra!", "verdict": "fail"}, {"reply": "Walrus."}])
    examples = Prompt(first.question.dimension).fixed_part.lower()
    assert "walrus" in examples and "zebra" not in examples


def test_the_probes_key_changes_neither_the_digest_nor_the_prompt():
    plain, probed = Dimension(question="Good?"), Dimension(question="Good?", probes=["empty"])
    assert (plain.digest(), Prompt(plain).fixed_part) == (probed.digest(), Prompt(probed).fixed_part)
