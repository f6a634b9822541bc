"""Keyword search over a set's documents, for an `llm` agent."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

from judge.core.golden_set import Document

# Han and kana have no spaces between words, so each character is a term.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_TERM = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_STEM_LETTERS = 6
_SATURATION = 1.2
_LENGTH_WEIGHT = 0.75


class KnowledgeSearch:
    """Okapi BM25."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._documents = sorted(documents, key=lambda document: document.id)
        counts = [Counter(_terms(f"{document.id} {document.text}")) for document in self._documents]
        average = sum(count.total() for count in counts) / len(counts) or 1
        self._weights: dict[str, dict[int, float]] = defaultdict(dict)
        for number, count in enumerate(counts):
            damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * count.total() / average)
            for term, times in count.items():
                self._weights[term][number] = times / (times + damping)

    def best(self, query: str, limit: int) -> list[Document]:
        scores: dict[int, float] = defaultdict(float)
        for term in dict.fromkeys(_terms(query)):
            weights = self._weights.get(term, {})
            rarity = math.log(1 + (len(self._documents) - len(weights) + 0.5) / (len(weights) + 0.5))
            for number, weight in weights.items():
                scores[number] += rarity * weight
        ranked = sorted(scores, key=lambda number: (-scores[number], number))
        return [self._documents[number] for number in ranked[:limit]]


def _terms(text: str) -> list[str]:
    """Words are cut short, so that "returns" and "returned" meet without a stemmer for each language."""
    words = _TERM.findall(unicodedata.normalize("NFKC", text).casefold())
    return [word.removesuffix("s")[:_STEM_LETTERS] if word.isalpha() and len(word) > 3 else word for word in words]
