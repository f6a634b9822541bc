"""Columns of dates and timestamps."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, tzinfo
from typing import Any

from judge.core.errors import InputError
from judge.formats.tables.cells import means_no_value
from judge.formats.tables.conventions import Readings, pick, settle
from judge.formats.tables.date_spellings import DATE_ORDERS, moment_readings, parse_zone
from judge.formats.tables.table import Setting, Table, cell_text, quoted

_PLAINLY = "year first, as in 2026-12-31"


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
    moment = _moment(cell, order.choice(*DATE_ORDERS) if order else None, order)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _moments(table: Table, column: str, order: Setting | None, related: Iterable[str]) -> list[datetime | None]:
    chosen = (order and order.choice(*DATE_ORDERS)) or settle(table, column, related, _readings)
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
