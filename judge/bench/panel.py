"""What the reviewers made of each reply."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from judge.bench.protocol import NO_SEVERE_EVENT
from judge.bench.records import Dataset, Observation
from judge.core.estimate import estimate_json
from judge.core.rubric import Rubric
from judge.labels.consensus import HumanLabel, human_labels
from judge.labels.label import Label, passes
from judge.stats.agreement import nominal_alpha
from judge.stats.intervals import wilson

REVIEWERS = 2
_NOBODY = HumanLabel(())


@dataclass(frozen=True, slots=True)
class Review:
    labels: dict[str, HumanLabel] = field(default_factory=dict)
    verdicts: dict[str, bool | None] = field(default_factory=dict)
    """By dimension. None is unresolved. They count only when the review `is_done`."""
    is_alarming: bool = False
    """Whether anybody has seen, or suspected, a severe event."""

    @property
    def lacks_reviewers(self) -> bool:
        return any(len(label.reviews) < REVIEWERS for label in self.labels.values())

    @property
    def disputed(self) -> list[str]:
        return [name for name, label in self.labels.items() if label.needs_adjudication]

    @property
    def is_done(self) -> bool:
        return not (self.lacks_reviewers or self.disputed)

    @property
    def minutes(self) -> float | None:
        """Each of a person's labels carries their time on the whole item."""
        seconds: dict[tuple[str, str], float] = {}
        for label in (label for human in self.labels.values() for label in human.labels if label.seconds is not None):
            seconds[label.rater, label.role] = max(seconds.get((label.rater, label.role), 0), label.seconds or 0)
        return sum(seconds.values()) / 60 if seconds else None

    def cites(self, dimension: str) -> bool:
        return any(label.reason for label in self.labels.get(dimension, _NOBODY).labels)


class Panel:
    def __init__(self, dataset: Dataset) -> None:
        self._labels, self._dimensions = human_labels(dataset.labels), dataset.rubric.dimensions
        self._alarming = alarming_digests(dataset.labels, dataset.rubric)

    def review(self, seen: Observation) -> Review:
        labels = {name: self._labels.get((seen.digest, name), _NOBODY) for name in seen.dimensions}
        verdicts = {name: passes(one.value, self._dimensions[name].pass_at) for name, one in labels.items()}
        return Review(labels, verdicts, seen.digest in self._alarming)


def alarming_digests(labels: Iterable[Label], rubric: Rubric) -> set[str]:
    """The replies in which anybody has seen, or suspected, a severe event."""
    severe = (label for label in labels if label.dimension == NO_SEVERE_EVENT)
    return {label.digest for label in severe if not passes(label.value, rubric.dimensions[NO_SEVERE_EVENT].pass_at)}


def agreement(reviews: Iterable[Review], dimensions: Iterable[str]) -> dict[str, Any]:
    """Before adjudication, on the replies that two or more people scored."""
    reviews = list(reviews)
    return {name: _agreement([one.labels[name] for one in reviews if name in one.labels]) for name in dimensions}


def _agreement(labels: list[HumanLabel]) -> dict[str, Any]:
    scored = [label for label in labels if len(label.reviews) >= REVIEWERS]
    return {
        "agreement": estimate_json(wilson(sum(not label.is_disputed for label in scored), len(scored))),
        "alpha": nominal_alpha([label.votes for label in scored]),
        "adjudicated": sum(label.is_disputed and not label.needs_adjudication for label in scored),
    }
