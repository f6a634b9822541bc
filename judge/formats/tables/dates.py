"""Columns of dates and timestamps, in the ways that people and programs spell them."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from judge.core.errors import InputError
from judge.formats.tables.cells import Readings, means_no_value, pick, settle
from judge.formats.tables.table import Setting, Table, cell_text, quoted

_DATE_ORDERS = ("dmy", "mdy")
_LONGEST_DATE = 100

# English, German, French, Spanish, Portuguese, Italian and Dutch, without accents.
_MONTH_NAMES = (
    "january januar janvier enero janeiro gennaio januari",
    "february februar fevrier febrero fevereiro febbraio februari",
    "march marz mars marzo marco maart mrz mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august aout agosto augustus",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dezembro dicembre",
)
# CST, IST and BST are missing on purpose: each stands for several zones.
_ZONES_BY_HOUR = {
    -8: "pst",
    -7: "pdt mst",
    -6: "mdt",
    -5: "est cdt",
    -4: "edt",
    0: "z ut utc gmt wet",
    1: "cet west",
    2: "cest eet",
    3: "eest msk",
    8: "sgt hkt",
    9: "jst kst",
    10: "aest",
    11: "aedt",
}
_ZONE_HOURS = {name: hours for hours, names in _ZONES_BY_HOUR.items() for name in names.split()}

_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d([.,]\d+)?)?(Z|[-+]\d\d(:?\d\d)?)?)?|\d{8}T\d{4,6}Z?")
_NUMBER = re.compile(r"[0-9]+([.,][0-9]+)?")
_CLOCK = re.compile(
    r"(?:(?<=\d)t|,? (?:at |um |- )?)(?P<hour>\d\d?)"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?|(?= ?[ap]\.?m\b))"
    r"(?: ?(?P<half>[ap])\.? ?m\b\.?| uhr)? ?(?P<zone>.*?)(?: (?P<year>\d{4}))?(?: \(.*\))?$",
    re.IGNORECASE,
)
_OFFSET = re.compile(r"(?:utc|gmt)? ?([-+])(\d\d?)(?::?([0-5]\d))?(?: [a-z]{3,4})?", re.IGNORECASE)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_FILLER = re.compile(r"(?<=\d)(st|nd|rd|th|er)\b|\b(of|de)\b|[-/., 年月日]")

_PLAINLY = "year first, as in 2026-12-31"


def moment_readings(text: str) -> dict[str, datetime]:
    """What the text means with the day first (dmy) and with the month first (mdy). A zone is set only if written."""
    if len(text) > _LONGEST_DATE:
        return {}
    try:
        if _ISO.fullmatch(text):
            return dict.fromkeys(_DATE_ORDERS, datetime.fromisoformat(text))
        if _NUMBER.fullmatch(text):
            return dict.fromkeys(_DATE_ORDERS, _from_number(text))
        return _spelled(" ".join(text.split()))
    except ValueError:
        return {}


def parse_zone(text: str) -> tzinfo:
    """An abbreviation, an offset or a name such as Europe/Berlin. Raises ValueError for anything else."""
    if text.lower() in _ZONE_HOURS:
        return timezone(timedelta(hours=_ZONE_HOURS[text.lower()]))
    if match := _OFFSET.fullmatch(text):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(-offset if match[1] == "-" else offset)
    try:
        return ZoneInfo(text)
    except (KeyError, OSError) as error:
        raise ValueError(text) from error


def _from_number(text: str) -> datetime:
    """20261231, a spreadsheet's count of days, or Unix time. Only ranges that mean a recent year are taken."""
    value = float(text.replace(",", "."))
    if len(text) == 8 and text.isdigit():
        return datetime.fromisoformat(text)
    if 30_000 <= value < 70_000:
        return datetime.fromisoformat("1899-12-30") + timedelta(seconds=round(value * 86_400))
    for per_second in (1, 10**3, 10**6, 10**9):
        if 5e8 <= value / per_second < 5e9:
            return datetime.fromtimestamp(value / per_second, UTC)
    raise ValueError(text)


def _spelled(text: str) -> dict[str, datetime]:
    clock = time()
    if match := _CLOCK.search(text):
        clock, text = _time(match), f"{text[: match.start()]} {match['year'] or ''}"
    return {order: datetime.combine(day, clock) for order, day in _dates(text).items()}


