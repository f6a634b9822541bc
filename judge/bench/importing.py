"""Adds observations, costs, invoices and labels. Changing what is on record is a correction, with a reason."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from judge.bench.outcomes import label_history
from judge.bench.protocol import Phase, Protocol
from judge.bench.records import CostLine, ImportedConversation
from judge.bench.store import BenchStore
from judge.core.display import counted, some_of, usd
from judge.core.errors import InputError, Problem, did_you_mean
from judge.labels.importing import raise_problems
from judge.labels.items import Item
from judge.labels.label import JUDGE_RATER, Label, LabelStore, human_labels, passes, rater_key, values_of
from judge.labels.tables import LabelTable

_AS_CELL = {True: "yes", False: "no", None: "blank"}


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


def import_observations(
    store: BenchStore, protocol: Protocol, rows: Sequence[ImportedConversation], reason: str, by: str
) -> ImportCounts:
    if twice := [", ".join(where) for where, count in Counter(row.where for row in rows).items() if count > 1]:
        raise InputError(
            f"Several of these files have the same conversation: {some_of(twice, 3)}. Import one at a time."
        )
    known = store.imported()
    _keep_severe(known, rows)
    _require_one_eligibility(known.values(), rows, protocol)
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
    """A file's lines of one system, phase and category replace the earlier ones, but for other invoices."""
    known, groups = store.costs(), defaultdict[tuple[str, ...], tuple[CostLine, ...]](tuple)
    for line in lines:
        groups[line.group] += (line,)
    for key, group in groups.items():
        references = {line.reference.casefold() for line in group}
        others = (
            old for old in known.get(key, ()) if old.source == "invoice" and old.reference.casefold() not in references
        )
        groups[key] = (*others, *group)
    fresh = {key: group for key, group in groups.items() if Counter(known.get(key, ())) != Counter(group)}
    replaced = {key: group for key, group in fresh.items() if Counter(known.get(key, ())) - Counter(group)}
    corrections = [f"{', '.join(key)}: {_total(known[key])} → {_total(group)}" for key, group in replaced.items()]
    done = ImportCounts(len(fresh) - len(replaced), 0, corrections, len(groups) - len(fresh))
    _put_on_record(store, done, "cost" if lines[0].source == "stated" else "invoice", reason, by)
    store.add_costs(fresh.values())
    return done


def import_labels(
    store: BenchStore, labels: LabelStore, tables: Sequence[LabelTable], items: Mapping[str, Item], reason: str, by: str
) -> ImportCounts:
    """All the rows or none. `items` are by digest. A new reason for the same label is only an update."""
    rows = [row for table in tables for row in table.rows]
    faults = (Problem(fault, row.place) for row in rows if (fault := _fault(row.label, items)))
    raise_problems([*(problem for table in tables for problem in table.problems), *faults])
    history = labels.read()
    saved = {_label_key(label): label for human in human_labels(history).values() for label in human.labels}
    given = {_label_key(row.label): replace(row.label, case=items[row.label.digest].case) for row in rows}
    fresh = {
        # Without its time, a change is never taken for a slip on the review site.
        key: replace(label, seconds=None) if key in saved else label
        for key, label in given.items()
        if key not in saved or (saved[key].value, saved[key].reason) != (label.value, label.reason)
    }
    corrections = label_history([*history, *fresh.values()])[1][len(label_history(history)[1]) :]
    updated = sum(key in saved and saved[key].value == label.value for key, label in fresh.items())
    done = ImportCounts(len(fresh) - updated - len(corrections), updated, corrections, len(given) - len(fresh))
    _record_corrections(store, corrections, "label", reason, by)
    labels.add(fresh.values())
    return done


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


def _record_corrections(store: BenchStore, corrections: list[str], noun: str, reason: str, by: str) -> None:
    if corrections and not reason.strip():
        raise InputError(
            f"This would change {counted(len(corrections), noun)} on record: {some_of(corrections, 3)}. "
            'Nothing was imported. To make the correction, add --reason "WHY".'
        )
    if corrections:
        store.note("corrected", changes=corrections, reason=reason, by=by)


def _put_on_record(store: BenchStore, done: ImportCounts, noun: str, reason: str, by: str) -> None:
    _record_corrections(store, done.corrections, noun, reason, by)
    counts = {"added": done.added, "followed further": done.updated}
    if changes := [f"{counted(count, noun)} {what}" for what, count in counts.items() if count]:
        store.note("imported", changes=changes, by=by)


def _require_one_eligibility(
    known: Iterable[ImportedConversation], rows: Sequence[ImportedConversation], protocol: Protocol
) -> None:
    """Whether a ticket counts is a fact of the ticket, so no system's own export can excuse it."""
    tickets: dict[tuple[str, str], dict[str, ImportedConversation]] = {(row.phase, row.case): {} for row in rows}
    for row in (*known, *rows):
        if (row.phase, row.case) in tickets and row.system in protocol.systems:
            tickets[row.phase, row.case][row.system] = row
    contradictions = []
    for (phase, case), by_system in tickets.items():
        for column in ("expected_handoff", "excluded"):
            values = {system: getattr(row, column) for system, row in by_system.items()}
            named = {value.casefold() for value in values.values() if isinstance(value, str)}
            if len(set(map(bool, values.values()))) > 1 or len(named) > 1:
                said = (f"{_AS_CELL.get(value, value)} for {system}" for system, value in values.items())
                contradictions.append(f"{column} of {case} ({phase}) is {' and '.join(said)}")
    if contradictions:
        raise InputError(
            f"Eligibility belongs to the ticket, but the systems' rows differ: {some_of(contradictions, 3)}. Nothing "
            "was imported. Give every system's row the same value, and import them together. Different tickets need "
            "different ids."
        )


def _total(lines: Sequence[CostLine]) -> str:
    return usd(sum(line.amount_usd for line in lines))
