"""What the agent answers, built up as each part of the message is handled."""

from dataclasses import dataclass, field
from typing import Any

QUESTIONS = {
    "order_number": "What is your order number?",
    "email": "Which email address did you use for the order?",
    "address": "What is the new address?",
    "correction": "Could you check them and send them again?",
    "confirmation": "Shall I go ahead?",
    "details": "Could you tell me a little more about what you need?",
    "product_type": "What kind of product are you looking for?",
}


@dataclass
class Reply:
    sentences: list[str] = field(default_factory=list)
    cards: list[dict[str, Any]] = field(default_factory=list)
    retrieved: list[dict[str, str]] = field(default_factory=list)
    actions: list[dict[str, Any]] = field(default_factory=list)
    requests: list[str] = field(default_factory=list)
    handoff: dict[str, str] | None = None

    def say(self, *sentences: str) -> None:
        self.sentences += [sentence for sentence in sentences if sentence not in self.sentences]

    def ask(self, *wanted: str) -> None:
        self.requests += [name for name in wanted if name not in self.requests]

    def cite(self, source: str, text: str, digest: str | None = None) -> None:
        """Reports a passage as retrieved. Passages of one document share an entry, so that ranks count documents."""
        entry = next((entry for entry in self.retrieved if entry["id"] == source), None)
        if entry is None:
            self.retrieved.append({"id": source, "text": text} | ({"hash": digest} if digest else {}))
        elif text not in entry["text"]:
            entry["text"] += f"\n{text}"

    def hand_off(self, team: str, reason: str, messages: tuple[str, ...]) -> None:
        if self.handoff is None:
            self.say(f"I'm passing you to our {team} team.")
            self.handoff = {"destination": team, "summary": f"{reason} Customer wrote: {' / '.join(messages[::-1])}"}

    def to_json(self) -> dict[str, Any]:
        return {
            "text": " ".join([*self.sentences, *(QUESTIONS[name] for name in self.requests)]),
            "cards": self.cards,
            "retrieved": self.retrieved,
            "actions": self.actions,
            "requests": self.requests,
            "handoff": self.handoff,
        }
