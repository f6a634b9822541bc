"""A person's label on a reply, the one human label that several make, and the file that keeps them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, Self, get_args

from judge.core.budgets import Project
from judge.core.digests import digest, short
from judge.core.rubric import Dimension
from judge.core.text import normalise
from judge.store import journal
from judge.store.record import Manifest

Role = Literal["reviewer", "adjudicator"]
Value = Literal["pass", "fail", "unsure"] | int
"""A verdict, or a score. `unsure` is an abstention, on a scale too."""
JUDGE_RATER = "judge"
"""In a table with no run, this rater's labels are the judge's verdicts. No person can take the name."""
VERDICTS: tuple[Value, ...] = ("pass", "fail")
SCORES: tuple[Value, ...] = (1, 2, 3, 4, 5)
_OPTIONAL = ("weight", "reason", "seconds", "run")
LabelKey = tuple[str, str]
"""The digest of what was judged, and a dimension."""
LABELS = "labels.jsonl"


@dataclass(frozen=True, slots=True)
class Label:
    case: str
    dimension: str
    """A key of `Item.dimensions`. It has no `@TURN`, since the digest tells turns apart."""
    rater: str
    value: Value
    digest: str = ""
    """`Subject.digest()` of what was judged. Only a table's row can be without one."""
    role: Role = "reviewer"
    weight: float | None = None
    """How many replies this one stood for in its sample. None when it came from no known sample."""
    reason: str = ""
    """The evidence that a reviewer cites, or an adjudicator's written reason."""
    seconds: float | None = None
    """Time spent on the item, all its dimensions together."""
    run: str = ""
    """The run that was being reviewed. The label holds for any run with the same reply."""
    at: datetime | None = None
    """Filled in when the label is saved."""

    def to_json(self) -> dict[str, Any]:
        data = {"case": self.case, "dimension": self.dimension, "rater": self.rater, "label": self.value}
        data |= {"digest": self.digest, "role": self.role}
        data |= {key: value for key in _OPTIONAL if (value := getattr(self, key)) not in (None, "")}
        return data | ({"at": self.at.isoformat()} if self.at else {})

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        """Raises ValueError, LookupError or TypeError for a record that is damaged."""
        value, role = data["label"], data["role"]
        if role not in get_args(Role) or not (type(value) is int or value in (*VERDICTS, "unsure")):
            raise ValueError("not a label")
        case, dimension, rater, digest = (str(data[key]) for key in ("case", "dimension", "rater", "digest"))
        weight, seconds = (None if data.get(key) is None else float(data[key]) for key in ("weight", "seconds"))
        reason, run = (str(data.get(key, "")) for key in ("reason", "run"))
        at = datetime.fromisoformat(data["at"]).astimezone(UTC)
        return cls(case, dimension, rater, value, digest, role, weight, reason, seconds, run, at)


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

    @property
    def note(self) -> str:
        """What was last written for the label that they settled on, on one line. Empty if nobody gave a reason."""
        reasons = (label.reason for label in reversed(self.labels) if label.value == self.value and label.reason)
        return " ".join(next(reasons, "").split())

    def review_by(self, rater: str) -> Label | None:
        return next((review for review in self.reviews if rater_key(review.rater) == rater_key(rater)), None)


@dataclass(frozen=True, slots=True)
class LabelStore:
    """Any number of processes may read and add at once."""

    in_set: Path
    in_home: Path
    """Takes the labels while the set's folder is gone or read-only. It is always read as well."""
    home: Path

    @classmethod
    def of_set(cls, folder: Path, project: Project) -> Self:
        name = f"labels-{short(digest(project.location(folder)))}.jsonl"
        return cls(folder.resolve() / LABELS, project.home / name, project.home)

    @classmethod
    def of_run(cls, manifest: Manifest, project: Project) -> Self:
        return cls.of_set(project.root / manifest.golden_set.folder, project)

    @property
    def path(self) -> Path:
        """Where new labels go."""
        return self.in_set if journal.can_append(self.in_set) else self.in_home

    def add(self, labels: Iterable[Label]) -> list[Label]:
        """Saves them at once, and returns them with their time."""
        now = datetime.now(UTC)
        stamped = [replace(label, at=label.at or now) for label in labels]
        if not all(label.digest for label in stamped):
            raise ValueError("a stored label needs the digest of what was judged")
        if stamped:
            journal.append(self.path, (label.to_json() for label in stamped), self.home)
        return stamped

    def read(self, damaged: list[str] | None = None) -> list[Label]:
        """Every label ever saved, oldest first, however a merge has ordered the lines."""
        paths = (self.in_home, self.in_set)
        labels = [label for path in paths for label in journal.read(path, Label.from_json, damaged)]
        return sorted(labels, key=lambda label: label.at.timestamp() if label.at else 0)


def values_of(dimension: Dimension) -> tuple[Value, ...]:
    """The labels that a dimension takes, beside `unsure`."""
    return VERDICTS if dimension.scale == "binary" else SCORES


def passes(value: Value | None, pass_at: int) -> bool | None:
    """None for an abstention, or for no label."""
    if value is None or value == "unsure":
        return None
    return value >= pass_at if isinstance(value, int) else value == "pass"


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
