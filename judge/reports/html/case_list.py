"""The searchable list of cases, which case-list.js brings to life.

Every row is rendered here. The first ones are plain HTML, so that they show in a mail preview that runs no script. The
others wait as strings in a JSON block, where whatever repeats, such as a document or a passed check, is stored once.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from judge.core.inert import inert

SHOWN_AT_FIRST = 50
Macro = Callable[..., Markup]


@dataclass(frozen=True, slots=True)
class Facet:
    """A value in one of the list's filters."""

    menu: str
    text: str
    group: str = ""


def anchor(case: str) -> str:
    return "case-" + quote(case, safe="", errors="backslashreplace")


class CaseList:
    def __init__(self) -> None:
        self.shown: list[Markup] = []
        self._rows: list[tuple[str, list[int], str, str]] = []
        self._facets: dict[Facet, int] = {}
        self._counts: list[int] = []
        self._parts: list[Markup] = []
        self._stand_ins: dict[tuple[Macro, tuple[Hashable, ...]], Markup] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, case: str, html: Markup, facets: Iterable[Facet], searchable: Iterable[str]) -> None:
        is_shown = len(self) < SHOWN_AT_FIRST
        if is_shown:
            self.shown.append(html)
        numbers = [self._count(facet) for facet in dict.fromkeys(facets)]
        text = inert("\n".join(dict.fromkeys(searchable)))
        self._rows.append((anchor(case), numbers, text, "" if is_shown else html))

    def once(self, macro: Macro, *arguments: Hashable) -> Markup:
        """A stand-in for what the macro renders. The script swaps it in."""
        key = macro, arguments
        if key not in self._stand_ins:
            self._stand_ins[key] = Markup(f"<slot name={len(self._parts)}></slot>")
            self._parts.append(macro(*arguments))
        return self._stand_ins[key]

    def shared(self, macro: Macro, *arguments: Hashable) -> Markup:
        """As `once`, but written out in the rows that must read without the script."""
        return macro(*arguments) if len(self) < SHOWN_AT_FIRST else self.once(macro, *arguments)

    def options(self, menu: str) -> list[tuple[Facet, int, int]]:
        """Each facet of one filter, with its number and how many cases have it."""
        return [(facet, number, self._counts[number]) for facet, number in self._facets.items() if facet.menu == menu]

    def data(self) -> dict[str, Any]:
        return {"rows": self._rows, "parts": self._parts, "step": SHOWN_AT_FIRST}

    def _count(self, facet: Facet) -> int:
        number = self._facets.setdefault(facet, len(self._facets))
        if number == len(self._counts):
            self._counts.append(0)
        self._counts[number] += 1
        return number
