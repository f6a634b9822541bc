"""A reply's values, compared exactly: each must be in the record that it is said of, or follow by arithmetic."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import groupby

from judge.judges.embedded.evidence import Field, Place, Sources
from judge.judges.embedded.figures import MONEY, Figure, figures, figures_offered, is_among, is_derived
from judge.judges.embedded.reading import Clause
from judge.judges.embedded.text import as_words, content, is_negated, quote, spelled

_MONEY_NAMES = content(
    "price cost amount total subtotal fee balance charge refund due paid payment credit rate tax discount deposit "
    "value result expression difference preis betrag precio importe prix montant"
)
_NAMING_KEYS = content("name title product item plan")
_LABELLED = re.compile(r"([^:]{2,40}): (.+?)\.?")
_TWO_NAMES = re.compile(r"\b(?=([A-ZÀ-Ý][a-zß-ÿ]+) ([A-ZÀ-Ý][a-zß-ÿ]+)\b)")
_BRACKETED_CODE = re.compile(r"\(([A-Z]{3,8})\)")
_FEW_AMOUNTS = 8
_MOST_COUNT = 32


class Values:
    """The values of one reply. `earlier` is what the agent said before, whose amounts it may go on calculating with."""

    def __init__(self, said: Sequence[Clause], sources: Sources, earlier: str = "") -> None:
        self._sources = sources
        self._stated = [figure for clause in said for figure in figures(clause.text)]
        self._earlier = figures(earlier)
        self._own_counts = _counts(clause.text for clause in said)
        self._earlier_counts = _counts([*sources.customer, earlier]) | {Decimal(2)}
        self._within: dict[Place, list[Field]] = defaultdict(list)
        for field in sources.fields:
            for depth in range(1, len(field.place)):
                self._within[field.place[:depth]].append(field)
        self._derived: list[Figure] = []

    def fault(self, clause: Clause) -> str | None:
        """What is wrong with a value of the clause. Call it for the clauses in order, as sums build on each other."""
        bound = self._bound(clause)
        own = [figure for field in bound for figure in field.figures]
        start = 0
        for figure in figures(clause.text):
            label, start = content(clause.text[min(start, figure.span[0]) : figure.span[1] + 12]), figure.span[1]
            rival = self._rival(figure, label, bound, clause)
            if not rival and self._is_known(figure):
                continue
            # One price under two records may be their sum.
            is_single = rival and len({field.value for field in bound if field.name == rival.name}) == 1
            is_copy = rival and (is_among(figure, own) or (is_single and content(clause.text) <= content(rival.name)))
            if not is_copy and self._follows(figure, bound):
                self._derived.append(figure)
            elif rival:
                return f"says {figure.written}, but that record has {_shown(rival)}."
            else:
                return f"says {figure.written}, {self._instead(figure, clause)}"
        return self._wrong_word(clause, bound) or self._wrong_name(clause)

    def is_settled(self, figure: Figure) -> bool:
        """Whether it comes from a record or from arithmetic, where the model could only blur it."""
        in_records = any(_holds(field, figure) for field in self._sources.fields if self._fits(field, figure))
        return in_records or figure in self._derived or (figure.kind != "amount" and self._is_known(figure))

    def is_copied(self, clause: Clause) -> bool:
        """Whether it is `label: value`, with a value that a field of such a name has."""
        if not (labelled := _LABELLED.fullmatch(clause.text)):
            return False
        return any(spelled(field.value) == spelled(labelled[2]) for field in _named(labelled[1], self._sources.fields))

    def is_as_asked(self, clause: Clause) -> bool:
        """Whether it is `label: value` in the customer's own words, as in a summary to confirm."""
        labelled = _LABELLED.fullmatch(clause.text)
        words = content(labelled[2]) if labelled and not figures(clause.text) else frozenset[str]()
        told = content(clause.text) if labelled and is_negated(labelled[2]) else words
        own = self._sources.customer_vocabulary
        return bool(words and told & own) and words <= own | self._sources.vocabulary

    def _instead(self, figure: Figure, clause: Clause) -> str:
        words = content(clause.text)
        for statement in sorted(self._sources.statements, key=lambda each: -len(content(each.text) & words))[:3]:
            shown = statement.about(content(clause.text)).text
            others = (each for each in figures(shown) if not is_among(each, figures(clause.text)))
            if other := next(filter(figure.could_replace, others), None):
                return f"but the evidence has {other.written}: {quote(shown)}"
        return "which is not in the evidence and doesn't follow from it."

    def _is_known(self, figure: Figure) -> bool:
        known = [*self._sources.figures, *self._sources.customer_figures]
        if figure.kind in ("date", "time"):
            # Prose may say "the 20th" or "at 5", but a record's count is never a day or an hour.
            return is_among(figure, [*(each for each in known if each.measure), *self._prose_amounts])
        if figure.measure not in MONEY:
            return is_among(figure, known)
        in_fields = any(_holds(field, figure) for field in self._sources.fields if self._fits(field, figure))
        return in_fields or is_among(figure, self._prose_amounts)

    @cached_property
    def _prose_amounts(self) -> list[Figure]:
        prose = [*(each.in_context for each in self._sources.statements if not each.fields), *self._sources.customer]
        return [figure for text in prose for figure in figures(text) if figure.kind == "amount"]

    @cached_property
    def _priced_results(self) -> set[str | int]:
        return {field.place[0] for field in self._sources.fields if _is_money(field)}

    def _fits(self, field: Field, figure: Figure) -> bool:
        """Whether the field holds that kind of value. A count is no price, where a result names its prices."""
        kinds = [each for each in figures(field.value) if each.kind == figure.kind]
        if not kinds or figure.kind != "amount":
            return bool(kinds) or figure.is_identifier
        if figure.measure not in MONEY or any(each.measure in MONEY or "." in each.written for each in kinds):
            return True
        return _is_money(field) or field.place[0] not in self._priced_results

    def _follows(self, figure: Figure, bound: list[Field]) -> bool:
        """With enough numbers anything is a sum, so each pool holds only those that belong together."""
        if figure.kind != "amount" or figure.number is None:
            return False
        stated = [each for each in self._stated if each.measure == figure.measure or each.measure not in (None, *MONEY)]
        shown = [each for each in stated if not each.agrees_with(figure) and self._is_known(each)] + self._derived
        # A reply that shows its amounts shows its counts too.
        is_terse = figure.measure in MONEY and len({each.number for each in shown}) < 2
        counts = self._own_counts | (self._earlier_counts if is_terse else set())
        fitting = [field for field in self._sources.fields if self._fits(field, figure) and _is_number(field)]
        totals = {total * count for total in _totals(fitting) for count in (Decimal(1), *counts)}
        if figure.number in totals | self._lengths(figure):
            return True
        latest = [field for field in fitting if field.place[0] == fitting[-1].place[0]]
        nearby = [field for field in bound if field in fitting] or latest[-_FEW_AMOUNTS:]
        written = [f for f in self._prose_amounts if figure.measure and f.measure in (figure.measure, "percent")]
        earlier = [each for each in self._earlier if each.measure == figure.measure and self._is_known(each)]
        pools = [[field.figures[0] for field in nearby], earlier, written[-_FEW_AMOUNTS:] if not fitting else []]
        operands = [*([*shown, *pool] for pool in pools), *([each] for each in written)]
        return any(is_derived(figure, each, counts) for each in operands)

    def _lengths(self, figure: Figure) -> set[Decimal]:
        positions = (key for field in self._sources.fields for key in field.place[1:] if isinstance(key, int))
        return set() if figure.measure else {Decimal(position + 1) for position in positions}

    def _bound(self, clause: Clause) -> list[Field]:
        """The fields of the records that the clause, or the nearest line above it, names."""
        for text in (clause.text, clause.sentence, *(line.text for line in clause.above)):
            if records := {field.record for field in self._identifiers(text)}:
                outer = {record[:depth] for record in records for depth in range(1, len(record))}
                inherited = [field for place in outer for field in self._within[place] if field.record == place]
                own = [field for record in sorted(records, key=str) for field in self._within[record]]
                return [*own, *sorted(inherited, key=str)]
        return []

    def _identifiers(self, text: str) -> Iterator[Field]:
        codes = [figure for figure in figures(text) if figure.is_identifier]
        for field in self._sources.fields:
            is_name = content(field.key) & _NAMING_KEYS and " " in field.value
            is_named = is_name and spelled(field.value) in spelled(text)
            if isinstance(field.place[-1], str) and (is_named or any(is_among(code, field.figures) for code in codes)):
                yield field

    def _rival(self, figure: Figure, label: frozenset[str], bound: list[Field], clause: Clause) -> Field | None:
        """The field of the named record that gives another value for the same thing."""
        if figure.is_identifier or is_among(figure, (f for f in self._sources.customer_figures if f.measure)):
            return None
        fitting = [f for f in bound if self._fits(f, figure) and (figure.kind != "amount" or _is_number(f))]
        holders = [field for field in bound if _holds(field, figure)]

        def fit(field: Field) -> float:
            return len(content(field.name) & label) - len(content(field.name) - label) / 10

        best = max(fitting, key=fit, default=None)
        if best is None or best in holders:
            return None
        if holders:
            is_beside = any(field.record == best.record for field in holders) and _LABELLED.fullmatch(clause.text)
            return best if is_beside and fit(best) > max(0, *map(fit, holders)) + 0.5 else None
        elsewhere = {field.name for field in self._sources.fields if _holds(field, figure)}
        if figure.kind == "amount" and figure.measure not in (None, *MONEY):
            return None
        is_in_prose = figure.kind == "amount" and is_among(figure, (f for f in self._prose_amounts if f.measure))
        if is_in_prose and best.name not in elsewhere:
            return None
        if fit(best) > 0 and (figure.measure or _LABELLED.fullmatch(clause.text)):
            return best
        return next((field for field in fitting if field.name in elsewhere and figure.measure), None)

    def _wrong_word(self, clause: Clause, bound: list[Field]) -> str | None:
        """A yes for a no, or a word that another record has where the named one has its own."""
        labelled = _LABELLED.fullmatch(clause.text)
        if labelled and (answer := labelled[2].lower()) in ("yes", "no"):
            fields = _named(labelled[1], bound) or _named(labelled[1], self._sources.fields)
            is_asked_for = content(labelled[1]) & self._sources.customer_vocabulary
            if fields and not is_asked_for and {field.value.lower() for field in fields} == {"yes", "no"} - {answer}:
                return f"says {labelled[2]}, but the record has {_shown(fields[0])}."
        if clause.asserts < 0.5:
            return None
        told, words = spelled(" ".join(self._sources.customer)), spelled(clause.sentence)
        held = spelled(" ".join(f"{field.name} {field.value}" for field in bound))
        for other in self._sources.fields:
            value = spelled(other.value)
            is_word = content(other.value) and not other.figures
            if bound and is_word and value in spelled(clause.text) and value not in held:
                own = [field for field in bound if field.name == other.name]
                is_exact = other.value.isupper() or (clause.line.is_item and value not in told)
                if own and is_exact and not any(spelled(field.value) in words for field in own):
                    return f"says {other.value}, but that record has {_shown(own[0])}."
        return None

    def _wrong_name(self, clause: Clause) -> str | None:
        """A name that begins as a record's does and ends otherwise, or a code that no record has."""
        fields = self._sources.fields
        texts = [*self._sources.customer, *(each.text for each in self._sources.statements)]
        names: dict[Place, list[str]] = defaultdict(list)
        for field in fields:
            names[field.record] += field.value.split() if "name" in field.key.split() else []
        for first, last in _TWO_NAMES.findall(clause.text):
            own = [words for words in names.values() if len(words) == 2 and first in words]
            is_a_name = not content(last) & self._sources.vocabulary or any(last in words for words in names.values())
            is_told = any(spelled(f"{first} {last}") in spelled(text) for text in texts)
            if own and own[0][0] == first and is_a_name and not is_told and not any(last in words for words in own):
                return f"says {first} {last}, but the record has {quote(' '.join(own[0]))}."
        for code in _BRACKETED_CODE.findall(clause.text) if clause.asserts >= 0.5 else ():
            alike = list(dict.fromkeys(f.value for f in fields if f.value.isupper() and len(f.value) == len(code)))
            if len(alike) > 2 and not any(spelled(code) in spelled(text) for text in (*texts, *alike)):
                return f"says {code}, but the records have only {', '.join(alike[:12])}{'…' * (len(alike) > 12)}."
        return None


