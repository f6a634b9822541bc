"""Questions to an LLM judge outside any run: which judge, what it costs, and how both are reported."""

from collections.abc import Coroutine, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from itertools import takewhile
from pathlib import Path
from typing import Any

from judge.core.budgets import Project, Spend
from judge.core.display import counted, some_of, usd
from judge.core.errors import InputError
from judge.core.golden_set import GoldenSet
from judge.core.grade import Grade
from judge.core.model_settings import AUTO, JudgeSettings
from judge.core.secrets import remember
from judge.formats.files import display_path
from judge.judges.base import Question
from judge.judges.choice import NO_LLM, Lineage, agent_lineage, judge_kind, with_model
from judge.judges.local_judge import USE_A_LOCAL_LLM
from judge.judges.recorded import RecordedVerdicts, read_recorded
from judge.llm.budget import INTERRUPTED, Budget
from judge.llm.caller import Quote
from judge.llm.models import Models
from judge.render.phrases import pending_lines
from judge.runs.dry_run import if_asked_again
from judge.runs.judging import Judged, JudgeRequest, Judging, open_judge, request_of
from judge.runs.lanes import Observer, run_blocking, until_interrupted
from judge.runs.options import RunOptions
from judge.runs.regrade import regrade_source
from judge.sets.golden_set import load_set
from judge.sets.rubric import sets_using
from judge.sets.settings import credentials_in
from judge.store.folder import new_run_id
from judge.store.record import JudgeInfo, RunRecord

_MARGIN = Decimal("1.25")


@dataclass(frozen=True, slots=True)
class JudgeFlags:
    set_folder: Path | None = None
    model: str | None = None
    api_base: str | None = None
    family: str | None = None


@dataclass(frozen=True, slots=True)
class JudgeSource:
    request: JudgeRequest
    recorded: RecordedVerdicts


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
    pending: int = 0
    """Verdicts that a batch is still to bring."""


@dataclass(slots=True)
class Answers:
    judge: JudgeInfo
    grades: list[Grade]
    """One for each question that was asked, in their order."""
    spend: Spend
    stops: list[str]
    warnings: list[str]


