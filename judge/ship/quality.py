"""The quality score of each side, and the difference between them."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from judge.core.display import counted
from judge.core.estimate import Estimate
from judge.ship.measures import STOPPED, Frame, Measure
from judge.ship.samples import strata_of
from judge.ship.ticket import Handling, Side, Ticket
from judge.stats.intervals import ALPHA, student_t

_DIGITS = 10
_WIDEST_GAP = 4
_UNPAIRED = "the two sides were scored on different tickets. judge shadow makes pairs"


def quality(tickets: Sequence[Ticket], side: Side, frame: Frame) -> Measure:
    return _with_doubts(
        Measure(_mean_score(tickets, side, frame)), [one for t in tickets if (one := t.side(side))], frame
    )


def quality_delta(tickets: Sequence[Ticket], frame: Frame) -> Measure:
    """Agent minus human on the same tickets. With no pairs at all, the difference of the means, as inferred."""
    gaps = {
        ticket.id: ticket.agent.quality - ticket.human.quality
        for ticket in tickets
        if ticket.agent and ticket.human and ticket.agent.quality is not None and ticket.human.quality is not None
    }
    compared = [ticket for ticket in tickets if ticket.id in gaps] or tickets
    agent, human = (_mean_score(tickets, side, frame, compared) for side in ("agent", "human"))
    if gaps:
        measure = Measure(_weighted_mean(gaps, tickets, frame))
    elif agent and human and frame.is_live and not any(ticket.agent and ticket.human for ticket in tickets):
        measure = Measure(_difference(agent, human), inferred=_UNPAIRED)
    else:
        measure = Measure(None)
    measure = replace(measure, beside={"agent": agent, "human": human})
    measure = _with_doubts(measure, [handling for ticket in tickets for handling in ticket.handlings], frame)
    if not (measure.estimate and measure.missing):
        return measure
    n, lost = measure.estimate.n, sum(any(one.is_unscored for one in ticket.handlings) for ticket in tickets)
    low, high = ((measure.estimate.value * n + gap * lost) / (n + lost) for gap in (-_WIDEST_GAP, _WIDEST_GAP))
    return replace(measure, extremes=(low, high))


def _with_doubts(measure: Measure, handlings: Sequence[Handling], frame: Frame) -> Measure:
    missing = sum(handling.is_unscored for handling in handlings)
    if "quality" in frame.stopped and any(handling.scored_by == "judge" for handling in handlings):
        return replace(measure, missing=missing, doubt=STOPPED, is_void=True)
    doubt = f"{counted(missing, 'sampled reply', 'sampled replies')} could not be scored" if missing else ""
    return replace(measure, missing=missing, doubt=doubt)


def _mean_score(
    tickets: Sequence[Ticket], side: Side, frame: Frame, among: Sequence[Ticket] | None = None
) -> Estimate | None:
    handlings = ((ticket.id, ticket.side(side)) for ticket in among or tickets)
    scores = {name: handling.quality for name, handling in handlings if handling and handling.quality is not None}
    mean = _weighted_mean(scores, tickets, frame)
    return mean and replace(mean, low=mean.low and max(1, mean.low), high=mean.high and min(5, mean.high))


def _weighted_mean(values: dict[str, float], tickets: Sequence[Ticket], frame: Frame) -> Estimate | None:
    """With Student's t interval. `values` are by ticket."""
    if not values:
        return None
    weights, n = _weights(values, tickets, frame), len(values)
    total = math.fsum(weights.values())
    centre = math.fsum(weights[name] * value for name, value in values.items()) / total
    if n == 1:
        return Estimate(round(centre, _DIGITS), None, None, n)
    spread = math.fsum((weights[name] * (value - centre)) ** 2 for name, value in values.items()) * n / (n - 1)
    # Scores that are all alike show no spread, yet this share of tickets could be a point off and go unseen.
    half = max(student_t(n - 1) * math.sqrt(spread) / total, 1 - (ALPHA / 2) ** (1 / n))
    return Estimate(round(centre, _DIGITS), round(centre - half, _DIGITS), round(centre + half, _DIGITS), n)


def _weights(values: dict[str, float], tickets: Sequence[Ticket], frame: Frame) -> dict[str, float]:
    """A sample that we drew gives small strata more than their share, so each ticket is weighted back."""
    if not any(one.scored_by in ("judge", "person") for ticket in tickets for one in ticket.handlings):
        return dict.fromkeys(values, 1.0)
    strata = strata_of(tickets, frame.settings)
    sizes, scored = Counter(strata.values()), Counter(strata[name] for name in values)
    return {name: sizes[strata[name]] / scored[strata[name]] for name in values}


def _difference(agent: Estimate, human: Estimate) -> Estimate:
    value, n = round(agent.value - human.value, _DIGITS), min(agent.n, human.n)
    if agent.low is None or agent.high is None or human.low is None or human.high is None:
        return Estimate(value, None, None, n)
    below = math.hypot(agent.value - agent.low, human.high - human.value)
    above = math.hypot(agent.high - agent.value, human.value - human.low)
    return Estimate(value, value - below, value + above, n)
