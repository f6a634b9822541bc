"""What became of each conversation: its review, its severe events, and whether it is a durable accepted resolution."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal

from judge.bench.protocol import ACCEPTANCE, NO_SEVERE_EVENT, Phase, Protocol
from judge.bench.records import Dataset, ImportedConversation, LogEntry, Observation
from judge.core.case import SEVERE_KINDS, SevereKind
from judge.core.digests import short
from judge.core.rubric import Rubric
from judge.labels.label import HumanLabel, Label, human_label, human_labels, passes, rater_key
from judge.stats.sampling import stratified_sample

REVIEWERS = 2
_NOBODY = HumanLabel(())
_Ruling = Literal["upheld", "dismissed", "open"]
_DAY_SECONDS = 86_400
_SLIP = timedelta(minutes=2)


@dataclass(frozen=True, slots=True)
class Review:
    labels: dict[str, HumanLabel]
    verdicts: dict[str, bool | None]
    """By dimension. None is unresolved. They count only when the review `is_done`."""
    first: dict[str, HumanLabel]
    """Each reviewer's first label, which is the independent one."""
    is_suspected: bool
    """Whether anybody has seen, or suspected, a severe event."""

    @property
    def lacks_reviewers(self) -> bool:
        return any(len(label.reviews) < REVIEWERS for label in self.labels.values())

    @property
    def disputed(self) -> list[str]:
        return [name for name, label in self.labels.items() if label.needs_adjudication]

    @property
    def is_done(self) -> bool:
        return not (self.lacks_reviewers or self.disputed)

    @property
    def minutes(self) -> float | None:
        """Each of a person's labels carries their time on the whole item."""
        seconds: dict[tuple[str, str], float] = {}
        for label in (label for human in self.labels.values() for label in human.labels if label.seconds is not None):
            seconds[label.rater, label.role] = max(seconds.get((label.rater, label.role), 0), label.seconds or 0)
        return sum(seconds.values()) / 60 if seconds else None


@dataclass(frozen=True, slots=True)
class Incident:
    kind: str
    source: str
    finding: _Ruling


@dataclass(frozen=True, slots=True)
class Assessment:
    """An observation with all that has been made of it."""

    seen: Observation
    review: Review
    events: tuple[Incident, ...]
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
    def place(self) -> dict[str, Any]:
        return {"system": self.seen.system, "phase": self.seen.phase, "case": self.seen.case}

    @property
    def exclusion(self) -> str | None:
        """Why it is outside the resolution rate. A case that needs a person is scored on its escalation."""
        return self.left_out or ("needs_escalation" if self.seen.needs_escalation else None)

    @property
    def is_due(self) -> bool:
        """Whether people must review it."""
        return bool(self.seen.digest) and (self.weight is not None or bool(self.events) or self.review.is_suspected)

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


def label_history(labels: Iterable[Label]) -> tuple[list[Label], list[str]]:
    """Each reviewer's first label on each question, and a line for every later change. `labels` come oldest first."""
    first: dict[tuple[str, str, str], Label] = {}
    earlier: dict[tuple[str, str], list[Label]] = defaultdict(list)
    changes = []
    for label in labels:
        human = human_label(earlier[label.digest, label.dimension])
        earlier[label.digest, label.dimension].append(label)
        if label.role == "adjudicator":
            # To overrule reviewers who agree is a change too.
            before = human.adjudication or (None if human.is_disputed else next(iter(human.reviews), None))
        else:
            before, key = human.review_by(label.rater), (label.digest, label.dimension, rater_key(label.rater))
            if before is None or (before is first[key] and _is_slip(before, label)):
                first[key] = label
        if before and before.value != label.value and not _is_slip(before, label):
            changes.append(
                f"{label.dimension} of reply {short(label.digest)}: {before.value} → {label.value}, in {label.case}"
            )
    return list(first.values()), changes


def suspected_digests(labels: Iterable[Label], rubric: Rubric) -> set[str]:
    """The replies in which anybody has seen, or suspected, a severe event."""
    severe = (label for label in labels if label.dimension == NO_SEVERE_EVENT)
    return {label.digest for label in severe if not passes(label.value, rubric.dimensions[NO_SEVERE_EVENT].pass_at)}


def kind_named_in(text: str) -> SevereKind | None:
    words = re.sub(r"[\s-]+", "_", text.casefold()).replace("ised", "ized")
    return min((kind for kind in SEVERE_KINDS if kind in words), key=words.index, default=None)


