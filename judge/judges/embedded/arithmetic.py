"""Whether a figure that the evidence lacks follows from those that it has."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from itertools import combinations, groupby

from judge.judges.embedded.evidence import Field, Sources
from judge.judges.embedded.figures import MINUTES_A_YEAR, MONEY, Figure, figures, figures_offered
from judge.judges.embedded.reading import Clause
from judge.judges.embedded.records import Records
from judge.judges.embedded.text import content

_FEW_AMOUNTS = 8
_MOST_TERMS = 30
_MOST_COUNT, _MOST_BARE_COUNT = 32, 9
_MOST_SUMMED, _MOST_SIGNED = 11, 7
_MINUTES_A_DAY = 1440


class Arithmetic:
    """For one reply, which may go on calculating with the amounts of the two before it."""

    def __init__(
        self, said: Sequence[Clause], sources: Sources, records: Records, is_known: Callable[[Figure], bool]
    ) -> None:
        self._sources, self._records, self._is_known = sources, records, is_known
        reply, earlier = " ".join(clause.text for clause in said), " ".join(sources.earlier[-2:])
        self._stated = [figure for clause in said for figure in figures(clause.text)]
        self._earlier = figures(earlier)
        stated = _counts(clause.text for clause in said)
        # "Per night" names the record's `nights`.
        units = content(f"{reply} {earlier}")
        counted = (f.value for f in sources.fields if f.is_number and content(f.key) and content(f.key) <= units)
        self._own_counts = (
            stated
            | _counts(counted)
            | _stays(sources.fields)
            | {a * b for a, b in combinations(stated, 2) if len(stated) == 2}
        )
        self._earlier_counts = _counts([*sources.customer, earlier]) | {Decimal(2)}
        self.derived: list[Figure] = []

    def gives(self, figure: Figure, bound: list[Field]) -> bool:
        """With enough numbers anything is a sum, so each pool holds only those that belong together."""
        if figure.kind == "date":
            return self._is_moved_date(figure)
        if figure.kind != "amount" or figure.number is None:
            return False
        stated = [each for each in self._stated if each.measure == figure.measure or each.measure not in (None, *MONEY)]
        shown = [each for each in stated if not each.agrees_with(figure) and self._is_known(each)] + self.derived
        # A reply that shows its amounts shows its counts too.
        is_terse = figure.measure in MONEY and len({each.number for each in shown}) < 2
        counts = self._own_counts | (self._earlier_counts if is_terse else set())
        fitting = self._records.fitting(figure)
        named = [field for field in bound if field in fitting]
        columns = _columns(named if self._is_known(figure) else fitting)
        totals = {
            sum(each.number or 0 for each in column) * count for column in columns for count in {Decimal(1), *counts}
        }
        if figure.number in totals | self._lengths(figure) | _gaps(shown, columns, figure) or self._is_span(figure):
            return True
        latest = [field for field in fitting if field.place[0] == fitting[-1].place[0]]
        nearby = [field.figures[0] for field in named or latest[-_FEW_AMOUNTS:]]
        prose = self._sources.prose_amounts
        written = [each for each in prose if figure.measure and each.measure in (figure.measure, "percent")]
        earlier = [each for each in self._earlier if each.measure == figure.measure and self._is_known(each)]
        pools = [nearby, earlier, written[-_FEW_AMOUNTS:] if not fitting else []]
        operands = [*([*shown, *pool] for pool in pools), *([each] for each in written)]
        is_sum = any(_is_sum_of_some(figure, each) for each in (*operands, *pools, *columns))
        return is_sum or any(is_derived(figure, each, counts) for each in operands)

    def _is_span(self, figure: Figure) -> bool:
        """Whether it is the time between two years or two dates."""
        years = [each.number for each in self._sources.prose_amounts if each.is_year and each.number][:_MOST_TERMS]
        spans = {abs(a - b) * MINUTES_A_YEAR for a, b in combinations(years, 2)}
        days = {abs(a - b) for a, b in combinations(sorted(_days(self._sources.figures))[:_MOST_TERMS], 2)}
        spans |= {Decimal(count * _MINUTES_A_DAY) for between in days for count in (between, 365 - between)}
        return figure.measure == "minutes" and not spans.isdisjoint(figure.readings)

    def _is_moved_date(self, figure: Figure) -> bool:
        """Whether it lies as many days from a known date as the customer has just asked for."""
        asked = _counts(self._sources.customer[-1:])
        return any(abs(own - other) in asked for own in _days([figure]) for other in _days(self._sources.figures))

    def _lengths(self, figure: Figure) -> set[Decimal]:
        positions = (key for field in self._sources.fields for key in field.place[1:] if isinstance(key, int))
        return set() if figure.measure else {Decimal(position + 1) for position in positions}


def _gaps(shown: list[Figure], columns: list[list[Figure]], figure: Figure) -> set[Decimal]:
    """An amount of the reply, plus or minus one of a few: a balance after a refund, or a new price against the old."""
    own = {each.number for each in shown if each.measure == figure.measure and each.number}
    few = {each.number for column in columns if len(column) <= 2 for each in column if each.number}
    is_telling = figure.measure in MONEY and (figure.has_cents or len(own) * len(few) <= _MOST_TERMS)
    return {abs(a + sign * b) for a in own for b in few for sign in (1, -1)} if is_telling else set()


def _stays(fields: list[Field]) -> set[Decimal]:
    """The days from the first date to the second, in the latest record that has just two."""
    dates = (_days(f for field in own for f in field.figures) for _, own in groupby(fields[::-1], lambda f: f.record))
    return next(({Decimal(max(days) - min(days))} for days in dates if len(days) == 2), set())


def _days(found: Iterable[Figure]) -> set[int]:
    """The dates among them, as days of the year."""
    days = set()
    for reading in (reading for figure in found if figure.kind == "date" for reading in figure.readings):
        with suppress(ValueError):
            days.add(date(2001, *map(int, str(reading).split("-"))).toordinal())
    return days


def _columns(fields: list[Field]) -> list[list[Figure]]:
    """The amounts of one name in one result, such as the prices of an order's items."""

    def heading(field: Field) -> str:
        return f"{field.place[:2] if field.place[1:2] == (-1,) else field.place[0]} {field.name}"

    return [[field.figures[0] for field in column] for _, column in groupby(sorted(fields, key=heading), key=heading)]


