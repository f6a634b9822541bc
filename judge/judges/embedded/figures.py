"""Numbers, prices, dates, times and codes, read so that they can be compared exactly. Models blur them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

# Names are in English, German, Spanish and French. In another language a figure is a bare number, which fits any unit.
_MONTHS = (
    "january|januar|enero|janvier|jan", "february|februar|febrero|février|feb", "march|märz|marzo|mars|mar",
    "april|abril|avril|apr", "mayo|may|mai", "june|junio|juni|juin|jun", "july|julio|juli|juillet|jul",
    "august|agosto|août|aug", "september|septiembre|septembre|sept|sep", "october|oktober|octubre|octobre|oct",
    "november|noviembre|novembre|nov", "december|dezember|diciembre|décembre|dec",
)  # fmt: skip
_COUNTING = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen",
    "null einem zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn fünfzehn",
    "cero uno dos tres cuatro cinco seis siete ocho nueve diez - doce trece catorce quince",
    "zéro une deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze",
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_NUMBER_WORDS = {word: n for words in _COUNTING for n, word in enumerate(words.split()) if word != "-"}
_NUMBER_WORDS |= {word: 20 + 10 * n for n, word in enumerate(_TENS)}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "millionen": 10**6, "millones": 10**6}

MINUTES_A_YEAR = 518400
# How each unit is written, what it measures, and its size in that measure.
_UNITS = (
    (r"\$|usd|dollars?|dólares", "dollars", "1"), (r"€|euros?|eur", "euros", "1"), (r"£|gbp", "pounds", "1"),
    (r"%|per ?cent|prozent|por ciento", "percent", "1"), (r"minut(?:e[sn]?|os?)|mins?", "minutes", "1"),
    (r"hours?|hrs?|stunden?|horas?|heures?", "minutes", "60"),
    (r"days?|(?:werk|arbeits)?tag(?:en?)?|días?|jours?", "minutes", "1440"),
    (r"weeks?|wochen?|semanas?|semaines?", "minutes", "10080"),
    (r"months?|monat(?:en?)?|mes(?:es)?|mois", "minutes", "43200"),
    (r"years?|jahr(?:en?)?|años?|ans", "minutes", str(MINUTES_A_YEAR)), (r"kg|kilo(?:gram)?s?", "grams", "1000"),
    (r"g|grams?", "grams", "1"), (r"lbs?", "ounces", "16"), (r"oz|ounces?", "ounces", "1"),
    (r"km|kilomet(?:er|re)s?", "metres", "1000"), (r"met(?:er|re)s?", "metres", "1"),
    (r"cm|centimet(?:er|re)s?", "metres", "0.01"), (r"mm|millimet(?:er|re)s?", "metres", "0.001"),
    (r"miles?", "inches", "63360"), (r"ft|feet|foot", "inches", "12"), (r"inch(?:es)?", "inches", "1"),
    (r"l|lit(?:er|re)s?", "litres", "1"), (r"ml|millilit(?:er|re)s?", "litres", "0.001"),
    (r"mb|megabytes?", "megabytes", "1"), (r"gb|gigabytes?", "megabytes", "1000"),
    (r"tb|terabytes?", "megabytes", "1000000"), (r"° ?c|degrees c(?:elsius)?", "celsius", "1"),
    (r"° ?f|degrees f(?:ahrenheit)?", "fahrenheit", "1"),
)  # fmt: skip
MONEY = ("dollars", "euros", "pounds")
_UNIT = "|".join(written for written, _, _ in _UNITS)
_DIGITS = (
    r"\d{1,3}(?:[,.]\d{3}){1,9}(?!\d)(?:[.,]\d{1,30})?|\d{1,3}(?: \d{3}){1,9}(?!\d)(?:,\d\d)?|\d{1,30}(?:[.,]\d{1,30})?"
)
_WORDS = rf"(?<![a-z]-)(?:(?:{'|'.join(_TENS)})[- ])?(?:{'|'.join(_NUMBER_WORDS)})\b"
_NUMBER = rf"(?:{_DIGITS}|{_WORDS})(?: (?:{'|'.join(_SCALES)})\b){{0,2}}"
_MONTH = rf"(?:{'|'.join(_MONTHS)})\b"
_DAY = r"[0-3]?\d(?!\d)(?:st|nd|rd|th|er)?"
_CURRENCY = r"[$€£]|usd|eur|gbp"
_FIGURE = re.compile(
    r"(?<![a-zà-ÿ\d])(?:"
    r"(?P<address>[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+)"
    r"|(?P<iso>\d{4}-[01]\d-[0-3]\d)(?:t(?=\d)(?P<clock>\d\d:\d\d)[\d:.]*z?)?"
    r"|(?P<digits>[0-3]?\d[./][0-3]?\d[./](?:\d{4}|\d\d)\b)"
    rf"|(?P<date>{_MONTH}\.? {_DAY}\b|{_DAY}\.? (?:of |de )?(?!may (?:be|not|have|also|take|apply)\b){_MONTH})"
    r"|(?P<time>\d\d?(?:[:.]\d\d){0,2} ?(?:[ap]\.?m\b|uhr\b)|\d\d?[:h]\d\d(?::\d\d)?z?|noon\b|midnight\b)"
    r"|(?P<code>(?:[a-z]{1,12}\d|(?-i:[A-Z]{1,8})-\d\d|\d+[a-z]+\d)[a-z\d]{0,60}|(?-i:\d+[A-Z]{4,})\b)"
    rf"|(?:(?P<currency>{_CURRENCY}) ?)?"
    rf"(?:(?P<low>{_NUMBER})(?:(?<!ty) ?- ?| (?:to|bis|a|à) )(?:{_CURRENCY})?)?"
    rf"(?P<number>{_NUMBER}|an?(?= (?:week|month|year)\b))"
    r"(?!\d|(?<=0)'?s\b)"
    rf"(?:[ -]?(?:(?:full|calendar|more|business|working) )?(?P<unit>{_UNIT})(?![a-zà-ÿ]))?"
    r")",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Figure:
    readings: frozenset[Decimal | str]
    """What it may mean, in its measure: 1.200 and 3/4/25 each have two readings."""
    measure: str | None
    """None for a bare number, and "part" for one that was cut out of a code, a date or a time."""
    written: str
    span: tuple[int, int]
    number: Decimal | None = None
    """As it was written, before its unit was converted."""

    @property
    def kind(self) -> str:
        return self.measure if self.measure in ("date", "time", "code") else "amount"

    @property
    def is_year(self) -> bool:
        return self.measure is None and self.written.isdigit() and 1000 < int(self.written) < 2100

    @property
    def is_identifier(self) -> bool:
        """Whether it could be an order number or the like."""
        is_long = not self.measure and self.written.isdigit() and len(self.written) > 3
        return self.measure == "code" or (is_long and not (self.is_year and int(self.written) > 1900))

    @property
    def is_definite(self) -> bool:
        """Not "one of" or the "a year" of a rate, which are only manners of speaking."""
        return not self.written[0].isalpha() or (self.measure is not None and self.number != 1)

    @property
    def has_cents(self) -> bool:
        """Such an amount is hardly ever another's by chance."""
        return self.number is not None and self.number != int(self.number)

    def could_replace(self, other: "Figure") -> bool:
        """Whether it is the other with its number, or its unit, changed."""
        is_alike = (self.measure in MONEY) == (other.measure in MONEY) and self.kind == other.kind
        return self.measure == other.measure or (is_alike and self.number == other.number)

    def agrees_with(self, other: "Figure") -> bool:
        if self.measure == other.measure:
            return bool(self.readings & other.readings)
        bare, rest = (self, other) if self.measure is None else (other, self)
        return bare.measure is None and rest.number in bare.readings


