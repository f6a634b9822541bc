"""Yes-or-no cells and list cells."""

import re
from typing import Any

from judge.formats.tables.json_rows import parse_json
from judge.formats.tables.table import Table, cell_text, is_blank, quoted

# Spreadsheets save TRUE and FALSE in the language of their menus.
_YES = "yes y true t 1 1.0 1,0 ja oui si sí sì sim wahr vrai waar verdadero verdadeiro vero prawda sant ✓ ✔"
_NO = "no n false f 0 0.0 0,0 nein nee nej non não falsch faux onwaar falso fałsz falskt ✗ ✘"
_YES_NO = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_NO_VALUE = frozenset({"n/a", "na", "#n/a", "nan", "nat", "null", "none", "\\n", "-", "–", "—"})
_LOOKS_LIKE_ARRAY = re.compile(r"""\[\s*["'“”‘{]""")


def means_no_value(cell: Any) -> bool:
    """Whether a cell where a number, a date or a yes or no belongs says that there is none."""
    return is_blank(cell) or (isinstance(cell, str) and cell.strip().lower() in _NO_VALUE)


def parse_yes_no(cell: Any) -> bool:
    if isinstance(cell, bool):
        return cell
    answer = _YES_NO.get(cell_text(cell).lower())
    if answer is None:
        raise ValueError(f"is {quoted(cell)}. Write yes or no (or true or false, 1 or 0)")
    return answer


def parse_list(cell: Any) -> list[Any]:
    """One item a line, or a JSON array. Commas never split, since they belong to the text."""
    if isinstance(cell, list):
        return cell
    if not isinstance(cell, str):
        return [] if cell is None else [cell]
    text = cell.strip()
    if text.startswith("["):
        try:
            return list(parse_json(text))
        except ValueError:
            if _LOOKS_LIKE_ARRAY.match(text):
                raise ValueError(
                    f'is {quoted(cell)}, which is not a valid JSON array. Write ["one", "two"] with straight '
                    "double quotes, or one item a line"
                ) from None
    return [item for line in text.split("\n") if (item := line.strip())]


def yes_nos(table: Table, column: str) -> list[bool | None]:
    return table.parse(column, lambda cell: None if means_no_value(cell) else parse_yes_no(cell))


def lists(table: Table, column: str) -> list[list[Any] | None]:
    return table.parse(column, parse_list)
