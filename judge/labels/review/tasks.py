"""What is put before reviewers: the items of one or more runs, in an order that gives nothing away."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from judge.core.budgets import Project
from judge.core.digests import digest
from judge.core.rubric import Dimension
from judge.core.subject import Subject
from judge.labels.items import Item
from judge.labels.store import LabelStore
from judge.store.record import RunRecord

Batch = tuple[RunRecord, Sequence[Item]]
"""A run, and those of its items that are to be labelled."""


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
