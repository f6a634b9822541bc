"""The runs that one `judge run` makes: the set's own agent, or several variants in step under one budget."""

import asyncio
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager, closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TypeVar

from judge.agents.base import RecordedAgent
from judge.core.budgets import Project
from judge.core.display import some_of
from judge.core.errors import InputError
from judge.core.golden_set import GoldenSet
from judge.core.model import Model
from judge.judges.base import Judge, Outcome, Sample
from judge.judges.choice import agent_lineage
from judge.llm.batches import Batches
from judge.llm.budget import Budget
from judge.llm.ledger import Ledger, ledger_path
from judge.runs.jobs import Job, resumed_options, set_job
from judge.runs.lanes import Observer, Pace, RunStage, interrupted_by_signals, run_blocking, side_by_side
from judge.runs.options import RunOptions
from judge.runs.pipeline import executed
from judge.runs.plan import Plan, Source
from judge.runs.summary import Run
from judge.sets.rubric import load_set_and_rubric
from judge.sets.selection import select_cases
from judge.sets.variants import ALL, as_variant, variant_names
from judge.store import layout
from judge.store.folder import find_run, read_run, runs_of_set
from judge.store.record import Manifest, RunRecord

Section = TypeVar("Section", bound=Model)
_ENDED = (len(RunStage), 0)


def set_jobs(
    folder: Path,
    options: RunOptions,
    budget: Budget,
    resume: bool = False,
    variants: Sequence[str] = (),
    only_failed: str | None = None,
) -> list[Job]:
    """One for each variant. A resumed run brings those that it began with, and `only_failed` that run's variant."""
    project = budget.project
    earlier = read_run(find_run(only_failed, project.home)) if only_failed and not resume else None
    stopped = _stopped_variant(folder, variants, project) if resume else None
    if stopped:
        variants = list(stopped.together)
    elif earlier and earlier.manifest.agent.variant and not (variants or options.replies):
        variants = [earlier.manifest.agent.variant]
    if variants:
        jobs = _variant_jobs(folder, options, budget, variants, stopped)
    else:
        jobs = [set_job(folder, options, budget, resume)]
    if earlier is None:
        return jobs
    cases, run = _not_passed(earlier, jobs[0].source.golden_set, options, project), earlier.manifest.id
    return [job._replace(options=replace(job.options, cases=cases, only_failed=run)) for job in jobs]


def run_together(jobs: Sequence[Job], observer: Observer, concurrency: int) -> list[Run]:
    """Every plan is checked, and every agent started, before the first call."""
    budget, plans = jobs[0].budget, [job.plan(show_progress=observer.shows_progress) for job in jobs]
    _share_the_judge(plans, observer)
    together = {plan.manifest.agent.variant or "": plan.manifest.id for plan in plans}
    for job, plan in zip(jobs, plans, strict=True):
        (job.resumed.manifest if job.resumed else plan.manifest).together = together
    if any(job.resumed for job in jobs) and ledger_path(budget.project.home).exists():
        # A variant with nothing left to do never opens the ledger, and yet what it spent counts.
        with closing(Ledger(budget.project.home)) as ledger:
            for plan in plans:
                budget.read_earlier(plan.manifest.id, ledger)
    with interrupted_by_signals(budget):
        return run_blocking(_in_step(jobs, plans, observer, concurrency), budget)


class _Lockstep:
    """No variant starts on a case before every other has come to it, so a stop leaves them the same cases."""

    def __init__(self, plans: Sequence[Plan], concurrency: int) -> None:
        first, limits = plans[0], (plan.golden_set.settings.agent.concurrency or concurrency for plan in plans)
        self.order = {case.id: number for number, case in enumerate(first.shuffled_cases())}
        self.reached = [(-1, 0)] * len(plans)
        is_local = first.judging and not first.judging.judge.calls_provider
        self.room = {RunStage.ANSWERING: min(concurrency, *limits), RunStage.JUDGING: 1 if is_local else concurrency}
        self.being_judged: set[str] = set()
        self.changed = asyncio.Condition()
        self.for_batch: dict[int, Sequence[Sample]] = {}
        self.from_batch: dict[str, Outcome] = {}
        self.sender: Batches | None = None


class _InStep(Pace):
    is_alone = False

    def __init__(self, shared: _Lockstep, number: int) -> None:
        self._shared, self._number = shared, number

    async def started(self) -> None:
        await self._meet((RunStage.STARTING, 0))

    async def ended(self) -> None:
        await self._meet(_ENDED)

    @asynccontextmanager
    async def step(self, stage: RunStage, case: str, keys: Collection[str] = ()) -> AsyncIterator[None]:
        shared = self._shared
        await self._meet((stage, shared.order[case]))
        async with shared.changed:
            # Where two variants say the same, the second waits for the first one's verdict and pays nothing.
            await shared.changed.wait_for(lambda: shared.room[stage] and shared.being_judged.isdisjoint(keys))
            shared.room[stage] -= 1
            shared.being_judged.update(keys)
        try:
            yield
        finally:
            async with shared.changed:
                shared.room[stage] += 1
                shared.being_judged.difference_update(keys)
                shared.changed.notify_all()

    async def in_batch(self, judge: Judge, samples: Sequence[Sample]) -> list[Outcome]:
        """The first variant sends for all, case by case, so that a tight budget leaves them the same cases."""
        shared = self._shared
        shared.for_batch[self._number] = samples
        await self._meet((RunStage.JUDGING, 0))
        if self._number == min(shared.for_batch):
            asked = sorted(chain(*shared.for_batch.values()), key=lambda sample: shared.order[sample.question.case])
            shared.from_batch = dict(zip((sample.key for sample in asked), await judge.decide(asked), strict=True))
            shared.sender = judge.batches
        await self._meet((RunStage.JUDGING, 1))
        if judge.batches and shared.sender and shared.sender.has_looked:
            judge.batches.note_pending({sample.key for sample in samples})
        return [shared.from_batch[sample.key] for sample in samples]

    async def _meet(self, place: tuple[int, int]) -> None:
        shared = self._shared
        async with shared.changed:
            shared.reached[self._number] = max(shared.reached[self._number], place)
            shared.changed.notify_all()
            await shared.changed.wait_for(lambda: min(shared.reached) >= place)


