"""The rules of a review: who has labelled what, who may see what, and what may still be changed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from judge.core.budgets import Project
from judge.core.digests import digest
from judge.core.errors import InputError
from judge.core.rubric import Anchor, Dimension
from judge.core.subject import Subject
from judge.labels.agreement import agree
from judge.labels.items import Batch as Batch
from judge.labels.items import Item, grade_value
from judge.labels.label import (
    JUDGE_RATER,
    HumanLabel,
    Label,
    LabelKey,
    LabelStore,
    Role,
    Value,
    human_labels,
    passes,
    rater_key,
    values_of,
)
from judge.store.record import RunRecord

_LONGEST_NAME = 60
_NOBODY = HumanLabel(())


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a task came from. None of this reaches a page."""

    record: RunRecord
    item: Item
    store: LabelStore


@dataclass(slots=True)
class Task:
    """One reply to label. Runs that gave the very same reply share it, since a label belongs to content."""

    key: str
    """Stands for the task in addresses."""
    subject: Subject
    dimensions: dict[str, Dimension] = field(default_factory=dict)
    origins: list[Origin] = field(default_factory=list)

    def origins_of(self, dimension: str) -> list[Origin]:
        return [origin for origin in self.origins if dimension in origin.item.dimensions]


@dataclass(frozen=True, slots=True)
class Disagreement:
    """A settled human label that the judge did not give."""

    origin: Origin
    human: HumanLabel
    verdict: Value
    reason: str


class Desk:
    """The label files are the only lasting state, so several sites and a spreadsheet can share one review."""

    def __init__(self, tasks: Sequence[Task], earlier: Iterable[Task]) -> None:
        self.tasks = tasks
        self.by_key = {task.key: task for task in tasks}
        self.earlier = [task for task in earlier if task.key not in self.by_key]
        self.by_key |= {task.key: task for task in self.earlier}
        self.stores = list(dict.fromkeys(origin.store for task in self.by_key.values() for origin in task.origins))
        self.saved = 0
        self._exchanges = {_words(task.subject) for task in tasks}
        self._labels: dict[LabelStore, dict[LabelKey, HumanLabel]] = {}
        self._sizes: dict[LabelStore, list[tuple[int, int]]] = {}
        self._revealed: set[tuple[str, str]] = set()
        self._adjudicators: set[str] = set()

    def refresh(self, damaged: list[str] | None = None) -> None:
        """Takes in what has been saved since, by this process or another."""
        for store in self.stores:
            files = [path.stat() for path in (store.in_set, store.in_home) if path.is_file()]
            sizes = [(file.st_size, file.st_mtime_ns) for file in files]
            if self._sizes.get(store) != sizes:
                self._labels[store], self._sizes[store] = human_labels(store.read(damaged)), sizes

    def human(self, task: Task, name: str) -> HumanLabel:
        return self._human(task.origins_of(name)[0], name)

    def review(self, task: Task, name: str, rater: str) -> Label | None:
        """None until every set that needs the label has it, on the dimension's present scale."""
        reviews = [self._human(origin, name).review_by(rater) for origin in task.origins_of(name)]
        return reviews[0] if all(r and _fits(r.value, task.dimensions[name]) for r in reviews) else None

    def has_labelled(self, task: Task, rater: str) -> bool:
        return all(self.review(task, name, rater) for name in task.dimensions)

    def has_begun(self, rater: str) -> bool:
        return any(self.review(task, name, rater) for task in self.tasks for name in task.dimensions)

    def is_blind(self, task: Task, rater: str) -> bool:
        """Whether the rater has yet to label the task, and so must see nobody else's view of it."""
        return not (self.has_labelled(task, rater) or self._only_adjudicates(task, rater))

    def is_closed(self, task: Task, rater: str) -> bool:
        """A label given after seeing others' views would no longer be independent."""
        was_adjudicated = any(self.human(task, name).adjudication for name in task.dimensions)
        return (
            (task.key, rater_key(rater)) in self._revealed
            or self._only_adjudicates(task, rater)
            or (was_adjudicated and self.has_labelled(task, rater))
        )

    def reveal(self, task: Task, rater: str) -> None:
        self._revealed.add((task.key, rater_key(rater)))

    def admit_adjudicator(self, rater: str) -> None:
        if self.has_begun(rater):
            raise InputError("You have begun to label, so finish your items first.")
        self._adjudicators.add(rater_key(rater))

    def anchors(self, dimension: Dimension) -> list[Anchor]:
        """Without those that were made from a reply under review, which would show its label."""
        return [anchor for anchor in dimension.anchors if _words(anchor.subject) not in self._exchanges]

    def disputes(self, task: Task) -> dict[str, HumanLabel]:
        """The dimensions on which reviewers differ, adjudicated or not."""
        return {name: human for name in task.dimensions if (human := self.human(task, name)).is_disputed}

    def disagreements(self, task: Task) -> dict[str, Disagreement]:
        """None while any dispute on the task is open, since the judge's view could sway its adjudication."""
        found: dict[str, Disagreement] = {}
        if any(human.needs_adjudication for human in self.disputes(task).values()):
            return found
        for origin in task.origins:
            for name, grade in origin.item.grades.items():
                human, verdict = self._human(origin, name), grade_value(grade)
                if verdict is not None and _differs(human, verdict, origin.item.dimensions[name]):
                    found.setdefault(name, Disagreement(origin, human, verdict, grade.reason))
        return found

    def label(self, task: Task, name: str, rater: str, value: Value, reason: str, seconds: float) -> None:
        dimension = _checked_dimension(task, name, value)
        if self.is_closed(task, rater):
            raise InputError("Other views of this item have been shown, so your labels on it can't change.")
        if passes(value, dimension.pass_at) is False and not reason:
            raise InputError("A fail needs its evidence. Pick a passage, or say what is missing.")
        self._save(task, name, rater, value, "reviewer", reason, seconds)

    def adjudicate(self, task: Task, name: str, rater: str, value: Value, reason: str, seconds: float) -> None:
        _checked_dimension(task, name, value)
        if self.is_blind(task, rater) or name not in self.disputes(task):
            raise InputError("There is nothing here for you to adjudicate. Reload the page.")
        if not reason:
            raise InputError("An adjudication needs a written reason.")
        self._save(task, name, rater, value, "adjudicator", reason, seconds)

    def _save(self, task: Task, name: str, rater: str, value: Value, role: Role, reason: str, seconds: float) -> None:
        for origin in _one_for_each_store(task.origins_of(name)):
            run = origin.record.manifest.id
            origin.store.add(
                [origin.item.label(name, rater, value, role=role, reason=reason, seconds=seconds, run=run)]
            )
        self.saved += 1

    def _human(self, origin: Origin, name: str) -> HumanLabel:
        return self._labels[origin.store].get((origin.item.digest, name), _NOBODY)

    def _only_adjudicates(self, task: Task, rater: str) -> bool:
        rulings = (self.human(task, name).adjudication for name in task.dimensions)
        key = rater_key(rater)
        return key in self._adjudicators or any(ruling and rater_key(ruling.rater) == key for ruling in rulings)


