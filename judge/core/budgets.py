"""budgets.toml, the project that it marks, and what a run spent."""

from dataclasses import dataclass, fields
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field

from judge.core.model import FilledText, Model

Usd = Annotated[Decimal, Field(ge=0, le=10**9, allow_inf_nan=False)]

_DEFAULT_JUDGES = ("claude-haiku-4-5", "gpt-5.4-mini", "gemini/gemini-3.5-flash-lite", "mistral/mistral-small-2603")


class Limits(Model):
    run_usd: Usd | None = None
    day_usd: Usd | None = Field(default=None, description="Per UTC day, across everything that shares the ledger.")
    month_usd: Usd | None = Field(default=None, description="Per UTC month, across everything that shares the ledger.")


class PriceOverride(Model):
    input_per_million: Usd
    output_per_million: Usd
    cached_input_per_million: Usd | None = None
    cache_write_per_million: Usd | None = None
    reasoning_per_million: Usd | None = None
    batch_input_per_million: Usd | None = None
    batch_output_per_million: Usd | None = None
    max_input_tokens: int | None = Field(default=None, ge=1)


class AutoJudge(Model):
    judges: tuple[FilledText, ...] = Field(default=_DEFAULT_JUDGES, description="What `auto` chooses from, in order.")


class Budgets(Model):
    profiles: dict[str, Usd] = Field(default_factory=dict, description="Names for --budget.")
    limits: Limits = Field(default_factory=Limits)
    prices: dict[str, PriceOverride] = Field(default_factory=dict, description="By model id.")
    auto: AutoJudge = Field(default_factory=AutoJudge)


class Project(NamedTuple):
    root: Path
    """The folder of budgets.toml, else the working folder."""
    home: Path
    """Where runs, the cache and the ledger are kept."""
    budgets: Budgets

    def location(self, path: Path) -> str:
        """How stored records name a set's folder or a file: from the root, where it is inside it."""
        path, root = path.resolve(), self.root.resolve()
        return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


@dataclass(slots=True)
class Spend:
    budget_usd: Decimal | None = None
    judge_usd: Decimal = Decimal(0)
    agent_usd: Decimal = Decimal(0)
    """Our own calls for an `llm` agent."""
    customer_usd: Decimal = Decimal(0)
    estimated_usd: Decimal = Decimal(0)
    """The part of the total that is a whole reservation, charged because the real cost is unknown."""
    calls: int = 0
    """Requests to providers, refused ones included."""
    cached: int = 0
    """Verdicts that needed no call."""
    cache_saved_usd: Decimal = Decimal(0)
    """What the provider's prompt cache took off the judge's full price, less the cost of writing to it."""
    batch_saved_usd: Decimal = Decimal(0)
    to_finish_usd: Decimal | None = None
    """The likely cost of the calls that were skipped."""
    budget_to_finish_usd: Decimal | None = None
    """A budget for the whole run that should be enough."""

    @property
    def total_usd(self) -> Decimal:
        return self.judge_usd + self.agent_usd + self.customer_usd

    def add_call(self, purpose: str, charged: Decimal, is_estimated: bool) -> None:
        self.calls += 1
        setattr(self, f"{purpose}_usd", getattr(self, f"{purpose}_usd") + charged)
        self.estimated_usd += charged if is_estimated else 0

    def to_json(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: float(value) if isinstance(value, Decimal) else value for name, value in values.items()}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        known = {field.name: data[field.name] for field in fields(cls) if data.get(field.name) is not None}
        values: dict[str, Any] = {
            name: Decimal(str(value)) if name.endswith("_usd") else value for name, value in known.items()
        }
        return cls(**values)