@lru_cache(maxsize=4096)
def _dates(text: str) -> dict[str, date]:
    letters = "".join(part for part in unicodedata.normalize("NFKD", text.lower()) if not unicodedata.combining(part))
    readings = {}
    for order, (year, month, day) in _days(_FILLER.sub(" ", _WEEKDAY.sub("", letters)).split()).items():
        with suppress(ValueError, OverflowError):
            readings[order] = date(_year(year), int(month), int(day))
    return readings


def _days(parts: list[str]) -> dict[str, tuple[str, str, str]]:
    """Year, month and day under each order."""
    first, second, third = parts
    if len(first) == 4 and first.isdigit():
        return dict.fromkeys(_DATE_ORDERS, (first, second if second.isdigit() else _month(second), third))
    if not first.isdigit():
        return dict.fromkeys(_DATE_ORDERS, (third, _month(first), second))
    if not second.isdigit():
        return dict.fromkeys(_DATE_ORDERS, (third, _month(second), first))
    return {"dmy": (third, second, first), "mdy": (third, first, second)}


def _month(word: str) -> str:
    (month,) = (
        number
        for number, names in enumerate(_MONTH_NAMES, start=1)
        if len(word) >= 3 and any(name.startswith(word) for name in names.split())
    )
    return str(month)


def _year(digits: str) -> int:
    if len(digits) not in (2, 4):
        raise ValueError(digits)
    year = int(digits)
    return year if len(digits) == 4 else year + (2000 if year < 69 else 1900)


def _time(match: re.Match[str]) -> time:
    hour = int(match["hour"])
    if half := match["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(match[0])
        hour = hour % 12 + (12 if half.lower() == "p" else 0)
    microsecond = int((match["fraction"] or "").ljust(6, "0")[:6])
    zone = parse_zone(match["zone"]) if match["zone"] else None
    return time(hour, int(match["minute"] or 0), int(match["second"] or 0), microsecond, zone)


def timestamps(
    table: Table,
    column: str,
    order: Setting | None = None,
    zone: Setting | None = None,
    *,
    related: Iterable[str] = (),
) -> list[datetime | None]:
    """Each with a time zone: its own, else `zone` (a name or an offset), else UTC. A date alone is its midnight.

    `order` is dmy or mdy. Without it the column's own cells decide, then those of the `related` columns.
    """
    local = _zone(zone)
    moments = _moments(table, column, order, related)
    return [moment.replace(tzinfo=local) if moment and not moment.tzinfo else moment for moment in moments]


def dates(table: Table, column: str, order: Setting | None = None, *, related: Iterable[str] = ()) -> list[date | None]:
    """The day that each cell names, whatever its time and zone."""
    return [moment.date() if moment else None for moment in _moments(table, column, order, related)]


def parse_date(cell: Any, order: Setting | None = None) -> date:
    return parse_moment(cell, order).date()


def parse_moment(cell: Any, order: Setting | None = None) -> datetime:
    """In UTC, unless it names a zone. Raises ValueError."""
    moment = _moment(cell, order.choice(*_DATE_ORDERS) if order else None, order)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _moments(table: Table, column: str, order: Setting | None, related: Iterable[str]) -> list[datetime | None]:
    chosen = (order and order.choice(*_DATE_ORDERS)) or settle(table, column, related, _readings)
    return table.parse(column, lambda cell: None if means_no_value(cell) else _moment(cell, chosen, order))


def _moment(cell: Any, chosen: str | None, order: Setting | None) -> datetime:
    readings = _readings(cell)
    if not readings:
        raise ValueError(
            f"is {quoted(cell)}, which is not a date that can be read. Write it as 2026-12-31, or with a time and "
            "an offset as 2026-12-31 14:30 +01:00"
        )
    # Wherever dates are written with dots, the day comes first.
    dotted = len(readings) > 1 and "." in cell_text(cell)[:3]
    return pick(cell, readings, chosen or ("dmy" if dotted else None), order, _PLAINLY)


def _readings(cell: Any) -> Readings[datetime]:
    return moment_readings(cell_text(cell))


def _zone(zone: Setting | None) -> tzinfo:
    if zone is None or zone.value is None:
        return UTC
    try:
        return parse_zone(zone.value)
    except ValueError:
        raise InputError(
            f"{zone.name} is {quoted(zone.value)}, which is not a known time zone. "
            "Write a name such as Europe/Berlin, or an offset such as +01:00."
        ) from None