def mix(batches: Iterable[Batch], project: Project, seed: int) -> list[Task]:
    """The order follows from the seed and each reply's content alone."""
    tasks: dict[str, Task] = {}
    for record, items in batches:
        store = LabelStore.of_run(record.manifest, project)
        for item in items:
            key = digest([seed, item.digest])[:16]
            task = tasks.setdefault(key, Task(key, item.subject))
            task.origins.append(Origin(record, item, store))
            for name, dimension in item.dimensions.items():
                task.dimensions.setdefault(name, dimension)
    return [tasks[key] for key in sorted(tasks)]


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not name or len(name) > _LONGEST_NAME or not name.isprintable():
        raise InputError(f"A reviewer's name takes 1 to {_LONGEST_NAME} printable characters.")
    if rater_key(name) == JUDGE_RATER:
        raise InputError(f'The name "{JUDGE_RATER}" stands for the judge in tables of labels. Choose another.')
    return name


def _one_for_each_store(origins: Sequence[Origin]) -> Iterable[Origin]:
    return {origin.store: origin for origin in reversed(origins)}.values()


def _checked_dimension(task: Task, name: str, value: Value) -> Dimension:
    if name not in task.dimensions or not _fits(value, task.dimensions[name]):
        raise InputError("This item has no such question or answer. Reload the page.")
    return task.dimensions[name]


def _fits(value: Value, dimension: Dimension) -> bool:
    return value == "unsure" or value in values_of(dimension)


def _differs(human: HumanLabel, verdict: Value, dimension: Dimension) -> bool:
    """Scores differ when they are over a point apart, or on either side of the pass mark."""
    value = human.value
    if value is None or human.needs_adjudication or not _fits(value, dimension):
        return False
    return passes(value, dimension.pass_at) != passes(verdict, dimension.pass_at) or not agree(value, verdict)


def _words(subject: Subject) -> tuple[str, str]:
    return subject.customer_text, subject.agent_text
