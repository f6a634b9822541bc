"""What a draft says of how the agent would have handled a ticket."""

import json

from judge.core.reply import Reply
from judge.core.subject import Evidence
from judge.ship.draft_store import Draft
from judge.ship.ticket import NEVER, Handling, Ticket, TicketReply
from judge.ship.usefulness import is_useful


def drafted_handling(ticket: Ticket, draft: Draft | None, holding_replies: tuple[str, ...]) -> Handling:
    """Nobody saw a draft, so it takes the close and any reopen from the team, and can only do worse than they did."""
    human = ticket.human or Handling()
    handling = Handling(closed_at=human.closed_at, is_draft=True)
    if draft is None:
        return handling
    exchange, reply = draft.exchange, draft.exchange.reply
    useful = bool(reply.cards or reply.requests) or is_useful(reply.text, holding_replies)
    if text := _as_read(reply):
        lookups = (action for action in reply.actions if action.result is not None)
        results = tuple(Evidence(action.name, _json(action.result)) for action in lookups)
        handling.answer = TicketReply(text, ticket.message, retrieved=reply.retrieved, lookups=results)
        handling.replies = [handling.answer]
    handling.escalated = True if reply.handoff else None if "handoff" in exchange.unreported else False
    handling.closed = useful and not human.escalated and human.closed
    handling.reopened_at, handling.shows_reopens = human.reopened_at, human.shows_reopens
    handling.reopened_within_7d = human.reopened_within_7d
    if useful:
        handling.useful_after_s = None if exchange.latency_ms is None else exchange.latency_ms / 1000
    else:
        handling.useful_after_s = human.useful_after_s if reply.handoff else NEVER
    return handling


def _as_read(reply: Reply) -> str:
    """Cards become text, as their shape alone would tell a judge that no person wrote them."""
    cards = ("; ".join(f"{key}: {value}" for key, value in card.items() if key != "type") for card in reply.cards)
    return "\n".join(filter(None, (reply.text.strip(), *cards)))


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
