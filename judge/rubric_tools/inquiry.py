"""Questions to an LLM judge outside any run, under the same budget, cache, ledger and family rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from itertools import takewhile

from judge.core.budgets import Project, Spend
from judge.core.errors import InputError
from judge.core.grade import Grade
from judge.judges.base import Question
from judge.judges.llm_judge import LlmJudge
from judge.judges.local_judge import EMBEDDED_NOTE, USE_A_LOCAL_LLM
from judge.judges.recorded import RecordedVerdicts
from judge.llm.budget import INTERRUPTED, Budget
from judge.llm.caller import Quote
from judge.llm.models import Models
from judge.runs.judging import Judged, JudgeRequest, Judging, open_judge
from judge.runs.lanes import Observer, run_blocking, until_interrupted
from judge.runs.options import RunOptions
from judge.store.folder import new_run_id
from judge.store.record import JudgeInfo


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
        self._has_budget, self._votes = options.budget is not None, options.votes or 1
        self._budget = Budget(0 if is_dry and not self._has_budget else options.budget, project)
        self._models = Models(self._budget, f"{name}-{new_run_id(datetime.now(UTC))}", options.concurrency)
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
        budget = self._budget.limit if self._has_budget else None
        return Outlook(self.info, budget, len(questions) * self._votes, len(unknown), cost)

    def ask(self, questions: Sequence[Question], recorded: RecordedVerdicts, observer: Observer) -> Answers:
        judging, models, budget = Judging(self.judge, self._votes, recorded), self._models, self._budget
        settled: dict[int, Grade] = {}

        def keep(judged: Judged) -> None:
            settled[id(judged.question)] = judged.grade
            observer.advance(budget.spent)

        async def judge_all() -> None:
            async with models:
                wanted = takewhile(lambda _: not budget.is_interrupted, questions)
                await until_interrupted(judging.run(wanted, keep), models)

        observer.begin("Judging", len(questions), budget.limit)
        try:
            run_blocking(judge_all(), budget)
        finally:
            observer.end()
        grades = [settled.get(id(one)) or Grade(one.grade, "judge", "skipped", INTERRUPTED) for one in questions]
        to_finish = None if budget.is_interrupted else models.cost_to_finish()
        spend = replace(budget.spend, cached=judging.cached, to_finish_usd=to_finish)
        reasons = [*([INTERRUPTED] if budget.is_interrupted else []), *models.stops(), *judging.stops]
        stops = list(dict.fromkeys(reasons))
        return Answers(self.info, grades, spend, stops, [one for one in models.warnings() if one not in stops])
