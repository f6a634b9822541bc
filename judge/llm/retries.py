"""The only retry layer: which faults get another attempt, when, and when to give the provider up."""

import random
from collections import Counter
from dataclasses import dataclass, field

from judge.llm.faults import Kind, ProviderFault

BILLED_ATTEMPTS = 2
"""A call is paid for at most twice, which is what makes a dry run's bound true."""
LONGEST_WAIT = 300.0
FIRST_WAIT = 0.5
_ONE_CASE = 15

_ATTEMPTS = {Kind.RATE_LIMIT: 7, Kind.SERVER: 4, Kind.GATEWAY_TIMEOUT: 3, Kind.UNREACHABLE: 3}
_REMEDIES = {
    Kind.BAD_KEY: "refused the key ({}). Check the key",
    Kind.UNKNOWN_MODEL: "is not known to its provider ({}). Check the model's name and api_base",
    Kind.QUOTA: "has no quota or credit left ({}). Top the account up",
    Kind.UNREACHABLE: "can't be reached ({}). Check api_base and the network",
}


@dataclass(slots=True)
class Attempts:
    """One call's history."""

    deadline: float
    """Seconds left. Time spent queueing for our own budget or pace does not count."""
    billed: int = 0
    faults: Counter[Kind] = field(default_factory=Counter)

    def wait_after(self, fault: ProviderFault) -> float | None:
        """Seconds until the next attempt, or None when there is to be none."""
        self.faults[fault.kind] += 1
        if fault.kind is Kind.LOST:
            allowed = self.billed < BILLED_ATTEMPTS
        else:
            allowed = self.faults[fault.kind] < _ATTEMPTS.get(fault.kind, 1)
        backoff = min(FIRST_WAIT * 2 ** (self.faults.total() - 1), 16) * random.uniform(0.5, 1)
        wait = max(backoff, (fault.retry_after or 0) + random.uniform(0, FIRST_WAIT / 2))
        if not allowed or wait >= min(self.deadline, LONGEST_WAIT):
            return None
        self.deadline -= wait
        return wait


class Breaker:
    """Tells a provider that is down from a call that is bad."""

    def __init__(self, model: str, concurrency: int) -> None:
        self.successes = 0
        self._model = model
        self._failures_in_a_row = 0
        # Every lane may be held up by a bad case of its own, so it takes more failures than there are lanes.
        self._patience = concurrency + 3

    def succeeded(self) -> None:
        self.successes += 1
        self._failures_in_a_row = 0

    def reason_to_stop(self, fault: ProviderFault, successes_at_start: int) -> str | None:
        """Called when a call has had its last attempt."""
        # A firewall may forbid one case's text. A key that was refused outright has never worked in this run.
        is_one_case = fault.kind is Kind.BAD_KEY and fault.status == 403 and self.successes > 0
        if fault.kind in _REMEDIES and not is_one_case:
            return f"{self._model} {_REMEDIES[fault.kind].format(fault)}."
        if (fault.retry_after or 0) >= LONGEST_WAIT:
            return f"{self._model} asks us to wait {_duration(fault.retry_after or 0)} ({fault})."
        if fault.kind is Kind.RATE_LIMIT and self.successes == successes_at_start:
            return f"{self._model} keeps refusing every request ({fault}). Wait, or set requests_per_minute."
        if fault.kind not in (Kind.TOO_LONG, Kind.FILTERED):
            self._failures_in_a_row += 1
        # One bad case fails once for each of its dimensions and votes, so a provider that has worked gets longer.
        if self._failures_in_a_row >= self._patience + (_ONE_CASE if self.successes else 0):
            return f"{self._model} failed {self._failures_in_a_row} calls in a row, the last with: {fault}."
        return None


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:.0f} hours" if seconds >= 7200 else f"{seconds / 60:.0f} minutes"
