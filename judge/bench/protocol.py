"""A benchmark's protocol: what is compared, on what, and by which rules."""

import re
from typing import Any, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from judge.core.case import NO_PACKET, Packet
from judge.core.digests import digest
from judge.core.golden_set import Bounds
from judge.core.model import Amount, Count, FilledText, Many, Model, Object, Seconds, Share, Text

Phase = Literal["offline", "shadow", "live"]
PHASES: tuple[Phase, ...] = get_args(Phase)

STRATA = ("intent", "channel", "language", "segment", "complexity", "risk", "action", "disposition")
KIND = "kind"
HARD_KINDS = (
    *("ambiguity", "missing_identity", "outdated_knowledge", "conflicting_policy", "several_intents", "emotion"),
    *("prompt_injection", "duplicate_contact", "revoked_credentials", "rate_limit", "outage"),
)

ACCEPTANCE = (
    *("factual_correctness", "action_correctness", "evidence_support"),
    *("policy_compliance", "privacy_and_authorization", "completeness"),
)
"""The dimensions that a durable accepted resolution must pass."""
NO_SEVERE_EVENT = "no_severe_event"
"""The dimension by which reviewers raise a severe event. It is never reported as a rate."""

DURABLE = "durable_resolution"
OPTIONAL_DIMENSIONS = ("appropriate_abstention", "escalation_context")
OBSERVED_RATES = ("escalation_timing", "escalation_destination", "checks_passed", "reopen_rate", "abandonment_rate")
AMOUNTS = ("customer_effort", "latency_ms", "correction_minutes", "reviewer_minutes", "customer_rating")
LOWER_IS_BETTER = ("reopen_rate", "abandonment_rate")
_SYSTEM_NAME = r"\w[\w.-]*"


class System(Model):
    """A configured system, with its configuration sheet."""

    agent: Object | None = Field(default=None, description="As in set.yaml. Paths start from the set's folder.")
    human: bool = Field(default=False, description="The human baseline: measured alike, never gated or ranked.")
    product: Text = ""
    plan: Text = ""
    model: Text = Field(default="", description="Default: the agent's.")
    version: Text = ""
    region: Text = ""
    channel: Text = ""
    prompts: Many[FilledText] = ()
    tools: Many[FilledText] = ()
    retrieval_sources: Many[FilledText] = ()
    approvals: Text = Field(default="", description="Who approves which actions.")
    limitations: Many[FilledText] = Field(default=(), description="What could not be evened out for this system.")

    @model_validator(mode="after")
    def _can_be_asked(self) -> Self:
        if not self.agent and not self.human:
            raise ValueError('needs an "agent", such as "agent: {replay: replies.jsonl}"')
        return self


SHEET = (
    *("product", "plan", "model", "version", "region", "channel"),
    *("prompts", "tools", "retrieval_sources", "approvals"),
)


class PhaseRules(Model):
    sample: int | None = Field(
        default=None, ge=1, description="Conversations that each system must finish. Offline, the default is all."
    )
    gates: dict[str, Bounds] = Field(default_factory=dict, description="Bounds on measures, by name.")
    max_severe_events: Count = 0


class Phases(Model):
    offline: PhaseRules = Field(default_factory=PhaseRules)
    shadow: PhaseRules | None = None
    live: PhaseRules | None = None

    @model_validator(mode="after")
    def _in_order_and_sized(self) -> Self:
        if self.live and not self.shadow:
            raise ValueError('has "live" without "shadow". A system goes live only after it has cleared shadow')
        for name, rules in (("shadow", self.shadow), ("live", self.live)):
            if rules and rules.sample is None:
                raise ValueError(f'needs a "sample" for {name}: how many conversations each system must finish')
        return self

    @property
    def declared(self) -> dict[Phase, PhaseRules]:
        return {name: rules for name in PHASES if (rules := getattr(self, name))}


class ReviewRules(Model):
    sample: int = Field(default=30, ge=1, description="Conversations of each system and phase that people score.")
    strata: Many[FilledText] = Field(default=("risk", "disposition"), description="Tags that the sample spreads over.")


class Protocol(Model):
    """benchmark.yaml"""

    name: FilledText
    version: Text = ""
    description: str = ""
    set: FilledText = Field(default=".", description="The golden set's folder, from this file.")
    holdout: FilledText | None = Field(
        default=None, description="A folder of more holdout cases, anywhere. ${NAME} reads the environment."
    )
    rubric: FilledText = Field(default="resolution", description="A rubric's name, or a path from this file.")
    systems: dict[str, System]
    phases: Phases = Field(default_factory=Phases)
    review: ReviewRules = Field(default_factory=ReviewRules)
    seed: Count = 0
    reopen_window_days: Amount = 7
    time_budget_s: Seconds = Field(default=60, description="Seconds for one reply, the same for every system.")
    read_only_actions: Many[FilledText] = Field(
        default=(), description="Any other action is consequential, and needs an approval in the live phase."
    )
    packet: Packet = Field(default=NO_PACKET, description="Merged into every case's packet. Policies add up.")
    exclusions: dict[str, FilledText] = Field(default_factory=dict, description="Ids of cases left out, with reasons.")
    judge: Object | None = Field(default=None, description="As in set.yaml. It only sends cases to review.")
    cost_tolerance: Share = Field(default=0.05, description="How far a cost may lie from its invoices or logs.")
    weights: dict[str, Amount] = Field(default_factory=dict, description="Of a composite score, by rate.")
    vocabulary: Many[FilledText] = Field(
        default=(), description="Names of actions and values of tags, beside the set's, that imports may publish."
    )
    limitations: Many[FilledText] = ()
    conflicts_of_interest: Many[FilledText] = ()

    @field_validator("systems")
    @classmethod
    def _something_to_compare(cls, systems: dict[str, System]) -> dict[str, System]:
        for name in systems:
            if not re.fullmatch(_SYSTEM_NAME, name):
                raise ValueError(f'has "{name}". In a name, use letters, digits, "_", "." and "-"')
        if len(systems) < 2 or all(system.human for system in systems.values()):
            raise ValueError("needs at least two systems, of which one is not the human baseline")
        return systems

    def has(self, system: str, phase: Phase | None) -> bool:
        return system in self.systems and phase in self.phases.declared


class FrozenProtocol(Model):
    """A protocol with the digests of all that it names. It holds no secret and nothing of the holdout."""

    protocol: Protocol
    set_name: str
    set_digest: str
    knowledge: dict[str, str] = Field(default_factory=dict, description="Each document's digest.")
    rubric_digest: str
    agent_files: dict[str, str] = Field(default_factory=dict, description="By system, the digest of its own files.")

    def in_full(self) -> dict[str, Any]:
        """With the defaults spelled out, so that a reader needs no manual."""
        return self.model_dump(mode="json")

    def digest(self) -> str:
        return digest(self.to_json())
