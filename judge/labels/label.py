"""A person's label on one dimension of one reply."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, Self, get_args

from judge.core.rubric import Dimension

Role = Literal["reviewer", "adjudicator"]
Value = Literal["pass", "fail", "unsure"] | int
"""A verdict, or a score. `unsure` is an abstention, on a scale too."""

JUDGE_RATER = "judge"
"""In a table with no run, this rater's labels are the judge's verdicts. No person can take the name."""
VERDICTS: tuple[Value, ...] = ("pass", "fail")
SCORES: tuple[Value, ...] = (1, 2, 3, 4, 5)

_OPTIONAL = ("weight", "reason", "seconds", "run")


@dataclass(frozen=True, slots=True)
class Label:
    case: str
    dimension: str
    """A key of `Item.dimensions`. It has no `@TURN`, since the digest tells turns apart."""
    rater: str
    value: Value
    digest: str = ""
    """`Subject.digest()` of what was judged. Only a table's row can be without one."""
    role: Role = "reviewer"
    weight: float | None = None
    """How many replies this one stood for in its sample. None when it came from no known sample."""
    reason: str = ""
    """The evidence that a reviewer cites, or an adjudicator's written reason."""
    seconds: float | None = None
    """Time spent on the item, all its dimensions together."""
    run: str = ""
    """The run that was being reviewed. The label holds for any run with the same reply."""
    at: datetime | None = None
    """Filled in when the label is saved."""

    def to_json(self) -> dict[str, Any]:
        data = {"case": self.case, "dimension": self.dimension, "rater": self.rater, "label": self.value}
        data |= {"digest": self.digest, "role": self.role}
        data |= {key: value for key in _OPTIONAL if (value := getattr(self, key)) not in (None, "")}
        return data | ({"at": self.at.isoformat()} if self.at else {})

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        """Raises ValueError, LookupError or TypeError for a record that is damaged."""
        value, role = data["label"], data["role"]
        if role not in get_args(Role) or not (type(value) is int or value in (*VERDICTS, "unsure")):
            raise ValueError("not a label")
        case, dimension, rater, digest = (str(data[key]) for key in ("case", "dimension", "rater", "digest"))
        weight, seconds = (None if data.get(key) is None else float(data[key]) for key in ("weight", "seconds"))
        reason, run = (str(data.get(key, "")) for key in ("reason", "run"))
        at = datetime.fromisoformat(data["at"]).astimezone(UTC)
        return cls(case, dimension, rater, value, digest, role, weight, reason, seconds, run, at)


def values_of(dimension: Dimension) -> tuple[Value, ...]:
    """The labels that a dimension takes, beside `unsure`."""
    return VERDICTS if dimension.scale == "binary" else SCORES


def passes(value: Value | None, pass_at: int) -> bool | None:
    """None for an abstention, or for no label."""
    if value is None or value == "unsure":
        return None
    return value >= pass_at if isinstance(value, int) else value == "pass"
