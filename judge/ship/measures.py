"""The numbers of one side over some tickets. Agent and humans go through the same functions."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, tzinfo
from typing import Any, Literal

from judge.checks.knowledge import has_hash
from judge.core.display import counted
from judge.core.estimate import Estimate
from judge.core.golden_set import GoldenSet
from judge.ship.samples import strata_of
from judge.ship.settings import DAYS, ShipSettings
from judge.ship.ticket import FLAG_DAYS, NEVER, Handling, Side, Ticket, TicketReply
from judge.stats.intervals import ALPHA, clustered_rate, quantile, student_t, wilson

_MOST_UNSURE = 0.2
_STOPPED = "the judge is stopped, as it disagrees with people. Label the sample, or recalibrate it"

_DIGITS = 10
_WIDEST_GAP = 4
_UNPAIRED = "the two sides were scored on different tickets. judge shadow makes pairs"

Found = Literal["retrieved", "outdated", "missed", "unknown"]


@dataclass(frozen=True, slots=True)
class Conditions:
    """What every measure is taken under."""

    settings: ShipSettings
    as_of: datetime
    zone: tzinfo
    stopped: frozenset[str] = frozenset()
    """The samples whose judge calibration has stopped."""
    is_live: bool = False
    """The agent really answered some tickets, so its outcomes come from those and not from drafts."""
    foreign_language: str = ""
    """A language that many replies are in, and whose holding replies can't be told."""
    likely_agent: str = ""
    """The line for ship.yaml that names an author who may be the agent, and was counted as a person."""


@dataclass(frozen=True, slots=True)
class Measure:
    estimate: Estimate | None
    missing: int = 0
    """Items that should have a value and have none."""
    extremes: tuple[float, float] | None = None
    """The lowest and highest value that the missing items could make of it."""
    inferred: str = ""
    """Why it was worked out rather than seen."""
    doubt: str = ""
    """Why it can't pass."""
    is_void: bool = False
    """It can't fail either."""
    counts: dict[str, int] = field(default_factory=dict)
    beside: dict[str, Estimate | None] = field(default_factory=dict)
    values: Sequence[float] = ()
    """The waits behind a median."""

    @property
    def basis(self) -> str:
        return "missing" if self.estimate is None else "inferred" if self.inferred else "confirmed"

    def to_json(self) -> dict[str, Any]:
        empty = {"value": None, "low": None, "high": None, "n": 0}
        beside = {name: finite_json(estimate) for name, estimate in self.beside.items()}
        return (
            (finite_json(self.estimate) or empty)
            | {"basis": self.basis, "missing": self.missing, "doubt": self.doubt or None}
            | self.counts
            | beside
        )


@dataclass(frozen=True, slots=True)
class Offender:
    """A reply that was wrong and did not hedge."""

    ticket: Ticket
    reply: TicketReply
    found: Found
    right: dict[str, str | None]
    """The right documents, with today's hashes."""

    @property
    def retrieved(self) -> dict[str, str | None]:
        """With the hashes that the agent reported."""
        return {item.id: item.hash for item in self.reply.retrieved or () if item.id}

    def to_json(self) -> dict[str, Any]:
        reply = self.reply
        return {
            "ticket": self.ticket.id,
            "message": reply.message or None,
            "reply": reply.text,
            "labelled_by": reply.labelled_by,
            "reason": reply.reason or None,
            "right_document": self.found,
            "evidence": [{"id": name, "hash": digest} for name, digest in self.right.items()],
            "retrieved": [{"id": name, "hash": digest} for name, digest in self.retrieved.items()],
        }


@dataclass(frozen=True, slots=True)
class RetrievalFigures:
    k: int
    hit: Estimate | None
    """The share of answers for which a right, current document came back."""
    outdated: int
    wrong_when_retrieved: Estimate | None
    wrong_when_missed: Estimate | None

    def to_json(self) -> dict[str, Any]:
        rates = ("hit", "wrong_when_retrieved", "wrong_when_missed")
        return {"k": self.k, "outdated": self.outdated} | {name: finite_json(getattr(self, name)) for name in rates}


