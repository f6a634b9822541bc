"""The judge's verdicts set beside people's labels, from a run or from a table."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from judge.core.rubric import Anchor, Dimension, Rubric
from judge.core.text import normalise
from judge.labels.items import Item, grade_value
from judge.labels.label import (
    JUDGE_RATER,
    HumanLabel,
    Label,
    LabelKey,
    Value,
    human_label,
    human_labels,
    rater_key,
    values_of,
)

_SHORTEST_DIGEST = 12


@dataclass(frozen=True, slots=True)
class LabelledVerdict:
    """One dimension of one reply."""

    case: str
    digest: str
    judge: Value | None
    judge_reason: str
    people: HumanLabel | None
    item: Item | None = None
    """None for a table's row."""

    @property
    def human(self) -> Value | None:
        return self.people.value if self.people else None


@dataclass(slots=True)
class Observations:
    """All that is known of one dimension."""

    is_scale: bool
    pass_at: int
    is_whole_run: bool
    """A run has every reply. A table may have only a sample."""
    rows: list[LabelledVerdict] = field(default_factory=list)
    anchors: int = 0
    """Labelled replies that are left out of `rows`, because the judge is shown their verdict."""


def run_observations(
    items: Iterable[Item], labels: Iterable[Label], rubrics: Sequence[Rubric]
) -> dict[str, Observations]:
    """By dimension, with all criteria as one. A reply that is an anchor in any of `rubrics` is left out."""
    by_digest = {item.digest: item for item in items}
    people = human_labels(label for label in labels if fits(label, by_digest.get(label.digest)))
    found: dict[str, Observations] = {}
    anchors: dict[str, _Anchors] = {}
    for item in by_digest.values():
        for key, dimension in item.dimensions.items():
            name = key.partition(".")[0]
            if name not in found:
                found[name] = Observations(dimension.scale != "binary", dimension.pass_at, is_whole_run=True)
                anchors[name] = _Anchors(r.dimensions[name] for r in rubrics if name in r.dimensions)
            observation = _observe(item, key, people)
            if anchors[name].include(item):
                found[name].anchors += observation.people is not None
            else:
                found[name].rows.append(observation)
    return found


def fits(label: Label, item: Item | None) -> bool:
    """Whether the label's dimension applies to the item, and still has the scale that it was given on."""
    dimension = item.dimensions.get(label.dimension) if item else None
    return dimension is not None and label.value in (*values_of(dimension), "unsure")


def table_observations(labels: Sequence[Label], pass_at: int) -> dict[str, Observations]:
    """With no run, the rater named `judge` is the judge."""
    digests: dict[str, set[str]] = defaultdict(set)
    for label in labels:
        if label.digest:
            digests[label.case].add(label.digest)
    # A row with no digest is about the case's only reply, if the other rows know of just one.
    only = {case: next(iter(seen)) for case, seen in digests.items() if len(seen) == 1}
    groups: dict[tuple[str, str, str], list[Label]] = defaultdict(list)
    for label in labels:
        groups[label.dimension, label.case, label.digest or only.get(label.case, "")].append(label)
    scales = {label.dimension for label in labels if isinstance(label.value, int)}
    found: dict[str, Observations] = {}
    for (name, case, digest), group in groups.items():
        if name not in found:
            found[name] = Observations(name in scales, pass_at, is_whole_run=False)
        found[name].rows.append(_table_row(case, digest, group))
    return found


def is_judge(label: Label) -> bool:
    return rater_key(label.rater) == JUDGE_RATER


def _observe(item: Item, key: str, people: Mapping[LabelKey, HumanLabel]) -> LabelledVerdict:
    grade = item.grades.get(key)
    reason = grade.reason if grade else ""
    return LabelledVerdict(item.case, item.digest, grade_value(grade), reason, people.get((item.digest, key)), item)


def _table_row(case: str, digest: str, labels: Sequence[Label]) -> LabelledVerdict:
    judge = next(filter(is_judge, reversed(labels)), None)
    by_people = [label for label in labels if not is_judge(label)]
    if judge and judge.weight is not None:
        by_people = [replace(label, weight=judge.weight) if label.weight is None else label for label in by_people]
    people = human_label(by_people) if by_people else None
    return LabelledVerdict(case, digest, judge.value if judge else None, judge.reason if judge else "", people)


class _Anchors:
    """Knows an anchor by its message and reply, or by the digest in its `source` once it has been reworded."""

    def __init__(self, dimensions: Iterable[Dimension]) -> None:
        anchors: list[Anchor] = [anchor for dimension in dimensions for anchor in dimension.anchors]
        self._messages: dict[str, set[str]] = defaultdict(set)
        for subject in (anchor.subject for anchor in anchors):
            if subject.agent_text.strip() or subject.customer_text.strip():
                self._messages[_plain(subject.agent_text)].add(_plain(subject.customer_text))
        self._digests = {word[:_SHORTEST_DIGEST] for anchor in anchors for word in (anchor.source or "").split()}

    def include(self, item: Item) -> bool:
        if item.digest[:_SHORTEST_DIGEST] in self._digests:
            return True
        messages = self._messages.get(_plain(item.subject.agent_text), ())
        return bool(messages) and ("" in messages or _plain(item.subject.customer_text) in messages)


def _plain(text: str) -> str:
    return " ".join(normalise(text).split())
