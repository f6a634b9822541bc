"""Opens a judge and puts questions to it: recorded verdicts first, then the cache, and only then a call."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count, groupby
from pathlib import Path
from typing import Any

from judge.core.budgets import Project
from judge.core.errors import InputError, Place, Problem
from judge.core.golden_set import GoldenSet
from judge.core.grade import Grade
from judge.core.model_settings import JudgeSettings
from judge.core.rubric import Dimension
from judge.core.subject import Verdict
from judge.formats.files import display_path
from judge.judges.base import Judge, JudgeSetup, Outcome, Question, Sample, grade_of
from judge.judges.choice import Lineage, choose_judge, judge_kind, with_model
from judge.judges.recorded import RecordedVerdicts, verdict_line
from judge.llm.chat import CallFailed, CallSkipped
from judge.llm.models import Access, Models
from judge.runs.lanes import Pace, RunStage, side_by_side
from judge.runs.options import RunOptions
from judge.runs.trust import fill_trust
from judge.sets.settings import has_reference
from judge.store.record import JudgeInfo

_GROUPS_BETWEEN_PAUSES = 200
_OPEN = CallSkipped("Not judged yet.")


@dataclass(slots=True)
class Judged:
    question: Question
    samples: list[Sample]
    outcomes: list[Outcome]

    @property
    def grade(self) -> Grade:
        return grade_of(self.question, self.outcomes)


class Backlog:
    """The questions that wait for a judge, in its groups. More may be added until it is closed."""

    def __init__(self, judge: Judge) -> None:
        self._group = judge.group
        self._waiting: deque[Iterator[list[Question]]] = deque()
        self._is_closed, self._changed = False, asyncio.Event()

    def add(self, questions: Iterable[Question], is_last: bool = False) -> None:
        self._waiting.append(list(group) for _, group in groupby(questions, self._group))
        self._is_closed = is_last
        self._changed.set()

    async def take(self) -> list[Question] | None:
        while self._waiting or not self._is_closed:
            if not self._waiting:
                self._changed.clear()
                await self._changed.wait()
            elif group := next(self._waiting[0], None):
                return group
            else:
                self._waiting.popleft()
        return None


@dataclass(slots=True)
class Judging:
    judge: Judge
    votes: int = 1
    recorded: RecordedVerdicts = field(default_factory=RecordedVerdicts)
    explains_misses: bool = False
    """Whether a skipped verdict says why it was not recorded, which is the question when nothing may be spent."""
    pace: Pace = field(default_factory=Pace)
    cached: int = 0
    stops: dict[str, None] = field(default_factory=dict)
    """Why verdicts were skipped, each reason once."""
    _digests: dict[int, tuple[Dimension, str]] = field(default_factory=dict)

    async def run(self, questions: Iterable[Question], keep: Callable[[Judged], None]) -> None:
        """Questions are started in order, and `keep` gets each as soon as it is settled."""
        backlog = Backlog(self.judge)
        backlog.add(questions, is_last=True)
        await self.serve(backlog, keep)

    async def serve(self, backlog: Backlog, keep: Callable[[Judged], None]) -> None:
        await side_by_side(self._lane(backlog, keep) for _ in range(self.judge.lanes))

    def known(self, sample: Sample) -> Verdict | None:
        return self.recorded.find(sample) or self.judge.cached(sample)

    def dimension_digest(self, dimension: Dimension) -> str:
        if id(dimension) not in self._digests:
            self._digests[id(dimension)] = dimension, dimension.digest()
        return self._digests[id(dimension)][1]

    def verdict_lines(self, judged: Judged) -> list[dict[str, Any]]:
        """What a run stores of the samples that got a verdict."""
        dimension = self.dimension_digest(judged.question.dimension)
        pairs = zip(judged.samples, judged.outcomes, strict=True)
        return [verdict_line(sample, outcome, dimension) for sample, outcome in pairs if isinstance(outcome, Verdict)]

    async def _lane(self, backlog: Backlog, keep: Callable[[Judged], None]) -> None:
        while batch := await self._next_batch(backlog, keep):
            wanted = [(item, index) for item in batch for index, found in enumerate(item.outcomes) if found is _OPEN]
            samples = [item.samples[index] for item, index in wanted]
            outcomes = await self._decide(samples)
            for (item, index), outcome in zip(wanted, outcomes, strict=True):
                item.outcomes[index] = self._explained(item.samples[index], outcome)
            for item in batch:
                keep(item)

    async def _decide(self, samples: list[Sample]) -> list[Outcome]:
        if self.judge.batches:
            return await self.pace.in_batch(self.judge, samples)
        if self.pace.is_alone:
            return await self.judge.decide(samples)
        async with self.pace.step(RunStage.JUDGING, samples[0].question.case, [sample.key for sample in samples]):
            # Another variant may have paid for the same verdicts meanwhile.
            known = list(map(self.known, samples))
            missing = [sample for sample, verdict in zip(samples, known, strict=True) if verdict is None]
            self.cached += len(samples) - len(missing)
            fresh = iter(await self.judge.decide(missing) if missing else ())
        return [verdict or next(fresh) for verdict in known]

    async def _next_batch(self, backlog: Backlog, keep: Callable[[Judged], None]) -> list[Judged]:
        """The next questions that need the judge. Those on the way that don't are kept at once."""
        batch: list[Judged] = []
        groups = 0
        for taken in count():
            if taken % _GROUPS_BETWEEN_PAUSES == 0:
                # A run of cache hits or skips never waits, and would leave no moment to notice Ctrl-C.
                await asyncio.sleep(0)
            if groups == self.judge.batch_size or not (group := await backlog.take()):
                break
            size = len(batch)
            for item in map(self._looked_up, group):
                (batch.append if _OPEN in item.outcomes else keep)(item)
            groups += len(batch) > size
        return batch

    def _looked_up(self, question: Question) -> Judged:
        samples = [self.judge.sample(question, number) for number in range(self.votes)]
        if question.fault:
            return Judged(question, samples, [CallFailed(question.fault)] * self.votes)
        item = Judged(question, samples, [self.known(sample) or _OPEN for sample in samples])
        self.cached += self.votes - item.outcomes.count(_OPEN)
        return item

    def _explained(self, sample: Sample, outcome: Outcome) -> Outcome:
        if not isinstance(outcome, CallSkipped):
            return outcome
        self.stops[str(outcome)] = None
        if not self.explains_misses:
            return outcome
        dimension = self.dimension_digest(sample.question.dimension)
        return CallSkipped(f"{self.recorded.why_missed(sample, self.judge.identity, dimension)} {outcome}")


