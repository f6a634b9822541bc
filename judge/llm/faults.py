"""What a provider's failure means: whether it was billed, when to try again, and when to give up."""

import random
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum, auto

from judge.core.display import excerpt
from judge.core.limits import MAX_REPLY_BYTES
from judge.core.secrets import redact

_QUOTA = re.compile(
    r"insufficient[_ ](quota|credits|balance|funds)|exceeded your current quota|credit balance|billing[_ ]hard[_ ]limit"
    r"|budget (has been )?exceeded|usage limits",
    re.I,
)
_DEPLETED = re.compile(r"credits are depleted", re.I)
_PER_DAY = re.compile(r"PerDay|per_day")
_PER_MINUTE = re.compile(r"per[_ ]?minute|retry in [\d.]+m?s", re.I)
_TOO_LONG = re.compile(
    r"context[_ ](length|window|size)|prompt is too long|input (is )?too long|too many (input )?tokens"
    r"|request[_ ]too[_ ]large|input token count.*exceeds",
    re.I,
)
_BAD_KEY = re.compile(r"api[_ ]key[_ ](not valid|invalid|expired)|(invalid|incorrect)[_ ](x-)?api[_ -]key", re.I)
_UNKNOWN_MODEL = re.compile(
    r"model[_ ]not[_ ]found|(invalid|unknown|no such)[_ ]model|model.{0,80}(not found|not exist)", re.I
)
_FILTERED = re.compile(r"content[_ ](filter|policy|management)|moderation|flagged", re.I)
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"([\d.]+)s"')
_MESSAGE = re.compile(r'"message":\s*"((?:[^"\\]|\\.)+)"')
BILLED_ATTEMPTS = 2
"""A call is paid for at most twice, which is what makes a dry run's bound true."""
LONGEST_WAIT = 300.0
FIRST_WAIT = 0.5
_ONE_CASE = 15
# Bedrock names no time, and refills each minute. The waits between this many attempts come to 63 s at the least.
_ATTEMPTS_OVER_A_MINUTE = 10


class Kind(Enum):
    RATE_LIMIT = auto()
    SERVER = auto()
    GATEWAY_TIMEOUT = auto()
    """A proxy gave up waiting. The model behind it may have answered, and billed."""
    UNREACHABLE = auto()
    """No connection was made, so nothing was sent."""
    LOST = auto()
    """The request left, and no readable answer came back."""
    TOO_LONG = auto()
    FILTERED = auto()
    REJECTED = auto()
    BAD_KEY = auto()
    UNKNOWN_MODEL = auto()
    QUOTA = auto()
    DAILY_QUOTA = auto()


MAY_BE_BILLED = frozenset({Kind.LOST, Kind.GATEWAY_TIMEOUT})


class ProviderFault(Exception):
    def __init__(
        self, kind: Kind, detail: str, retry_after: float | None = None, body: str = "", status: int | None = None
    ) -> None:
        super().__init__(excerpt(redact(detail), 400))
        self.kind = kind
        self.retry_after = retry_after
        self.body = redact(body)
        self.status = status


class ResponseTooLarge(ProviderFault):
    def __init__(self, limit: int = MAX_REPLY_BYTES) -> None:
        super().__init__(Kind.LOST, f"the response is over the limit of {limit // 2**20} MB")


_ATTEMPTS = {Kind.RATE_LIMIT: 7, Kind.SERVER: 4, Kind.GATEWAY_TIMEOUT: 3, Kind.UNREACHABLE: 3}
_REMEDIES = {
    Kind.BAD_KEY: "refused the key ({}). Check the key",
    Kind.UNKNOWN_MODEL: "is not known to its provider ({}). Check the model's name and api_base",
    Kind.QUOTA: "has no quota or credit left ({}). Top the account up",
    Kind.DAILY_QUOTA: "has used up its quota for the day ({}). Resume once that is reset, or have it raised",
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
        elif fault.kind is Kind.RATE_LIMIT and fault.retry_after is None:
            allowed = self.faults[fault.kind] < _ATTEMPTS_OVER_A_MINUTE
        else:
            allowed = self.faults[fault.kind] < _ATTEMPTS.get(fault.kind, 1)
        backoff = min(FIRST_WAIT * 2 ** (self.faults.total() - 1), 64 * FIRST_WAIT) * random.uniform(0.5, 1)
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


def fault_from_response(status: int, body: str, headers: Mapping[str, str]) -> ProviderFault:
    message = match[1] if (match := _MESSAGE.search(body)) else body
    return ProviderFault(_kind(status, body), f"HTTP {status}: {message}", _retry_after(headers, body), body, status)


def _kind(status: int, body: str) -> Kind:
    if status in (408, 504, 524):
        return Kind.GATEWAY_TIMEOUT
    # Gemini words all its limits like a spent quota, and says "retry in 36s" even of a day's.
    if status == 429 and _PER_DAY.search(body):
        return Kind.DAILY_QUOTA
    if status == 402 or (status < 500 and _DEPLETED.search(body)):
        return Kind.QUOTA
    if status < 500 and _QUOTA.search(body) and not _PER_MINUTE.search(body):
        return Kind.QUOTA
    if status == 429:
        return Kind.TOO_LONG if "request too large" in body.lower() else Kind.RATE_LIMIT
    if status == 413 or _TOO_LONG.search(body):
        return Kind.TOO_LONG
    if status >= 500:
        return Kind.SERVER
    if _FILTERED.search(body):
        return Kind.FILTERED
    if status in (401, 403) or _BAD_KEY.search(body):
        return Kind.BAD_KEY
    return Kind.UNKNOWN_MODEL if status in (404, 405) or _UNKNOWN_MODEL.search(body) else Kind.REJECTED


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    lowered = {name.lower(): value for name, value in headers.items()}
    with suppress(KeyError, ValueError):
        return max(0.0, float(lowered["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(lowered["retry-after"]))
    with suppress(KeyError, ValueError, TypeError):
        return max(0.0, (parsedate_to_datetime(lowered["retry-after"]) - datetime.now(UTC)).total_seconds())
    with suppress(ValueError):
        return float(match[1]) if (match := _RETRY_DELAY.search(body)) else None
    return None


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:.0f} hours" if seconds >= 7200 else f"{seconds / 60:.0f} minutes"
