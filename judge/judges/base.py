"""What every judge offers, whether a hosted model or the embedded one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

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