@dataclass(frozen=True, slots=True)
class JudgeRequest:
    """A `judge` section, wherever it was written, and whose replies it is to judge."""

    settings: JudgeSettings
    agent: Lineage
    folder: Path
    """Where relative paths start."""
    endpoint: str | None = None
    """`api_base` as written."""
    unset: tuple[Problem, ...] = ()
    place: Place | None = None
    recorded: Lineage | None = None
    """The judge that `auto` prefers."""
    rivals: tuple[Lineage, ...] = ()
    """The other variants that it is to judge."""


@dataclass(frozen=True, slots=True)
class ReadyJudge:
    judge: Judge
    info: JudgeInfo


def request_of(golden_set: GoldenSet, agent: Lineage, recorded: Lineage | None = None) -> JudgeRequest:
    written: dict[str, Any] = golden_set.written.get("judge") or {}
    return JudgeRequest(
        settings=golden_set.settings.judge,
        agent=agent,
        folder=golden_set.folder,
        endpoint=written.get("api_base"),
        unset=golden_set.unset.get("judge", ()),
        place=Place(display_path(golden_set.folder / "set.yaml")),
        recorded=recorded,
    )


def open_judge(
    request: JudgeRequest,
    dimensions: Mapping[str, Dimension],
    project: Project,
    models: Models,
    options: RunOptions,
    show_progress: bool = False,
    criteria: Mapping[str, Dimension] | None = None,
) -> ReadyJudge:
    settings = with_model(request.settings, options.judge)
    if options.allow_same_family:
        settings = settings.model_copy(update={"allow_same_family": True})
    if options.calls:
        settings = settings.model_copy(update={"calls": options.calls})
    if has_reference(settings.model) or has_reference(settings.family or ""):
        raise InputError(request.unset)
    choice = choose_judge(settings, request.agent, project.budgets, request.recorded, request.place, request.rivals)
    kind, batch = judge_kind(choice.settings.model), options.batch_order()
    if batch and not kind.calls_provider:
        raise InputError(f"The {choice.settings.model} judge has no batch API. Name a hosted one with --judge MODEL.")
    judge = kind(
        JudgeSetup(
            settings=choice.settings,
            rubric=dimensions,
            models=models,
            folder=request.folder,
            access=Access(request.endpoint, choice.unavailable),
            unset=request.unset,
            concurrency=options.concurrency,
            show_progress=show_progress,
            batch=batch,
        )
    )
    info = JudgeInfo(
        model=choice.settings.model,
        family=choice.family,
        digest=judge.identity,
        why=choice.why,
        family_rule_overridden=choice.family_rule_overridden,
        calls=settings.calls if kind.calls_provider else "per_dimension",
    )
    fill_trust(info, dimensions, bool(criteria), request.folder, project)
    return ReadyJudge(judge, info)
