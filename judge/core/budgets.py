"""budgets.toml, and the project that it marks."""

from decimal import Decimal
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field

from judge.core.model import FilledText, Model

Usd = Annotated[Decimal, Field(ge=0, le=10**9, allow_inf_nan=False)]

DEFAULT_JUDGES = ("claude-haiku-4-5", "gpt-5.4-mini", "gemini/gemini-3.5-flash-lite", "mistral/mistral-small-2603")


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
    max_input_tokens: int | None = Field(default=None, ge=1)


class AutoJudge(Model):
    judges: tuple[FilledText, ...] = Field(default=DEFAULT_JUDGES, description="What `auto` chooses from, in order.")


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
