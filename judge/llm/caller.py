"""One model behind the pace, the budget and the retries."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import chain
from typing import TYPE_CHECKING, Any

from judge.core.errors import IncompleteError
from judge.core.model_settings import ModelSettings
from judge.llm.budget import BudgetGate, Reservation
from judge.llm.catalog import Price
from judge.llm.chat import (
    CallFailed,
    CallSkipped,
    Chat,
    Client,
    Completion,
    Dialect,
    Purpose,
    likely_usage,
    most_input_tokens,
)
from judge.llm.faults import MAY_BE_BILLED, Attempts, Breaker, Kind, ProviderFault

if TYPE_CHECKING:
    from tenacity import RetryCallState

# Few tokenizers average this many bytes a token, so a longer prompt surely does not fit.
_MOST_BYTES_PER_TOKEN = 6


class Pacer:
    def __init__(self, concurrency: int, requests_per_minute: float | None) -> None:
        self._ceiling = concurrency
        self._allowed = float(concurrency)
        self._gap = 60 / requests_per_minute if requests_per_minute else 0.0
        self._active = 0
        self._next_start = 0.0
        self._last_cut = 0.0
        self._waiting: deque[asyncio.Event] = deque()
        self._released = False

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        """Slots are given in the order asked."""
        wake = asyncio.Event()
        self._waiting.append(wake)
        try:
            while not self._released and (delay := self._delay(wake)) != 0:
                wake.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(delay):
                        await wake.wait()
            self._active += 1
            self._next_start = time.monotonic() + self._gap
        finally:
            self._waiting.remove(wake)
            self._wake_next()
        try:
            yield
        finally:
            self._active -= 1
            self._wake_next()

    def succeeded(self) -> None:
        self._allowed = min(self._ceiling, self._allowed + max(1 / self._allowed, 0.25))

    def throttled(self, sent_at: float, retry_after: float | None) -> None:
        now = time.monotonic()
        # Requests that were already out when we slowed down say nothing about the new pace.
        if sent_at > self._last_cut:
            self._allowed, self._last_cut = max(1.0, self._allowed / 2), now
        # The limit is the account's, so every request waits.
        self._next_start = max(self._next_start, now + (retry_after or 0))

    def release_all(self) -> None:
        """Stop holding anyone back, so that each caller finds out at once that the work has stopped."""
        self._released = True
        self._wake_next()

    def _delay(self, wake: asyncio.Event) -> float | None:
        if self._waiting[0] is not wake or self._active >= int(self._allowed):
            return None
        return max(0.0, self._next_start - time.monotonic())

    def _wake_next(self) -> None:
        if self._waiting:
            self._waiting[0].set()


@dataclass(frozen=True, slots=True)
class Quote:
    likely: Decimal = Decimal(0)
    most: Decimal = Decimal(0)

    def __add__(self, other: "Quote") -> "Quote":
        return Quote(self.likely + other.likely, self.most + other.most)


class _Adapted(Exception):
    """The model refused a parameter, and the next attempt leaves it out."""


class Caller:
    def __init__(
        self,
        settings: ModelSettings,
        purpose: Purpose,
        price: Price,
        client: Client,
        gate: Callable[[], BudgetGate],
        concurrency: int,
        dialect: Dialect | None = None,
    ) -> None:
        self.settings, self.purpose, self.price, self.client = settings, purpose, price, client
        self.stopped: str | None = None
        """Why this model gets no further calls."""
        self.given_up: str | None = None
        """The same, when the cause is a fault of the provider."""
        self.forgone = Decimal(0)
        """The quoted cost of the calls that were skipped."""
        self.dearest_forgone = Decimal(0)
        """The largest reservation among them."""
        self._quoted = self._charged = Decimal(0)
        self.cache_saved = Decimal(0)
        self.gate = gate
        self.dialect = dialect or Dialect(settings)
        self._pacer = Pacer(concurrency, settings.requests_per_minute)
        self._breaker = Breaker(settings.model, concurrency)
        self._stopping = asyncio.Event()
        self._loading = asyncio.Lock()

    def quote(self, chat: Chat, price: Price | None = None) -> Quote:
        price = price or self.price
        return Quote(
            price.cost(self.dialect.likely_usage(chat)), price.most(most_input_tokens(chat), self.dialect.cap(chat))
        )

    def likely_cost(self, chat: Chat, sent: set[int]) -> Decimal:
        """With the provider's prompt cache. `sent` holds the beginnings of earlier requests, and gains this one's."""
        beginning, size, cached, marked = hash(str(chat.schema)), 0, 0, 0
        for text, is_marked in chain.from_iterable(chat.pieces()):
            beginning, size = hash((beginning, text)), size + len(text.encode(errors="replace"))
            if is_marked and size // 4 >= self.dialect.traits.least_cached_tokens:
                cached, marked = size // 4 if beginning in sent else cached, size // 4
                sent.add(beginning)
        usage = self.dialect.likely_usage(chat)
        # A provider that charges for writes keeps only what it is told to.
        if self.price.tiers[0].cache_write and not self.dialect.marks:
            return self.price.cost(usage)
        return self.price.cost(replace(usage, cached_tokens=cached, cache_write_tokens=marked - cached))

    def forgo(self, quote: Quote) -> None:
        self.forgone += quote.likely
        self.dearest_forgone = max(self.dearest_forgone, quote.most)

    @property
    def cost_ratio(self) -> Decimal:
        """How the calls so far compare with their quotes, which knew neither the tokenizer nor the answer."""
        return self._charged / self._quoted if self._quoted else Decimal(1)

    def give_up(self, reason: str) -> None:
        self.given_up = self.given_up or reason
        self.stop(reason)

    def stop(self, reason: str) -> None:
        self.stopped = self.stopped or reason
        self._stopping.set()
        self._pacer.release_all()

    async def call(self, chat: Chat, attempts: Attempts) -> Completion:
        successes_at_start = self._breaker.successes
        try:
            self._require_running()
            self._require_fit(chat)
            return await self._retried(chat, attempts)
        except CallSkipped as skip:
            self.forgo(self.quote(chat))
            self.stop(str(skip))
            raise
        except ProviderFault as fault:
            if reason := self._breaker.reason_to_stop(fault, successes_at_start):
                self.give_up(reason)
            if fault.kind is Kind.TOO_LONG:
                raise CallFailed(f"Too long for {self.settings.model}, and nothing was cut to fit: {fault}") from fault
            raise CallFailed(reason or f"{self.settings.model} failed: {fault}") from fault

    async def _retried(self, chat: Chat, attempts: Attempts) -> Completion:
        from tenacity import AsyncRetrying

        wait: float | None = None

        def should_retry(state: "RetryCallState") -> bool:
            nonlocal wait
            error = state.outcome and state.outcome.exception()
            wait = attempts.wait_after(error) if isinstance(error, ProviderFault) else 0.0
            return isinstance(error, ProviderFault | _Adapted) and wait is not None

        retrying = AsyncRetrying(retry=should_retry, wait=lambda state: wait or 0.0, sleep=self.sleep)
        completion: Completion = await retrying(self._attempt, chat, attempts)
        return completion

    async def _attempt(self, chat: Chat, attempts: Attempts) -> Completion:
        async with self._loading:
            self._require_running()
            await self.client.ready()
        async with self._pacer.slot():
            reservation = await self._reserve(chat)
            parameters, sent_at = self.dialect.parameters(chat), time.monotonic()
            try:
                completion = await self._send(chat, parameters, attempts)
            except ProviderFault as fault:
                self._book_fault(reservation, fault, attempts, sent_at)
                if self.dialect.adapt(parameters, fault):
                    raise _Adapted from fault
                raise
            except BaseException:
                self.gate().settle(reservation, "estimated", reservation.amount)
                raise
            self._book_answer(reservation, chat, completion, attempts)
            return completion

    async def _reserve(self, chat: Chat) -> Reservation:
        self._require_running()
        try:
            return await self.gate().reserve(
                self.purpose, self.settings.model, self.quote(chat).most, self.settings.timeout, self._require_running
            )
        except CallSkipped as skip:
            # Stop before the next in line is asked, or a cheaper call would jump the queue.
            self.stop(str(skip))
            raise
        except IncompleteError as error:
            raise CallSkipped(str(error)) from error

    async def _send(self, chat: Chat, parameters: dict[str, Any], attempts: Attempts) -> Completion:
        started, allowed = time.monotonic(), min(self.settings.timeout, attempts.deadline)
        try:
            # A client's own timeout is between bytes, so a trickling answer would outlive it.
            async with asyncio.timeout(allowed):
                completion = await self.client.send(self.dialect.messages(chat), parameters)
        except TimeoutError as error:
            raise ProviderFault(
                Kind.LOST, f"timed out after {allowed:.3g} s. If it is just slow, raise its timeout"
            ) from error
        finally:
            attempts.deadline -= time.monotonic() - started
        return replace(completion, seconds=time.monotonic() - started)

    def _book_fault(self, reservation: Reservation, fault: ProviderFault, attempts: Attempts, sent_at: float) -> None:
        if fault.kind is Kind.RATE_LIMIT:
            self._pacer.throttled(sent_at, fault.retry_after)
        if fault.kind in MAY_BE_BILLED:
            attempts.billed += 1
            self.gate().settle(reservation, "estimated", reservation.amount)
        else:
            self.gate().settle(reservation, "refused", Decimal(0))

    def _book_answer(self, reservation: Reservation, chat: Chat, completion: Completion, attempts: Attempts) -> None:
        attempts.billed += 1
        self._pacer.succeeded()
        self._breaker.succeeded()
        usage = completion.usage
        cost = self.price.cost(usage) if usage else reservation.amount
        self._quoted += self.quote(chat).likely
        self._charged += cost
        self.cache_saved += self.price.full_cost(usage) - cost if usage else 0
        self.gate().settle(reservation, "metered" if usage else "estimated", cost, usage)

    async def sleep(self, seconds: float) -> None:
        """Ends early when the model is stopped."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), seconds)

    def _require_running(self) -> None:
        if self.stopped:
            raise CallSkipped(self.stopped)

    def _require_fit(self, chat: Chat) -> None:
        # Some local servers cut a long prompt without a word, so refuse what is known not to fit.
        limit, size = self.price.max_input_tokens, likely_usage(chat, 0).input_tokens * 4
        if limit and size > limit * _MOST_BYTES_PER_TOKEN:
            raise ProviderFault(Kind.TOO_LONG, f"the prompt has {size:,} bytes, and the model reads {limit:,} tokens")
