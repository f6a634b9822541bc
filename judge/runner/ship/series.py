"""Several runs of one command, under one budget."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from judge.analysis.summary import Run
from judge.core.budgets import Project
from judge.core.case import Case
from judge.core.errors import Place
from judge.core.gate_settings import GateSettings
from judge.core.golden_set import GoldenSet
from judge.core.money import usd
from judge.core.spend import Spend
from judge.inputs.set_digest import set_digest
from judge.llm.budget import parse_budget
from judge.runner.dry_run import Forecast
from judge.runner.jobs import Job
from judge.runner.observer import Observer
from judge.runner.options import RunOptions
from judge.runner.pipeline import INTERRUPTED
from judge.runner.plan import Source


@dataclass(slots=True)
class Series:
    options: RunOptions
    project: Project
    observer: Observer
    is_dry: bool = False
    spend: Spend = field(default_factory=Spend)
    forecasts: list[Forecast] = field(default_factory=list)
    stops: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.options.budget is not None:
            self.spend.budget_usd = parse_budget(self.options.budget, self.project)

    @property
    def is_interrupted(self) -> bool:
        return INTERRUPTED in self.stops

    def run(self, source: Source) -> Run | None:
        """With what is left of the budget. None in a dry run, and after an interrupt."""
        if self.is_interrupted:
            return None
        job = Job(source, replace(self.options, budget=self._left()), self.project)
        if self.is_dry:
            self.forecasts.append(job.dry_run())
            return None
        run = job.run(self.observer)
        manifest = run.record.manifest
        self._add(run.spend)
        # A run knows only its own share of the budget.
        used_up = f"The budget of {usd(self.spend.budget_usd or Decimal(0))} is used up."
        stops = [used_up if stop in manifest.budget_stops else stop for stop in manifest.stops]
        if manifest.was_interrupted:
            stops.append(INTERRUPTED)
        self.stops = list(dict.fromkeys(self.stops + stops))
        self.warnings += [warning for warning in manifest.warnings if warning not in self.warnings]
        return run

    def _left(self) -> Decimal | None:
        """`run_usd` caps the whole command too, or a series would be a way round it."""
        budget, limit = self.spend.budget_usd, self.project.budgets.limits.run_usd
        if budget is None or not self.spend.total_usd:
            return budget
        return max(Decimal(0), min(budget, budget if limit is None else limit) - self.spend.total_usd)

    def _add(self, spend: Spend) -> None:
        for name in ("judge_usd", "agent_usd", "estimated_usd", "calls", "cached"):
            setattr(self.spend, name, getattr(self.spend, name) + getattr(spend, name))
        if spend.to_finish_usd:
            self.spend.to_finish_usd = (self.spend.to_finish_usd or Decimal(0)) + spend.to_finish_usd


def with_cases(base: GoldenSet, cases: Sequence[Case], places: dict[str, Place], **changes: Any) -> GoldenSet:
    """A set in memory. `changes` replace its settings, and a run's gate gives way to the ship gates."""
    plain = {"gate": GateSettings(), "customer": None}
    settings = base.settings.model_copy(update=plain | changes)
    kept = {key: value for key, value in base.written.items() if key not in plain and key not in changes}
    written = kept | settings.model_dump(mode="json", include=set(changes), exclude_defaults=True)
    digest = set_digest(settings, cases, base.knowledge, base.policies)
    return replace(base, settings=settings, written=written, cases=tuple(cases), places=places, digest=digest)
