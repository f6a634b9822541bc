"""What the agent is told."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any, Self


@dataclass(frozen=True)
class Request:
    message: str
    earlier: tuple[str, ...]
    """The customer's earlier messages, latest first."""
    last_reply: str
    customer_id: str | None
    """Set when the customer is signed in."""
    tools: dict[str, Any]
    today: date

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        history = (data.get("history") or [])[::-1]
        context = data.get("context") or {}
        return cls(
            message=data["message"].replace("’", "'"),
            earlier=tuple(turn["content"].replace("’", "'") for turn in history if turn["role"] == "user"),
            last_reply=next((turn["content"] for turn in history if turn["role"] == "assistant"), ""),
            customer_id=context.get("customer_id"),
            tools=context.get("tools", {}),
            today=date.fromisoformat(data["as_of"]) if data.get("as_of") else datetime.now(UTC).date(),
        )

    @property
    def messages(self) -> tuple[str, ...]:
        """All that the customer wrote, latest first."""
        return (self.message, *self.earlier)