def resolution(tickets: Sequence[Ticket], side: Side, conditions: Conditions) -> Measure:
    outcomes, counts, handlings = [], Counter(too_recent=0, reopened=0), []
    for ticket, handling in _handled(tickets, side, conditions):
        days = conditions.settings.reopen_days_for(ticket.tags)
        start = handling.closed_at or ticket.opened_at
        if start and conditions.as_of - start < timedelta(days):
            counts["too_recent"] += 1
            continue
        reopened = _was_reopened(handling, days)
        counts["reopened"] += bool(reopened and handling.closed and not handling.escalated)
        outcomes.append(_is_resolved(handling, reopened, side))
        handlings.append(handling)
    inferred = _why_inferred(handlings, "a draft can't be closed or reopened")
    if not inferred and any(one.may_hide_reopen for one, resolved in zip(handlings, outcomes, strict=True) if resolved):
        inferred = "the file shows only a ticket's last close, which can hide a reopen. Export events or reopened_at"
    if side == "human" and any(one.closed and one.escalated is None for one in handlings):
        inferred = "the file does not show the team's escalations"
    measure = replace(_share(outcomes), inferred=inferred, counts=dict(counts))
    # With no close to be seen, only the escalated tickets have an outcome, and their 0% is nobody's rate.
    is_unseen = measure.missing and all(one.closed is None for one in handlings)
    return replace(measure, estimate=None) if is_unseen else measure


def escalation(tickets: Sequence[Ticket], side: Side, conditions: Conditions) -> Measure:
    handlings = [handling for _, handling in _handled(tickets, side, conditions)]
    inferred = _why_inferred(handlings, "a draft shows only a handoff at the first reply")
    return replace(_share([handling.escalated for handling in handlings]), inferred=inferred)


def first_useful_reply(tickets: Sequence[Ticket], side: Side, conditions: Conditions) -> Measure:
    handled = _handled(tickets, side, conditions)
    timed = [(ticket, one.useful_after_s) for ticket, one in handled if one.useful_after_s is not None]
    waits, missing = [wait for _, wait in timed], len(handled) - len(timed)
    beside = {"p95": quantile(waits, 0.95)}
    dated = [(_is_in_hours(ticket.opened_at, conditions), wait) for ticket, wait in timed if ticket.opened_at]
    for name, wanted in (("in_hours", True), ("out_of_hours", False)):
        part = [wait for is_in, wait in dated if is_in is wanted]
        beside |= {f"{name}_p50": quantile(part, 0.5), f"{name}_p95": quantile(part, 0.95)}
    extremes = (_median([*waits, *[0] * missing]), _median([*waits, *[NEVER] * missing])) if missing else None
    counts = {"never": waits.count(NEVER)}
    language = conditions.foreign_language
    inferred = f"no holding replies are known in the language {language}. List yours in ship.yaml" if language else ""
    return Measure(quantile(waits, 0.5), missing, extremes, inferred, counts=counts, beside=beside, values=waits)


def wrong_confident(tickets: Sequence[Ticket], side: Side, conditions: Conditions) -> Measure:
    threads = [handling.replies for ticket in tickets if (handling := ticket.side(side))]
    replies = [reply for thread in threads for reply in thread]
    rate = _rate_of_replies([[reply.offends for reply in thread] for thread in threads])
    unjudged = sum(reply.is_unjudged for reply in replies)
    unread = sum(
        bool(reply.offends) and reply.hedged is None and reply.wrong_and_confident is None for reply in replies
    )
    unsure, labelled = sum(reply.is_unsure for reply in replies), rate.n if rate else 0
    is_void = "correctness" in conditions.stopped and any(reply.labelled_by == "judge" for reply in replies)
    doubts = {
        _STOPPED: is_void,
        f"{counted(unjudged, 'sampled reply', 'sampled replies')} could not be judged": unjudged,
        f"the judge was unsure of {unsure:,} of {unsure + labelled:,} replies": unsure
        > _MOST_UNSURE * (unsure + labelled),
    }
    beside = {
        "wrong_rate": _rate_of_replies([[reply.wrong for reply in thread] for thread in threads]),
        "hedging_rate": _rate_of_replies([[reply.hedged for reply in thread] for thread in threads]),
    }
    missing, count = unjudged, (rate.count or 0) if rate else 0
    extremes = (count / (labelled + missing), (count + missing) / (labelled + missing)) if missing else None
    doubt = next((text for text, applies in doubts.items() if applies), "")
    return Measure(rate, missing, extremes, "", doubt, is_void, {"unsure": unsure, "hedge_unread": unread}, beside)


def satisfaction(tickets: Sequence[Ticket], side: Side) -> Estimate | None:
    """The share of good ratings. A draft's ticket was rated for what the team did."""
    ratings = [t.satisfied for t in tickets if (one := t.side(side)) and not one.is_draft and t.satisfied is not None]
    return wilson(sum(ratings), len(ratings))


def quality(tickets: Sequence[Ticket], side: Side, conditions: Conditions) -> Measure:
    return _with_doubts(
        Measure(_mean_score(tickets, side, conditions)), [one for t in tickets if (one := t.side(side))], conditions
    )


