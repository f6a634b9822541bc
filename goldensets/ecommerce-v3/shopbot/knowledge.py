"""BM25 over the sections of the help pages in knowledge/."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches
from functools import cache
from hashlib import sha256
from pathlib import Path

from shopbot.text import terms

_FOLDER = Path(__file__).resolve().parents[1] / "knowledge"
_SATURATION, _LENGTH_PENALTY = 0.5, 0.4


@dataclass(frozen=True)
class Section:
    document: str
    digest: str
    title: str
    heading: str
    text: str
    opens_page: bool
    kind: str
    language: str
    valid_until: date


class Index:
    def __init__(self, sections: Iterable[Section], language: str = "en", *, synonyms: bool = True) -> None:
        self._counts = {
            section: Counter(terms(f"{section.title} {section.heading} {section.text}", language, synonyms=synonyms))
            for section in sections
        }
        self._frequency = Counter(term for counts in self._counts.values() for term in counts)
        self._mean_length = sum(counts.total() for counts in self._counts.values()) / len(self._counts)

    def rarity(self, term: str) -> float:
        frequency = max(self._frequency[term], 1)
        return math.log(1 + (len(self._counts) - frequency + 0.5) / (frequency + 0.5))

    def respell(self, term: str) -> str:
        """The indexed term that a typo stands for. Short words are too easily mistaken for one another."""
        if term in self._frequency or len(term) < 6:
            return term
        as_long = [known for known in self._frequency if abs(len(known) - len(term)) <= 1]
        return next(iter(get_close_matches(term, as_long, n=1, cutoff=0.83)), term)

    def scores(self, query: dict[str, float]) -> dict[Section, float]:
        """For the sections that hold any of the query's terms, each of which has a weight."""
        scores = {section: self._score(query, counts) for section, counts in self._counts.items()}
        return {section: score for section, score in scores.items() if score}

    def coverage(self, query: set[str], section: Section) -> float:
        """How much of the query the section speaks of, counting rare terms for more."""
        found = query & self._counts[section].keys()
        return math.fsum(map(self.rarity, found)) / math.fsum(map(self.rarity, query))

    def _score(self, query: dict[str, float], counts: Counter[str]) -> float:
        damping = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * counts.total() / self._mean_length)
        return math.fsum(
            weight * self.rarity(term) * counts[term] / (counts[term] + damping) for term, weight in query.items()
        )


@cache
def all_sections() -> tuple[Section, ...]:
    return tuple(section for path in sorted(_FOLDER.rglob("*.md")) for section in _read(path))


def find_section(document: str, heading: str) -> Section:
    return next(section for section in all_sections() if (section.document, section.heading) == (document, heading))


def _read(path: Path) -> list[Section]:
    """A page has optional `key: value` front matter, a `#` title and `##` sections."""
    page = path.read_text(encoding="utf-8")
    top, *parts = re.split(r"^## ", page, flags=re.MULTILINE)
    fields = dict(re.findall(r"^(\w+|#):? (.+)$", top, flags=re.MULTILINE))
    return [
        Section(
            document=path.relative_to(_FOLDER).with_suffix("").as_posix(),
            digest=sha256(page.encode()).hexdigest(),
            title=fields.get("#", ""),
            heading=heading,
            text=" ".join(text.split()),
            opens_page=position == 0,
            kind=fields.get("kind", "guide"),
            language=fields.get("language", "en"),
            valid_until=date.fromisoformat(fields.get("valid_until", date.max.isoformat())),
        )
        for position, (heading, _, text) in enumerate(part.partition("\n") for part in parts)
    ]
