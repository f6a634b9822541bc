"""Reads the rows of a CSV, TSV or XLSX file as raw cases."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from judge.core.case import Case
from judge.core.errors import InputError, Place, Problem, did_you_mean
from judge.core.expect import Expect
from judge.formats import tables
from judge.formats.tables import Setting, Table, column_name
from judge.formats.tables.cells import means_no_value
from judge.formats.tables.table import quoted
from judge.formats.validation import OUR_NAMES
from judge.formats.yaml_reader import parse_inline

_IGNORE = "ignore"
_KEYS = (*(key for key in Case.model_fields if key != "expect"), *Expect.model_fields)
_NOTE_COLUMNS = ("notes", "note", "comment", "comments", "description")

_GROUPS = {"tag": "tags", "context": "context"}
_CONVENTIONS = {"expires": ("dmy", "mdy"), "max_latency_ms": ("point", "comma"), "max_cost_usd": ("point", "comma")}

_LISTS = frozenset(
    {"criteria", "evidence", "requests", "allowed_actions", "action_order", "may_disclose", "python", "severe"}
    | {"known_failures", "text", "forbidden", "handoff_summary", "actions", "forbidden_actions"}
)
_STRUCTURED = frozenset(
    {"history", "turns", "customer", "tools", "faults", "pins", "quotes", "card_schema", "packet", "rules"}
)
# Other text in braces, such as a forbidden `{{first_name}}`, is only text.
_MAPPING_ITEM = re.compile(r"""\{\s*["']?(word|regex|any|name|function|arguments)["']?\s*:.*\}""")
_RANGE = re.compile(r"(\d+)\s*(?:-|–|\.\.|to)\s*(\d+)")


class Meaning(NamedTuple):
    path: tuple[str, ...]
    """Where a cell goes in its case, such as `("expect", "text")`. Empty for an ignored column."""
    convention: str | None = None
    """How its dates or numbers are written, where the user had to say."""


def _parse_meaning(text: str) -> Meaning | None:
    """A header, or a value under `columns:` in set.yaml."""
    key, _, detail = (part.strip() for part in text.partition(":"))
    key = "_".join(key.lower().split()).removeprefix("expect.")
    if detail and key in _GROUPS:
        return Meaning((_GROUPS[key], detail))
    if detail and detail not in _CONVENTIONS.get(key, ()):
        return None
    if key == _IGNORE:
        return Meaning(())
    if key in Expect.model_fields:
        return Meaning(("expect", key), detail or None)
    if key in _NOTE_COLUMNS:
        return Meaning(("notes",))
    return Meaning((key,), detail or None) if key in _KEYS else None


def bad_meanings(columns: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each entry of `columns:` that means nothing, with the message."""
    for header, text in columns.items():
        if _parse_meaning(text) is None:
            hint = did_you_mean(text, (*_KEYS, _IGNORE)) or " Use a key of a case or of expect, tag:NAME or ignore."
            yield header, f'the column "{header}" is mapped to "{text}", which is unknown.{hint}'


def _unknown_column(name: str, header: str) -> str:
    near = OUR_NAMES.get(name) or "".join(did_you_mean(name, _KEYS).split('"')[1:2])
    hint = f' Did you mean "{near}"?' if near else ""
    mapped, ignored = (_columns_line(header, meaning) for meaning in (near or f"tag:{name}", _IGNORE))
    return f'unknown column "{header}".{hint} Say in set.yaml what it is, with  {mapped}  or  {ignored}'


def _columns_line(header: str, meaning: str) -> str:
    key, value = (
        text if re.fullmatch(r"\w[\w ]*", text) else json.dumps(text, ensure_ascii=False) for text in (header, meaning)
    )
    return f"columns: {{{key}: {value}}}"


def read_case_table(
    path: Path, columns: Mapping[str, str], problems: list[Problem], warnings: list[Problem]
) -> Iterator[tuple[Any, Place]]:
    table = tables.read_table(path, expected=(*_KEYS, *_NOTE_COLUMNS, *map(column_name, columns)))
    warnings += table.warnings
    return cases_of_table(table, columns, problems)


def cases_of_table(table: Table, columns: Mapping[str, str], problems: list[Problem]) -> Iterator[tuple[Any, Place]]:
    mapped = {column_name(header): text for header, text in columns.items()}
    if not table.columns:
        return
    meanings = _meanings(table, mapped, problems)
    if lacking := _lacking_columns(table, meanings):
        raise InputError(lacking)
    cases: list[dict[str, Any]] = [{} for _ in table.rows]
    for column, meaning in meanings.items():
        try:
            for case, value in zip(cases, _values(table, column, meaning), strict=True):
                if value is not None:
                    _put(case, meaning.path, value)
        except InputError as error:
            problems += error.problems
    yield from ((case, row.place) for case, row in zip(cases, table.rows, strict=True))


def _meanings(table: Table, mapped: Mapping[str, str], problems: list[Problem]) -> dict[str, Meaning]:
    meanings: dict[str, Meaning] = {}
    owners: dict[tuple[str, ...], str] = {}
    for name, header in table.columns.items():
        # The keys of `context` are the agent's own, so `context:orderId` keeps its capital.
        is_camel_case = re.fullmatch(r"(?i:context):\s*[a-z]+[A-Z]\w*", header)
        meaning = _parse_meaning(mapped.get(name, header if is_camel_case else name))
        if meaning is None and name not in mapped:
            problems.append(Problem(_unknown_column(name, header), table.header))
        if meaning is None or not meaning.path:
            continue
        first = owners.setdefault(meaning.path, header)
        if first == header or meaning.path[-1] in _LISTS or meaning.path == ("notes",):
            meanings[name] = meaning
        else:
            message = f'the columns "{first}" and "{header}" both mean {meaning.path[-1]}. Map one to ignore.'
            problems.append(Problem(message, table.header))
    return meanings


def _lacking_columns(table: Table, meanings: Mapping[str, Meaning]) -> list[Problem]:
    keys = {meaning.path[0] for meaning in meanings.values()}
    wanted = ["id"] if keys & {"turns", "customer"} else ["id", "message"]
    remedy = "Add one, or say in set.yaml which it is, with  columns: {{ITS HEADER: {}}}"
    return [Problem(f'no column is "{key}". {remedy.format(key)}', table.header) for key in wanted if key not in keys]


def _values(table: Table, column: str, meaning: Meaning) -> Sequence[Any]:
    key = meaning.path[-1] if meaning.path[0] == "expect" or len(meaning.path) == 1 else None
    line = _columns_line(table.columns[column], f"{key}:STYLE")
    setting = Setting(f"STYLE in set.yaml's  {line} ", meaning.convention)
    if key == "expires":
        return tables.dates(table, column, setting)
    if key in ("max_latency_ms", "max_cost_usd"):
        return tables.numbers(table, column, setting)
    if key in ("max_words", "max_list_items", "max_actions", "max_total_tokens"):
        return tables.whole_numbers(table, column)
    if key in ("holdout", "draft", "no_leaks"):
        return tables.yes_nos(table, column)
    if key in _LISTS or key in _STRUCTURED:
        return table.parse(column, _items if key in _LISTS else _structure)
    parsers: dict[str, Callable[[str], Any]] = {
        "handoff": _handoff,
        "cards": _count_or_range,
        "handoff_turn": _count_or_range,
        "tags": _tags,
        "context": _mapping,
    }
    return table.parse(column, parsers.get(key or "", str))


def _put(case: dict[str, Any], path: tuple[str, ...], value: Any) -> None:
    for part in path[:-1]:
        case = case.setdefault(part, {})
    before = case.get(path[-1])
    if isinstance(before, dict):
        value = value | before
    elif before is not None and path[0] not in ("tags", "context"):
        value = before + value if isinstance(before, list) else f"{before}\n{value}"
    case[path[-1]] = value


def _items(cell: str) -> list[Any]:
    if _MAPPING_ITEM.match(cell.lstrip("[ ")) and cell.startswith("["):
        return list(_structure(cell))
    items = tables.parse_list(cell)
    return [_structure(item) if isinstance(item, str) and _MAPPING_ITEM.fullmatch(item) else item for item in items]


def _structure(cell: str) -> Any:
    if not cell.startswith(("[", "{")):
        raise ValueError(f"is {quoted(cell)}. Write JSON here, or map this column under columns: in set.yaml")
    try:
        return parse_inline(cell)
    except InputError as error:
        raise ValueError(f"is {quoted(cell)}: {error.problems[0].message.rstrip('.')}") from None


def _mapping(cell: str) -> Any:
    if not isinstance(value := _structure(cell), dict):
        raise ValueError(f'is {quoted(cell)}. Write a JSON object, such as {{"name": "value"}}')
    return value


def _tags(cell: str) -> Any:
    if cell.startswith("{"):
        return _structure(cell)
    pairs = [line.partition("=") for line in cell.split("\n") if line.strip()]
    if not all(name.strip() and value.strip() for name, _, value in pairs):
        raise ValueError(f"is {quoted(cell)}. Write one NAME=VALUE a line, or use a tag:NAME column for each tag")
    return {name.strip(): value.strip() for name, _, value in pairs}


def _handoff(cell: str) -> bool | str | None:
    if means_no_value(cell):
        return False if cell.lower() == "none" else None
    try:
        return tables.parse_yes_no(cell)
    except ValueError:
        return str(cell)


def _count_or_range(cell: str) -> Any:
    if means_no_value(cell):
        return 0 if cell.lower() == "none" else None
    if span := _RANGE.fullmatch(cell):
        return {"min": span[1], "max": span[2]}
    return _structure(cell) if cell.startswith("{") else tables.parse_whole_number(cell)