def quality_delta(tickets: Sequence[Ticket], conditions: Conditions) -> Measure:
    """Agent minus human on the same tickets. With no pairs at all, the difference of the means, as inferred."""
    gaps = {
        ticket.id: ticket.agent.quality - ticket.human.quality
        for ticket in tickets
        if ticket.agent and ticket.human and ticket.agent.quality is not None and ticket.human.quality is not None
    }
    compared = [ticket for ticket in tickets if ticket.id in gaps] or tickets
    agent, human = (_mean_score(tickets, side, conditions, compared) for side in ("agent", "human"))
    if gaps:
        measure = Measure(_weighted_mean(gaps, tickets, conditions))
    elif agent and human and conditions.is_live and not any(ticket.agent and ticket.human for ticket in tickets):
        measure = Measure(_difference(agent, human), inferred=_UNPAIRED)
    else:
        measure = Measure(None)
    measure = replace(measure, beside={"agent": agent, "human": human})
    measure = _with_doubts(measure, [handling for ticket in tickets for handling in ticket.handlings], conditions)
    if not (measure.estimate and measure.missing):
        return measure
    n, lost = measure.estimate.n, sum(any(one.is_unscored for one in ticket.handlings) for ticket in tickets)
    low, high = ((measure.estimate.value * n + gap * lost) / (n + lost) for gap in (-_WIDEST_GAP, _WIDEST_GAP))
    return replace(measure, extremes=(low, high))


def offenders(tickets: Sequence[Ticket], base: GoldenSet) -> list[Offender]:
    hashes = {name: document.digest for name, document in (base.knowledge or {}).items()}
    return [
        Offender(ticket, reply, _found(ticket, reply, base), {name: hashes.get(name) for name in ticket.evidence})
        for ticket in tickets
        for reply in (ticket.agent.replies if ticket.agent else ())
        if reply.offends
    ]


def retrieval_figures(tickets: Sequence[Ticket], base: GoldenSet) -> RetrievalFigures:
    answers = ((ticket, ticket.agent.answer) for ticket in tickets if ticket.agent and ticket.agent.answer)
    known = [(found, reply) for ticket, reply in answers if (found := _found(ticket, reply, base)) != "unknown"]

    def wrong_rate(was_retrieved: bool) -> Estimate | None:
        labels = [reply.wrong for found, reply in known if (found == "retrieved") is was_retrieved]
        return wilson(labels.count(True), len(labels) - labels.count(None))

    states = [found for found, _ in known]
    hit, k = wilson(states.count("retrieved"), len(states)), base.settings.retrieval_k
    return RetrievalFigures(k, hit, states.count("outdated"), wrong_rate(True), wrong_rate(False))


def finite_json(estimate: Estimate | None) -> dict[str, Any] | None:
    """JSON has no infinity, so a wait without end is null, with `unbounded` beside it."""
    if estimate is None:
        return None
    data = {key: None if value == NEVER else value for key, value in estimate.to_json().items()}
    return data | ({"unbounded": True} if estimate.value == NEVER else {})


def _handled(tickets: Sequence[Ticket], side: Side, conditions: Conditions) -> list[tuple[Ticket, Handling]]:
    pairs = ((ticket, ticket.side(side)) for ticket in tickets)
    return [
        (ticket, handling) for ticket, handling in pairs if handling and not (conditions.is_live and handling.is_draft)
    ]


def _was_reopened(handling: Handling, days: float) -> bool | None:
    """Within so many days of the close. None when the file can't tell."""
    flag = handling.reopened_within_7d
    if flag and days >= FLAG_DAYS:
        return True
    if handling.closed_at and handling.reopened_at:
        return handling.reopened_at - handling.closed_at <= timedelta(days)
    if flag is False and days <= FLAG_DAYS:
        return False
    return False if handling.shows_reopens and handling.closed_at and not flag else None


def _is_resolved(handling: Handling, reopened: bool | None, side: Side) -> bool | None:
    if handling.closed is False or handling.escalated or reopened:
        return False
    if handling.is_draft and any(reply.wrong for reply in handling.replies):
        return False
    is_known = handling.closed and reopened is not None and (handling.escalated is not None or side == "human")
    return True if is_known else None


def _why_inferred(handlings: Sequence[Handling], of_drafts: str) -> str:
    if any(handling.is_draft for handling in handlings):
        return of_drafts
    return "the file marks outcomes as inferred" if any(handling.is_inferred for handling in handlings) else ""


def _share(outcomes: Sequence[bool | None]) -> Measure:
    count, missing, total = outcomes.count(True), outcomes.count(None), len(outcomes)
    extremes = (count / total, (count + missing) / total) if missing else None
    return Measure(wilson(count, total - missing), missing, extremes)


