"""Tickets as the table of live observations that a benchmark imports."""

from judge.core.display import counted
from judge.core.errors import InputError, Place, Problem
from judge.formats.tables import Row, Table
from judge.ship.export import Export
from judge.ship.ticket import NEVER, Handling, Side, Ticket


def observation_tables(export: Export, side: Side, system: str) -> list[Table]:
    """Tickets whose reopens can't be seen get a table with no `reopened_at`, which makes their resolution inferred."""
    if export.likely_agent:
        raise InputError([*map(Problem, export.notes), Problem("Nothing was imported, as it would rest on a guess.")])
    handled = [(ticket, one) for ticket in export.tickets if (one := ticket.side(side))]
    ended = [(ticket, one) for ticket, one in handled if one.closed_at and one.useful_after_s is not None]
    if not ended:
        raise InputError([Problem(f"No ticket here was handled by {system} and closed."), *map(Problem, export.notes)])
    if left_out := len(handled) - len(ended):
        export.notes.append(f"Left out: {counted(left_out, 'ticket')} still open, or with messages missing.")
    rows = [Row(ticket.place, {"system": system, "phase": "live", **_cells(ticket, one)}) for ticket, one in ended]
    groups = ([row for row in rows if ("reopened_at" in row.cells) is is_followed] for is_followed in (True, False))
    return [
        Table(Place(own[0].place.file), {name: name for row in own for name in row.cells}, own, is_json=True)
        for own in groups
        if own
    ]


def _cells(ticket: Ticket, handling: Handling) -> dict[str, object]:
    assert handling.closed_at
    wait = handling.useful_after_s
    cells: dict[str, object] = {
        "case": ticket.id,
        "message": ticket.message,
        "reply": "\n\n".join(reply.text for reply in handling.replies),
        "handoff": handling.escalated,
        "outcome": "escalated" if handling.escalated else "resolved",
        "closed_at": handling.closed_at.isoformat(),
        "latency_ms": None if wait is None or wait == NEVER else round(wait * 1000),
        "evidence": list(ticket.evidence) or None,
        **{name: value for name, value in ticket.tags.items() if name in ("intent", "language", "channel")},
    }
    if handling.reopened_at:
        cells["reopened_at"] = max(handling.reopened_at, handling.closed_at).isoformat()
    elif handling.shows_reopens and not handling.may_hide_reopen:
        cells["reopened_at"] = None
    return cells
