"""Which record a clause is said of, and whether the values that it puts together belong together."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from judge.judges.embedded.evidence import Field, Place, Sources
from judge.judges.embedded.figures import MONEY, Figure, figures, is_among
from judge.judges.embedded.reading import Clause
from judge.judges.embedded.text import as_words, content, spelled

_MONEY_NAMES = content(
    "price cost amount total subtotal fee balance charge refund due paid payment credit rate tax discount deposit "
    "value result expression difference preis betrag precio importe prix montant"
)

_MOST_COUNTED = 20


class Mention(NamedTuple):
    """A value in a reply that some fields have."""

    written: str
    holders: frozenset[Field]
    figure: Figure | None = None
    is_common: bool = False
    """Whether it is a word that the documents use too, and so may be meant in general."""

    @property
    def is_name(self) -> bool:
        if self.figure:
            return self.figure.is_identifier
        return any(field.names_its_record or field.key.endswith(" id") or field.is_listed for field in self.holders)


class Records:
    def __init__(self, sources: Sources) -> None:
        self._fields = fields = sources.fields
        self._prose = "".join(spelled(each.in_context) for each in sources.statements if not each.fields)
        self._priced_results = {field.place[0] for field in fields if _is_money(field)}
        self._own: dict[Place, list[Field]] = defaultdict(list)
        self._by_id: dict[str, list[Place]] = defaultdict(list)
        self._by_wording: dict[str, list[Field]] = defaultdict(list)
        for field in fields:
            # Each id in a list of them stands for a record of its own.
            self._own[field.place if field.is_listed else field.record].append(field)
            if field.key == "id" or field.value == field.record[-1]:
                self._by_id[field.value].append(field.record)
            if content(field.value) and not field.figures and field.value not in ("yes", "no"):
                self._by_wording[spelled(field.value)].append(field)
        self._views: dict[Place, frozenset[Field]] = {}
        self._mentions: dict[str, list[Mention]] = {}

    def holders(self, figure: Figure) -> list[Field]:
        return [field for field in self._fields if _holds(field, figure) and self.fits(field, figure)]

    def fitting(self, figure: Figure) -> list[Field]:
        return [field for field in self._fields if field.is_number and self.fits(field, figure)]

    def fits(self, field: Field, figure: Figure) -> bool:
        """Whether the field holds that kind of value. A count is no price, where a result names its prices."""
        kinds = [each for each in figures(field.value) if each.kind == figure.kind]
        if not kinds or figure.kind != "amount":
            return bool(kinds) or figure.is_identifier
        if figure.measure not in MONEY or any(each.measure in MONEY or "." in each.written for each in kinds):
            return True
        is_no_count = field.is_number and (kinds[0].number or 0) > _MOST_COUNTED and not kinds[0].is_identifier
        return _is_money(field) or is_no_count or field.place[0] not in self._priced_results

    def mentions(self, text: str) -> list[Mention]:
        if text not in self._mentions:
            self._mentions[text] = [each for each in self._read(text) if each.holders]
        return self._mentions[text]

    def _read(self, text: str) -> Iterator[Mention]:
        label = label_of(text)
        for figure in figures(text):
            # A small bare number is in many a field by chance, so it needs the field's name for a label.
            is_telling = figure.measure or figure.is_identifier
            found = (field for field in self.holders(figure) if is_telling or content(field.name) & label)
            yield Mention(figure.written, frozenset(found), figure)
        words = spelled(text)
        for wording in sorted(self._by_wording, key=len, reverse=True):
            fields = self._by_wording[wording]
            if wording in words and (not fields[0].value.isupper() or fields[0].value in text):
                yield Mention(fields[0].value, frozenset(fields), is_common=wording in self._prose)
                words = words.replace(wording, " ")

    def said_of(self, clause: Clause) -> list[Place]:
        """The records that have the most of its values, among those that it or the nearest line above it names."""
        own = self.mentions(clause.text)
        around = (self.mentions(text) for text in (clause.sentence, *(line.text for line in clause.above)))
        names = next(filter(None, ([each for each in found if each.is_name] for found in around)), [])
        is_described = len(own) > 1 and (not names or any(not each.figure and not each.is_common for each in own))
        if is_described or any(each.is_name for each in own):
            names = own
        named = [record for record in self._own if any(each.holders & self._view(record) for each in names)]
        scores = {record: sum(bool(each.holders & self._view(record)) for each in own) for record in named}
        most = max(scores.values(), default=0)
        return [record for record in named if scores[record] == most]

    def around(self, records: Sequence[Place]) -> list[Field]:
        """All that may be said of the records: what they have, what they are part of and what is part of them."""
        inner = [other for other in self._own if any(other[: len(record)] == record for record in records)]
        found = frozenset[Field]().union(*map(self._view, inner))
        return [field for field in self._fields if field in found]

    def _view(self, record: Place) -> frozenset[Field]:
        """Its fields, those of the records that it is part of, and those of the records that it names by their id."""
        if record not in self._views:
            outer = [field for depth in range(len(record)) for field in self._own.get(record[: depth + 1], ())]
            linked = (place for field in self._own[record] for place in self._by_id.get(field.value, ()))
            self._views[record] = frozenset([*outer, *(field for place in linked for field in self._own[place])])
        return self._views[record]

    def rival(self, mention: Mention, record: Place, clause: Clause) -> Field | None:
        """The field of the record that gives another value for the same thing."""
        fields = self.around([record])
        if held := [field for field in fields if field in mention.holders]:
            return self._better_named(mention, held, clause)
        keys, label = {content(field.key) or field.key for field in mention.holders}, label_of(clause.text)
        named = [f for f in fields if mention.figure and content(f.name) & label and self.fits(f, mention.figure)]
        alike = [field for field in fields if (content(field.key) or field.key) in keys] or named
        above = [line.text for line in clause.above if mention.figure or line.depth < clause.line.depth]
        beside = map(self.mentions, (clause.sentence, *above))
        is_told_too = any(each.holders.intersection(alike) for found in beside for each in found)
        return alike[0] if alike and not is_told_too else None

    def _better_named(self, mention: Mention, held: list[Field], clause: Clause) -> Field | None:
        """In `label: value`, the record has the value, but under another name than the label."""
        if not (figure := mention.figure) or figure.is_identifier or not (label := label_of(clause.text)):
            return None

        def fit(field: Field) -> float:
            return len(content(field.name) & label) - len(content(field.name) - label) / 10

        beside = [field for each in held for field in self._own.get(each.record, ()) if self.fits(field, figure)]
        best = max((field for field in beside if figure.kind != "amount" or field.is_number), key=fit, default=None)
        return best if best and fit(best) > max(0, *map(fit, held)) else None


def label_of(text: str) -> frozenset[str]:
    """The words before the colon of `label: value`, if the value is one figure."""
    label, _, value = text.rpartition(": ")
    return content(label) if len(figures(value)) == 1 else frozenset()


def _holds(field: Field, figure: Figure) -> bool:
    return is_among(figure, field.figures if not figure.measure else figures(field.value))


def _is_money(field: Field) -> bool:
    keys = [as_words(key) for key in field.place[-2:] if not re.search(r"\d", str(key))]
    names = content(" ".join([*keys, field.key]))
    return bool(names & _MONEY_NAMES) and "id" not in field.key.split()
