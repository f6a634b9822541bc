"""Reads tables of observations, costs and invoices, and writes blank ones."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, Literal, get_args

from judge.bench.protocol import KIND, STRATA, Phase, Protocol
from judge.bench.protocol_file import LoadedProtocol
from judge.bench.records import COST_CATEGORIES, UNLISTED, CostLine, Ending, ImportedConversation, Ineligible
from judge.core.case import SEVERE_KINDS
from judge.core.display import counted, some_of
from judge.core.errors import InputError, Place, Problem, did_you_mean
from judge.core.model import plain_data
from judge.core.personal_data import find_personal_data
from judge.formats import tables
from judge.formats.files import display_path
from judge.formats.tables import Setting, Table
from judge.formats.tables.cells import means_no_value
from judge.formats.tables.table import cell_text, quoted, raise_any
from judge.formats.validation import validate

_COST_COLUMNS = ("system", "phase", "category", "amount_usd")
_FULL_NAME = re.compile(r"[^\W\d_]{2}\s+[^\W\d_]{2}")
_REQUIRED = ("system", "phase", "case", "message", "reply")
_TEXTS = ("reply", "answer", "packet", "handoff_summary")
_TIMES = ("closed_at", "reopened_at")
_AMOUNTS = ("latency_ms", "customer_effort", "correction_minutes", "reviewer_minutes", "customer_rating", "cost_usd")
_TAGS = (*STRATA, KIND)
_OBSERVATION_COLUMNS = (
    *_REQUIRED,
    *("evidence", "actions", "approved_by", "approved_actions", "handoff", "handoff_summary", "expected_handoff"),
    *("answer", "packet", "outcome", *_TIMES, "severe", "excluded", *_AMOUNTS, *(f"tag:{name}" for name in _TAGS)),
)
_BARE_TAGS = tuple(name for name in _TAGS if name != "action")


@dataclass(frozen=True, slots=True)
class TableSettings:
    """What settles a table whose dates or numbers could be read in two ways."""

    date_order: Setting
    timezone: Setting
    decimal: Setting
    sheet: Setting


class _ColumnReader:
    """Reads a table column by column, and keeps the problems of all of them for the end."""

    def __init__(
        self, path: Path | Table, known: Sequence[str], required: Sequence[str], settings: TableSettings
    ) -> None:
        self.table = (
            path
            if isinstance(path, Table)
            else tables.read_table(path, expected=known, sheet=settings.sheet, by_row=True)
        )
        self.table.require(*required)
        if not self.table.rows:
            raise InputError("The table has no rows.", self.table.header)
        self.settings = settings
        self.problems: list[Problem] = []
        self.warnings = [*self.table.warnings, *self._unread(known)]
        self._values: dict[str, Sequence[Any]] = {}

    def read(self, column: str, reader: Callable[[Table, str], Sequence[Any]], required: bool = False) -> None:
        try:
            self._values[column] = reader(self.table, column)
        except InputError as error:
            self.problems += error.problems
            return
        for row, value in zip(self.table.rows, self._values[column], strict=True) if required else ():
            if value is None:
                self.problems.append(Problem(f"{column} is blank. Fill it in.", row.place))

    def parse(self, column: str, parse_cell: Callable[[Any], Any] = cell_text, required: bool = False) -> None:
        self.read(column, lambda table, name: table.parse(name, parse_cell), required)

    def rows(self) -> list[tuple[tables.Row, dict[str, Any]]]:
        """Each row with its values, without the blank ones. Raises the problems so far."""
        self.finish()
        return [
            (row, {name: values[at] for name, values in self._values.items() if values[at] is not None})
            for at, row in enumerate(self.table.rows)
        ]

    def finish(self) -> None:
        raise_any(sorted(self.problems, key=lambda problem: (problem.place and problem.place.line) or 0))

    def _unread(self, known: Sequence[str]) -> Iterable[Problem]:
        missing = [name for name in known if name not in self.table.columns]
        for name, header in self.table.columns.items():
            if name in known:
                continue
            # A misspelt column, such as "reopend_at", would change the result without a word.
            if hint := did_you_mean(name, [other for other in missing if abs(len(other) - len(name)) <= 2]):
                message = f'unknown column "{header}".{hint} Rename it, or take it out.'
                self.problems.append(Problem(message, self.table.header))
            else:
                yield Problem(f'the column "{header}" is not read.', self.table.header)


def read_costs(
    path: Path, protocol: Protocol, source: Literal["stated", "invoice"], settings: TableSettings
) -> tuple[list[CostLine], list[Problem]]:
    """The lines that have an amount, and warnings. A blank amount says nothing, and is not 0."""
    phases = protocol.phases.declared
    required = ["system", "category", "amount_usd", *(["phase"] if len(phases) > 1 else [])]
    sheet = _ColumnReader(path, [*_COST_COLUMNS, "amortize_over", "reference"], required, settings)
    sheet.parse("system", _one_of(protocol.systems), required=True)
    sheet.parse("phase", _one_of(phases), required=len(phases) > 1)
    sheet.parse("category", _one_of(COST_CATEGORIES), required=True)
    sheet.parse("reference")
    sheet.read("amount_usd", lambda table, name: tables.numbers(_without_dollars(table), name, settings.decimal))
    sheet.read("amortize_over", partial(tables.whole_numbers, decimal=settings.decimal, related=["amount_usd"]))
    lines, rows = [], sheet.rows()
    for row, values in rows:
        if "amount_usd" not in values:
            continue
        if source == "invoice" and "reference" not in values:
            sheet.problems.append(Problem("an invoice needs a reference, such as its number.", row.place))
        elif source == "stated" and values["amount_usd"] < 0:
            sheet.problems.append(Problem("a cost can't be below 0. Only an invoice can be a credit.", row.place))
        elif values.get("amortize_over", 1) < 1:
            sheet.problems.append(Problem("amortize_over must be at least 1 conversation, or blank.", row.place))
        else:
            amount = Decimal(str(values["amount_usd"]))
            lines.append(
                CostLine.model_validate({"phase": "offline", **values, "amount_usd": amount, "source": source})
            )
    if not (lines or sheet.problems):
        sheet.problems.append(Problem("No row has an amount_usd. Write 0 where there was no cost.", sheet.table.header))
    sheet.finish()
    if blank := len(sheet.table.rows) - len(lines):
        sheet.warnings.append(Problem(f"Left out {counted(blank, 'row')} with no amount_usd.", sheet.table.header))
    references = ((row.place, values.get("reference", "")) for row, values in rows if "amount_usd" in values)
    return lines, [*sheet.warnings, *_personal_ids("reference", references)]


def read_observations(
    path: Path | Table, loaded: LoadedProtocol, settings: TableSettings, as_of: str | None
) -> tuple[list[ImportedConversation], list[Problem]]:
    """The rows, and warnings. Reopens count as followed up to `as_of`, else up to the table's latest time."""
    exported = None if as_of is None else _moment(as_of)
    phases = [name for name in loaded.protocol.phases.declared if name != "offline"]
    if not phases:
        raise InputError('The protocol has no shadow phase. Add "shadow: {sample: N}" under "phases" first.')
    sheet = _ColumnReader(path, (*_OBSERVATION_COLUMNS, *_BARE_TAGS), _REQUIRED, settings)
    sheet.parse("system", _one_of(loaded.protocol.systems), required=True)
    sheet.parse("phase", _one_of(phases), required=True)
    _read_columns(sheet)
    rows = sheet.rows()
    times = [values[name] for _, values in rows for name in _TIMES if name in values]
    until = exported or min(max(times, default=datetime.now(UTC)), datetime.now(UTC))
    observations: list[ImportedConversation] = []
    seen: dict[tuple[str, ...], tables.Row] = {}
    for row, values in rows:
        sheet.problems += [Problem(message, row.place) for message in _row_problems(values, loaded)]
        if (first := seen.setdefault((values["system"], values["phase"], values["case"]), row)) is not row:
            sheet.problems.append(
                Problem(f"this system, phase and case are at {first.place} too. Keep one.", row.place)
            )
        values["tags"] = {name: value for name in _TAGS if (value := _take_tag(values, name))}
        if "reopened_at" in sheet.table.columns and "closed_at" in values:
            values["observed_until"] = until
        if observation := validate(ImportedConversation, values, row.place, sheet.problems):
            observations.append(observation)
    sheet.finish()
    ids = ((row.place, values["case"]) for row, values in rows)
    return observations, [
        *sheet.warnings,
        *_personal_ids("case", ids),
        *_unlisted(observations, loaded, sheet.table.header),
    ]


