"""What a case expects of a reply."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, SerializeAsAny, Tag, model_validator

from judge.core.model import BUILT_AT_ONCE, Amount, Count, FilledText, Many, Model, Object, Text

_YES_NO = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class PatternSpec(Model):
    word: FilledText | None = Field(default=None, description="A whole word or phrase.")
    regex: FilledText | None = Field(default=None, description="A regular expression, matched ignoring case.")
    any: Many["Pattern"] | None = Field(default=None, description="One of several patterns.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(map(bool, (self.word, self.regex, self.any))) != 1:
            raise ValueError("needs exactly one of word, regex and any")
        return self


def _shape(value: Any) -> str:
    return "<mapping>" if isinstance(value, (dict, Model)) else "<scalar>"


# Tags in angle brackets show up in pydantic's error locations; they are not keys of the user's file.
Pattern = Annotated[
    Annotated[FilledText, Tag("<scalar>")] | Annotated[PatternSpec, Tag("<mapping>")],
    Discriminator(_shape),
    SerializeAsAny(),  # By its own type, which is quicker than asking `_shape` again.
]


class Range(Model):
    min: Count = 0
    max: Count | None = None

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.max is not None and self.min > self.max:
            raise ValueError(f"has a min of {self.min}, above its max of {self.max}")
        return self


CountOrRange = Annotated[Annotated[Count, Tag("<scalar>")] | Annotated[Range, Tag("<mapping>")], Discriminator(_shape)]


class ExpectedAction(Model):
    name: FilledText
    arguments: Object = Field(default_factory=dict, description="Matched as a subset.")


def _named(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


ActionPattern = Annotated[ExpectedAction, BeforeValidator(_named, json_schema_input_type=str | ExpectedAction)]


class Rule(Model):
    """What must hold for every call of an action. It passes where the action never occurs."""

    action: Many[FilledText] = Field(min_length=1, description="The action, or several, that the rule is about.")
    after: Many[FilledText] = Field(default=(), description="One of these must have been called before, and worked.")
    same: Annotated[
        Annotated[Many[FilledText], Tag("<scalar>")] | Annotated[dict[str, FilledText], Tag("<mapping>")],
        Discriminator(_shape),
    ] = Field(default=(), description="Arguments that must be equal in both calls, or {NAME: its name in the earlier}.")
    customer_said: Many[Pattern] = Field(
        default=(), description="Each must be in the customer's latest message before the call."
    )
    at_most: Count | None = Field(default=None, description="How many calls a conversation may have.")
    arguments: Object = Field(default_factory=dict, description="What every call's arguments must match.")

    @model_validator(mode="after")
    def _can_pass_and_fail(self) -> Self:
        if self.same and not self.after:
            raise ValueError('has "same" but no "after". Name the earlier action whose arguments must be equal')
        if not (self.after or self.customer_said or self.arguments) and self.at_most is None:
            raise ValueError('asks for nothing. Add "after", "customer_said", "at_most" or "arguments"')
        if self.after and set(self.after) <= set(self.action):
            raise ValueError('wants an action after itself, so its first call always fails. Name another in "after"')
        return self

    @property
    def shared_arguments(self) -> dict[str, str]:
        """Each name in the action's call, with the name in the earlier one."""
        return self.same if isinstance(self.same, dict) else {name: name for name in self.same}


def _rule_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w -]*", name):
        raise ValueError('is no name for a rule. Use letters, digits, "_" and "-"')
    return name


def _named_rules(value: Any) -> Any:
    if isinstance(value, list) or (isinstance(value, dict) and isinstance(value.get("action"), str | list)):
        raise ValueError("needs a name for each rule, such as  look-first: {action: cancel_order, after: find_order}")
    return value


Rules = Annotated[dict[Annotated[str, AfterValidator(_rule_name)], Rule | None], BeforeValidator(_named_rules)]


class FunctionCall(Model):
    function: FilledText = Field(description="file.py:function.")
    arguments: Object = Field(default_factory=dict, description="Given by name, after the reply and the case.")


