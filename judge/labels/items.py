"""The replies of a run as people label them, identical ones once, and the sample that they are given."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from judge.core.budgets import Project
from judge.core.case import Case
from judge.core.digests import short
from judge.core.errors import InputError, did_you_mean
from judge.core.expect import CRITERIA
from judge.core.grade import Grade, Result
from judge.core.rubric import Dimension
from judge.core.subject import Subject
from judge.judges.base import Question
from judge.judges.questions import questions_of
from judge.labels.label import Label, LabelStore, Role, Value
from judge.stats.sampling import stratified_sample
from judge.store.record import RunRecord

_WHOLE = 0
"""In place of a turn's number."""
DEFAULT_SIZE = 30
DEFAULT_SEED = 0
Batch = tuple[RunRecord, Sequence["Item"]]
"""A run, and those of its items that are to be labelled."""


@dataclass(slots=True)
class Item:
    """One turn of one result, or all of it. Only `subject` and `dimensions` may be shown to a blind reviewer."""

    case: str
    repeat: int
    turn: int | None
    """From 1, where the case has several. None for a whole conversation."""
    digest: str
    subject: Subject
    dimensions: dict[str, Dimension] = field(default_factory=dict)
    """Those that apply, by the name that labels use. A case's own criterion is `criteria.DIGEST`."""
    grades: dict[str, Grade] = field(default_factory=dict)
    """The judge's, by the same names. Empty in a checks-only run."""
    is_severe: bool = False
    copies: list[tuple[str, int]] = field(default_factory=list)
    """The case and repeat of every result with this very content, its own first."""
    weight: float | None = None
    """In a sample, how many items it stands for."""

    @property
    def is_unsure(self) -> bool:
        return any(grade.status == "unsure" for grade in self.grades.values())

    def label(self, dimension: str, rater: str, value: Value, role: Role = "reviewer") -> Label:
        return Label(self.case, dimension, rater, value, self.digest, role, self.weight)


def run_items(record: RunRecord) -> dict[str, Item]:
    """Every answered turn, and every conversation, that a dimension applies to, by digest, in the set's order."""
    items: dict[str, Item] = {}
    for result in record.results():
        for item in _items_of(record, result):
            first = items.setdefault(item.digest, item)
            if first is not item:
                first.copies += item.copies
                first.is_severe |= item.is_severe
                first.dimensions |= item.dimensions
                first.grades |= {n: g for n, g in item.grades.items() if grade_value(first.grades.get(n)) is None}
    return items


def review_sample(
    record: RunRecord, size: int = DEFAULT_SIZE, seed: int = DEFAULT_SEED, also: Collection[str] = ()
) -> list[Item]:
    """`size` items, plus every severe or unsure one and those of the cases in `also`, shuffled, with weights.

    An item's chance goes by its place and not by its reply, so a rerun is sampled on much the same cases.
    """
    items = {f"{item.case}#{item.repeat}@{item.turn or 1}": item for item in run_items(record).values()}
    if not items:
        raise InputError(f"Run {record.manifest.id} has no reply that its rubric applies to, so nothing to label.")
    cases = record.inputs.cases
    tag = _stratifying_tag(cases.values(), size)
    strata = {key: (_judge_failed(item), cases[item.case].tags.get(tag)) for key, item in items.items()}
    certain = [key for key, item in items.items() if item.is_severe or item.is_unsure or _is_of(item, also)]
    weights = stratified_sample(strata, size, seed, certain)
    return [replace(items[key], weight=round(weight, 4)) for key, weight in weights.items()]


def review_batches(
    records: Sequence[RunRecord],
    project: Project,
    size: int,
    seed: int,
    cases: Collection[str],
    dimensions: Collection[str],
) -> tuple[list[Batch], list[Batch]]:
    """Each run's sample, and its other items that have labels already. No `dimensions` means all."""
    _require_cases(cases, records)
    batches: list[Batch] = [(record, review_sample(record, size, seed, cases)) for record in records]
    earlier = [_labelled_earlier(batch, project) for batch in batches]
    if not dimensions:
        return batches, earlier
    _require_dimensions(dimensions, batches)
    return _asking_only(dimensions, batches), _asking_only(dimensions, earlier)


