"""Adds observations, costs, invoices and labels. Changing an observation or a cost is a correction, with a reason."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from judge.bench.protocol import Phase
from judge.bench.records import CostLine, ImportedConversation
from judge.bench.store import BenchStore
from judge.core.display import counted, some_of, usd
from judge.core.errors import InputError, Problem, did_you_mean
from judge.labels.importing import raise_problems
from judge.labels.items import Item
from judge.labels.label import JUDGE_RATER, Label, LabelStore, human_labels, passes, rater_key, values_of
from judge.labels.tables import LabelTable


@dataclass(frozen=True, slots=True)
class ImportCounts:
    added: int
    updated: int
    """Changed without being corrected, as when a conversation was followed for longer."""
    corrections: list[str]
    unchanged: int

    def __str__(self) -> str:
        counts = {
            "added": self.added,
            "updated": self.updated,
            "corrected": len(self.corrections),
            "unchanged": self.unchanged,
        }
        return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)


def import_observations(store: BenchStore, rows: Sequence[ImportedConversation], reason: str, by: str) -> ImportCounts:
    known = store.imported()
    _keep_severe(known, rows)
    fresh, corrections = [], []
    for row in rows:
        before = known.get(row.where)
        if before and (fields := _corrected_fields(before, row)):
            corrections.append(f"{row.system}, {row.phase}, {row.case}: {', '.join(fields)}")
            fresh.append(row)
        elif before is None or _is_followed_further(before, row):
            fresh.append(row)
    added = sum(row.where not in known for row in fresh)
    done = ImportCounts(added, len(fresh) - added - len(corrections), corrections, len(rows) - len(fresh))
    _put_on_record(store, done, "observation", reason, by)
    store.add_imported(fresh)
    return done


def import_costs(store: BenchStore, lines: Sequence[CostLine], reason: str, by: str) -> ImportCounts:
    """A file's lines of one system, phase and category replace all the earlier ones."""
    known, groups = store.costs(), defaultdict[tuple[str, ...], tuple[CostLine, ...]](tuple)
    for line in lines:
        groups[line.group] += (line,)
    fresh = {key: group for key, group in groups.items() if Counter(known.get(key, ())) != Counter(group)}
    replaced = {key: group for key, group in fresh.items() if Counter(known.get(key, ())) - Counter(group)}
    corrections = [f"{', '.join(key)}: {_total(known[key])} → {_total(group)}" for key, group in replaced.items()]
    done = ImportCounts(len(fresh) - len(replaced), 0, corrections, len(groups) - len(fresh))
    _put_on_record(store, done, "cost" if lines[0].source == "stated" else "invoice", reason, by)
    store.add_costs(fresh.values())
    return done


def import_labels(store: LabelStore, table: LabelTable, items: Mapping[str, Item]) -> ImportCounts:
    """All the rows or none. `items` are by digest, and a label that replaces its rater's own is only an update."""
    raise_problems(
        [*table.problems, *(Problem(fault, row.place) for row in table.rows if (fault := _fault(row.label, items)))]
    )
    saved = {_label_key(label): label for human in human_labels(store.read()).values() for label in human.labels}
    given = {_label_key(row.label): row.label for row in table.rows}
    fresh = {
        key: label
        for key, label in given.items()
        if key not in saved or (saved[key].value, saved[key].reason) != (label.value, label.reason)
    }
    store.add(fresh.values())
    added = len(fresh.keys() - saved.keys())
    return ImportCounts(added, len(fresh) - added, [], len(given) - len(fresh))


def _label_key(label: Label) -> tuple[str, ...]:
    return label.digest, label.dimension, rater_key(label.rater), label.role


def _fault(label: Label, items: Mapping[str, Item]) -> str | None:
    dimensions = items[label.digest].dimensions if label.digest in items else None
    if dimensions is None:
        return "No reply of this benchmark has this digest. Start from: judge bench review PROTOCOL --sheet FILE"
    if label.dimension not in dimensions:
        return f'This reply has no dimension "{label.dimension}".{did_you_mean(label.dimension, dimensions)}'
    dimension = dimensions[label.dimension]
    if label.value not in (*values_of(dimension), "unsure"):
        return f"{label.dimension} takes {', '.join(map(str, values_of(dimension)))} or unsure."
    if rater_key(label.rater) == JUDGE_RATER:
        return f'The name "{JUDGE_RATER}" stands for the automated judge, which is no reviewer.'
    if not label.reason and (label.role == "adjudicator" or passes(label.value, dimension.pass_at) is False):
        return "A fail or an adjudication needs a reason. Cite the source, policy or system state."
    return None


def _keep_severe(
    known: Mapping[tuple[str, Phase, str], ImportedConversation], rows: Sequence[ImportedConversation]
) -> None:
    pairs = ((known.get(row.where), row) for row in rows)
    if lost := [f"{row.system} in {row.case}" for was, row in pairs if was and set(was.severe) - set(row.severe)]:
        raise InputError(
            f"This would take a severe event off the record: {some_of(lost, 3)}. Nothing was imported. "
            'Keep it under "severe", and if it did not happen, dismiss it with `judge bench rule`.'
        )


def _corrected_fields(before: ImportedConversation, now: ImportedConversation) -> list[str]:
    later = {"observed_until"} if now.observed_until or not before.observed_until else set()
    is_news = before.observed_until is None or (now.reopened_at and now.reopened_at > before.observed_until)
    if before.reopened_at is None and is_news:
        later.add("reopened_at")
    return [
        name
        for name in ImportedConversation.model_fields
        if name not in later and getattr(before, name) != getattr(now, name)
    ]


def _is_followed_further(before: ImportedConversation, now: ImportedConversation) -> bool:
    is_later = now.observed_until is not None and (
        not before.observed_until or now.observed_until > before.observed_until
    )
    return is_later or now.reopened_at != before.reopened_at


def _put_on_record(store: BenchStore, done: ImportCounts, noun: str, reason: str, by: str) -> None:
    if done.corrections and not reason.strip():
        raise InputError(
            f"This would change {counted(len(done.corrections), noun)} on record: {some_of(done.corrections, 3)}. "
            'Nothing was imported. To make the correction, add --reason "WHY".'
        )
    if done.corrections:
        store.note("corrected", changes=done.corrections, reason=reason, by=by)
    counts = {"added": done.added, "followed further": done.updated}
    if changes := [f"{counted(count, noun)} {what}" for what, count in counts.items() if count]:
        store.note("imported", changes=changes, by=by)


def _total(lines: Sequence[CostLine]) -> str:
    return usd(sum(line.amount_usd for line in lines))