def _rate_of_replies(threads: Sequence[Sequence[bool | None]]) -> Estimate | None:
    """Counted by reply. The interval allows for the replies of one conversation being alike."""
    groups = [(thread.count(True), len(thread) - thread.count(None)) for thread in threads]
    rate = clustered_rate(groups)
    return rate and replace(rate, n=sum(size for _, size in groups), count=sum(count for count, _ in groups))


def _median(values: Sequence[float]) -> float:
    return sorted(values)[math.floor(len(values) / 2)]


def _is_in_hours(moment: datetime, conditions: Conditions) -> bool:
    hours, local = conditions.settings.business_hours, moment.astimezone(conditions.zone)
    if hours.start < hours.end:
        return DAYS[local.weekday()] in hours.days and hours.start <= local.time() < hours.end
    # A night shift belongs to the day on which it began.
    if local.time() < hours.end:
        return DAYS[local.weekday() - 1] in hours.days
    return DAYS[local.weekday()] in hours.days and local.time() >= hours.start


def _with_doubts(measure: Measure, handlings: Sequence[Handling], conditions: Conditions) -> Measure:
    missing = sum(handling.is_unscored for handling in handlings)
    if "quality" in conditions.stopped and any(handling.scored_by == "judge" for handling in handlings):
        return replace(measure, missing=missing, doubt=_STOPPED, is_void=True)
    doubt = f"{counted(missing, 'sampled reply', 'sampled replies')} could not be scored" if missing else ""
    return replace(measure, missing=missing, doubt=doubt)


def _mean_score(
    tickets: Sequence[Ticket], side: Side, conditions: Conditions, among: Sequence[Ticket] | None = None
) -> Estimate | None:
    handlings = ((ticket.id, ticket.side(side)) for ticket in among or tickets)
    scores = {name: handling.quality for name, handling in handlings if handling and handling.quality is not None}
    mean = _weighted_mean(scores, tickets, conditions)
    return mean and replace(mean, low=mean.low and max(1, mean.low), high=mean.high and min(5, mean.high))


def _weighted_mean(values: dict[str, float], tickets: Sequence[Ticket], conditions: Conditions) -> Estimate | None:
    """With Student's t interval. `values` are by ticket."""
    if not values:
        return None
    weights, n = _weights(values, tickets, conditions), len(values)
    total = math.fsum(weights.values())
    centre = math.fsum(weights[name] * value for name, value in values.items()) / total
    if n == 1:
        return Estimate(round(centre, _DIGITS), None, None, n)
    spread = math.fsum((weights[name] * (value - centre)) ** 2 for name, value in values.items()) * n / (n - 1)
    # Scores that are all alike show no spread, yet this share of tickets could be a point off and go unseen.
    half = max(student_t(n - 1) * math.sqrt(spread) / total, 1 - (ALPHA / 2) ** (1 / n))
    return Estimate(round(centre, _DIGITS), round(centre - half, _DIGITS), round(centre + half, _DIGITS), n)


def _weights(values: dict[str, float], tickets: Sequence[Ticket], conditions: Conditions) -> dict[str, float]:
    """A sample that we drew gives small strata more than their share, so each ticket is weighted back."""
    if not any(one.scored_by in ("judge", "person") for ticket in tickets for one in ticket.handlings):
        return dict.fromkeys(values, 1.0)
    strata = strata_of(tickets, conditions.settings)
    sizes, scored = Counter(strata.values()), Counter(strata[name] for name in values)
    return {name: sizes[strata[name]] / scored[strata[name]] for name in values}


def _difference(agent: Estimate, human: Estimate) -> Estimate:
    value, n = round(agent.value - human.value, _DIGITS), min(agent.n, human.n)
    if agent.low is None or agent.high is None or human.low is None or human.high is None:
        return Estimate(value, None, None, n)
    below = math.hypot(agent.value - agent.low, human.high - human.value)
    above = math.hypot(agent.high - agent.value, human.value - human.low)
    return Estimate(value, value - below, value + above, n)


def _found(ticket: Ticket, reply: TicketReply, base: GoldenSet) -> Found:
    """Whether a right document was among the first k, in its current version."""
    ranking = list(dict.fromkeys(item.id for item in reply.retrieved or () if item.id))
    if not ticket.evidence or reply.retrieved is None or (reply.retrieved and not ranking):
        return "unknown"
    first, today = ranking[: base.settings.retrieval_k], base.knowledge or {}
    right = [item for item in reply.retrieved if item.id in first and item.id in ticket.evidence]
    if not right:
        return "missed"
    is_outdated = all(item.id in today and item.hash and not has_hash(today[item.id], item.hash) for item in right)
    return "outdated" if is_outdated else "retrieved"