@lru_cache(maxsize=16384)
def figures(text: str) -> tuple[Figure, ...]:
    """What the text states."""
    return tuple(figure for figure in _all_figures(text) if figure.is_definite)


@lru_cache(maxsize=16384)
def figures_offered(text: str) -> tuple[Figure, ...]:
    """What others may draw from the text: also its number words, and the numbers inside its codes and dates."""
    found = list(_all_figures(text))
    whole = [figure for figure in found if figure.kind != "amount" or re.search(r"\d \d", figure.written)]
    parts = [(digits, figure.span) for figure in whole for digits in re.findall(r"\d{1,30}", figure.written)]
    return (*found, *(Figure(frozenset([Decimal(d)]), "part", d, span, Decimal(d)) for d, span in parts))


def _all_figures(text: str) -> Iterator[Figure]:
    for match in _FIGURE.finditer(text):
        written, span = match[0], match.span()
        numbers = [int(digits) for digits in re.findall(r"\d{1,30}", written)]
        if match["iso"]:
            yield Figure(frozenset([f"{numbers[1]}-{numbers[2]}"]), "date", match["iso"], span)
            yield Figure(frozenset([Decimal(numbers[0])]), None, written[:4], span, Decimal(numbers[0]))
            if match["clock"]:
                yield _time(match["clock"], span)
        elif match["digits"]:
            yield Figure(frozenset([f"{numbers[0]}-{numbers[1]}", f"{numbers[1]}-{numbers[0]}"]), "date", written, span)
        elif match["date"]:
            month = next(n for n, names in enumerate(_MONTHS, 1) if re.search(rf"\b(?:{names})\b", written, re.I))
            yield Figure(frozenset([f"{month}-{numbers[0]}"]), "date", written, span, Decimal(numbers[0]))
        elif match["time"]:
            yield _time(written, span)
        elif match["number"]:
            yield from (_amount(match, part) for part in (match["low"], match["number"]) if part)
        else:
            yield Figure(frozenset([written.lower().replace("-", "")]), "code", written, span)


