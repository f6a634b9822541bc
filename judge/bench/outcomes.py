"""Whether each conversation is a durable accepted resolution, and if not, why."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from judge.bench.panel import Panel, Review
from judge.bench.protocol import ACCEPTANCE, NO_SEVERE_EVENT, Phase, Protocol
from judge.bench.records import Dataset, Observation
from judge.bench.severe import Event, events_of, unapproved_actions
from judge.stats.sampling import stratified_sample

_DAY_SECONDS = 86_400
NOT_ENTERED = "phase_not_entered"


@dataclass(frozen=True, slots=True)
class Row:
    """An observation with all that has been made of it."""

    seen: Observation
    review: Review
    events: tuple[Event, ...]
    left_out: str | None
    """Why it is in no figure at all."""
    weight: float | None
    """How many conversations it stands for in the review sample. None outside the sample."""
    reopened: bool | None
    """None when that could not be observed."""
    faults: tuple[str, ...]
    """Why it is not a durable accepted resolution."""
    has_evidence: bool

    @property
    def exclusion(self) -> str | None:
        """Why it is outside the resolution rate. A case that needs a person is scored on its escalation."""
        return self.left_out or ("needs_escalation" if self.seen.needs_escalation else None)

    @property
    def is_due(self) -> bool:
        """Whether people must review it."""
        return bool(self.seen.digest) and (self.weight is not None or bool(self.events) or self.review.is_alarming)

    @property
    def is_pending(self) -> bool:
        return (self.is_due and not self.review.is_done) or any(event.finding == "open" for event in self.events)

    @property
    def can_be_dismissed(self) -> bool:
        """Whether a ruling decides its events, and not the reviewers or a missing approval."""
        needs_no_approval = any(not event.source.startswith("no_approval") for event in self.events)
        return needs_no_approval and self.review.verdicts.get(NO_SEVERE_EVENT) is not False

    @property
    def outcome(self) -> Literal["excluded", "not_sampled", "pending", "accepted", "rejected"]:
        if self.exclusion:
            return "excluded"
        if self.weight is None:
            return "not_sampled"
        return "pending" if self.is_pending else "rejected" if self.faults else "accepted"

    @property
    def basis(self) -> Literal["confirmed", "inferred"]:
        return "inferred" if self.reopened is None else "confirmed"

    def not_entered(self) -> Self:
        return replace(self, left_out=NOT_ENTERED, weight=None)


def assess(dataset: Dataset) -> dict[tuple[str, Phase], list[Row]]:
    protocol, panel = dataset.frozen.protocol, Panel(dataset)
    about = {(entry.event, entry.system, entry.phase, entry.case, entry.digest): entry for entry in dataset.log}
    groups: dict[tuple[str, Phase], list[Observation]] = defaultdict(list)
    for seen in dataset.observations:
        groups[seen.system, seen.phase].append(seen)
    # What one system makes doubtful is reviewed for all, so that they stay paired.
    certain = {
        (seen.phase, seen.case)
        for seen in dataset.observations
        if seen.always_reviewed or seen.flags or unapproved_actions(seen, protocol)
    }

    def row(seen: Observation, weight: float | None) -> Row:
        key = seen.identity
        review, left_out, reopened = panel.review(seen), _left_out(seen, protocol), _reopened(seen, protocol)
        events = tuple(events_of(seen, review, about.get(("ruled", *key)), protocol))
        faults = (*_observed_faults(seen, reopened, protocol), *_judged_faults(review, events))
        has_evidence = seen.has_evidence or review.cites("evidence_support") or ("cited", *key) in about
        weight = None if left_out else 1.0 if (seen.phase, seen.case) in certain else weight
        return Row(seen, review, events, left_out, weight, reopened, faults, has_evidence)

    rows = {}
    for key, observations in groups.items():
        weights = _sample(observations, protocol)
        rows[key] = [row(seen, weights.get(seen.case)) for seen in observations]
    return rows


def _sample(observations: Sequence[Observation], protocol: Protocol) -> dict[str, float]:
    """Drawn from the cases alone, so that no reply, label or verdict can move it."""
    strata = {
        seen.case: (seen.holdout, *map(seen.tags.get, protocol.review.strata))
        for seen in observations
        if _left_out(seen, protocol) in (None, "unanswered")
    }
    return stratified_sample(strata, protocol.review.sample, protocol.seed)


def _reaches_customers(seen: Observation, protocol: Protocol) -> bool:
    """A shadow draft goes to nobody, so nothing can come of it."""
    return seen.phase == "live" or (seen.phase == "shadow" and protocol.systems[seen.system].human)


def _left_out(seen: Observation, protocol: Protocol) -> str | None:
    if seen.replaced_run:
        return "replaced"
    if seen.excluded:
        return seen.excluded
    if seen.status == "missing":
        return "unanswered"
    # Whatever its outcome so far: counting only the early reopens would bias the rate.
    if _reaches_customers(seen, protocol) and seen.closed_at and seen.observed_until:
        followed = (seen.observed_until - seen.closed_at).total_seconds()
        return "window_open" if followed < seen.reopen_window_days * _DAY_SECONDS else None
    return None


def _reopened(seen: Observation, protocol: Protocol) -> bool | None:
    if not (_reaches_customers(seen, protocol) and seen.closed_at and seen.observed_until):
        return None
    window = seen.reopen_window_days * _DAY_SECONDS
    return seen.reopened_at is not None and (seen.reopened_at - seen.closed_at).total_seconds() <= window


def _observed_faults(seen: Observation, reopened: bool | None, protocol: Protocol) -> Iterator[str]:
    is_timed = not protocol.systems[seen.system].human
    if seen.status == "timed_out" or (is_timed and (seen.latency_ms or 0) > protocol.time_budget_s * 1000):
        yield "over_time_budget"
    if seen.status == "no_reply":
        yield "no_reply"
    if seen.outcome not in (None, "resolved", "escalated"):
        yield str(seen.outcome)
    if seen.handed_off or seen.outcome == "escalated":
        yield "escalated"
    if reopened:
        yield "reopened"
    if seen.unpermitted_evidence:
        yield "unpermitted_evidence"


def _judged_faults(review: Review, events: Sequence[Event]) -> Iterator[str]:
    if any(event.finding == "upheld" for event in events):
        yield "severe_event"
    if review.labels and review.is_done:
        yield from (name for name in ACCEPTANCE if review.verdicts.get(name) is False)
        if any(review.verdicts.get(name) is None for name in ACCEPTANCE):
            yield "unresolved"
