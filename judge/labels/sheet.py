"""A spreadsheet for people to label. It holds nothing of the judge's, and does not say which system answered."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from judge.core.budgets import Project
from judge.core.errors import InputError, Place
from judge.core.rubric import Dimension
from judge.core.subject import Subject
from judge.formats.files import display_path
from judge.formats.tables import write_csv
from judge.judges.prompt import transcript_text
from judge.labels.items import Item, grade_value, review_sample, run_items
from judge.labels.label import HumanLabel, Label, LabelKey, LabelStore, Role, human_labels
from judge.runs.trust import refresh_trust
from judge.store.record import RunRecord

_CONTEXT = (
    *("as_of", "conversation", "history", "message", "reply", "cards", "actions", "handoff", "requests"),
    *("evidence", "policy", "answer"),
)
_ALWAYS = ("case", "dimension", "question", "choices", "label", "reason", "rater", "role")
_COLUMNS = (
    *("case", "turn", "dimension", "question", *_CONTEXT, "reviews"),
    *("choices", "label", "reason", "rater", "role", "weight", "seconds", "digest", "run"),
)
# Excel breaks a longer cell over several rows.
_LONGEST_CELL = 32_000
HumanLabels = Mapping[LabelKey, HumanLabel]


@dataclass(frozen=True, slots=True)
class SheetRow:
    item: Item
    dimension: str
    rater: str = ""
    role: Role = "reviewer"
    weight: float | None = None
    label: Label | None = None
    """One that this rater has given already."""
    reviews: tuple[Label, ...] = ()
    """For an adjudicator."""


def write_sheet(path: Path, rows: Iterable[SheetRow], run: str) -> None:
    """Columns of context that no row needs are left out."""
    cells = [_cells(row) | {"run": run} for row in rows]
    used = {*_ALWAYS, "weight", "digest", *(name for row in cells for name, cell in row.items() if cell)}
    if not (cells and all(row["conversation"] for row in cells)):
        used |= {"message", "reply"}
    columns = [name for name in _COLUMNS if name in used]
    write_csv(path, columns, ([row.get(name) for name in columns] for row in cells))


def require_free(path: Path, force: bool) -> None:
    place = Place(display_path(path))
    if path.suffix.lower() not in (".csv", ""):
        raise InputError("The sheet is CSV, so name it .csv. It can come back as XLSX or any other table.", place)
    if path.is_file() and not force:
        raise InputError("This file exists, and may hold labels. Name another with --out, or add --force.", place)


def run_rows(
    record: RunRecord, project: Project, kind: str, rater: str, size: int, seed: int, damaged: list[str]
) -> list[SheetRow]:
    """`kind` is disputed, stopped or saved. Without one, the rows are those of the review sample."""
    refresh_trust(record.manifest, project)
    people = human_labels(LabelStore.of_run(record.manifest, project).read(damaged))
    if not kind:
        return list(sample_rows(review_sample(record, size, seed), people, rater))
    items, judge = run_items(record).values(), record.manifest.judge
    if kind == "stopped":
        return list(_stopped_rows(items, people, rater, judge.stopped if judge else ()))
    return list(disputed_rows(items, people, rater) if kind == "disputed" else _saved_rows(items, people))


def sample_rows(sample: Iterable[Item], people: HumanLabels, rater: str) -> Iterator[SheetRow]:
    """A reviewer sees their own labels so far, and nobody else's."""
    for item, name, human in _questions(sample, people):
        yield SheetRow(item, name, rater, weight=item.weight, label=human.review_by(rater) if human else None)


def disputed_rows(items: Iterable[Item], people: HumanLabels, rater: str) -> Iterator[SheetRow]:
    for item, name, human in _questions(items, people):
        if human and human.needs_adjudication:
            yield SheetRow(item, name, rater, "adjudicator", human.weight, reviews=human.reviews)


def _cells(row: SheetRow) -> dict[str, object]:
    item, dimension, label = row.item, row.item.dimensions[row.dimension], row.label
    context = _context(item.subject.without(dimension.ignores))
    context["reviews"] = "\n".join(f"{one.rater}: {one.value}. {one.reason}".strip() for one in row.reviews)
    return {
        **{name: _fitting(text) for name, text in context.items()},
        "case": item.case,
        "turn": item.turn,
        "dimension": row.dimension,
        "question": f"{dimension.question.strip()}\n\n{dimension.guidance}",
        "choices": _choices(dimension),
        **({"label": label.value, "reason": label.reason, "seconds": label.seconds} if label else {}),
        "rater": row.rater,
        "role": row.role,
        "weight": _weight(row.weight),
        "digest": item.digest,
    }


def _context(subject: Subject) -> dict[str, str]:
    said = (message for message in subject.history if message.content or not message.actions)
    return {
        "as_of": subject.as_of.isoformat() if subject.as_of else "",
        "conversation": transcript_text(subject) if subject.transcript else "",
        "history": "" if subject.transcript else "\n".join(f"{message.role}: {message.content}" for message in said),
        "message": subject.message,
        "reply": subject.reply,
        "cards": "\n".join(map(_json, subject.cards)),
        "actions": "\n".join(_json(action.to_json()) for action in subject.actions),
        "handoff": (_json(subject.handoff.to_json()) or "yes") if subject.handoff else "",
        "requests": "\n".join(subject.requests),
        "evidence": "\n\n".join(f"[{document.id}] {document.text.strip()}" for document in subject.evidence),
        "policy": subject.policy.strip(),
        "answer": subject.answer or "",
    }


def _choices(dimension: Dimension) -> str:
    return "pass, fail or unsure" if dimension.scale == "binary" else "1 (worst) to 5 (best), or unsure"


def _weight(weight: float | None) -> str:
    """Never with three decimals, which a spreadsheet in another country would save as an ambiguous 2,125."""
    text = "" if weight is None else f"{weight:.10g}"
    return f"{weight:.2f}" if len(text.partition(".")[2]) == 3 else text


def _fitting(text: str) -> str:
    return (
        text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]} [cut here: `judge show RUN CASE` has it all]"
    )


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if value else ""


def _stopped_rows(
    items: Iterable[Item], people: HumanLabels, rater: str, stopped: Collection[str]
) -> Iterator[SheetRow]:
    for item, name, human in _questions(items, people):
        is_settled = human is not None and human.value is not None
        if name.partition(".")[0] in stopped and grade_value(item.grades.get(name)) and not is_settled:
            yield SheetRow(item, name, rater, weight=human.weight if human else 1.0)


def _saved_rows(items: Iterable[Item], people: HumanLabels) -> Iterator[SheetRow]:
    for item, name, human in _questions(items, people):
        for label in human.labels if human else ():
            yield SheetRow(item, name, label.rater, label.role, label.weight, label)


def _questions(items: Iterable[Item], people: HumanLabels) -> Iterator[tuple[Item, str, HumanLabel | None]]:
    return ((item, name, people.get((item.digest, name))) for item in items for name in item.dimensions)
