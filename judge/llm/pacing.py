"""How fast requests go out: fewer at once after a 429, more again as they succeed."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress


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
