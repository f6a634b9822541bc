"""Questions with a known answer: each anchor, left out of its own prompt, and the probes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from judge.core.rubric import Anchor, Dimension, Probe
from judge.judges.base import Question
from judge.judges.likeness import Wording
from judge.labels.label import Value
from judge.rubric_tools.probes import probe_kinds, probes_of


@dataclass(frozen=True, slots=True)
class Trial:
    kind: Literal["anchor"] | Probe
    index: int
    """Of the anchor that is judged, or that the probe was made from."""
    anchor: Anchor
    question: Question

    @property
    def expected(self) -> Value:
        own: Value | None = self.anchor.score or self.anchor.verdict
        return own if own and self.kind == "anchor" else "fail"


def trials_of(name: str, dimension: Dimension) -> Iterator[Trial]:
    anchors = dimension.anchors
    wordings = [Wording.of(anchor.subject, dimension) for anchor in anchors]
    without = [_leaving_out(index, dimension, wordings) for index in range(len(anchors))]
    for index, anchor in enumerate(anchors):
        yield Trial("anchor", index, anchor, Question(name, without[index], anchor.subject))
    for kind in probe_kinds(name, dimension):
        for index, subject in probes_of(kind, dimension):
            yield Trial(kind, index, anchors[index], Question(name, without[index], subject))


def _leaving_out(index: int, dimension: Dimension, wordings: list[Wording]) -> Dimension:
    """A duplicate would give the answer away, so it goes too."""
    label, own = dimension.anchors[index].label, wordings[index]
    kept = (
        anchor
        for anchor, wording in zip(dimension.anchors, wordings, strict=True)
        if wording != own and not (anchor.label == label and wording.is_near(own))
    )
    return dimension.model_copy(update={"anchors": tuple(kept)})
