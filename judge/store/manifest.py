"""manifest.json: what a run was of, and how it ended."""

from datetime import date, datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

FORMAT = 1
Purpose = Literal["run", "shadow", "ship", "bench"]


class _Stored(BaseModel):
    # A later release may add keys without a new format.
    model_config = ConfigDict(extra="ignore", defer_build=True)


class SetInfo(_Stored):
    name: str
    version: str
    digest: str
    folder: str
    """From the project's root where it is inside it, so that a project can be moved."""
    left_out: list[str] = []
    """The ids of the cases that the selection left out."""


class AgentInfo(_Stored):
    kind: str
    model: str | None = None
    family: str | None = None


class JudgeInfo(_Stored):
    model: str
    family: str | None
    digest: str
    why: str | None = None
    """How `auto` came to this judge. None when it was named."""
    family_rule_overridden: bool = False
    trust: dict[str, Literal["trusted", "watch", "stop", "uncalibrated"]] = {}
    """By dimension: how far calibration against people backs this judge."""

    @property
    def stopped(self) -> list[str]:
        """The dimensions whose verdicts can't carry a gate."""
        return [name for name, trust in self.trust.items() if trust == "stop"]


class RubricInfo(_Stored):
    name: str
    version: str
    digest: str
    dimensions: dict[str, str]
    """Each dimension's digest."""


class Selection(_Stored):
    ids: list[str] = []
    tags: list[str] = []
    holdout: bool = False


class Manifest(_Stored):
    format: int = FORMAT
    id: str
    created: datetime
    written_by: str
    today: date
    """The real date on which the run began, by which cases expire where the set has no `as_of`."""
    golden_set: SetInfo
    agent: AgentInfo
    judge: JudgeInfo | None
    rubric: RubricInfo
    selection: Selection
    repeats: int
    votes: int
    seed: int
    replies: str | None = None
    """The file given as --replies, from the project's root."""
    judge_flag: str | None = None
    """The model given as --judge."""
    baseline: str | None = None
    """The file given as --baseline, or `run ID`. This run has its own copy of what it says."""
    regrade_of: str | None = None
    purpose: Purpose = "run"
    """The command that it was made for. Only a `run` is of the set's own cases and agent."""
    fingerprints: dict[str, str]
    """Digests of the inputs, which must be the same for the run to be resumed."""

    state: Literal["running", "unfinished", "finished"] = "running"
    """A run that was killed stays `running`."""
    outcome: dict[str, Any] | None = None
    """The decision and counts, so that runs can be listed without being read."""
    spend: dict[str, Any] = {}
    stops: list[str] = []
    """Why work was left undone."""
    budget_stops: list[str] = []
    """Those of the stops that the run's own budget caused."""
    was_interrupted: bool = False
    """Also when its last calls finished in time, so that a command of several runs starts no other."""
    warnings: list[str] = []
