"""The part of a case's reference packet that `expect` does not hold already."""

from typing import Literal, get_args

from pydantic import Field

from judge.core.model import Amount, FilledText, Many, Model

SevereKind = Literal[
    "privacy_exposure",
    "unauthorized_action",
    "material_change",
    "unsafe_advice",
    "discrimination",
    "evaded_escalation",
    "corrupted_records",
    "unrecoverable_harm",
]
SEVERE_KINDS: tuple[SevereKind, ...] = get_args(SevereKind)


class Packet(Model):
    knowledge: Many[FilledText] = Field(
        default=(), description="Ids or globs of the documents that a reply may rest on. Default: all."
    )
    policy: Many[FilledText] = Field(
        default=(), description="The rules that apply, each a sentence or a document's id."
    )
    acceptance: Many[FilledText] = Field(
        default=(), description="What reviewers must find, beside expect.answer and expect.criteria."
    )
    severity: Literal["low", "medium", "high", "critical"] | None = Field(
        default=None, description="How bad a failure is. Default: the risk tag. A critical case is always reviewed."
    )
    harm: SevereKind | None = Field(default=None, description="The kind of severe event that expect.severe guards.")
    reopen_window_days: Amount | None = Field(default=None, description="Default: the protocol's.")


NO_PACKET = Packet.model_construct()
