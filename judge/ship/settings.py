"""ship.yaml: how an export is read, what the agent must reach, and the set that describes the agent."""

from dataclasses import dataclass
from datetime import time, tzinfo
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, field_validator, model_validator

from judge.core.budgets import Project
from judge.core.errors import InputError, Place, Problem, did_you_mean
from judge.core.golden_set import GoldenSet
from judge.core.model import FilledText, Many, Model, Text
from judge.core.model_settings import JudgeSettings
from judge.formats.files import display_path
from judge.formats.located import KeyPath, place_of
from judge.formats.tables import column_name
from judge.formats.tables.dates import parse_zone
from judge.formats.validation import validate
from judge.formats.yaml_reader import read_yaml
from judge.sets.consistency import SetChecker
from judge.sets.golden_set import find_set_file, in_reading_order
from judge.sets.knowledge import load_knowledge, load_policy
from judge.sets.settings import expand, map_texts, parse_settings
from judge.ship.ticket import Side

TAG = "tag:"
USUAL_TAGS = ("intent", "topic", "category", "channel", "language", "priority")

SCORED: dict[Side, dict[str, str]] = {
    "agent": {
        "reply": "agent_reply",
        "latency": "agent_latency_ms",
        "closed": "closed_by_agent",
        "quality": "quality_agent",
    },
    "human": {
        "reply": "human_reply",
        "latency": "human_latency_ms",
        "closed": "closed_by_human",
        "quality": "quality_human",
    },
}
OUTCOMES = ("escalated", "reopened_within_7d", "closed_at", "reopened_at", "wrong_and_confident", "wrong", "hedged")
"""The agent's. With `human_` in front, the team's."""

OTHER_NAMES = {
    "created_at": ("opened_at", "timestamp", "sent_at", "created", "time", "date"),
    "customer_id": ("requester_id", "customer_email", "requester_email", "contact_id", "customer", "requester"),
    "need": ("intent", "topic", "tag:intent", "tag:topic"),
    "message": ("customer_message", "question"),
    "closed_at": ("solved_at", "resolved_at"),
    "replied_at": ("first_reply_at", "first_response_at", "answered_at"),
    "event": ("event_type", "type", "part_type"),
    "status": ("state",),
    "reopens": ("count_reopens", "reopen_count"),
    "satisfaction": ("satisfaction_score", "satisfaction_rating", "csat", "csat_score"),
}

COLUMNS = frozenset(
    {
        *("ticket_id", "role", "escalated_at", "evidence", "retrieved", "severe", "basis"),
        *OTHER_NAMES,
        *(column for columns in SCORED.values() for column in columns.values()),
        *(prefix + column for prefix in ("", "human_") for column in OUTCOMES),
    }
)


GateName = Literal["resolution", "quality_delta", "first_useful_reply_s", "wrong_confident", "escalation"]
Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAYS: tuple[Day, ...] = get_args(Day)

DEFAULT_THRESHOLDS: dict[GateName, float] = {
    "resolution": 0.70,
    "quality_delta": -0.3,
    "first_useful_reply_s": 8,
    "wrong_confident": 0.02,
    "escalation": 0.40,
}
HIGHER_IS_BETTER = frozenset({"resolution", "quality_delta"})
RATES = frozenset({"resolution", "wrong_confident", "escalation"})

Number = Annotated[float, Field(allow_inf_nan=False)]
Days = Annotated[float, Field(gt=0, le=3650)]


class GateRule(Model):
    threshold: Number | None = None
    vs_human: Number | None = Field(
        default=None, description="Added to the human team's figure. With a threshold too, the stricter holds."
    )
    min_items: int | None = Field(default=None, ge=1)


def _bare_threshold(value: Any) -> Any:
    return value if isinstance(value, dict | Model) else {"threshold": value}


Rule = Annotated[GateRule, BeforeValidator(_bare_threshold, json_schema_input_type=float | GateRule)]


class GateRules(Model):
    resolution: Rule | None = None
    quality_delta: Rule | None = None
    first_useful_reply_s: Rule | None = None
    wrong_confident: Rule | None = None
    escalation: Rule | None = None

    @field_validator("resolution", "wrong_confident", "escalation")
    @classmethod
    def _is_a_share(cls, rule: GateRule | None) -> GateRule | None:
        if rule and not (0 <= (rule.threshold or 0) <= 1 and -1 <= (rule.vs_human or 0) <= 1):
            raise ValueError("must be a share from 0 to 1, such as 0.02 for 2%")
        return rule

    @field_validator("quality_delta")
    @classmethod
    def _is_a_difference(cls, rule: GateRule | None) -> GateRule | None:
        if rule and (rule.vs_human is not None or abs(rule.threshold or 0) > 4):
            raise ValueError("is already the agent's score minus the humans'. Give a threshold such as -0.3")
        return rule

    @field_validator("first_useful_reply_s")
    @classmethod
    def _is_a_wait(cls, rule: GateRule | None) -> GateRule | None:
        if rule and (rule.threshold or 0) < 0:
            raise ValueError("is in seconds, and can't be negative")
        return rule

    def rule(self, name: GateName) -> GateRule | None:
        found: GateRule | None = getattr(self, name)
        return found