def _time(written: str, span: tuple[int, int]) -> Figure:
    hour, minute, *_ = [*map(int, re.findall(r"\d+", written)), 12 * (written.lower() == "noon"), 0]
    if half := re.search(r"([ap])\.?m", written.lower()):
        hours = [hour % 12 + 12 * (half[1] == "p")]
    else:
        hours = [hour, hour + 12] if re.match(r"[1-9]\D", written) else [hour]
    on_the_hour = None if minute else Decimal(hour)
    return Figure(frozenset(f"{h % 24}:{minute}" for h in hours), "time", written, span, on_the_hour)


def _amount(match: re.Match[str], part: str) -> Figure:
    numbers, unit = _readings(part.casefold()), match["currency"] or match["unit"] or ""
    measure, size = next(((m, size) for spelling, m, size in _UNITS if re.fullmatch(spelling, unit, re.I)), (None, "1"))
    readings = frozenset(number * Decimal(size) for number in numbers)
    return Figure(readings, measure, match[0] if measure else part, match.span(), numbers[0])


def _readings(written: str) -> list[Decimal]:
    total, scale = Decimal(written in ("a", "an")), 1
    for word in re.findall(r"[^\W\d]+", written):
        total, scale = total + _NUMBER_WORDS.get(word, 0), scale * _SCALES.get(word, 1)
    groups = re.findall(r"\d+", written)
    if len(groups) < 2:
        return [(Decimal(groups[0]) if groups else total) * scale]
    whole, fraction = Decimal("".join(groups)) * scale, Decimal(f"{''.join(groups[:-1])}.{groups[-1]}") * scale
    if len(groups[-1]) != 3 or groups[0] == "0":
        return [fraction]
    return [fraction, whole] if "." in written and len(groups) == 2 else [whole]


def is_among(figure: Figure, others: Iterable[Figure]) -> bool:
    return any(map(figure.agrees_with, others))
