"""A command's one budget, and the gate that reserves each call's worst case in it and settles afterwards."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal, InvalidOperation

from judge.core.budgets import Project, Spend
from judge.core.display import usd
from judge.core.errors import IncompleteError, InputError, did_you_mean
from judge.llm.chat import CallSkipped, Purpose, Usage
from judge.llm.ledger import Basis, BatchRecord, Denial, Ledger

INTERRUPTED = "The run was interrupted."
_POLL_SECONDS = 0.1


class Budget:
    """What one command may spend over all its runs, and whether it has been told to stop."""

    def __init__(self, given: str | float | Decimal | None, project: Project) -> None:
        asked, most = None if given is None else _parse(given, project), project.budgets.limits.run_usd
        self.project = project
        self.limit = asked
        """None when no model may be called."""
        self.warnings: list[str] = []
        if asked is not None and most is not None and asked > most:
            self.limit = most
            self.warnings.append(f"The budget is {usd(most)}, not {usd(asked)}: run_usd in budgets.toml caps it.")
        self.spend = Spend(self.limit)
        """By this command alone."""
        self.held = Decimal(0)
        """Reserved for the calls in flight."""
        self.refusals: list[str] = []
        """Why calls did not fit under `limit`. Those that a day's or a month's limit refused are not here."""
        self.closed: str | None = None
        """Why no further call is granted, whatever is left."""
        self.is_interrupted = False
        self._resumed: dict[str, Decimal] = {}
        self._batches: set[int] = set()

    def interrupt(self) -> None:
        """Start nothing more, in this run or a later one. Safe in a signal handler, and from any thread."""
        self.is_interrupted = True

    def include(self, run: str) -> None:
        """What this run has spent under earlier commands counts too."""
        self._resumed[run] = Decimal(0)

    def read_earlier(self, run: str, ledger: Ledger) -> None:
        """Called under the run's lock and before its first call, so that no other process can add to it."""
        if run in self._resumed:
            self._resumed[run] = sum((entry.charged for entry in ledger.entries(run)), Decimal(0))

    def add_batch(self, batch: "Reservation") -> None:
        """It may outlive the command, so it counts as spent in full until it is collected."""
        self._batches.add(batch.call)
        self.spend.add_call(batch.purpose, batch.amount, is_estimated=True)

    def settle_batch(self, batch: "Reservation", run: str, cost: Decimal, is_estimated: bool) -> None:
        """One that neither this command nor its resumed run has sent came out of another budget."""
        if batch.call in self._batches:
            self.spend.judge_usd += cost - batch.amount
            self.spend.estimated_usd += (cost if is_estimated else 0) - batch.amount
        elif run in self._resumed:
            self._resumed[run] += cost - batch.amount

    @property
    def spent(self) -> Decimal:
        return self.spend.total_usd + sum(self._resumed.values())

    @property
    def left(self) -> Decimal:
        return max(Decimal(0), (self.limit or Decimal(0)) - self.spent)


def _parse(text: str | float | Decimal, project: Project) -> Decimal:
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
    purpose: Purpose
    model: str
    amount: Decimal


