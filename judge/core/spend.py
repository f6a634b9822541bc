"""What a run cost."""

from dataclasses import dataclass, fields
from decimal import Decimal
from typing import Any, Self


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
