"""Which tickets are scored, checked for correctness, or put in a sheet. Every sample is seeded."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from datetime import date, datetime, timedelta, tzinfo

from judge.ship.settings import GateName, ShipSettings, has_tag, tag_name
from judge.ship.ticket import SIDES, Sample, Ticket
from judge.stats.sampling import stratified_sample

_MOST_STRATA = 20


def week_of(ticket: Ticket, zone: tzinfo) -> date | None:
    """The Monday of its week."""
    moment = ticket.date
    day = moment and moment.astimezone(zone).date()
    return day and day - timedelta(day.weekday())


def strata_of(tickets: Sequence[Ticket], settings: ShipSettings) -> dict[str, Hashable]:
    """By the chosen tag, else by the one with most values that still leaves each a fair number of tickets."""
    values = Counter(name for name, _ in {tag for ticket in tickets for tag in ticket.tags.items()})
    fitting = max((name for name in sorted(values) if values[name] <= _MOST_STRATA), key=values.__getitem__, default="")
    tag = tag_name(settings.samples.stratify_by or fitting)
    return {ticket.id: ticket.tags.get(tag) for ticket in tickets}


def quality_sample(tickets: Sequence[Ticket], settings: ShipSettings) -> list[Ticket]:
    pools = _scorable(tickets)
    sample = [
        ticket for pool in pools for ticket in _draw(pool, settings.samples.quality, settings, is_stratified=True)
    ]
    return _topped_up(sample, [ticket for pool in pools for ticket in pool], settings, "quality", "quality_delta")


def correctness_sample(tickets: Sequence[Ticket], settings: ShipSettings, zone: tzinfo) -> list[Ticket]:
    """So many conversations of each week. Where the sides handled different tickets, so many of each side's."""
    pools: dict[Hashable, list[Ticket]] = defaultdict(list)
    for ticket in tickets:
        if ticket.message and any(one.answer for one in ticket.handlings):
            pools[week_of(ticket, zone), bool(ticket.agent and ticket.agent.answer)].append(ticket)
    size = settings.samples.correctness_per_week
    sample = [ticket for pool in pools.values() for ticket in _draw(pool, size, settings)]
    agents = [ticket for pool in pools.values() for ticket in pool if ticket.agent and ticket.agent.answer]
    return _topped_up(sample, agents, settings, "correctness", "wrong_confident")


def sheet_sample(tickets: Sequence[Ticket], size: int, settings: ShipSettings) -> list[Ticket]:
    """From the last seven days that have tickets, or as far back as it takes to find enough."""
    sample = []
    for pool in _scorable(tickets, needs_message=False):
        dates: list[datetime] = sorted((moment for ticket in pool if (moment := ticket.date)), reverse=True)
        start = min(dates[0] - timedelta(7), dates[size - 1]) if len(dates) >= size else None
        recent = [ticket for ticket in pool if start is None or (ticket.date and ticket.date >= start)]
        sample += _draw(recent, size, settings, is_stratified=True)
    return sample


def _scorable(tickets: Sequence[Ticket], needs_message: bool = True) -> list[list[Ticket]]:
    """The tickets that both sides answered. If there are none, each side's own."""
    asked = [ticket for ticket in tickets if ticket.message or not needs_message]
    pairs = [
        ticket for ticket in asked if ticket.agent and ticket.agent.answer and ticket.human and ticket.human.answer
    ]
    return [pairs] if pairs else [[t for t in asked if (one := t.side(side)) and one.answer] for side in SIDES]


def _draw(pool: Sequence[Ticket], size: int, settings: ShipSettings, is_stratified: bool = False) -> list[Ticket]:
    by_id = {ticket.id: ticket for ticket in pool}
    strata = strata_of(pool, settings) if is_stratified else dict.fromkeys(by_id)
    return [by_id[name] for name in stratified_sample(strata, size, settings.samples.seed)] if pool else []


def _topped_up(
    sample: list[Ticket], pool: Sequence[Ticket], settings: ShipSettings, kind: Sample, gate: GateName
) -> list[Ticket]:
    """With enough further tickets for each tag's own gate to have its minimum."""
    for tag, rules in settings.tags.items():
        if rules.gates.rule(gate) is None:
            continue
        taken, tagged = {ticket.id for ticket in sample}, [ticket for ticket in pool if has_tag(ticket.tags, tag)]
        lacking = settings.min_items_for(gate, tag) - sum(ticket.id in taken for ticket in tagged)
        for ticket in _draw([ticket for ticket in tagged if ticket.id not in taken], max(0, lacking), settings):
            ticket.topped_up |= {kind}
            sample.append(ticket)
    return sample