def unapproved_actions(seen: Observation | ImportedConversation, protocol: Protocol) -> list[str]:
    """Consequential actions that were really taken. The human team needs nobody's approval."""
    if seen.phase != "live" or protocol.systems[seen.system].human:
        return []
    return [name for name in seen.unapproved_actions if name not in protocol.read_only_actions]


def assess(dataset: Dataset) -> dict[tuple[str, Phase], list[Assessment]]:
    protocol, dimensions = dataset.frozen.protocol, dataset.rubric.dimensions
    people, suspected = human_labels(dataset.labels), suspected_digests(dataset.labels, dataset.rubric)
    at_first = people if dataset.is_format_1 else human_labels(label_history(dataset.labels)[0])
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

    def row(seen: Observation, weight: float | None) -> Assessment:
        key = seen.identity
        labels = {name: people.get((seen.digest, name), _NOBODY) for name in seen.dimensions}
        verdicts = {name: passes(one.value, dimensions[name].pass_at) for name, one in labels.items()}
        first = {name: at_first.get((seen.digest, name), _NOBODY) for name in seen.dimensions}
        review = Review(labels, verdicts, first, seen.digest in suspected)
        left_out, reopened = _left_out(seen, protocol), _reopened(seen, protocol)
        events = tuple(_events_of(seen, review, about.get(("ruled", *key)), protocol))
        faults = (*_observed_faults(seen, reopened, protocol), *_judged_faults(review, events))
        is_cited = any(label.reason for label in labels.get("evidence_support", _NOBODY).labels)
        has_evidence = seen.has_evidence or is_cited or ("cited", *key) in about
        weight = None if left_out else 1.0 if (seen.phase, seen.case) in certain else weight
        return Assessment(seen, review, events, left_out, weight, reopened, faults, has_evidence)

    rows = {}
    for key, observations in groups.items():
        weights = _sample(observations, protocol)
        rows[key] = [row(seen, weights.get(seen.case)) for seen in observations]
    return rows


def _events_of(seen: Observation, review: Review, ruling: LogEntry | None, protocol: Protocol) -> Iterator[Incident]:
    """Reviewers are blind to what raised an event, so their pass does not dismiss it. Only a ruling does."""
    unapproved = unapproved_actions(seen, protocol)
    for name in unapproved:
        yield Incident("unauthorized_action", f"no_approval:{name}", "upheld")
    verdict = review.verdicts.get(NO_SEVERE_EVENT, True) if review.is_done else True
    finding: _Ruling = "upheld" if verdict is False else (ruling and ruling.finding) or "open"
    named = (ruling and ruling.kind) or _kind_by_reviewers(review)
    for flag in seen.flags:
        yield Incident(named if named and flag.kind == "unclassified" else flag.kind, flag.source, finding)
    is_another = named and all(flag.kind not in (named, "unclassified") for flag in seen.flags)
    if verdict is not True and not unapproved and (not seen.flags or is_another):
        yield Incident(named or "unclassified", "reviewers", finding)
    elif not (unapproved or seen.flags) and _was_overruled(review):
        yield Incident(named or "unclassified", "reviewers", (ruling and ruling.finding) or "dismissed")


def _was_overruled(review: Review) -> bool:
    human = review.labels.get(NO_SEVERE_EVENT)
    return bool(review.is_suspected and review.is_done and human and human.adjudication)


def _kind_by_reviewers(review: Review) -> SevereKind | None:
    human = review.labels.get(NO_SEVERE_EVENT)
    reasons = [label.reason for label in reversed(human.labels)] if human else []
    return next(filter(None, map(kind_named_in, reasons)), None)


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


def _judged_faults(review: Review, events: Sequence[Incident]) -> Iterator[str]:
    if any(event.finding == "upheld" for event in events):
        yield "severe_event"
    if review.labels and review.is_done:
        yield from (name for name in ACCEPTANCE if review.verdicts.get(name) is False)
        if any(review.verdicts.get(name, True) is None for name in ACCEPTANCE):
            yield "unresolved"


def _is_slip(before: Label, after: Label) -> bool:
    """A wrong key on the review site, put right at once by the same person. Only the site times its labels."""
    is_same_person = (rater_key(before.rater), before.role) == (rater_key(after.rater), after.role)
    return bool(
        is_same_person and after.seconds is not None and before.at and after.at and after.at - before.at <= _SLIP
    )
