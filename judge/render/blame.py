"""Which turns and calls of a conversation its failed grades point at."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from judge.core.grade import Grade, is_rule
from judge.core.rubric import Rubric

# A check begins each of its findings with the turn. A judge cites turns as it goes, the one at fault first.
_FINDING = re.compile(r"(?:^|; )turn (\d{1,6})(?:, call (\d{1,6}))?: ")
_CITATION = re.compile(r"\b(turn #?\d{1,6}|turns \d{1,6}(?:(?:,? and |, | to |[-–])\d{1,6})*)\b", re.IGNORECASE)
_BANS = ("forbidden_actions", "allowed_actions")


class Blame(NamedTuple):
    grade: Grade
    turn: int
    is_cause: bool = True
    """Else the reason only mentions the turn."""
    calls: tuple[int, ...] = ()
    """Among the turn's actions, counted from 0."""


def blames(grades: Iterable[Grade], turns: int, rubric: Rubric) -> list[Blame]:
    failed = (grade for grade in grades if grade.status == "fail")
    return [blame for grade in failed for blame in _blames(grade, rubric) if 1 <= blame.turn <= turns]


def _blames(grade: Grade, rubric: Rubric) -> Iterator[Blame]:
    findings = _FINDING.findall(grade.reason) if grade.layer != "judge" else []
    is_about_calls = is_rule(grade.name) or grade.base_name in _BANS
    for turn in [grade.turn] if grade.turn else dict.fromkeys(int(turn) for turn, _ in findings):
        calls = tuple(int(call or 1) - 1 for at, call in findings if is_about_calls and int(at) == turn)
        yield Blame(grade, turn, calls=calls)
    dimension = rubric.dimensions.get(grade.name)
    if grade.layer == "judge" and dimension and dimension.scope == "conversation":
        cited = (int(number) for citation in _CITATION.findall(grade.reason) for number in re.findall(r"\d+", citation))
        yield from (Blame(grade, turn, is_cause=place == 0) for place, turn in enumerate(dict.fromkeys(cited)))