async def _in_step(jobs: Sequence[Job], plans: Sequence[Plan], observer: Observer, concurrency: int) -> list[Run]:
    shared, runs = _Lockstep(plans, concurrency), dict[int, Run]()
    # They keep step, so the progress of one that has work to do is the progress of all.
    shown = min(range(len(plans)), key=lambda n: (_is_finished(jobs[n]), isinstance(plans[n].agent, RecordedAgent)))

    async def run_one(number: int, plan: Plan) -> None:
        plan.pace = _InStep(shared, number)
        if plan.judging:
            plan.judging.pace = plan.pace
        runs[number] = await executed(plan, observer if number == shown else Observer(), jobs[number].resumed)

    await side_by_side(run_one(*one) for one in enumerate(plans))
    return [runs[number] for number in range(len(plans))]


def _is_finished(job: Job) -> bool:
    return job.resumed is not None and job.resumed.manifest.state == "finished"


def _share_the_judge(plans: Sequence[Plan], observer: Observer) -> None:
    judges, first = [plan.manifest.judge for plan in plans if plan.manifest.judge], plans[0].judging
    if len({judge.digest for judge in judges}) > 1:
        raise InputError(f"The variants would have different judges: {some_of(j.model for j in judges)}. Give --judge.")
    if judges and judges[0].why:
        observer.note(f"The judge is {judges[0].model}: auto took it because {judges[0].why}.")
    for plan in plans:
        # Or each would load a model of its own.
        if first and plan.judging and not first.judge.calls_provider:
            plan.judging.judge = first.judge


def _variant_jobs(
    folder: Path, options: RunOptions, budget: Budget, asked: Sequence[str], stopped: Manifest | None
) -> list[Job]:
    if options.replies:
        raise InputError(
            '--replies stands in for the agent, so it can\'t go with --variant. Give the variant "replay".'
        )
    golden_set, rubric = load_set_and_rubric(folder, budget.project)
    sets = {name: as_variant(golden_set, name) for name in variant_names(golden_set, asked)}
    if len(sets) > 1 and (options.cluster or options.until_decided):
        flag = "--cluster" if options.cluster else "--until-decided"
        raise InputError(f"{flag} takes one variant at a time. Run each, then give their names to `judge compare`.")
    rivals, jobs = tuple(map(agent_lineage, sets.values())), []
    for name, variant in sets.items():
        resumed = _stored(stopped.together[name], budget.project) if stopped else None
        label = options.label and (f"{options.label}/{name}" if len(sets) > 1 else options.label)
        own = replace(
            options, label=label or (None if resumed else name), concurrency=-(-options.concurrency // len(sets))
        )
        if stopped:
            own = resumed_options(own, resumed.manifest if resumed else stopped, budget.project)
            budget.include(stopped.together[name])
        jobs.append(Job(Source(_with_share_of_rates(variant, len(sets)), rubric, rivals=rivals), own, budget, resumed))
    return jobs


def _with_share_of_rates(golden_set: GoldenSet, count: int) -> GoldenSet:
    """A provider's limit on requests holds for all the variants together."""

    def shared(section: Section) -> Section:
        rate = getattr(section, "requests_per_minute", None)
        return section.model_copy(update={"requests_per_minute": rate / count}) if rate else section

    settings = golden_set.settings
    sections = {name: shared(getattr(settings, name)) for name in ("agent", "judge", "customer")}
    return replace(golden_set, settings=settings.model_copy(update=sections))


def _stopped_variant(folder: Path, asked: Sequence[str], project: Project) -> Manifest | None:
    """The latest unfinished run of these variants. With none named, the latest at all, if it is a variant's."""
    location = project.location(folder.parent if folder.is_file() else folder)
    for _, run in runs_of_set(project.home, location):
        if run.state == "finished" or run.regrade_of:
            continue
        run.together = run.together or ({run.agent.variant: run.id} if run.agent.variant else {})
        if not asked or (run.together and {*asked} - {ALL} <= run.together.keys()):
            return run if run.together else None
    if asked:
        raise InputError(f"{location} has no unfinished run of {some_of(asked)} to resume. Run it without --resume.")
    return None


def _stored(run: str, project: Project) -> RunRecord | None:
    """None where the command was killed before it had made this run."""
    folder = layout.runs_folder(project.home) / run
    return read_run(folder) if (folder / layout.MANIFEST).is_file() else None


def _not_passed(earlier: RunRecord, golden_set: GoldenSet, options: RunOptions, project: Project) -> tuple[str, ...]:
    run = earlier.manifest
    if run.golden_set.folder != project.location(golden_set.folder):
        raise InputError(f"--only-failed: run {run.id} is of {run.golden_set.folder}, which is another set.")
    ids = {result.case for result in earlier.results() if result.status != "pass"}
    if not ids:
        raise InputError(f"--only-failed: every case passed in run {run.id}, so there is nothing to run again.")
    chosen = select_cases(golden_set.cases, options.cases, options.tags, options.holdout)
    if cases := tuple(case.id for case in chosen if case.id in ids):
        return cases
    raise InputError(
        f"--only-failed: what did not pass in run {run.id} ({some_of(sorted(ids))}) is no longer in the set, "
        "is left out by --case or --tag, or needs --holdout."
    )
