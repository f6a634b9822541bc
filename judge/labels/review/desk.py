"""The rules of a review: who has labelled what, who may see what, and what may still be changed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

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
    Value,
    human_labels,
    passes,
    rater_key,
    values_of,
)
from judge.store import journal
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


class Conflict(Exception):
    """A write would replace a label that its page has not seen."""

    def __init__(self, current: Label | None) -> None:
        self.current = current


class _Mark(BaseModel):
    """What a person has done in a review, beside labelling."""

    rater: str
    kind: Literal["locked", "adjudicates", "left"]
    """Locked their labels; locked the questions without labelling them; or left a disagreement as it is."""
    questions: list[LabelKey]


class Desk:
    """All its state is in files, so a restart changes nothing, and several sites and a spreadsheet can share it."""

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
        self._marks: dict[LabelStore, dict[tuple[str, LabelKey], set[str]]] = {}
        """The raters' keys, by the kind of mark and its question."""

    def refresh(self, damaged: list[str] | None = None) -> None:
        """Takes in what has been saved since, by this process or another."""
        for store in self.stores:
            files = [path.stat() for path in (store.in_set, store.in_home, _marks_file(store)) if path.is_file()]
            sizes = [(file.st_size, file.st_mtime_ns) for file in files]
            if self._sizes.get(store) != sizes:
                self._labels[store], self._sizes[store] = human_labels(store.read(damaged)), sizes
                self._marks[store] = _read_marks(store, damaged)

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

    def is_done(self, task: Task, rater: str) -> bool:
        return all(self.review(task, name, rater) or self._is_locked(task, name, rater) for name in task.dimensions)

    def is_revealed(self, task: Task, rater: str) -> bool:
        """Others' views of a task, even whether they differ, are shown only to one who can no longer label it."""
        return all(self._is_locked(task, name, rater) for name in task.dimensions)

    def why_closed(self, task: Task, name: str, rater: str) -> str | None:
        if self._is_locked(task, name, rater):
            return "You have locked your labels to see other views, so this one can't change."
        own, ruling = self.review(task, name, rater), self.human(task, name).adjudication
        if own and ruling and not (own.at and ruling.at and own.at > ruling.at):
            return f"{ruling.rater} has ruled on this question, so your label can't change."
        return None

    def lockable(self, rater: str) -> list[Task]:
        """The tasks that the rater has finished, and on which the judge or somebody else has a view to show."""
        return [
            task
            for task in self.by_key.values()
            if self.is_done(task, rater) and not self.is_revealed(task, rater) and self._has_other_views(task, rater)
        ]

    def lock(self, rater: str) -> None:
        self._mark(rater, "locked", [(task, name) for task in self.lockable(rater) for name in task.dimensions])

    def leave(self, task: Task, name: str, rater: str) -> None:
        """Notes that a disagreement has been read, and needs no anchor."""
        self._mark(rater, "left", [(task, name)])

    def is_left(self, task: Task, name: str) -> bool:
        return bool(self._marked("left", task, name))

    def admit_adjudicator(self, rater: str) -> None:
        if self.has_begun(rater):
            raise InputError("You have begun to label, so finish your items first.")
        self._mark(rater, "adjudicates", [(task, name) for task in self.by_key.values() for name in task.dimensions])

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

    def label(self, task: Task, answer: Label, seen: str | None) -> None:
        """`seen` is the `version` of the label that the page last saw. Without it, nothing is compared."""
        name, current = answer.dimension, self.review(task, _checked_dimension(task, answer), answer.rater)
        if _is_repeat(answer, current, seen):
            return
        if why := self.why_closed(task, name, answer.rater):
            raise InputError(why)
        if passes(answer.value, task.dimensions[name].pass_at) is False and not answer.reason:
            raise InputError("A fail needs its evidence. Pick a passage, or say what is missing.")
        self._save(task, answer, current, seen)

    def adjudicate(self, task: Task, answer: Label, seen: str | None) -> None:
        name = _checked_dimension(task, answer)
        if not self.is_done(task, answer.rater) or name not in self.disputes(task):
            raise InputError("There is nothing here for you to adjudicate. Reload the page.")
        if not answer.reason:
            raise InputError("An adjudication needs a written reason.")
        current = self.human(task, name).adjudication
        if not _is_repeat(answer, current, seen):
            self._save(task, answer, current, seen)

    def _save(self, task: Task, answer: Label, current: Label | None, seen: str | None) -> None:
        if seen is not None and seen != version(current):
            raise Conflict(current)
        for origin in _one_for_each_store(task.origins_of(answer.dimension)):
            label = origin.item.label(answer.dimension, answer.rater, answer.value, answer.role)
            run = origin.record.manifest.id
            origin.store.add([replace(label, reason=answer.reason, seconds=answer.seconds, run=run)])
        self.saved += 1

    def _mark(self, rater: str, kind: str, questions: Sequence[tuple[Task, str]]) -> None:
        for store in self.stores:
            origins = ((origin, name) for task, name in questions for origin in task.origins_of(name))
            if keys := sorted({(origin.item.digest, name) for origin, name in origins if origin.store == store}):
                journal.append(_marks_file(store), [{"rater": rater, "kind": kind, "questions": keys}], store.home)

    def _marked(self, kind: str, task: Task, name: str) -> set[str]:
        """The raters who have this mark in every set that asks the question."""
        found = (self._marks[one.store].get((kind, (one.item.digest, name)), set()) for one in task.origins_of(name))
        return set.intersection(*found)

    def _human(self, origin: Origin, name: str) -> HumanLabel:
        return self._labels[origin.store].get((origin.item.digest, name), _NOBODY)

    def _is_locked(self, task: Task, name: str, rater: str) -> bool:
        key, rulings = rater_key(rater), (self.human(task, other).adjudication for other in task.dimensions)
        return (
            # A lock goes with its label, or deleting the labels to start over would leave nothing to answer.
            (key in self._marked("locked", task, name) and self.review(task, name, rater) is not None)
            or key in self._marked("adjudicates", task, name)
            or any(ruling and rater_key(ruling.rater) == key for ruling in rulings)
        )

    def _has_other_views(self, task: Task, rater: str) -> bool:
        raters = {rater_key(label.rater) for name in task.dimensions for label in self.human(task, name).labels}
        return bool(raters - {rater_key(rater)}) or any(origin.item.grades for origin in task.origins)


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


