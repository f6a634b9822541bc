"""From several people's labels to one human label."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from judge.core.text import normalise
from judge.labels.label import Label, Value

LabelKey = tuple[str, str]
"""The digest of what was judged, and a dimension."""


@dataclass(frozen=True, slots=True)
class HumanLabel:
    """What people made of one dimension of one reply."""

    reviews: tuple[Label, ...]
    """Each reviewer's latest label."""
    adjudication: Label | None = None

    @property
    def votes(self) -> list[Value]:
        """The reviewers' labels, without abstentions."""
        return [review.value for review in self.reviews if review.value != "unsure"]

    @property
    def value(self) -> Value | None:
        """The adjudicated label, else the majority, or on a scale the median. None for a tie, or if nobody knew."""
        if self.adjudication:
            return None if self.adjudication.value == "unsure" else self.adjudication.value
        return _middle(self.votes)

    @property
    def basis(self) -> Literal["adjudicated", "reviewed", "unresolved", "unsure"]:
        if self.value is not None:
            return "adjudicated" if self.adjudication else "reviewed"
        return "unresolved" if self.votes else "unsure"

    @property
    def is_disputed(self) -> bool:
        """Whether the reviewers differ, adjudicated or not."""
        return len({review.value for review in self.reviews}) > 1

    @property
    def needs_adjudication(self) -> bool:
        return self.is_disputed and self.adjudication is None

    @property
    def labels(self) -> tuple[Label, ...]:
        return (*self.reviews, self.adjudication) if self.adjudication else self.reviews

    @property
    def weight(self) -> float | None:
        """From the sample in which it was last reviewed."""
        labels = (*reversed(self.reviews), self.adjudication)
        return next((label.weight for label in labels if label and label.weight is not None), None)

    def review_by(self, rater: str) -> Label | None:
        return next((review for review in self.reviews if rater_key(review.rater) == rater_key(rater)), None)


@lru_cache(maxsize=1024)
def rater_key(name: str) -> str:
    """A name typed in another case or Unicode form is still one person, and must not count as two reviewers."""
    return " ".join(normalise(name).split()).rstrip(".")


def human_labels(labels: Iterable[Label]) -> dict[LabelKey, HumanLabel]:
    """`labels` come oldest first, as `LabelStore.read` gives them. A rater's later label replaces their earlier one."""
    grouped: dict[LabelKey, list[Label]] = defaultdict(list)
    for label in labels:
        grouped[label.digest, label.dimension].append(label)
    return {key: human_label(group) for key, group in grouped.items()}


def human_label(labels: Iterable[Label]) -> HumanLabel:
    reviews: dict[str, Label] = {}
    adjudication = None
    for label in labels:
        if label.role == "adjudicator":
            adjudication = label
        else:
            reviews.pop(rater_key(label.rater), None)
            reviews[rater_key(label.rater)] = label
    return HumanLabel(tuple(reviews.values()), adjudication)


def _middle(votes: Sequence[Value]) -> Value | None:
    """Of passes and fails, the median is the majority. Two middle values that differ are a tie."""
    # Labels from before and after a change of scale can't be put in order.
    if len({type(vote) for vote in votes}) != 1:
        return None
    ordered = sorted(votes)
    lower, upper = ordered[(len(ordered) - 1) // 2], ordered[len(ordered) // 2]
    return lower if lower == upper else None
