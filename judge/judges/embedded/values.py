"""A reply's values, compared exactly: each must be in the record that it is said of, or follow by arithmetic."""

import re
from collections.abc import Sequence

from judge.judges.embedded.arithmetic import Arithmetic
from judge.judges.embedded.evidence import Field, Place, Sources
from judge.judges.embedded.figures import MONEY, Figure, figures, is_among
from judge.judges.embedded.reading import Clause
from judge.judges.embedded.records import Mention, Records, label_of
from judge.judges.embedded.text import content, quote, spelled

_TWO_NAMES = re.compile(r"\b(?=([A-ZÀ-Ý][a-zß-ÿ]+) ([A-ZÀ-Ý][a-zß-ÿ]+)\b)")


class Values:
    """The values of one reply."""

    def __init__(self, said: Sequence[Clause], sources: Sources) -> None:
        self._sources = sources
        self._records = Records(sources)
        self._arithmetic = Arithmetic(said, sources, self._records, self._is_known)

    def fault(self, clause: Clause) -> str | None:
        """What is wrong with a value of the clause. Call it for the clauses in order, as sums build on each other."""
        records = self._records.said_of(clause)
        for figure in figures(clause.text):
            if not self._is_known(figure):
                if not self._arithmetic.gives(figure, self._records.around(records)):
                    return f"says {figure.written}, {self._instead(figure, clause)}"
                self._arithmetic.derived.append(figure)
        clashes = [self._clash(clause, record) for record in records]
        return clashes[-1] if clashes and all(clashes) else self._wrong_name(clause)

    def said_of(self, clause: Clause) -> list[Field]:
        return self._records.around(self._records.said_of(clause))

    def is_settled(self, figure: Figure) -> bool:
        """Whether it comes from a record or from arithmetic, where the model could only blur it."""
        is_exact = figure in self._arithmetic.derived or (figure.kind != "amount" and self._is_known(figure))
        return is_exact or bool(self._records.holders(figure))

    def is_copied(self, clause: Clause) -> bool:
        """Whether it is a row that only lists values of its record, or the customer's own, under any label."""
        label, _, value = clause.text.rpartition(": ")
        stated = [figure for figure in figures(clause.text) if figure.span[0] >= len(label)]
        if not (label or clause.line.is_item) or not all(map(self.is_settled, stated)):
            return False
        fields = self.said_of(clause) or self._sources.fields
        if (not content(value) and not figures(value)) or spelled(value) in (" yes ", " no "):
            named = [field for field in fields if content(field.key) & content(label)]
            return any(spelled(field.value) == spelled(value) for field in named)
        known = content(" ".join([*(f"{f.name} {f.value}" for f in fields), *(figure.written for figure in stated)]))
        return content(value) <= known | self._sources.customer_vocabulary

    def _clash(self, clause: Clause, record: Place) -> str | None:
        for mention in self._records.mentions(clause.text):
            if rival := self._records.rival(mention, record, clause):
                is_labelled = bool(label := label_of(clause.text)) and label <= content(rival.name) | content("price")
                if not self._has_other_source(mention, record, is_labelled):
                    shown = quote(f"{rival.name or rival.key}: {rival.value}")
                    return f"says {mention.written}, but that record has {shown}."
        return None

    def _wrong_name(self, clause: Clause) -> str | None:
        """A person's name that begins as a record's does, and ends as nobody's."""
        known = self._sources.vocabulary | self._sources.customer_vocabulary
        names = [field for field in self._sources.fields if "name" in field.key]
        for first, last in _TWO_NAMES.findall(clause.text):
            for field in (each for each in names if each.value == first and content(last) - known):
                parts = [each.value for each in names if each.place[:-1] == field.place[:-1]]
                if len(parts) == 2 and parts[0] == first:
                    return f"says {first} {last}, but the record has {quote(' '.join(parts))}."
        return None

    def _has_other_source(self, mention: Mention, record: Place, is_labelled: bool) -> bool:
        """What the customer asks for, a document speaks of or a sum comes to need not be what the record has."""
        if not (figure := mention.figure):
            is_asked_for = any(spelled(mention.written) in spelled(text) for text in self._sources.customer)
            return mention.is_common or is_asked_for
        if is_among(figure, (each for each in self._sources.customer_figures if each.measure)):
            return True
        fields = self._records.around([record])
        if is_labelled or figure.is_identifier or figure.has_cents or not mention.holders.isdisjoint(fields):
            return False
        is_written = is_among(figure, (each for each in self._sources.prose_amounts if each.measure))
        return is_written or self._arithmetic.gives(figure, fields)

    def _instead(self, figure: Figure, clause: Clause) -> str:
        words = content(clause.text)
        for statement in sorted(self._sources.statements, key=lambda each: -len(content(each.text) & words))[:3]:
            shown = statement.about(clause.text).shown(clause.text)
            others = (each for each in figures(shown) if not is_among(each, figures(clause.text)))
            if other := next(filter(figure.could_replace, others), None):
                return f"but the evidence has {other.written}: {quote(shown)}"
        return "which is not in the evidence and doesn't follow from it."

    def _is_known(self, figure: Figure) -> bool:
        known = [*self._sources.figures, *self._sources.customer_figures]
        if figure.kind in ("date", "time"):
            # Prose may say "the 20th" or "at 5", but a record's count is never a day or an hour.
            return is_among(figure, [*(each for each in known if each.measure), *self._sources.prose_amounts])
        if figure.measure not in MONEY:
            return is_among(figure, known)
        return is_among(figure, self._sources.prose_amounts) or bool(self._records.holders(figure))
