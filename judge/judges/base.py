"""What every judge offers, whether a hosted model or the embedded one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median_low
from typing import Protocol

from judge.core.grade import Grade, Status
from judge.core.rubric import Dimension
from judge.core.subject import Subject, Verdict
from judge.llm.chat import CallFailed, CallSkipped

Outcome = Verdict | CallFailed | CallSkipped


@dataclass(frozen=True, slots=True)
class Question:
    """One dimension, asked of one turn or of a whole conversation."""

    grade: str
    """The name that its grade gets, such as `grounding@2`."""
    dimension: Dimension
    subject: Subject
    case: str = ""
    repeat: int = 0
    fault: str | None = None
    """Why it can't be asked. Its grade is then an error."""

    @property
    def dimension_name(self) -> str:
        return self.grade.partition("@")[0].partition(".")[0]


@dataclass(frozen=True, slots=True)
class Sample:
    """One of the verdicts that a question is put to the judge for."""

    question: Question
    number: int
    key: str
    """The digest of all that decides the verdict."""


class Judge(Protocol):
    identity: str
    """The digest of the judge's set-up. Calibration and comparisons belong to it."""
    batch_size: int
    """How many samples to hand to `decide` at once."""
    lanes: int
    """How many calls of `decide` may be under way."""

    def sample(self, question: Question, number: int) -> Sample: ...

    def cached(self, sample: Sample) -> Verdict | None: ...

    async def decide(self, samples: Sequence[Sample]) -> list[Outcome]:
        """Verdicts are cached before they are returned. Faults are returned, not raised."""


def grade_of(question: Question, outcomes: Sequence[Outcome]) -> Grade:
    """A majority is of all the samples asked for, so a failed sample can't tip it."""
    verdicts = [outcome for outcome in outcomes if isinstance(outcome, Verdict)]
    faults = [outcome for outcome in outcomes if not isinstance(outcome, Verdict)]
    statuses = [status_of(verdict, question.dimension) for verdict in verdicts]
    leader, count = next(iter(Counter(statuses).most_common(1)), (None, 0))
    grade = Grade(question.grade, "judge", "unsure", subject=question.subject.digest())
    if skip := next((fault for fault in faults if isinstance(fault, CallSkipped)), None):
        grade = replace(grade, status="skipped", reason=str(skip))
    elif leader and 2 * count > len(outcomes):
        chosen = _representative([v for v, status in zip(verdicts, statuses, strict=True) if status == leader])
        grade = replace(grade, status=leader, reason=chosen.reason, score=chosen.score)
    elif failure := next((fault for fault in faults if isinstance(fault, CallFailed)), None):
        grade = replace(grade, status="error", reason=str(failure), raw=failure.raw)
    else:
        grade = replace(grade, reason="No majority.")
    return _with_split(grade, outcomes) if len(outcomes) > 1 and verdicts else grade


def status_of(verdict: Verdict, dimension: Dimension) -> Status:
    return verdict.verdict or ("pass" if (verdict.score or 0) >= dimension.pass_at else "fail")


def _representative(agreeing: list[Verdict]) -> Verdict:
    middle = median_low(verdict.score or 0 for verdict in agreeing)
    return next(verdict for verdict in agreeing if (verdict.score or 0) == middle)


def _with_split(grade: Grade, outcomes: Sequence[Outcome]) -> Grade:
    votes = tuple(
        outcome.label if isinstance(outcome, Verdict) else "error" if isinstance(outcome, CallFailed) else "skipped"
        for outcome in outcomes
    )
    split = ", ".join(f"{count} × {label}" for label, count in Counter(sorted(votes)).most_common())
    return replace(grade, votes=votes, reason=f"{grade.reason} (Votes: {split}.)")
