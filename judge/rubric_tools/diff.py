"""One run's replies under two versions of a rubric: what flips, and whether people agree more."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from statistics import fmean
from typing import Literal

from judge.core.grade import UNMEASURED, Decision, Grade
from judge.core.rubric import Rubric
from judge.judges.base import Question
from judge.labels.calibration import Figures, agree, measure
from judge.labels.items import Item, run_items
from judge.labels.label import Label, Value
from judge.labels.observations import Observation, Observations, run_observations
from judge.stats.intervals import ALPHA
from judge.stats.paired import sign_flip_test
from judge.store.record import RunRecord

Change = Literal["changed", "added", "removed", "unchanged"]


@dataclass(frozen=True, slots=True)
class Flip:
    item: Item
    dimension: str
    old: Grade | None
    new: Grade | None
    """None under a version whose dimension does not apply to the reply."""
    human: Value | None


@dataclass(frozen=True, slots=True)
class AgreementChange:
    old: Figures
    new: Figures
    gained: int
    lost: int
    """Labelled replies on which only the new version, or only the old, agrees with people."""
    p_value: float
    verdict: Literal["better", "worse", "cannot_tell"]


@dataclass(frozen=True, slots=True)
class DimensionDiff:
    replies: int
    unmeasured: int
    flips: list[Flip]
    rescored: int
    """Replies whose score moved without crossing `pass_at`."""
    agreement: AgreementChange | None


class RubricDiff:
    """Ask `questions`, then hand their grades to `settle`."""

    def __init__(self, record: RunRecord, old: Rubric, new: Rubric) -> None:
        self.record, self.old, self.new = record, old, new
        self.changes = {name: _change(name, old, new) for name in {**new.dimensions, **old.dimensions}}
        self._judged = [name for name, change in self.changes.items() if change in ("changed", "added")]
        self._items = [self._items_under(rubric) for rubric in (old, new)]
        digests = sorted({**self._items[0], **self._items[1]})
        # Both versions of a question go together, in a seeded order: what a budget stops short of is a fair sample.
        Random(record.manifest.seed).shuffle(digests)
        self._asked = [
            (item, name) for digest in digests for name in self._judged for item in self._sides(digest, name) if item
        ]
        self.questions = [Question(name, item.dimensions[name], item.subject, item.case) for item, name in self._asked]

    def settle(self, grades: Sequence[Grade], labels: Sequence[Label]) -> dict[str, DimensionDiff]:
        for (item, name), grade in zip(self._asked, grades, strict=True):
            item.grades[name] = grade
        old, new = (run_observations(items.values(), labels, [self.old, self.new]) for items in self._items)
        return {name: self._dimension_diff(name, old.get(name), new.get(name)) for name in self._judged}

    def _items_under(self, rubric: Rubric) -> dict[str, Item]:
        judged = {name: dimension for name, dimension in rubric.dimensions.items() if name in self._judged}
        inputs = replace(self.record.inputs, rubric=rubric.model_copy(update={"dimensions": judged}))
        items = run_items(replace(self.record, inputs=inputs))
        return {digest: replace(item, grades={}) for digest, item in items.items() if not self._is_stale(item)}

    def _is_stale(self, item: Item) -> bool:
        result = self.record.graded.get((item.case, item.repeat))
        return result is not None and any(grade.status == "stale" for grade in result.grades.values())

    def _sides(self, digest: str, name: str) -> Iterator[Item | None]:
        for items in self._items:
            yield items[digest] if digest in items and name in items[digest].dimensions else None

    def _dimension_diff(self, name: str, old: Observations | None, new: Observations | None) -> DimensionDiff:
        humans = {row.digest: row.human for side in (old, new) if side for row in side.rows if row.people}
        pairs = []
        for digest, item in {**self._items[1], **self._items[0]}.items():
            before, after = (side.grades[name] if side else None for side in self._sides(digest, name))
            if before or after:
                pairs.append(Flip(item, name, before, after, humans.get(digest)))
        measured = [p for p in pairs if not any(grade and grade.status in UNMEASURED for grade in (p.old, p.new))]
        return DimensionDiff(
            replies=len(pairs),
            unmeasured=len(pairs) - len(measured),
            flips=[pair for pair in measured if _status(pair.old) != _status(pair.new)],
            rescored=sum(map(_is_rescored, measured)),
            agreement=_agreement_change(old, new) if old and new else None,
        )


def diff_decision(dimensions: dict[str, DimensionDiff]) -> Decision:
    """A flip is no fault. Only a fall in agreement that noise can't explain is."""
    if any(one.unmeasured for one in dimensions.values()):
        return "incomplete"
    return "fail" if any(one.agreement and one.agreement.verdict == "worse" for one in dimensions.values()) else "pass"


def _change(name: str, old: Rubric, new: Rubric) -> Change:
    if name not in old.dimensions:
        return "added"
    if name not in new.dimensions:
        return "removed"
    return "unchanged" if old.dimensions[name].digest() == new.dimensions[name].digest() else "changed"


def _status(grade: Grade | None) -> str:
    """A dimension that does not apply holds nothing against a reply."""
    return grade.status if grade else "pass"


def _is_rescored(pair: Flip) -> bool:
    old, new = pair.old, pair.new
    return bool(old and new and old.score and new.score and old.status == new.status and old.score != new.score)


def _agreement_change(old: Observations, new: Observations) -> AgreementChange | None:
    """On the labelled replies that both versions gave a verdict on, so that neither gains by abstaining."""
    before, after = _agreeing(old), _agreeing(new)
    steps = {digest: after[digest] - before[digest] for digest in before if digest in after}
    if not steps:
        return None
    by_case: dict[str, list[int]] = defaultdict(list)
    for row in old.rows:
        if row.digest in steps:
            by_case[row.case].append(steps[row.digest])
    # The turns and repeats of one case are not independent, so the case is the unit of the test.
    differences = list(map(fmean, by_case.values()))
    p_value = sign_flip_test(differences)
    figures = [measure(replace(side, rows=[_only(row, steps) for row in side.rows])) for side in (old, new)]
    shares = [one.agreement.value if one.agreement else 0 for one in figures]
    # The test counts cases and the figures are weighted. Nothing is claimed unless they point the same way.
    is_clear = p_value < ALPHA and sum(differences) * (shares[1] - shares[0]) > 0
    gained, lost = (list(steps.values()).count(step) for step in (1, -1))
    verdict: Literal["better", "worse"] = "better" if shares[1] > shares[0] else "worse"
    return AgreementChange(figures[0], figures[1], gained, lost, p_value, verdict if is_clear else "cannot_tell")


def _agreeing(observations: Observations) -> dict[str, bool]:
    return {
        row.digest: agree(row.human, row.judge)
        for row in observations.rows
        if row.human is not None and row.judge is not None and row.judge != "unsure"
    }


def _only(row: Observation, digests: dict[str, int]) -> Observation:
    return row if row.digest in digests else replace(row, judge=None)
