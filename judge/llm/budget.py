"""The budget gate: reserve the worst case before a call, and settle after it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

from judge.core.budgets import Limits, Project
from judge.core.errors import IncompleteError, InputError, did_you_mean
from judge.core.money import usd
from judge.llm.chat import CallSkipped, Purpose, Usage
from judge.llm.ledger import Basis, Denial, Ledger

_POLL_SECONDS = 0.1


def parse_budget(text: str | float | Decimal, project: Project) -> Decimal:
    """Dollars, or the name of a profile."""
    profiles, written = project.budgets.profiles, str(text).strip()
    if written in profiles:
        return profiles[written]
    with suppress(InvalidOperation):
        amount = Decimal(written.removeprefix("$"))
        if amount.is_finite() and 0 <= amount <= 10**9:
            return abs(amount)
    known = f"a profile of budgets.toml ({', '.join(profiles)})" if profiles else "a [profiles] entry in budgets.toml"
    raise InputError(
        f'--budget "{written}" is neither dollars, such as 5.00, nor {known}.{did_you_mean(written, profiles)}'
    )


@dataclass(frozen=True, slots=True)
class Reservation:
    call: int
    model: str
    amount: Decimal


class BudgetGate:
    """Grants reservations in the order asked, so that a run which stops early has finished whole cases.

    It writes from the event loop: a transaction takes about a millisecond, and handing it to a thread took several.
    """

    def __init__(self, ledger: Ledger, run: str, limits: Limits) -> None:
        self.spent = sum((entry.charged for entry in ledger.entries(run)), Decimal(0))
        self.closed: str | None = None
        """Why no further call is granted."""
        self.budget_stops: set[str] = set()
        """The refusals that were for the run's own budget, and not for a day's or a month's limit."""
        self._ledger, self._run, self._limits = ledger, run, limits
        self._queue = asyncio.Lock()
        self._settled = asyncio.Event()
        self._in_flight = 0

    async def reserve(
        self, purpose: Purpose, model: str, amount: Decimal, seconds: float, still_wanted: Callable[[], None]
    ) -> Reservation:
        """`still_wanted` raises if the caller has stopped while it waited for its turn."""
        async with self._queue:
            while True:
                still_wanted()
                if self.closed:
                    raise CallSkipped(self.closed)
                outcome = self._try(purpose, model, amount, seconds)
                if isinstance(outcome, int):
                    self._in_flight += 1
                    return Reservation(outcome, model, amount)
                if self._in_flight:
                    self._settled.clear()
                    await self._settled.wait()
                elif outcome is None:
                    await asyncio.sleep(_POLL_SECONDS)
                else:
                    reason = _explain(outcome, amount)
                    if outcome.scope == "run":
                        self.budget_stops.add(reason)
                    raise CallSkipped(reason)

    def settle(self, reservation: Reservation, basis: Basis, cost: Decimal, usage: Usage | None = None) -> None:
        if cost > reservation.amount:
            self.closed = (
                f"{reservation.model} billed {usd(cost)} for a call that could cost at most {usd(reservation.amount)}. "
                "The real amount is booked, and no more calls are made. Check that the provider honours max_tokens."
            )
        try:
            self._ledger.settle(reservation.call, basis, cost, usage)
        except IncompleteError as error:
            # The reservation stands, and the answer that was paid for is still used.
            self.closed = str(error)
        finally:
            self.spent += cost
            self._in_flight -= 1
            self._settled.set()

    def _try(self, purpose: Purpose, model: str, amount: Decimal, seconds: float) -> int | Denial | None:
        """None when the limit is one that other processes' calls in flight may still make room under."""
        outcome = self._ledger.reserve(self._run, purpose, model, amount, self._limits, seconds)
        if isinstance(outcome, Denial) and outcome.scope != "run":
            if self._ledger.others_in_flight(self._run):
                return None
            # The last of them may have settled between the two looks.
            return self._ledger.reserve(self._run, purpose, model, amount, self._limits, seconds)
        return outcome


def _explain(denial: Denial, amount: Decimal) -> str:
    limit = "budget" if denial.scope == "run" else f"{denial.scope}_usd limit in budgets.toml"
    return (
        f"The {usd(denial.limit)} {limit} has no room left: {usd(denial.spent)} is spent, "
        f"and the next call could cost {usd(amount)}."
    )
