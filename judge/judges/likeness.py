"""When two texts, or two turns, say the same to a judge."""

import re
import unicodedata
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Self

from judge.core.rubric import Dimension
from judge.core.subject import Subject
from judge.core.text import HAN_OR_KANA, normalise

Words = tuple[str, ...]

_TOKEN = rf"\d+(?:[.,:]\d+)*|{HAN_OR_KANA}|(?:(?!{HAN_OR_KANA})[^\W\d_])+|[^\w\s]"
_NEGATIONS = frozenset({"no", "not", "never", "cannot", "without", "t"})
_NEARLY = 0.9


def words_of(text: str) -> Words:
    """Without case, spacing and punctuation. Symbols stay, as $5 is not €5."""
    tokens = re.findall(_TOKEN, normalise(text))
    return tuple(token for token in tokens if token == "%" or not unicodedata.category(token[0]).startswith("P"))


def nearly_same(first: Words, second: Words) -> bool:
    """More than nine words in ten are shared, in order, and so is every number and negation."""
    if first == second:
        return True
    if _decisive(first) != _decisive(second):
        return False
    matcher = SequenceMatcher(None, first, second, autojunk=False)
    return matcher.quick_ratio() > _NEARLY and matcher.ratio() > _NEARLY


@dataclass(frozen=True, slots=True)
class Wording:
    """The words of each part that one dimension's judge sees of a turn."""

    parts: tuple[tuple[str, Words], ...]

    @classmethod
    def of(cls, subject: Subject, dimension: Dimension) -> Self:
        seen = subject.without(dimension.ignores).to_json()
        # A document is the same evidence under any id.
        seen["evidence"] = [document["text"] for document in seen.get("evidence", ())]
        return cls(tuple((name, words) for name in sorted(seen) if (words := words_of(_flat(seen[name])))))

    def is_near(self, other: Self) -> bool:
        mine, theirs = dict(self.parts), dict(other.parts)
        return mine.keys() == theirs.keys() and all(nearly_same(words, theirs[name]) for name, words in mine.items())


def _decisive(words: Words) -> list[str]:
    return [word for word in words if word[0].isdigit() or word in _NEGATIONS]


def _flat(value: Any) -> str:
    if isinstance(value, dict):
        return " ".join(f"{key} {_flat(value[key])}" for key in sorted(value))
    return " ".join(map(_flat, value)) if isinstance(value, list) else str(value)
