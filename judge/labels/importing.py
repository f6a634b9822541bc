"""Ties the rows of a table of labels to the replies of a run, and saves them beside their set."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from judge.core.budgets import Project
from judge.core.display import counted
from judge.core.errors import InputError, Problem, did_you_mean
from judge.core.expect import CRITERIA
from judge.formats.tables.table import quoted, raise_any
from judge.labels.items import Item, run_items
from judge.labels.label import Label, LabelStore, human_labels, rater_key
from judge.labels.observations import fits, is_judge
from judge.labels.tables import LabelRow, LabelTable
from judge.store.folder import find_run, list_runs, read_run
from judge.store.record import RunRecord

_MOST_COMPARED = 100
_WHY_LEFT_OUT = {
    "judge": 'by the rater "judge", since with a run, the run\'s own verdicts are the judge',
    "no digest": "with no digest, since only a RUN that you name says which replies they are about",
    "no reply": "for which this run has no reply that the dimension applies to",
}


@dataclass(frozen=True, slots=True)
class Attached:
    labels: list[Label]
    """Each has a digest, though perhaps that of a reply which the run does not have."""
    notes: list[str]


@dataclass(frozen=True, slots=True)
class ImportedLabels:
    run: str
    path: Path
    saved: int
    unchanged: int
    warnings: list[str]


def import_labels(table: LabelTable, reference: str | None, project: Project) -> ImportedLabels:
    """All the rows or none. Importing a file again saves only what has changed."""
    record = read_run(find_run(reference, project.home)) if reference else _run_to_import_into(table, project)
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
    warnings += _import_warnings(saved, elsewhere, len(attached.labels) - len(labels))
    return ImportedLabels(run, store.path, len(saved), len(labels) - len(saved), warnings)


def attach(table: LabelTable, record: RunRecord, items: Mapping[str, Item], is_named: bool) -> Attached:
    """`is_named` says that the user chose the run, which a row with no digest needs."""
    finder = _ReplyFinder(record, items, is_named)
    labels, problems, left_out = [], list(table.problems), Counter[str]()
    for row in table.rows:
        try:
            found = finder.label_of(row)
        except InputError as error:
            problems += error.problems
            continue
        if isinstance(found, Label):
            labels.append(found)
        else:
            left_out[found] += 1
    raise_problems(problems)
    notes = [f"Left out {counted(n, 'label')} {_WHY_LEFT_OUT[why]}." for why, n in left_out.items()]
    return Attached(labels, [*notes, *finder.doubts.values()])


def run_to_calibrate(table: LabelTable, project: Project) -> RunRecord | None:
    """A table that has verdicts of its own, or no digests, stands alone."""
    if any(is_judge(row.label) for row in table.rows):
        return None
    runs = list_runs(project.home)
    newest_judged = [folder for folder, manifest in runs if manifest.judge][:1]
    return _first_with_replies(table, newest_judged + _exported_from(table, [folder for folder, _ in runs]))


def misspelt_dimensions(table: LabelTable) -> Iterator[Problem]:
    """With no run to list the dimensions, doubt a name that is near a commoner one, and fills that one's gaps."""
    rows: dict[str, list[LabelRow]] = defaultdict(list)
    for row in table.rows:
        rows[row.label.dimension].append(row)
    asked = {name: {(row.label.case, rater_key(row.label.rater)) for row in own} for name, own in rows.items()}
    names = sorted(rows, key=lambda name: -len(rows[name]))[:_MOST_COMPARED]
    for place, name in enumerate(names):
        others = [other for other in names[:place] if asked[name].isdisjoint(asked[other])]
        if not name.startswith(f"{CRITERIA}.") and (hint := did_you_mean(name, others)):
            problem = f"{quoted(name)}, in {counted(len(rows[name]), 'row')}, is measured as a dimension of its own."
            yield Problem(problem + hint, rows[name][0].place)


def raise_problems(problems: list[Problem]) -> None:
    raise_any(sorted(problems, key=lambda problem: (problem.place and problem.place.line) or 0))


def table_labels(table: LabelTable) -> Iterator[Label]:
    """With no run, a repeat and a turn tell a case's replies apart."""
    for row in table.rows:
        suffix = (f"#{row.repeat}" if row.repeat else "") + (f"@{row.turn}" if row.turn else "")
        yield replace(row.label, case=row.label.case + suffix) if suffix else row.label


def overruled(table: LabelTable) -> Iterator[Problem]:
    """With no run, rows that one rater gave to different replies of a case would silently become one."""
    latest: dict[tuple[str, ...], Label] = {}
    places = []
    for row, label in zip(table.rows, table_labels(table), strict=True):
        key = label.case, label.dimension, label.digest, label.role, rater_key(label.rater)
        if latest.get(key, label).value != label.value:
            places.append(row.place)
        latest[key] = label
    if places:
        problem = f"This row overrules an earlier one by the same rater ({counted(len(places), 'row')} in all)."
        yield Problem(f'{problem} If they are about different replies, add a column "repeat" or "turn".', places[0])


