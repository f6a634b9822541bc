"""The full cost of one system in one phase, reconciled with invoices and logs."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from judge.bench.records import COST_CATEGORIES, CostLine
from judge.core.estimate import Estimate, estimate_json

# Invoices are rounded to cents.
_ROUNDING = Decimal("0.005")
Status = Literal["reconciled", "not_stated", "no_invoice", "differs"]


@dataclass(frozen=True, slots=True)
class _CategoryCost:
    stated: Decimal | None
    charged: Decimal | None
    """What falls to this phase, after amortisation."""
    invoiced: Decimal | None
    logged: Decimal | None
    status: Status

    def to_json(self) -> dict[str, Any]:
        amounts = {"stated": self.stated, "charged": self.charged, "invoiced": self.invoiced, "logged": self.logged}
        return {f"{name}_usd": _dollars(amount) for name, amount in amounts.items()} | {"status": self.status}


@dataclass(frozen=True, slots=True)
class PhaseCost:
    categories: dict[str, _CategoryCost]
    was_stated: bool

    @property
    def total(self) -> Decimal | None:
        """None until every category is known, since a part would pass for the whole."""
        charged = [one.charged for one in self.categories.values() if one.charged is not None]
        return sum(charged, Decimal(0)) if len(charged) == len(self.categories) else None

    def having(self, status: str) -> list[str]:
        return [name for name, category in self.categories.items() if category.status == status]

    def to_json(self, rate: Estimate | None, eligible: int) -> dict[str, Any]:
        return {
            "total_usd": _dollars(self.total),
            "per_durable_resolution_usd": estimate_json(self._per_resolution(rate, eligible)),
            "reconciled": len(self.having("reconciled")) == len(self.categories),
            "categories": {name: category.to_json() for name, category in self.categories.items()},
        }

    def _per_resolution(self, rate: Estimate | None, eligible: int) -> Estimate | None:
        if self.total is None or rate is None or not rate.value:
            return None
        per_case = float(self.total) / eligible
        low, high = (per_case / bound if bound else None for bound in (rate.high, rate.low))
        return Estimate(per_case / rate.value, low, high, rate.n)


def cost_of(lines: Sequence[CostLine], conversations: int, tolerance: float) -> PhaseCost:
    categories: dict[str, _CategoryCost] = {
        name: _category([line for line in lines if line.category == name], conversations, Decimal(str(tolerance)))
        for name in COST_CATEGORIES
    }
    return PhaseCost(categories, any(line.source == "stated" for line in lines))


def _category(lines: Sequence[CostLine], conversations: int, tolerance: Decimal) -> _CategoryCost:
    stated, invoiced, logged = (_sum(lines, source) for source in ("stated", "invoice", "log"))
    # A log of some replies shows that there was a cost, but not how much.
    whole_log = None if any(line.partial for line in lines) else logged
    amount = whole_log if stated is None else stated
    if amount is None:
        return _CategoryCost(None, None, invoiced, logged, "not_stated")
    shares = (_share(line, conversations) for line in lines if line.source == "stated")
    charged = amount if stated is None else sum(shares, Decimal(0))
    evidence = whole_log if invoiced is None else invoiced
    if evidence is None:
        return _CategoryCost(stated, charged, None, logged, "no_invoice" if amount or logged else "reconciled")
    fits = abs(amount - evidence) <= abs(evidence) * tolerance + _ROUNDING
    return _CategoryCost(stated, charged, invoiced, logged, "reconciled" if fits else "differs")


def _share(line: CostLine, conversations: int) -> Decimal:
    return line.amount_usd * (min(Decimal(1), Decimal(conversations) / line.amortize_over) if line.amortize_over else 1)


def _sum(lines: Sequence[CostLine], source: str) -> Decimal | None:
    amounts = [line.amount_usd for line in lines if line.source == source]
    return sum(amounts, Decimal(0)) if amounts else None


def _dollars(amount: Decimal | None) -> float | None:
    return None if amount is None else float(amount)