def grade_value(grade: Grade | None) -> Value | None:
    """A judge's grade as a label. None when it gave no verdict."""
    if grade is None or grade.status not in ("pass", "fail", "unsure"):
        return None
    return grade.status if grade.score is None or grade.status == "unsure" else grade.score


def label_name(question: Question) -> str:
    """A criterion is named by its text, so that a label does not pass to another when a case's list is edited."""
    if question.dimension_name == CRITERIA:
        return f"{CRITERIA}.{short(question.dimension.digest())}"
    return question.dimension_name


def _items_of(record: RunRecord, result: Result) -> Iterator[Item]:
    key, inputs = (result.case, result.repeat), record.inputs
    conversation = record.conversations.get(key)
    if conversation is None:
        return
    case, turns = inputs.cases[result.case], {}
    for question in questions_of(case, conversation, inputs):
        if question.fault:
            continue
        grade = result.grades.get(question.grade)
        number = int(question.grade.partition("@")[2] or len(conversation.exchanges))
        number = _WHOLE if question.dimension.scope == "conversation" else number
        if number not in turns:
            digest = (grade and grade.subject) or question.subject.digest()
            turn = number if case.has_several_turns and number != _WHOLE else None
            turns[number] = Item(*key, turn, digest, question.subject)
        turns[number].dimensions[label_name(question)] = question.dimension
        if grade:
            turns[number].grades[label_name(question)] = grade
    # An event that no single turn is blamed for is reviewed with the whole, or at the last turn with its history.
    widest = _WHOLE if _WHOLE in turns else max(turns, default=0)
    severe = {g.turn if g.turn in turns else widest for g in result.grades.values() if g.severe}
    for number, item in turns.items():
        item.is_severe, item.copies = number in severe, [key]
        yield item


def _stratifying_tag(cases: Iterable[Case], size: int) -> str:
    """The tag with most values, of those that leave the sample about three items for each."""
    values = Counter(name for name, _ in {tag for case in cases for tag in case.tags.items()})
    fitting = [name for name in sorted(values) if values[name] * 3 <= size]
    return max(fitting, key=values.__getitem__, default="")


def _judge_failed(item: Item) -> bool:
    return any(grade.status == "fail" for grade in item.grades.values())


def _is_of(item: Item, cases: Collection[str]) -> bool:
    return any(case in cases for case, _ in item.copies)


def _require_cases(ids: Collection[str], records: Sequence[RunRecord]) -> None:
    for case in ids:
        if not any(case in record.inputs.cases for record in records):
            known = (other for record in records for other in record.inputs.cases)
            raise InputError(f'There is no case "{case}" to review.{did_you_mean(case, known)}')


def _labelled_earlier(batch: Batch, project: Project) -> Batch:
    """The run's items that have labels from another sample or from a spreadsheet."""
    record, sample = batch
    labelled = {label.digest for label in LabelStore.of_run(record.manifest, project).read()}
    labelled -= {item.digest for item in sample}
    return record, [item for item in run_items(record).values() if item.digest in labelled] if labelled else []


def _require_dimensions(names: Collection[str], batches: Sequence[Batch]) -> None:
    known = dict.fromkeys(name.partition(".")[0] for _, items in batches for item in items for name in item.dimensions)
    for name in names:
        if name not in known:
            hint = did_you_mean(name, known) or f" Choose from: {', '.join(known)}."
            raise InputError(f'No reply in the sample has the dimension "{name}".{hint}')


def _asking_only(names: Collection[str], batches: Sequence[Batch]) -> list[Batch]:
    narrowed: list[Batch] = []
    for record, items in batches:
        asked = ({n: d for n, d in item.dimensions.items() if n.partition(".")[0] in names} for item in items)
        kept = [
            replace(item, dimensions=own, grades={n: grade for n, grade in item.grades.items() if n in own})
            for item, own in zip(items, asked, strict=True)
            if own
        ]
        narrowed.append((record, kept))
    return narrowed
