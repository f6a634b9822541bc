"""What a call costs, and the most that it can cost."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Self

from judge.core.budgets import PriceOverride
from judge.llm.chat import Usage

_MILLION = 1_000_000


@dataclass(frozen=True, slots=True)
class Rates:
    """Dollars a token, for a request with more than `above` input tokens."""

    input: Decimal
    output: Decimal
    cached: Decimal | None = None
    cache_write: Decimal | None = None
    reasoning: Decimal | None = None
    above: int = 0

    def cost(self, usage: Usage) -> Decimal:
        cached = min(usage.cached_tokens, usage.input_tokens)
        written = min(usage.cache_write_tokens, usage.input_tokens - cached)
        reasoning = min(usage.reasoning_tokens, usage.output_tokens)
        return (
            (usage.input_tokens - cached - written) * self.input
            + cached * (self.input if self.cached is None else self.cached)
            + written * (self.cache_write or self.input)
            + (usage.output_tokens - reasoning) * self.output
            + reasoning * (self.reasoning or self.output)
        )

    def most(self, input_tokens: int, output_tokens: int) -> Decimal:
        dearest_input = max(self.input, self.cached or 0, self.cache_write or 0)
        return input_tokens * Decimal(dearest_input) + output_tokens * Decimal(max(self.output, self.reasoning or 0))


@dataclass(frozen=True, slots=True)
class Price:
    tiers: tuple[Rates, ...]
    """In rising order of `above`. A long-context tier reprices the whole request."""
    per_request: Decimal = Decimal(0)
    max_input_tokens: int | None = None

    @classmethod
    def from_override(cls, price: PriceOverride) -> Self:
        optional = (price.cached_input_per_million, price.cache_write_per_million, price.reasoning_per_million)
        cached, cache_write, reasoning = (None if rate is None else rate / _MILLION for rate in optional)
        rates = Rates(
            price.input_per_million / _MILLION, price.output_per_million / _MILLION, cached, cache_write, reasoning
        )
        return cls((rates,), max_input_tokens=price.max_input_tokens)

    @property
    def is_free(self) -> bool:
        return self.most(10**9, 1) == 0

    def cost(self, usage: Usage) -> Decimal:
        return self._reachable(usage.input_tokens)[-1].cost(usage) + self.per_request

    def most(self, input_tokens: int, output_tokens: int) -> Decimal:
        """No usage within these two counts costs more."""
        return (
            max(rates.most(input_tokens, output_tokens) for rates in self._reachable(input_tokens)) + self.per_request
        )

    def _reachable(self, input_tokens: int) -> list[Rates]:
        return [self.tiers[0], *(rates for rates in self.tiers[1:] if input_tokens > rates.above)]
