"""A run in memory: its manifest, its own copy of the inputs and baseline, and what it has recorded."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import product
from pathlib import Path
from random import Random
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, TypeAdapter

from judge.core.case import Case
from judge.core.conversation import Conversation
from judge.core.errors import InputError, Place, require_readable
from judge.core.golden_set import Document, GateSettings
from judge.core.grade import Grade, Result
from judge.core.model_settings import Calls
from judge.core.rubric import Rubric

_BASELINE_FORMAT = 1
FORMAT = 1
Purpose = Literal["run", "shadow", "ship", "bench"]
Key = tuple[str, int]
"""A case's id and a repeat."""
_NEVER_ANSWERED = Grade("answered", "check", "skipped", "The run stopped before this case was answered and checked.")


class Baseline(NamedTuple):
    set_name: str
    judge: str | None
    """The judge's model. None for a checks-only run."""
    cases: dict[str, tuple[str, ...]]
    """Every case, with the grades that failed in any repeat."""

    def to_text(self) -> str:
        """One case a line, and no date or run id, so that a diff shows only what changed."""
        encode = json.JSONEncoder(ensure_ascii=False).encode
        head = {"format": _BASELINE_FORMAT, "set": self.set_name, "judge": self.judge}
        fields = "".join(f"  {encode(key)}: {encode(value)},\n" for key, value in head.items())
        rows = ",\n".join(f"    {encode(case)}: {encode(names)}" for case, names in self.cases.items())
        return f'{{\n{fields}  "cases": {{\n{rows}\n  }}\n}}\n'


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
    variant: str | None = None
    settings: dict[str, Any] = {}
    """By dotted name, as resolved, with no secret. Empty for recorded replies."""
    files: str | None = None
    """The digest of the files that the settings name."""
    commit: str | None = None
    """Of the set's repository when the agent answered, with "-dirty" if tracked files had changed."""
    reported_models: list[str] = []
    """As the replies name them."""

    @property
    def models(self) -> str | None:
        return self.model or ", ".join(self.reported_models) or None

    def provenance(self) -> dict[str, Any]:
        """As JSON output has it."""
        return self.model_dump(include={"variant", "commit"}) | {"model": self.models, "agent_settings": self.settings}


class JudgeInfo(_Stored):
    model: str
    family: str | None
    digest: str
    why: str | None = None
    """How `auto` came to this judge. None when it was named."""
    family_rule_overridden: bool = False
    calls: Calls = "per_dimension"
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
    only_failed: str | None = None
    """The run in which these `ids` did not pass."""


class BatchInfo(_Stored):
    ids: list[str] = []
    """The provider's, of the batches that are still to be collected."""
    pending: int = 0
    """The verdicts in them."""


class SampleInfo(_Stored):
    """The first `judged` cases, in the seeded order, were enough to decide."""

    judged: int
    total: int


class Manifest(_Stored):
    format: int = FORMAT
    id: str
    label: str | None = None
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
    until_decided: bool = False
    together: dict[str, str] = {}
    """By variant, the runs that share its budget and are resumed with it, itself among them."""
    in_code: list[str] = []
    """The arguments of `judge.run` that stood for parts of the set, such as `cases` and `agent`."""
    fingerprints: dict[str, str]
    """Digests of the inputs, which must be the same for the run to be resumed."""

    state: Literal["running", "unfinished", "finished"] = "running"
    """A run that was killed stays `running`."""
    outcome: dict[str, Any] | None = None
    """The decision and counts, so that runs can be listed without being read."""
    spend: dict[str, Any] = {}
    batch: BatchInfo | None = None
    """None unless the run is judged in batches."""
    sampled: SampleInfo | None = None
    cost_by_mode: dict[str, float] = {}
    """What each way of asking its judge would likely cost, with no verdict cached."""
    agreement: dict[str, Any] | None = None
    """Of a regrade by another judge: how often it agrees with the judge of the run that it is of."""
    stops: list[str] = []
    """Why work was left undone."""
    budget_stops: list[str] = []
    """Those of the stops that the run's own budget caused."""
    was_interrupted: bool = False
    """Also when its last calls finished in time, so that a command of several runs starts no other."""
    warnings: list[str] = []


@dataclass(frozen=True, slots=True)
class RunInputs:
    settings: dict[str, Any]
    """set.yaml as written, with no secret in it."""
    cases: dict[str, Case]
    places: dict[str, Place]
    knowledge: dict[str, Document] | None
    rubric: Rubric
    baseline: Baseline | None = None
    policies: dict[str, Document] = field(default_factory=dict)
    """By their paths as written."""

    def policy_of(self, case: Case) -> str:
        """The text of the case's own policy, else of the set's. Empty when there is neither."""
        name = case.policy or self.settings.get("policy")
        return self.policies[name].text if name else ""

    @property
    def gate(self) -> GateSettings:
        return GateSettings.model_validate(self.settings.get("gate") or {})

    @property
    def as_of(self) -> date | None:
        written = self.settings.get("as_of")
        return date.fromisoformat(written) if written else None


@dataclass(slots=True)
class RunRecord:
    folder: Path
    manifest: Manifest
    inputs: RunInputs
    conversations: dict[Key, Conversation] = field(default_factory=dict)
    graded: dict[Key, Result] = field(default_factory=dict)
    damage: list[str] = field(default_factory=list)

    def planned(self) -> Iterator[Key]:
        return product(self.inputs.cases, range(self.manifest.repeats))

    def sample(self) -> list[str]:
        """The ids of the cases that stand for all, in the order drawn. Empty unless the run is a sample."""
        sampled = self.manifest.sampled
        return seeded_order(self.inputs.cases, self.manifest.seed)[: sampled.judged] if sampled else []

    def results(self) -> Iterator[Result]:
        """One for everything that was planned, in the set's order. What never happened is `skipped`, not missing."""
        for key in self.planned():
            result = self.graded.get(key) or Result(*key, {"answered": _NEVER_ANSWERED})
            result.turns = conversation.exchanges if (conversation := self.conversations.get(key)) else ()
            result.message = result.turns[-1].message if result.turns else "".join(self.inputs.cases[key[0]].script[:1])
            yield result


def seeded_order(cases: Iterable[str], seed: int) -> list[str]:
    """Whatever a run stops short of, the part that it did in this order is a fair sample."""
    order = sorted(cases)
    Random(seed).shuffle(order)
    return order


def read_baseline(path: Path) -> Baseline:
    remedy = "Write it again with: judge baseline RUN --out FILE"
    try:
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"can't be read: {error.strerror}. {remedy}", Place(str(path))) from error
    except (ValueError, RecursionError) as error:
        place = Place(str(path), getattr(error, "lineno", None))
        raise InputError(f"is not valid JSON, so it is not a baseline. {remedy}", place) from error
    require_readable(data.get("format") if isinstance(data, dict) else None, _BASELINE_FORMAT, path)
    try:
        return TypeAdapter(Baseline).validate_python([data.get(key) for key in ("set", "judge", "cases")])
    except ValueError as error:
        problem = f'is not a baseline, which lists failed grades under "cases". {remedy}'
        raise InputError(problem, Place(str(path))) from error
