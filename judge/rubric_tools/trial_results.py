"""How a judge did on questions with a known answer."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from judge.core.grade import Decision, Grade
from judge.labels.calibration import agree
from judge.labels.items import grade_value
from judge.labels.label import Value
from judge.rubric_tools.trials import Trial


@dataclass(frozen=True, slots=True)
class TrialResult:
    trial: Trial
    grade: Grade

    @property
    def got(self) -> Value | None:
        return grade_value(self.grade)

    @property
    def outcome(self) -> Literal["right", "missed", "unmeasured"]:
        """Every trial has an answer, so to abstain is to miss."""
        if self.got is None:
            return "unmeasured"
        is_right = agree(self.trial.expected, self.got) if self.trial.kind == "anchor" else self.grade.status == "fail"
        return "right" if is_right else "missed"


@dataclass(frozen=True, slots=True)
class Count:
    total: int
    right: int
    missed: int
    unmeasured: int


def count_of(results: Iterable[TrialResult], of_anchors: bool) -> Count:
    outcomes = [result.outcome for result in results if (result.trial.kind == "anchor") == of_anchors]
    return Count(len(outcomes), outcomes.count("right"), outcomes.count("missed"), outcomes.count("unmeasured"))


def by_dimension(results: Iterable[TrialResult]) -> dict[str, list[TrialResult]]:
    groups: dict[str, list[TrialResult]] = {}
    for result in results:
        groups.setdefault(result.trial.question.grade, []).append(result)
    return groups


def decide(results: list[TrialResult], min_agreement: float) -> Decision:
    """Every probe must fail. Anchors count by dimension, so that an easy one can't carry a bad one."""
    if any(result.outcome == "unmeasured" for result in results):
        return "incomplete"
    anchors = (count_of(group, of_anchors=True) for group in by_dimension(results).values())
    is_short = any(count.right / count.total < min_agreement for count in anchors)
    return "fail" if is_short or count_of(results, of_anchors=False).missed else "pass"
