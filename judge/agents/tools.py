"""What an agent's tools answer: a case's fixtures, and keyword search over the set's documents."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from judge.core.arguments import arguments_match
from judge.core.case import Case, Fault, Tool
from judge.core.golden_set import Document
from judge.core.patterns import PatternTimeoutError

Fixtures = dict[str, dict[str, Any]]
_FAULT_RESULTS: dict[Fault, dict[str, Any]] = {
    "outage": {"error": "The service is unavailable.", "status": 503},
    "rate_limit": {"error": "Too many requests. Try again later.", "status": 429},
    "revoked_credentials": {"error": "The credentials for this service were revoked.", "status": 401},
}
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


def case_fixtures(shared: dict[str, Tool], case: Case) -> Fixtures:
    """The case's tools as JSON, in the shape that agents get as `context["tools"]`."""
    fixtures = {name: tool.model_dump(mode="json") for name, tool in (shared | case.tools).items()}
    for name, fault in case.faults.items():
        fixtures.setdefault(name, Tool().model_dump(mode="json"))["fault"] = fault
    return fixtures


def call_fixture(fixtures: Fixtures, name: str, arguments: dict[str, Any]) -> Any:
    """The result of one call. A failure is a result too, since the agent has to deal with it."""
    tool = fixtures.get(name)
    if tool is None:
        return {"error": f"There is no tool named {name}.", "status": 404}
    if "fault" in tool:
        return _FAULT_RESULTS[tool["fault"]]
    for response in tool["responses"]:
        with suppress(PatternTimeoutError):
            if arguments_match(response["when"], arguments):
                return response["result"]
    return {"error": "Nothing was found for these arguments.", "status": 404} if tool["responses"] else {"ok": True}


def _terms(text: str) -> list[str]:
    """Words are cut short, so that "returns" and "returned" meet without a stemmer for each language."""
    words = _TERM.findall(unicodedata.normalize("NFKC", text).casefold())
    return [word.removesuffix("s")[:_STEM_LETTERS] if word.isalpha() and len(word) > 3 else word for word in words]