class Inquiry:
    """Opening one calls nothing. `name` starts its id in the ledger."""

    def __init__(self, name: str, source: JudgeSource, options: RunOptions, project: Project, is_dry: bool) -> None:
        self._has_budget, self._votes = options.budget is not None, options.votes or 1
        self._budget = Budget(0 if is_dry and not self._has_budget else options.budget, project)
        self._models = Models(self._budget, f"{name}-{new_run_id(datetime.now(UTC))}", options.concurrency)
        self._models.requires_keys = not is_dry
        ready = open_judge(source.request, {}, project, self._models, options)
        if not ready.judge.reads_rubric:
            why = f"auto took the {ready.info.model} judge because {ready.info.why}. " if ready.info.why else ""
            raise NeedsLlmJudge(
                f"{why}{ready.judge.caveat} {USE_A_LOCAL_LLM} "
                "On the command line, that is --judge openai/NAME --api-base URL --family NAME."
            )
        self.judge, self.info = ready.judge, ready.info
        self._judging = Judging(self.judge, self._votes, source.recorded)
        self._grades: list[Grade] = []
        self._quoted = Decimal(0)

    def outlook(self, questions: Sequence[Question]) -> Outlook:
        try:
            unknown, awaited = self._unknown(questions), self.judge.awaited()
        finally:
            self._models.cache.close()
        budget = self._budget.limit if self._has_budget else None
        quotes = [self.judge.quote(question) for key, question in unknown.items() if key not in awaited]
        pending = [self.judge.quote(question) for key, question in unknown.items() if key in awaited]
        cost = sum(quotes, if_asked_again(pending))
        return Outlook(self.info, budget, len(questions) * self._votes, len(quotes), cost, len(pending))

    def can_afford(self, questions: Sequence[Question], later: Sequence[Question]) -> bool:
        """Whether asking `questions` probably leaves enough for `later`. What is known already is always affordable."""
        quotes = self._quotes(questions)
        if not any(quote.most for quote in quotes):
            return True
        quotes += self._quotes(later)
        # A quote knows neither the tokenizer nor the length of the answer, and the calls so far do.
        ratio = self._budget.spent / self._quoted if self._quoted else 1
        likely = sum(quotes, Quote()).likely * ratio * _MARGIN
        return likely + max(quote.most for quote in quotes) <= self._budget.left

    async def ask(self, questions: Sequence[Question], observer: Observer, stage: str = "Judging") -> list[Grade]:
        """Only inside `conduct`. The grades are in the order of the questions."""
        budget, first = self._budget, len(self._grades)
        places = {id(question): place for place, question in enumerate(questions, first)}
        self._grades += (Grade(question.grade, "judge", "skipped", INTERRUPTED) for question in questions)
        self._quoted += sum(self._quotes(questions), Quote()).likely

        def keep(judged: Judged) -> None:
            self._grades[places[id(judged.question)]] = judged.grade
            observer.advance(budget.spent)

        observer.begin(stage, len(questions), budget.limit)
        try:
            await self._judging.run(takewhile(lambda _: not budget.is_interrupted, questions), keep)
        finally:
            observer.end()
        return self._grades[first:]

    def conduct(self, work: Coroutine[Any, Any, Any]) -> Answers:
        """Runs `work`, which may `ask` any number of times under the one budget. Ctrl-C ends it early."""
        judging, models, budget = self._judging, self._models, self._budget

        async def with_models() -> None:
            async with models:
                await until_interrupted(work, models)

        run_blocking(with_models(), budget)
        to_finish = None if budget.is_interrupted else models.cost_to_finish()
        spend = replace(budget.spend, cached=judging.cached, to_finish_usd=to_finish)
        reasons = [*([INTERRUPTED] if budget.is_interrupted else []), *models.stops(), *judging.stops]
        stops = list(dict.fromkeys(reasons))
        return Answers(self.info, self._grades, spend, stops, [one for one in models.warnings() if one not in stops])

    def _quotes(self, questions: Sequence[Question]) -> list[Quote]:
        """One for each call that the questions would take."""
        return list(map(self.judge.quote, self._unknown(questions).values()))

    def _unknown(self, questions: Sequence[Question]) -> dict[str, Question]:
        """By the key of each verdict that is neither recorded nor cached."""
        samples = (self.judge.sample(question, number) for question in questions for number in range(self._votes))
        return {sample.key: sample.question for sample in samples if not self._judging.known(sample)}


def judge_json(judge: JudgeInfo) -> dict[str, Any]:
    return judge.model_dump(exclude={"trust"})


def answers_json(answers: Answers) -> dict[str, Any]:
    return {"judge": judge_json(answers.judge), "spend": answers.spend.to_json(), "stops": answers.stops}


def answers_lines(answers: Answers) -> Iterator[str]:
    spend = answers.spend
    work = f"{counted(spend.calls, 'call')}, {counted(spend.cached, 'cached verdict')}"
    estimated = f". {usd(spend.estimated_usd)} of it is estimated" if spend.estimated_usd else ""
    yield f"Judge  {_judge_name(answers.judge)}"
    yield f"Cost   {usd(spend.total_usd)} of {usd(spend.budget_usd or 0)}, {work}{estimated}"


def missing_lines(answers: Answers) -> Iterator[str]:
    """Why verdicts are missing, and what getting them takes."""
    errors = [grade.reason for grade in answers.grades if grade.status == "error"]
    yield from answers.stops
    if errors:
        yield f"The judge gave no usable answer to {counted(len(errors), 'question')}. The first: {errors[0]}"
    if errors or any(grade.status == "skipped" for grade in answers.grades):
        rest = f" The rest would cost about {usd(more)}." if (more := answers.spend.to_finish_usd) else ""
        yield f"Run the command again to finish: the verdicts so far are cached.{rest}"


def outlook_json(outlook: Outlook) -> dict[str, Any]:
    spend = {
        "budget_usd": None if outlook.budget_usd is None else float(outlook.budget_usd),
        "planned_calls": outlook.planned_calls,
        "cached": outlook.verdicts - outlook.planned_calls - outlook.pending,
        "pending": outlook.pending,
        "likely_usd": float(outlook.cost.likely),
        "max_usd": float(outlook.cost.most),
    }
    return {"dry_run": True, "judge": judge_json(outlook.judge), "verdicts": outlook.verdicts, "spend": spend}


