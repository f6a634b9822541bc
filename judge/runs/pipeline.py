"""Carries out a plan: answer, check, judge. Whatever a run has saved already is not done again."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, replace
from functools import partial
from itertools import chain, islice, product, takewhile

from judge.agents.base import Progress, RecordedAgent
from judge.agents.costs import ReplyCosts
from judge.checks.checker import mark
from judge.core.budgets import Spend
from judge.core.case import Case
from judge.core.conversation import Conversation
from judge.core.errors import IncompleteError
from judge.core.golden_set import LATENCY_METRICS
from judge.core.grade import Grade
from judge.judges.base import Question
from judge.llm.budget import INTERRUPTED
from judge.llm.models import spend_of
from judge.llm.threads import in_background
from judge.runs.dry_run import cost_by_mode
from judge.runs.gates import decide
from judge.runs.judging import Backlog, Judged, Judging
from judge.runs.lanes import Admission, Observer, RunStage, run_blocking, side_by_side, until_interrupted
from judge.runs.metrics import judges_agreement
from judge.runs.plan import Plan
from judge.runs.summary import OUTSIDE_SAMPLE, Run
from judge.store.folder import AnsweredTurn, RunWriter, create_run, read_turns, save_manifest
from judge.store.record import BatchInfo, Key, RunRecord, SampleInfo

_NOT_JUDGED_YET = "The run stopped before this was judged."
_REPLAYS_IN_A_BATCH = 500
_MOST_MODELS = 5
# A sample grows by this many cases, or by this share of itself, between two looks at the gates.
_LEAST_STEP, _STEP_SHARE = 16, 0.2


def execute(plan: Plan, observer: Observer, resumed: RunRecord | None = None) -> Run:
    return run_blocking(executed(plan, observer, resumed), plan.models.budget)


async def executed(plan: Plan, observer: Observer, resumed: RunRecord | None) -> Run:
    async with plan.models, plan.cluster or nullcontext():
        try:
            with _disk_faults_explained(plan):
                if resumed is None or any(_needs_answer(resumed, key) for key in resumed.planned()):
                    await plan.agent.start()
                await plan.pace.started()
                run = await _Pipeline(plan, resumed, observer).run()
                await plan.pace.ended()
                return run
        finally:
            await plan.agent.close()


@contextmanager
def _disk_faults_explained(plan: Plan) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise IncompleteError(
            f"{error.filename or plan.project.home}: {error.strerror or error}. "
            "What was saved is kept: put that right, then run again with --resume."
        ) from error


def _is_open(grade: Grade) -> bool:
    """A judge's error is ours to put right."""
    return grade.status == "skipped" or (grade.layer == "judge" and grade.status == "error")


def _needs_answer(record: RunRecord, key: tuple[str, int]) -> bool:
    return key not in record.conversations or record.conversations[key].is_open


