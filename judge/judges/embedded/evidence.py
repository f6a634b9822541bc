"""What claims are held against: documents as sentences, and tool results as the fields of records."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from typing import Any

from judge.core.reply import Action
from judge.core.subject import Subject
from judge.core.text import count_words
from judge.judges.embedded.figures import Figure, figures, figures_offered
from judge.judges.embedded.text import (
    addresses_customer,
    as_words,
    content,
    lines,
    sentences,
    sentences_in,
    turned_round,
)

Place = tuple[str | int, ...]

_REFERS_BACK = re.compile(r"(?:it|its|they|their|this|that|these|those|he|she|his|her|after that|otherwise)\b", re.I)
_FAILED = re.compile(r"(?:error|exception|fail(?:ed|ure)|declined|denied|rejected|refused)\b", re.IGNORECASE)
_NAMING_KEYS = content("name title product item plan")
_EARLIER = "earlier "
_FEW_STATEMENTS = 20
_DEEPEST = 12
_LONGEST_VALUE = 80


@dataclass(frozen=True)
class Field:
    place: Place
    """The number of its result, then the keys and positions that lead to it."""
    value: str

    @cached_property
    def name(self) -> str:
        """Its keys in words."""
        return " ".join(map(as_words, [key for key in self.place if not _is_position(key)][-2:]))

    @cached_property
    def key(self) -> str:
        return as_words(next((key for key in reversed(self.place) if isinstance(key, str)), "result"))

    @cached_property
    def figures(self) -> tuple[Figure, ...]:
        return figures_offered(self.value)

    @cached_property
    def is_number(self) -> bool:
        return [(each.kind, each.written) for each in figures(self.value)] == [("amount", self.value.lstrip("-"))]

    @cached_property
    def record(self) -> Place:
        """The nearest entry of a list, or of a table of ids, that it is part of. Else the result."""
        entries = [depth for depth, key in enumerate(self.place[:-1], 1) if _is_position(key)]
        return self.place[: max(entries, default=1)]

    @property
    def is_listed(self) -> bool:
        return isinstance(self.place[-1], int)

    @property
    def names_its_record(self) -> bool:
        return len(self.place) == len(self.record) + 1 and bool(content(self.key) & _NAMING_KEYS)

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

    def shown(self, claim: str) -> str:
        """For a reader: a record as `key: value`, with what the claim speaks of first."""
        fields = sorted(self.fields, key=lambda field: not terms(field.sentence) & terms(claim))
        return ", ".join(f"{field.key}: {field.value}" for field in fields) or self.in_context

    def about(self, claim: str) -> "Statement":
        """Of a record, the fields that could bear on a claim. Ids, dates and amounts are long, and seldom do."""
        words, kinds = terms(claim), {figure.kind for figure in figures(claim)}

        named = [field for field in self.fields if (terms(field.value) | content(field.key)) & words]
        groups = {field.place[:-1] for field in named} | {field.record for field in self.fields}

        def bears(field: Field) -> bool:
            if not field.figures or (content(field.value) and " " in field.value):
                return True
            return not field.figures[0].is_identifier and field.figures[0].kind in kinds

        fields = tuple(
            field for field in self.fields if field in named or (field.place[:-1] in groups and bears(field))
        )
        return Statement(" ".join(field.sentence for field in fields), self.context, fields) if fields else self


class Sources:
    def __init__(
        self,
        documents: Iterable[str],
        calls: Sequence[Action] = (),
        customer: Sequence[str] = (),
        today: date | None = None,
        earlier: Sequence[str] = (),
        is_addressed: bool = False,
    ) -> None:
        self.calls = calls
        self.customer = customer
        self.earlier = earlier
        """What the agent said before. It is no evidence, but shows which words and sums are not new."""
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
        self.earlier_vocabulary = frozenset[str]().union(*map(content, earlier))
        self.values = frozenset[str]().union(*(content(field.value) for field in self.fields))
        self.is_a_case = len(self.statements) > _FEW_STATEMENTS and (bool(calls) or is_addressed)
        """Whether a policy and records are put to a customer. Sound claims then join more than the model can follow."""
        self.customer_figures = [figure for text in customer for figure in figures_offered(text)]

    @cached_property
    def prose_amounts(self) -> list[Figure]:
        """Those of the documents and of the customer."""
        prose = [*(each.in_context for each in self.statements if not each.fields), *self.customer]
        return [figure for text in prose for figure in figures(text) if figure.kind == "amount"]

    @cached_property
    def told(self) -> list[Statement]:
        """What customers say of themselves, as it would be said back. What they say of the rules is no evidence."""
        said = (each for text in self.customer for each in sentences(text) if not each.endswith("?"))
        return [Statement(turned) for each in said if (turned := turned_round(each)) != each or count_words(each) < 5]

    def in_order(self, statements: Iterable[Statement]) -> list[Statement]:
        """As they stand in the evidence, where one leads to the next."""
        places = {each.fields[0].record if each.fields else each: place for place, each in enumerate(self.statements)}
        return sorted(statements, key=lambda each: places.get(each.fields[0].record if each.fields else each, -1))


def sources_of(subject: Subject) -> Sources:
    earlier = [item for item in subject.documents if item.id.startswith(_EARLIER)]
    calls = [action for message in subject.history for action in message.actions]
    calls += [Action(name=item.id.removeprefix(_EARLIER), result=_parsed(item.text)) for item in earlier]
    documents = [item.text for item in subject.documents if item not in earlier]
    said = [turn.content for turn in subject.history if turn.role == "assistant"]
    is_addressed = addresses_customer(subject.reply)
    return Sources(documents, [*calls, *subject.actions], customer_words(subject), subject.as_of, said, is_addressed)


def as_premise(statements: Iterable[Statement]) -> str:
    """As one text, with a context that several share said once."""
    premise = ""
    for part in (part for each in statements for part in (each.context, each.text)):
        premise += "" if part in premise else f" {part}"
    return premise.strip()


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


def _is_position(key: str | int) -> bool:
    """A key with digits in it is an id, and names nothing."""
    return isinstance(key, int) or bool(re.search(r"\d\d", key))


def _as_statements(fields: list[Field]) -> Iterator[Statement]:
    """A statement for each record, so that a price stays with its product. A long value is a document."""
    records: dict[Place, list[Field]] = defaultdict(list)
    for field in fields:
        if len(field.value) <= _LONGEST_VALUE:
            records[field.record].append(field)
    for record, own in records.items():
        outer = (field for depth in range(1, len(record)) for field in records.get(record[:depth], ()))
        names = [field.sentence for field in outer if field.names_its_record and not field.figures]
        yield Statement(" ".join(field.sentence for field in own), " ".join(names), tuple(own))
    for field in fields:
        if len(field.value) > _LONGEST_VALUE:
            yield from _read_document(field.value)


def _readable(value: str) -> str:
    if re.match(r"\d{4}-\d\d-\d\d", value):
        with suppress(ValueError):
            day = date.fromisoformat(value[:10])
            return f"{day:%A, %B} {day.day}, {day.year} {value[11:16]}".strip()
    return value.replace("_", " ").rstrip(".")