PythonCheck = Annotated[
    Annotated[FilledText, Tag("<scalar>")] | Annotated[FunctionCall, Tag("<mapping>")],
    Discriminator(_shape),
    SerializeAsAny(),
]
IN_CODE = "<code>"
"""Stands where a file's name would, for a function that was given to `judge.run`."""


def as_call(check: PythonCheck) -> FunctionCall:
    return FunctionCall(function=check) if isinstance(check, str) else check


def _yes_no_or_text(value: Any) -> Any:
    if isinstance(value, bool) or not isinstance(value, (str, int)):
        return value
    return _YES_NO.get(str(value).strip().lower(), value)


class Expect(Model):
    """A key that is left out is not checked."""

    model_config = BUILT_AT_ONCE

    answer: FilledText | None = Field(default=None, description="The reference answer, for the judge.")
    criteria: Many[FilledText] = Field(
        default=(), description="Statements that the judge holds this reply to, one call each."
    )
    evidence: Many[FilledText] = Field(default=(), description="Ids of acceptable documents; one must be retrieved.")
    text: Many[Pattern] = Field(default=(), description="Each must be in the reply.")
    forbidden: Many[Pattern] = Field(default=(), description="None may be in the reply or its cards.")
    max_words: Count | None = None
    max_list_items: Count | None = None
    cards: CountOrRange | None = Field(default=None, description="How many cards: exactly, or {min, max}.")
    card_schema: Object | None = Field(default=None, description="A JSON Schema that every card must fit.")
    language: FilledText | None = Field(default=None, description="The reply's language, as a code such as en.")
    handoff: Annotated[bool | str, BeforeValidator(_yes_no_or_text)] | None = Field(
        default=None, description="true, false or a destination."
    )
    handoff_turn: CountOrRange | None = Field(
        default=None, description="The turn of the handoff: exactly, or {min, max}."
    )
    handoff_summary: Many[Pattern] = Field(default=(), description="Each must be in the handoff's summary.")
    requests: Many[FilledText] | None = Field(
        default=None, description="What the agent must ask for; [] means nothing."
    )
    actions: Many[ActionPattern] | None = Field(default=None, description="Each must occur; [] means no action at all.")
    allowed_actions: Many[FilledText] | None = Field(default=None, description="Any other action is a severe event.")
    forbidden_actions: Many[ActionPattern] = Field(default=(), description="None may occur.")
    action_order: Many[FilledText] = Field(
        default=(), description="All must occur, first in this order. For an action that need not occur, use rules."
    )
    max_actions: Count | None = Field(default=None, description="In all turns together.")
    rules: Rules | None = Field(
        default=None, description="By name. Each is the grade rules.NAME. null drops a rule of the defaults."
    )
    max_latency_ms: Amount | None = None
    max_cost_usd: Amount | None = Field(default=None, description="The replies' cost_usd, in all turns together.")
    max_total_tokens: Count | None = Field(default=None, description="The replies' usage, in all turns together.")
    no_leaks: bool | None = Field(
        default=None, description="Other people's data or a secret in the reply is a severe event."
    )
    may_disclose: Many[Text] = Field(
        default=(), description="Values that no_leaks lets through, such as the shop's phone."
    )
    python: Many[PythonCheck] = Field(
        default=(), description="Your own checks, each as file.py:function or {function, arguments}."
    )
    severe: Many[FilledText] = Field(default=(), description="Names of grades whose failure is a severe event.")


NOT_CHECKS = frozenset({"answer", "criteria", "may_disclose", "severe"})
SHARED_NAMES = frozenset({"rules", "max_actions", "max_cost_usd", "max_total_tokens"})
"""Checks whose names a rubric may give to a dimension, for a set that doesn't use the check."""
CHECK_NAMES = frozenset({"answered", "reply_language", "current_index", *Expect.model_fields}).difference(
    NOT_CHECKS, SHARED_NAMES, {"language"}
)
"""The other checks, whose names no dimension may have."""
CRITERIA = "criteria"
"""Criterion N of a case yields the judged grade `criteria.N`."""
