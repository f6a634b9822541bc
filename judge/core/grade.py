"""Grades, which checks, judges and people all give, and the result that they add up to."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from judge.core.conversation import Exchange
from judge.core.reply import Reply

Status = Literal["pass", "fail", "unsure", "error", "skipped", "stale"]
Layer = Literal["retrieval", "check", "judge"]
Decision = Literal["pass", "fail", "incomplete"]

UNMEASURED: frozenset[Status] = frozenset({"error", "skipped", "stale"})
RULES = "rules"
"""The rule NAME yields the grade `rules.NAME`."""
_OPTIONAL = ("score", "severe", "known", "votes", "raw", "subject")


class FunctionOutcome(NamedTuple):
    """What one of a case's Python checks said."""

    name: str
    status: Status
    score: float | None = None


@dataclass(frozen=True, slots=True)
class Grade:
    name: str
    """A check or a dimension; `NAME@TURN` for one turn of several, counted from 1."""
    layer: Layer
    status: Status
    reason: str = ""
    score: int | None = None
    severe: str | None = None
    """The kind of severe event that this failure is."""
    known: bool = False
    """Listed in the case's `known_failures`."""
    votes: tuple[str, ...] = ()
    """Each sample's verdict or score, when there was more than one."""
    raw: str | None = None
    """The judge's answer, kept when it could not be read."""
    subject: str | None = None
    """The digest of the content judged, which ties people's labels to this grade."""
    functions: tuple[FunctionOutcome, ...] = ()
    """Of the grade `python`, which all of a case's Python checks share."""

    @classmethod
    def passed(cls, name: str, reason: str = "", layer: Layer = "check") -> Self:
        return cls(name, layer, "pass", reason)

    @classmethod
    def failed(cls, name: str, reason: str, layer: Layer = "check", severe: str | None = None) -> Self:
        return cls(name, layer, "fail", reason, severe=severe)

    @classmethod
    def error(cls, name: str, reason: str, layer: Layer = "check") -> Self:
        return cls(name, layer, "error", reason)

    @property
    def base_name(self) -> str:
        """The check, rule or dimension, without the turn or a criterion's number."""
        name = self.name.partition("@")[0]
        return name if is_rule(name) else name.partition(".")[0]

    @property
    def turn(self) -> int | None:
        turn = self.name.partition("@")[2]
        return int(turn) if turn else None

    def is_named_in(self, names: Collection[str]) -> bool:
        name, at, turn = self.name.partition("@")
        if is_rule(name) and RULES + at + turn in names:
            return True
        return self.name in names or name in names or name.partition(".")[0] in names

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {"layer": self.layer, "status": self.status, "reason": self.reason}
        for key in _OPTIONAL:
            if value := getattr(self, key):
                data[key] = list(value) if isinstance(value, tuple) else value
        if self.functions:
            data["functions"] = [outcome._asdict() for outcome in self.functions]
        return data

    @classmethod
    def from_json(cls, name: str, data: dict[str, Any]) -> Self:
        extras = {key: data[key] for key in _OPTIONAL if key in data}
        if "votes" in extras:
            extras["votes"] = tuple(extras["votes"])
        if "functions" in data:
            extras["functions"] = tuple(FunctionOutcome(**outcome) for outcome in data["functions"])
        return cls(name, data["layer"], data["status"], data["reason"], **extras)


def is_rule(name: str) -> bool:
    return name.startswith(f"{RULES}.")


def combine(statuses: Iterable[str]) -> Decision:
    """`fail` if any failed, else `incomplete` if any is not a pass, else `pass`."""
    seen = set(statuses)
    if "fail" in seen:
        return "fail"
    return "pass" if seen <= {"pass"} else "incomplete"


@dataclass(slots=True)
class Result:
    """The grades of one repeat of one case."""

    case: str
    repeat: int
    grades: dict[str, Grade]
    turns: tuple[Exchange, ...] = field(default=(), repr=False, compare=False)
    """Each answered turn, with its `message`, `reply` and `latency_ms`."""
    message: str = field(default="", repr=False, compare=False)
    """What `reply` answers. With no reply, the case's first message."""

    @property
    def reply(self) -> Reply | None:
        """The last one. None when the agent gave none."""
        return self.turns[-1].reply if self.turns else None

    @property
    def status(self) -> Decision:
        return combine({grade.status for grade in self.grades.values()})

    @property
    def is_measured(self) -> bool:
        return UNMEASURED.isdisjoint([grade.status for grade in self.grades.values()])

    def to_json(self) -> dict[str, Any]:
        grades = {name: grade.to_json() for name, grade in self.grades.items()}
        return {"case": self.case, "repeat": self.repeat, "status": self.status, "grades": grades}
