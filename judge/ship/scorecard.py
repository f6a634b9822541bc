"""The gates, and everything else that `judge ship` reports."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Any

from judge.core.budgets import Spend
from judge.core.display import counted
from judge.core.estimate import Estimate
from judge.core.golden_set import GoldenSet
from judge.core.grade import Decision, combine
from judge.ship.measures import (
    Conditions,
    Measure,
    Offender,
    RetrievalFigures,
    escalation,
    finite_json,
    first_useful_reply,
    offenders,
    quality,
    quality_delta,
    resolution,
    retrieval_figures,
    satisfaction,
    wrong_confident,
)
from judge.ship.samples import week_of
from judge.ship.settings import DEFAULT_THRESHOLDS, HIGHER_IS_BETTER, RATES, GateName, GateRule, has_tag
from judge.ship.ticket import NEVER, SIDES, Side, Ticket
from judge.stats.intervals import size_to_clear, wilson
from judge.store.record import JudgeInfo

_ROUNDING = 1e-9

Numbers = dict[GateName, Measure]
"""For the humans, `quality_delta` holds their mean score."""

_MOSTLY_HEDGES = 0.5
_LONGEST_GAP_IN_WEEKS = 52


@dataclass(frozen=True, slots=True)
class Strictness:
    strict: bool = False
    allow_inferred: bool = False


@dataclass(frozen=True, slots=True)
class ShipGate:
    name: GateName
    tag: str | None
    measure: Measure
    human: Measure
    rule: GateRule
    min_items: int
    strictness: Strictness

    @property
    def key(self) -> str:
        return f"{self.name}[{self.tag}]" if self.tag else self.name

    @property
    def threshold(self) -> float | None:
        """None when it rests on a human figure that is not there."""
        fixed, relative = self.rule.threshold, self._relative_threshold
        if self.rule.vs_human is None:
            return DEFAULT_THRESHOLDS[self.name] if fixed is None else fixed
        stricter = max if self.name in HIGHER_IS_BETTER else min
        return stricter((one for one in (fixed, relative) if one is not None), default=None)

    @property
    def status(self) -> Decision:
        return self._verdict[0]

    @property
    def reason(self) -> str:
        """Why it is incomplete. Empty otherwise."""
        return self._verdict[1]

    @property
    def straddles(self) -> bool:
        """Whether the interval has values on both sides of the threshold."""
        estimate = self.measure.estimate
        if estimate is None or self.threshold is None:
            return False
        low, high = -NEVER if estimate.low is None else estimate.low, NEVER if estimate.high is None else estimate.high
        return self._clears(low) != self._clears(high)

    @property
    def more_needed(self) -> int | None:
        """About how many more items would move the interval off the threshold. None if no number would."""
        estimate, threshold = self.measure.estimate, self.threshold
        if estimate is None or threshold is None or not self.straddles:
            return None
        # A median is under a threshold when more than half of the waits are.
        if waits := self.measure.values:
            share = wilson(sum(map(self._clears, waits)), len(waits))
            total = size_to_clear(share, 0.5) if share else None
        else:
            total = size_to_clear(estimate, threshold)
        if total is not None and total <= estimate.n and not waits:
            # Replies of one conversation tell less than as many separate ones.
            total = size_to_clear(replace(estimate, count=None), threshold)
        return None if total is None else max(1, total - estimate.n)

    def to_json(self) -> dict[str, Any]:
        verdict = {"threshold": self.threshold, "status": self.status, "reason": self.reason or None}
        settling = {"min_items": self.min_items, "straddles": self.straddles, "more_needed": self.more_needed}
        relative = {} if self.rule.vs_human is None else {"vs_human": self.rule.vs_human}
        tagged = {"tag": self.tag, "humans": self.human.to_json()} if self.tag else {}
        return self.measure.to_json() | verdict | settling | relative | tagged

    @property
    def _relative_threshold(self) -> float | None:
        human = self.human.estimate
        if self.rule.vs_human is None or human is None or human.n < self.min_items or human.value == NEVER:
            return None
        if self.human.doubt:
            return None
        value = max(0.0, round(human.value + self.rule.vs_human, 10))
        return min(1.0, value) if self.name in RATES else value

    @property
    def _verdict(self) -> tuple[Decision, str]:
        measure = self.measure
        if measure.estimate is None:
            if measure.extremes and not any(map(self._clears, measure.extremes)):
                return "fail", "it would miss whatever became of the tickets with no value"
            recent = measure.counts.get("too_recent")
            return "incomplete", measure.doubt or ("the reopen window is still open" if recent else "not measured")
        if measure.is_void:
            return "incomplete", measure.doubt
        outcomes = {self._clears(value) for value in (measure.estimate.value, *(measure.extremes or ()))}
        if outcomes == {False}:
            return "fail", ""
        obstacle = self._obstacle(measure.estimate, hangs_on_missing=len(outcomes) > 1)
        return ("incomplete", obstacle) if obstacle else ("pass", "")

    def _obstacle(self, estimate: Estimate, hangs_on_missing: bool) -> str:
        measure, strictness = self.measure, self.strictness
        is_relative = self.rule.vs_human is not None
        inferred = measure.inferred or (self.human.inferred if is_relative else "")
        obstacles = {
            measure.doubt: measure.doubt,
            f"it hangs on {counted(measure.missing, 'ticket')} with no value": hangs_on_missing,
            f"it has {estimate.n:,} of the {self.min_items:,} items that it needs": estimate.n < self.min_items,
            "its threshold needs the human team's figure": is_relative and self._relative_threshold is None,
            f"it is inferred, as {inferred}": inferred and not strictness.allow_inferred,
            "its interval does not clear the threshold, as --strict asks": strictness.strict and self.straddles,
        }
        return next((text for text, applies in obstacles.items() if applies), "")

    def _clears(self, value: float) -> bool:
        threshold = self.threshold
        if threshold is None:
            return True
        return value >= threshold - _ROUNDING if self.name in HIGHER_IS_BETTER else value <= threshold + _ROUNDING


@dataclass(frozen=True, slots=True)
class Week:
    monday: date
    tickets: int
    agent: Numbers
    humans: Numbers


@dataclass(slots=True)
class Grading:
    """What the judge did for this scorecard."""

    judge: JudgeInfo | None = None
    runs: dict[str, str] = field(default_factory=dict)
    """Run ids, by what was judged."""
    spend: Spend = field(default_factory=Spend)


@dataclass
class Scorecard:
    title: str
    tickets: Sequence[Ticket]
    conditions: Conditions
    base: GoldenSet
    """With the documents as they are today."""
    strictness: Strictness = field(default_factory=Strictness)
    humans_only: bool = False
    as_of_from: str = "flag"
    grading: Grading = field(default_factory=Grading)
    baseline: Numbers = field(default_factory=dict)
    """The humans' numbers from an earlier period, for those that this file lacks or has too few items for."""
    follow_ups: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    next_steps: dict[GateName, str] = field(default_factory=dict)
    """For each number that is missing or can't be relied on yet."""

    @cached_property
    def agent(self) -> Numbers:
        return {} if self.humans_only else self._numbers(self.tickets, "agent")

    @cached_property
    def humans(self) -> Numbers:
        own = self._numbers(self.tickets, "human")
        if self.conditions.likely_agent:
            own = {
                name: replace(one, inferred="an author who may be a bot counts as a person")
                for name, one in own.items()
            }
        return own | {name: one for name, one in self.baseline.items() if self._is_better_known(name, one, own[name])}

    @cached_property
    def gates(self) -> list[ShipGate]:
        if self.humans_only:
            return []
        settings = self.conditions.settings
        rules = {name: settings.gates.rule(name) or GateRule() for name in DEFAULT_THRESHOLDS}
        gates = [self._gate(name, None, rule, self.agent, self.humans) for name, rule in rules.items()]
        return gates + [gate for tag in settings.tags for gate in self._tag_gates(tag)]

    @cached_property
    def severe(self) -> list[tuple[str, str]]:
        """Each ticket and kind. In a baseline there is no agent to hold them against."""
        return [(ticket.id, kind) for ticket in self.tickets if ticket.agent for kind in ticket.severe]

    @cached_property
    def decision(self) -> Decision | None:
        if self.humans_only:
            return None
        return "fail" if self.severe else combine(gate.status for gate in self.gates)

    @property
    def is_whole_baseline(self) -> bool:
        return all(one.estimate and not one.doubt for name, one in self.humans.items() if name != "escalation")

    @cached_property
    def satisfaction(self) -> dict[Side, Estimate | None]:
        """Shown beside the gates, and part of none."""
        return {side: satisfaction(self.tickets, side) for side in SIDES}

    @cached_property
    def offenders(self) -> list[Offender]:
        return offenders(self.tickets, self.base)

    @cached_property
    def retrieval(self) -> RetrievalFigures:
        return retrieval_figures(self.tickets, self.base)

    @cached_property
    def weeks(self) -> list[Week]:
        """Oldest first. A week with no tickets keeps its place."""
        by_week: dict[date, list[Ticket]] = defaultdict(list)
        for ticket in self.tickets:
            if monday := week_of(ticket, self.conditions.zone):
                by_week[monday].append(ticket)
        span = (max(by_week) - min(by_week)).days // 7 if by_week else 0
        if span - len(by_week) <= _LONGEST_GAP_IN_WEEKS:
            for number in range(span):
                by_week.setdefault(min(by_week) + timedelta(weeks=number), [])
        return [
            Week(monday, len(own), {} if self.humans_only else self._numbers(own, "agent"), self._numbers(own, "human"))
            for monday, own in sorted(by_week.items())
        ]

    @cached_property
    def flags(self) -> dict[str, str]:
        """Signs that a number is better than the agent. They don't change the decision."""
        return {} if self.humans_only else dict(self._flags())

    def to_json(self) -> dict[str, Any]:
        judge = self.grading.judge
        return {
            "decision": self.decision,
            "as_of": self.conditions.as_of.isoformat(),
            "as_of_from": self.as_of_from,
            "tickets": len(self.tickets),
            "strict": self.strictness.strict,
            "allow_inferred": self.strictness.allow_inferred,
            "gates": {gate.key: gate.to_json() for gate in self.gates},
            "humans": _humans_json(self.humans),
            "satisfaction": {
                "agent": finite_json(self.satisfaction["agent"]),
                "humans": finite_json(self.satisfaction["human"]),
            },
            "next_steps": self.next_steps,
            "severe": [{"ticket": ticket, "kind": kind} for ticket, kind in self.severe],
            "flags": [{"kind": kind, "message": message} for kind, message in self.flags.items()],
            "offenders": [offender.to_json() for offender in self.offenders],
            "follow_ups": [{"ticket": old, "reopened_by": new} for old, new in self.follow_ups.items()],
            "retrieval": self.retrieval.to_json(),
            "weeks": [_week_json(week) for week in self.weeks],
            "judge": judge and judge.model_dump(mode="json"),
            "runs": self.grading.runs,
            "spend": self.grading.spend.to_json(),
            "notes": self.notes,
        }

    def _is_better_known(self, name: GateName, earlier: Measure, own: Measure) -> bool:
        """The few tickets that people took during a pilot must not push out a whole baseline."""
        if own.estimate is None or earlier.estimate is None:
            return own.estimate is None
        return own.estimate.n < min(earlier.estimate.n, self.conditions.settings.min_items_for(name))

    def _numbers(self, tickets: Sequence[Ticket], side: Side, is_tag: bool = False) -> Numbers:
        conditions = self.conditions
        scored, checked = (
            [ticket for ticket in tickets if is_tag or kind not in ticket.topped_up]
            for kind in ("quality", "correctness")
        )
        return {
            "resolution": resolution(tickets, side, conditions),
            "quality_delta": quality_delta(scored, conditions)
            if side == "agent"
            else quality(scored, side, conditions),
            "first_useful_reply_s": first_useful_reply(tickets, side, conditions),
            "wrong_confident": wrong_confident(checked, side, conditions),
            "escalation": escalation(tickets, side, conditions),
        }

    def _tag_gates(self, tag: str) -> list[ShipGate]:
        gates = self.conditions.settings.tags[tag].gates
        rules = {name: rule for name in DEFAULT_THRESHOLDS if (rule := gates.rule(name))}
        tickets = [ticket for ticket in self.tickets if has_tag(ticket.tags, tag)] if rules else []
        agent, humans = (self._numbers(tickets, side, is_tag=True) for side in ("agent", "human"))
        return [self._gate(name, tag, rule, agent, humans) for name, rule in rules.items()]

    def _gate(self, name: GateName, tag: str | None, rule: GateRule, agent: Numbers, humans: Numbers) -> ShipGate:
        settings = self.conditions.settings
        if rule.threshold is None and rule.vs_human is None:
            rule = settings.gates.rule(name) or rule
        return ShipGate(name, tag, agent[name], humans[name], rule, settings.min_items_for(name, tag), self.strictness)

    def _flags(self) -> Iterator[tuple[str, str]]:
        agent, humans = self.agent["escalation"].estimate, self.humans["escalation"].estimate
        if agent and agent.value == 0 and (humans is None or humans.value > 0):
            people = f"people escalated {humans.value:.0%} of tickets" if humans else "some tickets need a person"
            yield "never_escalates", f"The agent never escalated, though {people}. Check that it can hand off."
        closes = (one for ticket in self.tickets if (one := ticket.agent) and one.closed and not one.escalated)
        if unanswered := sum(one.useful_after_s == NEVER for one in closes):
            yield (
                "closes_unanswered",
                f"{counted(unanswered, 'ticket')} of the agent's closed with no useful reply. Unless the customer "
                "came back, such a ticket counts as resolved.",
            )
        hedging = self.agent["wrong_confident"].beside["hedging_rate"]
        if hedging and hedging.value > _MOSTLY_HEDGES:
            yield (
                "mostly_hedges",
                f"The agent hedges in {hedging.value:.0%} of its replies, which keeps wrong ones out of the "
                "wrong-confident rate. Go by the plain wrong rate.",
            )


def humans_key(name: GateName) -> str:
    return name.removesuffix("_delta")


def _humans_json(numbers: Numbers) -> dict[str, Any]:
    return {humans_key(name): measure.to_json() for name, measure in numbers.items()}


def _week_json(week: Week) -> dict[str, Any]:
    agent = {name: measure.to_json() for name, measure in week.agent.items()}
    return {
        "week": week.monday.isoformat(),
        "tickets": week.tickets,
        "agent": agent,
        "humans": _humans_json(week.humans),
    }
