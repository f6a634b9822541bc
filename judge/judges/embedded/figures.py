"""Numbers, prices, dates, times and codes, read so that they can be compared exactly. Models blur them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import lru_cache
from itertools import combinations
from string import capwords

from judge.core.text import normalise

MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SMALL = (
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve",
    "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
)  # fmt: skip
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_NUMBER_WORDS = {word: n for n, word in enumerate(_SMALL)} | {word: 20 + 10 * n for n, word in enumerate(_TENS)}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}

# How each unit is written, what it measures, and its size in that measure.
_UNITS = (
    (r"\$|usd|dollars?|bucks", "dollars", "1"),
    (r"cents?", "dollars", "0.01"),
    (r"€|eur|euros?", "euros", "1"),
    (r"£|gbp", "pounds", "1"),
    (r"%|per ?cent", "percent", "1"),
    (r"(?:business|working|work) ?days?|weekdays?", "business days", "1"),
    (r"seconds?|secs?", "seconds", "1"),
    (r"minutes?|mins?", "seconds", "60"),
    (r"hours?|hrs?|h", "seconds", "3600"),
    (r"days?", "seconds", "86400"),
    (r"weeks?", "seconds", "604800"),
    (r"months?", "months", "1"),
    (r"years?", "months", "12"),
    (r"kg|kilo(?:gram)?s?", "grams", "1000"),
    (r"g|grams?", "grams", "1"),
    (r"lbs?", "ounces", "16"),
    (r"oz|ounces?", "ounces", "1"),
    (r"km|kilomet(?:er|re)s?", "metres", "1000"),
    (r"met(?:er|re)s?", "metres", "1"),
    (r"cm|centimet(?:er|re)s?", "metres", "0.01"),
    (r"mm|millimet(?:er|re)s?", "metres", "0.001"),
    (r"miles?", "inches", "63360"),
    (r"ft|feet|foot", "inches", "12"),
    (r"inch(?:es)?", "inches", "1"),
    (r"l|lit(?:er|re)s?", "litres", "1"),
    (r"ml|millilit(?:er|re)s?", "litres", "0.001"),
    (r"mb|megabytes?", "megabytes", "1"),
    (r"gb|gigabytes?", "megabytes", "1000"),
    (r"tb|terabytes?", "megabytes", "1000000"),
    (r"° ?c|degrees c(?:elsius)?", "celsius", "1"),
    (r"° ?f|degrees f(?:ahrenheit)?", "fahrenheit", "1"),
)
_UNIT = "|".join(written for written, _, _ in _UNITS)
_DIGITS = r"\d{1,3}(?:,\d{3}){1,9}(?:\.\d{1,30})?|\d{1,30}(?:[.,]\d{1,30})?"
_WORDS = rf"(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_SMALL[1:10])}))?\b|(?:{'|'.join(_SMALL)})\b"
_NUMBER = rf"(?:{_DIGITS}|{_WORDS})(?: (?:{'|'.join(_SCALES)})\b){{0,2}}"
_MONTH = rf"(?:{'|'.join(MONTHS)}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?"
_DAY = r"[0-3]?\d(?!\d)(?:st|nd|rd|th)?"
_CURRENCY = r"[$€£]|usd|eur|gbp"
_FIGURE = re.compile(
    r"(?<![\w.])(?:"
    r"(?P<address>[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|(?:https?://)?(?:[\w-]{1,63}\.){1,5}(?:com|org|net|gov|io|example)\b)"
    r"|(?P<iso>\d{4}-[01]\d-[0-3]\d)t?"
    rf"|(?P<date>{_MONTH} {_DAY}\b|{_DAY} (?:of )?(?!may (?:be|not|have|also|take|apply)\b){_MONTH})"
    r"|(?P<time>\d\d?(?:[:.]\d\d)? ?[ap]\.?m\b|\d\d?:\d\d(?::\d\d)?z?|noon\b|midday\b|midnight\b)"
    rf"|(?P<weekday>{'|'.join(_WEEKDAYS)})"
    r"|(?P<code>[a-z]{1,8}-?\d{2}[a-z\d]*\b|\d+[a-z]+\d[a-z\d]*\b)"
    rf"|(?:(?P<currency>{_CURRENCY}) ?)?"
    rf"(?:(?P<low>{_NUMBER})(?:(?<!ty) ?- ?| to | or | and )(?:{_CURRENCY})?)?"
    rf"(?P<number>{_NUMBER})(?!\d*(?<=0)'?s\b)(?:[ -]?(?:full |calendar |more |whole )?(?P<unit>{_UNIT})(?![a-z]))?"
    r"(?=(?:(?: per | an? | each | every | ?/ ?)(?P<per>hour|day|night|week|month|year|item|order|person)\b)?)"
    r")"
)
_SPELLED_OUT = (
    (re.compile(r"\b(?:a|an)(?: full| whole)? (?=(?:hour|day|week|month|year)\b)"), "one "),
    (re.compile(r"\ba fortnight\b"), "two weeks"),
    (re.compile(r"\ba (?=hundred|thousand|million)"), "one "),
    (re.compile(r"\bhalf one (?=hour|day|year)"), "0.5 "),
    (re.compile(r"(?<=[a-z])(?=\$)|(?<=\d{4}-\d\d-\d\d)t(?=\d)"), " "),
)
_RATE = re.compile(
    r"(\d|dollars|euros|pounds|hours|days|weeks|times|once|twice) an? (?=(?:hour|day|week|month|year)\b)"
)
_MONTHS_IN_SECONDS: dict[object, int] = {30 * months * 86400: months for months in (1, 2, 3, 6)}
_SPAN_OF_DAYS = re.compile(
    r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*(?: to | through | ?- ?)(mon|tue|wed|thu|fri|sat|sun)"
)
_FULL_DATE = re.compile(rf"({'|'.join(MONTHS)}) (\d\d?), (\d{{4}})")
_MOST_TERMS = 40


@dataclass(frozen=True, slots=True)
class Figure:
    value: Decimal | str
    measure: str | None
    """None for a bare number."""
    written: str = field(compare=False)
    number: Decimal | None = field(default=None, compare=False)
    """As it was written, before its unit was converted."""
    per: str | None = field(default=None, compare=False)

    @property
    def is_quantity(self) -> bool:
        """Whether it is an amount with a unit or a moment, and not a bare number or an identifier."""
        return self.measure not in (None, "code", "email", "site")

    @property
    def is_identifier(self) -> bool:
        """Whether it could be an order number or the like."""
        return self.measure == "code" or (self.measure is None and self.written.isdigit() and len(self.written) > 2)

    @property
    def is_year(self) -> bool:
        return self.measure is None and self.number is not None and 1900 < self.number < 2100

    def agrees_with(self, other: "Figure") -> bool:
        if self.per and other.per and self.per != other.per:
            return False
        if self.measure is None or other.measure is None:
            return self.number is not None and self.number == other.number
        if {self.measure, other.measure} == {"business days", "seconds"}:
            # Leaving out "business" is loose, not wrong. Adding it to plain days is a different promise.
            return other.measure == "business days" and self.number == other.number and "day" in self.written
        return self._canonical() == other._canonical()

    def _canonical(self) -> tuple[object, str | None]:
        months = _MONTHS_IN_SECONDS.get(self.value) if self.measure == "seconds" else None
        return (months, "months") if months else (self.value, self.measure)


@lru_cache(maxsize=16384)
def figures(text: str, stated: bool = True) -> tuple[Figure, ...]:
    """The figures of a text. With `stated` off it is read generously, as a source that others may draw on."""
    found = [figure for match in _FIGURE.finditer(_plain(text)) for figure in _read(match)]
    if stated:
        return tuple(figure for figure in found if figure.measure or not figure.written[0].isalpha())
    parts = [part for figure in found if figure.measure == "code" for part in re.findall(r"\d+", figure.written)]
    numbers = [Figure(Decimal(part), None, part, Decimal(part)) for part in parts]
    return (*found, *numbers, *(Figure(day, "weekday", day) for day in _implied_weekdays(normalise(text))))


def _implied_weekdays(text: str) -> Iterator[str]:
    spelled_out = re.sub(r"weekdays?|business days?", "mon-fri", re.sub(r"weekends?", "sat-sun", text))
    starts = [day[:3] for day in _WEEKDAYS]
    for first, last in _SPAN_OF_DAYS.findall(spelled_out):
        yield from _WEEKDAYS[starts.index(first) : starts.index(last) + 1]
    for month, day, year in _FULL_DATE.findall(text):
        with suppress(ValueError):
            yield _WEEKDAYS[date(int(year), MONTHS.index(month) + 1, int(day)).weekday()]


def without_figures(text: str) -> str:
    return _FIGURE.sub(" ", _plain(text))


def _plain(text: str) -> str:
    plain = _RATE.sub(r"\1 per ", normalise(text))
    for pattern, replacement in _SPELLED_OUT:
        plain = pattern.sub(replacement, plain)
    return plain


def _read(match: re.Match[str]) -> Iterator[Figure]:
    written = match[0]
    if match["iso"]:
        year, month, day = map(Decimal, match["iso"].split("-"))
        yield Figure(f"{month}-{day}", "date", written, day)
        yield Figure(year, None, written, year)
    elif match["date"]:
        day = Decimal(re.sub(r"\D", "", written))
        index = next(index for index, name in enumerate(MONTHS, 1) if name[:3] in written)
        yield Figure(f"{index}-{day}", "date", capwords(written), day)
    elif match["time"]:
        yield _time(written)
    elif match["number"]:
        yield from (_amount(match, part) for part in (match["low"], match["number"]) if part)
    elif match["weekday"]:
        yield Figure(written, "weekday", capwords(written))
    else:
        kind = "code" if match["code"] else "email" if "@" in written else "site"
        yield Figure(re.sub(r"^https?://|www\.|-", "", written), kind, written.upper() if match["code"] else written)


def _time(written: str) -> Figure:
    hour, minute, *_ = [*map(int, re.findall(r"\d+", written)), 0, 0]
    if written in ("noon", "midday"):
        hour = 12
    elif half := re.search(r"([ap])\.?m", written):
        hour = hour % 12 + 12 * (half[1] == "p")
    return Figure(f"{hour % 24}:{minute}", "time", written, Decimal(hour % 12 or 12))


def _amount(match: re.Match[str], part: str) -> Figure:
    number, unit = _number(part), match["currency"] or match["unit"]
    if unit is None:
        return Figure(number, None, part, number)
    measure, size = next((measure, size) for spelling, measure, size in _UNITS if re.fullmatch(spelling, unit))
    written = f"{match[0]} per {match['per']}" if match["per"] else match[0]
    return Figure(number * Decimal(size), measure, written, number, match["per"])


def _number(written: str) -> Decimal:
    number = Decimal(0)
    for word in re.split("[- ]", written):
        if word in _SCALES:
            number *= _SCALES[word]
        elif word in _NUMBER_WORDS:
            number += _NUMBER_WORDS[word]
        else:
            number += Decimal(re.sub(r",(?=\d{3})", "", word).replace(",", "."))
    return number


def unbacked(text: str, known: Iterable[Figure]) -> list[Figure]:
    """The figures of the text that none of the known ones agrees with."""
    known = list(known)
    return [figure for figure in figures(text) if not any(map(figure.agrees_with, known))]


def is_derived(figure: Figure, known: Iterable[Figure]) -> bool:
    """Whether it is the sum or difference of two known amounts of its kind, or a multiple or percentage of one."""
    known = list(known)[:_MOST_TERMS]
    alike = [k.value for k in known if k.measure == figure.measure and isinstance(k.value, Decimal)]
    counts = [k.number for k in known if k.measure is None and k.number]
    shares = [k.number / 100 for k in known if k.measure == "percent" and k.number]
    factors = [*counts, *shares, *(1 - share for share in shares)]
    results = {result for a, b in combinations(alike, 2) for result in (a + b, abs(a - b))}
    return figure.measure is not None and figure.value in results | {a * factor for a in alike for factor in factors}
