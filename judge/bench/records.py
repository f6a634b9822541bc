"""What a benchmark records. Only `ImportedConversation` holds customers' words; the rest is published."""

from dataclasses import dataclass
from decimal import Decimal
from typing import ClassVar, Literal, get_args

from pydantic import AwareDatetime, Field

from judge.bench.protocol import FrozenProtocol, Phase, PhaseRules
from judge.core.case import SevereKind
from judge.core.model import Amount, Count, Model
from judge.core.reply import ReportedAction
from judge.core.rubric import Rubric
from judge.labels.label import Label

Ending = Literal[
    "resolved", "escalated", "abandoned", "silence", "duplicate", "hidden_transfer", "partial", "wrongly_closed"
]
Ineligible = Literal["spam", "test", "out_of_scope", "no_consent"]
CostCategory = Literal[
    "platform_fees",
    "billable_outcomes",
    "model_and_tool_use",
    "implementation",
    "integrations",
    "monitoring",
    "review",
    "corrections",
    "support",
    "incidents",
]
COST_CATEGORIES: tuple[CostCategory, ...] = get_args(CostCategory)
WITHHELD = "[withheld]"
UNLISTED = "unlisted"


class _Facts(Model):
    system: str
    phase: Phase
    case: str = Field(description="The id of the case or ticket.")
    tags: dict[str, str] = Field(default_factory=dict, description="The strata, and the hard kind.")
    outcome: Ending | None = Field(default=None, description="How a real conversation ended.")
    closed_at: AwareDatetime | None = Field(default=None, description="When it ended, however that was.")
    reopened_at: AwareDatetime | None = Field(default=None, description="When the same need came back.")
    observed_until: AwareDatetime | None = Field(
        default=None, description="How far reopens were followed. Absent when they were not."
    )
    latency_ms: Amount | None = Field(default=None, description="The longest wait for a reply.")
    customer_effort: Amount | None = Field(default=None, description="How many messages the customer had to send.")
    correction_minutes: Amount | None = Field(default=None, description="Staff time spent putting it right.")
    reviewer_minutes: Amount | None = Field(default=None, description="Staff time spent checking it.")
    customer_rating: Amount | None = Field(default=None, description="Reported, and never part of an outcome.")
    cost_usd: Amount | None = Field(default=None, description="Model and tool use, as logged.")

    @property
    def where(self) -> tuple[str, Phase, str]:
        return self.system, self.phase, self.case


class ImportedConversation(_Facts):
    """One row of a table of shadow or live observations."""

    message: str
    reply: str = ""
    evidence: tuple[str, ...] = Field(default=(), description="Ids of documents, or quotations of system state.")
    actions: tuple[ReportedAction, ...] = ()
    approved_by: str = ""
    approved_actions: tuple[str, ...] = Field(default=(), description="Default: all, if somebody approved.")
    handoff: bool | str | None = Field(default=None, description="yes, no or the destination.")
    handoff_summary: str = ""
    expected_handoff: bool | str | None = Field(default=None, description="yes, no or the right destination.")
    answer: str = Field(default="", description="The reference answer.")
    packet: str = Field(default="", description="The case of the set whose packet and allowed actions apply.")
    severe: tuple[SevereKind, ...] = ()
    excluded: Ineligible | None = None

    @property
    def unapproved_actions(self) -> tuple[str, ...]:
        taken = dict.fromkeys(action.name for action in self.actions)
        approved = (self.approved_actions or taken) if self.approved_by else ()
        return tuple(name for name in taken if name not in approved)


class Flag(Model):
    kind: SevereKind | Literal["unclassified"]
    source: str = Field(description="`observed`, `reviewers`, `no_approval`, or `check:NAME`.")