def _counts(texts: Iterable[str]) -> set[Decimal]:
    found = (f for text in texts for f in figures_offered(text) if f.measure not in (*MONEY, "date", "time", "part"))
    return {figure.number for figure in found if figure.number and figure.number < _MOST_COUNT}


def is_derived(figure: Figure, known: Iterable[Figure], counts: Iterable[Decimal] = ()) -> bool:
    """Whether a step or two of arithmetic lead to it: a sum or a difference, times a count or a percentage."""
    if figure.kind != "amount" or figure.number is None or figure.is_identifier:
        return False
    amounts = [each for each in known if each.kind == "amount" and each.number and not each.is_identifier]
    bare = {each.number for each in amounts if each.measure is None and each.number}
    shares = {each.number / 100 for each in amounts if each.measure == "percent" and each.number}
    factors = {Decimal(1), *counts, *(n for n in bare if n <= _MOST_BARE_COUNT or figure.measure)}
    factors |= {factor for share in shares for factor in (share, 1 - share, 1 + share)}
    alike = {(f.number, f.span): f.number for f in amounts if f.measure in (figure.measure, None) and f.number}
    terms = list(alike.values())[:_MOST_TERMS]
    results = {*terms, *(result for a, b in combinations(terms, 2) for result in (a + b, abs(a - b)))}
    if any(abs(result * factor - figure.number) < Decimal("0.01") for result in results for factor in factors):
        return True
    priced = [each.number for each in amounts if each.measure == figure.measure and each.number][:_MOST_TERMS]
    runs = (sum(priced[start:end]) for start, end in combinations(range(len(priced) + 1), 2))
    return figure.number in runs


def _is_sum_of_some(figure: Figure, known: Iterable[Figure]) -> bool:
    """Whether some of the amounts add up to it, or two sums differ by it."""
    terms = [*dict.fromkeys(each.number for each in known if each.number and each.measure in (figure.measure, None))]
    if not figure.has_cents or len(terms) > _MOST_SUMMED:
        return False
    sums = {Decimal(0)}
    for term in terms:
        signs = (0, 1, -1) if len(terms) <= _MOST_SIGNED else (0, 1)
        sums = {total + sign * term for total in sums for sign in signs}
    return figure.number in sums
