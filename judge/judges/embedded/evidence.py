"""What claims are held against: documents as sentences, and tool results as the fields of records."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Any

from judge.core.reply import Action
from judge.core.subject import Subject
from judge.judges.embedded.figures import Figure, figures_offered
from judge.judges.embedded.text import as_words, content, lines, sentences_in

Place = tuple[str | int, ...]

_REFERS_BACK = re.compile(r"(?:it|its|they|their|this|that|these|those|he|she|his|her|after that|otherwise)\b", re.I)
_FAILED = re.compile(r"(?:error|exception|fail(?:ed|ure)|declined|denied|rejected|refused)\b", re.IGNORECASE)
_EARLIER = "earlier "
_DEEPEST = 12
_LONGEST_VALUE = 80


@dataclass(frozen=True)
class Field:
    place: Place
    """The number of its result, then the keys and positions that lead to it."""
    value: str

    @cached_property
    def name(self) -> str:
        """Its keys in words. A key with a digit in it is an id, and names nothing."""
        keys = [key for key in self.place if isinstance(key, str) and not re.search(r"\d\d", key)]
        return " ".join(map(as_words, keys[-2:]))

    @cached_property
    def key(self) -> str:
        return as_words(next((key for key in reversed(self.place) if isinstance(key, str)), "result"))

    @cached_property
    def figures(self) -> tuple[Figure, ...]:
        return figures_offered(self.value)

    @property
    def record(self) -> Place:
        return self.place[:-1]

    @cached_property
    def sentence(self) -> str:
        if self.value in ("yes", "no"):
            return f"{self.key.capitalize()}: {self.value}, there is{' no' * (self.value == 'no')} {self.key}."
        return f"The {self.name or self.key} is {_readable(self.value)}."


@dataclass(frozen=True)
class Statement:
    text: str
    context: str = ""
    """What it can't be read without: its heading, or the sentence that it refers back to."""
    fields: tuple[Field, ...] = ()

    @cached_property
    def in_context(self) -> str:
        return f"{self.context} {self.text}".strip()

    def about(self, stems: frozenset[str]) -> "Statement":
        """Of a record only the fields that share a word or a figure with a claim, as the rest mislead the model."""
        fields = tuple(field for field in self.fields if terms(field.sentence) & stems)
        return Statement(" ".join(field.sentence for field in fields), self.context, fields) if fields else self


class Sources:
    def __init__(
        self,
        documents: Iterable[str],
        calls: Sequence[Action] = (),
        customer: Sequence[str] = (),
        today: date | None = None,
    ) -> None:
        self.calls = calls
        self.customer = customer
        self.fields: list[Field] = []
        """Of the results, and of the arguments of calls that worked."""
        statements: list[Statement] = []
        results = [*((_parsed(text), None) for text in documents), *((call.parsed_result, call) for call in calls)]
        for number, (result, call) in enumerate(results):
            if call and isinstance(result, dict) and has_worked(call):
                # A result often leaves out what it is about.
                result = {key: value for key, value in call.arguments.items() if as_words(key).endswith("id")} | result
            if isinstance(result, str):
                statements += _read_document(result)
            if call or not isinstance(result, str):
                fields = list(_read_record(result, (number,)))
                statements += _as_statements(fields) if not isinstance(result, str) else []
                self.fields += [field for field in fields if len(field.value) <= _LONGEST_VALUE]
            if call and has_worked(call):
                self.fields += _read_record(call.arguments, (number, -1))
        self.statements = list({each.in_context: each for each in statements}.values())
        texts = [each.in_context for each in self.statements]
        texts += [f"{field.name} {field.value}" for field in self.fields] + [as_words(call.name) for call in calls]
        self.vocabulary = frozenset[str]().union(*map(content, texts))
        self.figures = [figure for text in (*texts, str(today or "")) for figure in figures_offered(text)]
        self.frequency = Counter(term for each in self.statements for term in terms(each.in_context))
        self.customer_vocabulary = frozenset[str]().union(*map(content, customer))
        self.customer_figures = [figure for text in customer for figure in figures_offered(text)]


def sources_of(subject: Subject) -> Sources:
    earlier = [item for item in subject.documents if item.id.startswith(_EARLIER)]
    calls = [action for message in subject.history for action in message.actions]
    calls += [Action(name=item.id.removeprefix(_EARLIER), result=_parsed(item.text)) for item in earlier]
    documents = [item.text for item in subject.documents if item not in earlier]
    return Sources(documents, [*calls, *subject.actions], customer_words(subject), subject.as_of)


def customer_words(subject: Subject) -> list[str]:
    return [*(turn.content for turn in subject.history if turn.role == "user"), subject.message]


def has_worked(call: Action) -> bool:
    result = call.parsed_result
    if not isinstance(result, dict):
        return result is not None and result is not False and not (isinstance(result, str) and _FAILED.match(result))
    is_refused = result.get("ok") is False or result.get("success") is False
    return not (is_refused or result.get("error") or _FAILED.match(str(result.get("status"))))


@lru_cache(maxsize=16384)
def terms(text: str) -> frozenset[str]:
    """Its content words and its figures."""
    return content(text) | {f"{f.number or min(f.readings)}" for f in figures_offered(text) if f.is_definite}


def _parsed(text: str) -> Any:
    if text.lstrip().startswith(("{", "[", '"')):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text


@lru_cache(maxsize=256)
def _read_document(text: str) -> tuple[Statement, ...]:
    found: list[Statement] = []
    heading = ""
    above: list[tuple[int, str]] = []
    for line in lines(text):
        above = [(depth, words) for depth, words in above if depth < line.depth]
        context = previous = above[-1][1] if above else ""
        # A heading stands alone only when it heads nothing.
        if found and found[-1].text == heading and above:
            found.pop()
        heading = line.text if line.depth < 0 else ""
        for sentence in sentences_in(line):
            found.append(Statement(sentence, previous if _REFERS_BACK.match(sentence) else context))
            previous = sentence
        if line.depth < 0 or line.is_item or line.text.endswith(":"):
            above.append((line.depth, f"{previous.rstrip('.:')}:"))
    return tuple(found)


def _read_record(value: Any, place: Place) -> Iterator[Field]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if len(place) < _DEEPEST:
                yield from _read_record(inner, (*place, key))
    elif isinstance(value, bool):
        yield Field(place, "yes" if value else "no")
    elif isinstance(value, int) and as_words(place[-1]).endswith("cents"):
        yield Field(place, f"{value / 100:.2f}")
    elif value not in (None, ""):
        is_price = isinstance(value, float) and abs(value) >= 1 and abs(value - round(value, 2)) < 1e-6
        yield Field(place, f"{value:.2f}".removesuffix(".00") if is_price else str(value))


def _as_statements(fields: list[Field]) -> Iterator[Statement]:
    """A statement for each record, so that a price stays with its product. A long value is a document."""
    short = [field for field in fields if len(field.value) <= _LONGEST_VALUE]
    for _, group in groupby(sorted(short, key=lambda field: str(field.record)), key=lambda field: field.record):
        own = tuple(group)
        yield Statement(" ".join(field.sentence for field in own), fields=own)
    for field in fields:
        if len(field.value) > _LONGEST_VALUE:
            yield from _read_document(field.value)


def _readable(value: str) -> str:
    if re.match(r"\d{4}-\d\d-\d\d", value):
        with suppress(ValueError):
            day = date.fromisoformat(value[:10])
            return f"{day:%A, %B} {day.day}, {day.year} {value[11:16]}".strip()
    return value.replace("_", " ").rstrip(".")
