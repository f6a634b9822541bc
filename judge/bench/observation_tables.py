"""Reads a table of shadow or live conversations."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, get_args

from judge.bench.protocol import KIND, STRATA
from judge.bench.protocol_file import Benchmark
from judge.bench.records import Ending, Imported, Ineligible
from judge.bench.sheets import Sheet, Spelling, one_of
from judge.core.case import SEVERE_KINDS
from judge.core.errors import InputError, Problem, did_you_mean
from judge.core.model import plain_data
from judge.formats import tables
from judge.formats.tables.cells import means_no_value
from judge.formats.tables.table import cell_text
from judge.formats.validation import validate

_REQUIRED = ("system", "phase", "case", "message", "reply")
_TEXTS = ("reply", "answer", "packet", "handoff_summary")
_TIMES = ("closed_at", "reopened_at")
_AMOUNTS = ("latency_ms", "customer_effort", "correction_minutes", "reviewer_minutes", "customer_rating", "cost_usd")
_TAGS = (*STRATA, KIND)
OBSERVATION_COLUMNS = (
    *_REQUIRED,
    *("evidence", "actions", "approved_by", "approved_actions", "handoff", "handoff_summary", "expected_handoff"),
    *("answer", "packet", "outcome", *_TIMES, "severe", "excluded", *_AMOUNTS, *(f"tag:{name}" for name in _TAGS)),
)
_BARE_TAGS = tuple(name for name in _TAGS if name != "action")


def read_observations(
    path: Path, benchmark: Benchmark, spelling: Spelling, as_of: datetime | None = None
) -> tuple[list[Imported], list[Problem]]:
    """The rows, and warnings. Reopens count as followed up to `as_of`, else up to the table's latest time."""
    phases = [name for name in benchmark.protocol.phases.declared if name != "offline"]
    if not phases:
        raise InputError('The protocol has no shadow phase. Add "shadow: {sample: N}" under "phases" first.')
    sheet = Sheet(path, (*OBSERVATION_COLUMNS, *_BARE_TAGS), _REQUIRED, spelling)
    sheet.parse("system", one_of(benchmark.protocol.systems), required=True)
    sheet.parse("phase", one_of(phases), required=True)
    _read_columns(sheet)
    rows = sheet.rows()
    times = [values[name] for _, values in rows for name in _TIMES if name in values]
    until = as_of or min(max(times, default=datetime.now(UTC)), datetime.now(UTC))
    observations: list[Imported] = []
    seen: dict[tuple[str, ...], tables.Row] = {}
    for row, values in rows:
        sheet.problems += [Problem(message, row.place) for message in _row_problems(values, benchmark)]
        if (first := seen.setdefault((values["system"], values["phase"], values["case"]), row)) is not row:
            sheet.problems.append(
                Problem(f"this system, phase and case are at {first.place} too. Keep one.", row.place)
            )
        values["tags"] = {name: value for name in _TAGS if (value := _take_tag(values, name))}
        if "reopened_at" in sheet.table.columns and "closed_at" in values:
            values["observed_until"] = until
        if observation := validate(Imported, values, row.place, sheet.problems):
            observations.append(observation)
    sheet.finish()
    return observations, sheet.warnings


def _read_columns(sheet: Sheet) -> None:
    for name in ("case", "message"):
        sheet.parse(name, required=True)
    for name in (*_TEXTS, *_BARE_TAGS, *(f"tag:{tag}" for tag in _TAGS)):
        sheet.parse(name)
    parsers: dict[str, Callable[[Any], Any]] = {
        "evidence": lambda cell: [cell_text(item) for item in tables.parse_list(cell)],
        "actions": _names_or_objects,
        "approved_actions": _names_or_objects,
        "approved_by": lambda cell: None if _yes_no_or_text(cell) is False else cell_text(cell),
        "handoff": _yes_no_or_text,
        "expected_handoff": _yes_no_or_text,
        "outcome": one_of(get_args(Ending)),
        "excluded": lambda cell: None if _yes_no_or_text(cell) is False else one_of(get_args(Ineligible))(cell),
        "severe": _severe_kinds,
    }
    for name, parser in parsers.items():
        sheet.parse(name, _unless_none(parser))
    order, zone = sheet.spelling.date_order, sheet.spelling.timezone
    for name in _TIMES:
        sheet.read(name, lambda table, column: tables.timestamps(table, column, order, zone, related=_TIMES))
    sheet.amounts(_AMOUNTS)


def _row_problems(values: dict[str, Any], benchmark: Benchmark) -> Iterator[str]:
    if values["phase"] == "live" and "excluded" not in values:
        yield from (f"a live conversation needs its {name}." for name in ("outcome", "closed_at") if name not in values)
    if "reopened_at" in values and "closed_at" not in values:
        yield "there is a reopened_at but no closed_at. Fill it in."
    elif "reopened_at" in values and values["reopened_at"] < values["closed_at"]:
        yield "reopened_at is before closed_at. Check both, and their time zones."
    if "packet" in values and values["packet"] not in benchmark.golden_set.places:
        hint = did_you_mean(values["packet"], benchmark.golden_set.places)
        yield f'packet must be the id of a case of the set, and "{values["packet"]}" is none.{hint}'
    elif "packet" in values and any(one.holdout and one.id == values["packet"] for one in benchmark.golden_set.cases):
        yield "packet names a holdout case, whose content would be released with this row. Name a public one."


def _take_tag(values: dict[str, Any], name: str) -> str | None:
    prefixed, bare = values.pop(f"tag:{name}", None), values.pop(name, None)
    return str(prefixed or bare or "") or None


def _unless_none(parser: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda cell: None if means_no_value(cell) else parser(cell)


def _yes_no_or_text(cell: Any) -> bool | str:
    try:
        return tables.parse_yes_no(cell)
    except ValueError:
        return cell_text(cell)


def _names_or_objects(cell: Any) -> list[Any]:
    """A name has no comma or semicolon in it, so those split a list too."""
    items: list[Any] = []
    for item in tables.parse_list(cell):
        names = re.split(r"[,;|]", item) if isinstance(item, str) else None
        items += [plain_data(item)] if names is None else [name.strip() for name in names if name.strip()]
    return items


def _severe_kinds(cell: Any) -> list[str]:
    return [] if _yes_no_or_text(cell) is False else list(map(one_of(SEVERE_KINDS), _names_or_objects(cell)))