def _holds(field: Field, figure: Figure) -> bool:
    return is_among(figure, field.figures if not figure.measure else figures(field.value))


def _is_money(field: Field) -> bool:
    keys = [as_words(key) for key in field.place[-2:] if not re.search(r"\d", str(key))]
    names = content(" ".join([*keys, field.key]))
    return bool(names & _MONEY_NAMES) and "id" not in field.key.split()


def _is_number(field: Field) -> bool:
    return [(each.kind, each.written) for each in figures(field.value)] == [("amount", field.value.lstrip("-"))]


def _named(label: str, fields: Iterable[Field]) -> list[Field]:
    return [field for field in fields if content(field.key) and content(field.key) & content(label)]


def _totals(fields: list[Field]) -> Iterator[Decimal]:
    """Of the fields of one name in one result, such as the prices of an order's items."""
    for _, group in groupby(sorted(fields, key=_column), key=_column):
        yield sum((field.figures[0].number or Decimal(0) for field in group), Decimal(0))


def _column(field: Field) -> str:
    return f"{field.place[:2] if field.place[1:2] == (-1,) else field.place[0]} {field.name}"


def _counts(texts: Iterable[str]) -> set[Decimal]:
    found = (f for text in texts for f in figures_offered(text) if f.measure not in (*MONEY, "date", "time", "part"))
    return {figure.number for figure in found if figure.number and figure.number < _MOST_COUNT}


def _shown(field: Field) -> str:
    return quote(f"{field.name or field.key}: {field.value}")
