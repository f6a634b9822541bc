"""A golden set: its settings, cases and knowledge."""

from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from judge.core.agent_settings import AgentSettings
from judge.core.case import NO_EXPECTATION, Case
from judge.core.errors import Place, Problem
from judge.core.expect import Expect
from judge.core.gate_settings import GateSettings
from judge.core.model import FilledText, Model, Object, Text
from judge.core.model_settings import JudgeSettings, ModelSettings
from judge.core.tools import Tool


class Defaults(Model):
    expect: Expect = Field(default=NO_EXPECTATION, description="Merged into every case. Forbidden lists add up.")
    context: Object = Field(default_factory=dict)
    tags: dict[str, Text] = Field(default_factory=dict)


class SetSettings(Model):
    """set.yaml"""

    name: Text = Field(default="", description="Default: the folder's name.")
    version: Text = ""
    description: str = ""
    as_of: date | None = Field(default=None, description='"Today" for the agent and the judge.')
    rubric: FilledText = Field(default="support", description="A rubric's name, or a path from this folder.")
    policy: FilledText | None = Field(
        default=None, description="A text file of the agent's rules, by its path from this folder. Judges see it."
    )
    agent: AgentSettings
    judge: JudgeSettings = Field(default_factory=JudgeSettings)
    customer: ModelSettings | None = Field(default=None, description="The model that plays simulated customers.")
    gate: GateSettings = Field(default_factory=GateSettings)
    retrieval_k: int = Field(default=5, ge=1)
    defaults: Defaults = Field(default_factory=Defaults)
    tools: dict[str, Tool] = Field(default_factory=dict, description="Tool fixtures for every case.")
    columns: dict[str, str] = Field(default_factory=dict, description="What a table's own column means, or ignore.")


class Document(NamedTuple):
    id: str
    text: str
    digest: str


@dataclass(frozen=True, slots=True)
class GoldenSet:
    folder: Path
    settings: SetSettings
    """With `${NAME}` expanded where the variable is set. It may hold secrets, so it is never stored."""
    written: dict[str, Any]
    """The settings as JSON, safe to store: `${NAME}` as written, and literal credentials redacted."""
    cases: tuple[Case, ...]
    """With the defaults merged in."""
    places: dict[str, Place]
    """Where each case begins, by id."""
    knowledge: dict[str, Document] | None
    """None when the set has no `knowledge/` folder."""
    digest: str
    """Of the cases, the knowledge, the policies, and the settings that change what is asked or expected."""
    unset: dict[str, tuple[Problem, ...]] = field(default_factory=dict)
    """Missing environment variables by section. They matter only to a run that uses the section."""
    warnings: tuple[Problem, ...] = ()
    policies: dict[str, Document] = field(default_factory=dict)
    """The set's and the cases', by their paths as written."""

    @property
    def name(self) -> str:
        return self.settings.name or self.folder.resolve().name