def write_template(path: Path, table: str, protocol: Protocol, phase: Phase | None) -> None:
    """A blank table of observations, costs or invoices."""
    if path.exists():
        raise InputError("This file exists. Name a new one.", Place(display_path(path)))
    if phase and phase not in protocol.phases.declared:
        raise InputError(f"The protocol has no {phase} phase.")
    if table == "observations":
        tables.write_csv(path, _OBSERVATION_COLUMNS, ())
        return
    systems = [name for name, system in protocol.systems.items() if not system.human]
    phases = [phase] if phase else protocol.phases.declared
    rows = ((s, p, c, None, None) for p in phases for s in systems for c in COST_CATEGORIES)
    tables.write_csv(path, (*_COST_COLUMNS, "amortize_over" if table == "costs" else "reference"), rows)


def _one_of(choices: Collection[str]) -> Callable[[Any], str]:
    """Case, and spaces for underscores, don't matter."""
    by_spelling = {_spelling(choice): choice for choice in choices}

    def parse(cell: Any) -> str:
        text = cell_text(cell)
        if found := text if text in choices else by_spelling.get(_spelling(text)):
            return found
        raise ValueError(f"is {quoted(cell)}. Write one of: {', '.join(choices)}")

    return parse


def _spelling(text: str) -> str:
    return "_".join(text.casefold().replace("-", " ").replace("ised", "ized").split())