class _Pipeline:
    def __init__(self, plan: Plan, resumed: RunRecord | None, observer: Observer) -> None:
        self._plan, self._observer, self._budget = plan, observer, plan.models.budget
        self._record = resumed or create_run(plan.project.home, plan.manifest, plan.inputs)
        self._writer = RunWriter(self._record)
        self._costs = ReplyCosts(plan.project.budgets, plan.manifest.agent.model)
        self._backlog: Backlog | None = None
        """Set while the judge works alongside the agent."""

    async def run(self) -> Run:
        with self._writer:
            self._record.manifest.state, self._record.manifest.outcome = "running", None
            save_manifest(self._record)
            self._plan.register(self._record)
            try:
                await until_interrupted(self._stages(), self._plan.models)
            finally:
                self._observer.end()
            self._writer.flush()
            self._plan.register(self._record)
            if self._plan.cluster and not self._budget.is_interrupted:
                self._plan.warnings += await self._plan.cluster.finish()
            return self._conclude()

    async def _stages(self) -> None:
        judging = self._plan.judging
        self._check_saved()
        if judging and self._plan.pace.is_alone and self._can_overlap(judging):
            backlog = self._backlog = Backlog(judging.judge)
            await side_by_side([self._answer_into(backlog, judging), judging.serve(backlog, self._keep_verdict)])
            return
        await self._answer_all()
        self._observer.end()
        if judging and not self._budget.is_interrupted:
            self._begin_judging(judging)
            if self._record.manifest.until_decided:
                await self._judge_until_decided(judging)
            else:
                await self._judge(judging, self._plan.shuffled_cases())

    def _can_overlap(self, judging: Judging) -> bool:
        """A paid agent has first claim on the budget, and a judge's use of this machine would show in its latency."""
        plan, manifest = self._plan, self._record.manifest
        callers = (model.caller for model in plan.models.opened)
        gated = [*plan.inputs.gate.metrics, *(name for tag in plan.inputs.gate.tags.values() for name in tag.metrics)]
        return judging.judge.calls_provider and not (
            isinstance(plan.agent, RecordedAgent)
            or manifest.batch
            or manifest.until_decided
            or any(caller.purpose != "judge" and not caller.price.is_free for caller in callers)
            or any(name in LATENCY_METRICS for name in gated)
        )

    async def _answer_into(self, backlog: Backlog, judging: Judging) -> None:
        cases = self._plan.shuffled_cases()
        skipped, failed_before = (list(self._questions_with(status, cases)) for status in ("skipped", "error"))
        backlog.add(self._until_interrupted(skipped))
        await self._answer_all()
        self._observer.end()
        self._backlog = None
        self._begin_judging(judging)
        backlog.add(self._until_interrupted(failed_before), is_last=True)

    def _check_saved(self) -> None:
        record = self._record
        for key, conversation in record.conversations.items():
            if key not in record.graded or record.graded[key].grades["answered"].status == "skipped":
                case = self._plan.inputs.cases[key[0]]
                self._keep_checks(case, conversation, self._plan.checker.grade(case, conversation))

    async def _answer_all(self) -> None:
        plan, record = self._plan, self._record
        if isinstance(plan.agent, RecordedAgent):
            for batch in self._batches():
                self._replay(plan.agent, batch)
                await asyncio.sleep(0)
            return
        repeats = range(record.manifest.repeats)
        todo = [(case, n) for case in plan.shuffled_cases() for n in repeats if _needs_answer(record, (case.id, n))]
        self._observer.begin("Answering", len(todo), self._budget.limit if plan.models.opened else None)
        stored, admission = self._stored_turns(), Admission(plan.models)
        queue = ((case, repeat, stored.get((case.id, repeat), [])) for case, repeat in todo)
        await side_by_side(self._converse(queue, admission) for _ in range(min(plan.concurrency, len(todo))))
        if not any(_needs_answer(record, key) for key in record.planned()):
            self._writer.drop_turns()

    def _stored_turns(self) -> dict[Key, list[AnsweredTurn]]:
        """What half-finished conversations go on from. An agent with a state of its own must begin them again."""
        if not self._plan.golden_set.settings.agent.is_stateless:
            return {}
        stored = read_turns(self._record.folder)
        for key, conversation in self._record.conversations.items():
            # A run of release 0.1 has the exchanges alone.
            if conversation.is_open and len(conversation.exchanges) > len(stored.get(key, ())):
                stored[key] = [AnsweredTurn(exchange) for exchange in conversation.exchanges]
        return stored

    def _batches(self) -> Iterator[list[Key]]:
        todo = (key for key in self._record.planned() if _needs_answer(self._record, key))
        # Ctrl-C is noticed between batches, and a user's own check may take seconds.
        size = 1 if self._plan.checker.has_python_checks else _REPLAYS_IN_A_BATCH
        while not self._budget.is_interrupted and (batch := list(islice(todo, size))):
            yield batch

    def _replay(self, agent: RecordedAgent, batch: list[Key]) -> None:
        """One step at a time over the batch, which is quicker than all the steps for one case at a time."""
        cases = self._plan.inputs.cases
        conversations = [self._costs.add_to(agent.replay(cases[case], repeat)) for case, repeat in batch]
        for conversation in conversations:
            self._writer.add_conversation(conversation)
        self._writer.flush()
        grades = [self._plan.checker.grade(cases[one.case], one) for one in conversations]
        for conversation, its_grades in zip(conversations, grades, strict=True):
            self._keep_checks(cases[conversation.case], conversation, its_grades)
        self._writer.flush()

    async def _converse(self, queue: Iterator[tuple[Case, int, list[AnsweredTurn]]], admission: Admission) -> None:
        for case, repeat, turns in queue:
            progress = Progress(turns, partial(self._keep_turn, case, repeat, admission))
            async with admission.admitted(case, progress), self._plan.pace.step(RunStage.ANSWERING, case.id):
                if self._budget.is_interrupted:
                    return
                conversation = self._costs.add_to(await self._plan.agent.converse(case, repeat, progress))
            # Saved before the checks, as a live turn can't be had again.
            self._writer.add_conversation(conversation)
            self._writer.flush()
            # A slow check of the user's own must not hold up the clock of the other turns.
            grades = await in_background(partial(self._plan.checker.grade, case, conversation))
            self._keep_checks(case, conversation, grades)
            self._writer.flush()
            self._observer.advance(self._budget.spent)
            if self._backlog:
                self._backlog.add(self._until_interrupted(self._questions_of(case, repeat, "skipped")))

    def _keep_turn(self, case: Case, repeat: int, admission: Admission, turns: list[AnsweredTurn]) -> None:
        admission.count_turn(case)
        if case.has_several_turns:
            self._writer.add_turn((case.id, repeat), len(turns), turns[-1])
            self._writer.flush()

    def _keep_checks(self, case: Case, conversation: Conversation, grades: dict[str, Grade]) -> None:
        if self._plan.judging:
            stale = self._plan.stale_reason(case)
            for question in self._plan.questions(case, conversation):
                waiting = Grade(question.grade, "judge", "stale" if stale else "skipped", stale or _NOT_JUDGED_YET)
                grades[question.grade] = mark(waiting, case)
        self._writer.add_checks((case.id, conversation.repeat), grades)

    def _begin_judging(self, judging: Judging) -> None:
        self._writer.flush()
        grades = (grade for result in self._record.graded.values() for grade in result.grades.values())
        total = sum(grade.layer == "judge" and _is_open(grade) for grade in grades)
        self._observer.begin("Judging", total, self._budget.limit if judging.judge.calls_provider else None)

    async def _judge(self, judging: Judging, cases: Sequence[Case], wanted: Callable[[Question], bool] = bool) -> None:
        # What failed before goes last, so that one bad case can't stop the judge ahead of the rest every time.
        questions = chain(self._questions_with("skipped", cases), list(self._questions_with("error", cases)))
        await judging.run(self._until_interrupted(filter(wanted, questions)), self._keep_verdict)

    async def _judge_until_decided(self, judging: Judging) -> None:
        # Drafts decide nothing, so they go last.
        cases = sorted(self._plan.shuffled_cases(), key=lambda case: case.draft)
        manifest, judged = self._record.manifest, 0
        manifest.sampled = None
        await self._judge(judging, cases, self._may_be_severe)
        while judged < len(cases) and not (judging.stops or self._budget.is_interrupted):
            # The look is at a copy, so that a run which is stopped before it is decided is no sample.
            sampled = SampleInfo(judged=judged, total=len(cases))
            trial = Run(replace(self._record, manifest=manifest.model_copy(update={"sampled": sampled})))
            if decide(trial.gates, trial.severe, ()) != "incomplete":
                self._leave_out(cases[judged:], sampled)
                return
            step = cases[judged : judged + max(_LEAST_STEP, int(judged * _STEP_SHARE))]
            await self._judge(judging, step, lambda question: not self._may_be_severe(question))
            judged += len(step)

    def _may_be_severe(self, question: Question) -> bool:
        return bool(mark(Grade(question.grade, "judge", "fail"), self._plan.inputs.cases[question.case]).severe)

    def _leave_out(self, cases: Sequence[Case], sampled: SampleInfo) -> None:
        for key in product((case.id for case in cases), range(self._record.manifest.repeats)):
            for grade in list(self._record.graded[key].grades.values()) if key in self._record.graded else ():
                if grade.layer == "judge" and grade.status == "skipped":
                    self._record.manifest.sampled = sampled
                    self._writer.add_judged(key, replace(grade, reason=OUTSIDE_SAMPLE), ())

    def _until_interrupted(self, questions: Iterable[Question]) -> Iterator[Question]:
        return takewhile(lambda _: not self._budget.is_interrupted, questions)

    def _questions_with(self, status: str, cases: Iterable[Case]) -> Iterator[Question]:
        for case, repeat in product(cases, range(self._record.manifest.repeats)):
            yield from self._questions_of(case, repeat, status)

    def _questions_of(self, case: Case, repeat: int, status: str) -> Iterator[Question]:
        result = self._record.graded.get((case.id, repeat))
        grades = result.grades.values() if result else ()
        if names := {grade.name for grade in grades if grade.layer == "judge" and grade.status == status}:
            questions = self._plan.questions(case, self._record.conversations[case.id, repeat])
            yield from (question for question in questions if question.grade in names)

    def _keep_verdict(self, judged: Judged) -> None:
        assert self._plan.judging
        question = judged.question
        grade = mark(judged.grade, self._plan.inputs.cases[question.case])
        self._writer.add_judged((question.case, question.repeat), grade, self._plan.judging.verdict_lines(judged))
        self._writer.flush()
        if not self._backlog:
            self._observer.advance(self._budget.spent)

    def _conclude(self) -> Run:
        plan, manifest, run = self._plan, self._record.manifest, Run(self._record)
        is_open = any(
            any(map(_is_open, result.grades.values())) or _needs_answer(self._record, (result.case, result.repeat))
            for result in run.concerns
        )
        manifest.state = "unfinished" if is_open else "finished"
        manifest.stops = self._stops() if is_open else []
        turns = (turn for conversation in self._record.conversations.values() for turn in conversation.exchanges)
        manifest.agent.reported_models = sorted({turn.reply.model for turn in turns if turn.reply.model})[:_MOST_MODELS]
        manifest.was_interrupted = self._budget.is_interrupted
        manifest.budget_stops = [stop for stop in manifest.stops if stop in self._budget.refusals]
        of_the_agent = (*plan.agent.warnings(), *self._costs.warnings())
        warnings = (*manifest.warnings, *plan.warnings, *of_the_agent, *plan.models.warnings())
        manifest.warnings = [warning for warning in dict.fromkeys(warnings) if warning not in manifest.stops]
        manifest.spend = self._spend().to_json()
        if plan.judging:
            self._note_judging(plan.judging)
        manifest.outcome = {"decision": run.decision, "cases": asdict(run.cases)}
        save_manifest(self._record)
        return run

    def _note_judging(self, judging: Judging) -> None:
        manifest, batches = self._record.manifest, judging.judge.batches
        if batches and (batches.has_looked or manifest.state == "finished"):
            manifest.batch = BatchInfo(ids=batches.ids, pending=len(batches.pending))
        if manifest.spend["judge_usd"] and manifest.purpose == "run" and not self._budget.is_interrupted:
            conversations = filter(None, map(self._record.conversations.get, self._record.planned()))
            manifest.cost_by_mode = cost_by_mode(self._plan, list(conversations))
        if self._plan.earlier:
            manifest.agreement = judges_agreement(self._record, self._plan.earlier)

    def _stops(self) -> list[str]:
        plan = self._plan
        skips = (conversation.skipped for conversation in self._record.conversations.values())
        reasons = [*plan.models.stops(), *(plan.judging.stops if plan.judging else ()), *skips]
        return list(dict.fromkeys(filter(None, [INTERRUPTED if self._budget.is_interrupted else None, *reasons])))

    def _spend(self) -> Spend:
        plan, earlier = self._plan, Spend.from_json(self._record.manifest.spend)
        try:
            spend = spend_of(plan.project, plan.manifest.id) if plan.models.opened else Spend()
        except IncompleteError:
            # A ledger that failed before any call has been reported as a stop, and nothing was added to the spend.
            if self._budget.spend.total_usd:
                raise
            spend = earlier
        spend.budget_usd = self._budget.limit
        spend.cached = earlier.cached + (plan.judging.cached if plan.judging else 0)
        batches = plan.judging.judge.batches if plan.judging else None
        judges = (model.caller for model in plan.models.opened if model.caller.purpose == "judge")
        spend.cache_saved_usd = sum((caller.cache_saved for caller in judges), earlier.cache_saved_usd)
        spend.batch_saved_usd = earlier.batch_saved_usd + (batches.saved if batches else 0)
        # Nobody knows how far a sample has yet to go.
        if not (self._budget.is_interrupted or self._record.manifest.until_decided):
            spend.to_finish_usd = plan.models.cost_to_finish()
        if spend.to_finish_usd:
            spend.budget_to_finish_usd = plan.models.budget_for(spend.total_usd, spend.to_finish_usd)
        return spend