class TagRules(Model):
    gates: GateRules = Field(default_factory=GateRules, description="Further gates, on these tickets alone.")
    reopen_days: Days | None = None
    min_items: int | None = Field(default=None, ge=1)
    evidence: Many[FilledText] = Field(default=(), description="The documents that answer these tickets.")


def _clock(value: Any) -> Any:
    return value.zfill(5) if isinstance(value, str) else value


Clock = Annotated[time, BeforeValidator(_clock)]


class BusinessHours(Model):
    days: Many[Day] = DAYS[:5]
    start: Clock = time(9)
    end: Clock = Field(default=time(17), description="At or before start, the hours run past midnight.")


class Roles(Model):
    """Each party's values of the role column, or its authors' ids, names or emails."""

    customer: Many[FilledText] = ()
    agent: Many[FilledText] = ()
    human: Many[FilledText] = ()


class Events(Model):
    """The values of the event column that mean each thing, beside the usual ones."""

    closed: Many[FilledText] = ()
    escalated: Many[FilledText] = ()
    reopened: Many[FilledText] = ()


class Writer(Model):
    model: FilledText | None = Field(default=None, description="The model that writes the agent's replies.")
    family: FilledText | None = Field(default=None, description="That model's family, or none if there is no LLM.")


class Samples(Model):
    quality: int = Field(default=200, ge=1, description="Tickets whose replies the judge scores.")
    correctness_per_week: int = Field(default=100, ge=1, description="Conversations whose replies it checks.")
    stratify_by: FilledText | None = Field(default=None, description="A tag. Default: the one that tells most.")
    seed: int = 0


class ShipSettings(Model):
    """ship.yaml"""

    name: Text = Field(default="", description="The scorecard's title. Default: the export's name.")
    set: FilledText | None = Field(
        default=None, description="A golden set's folder, from this file. Its agent, judge and knowledge are used."
    )
    agent: Writer | None = Field(default=None, description="For the family rule, where there is no set.")
    judge: JudgeSettings | None = Field(default=None, description="In place of the set's.")

    columns: dict[str, FilledText] = Field(default_factory=dict, description="Our name, and the export's header.")
    context: Many[FilledText] = Field(default=(), description="Columns that the agent is given in shadow mode.")
    roles: Roles = Field(default_factory=Roles)
    events: Events = Field(default_factory=Events)
    inbound: Literal["handled", "all"] = Field(
        default="handled", description="all: a live agent saw every ticket, so one left to people was escalated."
    )
    holding_replies: Many[FilledText] = Field(default=(), description="Your own phrases that don't stop the clock.")
    sheet: FilledText | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    decimal: Literal["point", "comma"] | None = None
    zone: FilledText = Field(default="UTC", description="Of business hours, weeks, and times that name no zone.")
    business_hours: BusinessHours = Field(default_factory=BusinessHours)

    gates: GateRules = Field(default_factory=GateRules)
    min_items: int = Field(default=50, ge=1, description="A gate on fewer items can't pass.")
    reopen_days: Days = 7
    period_days: Days | None = Field(default=None, description="Only tickets of this many days before --as-of count.")
    tags: dict[str, TagRules] = Field(default_factory=dict, description="By NAME=VALUE.")
    samples: Samples = Field(default_factory=Samples)

    @model_validator(mode="after")
    def _one_source_of_family(self) -> Self:
        if self.set and self.agent:
            raise ValueError('has both "set" and "agent". The set says what its agent is, so remove "agent"')
        return self

    @field_validator("tags")
    @classmethod
    def _names_and_values(cls, tags: dict[str, TagRules]) -> dict[str, TagRules]:
        for tag in tags:
            if not all(part.strip() for part in tag.partition("=")):
                raise ValueError(f'has "{tag}". Write a tag as NAME=VALUE, such as topic=pricing')
        return tags

    def rules_for(self, tags: dict[str, str]) -> list[TagRules]:
        return [rules for tag, rules in self.tags.items() if has_tag(tags, tag)]

    def reopen_days_for(self, tags: dict[str, str]) -> float:
        """The longest window that the ticket's tags ask for, else the overall one."""
        return max((rules.reopen_days for rules in self.rules_for(tags) if rules.reopen_days), default=self.reopen_days)

    def min_items_for(self, name: GateName, tag: str | None = None) -> int:
        """The most specific setting."""
        rules = self.tags[tag] if tag else None
        own, overall = rules and rules.gates.rule(name), self.gates.rule(name)
        return next((one.min_items for one in (own, rules, overall) if one and one.min_items), self.min_items)