def _without_dollars(table: tables.Table) -> tables.Table:
    """Accounts write $1,200.00. Another currency's sign stays, and is refused."""

    def bare(row: tables.Row) -> tables.Row:
        text = row.text("amount_usd")
        digits = text.replace("USD", "").replace("US$", "").replace("$", "").strip()
        return row if digits == text else replace(row, cells=row.cells | {"amount_usd": digits})

    return replace(table, rows=list(map(bare, table.rows)))


def _read_columns(sheet: _ColumnReader) -> None:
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
        "outcome": _one_of(get_args(Ending)),
        "excluded": lambda cell: None if _yes_no_or_text(cell) is False else _one_of(get_args(Ineligible))(cell),
        "severe": _severe_kinds,
    }
    for name, parser in parsers.items():
        sheet.parse(name, _unless_none(parser))
    order, zone = sheet.settings.date_order, sheet.settings.timezone
    for name in _TIMES:
        sheet.read(name, lambda table, column: tables.timestamps(table, column, order, zone, related=_TIMES))
    for name in _AMOUNTS:
        sheet.read(name, partial(tables.numbers, decimal=sheet.settings.decimal, related=_AMOUNTS))


def _row_problems(values: dict[str, Any], loaded: LoadedProtocol) -> Iterator[str]:
    if values["phase"] == "live" and "excluded" not in values:
        yield from (f"a live conversation needs its {name}." for name in ("outcome", "closed_at") if name not in values)
    if "reopened_at" in values and "closed_at" not in values:
        yield "there is a reopened_at but no closed_at. Fill it in."
    elif "reopened_at" in values and values["reopened_at"] < values["closed_at"]:
        yield "reopened_at is before closed_at. Check both, and their time zones."
    if "packet" in values and values["packet"] not in loaded.golden_set.places:
        hint = did_you_mean(values["packet"], loaded.golden_set.places)
        yield f'packet must be the id of a case of the set, and "{values["packet"]}" is none.{hint}'
    elif "packet" in values and any(one.holdout and one.id == values["packet"] for one in loaded.golden_set.cases):
        yield "packet names a holdout case, whose content would be released with this row. Name a public one."


def _personal_ids(column: str, ids: Iterable[tuple[Place, str]]) -> Iterator[Problem]:
    if found := [place for place, text in ids if find_personal_data(text) or _FULL_NAME.search(text)]:
        rows = counted(len(found), "row")
        yield Problem(
            f"{column} looks like personal data in {rows}, and ids are published. Use a plain number.", found[0]
        )


def _unlisted(rows: Iterable[ImportedConversation], loaded: LoadedProtocol, place: Place) -> Iterator[Problem]:
    used = dict.fromkeys(word for row in rows for word in (*row.tags.values(), *row.unapproved_actions))
    vocabulary = loaded.vocabulary()
    if words := [quoted(word) for word in used if word.casefold() not in vocabulary]:
        yield Problem(
            f'These tags and actions are published as "{UNLISTED}", since they may hold a customer\'s words: '
            f'{some_of(words)}. To publish one, add it to "vocabulary" in the protocol.',
            place,
        )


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
    return [] if _yes_no_or_text(cell) is False else list(map(_one_of(SEVERE_KINDS), _names_or_objects(cell)))


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f'--as-of is "{text}". Write a date such as 2026-10-01, or 2026-10-01T09:00+02:00.') from None
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    if moment > datetime.now(UTC):
        raise InputError(f"--as-of {text} is in the future, so reopens up to then are not known yet.")
    return moment
