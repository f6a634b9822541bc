"""What the user asks of a run."""

from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from judge.core.errors import InputError
from judge.llm.models import DEFAULT_CONCURRENCY


@dataclass(frozen=True, slots=True)
class RunOptions:
    """None means not given, which a resumed run needs to tell from a default."""

    budget: str | float | Decimal | None = None
    judge: str | None = None
    deterministic_only: bool = False
    allow_same_family: bool = False
    replies: Path | None = None
    cases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    holdout: bool = False
    repeats: int | None = None
    votes: int | None = None
    seed: int | None = None
    concurrency: int = DEFAULT_CONCURRENCY
    cluster: str | None = None
    baseline: str | None = None
    """A run, or a file that `judge baseline` wrote."""

    def __post_init__(self) -> None:
        for name in ("repeats", "votes", "concurrency"):
            if (value := getattr(self, name)) is not None and value < 1:
                raise InputError(f"--{name} must be at least 1, not {value}.")

    @property
    def is_judged(self) -> bool:
        return self.budget is not None and not self.deterministic_only
