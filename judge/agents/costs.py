"""Gives a reply that reports its tokens, and no cost, their list price."""

from dataclasses import replace
from decimal import Decimal

from judge.core.budgets import Budgets
from judge.core.conversation import Conversation, Exchange
from judge.core.display import excerpt
from judge.core.reply import CallUsage, TokenUsage
from judge.llm.catalog import Price, price_of_reported
from judge.llm.chat import Usage

_LEFT_OUT = "so they have no cost, and the agent's total leaves them out"


class ReplyCosts:
    def __init__(self, budgets: Budgets, agent_model: str | None) -> None:
        """`agent_model` stands in where tokens come with no model."""
        self._budgets, self._agent_model = budgets, agent_model
        self._prices: dict[str | None, Price | None] = {}

    def add_to(self, conversation: Conversation) -> Conversation:
        for exchange in conversation.exchanges:
            if exchange.reply.usage is not None:
                return replace(conversation, exchanges=tuple(map(self._priced, conversation.exchanges)))
        return conversation

    def _priced(self, exchange: Exchange) -> Exchange:
        reply = exchange.reply
        if reply.usage is None or reply.cost_usd is not None:
            return exchange
        calls = reply.usage.calls
        costs = [self._cost(call, call.model) for call in calls] if calls else [self._cost(reply.usage, reply.model)]
        known = [cost for cost in costs if cost is not None]
        if len(known) < len(costs):
            return exchange
        return replace(exchange, reply=reply.model_copy(update={"cost_usd": float(sum(known))}))

    def _cost(self, tokens: CallUsage | TokenUsage, model: str | None) -> Decimal | None:
        # A run that reports no usage doesn't wait for these.
        model = model or self._agent_model
        if model not in self._prices:
            self._prices[model] = price_of_reported(model, self._budgets) if model else None
        price = self._prices[model]
        usage = Usage(tokens.input_tokens, tokens.output_tokens, tokens.cached_tokens, tokens.cache_write_tokens)
        return None if price is None else price.cost(usage)

    def warnings(self) -> list[str]:
        unpriced = [model for model, price in self._prices.items() if price is None]
        found = []
        if None in unpriced:
            found.append(f"Some replies report tokens of no named model, {_LEFT_OUT}. Name it in agent.model.")
        if names := excerpt(", ".join(f'"{model}"' for model in unpriced if model), 200):
            found.append(
                f"Some replies used {names}, of which no price is known, {_LEFT_OUT}. "
                'Add [prices."NAME"] to budgets.toml, with input_per_million and output_per_million.'
            )
        return found