def version(label: Label | None) -> str:
    """Changes with what a page shows of a label."""
    return digest([rater_key(label.rater), label.value, label.reason])[:16] if label else ""


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not name or len(name) > _LONGEST_NAME or not name.isprintable():
        raise InputError(f"A reviewer's name takes 1 to {_LONGEST_NAME} printable characters.")
    if rater_key(name) == JUDGE_RATER:
        raise InputError(f'The name "{JUDGE_RATER}" stands for the judge in tables of labels. Choose another.')
    return name


def _one_for_each_store(origins: Sequence[Origin]) -> Iterable[Origin]:
    return {origin.store: origin for origin in reversed(origins)}.values()


def _checked_dimension(task: Task, answer: Label) -> str:
    if answer.dimension not in task.dimensions or not _fits(answer.value, task.dimensions[answer.dimension]):
        raise InputError("This item has no such question or answer. Reload the page.")
    return answer.dimension


def _is_repeat(answer: Label, current: Label | None, seen: str | None) -> bool:
    """A page sends an answer again when it never heard that it was saved."""
    return seen is not None and version(answer) == version(current)


def _marks_file(store: LabelStore) -> Path:
    return store.in_home.with_suffix(".review.jsonl")


def _read_marks(store: LabelStore, damaged: list[str] | None) -> dict[tuple[str, LabelKey], set[str]]:
    marks: dict[tuple[str, LabelKey], set[str]] = {}
    for mark in journal.read(_marks_file(store), _Mark.model_validate, damaged):
        for question in mark.questions:
            marks.setdefault((mark.kind, question), set()).add(rater_key(mark.rater))
    return marks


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