class _ReplyFinder:
    def __init__(self, record: RunRecord, items: Mapping[str, Item], is_named: bool) -> None:
        self._record, self._items, self._is_named = record, items, is_named
        self.doubts: dict[str, str] = {}
        self._left_out = set(record.manifest.golden_set.left_out)
        self._by_case: dict[str, list[tuple[int, Item]]] = defaultdict(list)
        for item in items.values():
            for case, repeat in item.copies:
                self._by_case[case].append((repeat, item))

    def label_of(self, row: LabelRow) -> Label | str:
        """The label with its digest, or a key of `_WHY_LEFT_OUT`."""
        label = row.label
        if is_judge(label):
            return "judge"
        if label.digest and label.digest not in self._items:
            # Another run may have another rubric, so an unknown name is only doubted.
            known = self._record.inputs.rubric.dimensions
            if label.dimension.partition(".")[0] not in (*known, CRITERIA) and (
                hint := did_you_mean(label.dimension, known)
            ):
                self.doubts.setdefault(
                    label.dimension, f"{row.place}: The run's rubric has no dimension {quoted(label.dimension)}.{hint}"
                )
            return label
        if not label.digest and not self._is_named:
            return "no digest"
        label = replace(label, dimension=self._dimension(row))
        item = self._by_digest(row) if label.digest else self._by_place(row, label.dimension)
        if item is None or label.dimension not in item.dimensions:
            return "no reply"
        if not fits(label, item):
            wanted = "pass or fail" if item.dimensions[label.dimension].scale == "binary" else "a score from 1 to 5"
            raise InputError(f'label is "{label.value}", but {label.dimension} takes {wanted}.', row.place)
        return replace(label, digest=item.digest)

    def _dimension(self, row: LabelRow) -> str:
        name, known = row.label.dimension, self._record.inputs.rubric.dimensions
        if name in known or name.startswith(f"{CRITERIA}."):
            return name
        if spelled := next((one for one in known if one.casefold() == name.casefold()), None):
            return spelled
        hint = did_you_mean(name, known) or f" It has: {', '.join(known)}."
        raise InputError(f"The run's rubric has no dimension {quoted(name)}.{hint}", row.place)

    def _by_digest(self, row: LabelRow) -> Item:
        item, case = self._items[row.label.digest], row.label.case
        if case in self._by_case and all(other is not item for _, other in self._by_case[case]):
            problem = f"This digest is that of case {quoted(item.case)}, not {quoted(case)}."
            raise InputError(f"{problem} If some columns were sorted without the others, undo that.", row.place)
        return item

    def _by_place(self, row: LabelRow, dimension: str) -> Item | None:
        case, cases = row.label.case, self._record.inputs.cases
        if case not in cases and case not in self._left_out:
            # DimensionTrust the nearest id in a large run, for row after row, would take minutes.
            hint = did_you_mean(case, cases) if len(cases) <= 500 else ""
            raise InputError(f"Run {self._record.manifest.id} has no case {quoted(case)}.{hint}", row.place)
        found = {
            item.digest: item
            for repeat, item in self._by_case.get(case, ())
            if row.repeat in (None, repeat) and row.turn in (None, item.turn or 1) and dimension in item.dimensions
        }
        if len(found) > 1:
            column = "turn" if len({item.turn for item in found.values()}) > 1 else "repeat"
            problem = f"Case {quoted(case)} has {len(found)} different replies in this run."
            raise InputError(f'{problem} Say which in a column "{column}", or give its digest.', row.place)
        return next(iter(found.values()), None)


def _run_to_import_into(table: LabelTable, project: Project) -> RunRecord | None:
    """The run that the table was exported from, else the newest run of a set that has its replies."""
    runs = list_runs(project.home)
    newest_of_each_set = {manifest.golden_set.folder: folder for folder, manifest in reversed(runs)}.values()
    folders = [folder for folder, _ in runs]
    return _first_with_replies(table, _exported_from(table, folders) + [f for f in folders if f in newest_of_each_set])


def _exported_from(table: LabelTable, folders: list[Path]) -> list[Path]:
    ids = {row.label.run for row in table.rows}
    return [folder for folder in folders if folder.name in ids]


def _first_with_replies(table: LabelTable, folders: list[Path]) -> RunRecord | None:
    digests = {row.label.digest for row in table.rows} - {""}
    records = map(read_run, dict.fromkeys(folders) if digests else ())
    return next((record for record in records if not digests.isdisjoint(run_items(record))), None)


def _current(labels: Sequence[Label]) -> list[Label]:
    return [label for human in human_labels(labels).values() for label in human.labels]


def _content(label: Label) -> tuple[object, ...]:
    weight, reason = label.weight and round(label.weight, 2), " ".join(label.reason.split())
    return label.digest, label.dimension, rater_key(label.rater), label.role, label.value, reason, weight


def _import_warnings(saved: Sequence[Label], elsewhere: int, replaced: int) -> Iterator[str]:
    if elsewhere:
        yield f"{counted(elsewhere, 'label')} will count only in another run: this one has no reply with that digest."
    if replaced:
        yield f"{counted(replaced, 'row')} gave way to a later row by the same rater on the same reply."
    if bare := sum(not label.reason and (label.value == "fail" or label.role == "adjudicator") for label in saved):
        yield f"{counted(bare, 'fail or adjudication', 'fails or adjudications')} came with no reason."
