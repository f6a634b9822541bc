"""What the user asks of a run."""

from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import get_args

from judge.core.display import excerpt
from judge.core.errors import InputError
from judge.core.model_settings import Calls
from judge.llm.batches import BatchOrder
from judge.llm.models import DEFAULT_CONCURRENCY

_LONGEST_LABEL = 100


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
    calls: Calls | None = None
    batch: bool = False
    wait: bool = False
    cancel_batch: bool = False
    until_decided: bool = False
    label: str | None = None
    only_failed: str | None = None
    """The id of the run in which `cases` did not pass."""

    def __post_init__(self) -> None:
        if (label := self.label) is not None and not _is_label(label):
            raise InputError(
                f'"{excerpt(str(label), 60)}" can\'t be a label. Give one line of up to {_LONGEST_LABEL} characters, '
                'with no "~" and no space at either end, other than "latest".'
            )
        for name in ("repeats", "votes", "concurrency"):
            if (value := getattr(self, name)) is not None and value < 1:
                raise InputError(f"--{name} must be at least 1, not {value}.")
        if self.calls not in (None, *get_args(Calls)):
            raise InputError(f'--calls is per_dimension or combined, not "{self.calls}".')

    def batch_order(self) -> BatchOrder | None:
        """Asked once a resumed run's own flags are filled in."""
        if not (self.batch or self.cancel_batch):
            if self.wait:
                raise InputError("--wait is for a batch. Add --batch.")
            return None
        if not self.is_judged:
            raise InputError("A batch is of the judge's calls. Give --budget, without --deterministic-only.")
        if self.until_decided or self.cluster:
            other = "--until-decided" if self.until_decided else "--cluster"
            raise InputError(f"A batch is sent whole from this machine, so it can't go with {other}. Choose one.")
        return BatchOrder(self.wait, self.cancel_batch)

    @property
    def is_judged(self) -> bool:
        return self.budget is not None and not self.deterministic_only


def _is_label(label: object) -> bool:
    if not isinstance(label, str) or not 0 < len(label) <= _LONGEST_LABEL:
        return False
    return label.isprintable() and label == label.strip() and label != "latest" and "~" not in label
