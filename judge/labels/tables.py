"""A table of labels, in any format that the table reader knows."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from judge.core.display import counted
from judge.core.errors import InputError, Place, Problem, did_you_mean
from judge.formats.files import display_path
from judge.formats.tables import (
    Row,
    Setting,
    Table,
    column_name,
    numbers,
    parse_whole_number,
    read_table,
    whole_numbers,
)
from judge.formats.tables.cells import means_no_value, parse_yes_no
from judge.formats.tables.table import cell_text, quoted
from judge.labels.label import JUDGE_RATER, Label, Role, Value

T = TypeVar("T")

_NO_RATER = "rater is blank. Fill it in on every row that has a label, or give --rater NAME."
REQUIRED = ("case", "dimension", "rater", "label")
OPTIONAL = ("digest", "role", "weight", "reason", "seconds", "run", "repeat", "turn")
_NO_TEXT = dict.fromkeys((*REQUIRED, *OPTIONAL), "")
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


def read_label_file(path: Path, rater: str, decimal: str | None, has_scores: bool = False) -> LabelTable:
    """`rater` stands in where a row names none. With `has_scores`, 0 and 1 are never taken for fail and pass."""
    table, rater = read_table(path, expected=(*REQUIRED, *OPTIONAL), by_row=True), rater.strip()
    table.require(*(name for name in REQUIRED if not (rater and name == "rater")))
    blank = len(table.rows)
    table.rows[:] = [row for row in table.rows if not means_no_value(row.cells.get("label"))]
    if not table.rows:
        raise InputError(
            'No row has a label. Fill in the column "label", and save the file.', Place(display_path(path))
        )
    problems: list[Problem] = []
    rows = _spelled_alike(_rows(table, rater, Setting("--decimal", decimal), problems))
    rows = rows if has_scores else _with_verdicts(rows)
    problems = [*_no_rater_said_once(problems), *_mixed_scales(rows)]
    warnings = [*table.warnings, *_misspelt_columns(table), *_missing_weights(rows)]
    return LabelTable(rows, blank - len(table.rows), warnings, problems)


def _no_rater_said_once(problems: list[Problem]) -> Iterator[Problem]:
    """It is usually the whole column that is blank, and one flag that mends it."""
    blank = [problem for problem in problems if problem.message == _NO_RATER]
    yield from (problem for problem in problems if problem.message != _NO_RATER)
    if blank:
        count = f" {len(blank):,} rows have none." if len(blank) > 1 else ""
        yield replace(blank[0], message=_NO_RATER + count)


def _rows(table: Table, rater: str, decimal: Setting, problems: list[Problem]) -> Iterator[LabelRow]:
    amounts = partial(numbers, decimal=decimal, related=("weight", "seconds"))
    weights, seconds = (_column(table, name, amounts, problems) for name in ("weight", "seconds"))
    repeats, turns = (_column(table, name, whole_numbers, problems) for name in ("repeat", "turn"))
    for row, weight, spent, repeat, turn in zip(table.rows, weights, seconds, repeats, turns, strict=True):
        text = _NO_TEXT | {name: cell_text(cell) for name, cell in row.cells.items() if name in _NO_TEXT}
        text["rater"] = text["rater"] or rater
        value, role = _value(row), _ROLES.get(text["role"].lower() or "reviewer")
        faults = list(_faults(text, value, role, {"weight": weight, "seconds": spent}))
        if faults or value is None or role is None:
            problems += (Problem(fault, row.place) for fault in faults)
            continue
        if at_turn := _AT_TURN.fullmatch(text["dimension"]):
            text["dimension"], turn = at_turn[1], int(at_turn[2])
        said = text["case"], text["dimension"], text["rater"], value, text["digest"].lower()
        yield LabelRow(Label(*said, role, weight, text["reason"], spent, text["run"]), row.place, repeat, turn)


def _column(
    table: Table, name: str, parse: Callable[[Table, str], list[T | None]], problems: list[Problem]
) -> list[T | None]:
    try:
        if name in table.columns:
            return parse(table, name)
    except InputError as error:
        problems += error.problems
    return [None] * len(table.rows)


def _value(row: Row) -> Value | None:
    text = row.text("label").lower()
    if text in _WORDS:
        return _WORDS[text]
    with suppress(ValueError):
        score = parse_whole_number(row.cells["label"])
        return score if abs(score) <= _LARGEST_SCORE else None
    with suppress(ValueError):
        return "pass" if parse_yes_no(text) else "fail"
    return None


def _spelled_alike(rows: Iterable[LabelRow]) -> list[LabelRow]:
    """A dimension typed in another letter case takes its first spelling, or its labels would never meet."""
    spellings: dict[str, str] = {}
    named = ((row, spellings.setdefault(column_name(row.label.dimension), row.label.dimension)) for row in rows)
    return [row if name == row.label.dimension else _changed(row, dimension=name) for row, name in named]


def _with_verdicts(rows: list[LabelRow]) -> list[LabelRow]:
    """Where a dimension's only numbers are 0 and 1, they are fail and pass. As scores they would always agree."""
    scores: dict[str, set[int]] = defaultdict(set)
    for row in rows:
        if isinstance(row.label.value, int):
            scores[row.label.dimension].add(row.label.value)
    binary = {name for name, seen in scores.items() if seen in ({0}, {0, 1})}
    return [
        _changed(row, value="pass" if row.label.value else "fail")
        if row.label.dimension in binary and isinstance(row.label.value, int)
        else row
        for row in rows
    ]


def _changed(row: LabelRow, **changes: Any) -> LabelRow:
    return replace(row, label=replace(row.label, **changes))


def _faults(
    text: dict[str, str], value: Value | None, role: Role | None, amounts: dict[str, float | None]
) -> Iterator[str]:
    for name in ("case", "dimension"):
        if not text[name]:
            yield f"{name} is blank. Fill it in on every row that has a label."
    if not text["rater"]:
        yield _NO_RATER
    if value is None:
        yield f"label is {quoted(text['label'])}. Write pass, fail, unsure, or a score such as 4."
    if role is None:
        yield f"role is {quoted(text['role'])}. Write reviewer or adjudicator."
    for name, amount in amounts.items():
        if amount and not 1 / _LARGEST_AMOUNT <= amount <= _LARGEST_AMOUNT:
            yield f"{name} is {quoted(text[name])}, which is out of range. Write a positive number, or nothing."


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


def _missing_weights(rows: list[LabelRow]) -> Iterator[Problem]:
    reviews = [row for row in rows if row.label.role == "reviewer" and row.label.rater.lower() != JUDGE_RATER]
    bare = [row for row in reviews if row.label.weight is None]
    if 0 < len(bare) < len(reviews):
        message = f"weight is blank here, in {counted(len(bare), 'row')} in all. A reply with no weight counts as 1."
        yield Problem(message, bare[0].place)
