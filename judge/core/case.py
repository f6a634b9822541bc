"""A case of a golden set, with its tool fixtures and its packet for reviewers."""

from datetime import date
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, GetJsonSchemaHandler, model_validator

from judge.core.digests import digest
from judge.core.expect import NOT_CHECKS, Expect
from judge.core.model import Amount, Data, FilledText, Many, Model, Object, Text
from judge.core.reply import ReportedAction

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

Fault = Literal["outage", "rate_limit", "revoked_credentials"]
_NOT_CONTENT = {"id", "tags", "notes", "holdout", "known_failures", "packet", "draft", "quotes"}
_FORBID_WHEN_EMPTY = {key for key, one in Expect.model_fields.items() if one.default is None} - {"no_leaks", "rules"}
"""Such as `cards: 0` and `actions: []`."""
NO_EXPECTATION = Expect.model_construct()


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


class ToolResponse(Model):
    when: Object = Field(default_factory=dict, description="Arguments, matched as a subset. Empty matches any call.")
    result: Data = None


class Tool(Model):
    description: str = ""
    parameters: Object | None = Field(default=None, description="A JSON Schema of the arguments.")
    responses: Many[ToolResponse] = Field(default=(), description="The first that matches answers the call.")


class Message(Model):
    role: Literal["user", "assistant", "system"]
    content: Text
    actions: Many[ReportedAction] = Field(
        default=(), description="The tools that the agent called after it wrote this, with their results."
    )


class _AlsoAnyChatFormat:
    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        array = handler(schema)
        return array | {"items": {"anyOf": [array["items"], {"type": "object"}]}}


class Turn(Model):
    message: FilledText
    expect: Expect = Field(default=NO_EXPECTATION, description="Checked on this turn's reply alone.")


class Customer(Model):
    """A model that plays the customer."""

    goal: FilledText
    facts: Object = Field(default_factory=dict, description="What the customer knows, and tells only when asked.")
    persona: str = ""
    max_turns: int = Field(default=6, ge=1, le=100)


class Case(Model):
    id: FilledText
    message: Text = Field(default="", description="What the customer writes.")
    turns: tuple[Turn, ...] = Field(default=(), description="Several scripted turns, in place of message.")
    customer: Customer | None = Field(
        default=None, description="A simulated customer, who opens with message if there is one."
    )
    history: Annotated[tuple[Message, ...], _AlsoAnyChatFormat()] = Field(
        default=(), description="Earlier messages, with any tool calls and their results."
    )
    context: Object = Field(default_factory=dict, description="Handed to the agent.")
    tags: dict[str, Text] = Field(default_factory=dict, description="Strata for breakdowns, gates and sampling.")
    holdout: bool = Field(default=False, description="Left out unless --holdout is given.")
    draft: bool = Field(default=False, description="Graded and shown, but outside every gate and rate.")
    known_failures: Many[FilledText] = Field(
        default=(), description="Grades that are shown but stay outside the gate's rates."
    )
    expect: Expect = Field(
        default=NO_EXPECTATION, description="With several turns, checked on the conversation as a whole."
    )
    packet: Packet = Field(default=NO_PACKET, description="What a benchmark's reviewers hold the reply to.")
    policy: FilledText | None = Field(
        default=None, description="A text file, by its path from the set's folder. It replaces the set's policy."
    )
    tools: dict[str, Tool] = Field(default_factory=dict, description="Fixtures that add to or replace the set's.")
    faults: dict[str, Fault] = Field(default_factory=dict, description="Tools that fail in this case, and how.")
    expires: date | None = Field(default=None, description="The last day on which the case holds.")
    pins: dict[str, FilledText] = Field(default_factory=dict, description="Document ids and the hashes they had.")
    quotes: dict[str, Many[FilledText]] = Field(
        default_factory=dict, description="By document id, the words that the case's facts rest on. For its readers."
    )
    notes: Text = ""

    @model_validator(mode="after")
    def _one_way_to_talk(self) -> Self:
        if self.turns and (self.message or self.customer):
            raise ValueError('has "turns" beside "message" or "customer". Put every message under "turns"')
        if not (self.message.strip() or self.turns or self.customer):
            raise ValueError('needs a "message" (or "turns", or a simulated "customer")')
        return self

    @property
    def script(self) -> tuple[str, ...]:
        """The customer's messages that are known beforehand."""
        if self.turns:
            return tuple(turn.message for turn in self.turns)
        return (self.message,) if self.message else ()

    @property
    def has_several_turns(self) -> bool:
        """Whether grades of single turns are keyed `NAME@TURN`."""
        return bool(self.turns or self.customer)

    @property
    def expectations(self) -> tuple[Expect, ...]:
        """The case's own, then each turn's."""
        return (self.expect, *(turn.expect for turn in self.turns))

    @property
    def has_checks(self) -> bool:
        """Whether anything but a judge looks at what the reply holds."""
        for expect in self.expectations:
            for key in expect.model_fields_set - NOT_CHECKS:
                if (value := getattr(expect, key)) or (value is not None and key in _FORBID_WHEN_EMPTY):
                    return True
        return False

    def content_digest(self) -> str:
        """Changes with what is asked or expected, not with how the case is filed."""
        content: dict[str, Any] = self.model_dump(mode="json", exclude_defaults=True, exclude=_NOT_CONTENT)
        return digest(content)