def outlook_lines(outlook: Outlook) -> Iterator[str]:
    cost, budget = outlook.cost, outlook.budget_usd
    yield "Dry run. Nothing was called."
    yield f"Judge  {_judge_name(outlook.judge)}"
    yield f"Calls  {outlook.planned_calls:,}, for {counted(outlook.verdicts, 'verdict')}"
    yield f"Cost   likely {usd(cost.likely)}, at most {usd(cost.most)}"
    yield from (f"       {line}" for line in pending_lines(outlook.pending))
    if budget is not None and cost.likely > budget:
        yield f"The budget of {usd(budget)} would probably not be enough."


def judge_for_rubric(rubric: Path, flags: JudgeFlags, project: Project) -> JudgeSource:
    """Anchors have no agent. With a set, the family rule holds against its agent, whom this judge is meant for."""
    named = flags.set_folder
    golden_set = load_set(named, needs_agent=False) if named else _implied_set(rubric, flags, project)
    if golden_set is None:
        request = JudgeRequest(JudgeSettings(), Lineage(None, NO_LLM), Path())
        return JudgeSource(_amended(request, flags), RecordedVerdicts())
    recorded = read_recorded(golden_set.folder)
    request = request_of(golden_set, agent_lineage(golden_set), _llm(recorded.judge))
    return JudgeSource(_amended(request, flags), recorded)


def judge_for_run(record: RunRecord, flags: JudgeFlags, project: Project) -> JudgeSource:
    """The run's own judge where that was an LLM, so that its verdicts are found in the cache."""
    manifest, named = record.manifest, flags.set_folder
    golden_set = (
        load_set(named, needs_agent=False) if named else regrade_source(record, RunOptions(), project).golden_set
    )
    recorded = read_recorded(golden_set.folder)
    earlier = _llm(Lineage(manifest.judge.model, manifest.judge.family)) if manifest.judge and not named else None
    agent = Lineage(manifest.agent.model, manifest.agent.family)
    request = request_of(
        golden_set, agent if agent.family else agent_lineage(golden_set), earlier or _llm(recorded.judge)
    )
    if earlier and manifest.judge_flag and not flags.model:
        flags = replace(flags, model=earlier.model)
    return JudgeSource(_amended(request, flags), recorded)


def _judge_name(judge: JudgeInfo) -> str:
    return judge.model + (f", chosen by auto because {judge.why}" if judge.why else "")


def _llm(judge: Lineage | None) -> Lineage | None:
    return judge if judge and judge_kind(judge.model or AUTO).reads_rubric else None


def _implied_set(rubric: Path, flags: JudgeFlags, project: Project) -> GoldenSet | None:
    """A set that uses the rubric, for choice one that has the judge which was asked for."""
    if not judge_kind(flags.model or AUTO).reads_rubric or (flags.model and flags.api_base):
        return None
    sets = [load_set(folder, needs_agent=False) for folder in sets_using(rubric, project, unreadable=[])]
    sets = [golden_set for golden_set in sets if golden_set.settings.judge.model == flags.model] or sets
    if any(golden_set.settings.judge != sets[0].settings.judge for golden_set in sets):
        folders = some_of(display_path(golden_set.folder) for golden_set in sets)
        raise InputError(f"The sets that use this rubric have different judges ({folders}). Choose one with --set.")
    return next(iter(sets), None)


def _amended(request: JudgeRequest, flags: JudgeFlags) -> JudgeRequest:
    if flags.api_base is not None:
        _admit_endpoint(flags.api_base)
    settings = with_model(request.settings, flags.model)
    given = {key: value for key, value in (("api_base", flags.api_base), ("family", flags.family)) if value}
    if given and settings.model == AUTO:
        raise InputError("--api-base and --family describe one model. Name it with --judge, such as openai/NAME.")
    unset = tuple(problem for problem in request.unset if not any(f"judge.{key}" in problem.message for key in given))
    endpoint = flags.api_base or request.endpoint
    return replace(request, settings=settings.model_copy(update=given), endpoint=endpoint, unset=unset)


def _admit_endpoint(url: str) -> None:
    if not url.lower().startswith(("http://", "https://")):
        raise InputError("--api-base takes a whole URL, such as http://localhost:11434/v1.")
    for credential in credentials_in(("judge", "api_base"), url):
        remember(credential)
