"""Whatever the prices, usage, faults and order of events, the provider never bills more than the cap."""

import asyncio
import tempfile
from contextlib import closing, suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from judge.core.budgets import Budgets, Limits, Project
from judge.core.model_settings import ModelSettings
from judge.llm import budget
from judge.llm import faults as retries
from judge.llm.budget import Budget, BudgetGate
from judge.llm.caller import Caller
from judge.llm.catalog import Price, Rates
from judge.llm.chat import CallFailed, CallSkipped, Chat, Completion, Usage
from judge.llm.faults import Attempts, Kind, ProviderFault
from judge.llm.ledger import Ledger

rate = st.integers(0, 60_000).map(lambda nano: Decimal(nano) / 10**9)
optional_rate = st.none() | rate
share = st.floats(0, 1)
prices = st.builds(
    lambda base, long: Price((base, long)),
    st.builds(Rates, rate, rate, optional_rate, optional_rate, optional_rate),
    st.builds(Rates, rate, rate, optional_rate, optional_rate, optional_rate, st.integers(1, 3000)),
)
events = st.tuples(
    st.sampled_from(["answer"] * 4 + ["no usage", "lost", "gateway", "429", "500", "killed"]),
    st.tuples(share, share, share, share, share),
    st.integers(0, 3),
)


@dataclass
class Till:
    """A provider that bills for every request that it works on, whether or not the answer arrives."""

    price: Price
    events: list
    bill: Decimal = Decimal(0)
    requests: int = 0

    async def ready(self):
        pass

    async def send(self, messages, parameters):
        what, shares, delay = self.events[self.requests % len(self.events)]
        self.requests += 1
        if what in ("429", "500"):
            raise ProviderFault(Kind.RATE_LIMIT if what == "429" else Kind.SERVER, what)
        size, cap = len(messages[0]["content"].encode()), parameters["max_tokens"]
        usage = Usage(*(round(most * part) for most, part in zip((size, cap, size, size, cap), shares, strict=True)))
        self.bill += self.price.cost(usage)
        await asyncio.sleep(delay / 1000)
        if what == "killed":
            raise asyncio.CancelledError
        if what in ("lost", "gateway"):
            raise ProviderFault(Kind.LOST if what == "lost" else Kind.GATEWAY_TIMEOUT, what)
        return Completion("ok", usage=None if what == "no usage" else usage)


async def one_process(home, run, limits, till, sizes, lanes):
    with closing(Ledger(home)) as ledger:
        money = Budget(1000, Project(Path(home), Path(home), Budgets(limits=limits)))
        money.include(run)
        gate = BudgetGate(money, ledger, run)
        caller = Caller(ModelSettings(model="m", max_tokens=200), "judge", till.price, till, lambda: gate, lanes)

        async def call(size):
            with suppress(CallFailed, CallSkipped, asyncio.CancelledError):
                await caller.call(Chat([{"role": "user", "content": "é" * size}]), Attempts(60))

        await asyncio.gather(*map(call, sizes))


@settings(max_examples=60)
@given(
    price=prices,
    script=st.lists(events, min_size=1, max_size=12),
    sizes=st.lists(st.integers(1, 2000), min_size=5, max_size=20),
    lanes=st.integers(1, 16),
    cap=st.integers(0, 60).map(lambda cents: Decimal(cents) / 100),
)
def test_spend_is_never_above_the_cap(price, script, sizes, lanes, cap):
    limits = Limits(run_usd=cap, day_usd=cap * Decimal("1.5"))
    first, second = Till(price, script), Till(price, script[::-1])

    async def two_runs_then_a_resume(home):
        await asyncio.gather(
            one_process(home, "a", limits, first, sizes, lanes), one_process(home, "b", limits, second, sizes, lanes)
        )
        await one_process(home, "a", limits, first, sizes, lanes)

    with (
        tempfile.TemporaryDirectory() as home,
        patch.object(retries, "FIRST_WAIT", 0),
        patch.object(budget, "_POLL_SECONDS", 0.001),
    ):
        asyncio.run(two_runs_then_a_resume(Path(home)))
        with closing(Ledger(Path(home))) as ledger:
            booked = {run: sum(entry.charged for entry in ledger.entries(run)) for run in "ab"}
    assert first.bill <= booked["a"] <= cap
    assert second.bill <= booked["b"] <= cap
    assert booked["a"] + booked["b"] <= limits.day_usd
