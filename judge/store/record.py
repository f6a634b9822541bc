"""A run in memory: its manifest, its own copy of the inputs, and what it has recorded."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from itertools import product
from pathlib import Path
from typing import Any

from judge.core.case import Case
from judge.core.conversation import Conversation
from judge.core.errors import Place
from judge.core.golden_set import Document, GateSettings
from judge.core.grade import Grade, Result
from judge.core.rubric import Rubric
from judge.store.baseline import Baseline
from judge.store.manifest import Manifest

Key = tuple[str, int]
"""A case's id and a repeat."""

_NEVER_ANSWERED = Grade("answered", "check", "skipped", "The run stopped before this case was answered and checked.")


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

    def results(self) -> Iterator[Result]:
        """One for everything that was planned, in the set's order. What never happened is `skipped`, not missing."""
        for key in self.planned():
            yield self.graded.get(key) or Result(*key, {"answered": _NEVER_ANSWERED})
