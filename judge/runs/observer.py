"""How the pipeline tells a person what it is doing."""

from decimal import Decimal


class Observer:
    """Says nothing. The terminal has a subclass."""

    shows_progress = False

    def note(self, message: str) -> None:
        """Something to know before the work starts."""

    def begin(self, stage: str, total: int, budget: Decimal | None) -> None:
        """A stage of `total` steps starts."""

    def advance(self, spent: Decimal) -> None:
        """One step is done."""

    def end(self) -> None:
        """The stage is over, done or not."""
