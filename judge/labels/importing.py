"""Saves the labels of a table beside their set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from judge.core.budgets import Project
from judge.core.display import counted
from judge.core.errors import InputError
from judge.labels.consensus import human_labels, rater_key
from judge.labels.items import run_items
from judge.labels.label import Label
from judge.labels.labelled_runs import run_to_import_into
from judge.labels.rows import attach, raise_problems
from judge.labels.store import LabelStore
from judge.labels.tables import LabelTable
from judge.store.folder import find_run, read_run


@dataclass(frozen=True, slots=True)
class Imported:
    run: str
    path: Path
    saved: int
    unchanged: int
    warnings: list[str]


def import_labels(table: LabelTable, reference: str | None, project: Project) -> Imported:
    """All the rows or none. Importing a file again saves only what has changed."""
    record = read_run(find_run(reference, project.home)) if reference else run_to_import_into(table, project)
    if record is None:
        raise_problems(table.problems)
        raise InputError("No digest in this table is that of a reply in a recent run. Say which run: --run RUN")
    items, run = run_items(record), record.manifest.id
    attached = attach(table, record, items, is_named=bool(reference))
    elsewhere = sum(label.digest not in items for label in attached.labels)
    if elsewhere == len(attached.labels):
        raise InputError("\n".join([*attached.notes, f"No label in this table is of a reply in run {run}."]))
    store, warnings = LabelStore.of_run(record.manifest, project), [*map(str, table.warnings), *attached.notes]
    labels = [replace(label, run=label.run or run) for label in _current(attached.labels)]
    known = set(map(_content, _current(store.read(warnings))))
    saved = store.add(label for label in labels if _content(label) not in known)
    warnings += _doubts(saved, elsewhere, len(attached.labels) - len(labels))
    return Imported(run, store.path, len(saved), len(labels) - len(saved), warnings)


def _current(labels: Sequence[Label]) -> list[Label]:
    return [label for human in human_labels(labels).values() for label in human.labels]


def _content(label: Label) -> tuple[object, ...]:
    weight, reason = label.weight and round(label.weight, 2), " ".join(label.reason.split())
    return label.digest, label.dimension, rater_key(label.rater), label.role, label.value, reason, weight


def _doubts(saved: Sequence[Label], elsewhere: int, replaced: int) -> Iterator[str]:
    if elsewhere:
        yield f"{counted(elsewhere, 'label')} will count only in another run: this one has no reply with that digest."
    if replaced:
        yield f"{counted(replaced, 'row')} gave way to a later row by the same rater on the same reply."
    if bare := sum(not label.reason and (label.value == "fail" or label.role == "adjudicator") for label in saved):
        yield f"{counted(bare, 'fail or adjudication', 'fails or adjudications')} came with no reason."
