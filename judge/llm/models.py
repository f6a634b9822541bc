"""The models that one run calls, under its command's budget."""

import os
from collections.abc import Callable
from contextlib import suppress
from decimal import ROUND_CEILING, Decimal
from typing import NamedTuple, Self

from judge.core.budgets import Project, Spend
from judge.core.errors import IncompleteError, InputError
from judge.core.model_settings import ModelSettings
from judge.core.secrets import remember
from judge.llm.budget import Budget, BudgetGate
from judge.llm.cache import AnswerCache, CachedModel
from judge.llm.caller import Caller
from judge.llm.catalog import Price, find_key, key_variables, lacks_key, price_of, provider_of, traits_of
from judge.llm.chat import Client, Dialect, Purpose
from judge.llm.direct_client import DirectClient
from judge.llm.ledger import Ledger, booked_calls, ledger_path
from judge.llm.litellm_client import LiteLLMClient

DEFAULT_CONCURRENCY = 8
_MARGIN = Decimal("1.25")
_ROLES = {"judge": "The judge", "agent": "The llm agent", "customer": "The simulated customer"}


class Access(NamedTuple):
    """How a model is opened, where that differs from the usual."""

    endpoint: str | None = None
    """`api_base` as written in set.yaml. It keys the cache, so `${NAME}` lets machines share verdicts."""
    unavailable: str | None = None
    """Why the model can't be called, when its cached answers are still wanted."""


class Models:
    """Use as `async with`. Opening a model calls nothing, and the ledger is touched only at the first call."""

    def __init__(self, budget: Budget, run_id: str, concurrency: int = DEFAULT_CONCURRENCY) -> None:
        self.budget, self.cache = budget, AnswerCache(budget.project.home)
        self.opened: list[CachedModel] = []
        self.requires_keys = True
        self.remote_client: Callable[[ModelSettings, Purpose, Price], Client] | None = None
        """Set when requests leave from other machines, with their keys."""
        self._project, self._run_id, self._concurrency = budget.project, run_id, concurrency
        self._ledger: Ledger | None = None
        self._gate: BudgetGate | None = None
        self._warnings: list[str] = []
        if budget.limit is not None:
            _require_readable_state(budget.project, self.cache)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        for model in self.opened:
            await model.caller.client.close()
        if self._ledger:
            self._ledger.close()
        self.cache.close()

    def open(self, settings: ModelSettings, purpose: Purpose, access: Access | None = None) -> CachedModel:
        access = access or Access(settings.api_base)
        if self.budget.limit is None:
            flags = (
                "--budget USD"
                if purpose == "judge"
                else "--budget USD (with --deterministic-only to leave the judge out)"
            )
            raise InputError(
                f"{_ROLES[purpose]} calls {settings.model}, and no model is called without a budget. Add {flags}."
            )
        price = price_of(settings.model, self._project.budgets)
        unavailable = access.unavailable
        if self.budget.limit == 0 and not price.is_free:
            unavailable = f"A budget of $0 allows no call to {settings.model}."
        if not unavailable and self.requires_keys:
            _require_route(settings, purpose)
        if self.remote_client and not unavailable:
            client = self.remote_client(settings, purpose, price)
        else:
            if not unavailable and self.requires_keys:
                require_key(settings, purpose, price)
            client = local_client(settings)
        dialect = _dialect(settings, purpose, price)
        if not unavailable:
            dialect.require_room()
        if day := dialect.traits.retired_on:
            self._warnings.append(
                f"{settings.model} was due to be retired on {day}, and may fail. Choose a newer model."
            )
        caller = Caller(settings, purpose, price, client, self._open_gate, self._concurrency, dialect)
        if unavailable:
            caller.stop(unavailable)
        self.opened.append(CachedModel(caller, self.cache, access.endpoint))
        return self.opened[-1]

    def stop(self, reason: str) -> None:
        """Let the calls in flight finish, and make no more."""
        for model in self.opened:
            model.caller.stop(reason)

    def cost_to_finish(self) -> Decimal | None:
        """The likely cost of the verdicts that were skipped. None if there are none, or turns are missing too."""
        skipped = [model.caller for model in self.opened if model.caller.forgone]
        if not skipped or any(caller.purpose != "judge" for caller in skipped):
            return None
        return sum((caller.forgone * caller.cost_ratio for caller in skipped), Decimal(0))

    def budget_for(self, spent: Decimal, to_finish: Decimal) -> Decimal:
        """A budget that should finish the run: the last call must still find room for its worst case."""
        room = max(model.caller.dearest_forgone for model in self.opened)
        return (spent + to_finish * _MARGIN + room).quantize(Decimal("0.01"), ROUND_CEILING)

    def stops(self) -> list[str]:
        """Why a provider was given up in the middle of the work."""
        return [model.caller.given_up for model in self.opened if model.caller.given_up]

    def warnings(self) -> list[str]:
        closed = [self.budget.closed] if self.budget.closed else []
        return [*self.budget.warnings, *self._warnings, *closed, *self.cache.warnings]

    def _open_gate(self) -> BudgetGate:
        if self._gate is None:
            limits, home = self._project.budgets.limits, self._project.home
            has_calendar_limit = limits.day_usd is not None or limits.month_usd is not None
            if has_calendar_limit and os.environ.get("CI") and not ledger_path(home).exists():
                self._warnings.append(
                    f"This CI job has a fresh ledger, so day_usd and month_usd count only its own calls. "
                    f"Keep {home} between jobs to make them hold."
                )
            self._ledger = Ledger(home)
            self._gate = BudgetGate(self.budget, self._ledger, self._run_id)
        return self._gate


def spend_of(project: Project, run_id: str) -> Spend:
    """What the ledger holds for a run, calls lost in flight included."""
    spend = Spend()
    for call in booked_calls(project.home, run_id):
        spend.add_call(call.purpose, call.charged, call.is_estimated)
    return spend


def _require_readable_state(project: Project, cache: AnswerCache) -> None:
    """A newer format is bad input, to be found before the agent is called. Damage is dealt with when it is met."""
    cache.require_readable()
    if ledger_path(project.home).exists():
        with suppress(IncompleteError):
            Ledger(project.home).close()


def _require_route(settings: ModelSettings, purpose: Purpose) -> None:
    model = settings.model
    if settings.client == "litellm" and not provider_of(model):
        raise InputError(f'{_ROLES[purpose]} "{model}" names no provider. For your own server, write "openai/{model}".')


def require_key(settings: ModelSettings, purpose: Purpose, price: Price) -> None:
    if lacks_key(settings) and not price.is_free:
        variable = key_variables(settings.model)[0]
        free_way = ", or use --budget 0 for cached verdicts only, or --judge embedded" if purpose == "judge" else ""
        raise InputError(f"{_ROLES[purpose]} {settings.model} has no key. Set {variable}{free_way}.")


def local_client(settings: ModelSettings) -> Client:
    key = find_key(settings) or ""
    remember(key)
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"The key for {settings.model} holds a line break or another stray character. Set it again.")
    return DirectClient(settings) if settings.client == "direct" else LiteLLMClient(settings)


def _dialect(settings: ModelSettings, purpose: Purpose, price: Price) -> Dialect:
    traits = traits_of(settings.model)
    # Writing to the prompt cache costs extra, so ask for it only where that price is known.
    if "claude" in settings.model and settings.client == "litellm" and price.tiers[0].cache_write is not None:
        return Dialect(settings, traits, "anthropic")
    # A conversation's next turn does read what the provider keeps by itself.
    return Dialect(settings, traits, "openai" if traits.takes_breakpoints and purpose == "judge" else None)
