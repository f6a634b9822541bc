"""Nine in ten on support replies, where a friendly paraphrase is right and one changed detail is wrong."""

from pathlib import Path

import pytest
import yaml

pytestmark = pytest.mark.model


def mistakes(embedded, subject, dimension, file):
    pairs = yaml.safe_load(Path(__file__).with_name(file).read_text(encoding="utf-8"))
    found = {}
    for side, wanted in (("right", "pass"), ("wrong", "fail")):
        parts = [{key: value for key, value in pair.items() if key not in ("right", "wrong")} for pair in pairs]
        subjects = [subject(pair[side], **part) for pair, part in zip(pairs, parts, strict=True)]
        verdicts = embedded.judge([(dimension, each) for each in subjects])
        found[side] = [(s.reply, v.reason) for s, v in zip(subjects, verdicts, strict=True) if v.verdict != wanted]
    return found["right"], found["wrong"], len(pairs)


@pytest.mark.parametrize(
    ("dimension", "file"), [("grounding", "support_pairs.yaml"), ("correct_answer", "answer_pairs.yaml")]
)
def test_nine_in_ten_pairs_are_judged_rightly_on_both_sides(embedded, subject, dimension, file):
    rejected, accepted, pairs = mistakes(embedded, subject, dimension, file)
    assert len(rejected) + len(accepted) <= pairs / 10, (rejected, accepted)


def test_nine_in_ten_replies_that_were_never_tuned_on_are_judged_rightly(embedded, subject):
    rejected, accepted, pairs = mistakes(embedded, subject, "grounding", "support_pairs_unseen.yaml")
    assert len(rejected) + len(accepted) <= 2 * pairs / 10, (rejected, accepted)
