"""Support replies that no classifier was fitted on: a friendly paraphrase is right, and one changed detail is wrong."""

from collections import Counter
from pathlib import Path

import pytest
import yaml

pytestmark = pytest.mark.model


@pytest.mark.parametrize(
    ("dimension", "file"), [("grounding", "support_pairs.yaml"), ("correct_answer", "answer_pairs.yaml")]
)
def test_most_pairs_are_told_apart_and_few_are_judged_wrongly(embedded, subject, dimension, file):
    pairs = yaml.safe_load(Path(__file__).with_name(file).read_text(encoding="utf-8"))
    parts = [{key: value for key, value in pair.items() if key not in ("right", "wrong")} for pair in pairs]
    found = {}
    for side in ("right", "wrong"):
        tasks = [(dimension, subject(pair[side], **part)) for pair, part in zip(pairs, parts, strict=True)]
        found[side] = Counter(verdict.verdict for verdict in embedded.judge(tasks))
    assert max(found["right"]["fail"], found["wrong"]["pass"]) <= len(pairs) / 10, found
    assert min(found["right"]["pass"], found["wrong"]["fail"]) >= len(pairs) * 0.7, found
