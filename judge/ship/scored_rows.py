"""One scored row a ticket."""

import math
from datetime import timedelta
from typing import Any

from judge.formats.tables import Row, Table
from judge.formats.tables.table import cell_text, quoted
from judge.ship.cells import Cells, Particulars, parse_retrieved
from judge.ship.columns import OUTCOMES, SCORED
from judge.ship.ticket import NEVER, Handling, Side, Ticket, TicketReply
from judge.ship.usefulness import is_useful

_MARKS = {*SCORED["agent"].values(), *SCORED["human"].values()} - {"human_reply"}


def is_scored(table: Table) -> bool:
    return bool(_MARKS & table.columns.keys())


def read_scored(cells: Cells) -> list[Ticket]:
    table = cells.table
    table.require("ticket_id")
    cells.require_distinct((row.text("ticket_id"), row.place) for row in table.rows)
    has_agent = any(column in table.columns for column in SCORED["agent"].values())
    # In a table of the human team alone, the plain outcome columns are theirs.
    human_prefix = "human_" if has_agent or any(f"human_{name}" in table.columns for name in OUTCOMES) else ""
    agent, human = _SideColumns(cells, "agent", ""), _SideColumns(cells, "human", human_prefix)
    particulars, opened, inferred = Particulars(cells), cells.times("created_at"), cells.parsed("basis", _is_inferred)
    message, tickets = cells.column("message"), []
    for number, row in enumerate(table.rows):
        ticket = Ticket(row.text("ticket_id"), row.place, row.text(message), opened_at=opened[number])
        particulars.fill(ticket, [number])
        ticket.human = human.handling(number, row, ticket.message)
        if has_agent:
            ticket.agent = agent.handling(number, row, ticket.message)
            ticket.agent.is_inferred = bool(inferred[number])
            if ticket.agent.escalated and ticket.agent.useful_after_s == NEVER:
                # After a handoff, the customer waits for the team.
                ticket.agent.useful_after_s = ticket.human.useful_after_s or NEVER
            for reply in ticket.agent.replies:
                reply.retrieved = cells.cell(row, "retrieved", parse_retrieved)
        tickets.append(ticket)
    cells.finish()
    return tickets


def _is_inferred(cell: Any) -> bool:
    if (word := cell_text(cell).lower()) not in ("confirmed", "inferred"):
        raise ValueError(f"is {quoted(cell)}. Write confirmed or inferred")
    return word == "inferred"


class _SideColumns:
    def __init__(self, cells: Cells, side: Side, prefix: str) -> None:
        self._cells, self._side, self._prefix, names = cells, side, prefix, SCORED[side]
        self._reply = cells.column(names["reply"])
        self._latency = cells.numbers(names["latency"], 0, math.inf, "A wait can't be negative.")
        self._quality = cells.numbers(
            names["quality"], 1, 5, "A score is from 1 to 5. Leave it blank if there is none."
        )
        self._closed = cells.flags(names["closed"])
        self._times = {name: cells.times(prefix + name) for name in OUTCOMES if name.endswith("_at")}
        self._flags = {name: cells.flags(prefix + name) for name in OUTCOMES if name not in self._times}
        self._shows = {name for name in OUTCOMES if cells.column(prefix + name)}

    def handling(self, number: int, row: Row, message: str) -> Handling:
        reply, quality = self._labelled(number, row, message), self._quality[number]
        closed_at, reopened_at = self._times["closed_at"][number], self._times["reopened_at"][number]
        # A date with no time is its midnight, so a reopen on the day of the close can seem to come first.
        if closed_at and reopened_at and closed_at - reopened_at >= timedelta(1):
            self._cells.complain(row, f"{self._prefix}reopened_at", "That is before the close. Give the first close.")
        closed = self._closed[number]
        if self._side == "human" and closed is None and "closed_at" in self._shows:
            closed = closed_at is not None
        return Handling(
            replies=[reply] if reply.text or reply.labelled_by else [],
            answer=reply if reply.text else None,
            useful_after_s=self._useful_after(reply.text, self._latency[number]),
            closed=closed,
            escalated=self._escalated(number, closed),
            closed_at=closed_at,
            reopened_at=reopened_at,
            shows_reopens="reopened_at" in self._shows,
            reopened_within_7d=self._flags["reopened_within_7d"][number],
            quality=quality,
            scored_by=None if quality is None else "file",
        )

    def _labelled(self, number: int, row: Row, message: str) -> TicketReply:
        both, wrong, hedged = (self._flags[name][number] for name in ("wrong_and_confident", "wrong", "hedged"))
        if both and (wrong is False or hedged):
            self._cells.complain(row, f"{self._prefix}wrong_and_confident", "But the row also says right or hedged.")
        reply = TicketReply(row.text(self._reply), message, wrong=wrong, hedged=hedged, wrong_and_confident=both)
        if both is not None or wrong is not None:
            reply.labelled_by = "file"
        if both and "wrong" in self._shows:
            reply.wrong = True
        return reply

    def _useful_after(self, text: str, latency_ms: float | None) -> float | None:
        if self._side == "human" and latency_ms is None:
            return None
        if self._reply and not is_useful(text, self._cells.settings.holding_replies):
            return NEVER
        return None if latency_ms is None else latency_ms / 1000

    def _escalated(self, number: int, closed: bool | None) -> bool | None:
        escalated = self._flags["escalated"][number]
        if escalated is not None or closed is None:
            return escalated
        if "escalated" in self._shows:
            return None if closed else True
        return not closed if self._side == "agent" else None