class BudgetGate:
    """Grants one run's reservations in the order asked, so that a run which stops early has finished whole cases.

    It writes from the event loop: a transaction takes about a millisecond, and handing it to a thread took several.
    """

    def __init__(self, budget: Budget, ledger: Ledger, run: str) -> None:
        budget.read_earlier(run, ledger)
        self._budget, self.ledger, self._run = budget, ledger, run
        self._queue = asyncio.Lock()
        self._settled = asyncio.Event()
        self._in_flight = 0

    async def reserve(
        self, purpose: Purpose, model: str, amount: Decimal, seconds: float, still_wanted: Callable[[], None]
    ) -> Reservation:
        """`still_wanted` raises if the caller has stopped while it waited for its turn."""
        budget, amount = self._budget, _as_booked(amount)
        async with self._queue:
            while True:
                still_wanted()
                if reason := INTERRUPTED if budget.is_interrupted else budget.closed:
                    raise CallSkipped(reason)
                outcome = self._try(purpose, model, amount, seconds)
                if isinstance(outcome, int):
                    self._in_flight += 1
                    budget.held += amount
                    return Reservation(outcome, purpose, model, amount)
                if self._in_flight:
                    self._settled.clear()
                    await self._settled.wait()
                elif outcome is None:
                    await asyncio.sleep(_POLL_SECONDS)
                else:
                    raise CallSkipped(self._refusal(outcome, amount))

    def settle(self, reservation: Reservation, basis: Basis, cost: Decimal, usage: Usage | None = None) -> None:
        budget = self._budget
        self._close_if_overbilled(reservation, cost)
        try:
            self.ledger.settle(reservation.call, basis, cost, usage)
        except IncompleteError as error:
            # The reservation stands, and the answer that was paid for is still used.
            budget.closed = str(error)
        finally:
            budget.held -= reservation.amount
            budget.spend.add_call(reservation.purpose, _as_booked(cost), is_estimated=basis == "estimated")
            self._in_flight -= 1
            self._settled.set()

    def room(self) -> Decimal:
        """The most that could be reserved now."""
        budget = self._budget
        tightest = self.ledger.tightest(budget.project.budgets.limits)
        return min(budget.left - budget.held, tightest.room if tightest else budget.left)

    def reserve_batch(self, model: str, amount: Decimal, record: BatchRecord) -> Reservation:
        budget, amount = self._budget, _as_booked(amount)
        if reason := INTERRUPTED if budget.is_interrupted else budget.closed:
            raise CallSkipped(reason)
        outcome: int | Denial = Denial("run", budget.limit or Decimal(0), budget.spent)
        if budget.held + amount <= budget.left:
            # It is due at once, so that no other run waits for it to hand something back.
            outcome = self.ledger.reserve(self._run, "judge", model, amount, budget.project.budgets.limits, 0, record)
        if isinstance(outcome, Denial):
            raise CallSkipped(self._refusal(outcome, amount))
        budget.add_batch(reservation := Reservation(outcome, "judge", model, amount))
        return reservation

    def settle_batch(
        self, batch: Reservation, run: str | None, basis: Basis, cost: Decimal, usage: Usage | None, record: BatchRecord
    ) -> None:
        self._close_if_overbilled(batch, cost)
        self.ledger.settle(batch.call, basis, cost, usage, record)
        self._budget.settle_batch(batch, run or self._run, _as_booked(cost), basis == "estimated")

    def _close_if_overbilled(self, reservation: Reservation, cost: Decimal) -> None:
        if cost > reservation.amount:
            self._budget.closed = (
                f"{reservation.model} billed {usd(cost)} for a call that could cost at most {usd(reservation.amount)}. "
                "The real amount is booked, and no more calls are made. Check that the provider honours max_tokens."
            )

    def _try(self, purpose: Purpose, model: str, amount: Decimal, seconds: float) -> int | Denial | None:
        """None when other runs' calls in flight may still make room."""
        budget, limits = self._budget, self._budget.project.budgets.limits
        if amount and budget.held + amount > budget.left:
            return None if budget.held else Denial("run", budget.limit or Decimal(0), budget.spent)
        outcome = self.ledger.reserve(self._run, purpose, model, amount, limits, seconds)
        if isinstance(outcome, Denial):
            if self.ledger.others_in_flight(self._run):
                return None
            # The last of them may have settled between the two looks.
            return self.ledger.reserve(self._run, purpose, model, amount, limits, seconds)
        return outcome

    def _refusal(self, denial: Denial, amount: Decimal) -> str:
        limit = "budget" if denial.scope == "run" else f"{denial.scope}_usd limit in budgets.toml"
        reason = (
            f"The {usd(denial.limit)} {limit} has no room left: {usd(denial.spent)} is spent, "
            f"and the next call could cost {usd(amount)}."
        )
        if denial.scope == "run":
            self._budget.refusals.append(reason)
        return reason


def _as_booked(amount: Decimal) -> Decimal:
    """Rounded as the ledger rounds it, so that the two totals agree."""
    return amount.quantize(Decimal("1e-9"), ROUND_CEILING)
