"""The searchable list of cases, which case-list.js brings to life.

Every row is rendered here. The first ones are plain HTML, so that they show in a mail preview that runs no script. The
others wait as strings in a JSON block, where whatever repeats, such as a document or a passed check, is stored once.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from markupsafe import Markup

from judge.core.display import inert
from judge.render.html.kit import anchor, environment

SHOWN_AT_FIRST = 25
MOST_CASES = 20_000
"""Beyond this a page is too heavy to open or send. The worst cases are the ones kept."""
_MOST_TAG_VALUES = 100
Macro = Callable[..., Markup]


class Facet(NamedTuple):
    """A value in one of the list's filters."""

    menu: str
    text: str
    group: str = ""


def facets(statuses: Iterable[str], problems: Iterable[str], tags: Iterable[tuple[str, str]]) -> Iterator[Facet]:
    yield from (Facet("status", status) for status in statuses)
    yield from (Facet("problem", name) for name in problems)
    yield from (Facet("tag", value, name) for name, value in tags)


def macros() -> Any:
    """Those of cases.html, which render the rows."""
    return environment().get_template("cases.html").module


class CaseList:
    def __init__(self, total: int) -> None:
        self.total = total
        self.shown: list[Markup] = []
        self._rows: list[tuple[str, list[int], str, str]] = []
        self._facets: dict[Facet, int] = {}
        self._counts: list[int] = []
        self._parts: list[Markup] = []
        self._part_numbers: dict[tuple[Macro, Hashable], int] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, case: str, html: Markup, facets: Iterable[Facet], searchable: Iterable[str]) -> None:
        is_shown = len(self) < SHOWN_AT_FIRST
        if is_shown:
            self.shown.append(html)
        numbers = [self._count(facet) for facet in dict.fromkeys(facets)]
        text = inert("\n".join(dict.fromkeys(searchable)))
        self._rows.append((anchor(case), numbers, text, "" if is_shown else html))

    def once(self, macro: Macro, *items: Hashable) -> Markup:
        """A stand-in for what the macro renders of each item. The script swaps them in."""
        return Markup("".join(self._stand_in(macro, item) for item in items))

    def shared(self, macro: Macro, *items: Hashable) -> Markup:
        """As `once`, but written out in the rows that must read without the script."""
        return Markup("".join(map(macro, items))) if len(self) < SHOWN_AT_FIRST else self.once(macro, *items)

    def options(self, menu: str) -> list[tuple[Facet, int, int]]:
        """Each facet of one filter, with its number and how many cases have it."""
        found = [(facet, number, self._counts[number]) for facet, number in self._facets.items() if facet.menu == menu]
        sizes = Counter(facet.group for facet, _, _ in found)
        # A tag such as a ticket's number is no use in a menu. The search finds it.
        return [option for option in found if not option[0].group or sizes[option[0].group] <= _MOST_TAG_VALUES]

    def data(self) -> dict[str, Any]:
        return {"rows": self._rows, "parts": self._parts, "first": SHOWN_AT_FIRST}

    def _stand_in(self, macro: Macro, item: Hashable) -> str:
        number = self._part_numbers.setdefault((macro, item), len(self._parts))
        if number == len(self._parts):
            self._parts.append(macro(item))
        return f"<slot name={number}></slot>"

    def _count(self, facet: Facet) -> int:
        number = self._facets.setdefault(facet, len(self._facets))
        if number == len(self._counts):
            self._counts.append(0)
        self._counts[number] += 1
        return number
