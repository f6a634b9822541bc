"""From a measure and its threshold to pass, fail or incomplete."""

from dataclasses import dataclass, replace
from typing import Any

from judge.core.display import counted
from judge.core.estimate import Estimate
from judge.core.grade import Decision
from judge.ship.measures import Measure
from judge.ship.settings import DEFAULT_THRESHOLDS, HIGHER_IS_BETTER, RATES, GateName, GateRule
from judge.ship.ticket import NEVER
from judge.stats.intervals import size_to_clear, wilson

_ROUNDING = 1e-9


@dataclass(frozen=True, slots=True)
class Demands:
    strict: bool = False
    allow_inferred: bool = False


@dataclass(frozen=True, slots=True)
class Gate:
    name: GateName
    tag: str | None
    measure: Measure
    human: Measure
    rule: GateRule
    min_items: int
    demands: Demands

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
        measure, demands = self.measure, self.demands
        is_relative = self.rule.vs_human is not None
        inferred = measure.inferred or (self.human.inferred if is_relative else "")
        obstacles = {
            measure.doubt: measure.doubt,
            f"it hangs on {counted(measure.missing, 'ticket')} with no value": hangs_on_missing,
            f"it has {estimate.n:,} of the {self.min_items:,} items that it needs": estimate.n < self.min_items,
            "its threshold needs the human team's figure": is_relative and self._relative_threshold is None,
            f"it is inferred, as {inferred}": inferred and not demands.allow_inferred,
            "its interval does not clear the threshold, as --strict asks": demands.strict and self.straddles,
        }
        return next((text for text, applies in obstacles.items() if applies), "")

    def _clears(self, value: float) -> bool:
        threshold = self.threshold
        if threshold is None:
            return True
        return value >= threshold - _ROUNDING if self.name in HIGHER_IS_BETTER else value <= threshold + _ROUNDING