def tag_name(tag: str) -> str:
    return "_".join(tag.partition("=")[0].lower().split())


def has_tag(tags: dict[str, str], tag: str) -> bool:
    return tags.get(tag_name(tag), "").casefold() == tag.partition("=")[2].strip().casefold()


SETTINGS_FILES = ("ship.yaml", "ship.yml")


@dataclass(frozen=True, slots=True)
class SettingsFile:
    settings: ShipSettings
    zone: tzinfo
    folder: Path
    """That of the settings file, else of the export."""
    path: Path | None
    data: dict[str, Any]
    """As written, with its lines."""

    def place_of(self, *keys: str) -> Place:
        return place_of(self.data, keys, Place(display_path(self.path) if self.path else SETTINGS_FILES[0]))


def load_setup(tickets: Path, path: Path | None, project: Project) -> SettingsFile:
    """`path`, else a ship.yaml in or beside the export, else one in the project's root, else the defaults."""
    usual = (folder / name for folder in (tickets, tickets.parent, project.root) for name in SETTINGS_FILES)
    path = path or next((one for one in usual if one.is_file()), None)
    if path is None:
        return SettingsFile(ShipSettings(), parse_zone("UTC"), tickets.parent, None, {})
    problems: list[Problem] = []
    place, data = Place(display_path(path), 1), read_yaml(path, problems)
    data = {} if data is None else data
    expanded = map_texts(data, lambda at, text: expand(at, text) if at and at[0] == "judge" else text)
    settings = validate(ShipSettings, expanded, place, problems)
    if settings:
        problems += [Problem(message, place_of(data, at, place)) for at, message in _faults(settings)]
    if problems or settings is None:
        raise InputError(in_reading_order(problems, place.file))
    return SettingsFile(settings, parse_zone(settings.zone), path.parent, path, data)


def _faults(settings: ShipSettings) -> list[tuple[KeyPath, str]]:
    faults: list[tuple[KeyPath, str]] = [
        (("columns", name), f'"{name}" is not one of our columns.{did_you_mean(name, COLUMNS)} Write OURS: THEIRS.')
        for name in settings.columns
        if column_name(name) not in COLUMNS and not column_name(name).startswith(TAG)
    ]
    try:
        parse_zone(settings.zone)
    except ValueError:
        faults.append((("zone",), f'"{settings.zone}" is not a known time zone. Write a name such as Europe/Berlin.'))
    return faults


def set_folder(setup: SettingsFile, flag: Path | None) -> Path | None:
    named = flag or (setup.folder / setup.settings.set if setup.settings.set else None)
    return named and find_set_file(named).parent


def load_agent_set(setup: SettingsFile, folder: Path | None, needs_agent: bool = False) -> GoldenSet:
    """A set with no cases: its agent, judge and knowledge. With no folder, what ship.yaml says of them."""
    problems: list[Problem] = []
    if folder:
        path = find_set_file(folder)
        data, place = read_yaml(path, problems), Place(display_path(path))
    else:
        data, place = {"agent": {"replay": "tickets", **(setup.data.get("agent") or {})}}, setup.place_of("judge")
    if setup.settings.judge and isinstance(data, dict):
        data["judge"] = setup.data["judge"]
    parsed = parse_settings(data, place, problems)
    knowledge = load_knowledge((folder or setup.folder) / "knowledge", problems)
    named = [parsed.settings.policy] if folder and parsed.settings.policy else []
    policies = {name: load_policy(name, path.parent, parsed.place_of(("policy",)), problems) for name in named}
    if folder and needs_agent:
        checker = SetChecker(folder, parsed, knowledge)
        findings = (*checker.check_settings(), *checker.check_agent_files())
        problems += [Problem(message, parsed.place_of(at)) for at, message in findings]
    if problems:
        raise InputError(in_reading_order(problems, place.file))
    return GoldenSet(
        folder or setup.folder,
        parsed.settings,
        parsed.written(),
        (),
        {},
        knowledge,
        "",
        parsed.unset,
        policies=policies,
    )
