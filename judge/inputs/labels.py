"""A table of labels, in any format that the table reader knows."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from judge.core.errors import InputError, Place, Problem, did_you_mean
from judge.core.label import Label, Role, Value
from judge.inputs.tables import Row, Setting, Table, numbers, parse_whole_number, read_table, whole_numbers
from judge.inputs.tables.cells import means_no_value
from judge.inputs.tables.table import cell_text, quoted

T = TypeVar("T")

REQUIRED = ("case", "dimension", "rater", "label")
OPTIONAL = ("digest", "role", "weight", "reason", "seconds", "run", "repeat", "turn")
_WORDS: dict[str, Value] = {"pass": "pass", "passed": "pass", "fail": "fail", "failed": "fail", "unsure": "unsure"}
_ROLES: dict[str, Role] = {"reviewer": "reviewer", "adjudicator": "adjudicator"}
_AT_TURN = re.compile(r"(.+)@([0-9]{1,6})")
_LARGEST_SCORE = 100
_LARGEST_AMOUNT = 1e12


@dataclass(frozen=True, slots=True)
class LabelRow:
    label: Label
    place: Place
    repeat: int | None = None
    turn: int | None = None
    """With `repeat`, it says which of a case's replies a row with no digest is about."""


@dataclass(frozen=True, slots=True)
class LabelTable:
    rows: list[LabelRow]
    blank: int
    """Rows that nobody has labelled yet."""
    warnings: list[Problem]
    problems: list[Problem]
    """Of the rows that could not be read. They are raised together with what a run finds wrong with the others."""


def read_labels(path: Path, rater: str = "", decimal: Setting | None = None) -> LabelTable:
    """`rater` stands in where a row names none."""
    table = read_table(path, expected=(*REQUIRED, *OPTIONAL))
    table.require(*(name for name in REQUIRED if not (rater and name == "rater")))
    blank = len(table.rows)
    table.rows[:] = [row for row in table.rows if not means_no_value(row.cells.get("label"))]
    problems: list[Problem] = []
    rows = list(_rows(table, rater, decimal, problems))
    problems += _mixed_scales(rows)
    return LabelTable(rows, blank - len(table.rows), [*table.warnings, *_misspelt_columns(table)], problems)


def _rows(table: Table, rater: str, decimal: Setting | None, problems: list[Problem]) -> Iterator[LabelRow]:
    amounts = partial(numbers, decimal=decimal, related=("weight", "seconds"))
    weights, seconds = (_column(table, name, amounts, problems) for name in ("weight", "seconds"))
    repeats, turns = (_column(table, name, whole_numbers, problems) for name in ("repeat", "turn"))
    for row, weight, spent, repeat, turn in zip(table.rows, weights, seconds, repeats, turns, strict=True):
        who, dimension = row.text("rater") or rater, row.text("dimension")
        value, role = _value(row.cells["label"]), _ROLES.get(row.text("role").lower() or "reviewer")
        faults = list(_faults(row, who, value, role, {"weight": weight, "seconds": spent}))
        problems += (Problem(fault, row.place) for fault in faults)
        if faults or value is None or role is None:
            continue
        if at_turn := _AT_TURN.fullmatch(dimension):
            dimension, turn = at_turn[1], int(at_turn[2])
        digest, reason = row.text("digest").lower(), row.text("reason")
        label = Label(row.text("case"), dimension, who, value, digest, role, weight, reason, spent, row.text("run"))
        yield LabelRow(label, row.place, repeat, turn)


def _column(
    table: Table, name: str, parse: Callable[[Table, str], list[T | None]], problems: list[Problem]
) -> list[T | None]:
    try:
        if name in table.columns:
            return parse(table, name)
    except InputError as error:
        problems += error.problems
    return [None] * len(table.rows)


def _value(cell: Any) -> Value | None:
    if word := _WORDS.get(cell_text(cell).lower()):
        return word
    try:
        score = parse_whole_number(cell)
    except ValueError:
        return None
    return score if abs(score) <= _LARGEST_SCORE else None


def _faults(
    row: Row, rater: str, value: Value | None, role: Role | None, amounts: dict[str, float | None]
) -> Iterator[str]:
    for name in ("case", "dimension"):
        if not row.text(name):
            yield f"{name} is blank. Fill it in on every row that has a label."
    if not rater:
        yield "rater is blank. Fill it in on every row that has a label, or give --rater NAME."
    if value is None:
        yield f"label is {quoted(row.cells['label'])}. Write pass, fail, unsure, or a score such as 4."
    if role is None:
        yield f"role is {quoted(row.cells['role'])}. Write reviewer or adjudicator."
    for name, amount in amounts.items():
        if amount and not 1 / _LARGEST_AMOUNT <= amount <= _LARGEST_AMOUNT:
            yield f"{name} is {quoted(row.cells[name])}, which is out of range. Write a positive number, or nothing."


def _mixed_scales(rows: list[LabelRow]) -> Iterator[Problem]:
    """The rarer kind of label is taken for the mistake."""
    kinds: dict[str, tuple[list[LabelRow], list[LabelRow]]] = defaultdict(lambda: ([], []))
    for row in rows:
        if row.label.value != "unsure":
            kinds[row.label.dimension][isinstance(row.label.value, int)].append(row)
    for name, (verdicts, scores) in kinds.items():
        odd, usual = (verdicts, "scores") if len(verdicts) < len(scores) else (scores, "pass or fail")
        for row in odd:
            message = f'label is "{row.label.value}", but the other labels of {quoted(name)} are {usual}. Use one kind.'
            yield Problem(message, row.place)


def _misspelt_columns(table: Table) -> Iterator[Problem]:
    """Other columns are context for the reviewer. But without its weights or digests, a table means something else."""
    missing = [name for name in ("digest", "role", "weight") if name not in table.columns]
    for name, written in table.columns.items():
        if name not in (*REQUIRED, *OPTIONAL) and (hint := did_you_mean(name, missing)):
            yield Problem(f"The column {quoted(written)} is not read.{hint}", table.header)
