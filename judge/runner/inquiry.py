"""Questions to an LLM judge outside any run, under a run's budget, cache, ledger and family rule."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from itertools import takewhile

from judge.core.budgets import Project
from judge.core.errors import InputError
from judge.core.grade import Grade
from judge.core.spend import Spend
from judge.grading.base import Question
from judge.grading.llm_judge import LlmJudge
from judge.grading.local_judge import EMBEDDED_NOTE, USE_A_LOCAL_LLM
from judge.grading.recorded import RecordedVerdicts
from judge.llm.budget import parse_budget
from judge.llm.caller import Quote
from judge.llm.models import Models, spend_of
from judge.runner.judge_setup import JudgeRequest, open_judge
from judge.runner.judging import Judged, Judging
from judge.runner.lanes import run_blocking, until_interrupted
from judge.runner.observer import Observer
from judge.runner.options import RunOptions
from judge.store.manifest import JudgeInfo
from judge.store.writer import new_run_id

_INTERRUPTED = "Interrupted."


class NeedsLlmJudge(InputError):
    """The embedded judge was chosen, and what a rubric says makes no difference to it."""


@dataclass(slots=True)
class Outlook:
    """What asking would take."""

    judge: JudgeInfo
    budget_usd: Decimal | None
    verdicts: int
    planned_calls: int
    cost: Quote


@dataclass(slots=True)
class Answers:
    judge: JudgeInfo
    grades: list[Grade]
    """One for each question, in their order."""
    spend: Spend
    stops: list[str]
    warnings: list[str]


class Inquiry:
    """Opening one calls nothing. `name` starts its id in the ledger."""

    def __init__(self, name: str, request: JudgeRequest, options: RunOptions, project: Project, is_dry: bool) -> None:
        self._id, self._project = f"{name}-{new_run_id(datetime.now(UTC))}", project
        budget = None if options.budget is None else parse_budget(options.budget, project)
        self._has_budget, self._votes = budget is not None, options.votes or 1
        self._models = Models(project, budget or Decimal(0) if is_dry else budget, self._id, options.concurrency)
        self._models.requires_keys = not is_dry
        ready = open_judge(request, {}, project, self._models, options)
        if not isinstance(ready.judge, LlmJudge):
            why = f"auto took the embedded judge because {ready.info.why}. " if ready.info.why else ""
            raise NeedsLlmJudge(
                f"{why}{EMBEDDED_NOTE} {USE_A_LOCAL_LLM} "
                "On the command line, that is --judge openai/NAME --api-base URL --family NAME."
            )
        self.judge, self.info = ready.judge, ready.info

    def outlook(self, questions: Sequence[Question], recorded: RecordedVerdicts) -> Outlook:
        judging = Judging(self.judge, self._votes, recorded)
        samples = (self.judge.sample(question, number) for question in questions for number in range(self._votes))
        try:
            unknown = {sample.key: sample.question for sample in samples if not judging.known(sample)}
        finally:
            self._models.cache.close()
        cost = sum(map(self.judge.quote, unknown.values()), Quote())
        budget = self._models.budget if self._has_budget else None
        return Outlook(self.info, budget, len(questions) * self._votes, len(unknown), cost)

    def ask(self, questions: Sequence[Question], recorded: RecordedVerdicts, observer: Observer) -> Answers:
        judging, models = Judging(self.judge, self._votes, recorded), self._models
        settled: dict[int, Grade] = {}

        def keep(judged: Judged) -> None:
            settled[id(judged.question)] = judged.grade
            observer.advance(models.spent)

        observer.begin("Judging", len(questions), models.budget)
        try:
            was_interrupted = run_blocking(self._ask(judging, questions, keep))
        finally:
            observer.end()
        grades = [settled.get(id(one)) or Grade(one.grade, "judge", "skipped", _INTERRUPTED) for one in questions]
        spend = spend_of(self._project, self._id)
        spend.budget_usd, spend.cached = models.budget, judging.cached
        spend.to_finish_usd = None if was_interrupted else models.cost_to_finish()
        stops = dict.fromkeys([*([_INTERRUPTED] if was_interrupted else []), *models.stops(), *judging.stops])
        return Answers(self.info, grades, spend, list(stops), [one for one in models.warnings() if one not in stops])

    async def _ask(self, judging: Judging, questions: Sequence[Question], keep: Callable[[Judged], None]) -> bool:
        is_stopping = False

        def wind_down() -> None:
            nonlocal is_stopping
            is_stopping = True
            self._models.stop(_INTERRUPTED)

        async with self._models:
            return await until_interrupted(
                judging.run(takewhile(lambda _: not is_stopping, questions), keep), wind_down
            )
