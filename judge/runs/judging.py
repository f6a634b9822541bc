"""Opens a judge and puts questions to it: recorded verdicts first, then the cache, and only then a call."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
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
from judge.runs.lanes import run_lanes
from judge.runs.options import RunOptions
from judge.runs.trust import fill_trust
from judge.sets.settings import has_reference
from judge.store.record import JudgeInfo

_CACHE_HITS_BETWEEN_PAUSES = 200
_OPEN = CallSkipped("Not judged yet.")


@dataclass(slots=True)
class Judged:
    question: Question
    samples: list[Sample]
    outcomes: list[Outcome]

    @property
    def grade(self) -> Grade:
        return grade_of(self.question, self.outcomes)


@dataclass(slots=True)
class Judging:
    judge: Judge
    votes: int = 1
    recorded: RecordedVerdicts = field(default_factory=RecordedVerdicts)
    explains_misses: bool = False
    """Whether a skipped verdict says why it was not recorded, which is the question when nothing may be spent."""
    cached: int = 0
    stops: dict[str, None] = field(default_factory=dict)
    """Why verdicts were skipped, each reason once."""
    _digests: dict[int, tuple[Dimension, str]] = field(default_factory=dict)

    async def run(self, questions: Iterable[Question], keep: Callable[[Judged], None]) -> None:
        """Questions are started in order, and `keep` gets each as soon as it is settled."""
        queue = iter(questions)
        await run_lanes(self.judge.lanes, lambda: self._lane(queue, keep))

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

    async def _lane(self, queue: Iterator[Question], keep: Callable[[Judged], None]) -> None:
        is_over = False
        while not is_over:
            batch, is_over = self._next_batch(queue, keep)
            wanted = [(item, index) for item in batch for index, found in enumerate(item.outcomes) if found is _OPEN]
            if wanted:
                outcomes = await self.judge.decide([item.samples[index] for item, index in wanted])
                for (item, index), outcome in zip(wanted, outcomes, strict=True):
                    item.outcomes[index] = self._explained(item.samples[index], outcome)
            for item in batch:
                keep(item)
            # A run of cache hits or skips never waits, and would leave no moment to notice Ctrl-C.
            await asyncio.sleep(0)

    def _next_batch(self, queue: Iterator[Question], keep: Callable[[Judged], None]) -> tuple[list[Judged], bool]:
        """The next questions that need the judge, and whether the queue is empty. The others are kept at once."""
        batch: list[Judged] = []
        taken = 0
        for question in islice(queue, _CACHE_HITS_BETWEEN_PAUSES):
            taken += 1
            samples = [self.judge.sample(question, number) for number in range(self.votes)]
            if question.fault:
                keep(Judged(question, samples, [CallFailed(question.fault)] * self.votes))
                continue
            item = Judged(question, samples, [self.known(sample) or _OPEN for sample in samples])
            missing = sum(outcome is _OPEN for outcome in item.outcomes)
            self.cached += self.votes - missing
            if not missing:
                keep(item)
                continue
            batch.append(item)
            if len(batch) == self.judge.batch_size:
                break
        return batch, not taken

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
    if has_reference(settings.model) or has_reference(settings.family or ""):
        raise InputError(request.unset)
    choice = choose_judge(settings, request.agent, project.budgets, request.recorded, request.place)
    access, asked = Access(request.endpoint, choice.unavailable), {**dimensions, **(criteria or {})}
    judge = judge_kind(choice.settings.model)(
        JudgeSetup(
            choice.settings, asked, models, request.folder, access, request.unset, options.concurrency, show_progress
        )
    )
    info = JudgeInfo(
        model=choice.settings.model,
        family=choice.family,
        digest=judge.identity,
        why=choice.why,
        family_rule_overridden=choice.family_rule_overridden,
    )
    fill_trust(info, dimensions, bool(criteria), request.folder, project)
    return ReadyJudge(judge, info)
