"""A reopen, on the ticket itself or as a new ticket from the same customer about the same need."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import lru_cache

from judge.core.text import normalise
from judge.ship.settings import ShipSettings
from judge.ship.ticket import FLAG_DAYS, Handling, Ticket
from judge.ship.usefulness import is_only_thanks

_SHARED_WORDS = 0.5
# A customer id such as "guest" is on thousands of tickets.
_MOST_FOLLOWERS = 50
_COMMON = frozenset(
    "the and but for not you your our can could would will was were has have had how what when where why who which "  # noqa: SIM905
    "this that these with from about does did are any still again just please hello thanks thank there here been its "
    "get got want need like know tell help dear regards yet now".split()
)


def link_follow_ups(tickets: Sequence[Ticket], settings: ShipSettings) -> dict[str, str]:
    """Marks each ticket that a new one reopens. Returns the new ticket's id by the old one's."""
    by_customer: dict[str, list[tuple[datetime, Ticket]]] = defaultdict(list)
    for ticket in tickets:
        if ticket.customer and ticket.opened_at:
            by_customer[ticket.customer.casefold()].append((ticket.opened_at, ticket))
    links = {}
    for own in by_customer.values():
        own.sort(key=lambda entry: entry[0])
        for _, ticket in own if len(own) > 1 else ():
            for handling in ticket.handlings:
                if found := _follow_up(ticket, handling, own, settings):
                    handling.reopened_at, links[ticket.id] = found[0], found[1].id
                    if handling.closed_at is None:
                        handling.reopened_within_7d = True
    return links


def _follow_up(
    ticket: Ticket, handling: Handling, own: list[tuple[datetime, Ticket]], settings: ShipSettings
) -> tuple[datetime, Ticket] | None:
    closed_at, days = handling.closed_at, settings.reopen_days_for(ticket.tags)
    if closed_at is None and handling.closed:
        # The close has no date, but it can't have come before the ticket did.
        closed_at, days = ticket.opened_at, min(days, FLAG_DAYS)
    if closed_at is None:
        return None
    search = bisect_left if handling.closed_at else bisect_right
    start, window = search(own, closed_at, key=lambda entry: entry[0]), timedelta(days)
    for opened_at, later in own[start : start + _MOST_FOLLOWERS]:
        if opened_at - closed_at > window or (handling.reopened_at and handling.reopened_at <= opened_at):
            break
        if later is not ticket and is_same_need(ticket, later):
            return opened_at, later
    return None


def is_same_need(earlier: Ticket, later: Ticket) -> bool:
    (words, numbers), (later_words, later_numbers) = _terms(earlier.message), _terms(later.message)
    if later.message and is_only_thanks(later.message):
        return False
    if earlier.id.casefold() in later_numbers:
        return True
    if numbers and later_numbers and not numbers & later_numbers:
        return False
    if earlier.need and earlier.need.casefold() == later.need.casefold():
        return True
    if numbers & later_numbers and not (earlier.need and later.need):
        return True
    fewer = min(len(words), len(later_words))
    return fewer > 0 and len(words & later_words) >= max(min(2, fewer), _SHARED_WORDS * fewer)


@lru_cache(maxsize=1024)
def _terms(message: str) -> tuple[frozenset[str], frozenset[str]]:
    """The stems of its telling words, and its references, such as order numbers."""
    tokens = re.findall(r"\w+(?:-\w+)*", normalise(message))
    references = frozenset(token for token in tokens if sum(map(str.isdigit, token)) >= 3)
    words = (token for token in tokens if token.isalpha() and len(token) > 2 and token not in _COMMON)
    return frozenset(word.removesuffix("s")[:5] for word in words), references