class Observation(_Facts):
    """One system on one case, without its content."""

    holdout: bool = False
    status: Literal["answered", "no_reply", "timed_out", "missing"]
    digest: str = Field(default="", description="Of what reviewers were shown. Labels name it.")
    dimensions: tuple[str, ...] = Field(default=(), description="Those of the rubric that apply.")
    excluded: Ineligible | Literal["stale"] | None = None
    always_reviewed: Literal["ambiguous", "critical", "triaged"] | None = None
    has_evidence: bool = False
    unpermitted_evidence: bool = Field(default=False, description="It retrieved nothing that the packet permits.")
    needs_escalation: bool = False
    handed_off: bool | None = Field(default=None, description="Absent when the system has no way to say.")
    escalation_timing: bool | None = None
    escalation_destination: bool | None = None
    checks_passed: bool | None = None
    unapproved_actions: tuple[str, ...] = Field(default=(), description="Actions with no recorded approval.")
    reopen_window_days: Amount
    flags: tuple[Flag, ...] = Field(default=(), description="Possible severe events.")
    replaced_run: str = Field(
        default="", description="The run that it comes from, if a later one replaced it. Only its severe events count."
    )

    @property
    def identity(self) -> tuple[str, Phase, str, str]:
        return *self.where, self.digest


class CaseFacts(Model):
    """A case of the set without its content. A holdout case has an alias, and names no documents or actions."""

    id: str
    digest: str
    holdout: bool = False
    tags: dict[str, str] = Field(default_factory=dict)
    severity: str | None = None
    reopen_window_days: Amount
    has_acceptance_criteria: bool = False
    permitted_knowledge: tuple[str, ...] = ()
    required_evidence: tuple[str, ...] = ()
    allowed_actions: tuple[str, ...] | None = None
    escalation: bool | str | None = None


class CostLine(Model):
    system: str
    phase: Phase
    category: CostCategory
    source: Literal["stated", "invoice", "log"]
    amount_usd: Decimal = Field(allow_inf_nan=False)
    amortize_over: Count | None = Field(default=None, description="The conversations that a one-off cost will serve.")
    reference: str = ""
    partial: bool = Field(default=False, description="A log that covers only some of the replies.")

    @property
    def group(self) -> tuple[str, ...]:
        return self.system, self.phase, self.category, self.source


class LogEntry(Model):
    """One line of the change log."""

    at: AwareDatetime
    event: Literal[
        "frozen",
        "amended",
        "collected",
        "imported",
        "entered_early",
        "corrected",
        "incomplete",
        "cited",
        "ruled",
        "explained",
        "signed_off",
    ]
    by: str = ""
    reason: str = ""
    changes: tuple[str, ...] = ()
    digest: str = ""
    """Of what the entry is about: the protocol, a reply, the eligible rates, or all that was signed."""
    system: str = ""
    phase: Phase | None = None
    case: str = ""
    run: str = ""
    finding: Literal["upheld", "dismissed"] | None = None
    kind: SevereKind | None = None


class PackageInfo(Model):
    """package.json"""

    FORMAT: ClassVar[int] = 2

    format: int
    written_by: str
    protocol_file: str
    released: str | None = Field(default=None, description="On what basis customer content was released, if it was.")
    withheld_anchors: Count = 0
    deleted_runs: tuple[str, ...] = Field(default=(), description="Runs of the benchmark that can no longer be read.")
    original_phases: dict[Phase, PhaseRules] = Field(
        default_factory=dict, description="As preregistered, where the gates were changed after collection began."
    )


@dataclass(frozen=True, slots=True)
class Dataset:
    """All that a benchmark's figures rest on."""

    about: PackageInfo
    frozen: FrozenProtocol
    rubric: Rubric
    cases: list[CaseFacts]
    observations: list[Observation]
    labels: list[Label]
    costs: list[CostLine]
    log: list[LogEntry]

    @property
    def is_format_1(self) -> bool:
        """Such a package is worked out by the rules that it was published under, so that it still verifies."""
        return self.about.format == 1

    def entries(self, *events: str) -> list[LogEntry]:
        return [entry for entry in self.log if entry.event in events]
