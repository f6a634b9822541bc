"""What every judge offers, and how its samples become a grade."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from statistics import median_low
from typing import ClassVar

from judge.core.errors import Problem
from judge.core.grade import Grade, Status
from judge.core.model_settings import JudgeSettings
from judge.core.rubric import Dimension
from judge.core.subject import Subject, Verdict
from judge.llm.batches import Batches, BatchOrder
from judge.llm.caller import Quote
from judge.llm.chat import CallFailed, CallSkipped
from judge.llm.models import Access, Models

Outcome = Verdict | CallFailed | CallSkipped
RemoteJudge = Callable[[Sequence[tuple[str, Subject]], Path | None], Awaitable[list[Verdict]]]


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
    turns: Sequence[Subject] = field(default=(), compare=False, repr=False)
    """The subjects of all the turns of its conversation."""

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


@dataclass(frozen=True, slots=True)
class JudgeSetup:
    """All that a judge is opened with."""

    settings: JudgeSettings
    models: Models
    folder: Path
    """Where relative paths start."""
    access: Access
    unset: tuple[Problem, ...]
    """The variables of its settings that are not set."""
    concurrency: int
    show_progress: bool
    rubric: Mapping[str, Dimension]
    """`dimensions` without the cases' own criteria."""
    batch: BatchOrder | None


class Judge(ABC):
    """A new judge is a subclass and one line in `choice.NAMED_JUDGES`. The defaults are those of a free, local one."""

    calls_provider: ClassVar[bool] = False
    """It then needs a key and a price, and comes under the family rule."""
    reads_rubric: ClassVar[bool] = False
    """Whether a dimension's question, anchors and scale shape its verdicts."""
    takes_votes: ClassVar[bool] = False
    """Whether it may answer differently when it is asked again."""
    caveat: ClassVar[str | None] = None
    """What every report says of it."""

    identity: str
    """The digest of the judge's set-up. Calibration and comparisons belong to it."""
    batch_size = 1
    """How many groups of questions to hand to `decide` at once."""
    lanes = 1
    """How many calls of `decide` may be under way."""
    batches: Batches | None = None
    """Set when it asks through a provider's batch API."""

    @abstractmethod
    def __init__(self, setup: JudgeSetup) -> None:
        """Calls nothing. Raises `InputError` for what it can't do."""

    @abstractmethod
    def sample(self, question: Question, number: int) -> Sample: ...

    @abstractmethod
    def cached(self, sample: Sample) -> Verdict | None: ...

    @abstractmethod
    async def decide(self, samples: Sequence[Sample]) -> list[Outcome]:
        """Verdicts are cached before they are returned. Faults are returned, not raised."""

    def group(self, question: Question) -> Hashable:
        """Neighbouring questions of one group are handed to `decide` together."""
        return object()

    def quote(self, question: Question) -> Quote:
        """Of the question asked alone, at full price."""
        return Quote()

    def quotes(self, samples: Sequence[Sample]) -> list[Quote]:
        """One for each paid request that the samples take, with the discounts that are likely."""
        return []

    def awaited(self) -> set[str]:
        """The keys of the samples that are paid for already, in a batch that has not been collected."""
        return set()

    def cost_by_mode(self, questions: Sequence[Question]) -> dict[str, Decimal]:
        """The likely cost of each way in which it could ask them all, with no verdict cached."""
        return {}

    def spread(self, judge: RemoteJudge, lanes: int) -> None:  # noqa: B027 - a provider's client is remote already
        """Have a cluster's workers do the judging."""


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
