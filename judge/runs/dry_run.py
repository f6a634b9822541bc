"""What a run would cost, found without calling the agent or the judge."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import product
from pathlib import Path
from typing import Any

from judge.agents.base import RecordedAgent
from judge.core.budgets import Budgets, Project
from judge.core.case import Case
from judge.core.conversation import Conversation, Exchange
from judge.core.model_settings import JudgeSettings
from judge.core.reply import Reply
from judge.core.rubric import Rubric
from judge.core.subject import Evidence, Subject
from judge.judges.base import Question, Sample
from judge.judges.choice import NO_LLM, Lineage
from judge.llm.budget import Budget
from judge.llm.caller import Quote
from judge.llm.chat import Chat
from judge.llm.models import Models, spend_of
from judge.runs.judging import JudgeRequest, Judging, open_judge
from judge.runs.options import RunOptions
from judge.runs.plan import Plan
from judge.store.folder import read_run, runs_of_set
from judge.store.record import JudgeInfo, RunRecord

# About the length of a support reply, for a case that has never been answered.
_TYPICAL_REPLY = "word " * 70
_PRICED_TURNS = 300


@dataclass(slots=True)
class Forecast:
    cases: int
    judge: JudgeInfo | None
    budget_usd: Decimal | None
    verdicts: int = 0
    cached: int = 0
    planned_calls: int = 0
    cost: Quote = field(default_factory=Quote)
    replies_known: bool = True
    """False for a live agent, whose replies, and so the cache hits and prompt sizes, can only be guessed."""
    notes: list[str] = field(default_factory=list)
    cost_by_mode: dict[str, float] = field(default_factory=dict)
    pending: int = 0
    """Verdicts that a batch is still to bring."""

    def to_json(self) -> dict[str, Any]:
        spend = {
            "budget_usd": None if self.budget_usd is None else float(self.budget_usd),
            "planned_calls": self.planned_calls,
            "cached": self.cached,
            "pending": self.pending,
            "likely_usd": float(self.cost.likely),
            "max_usd": float(self.cost.most),
        }
        return {
            "dry_run": True,
            "cases": {"total": self.cases},
            "judge": self.judge.model_dump() if self.judge else None,
            "verdicts": self.verdicts,
            "replies_known": self.replies_known,
            "spend": spend,
            "cost_by_mode": self.cost_by_mode,
            "notes": self.notes,
        }


async def forecast(plan: Plan, resumed: RunRecord | None = None) -> Forecast:
    result = Forecast(len(plan.inputs.cases), plan.manifest.judge, plan.models.budget.limit, notes=list(plan.warnings))
    is_stored = isinstance(plan.agent, RecordedAgent) or plan.manifest.regrade_of is not None
    earlier = None if is_stored or not plan.judging else _latest_run(plan)
    conversations, missing = list[Conversation](), list[Sample]()
    async with plan.models:
        for case in plan.inputs.cases.values():
            for repeat in range(plan.manifest.repeats):
                conversation = resumed.conversations.get((case.id, repeat)) if resumed else None
                if is_stored:
                    conversation = await plan.agent.converse(case, repeat)
                elif conversation is None or conversation.skipped:
                    conversation, result.replies_known = _likely_conversation(case, repeat, earlier), False
                    _add_agent_calls(result, plan, conversation)
                if plan.judging and not plan.stale_reason(case):
                    conversations.append(conversation)
                    missing += _missing_samples(result, plan.judging, plan.questions(case, conversation))
        if plan.judging:
            _add_judge_calls(result, plan.judging, missing)
            result.cost_by_mode = cost_by_mode(plan, conversations)
        if plan.judging and plan.manifest.until_decided:
            result.notes.append(
                "These figures are for every case. --until-decided stops sooner if the gates are clear."
            )
        result.notes += plan.models.warnings()
    if not result.replies_known and any(not model.caller.price.is_free for model in plan.models.opened):
        _bound_by_budget(result, plan, earlier)
    return result


def cost_by_mode(plan: Plan, conversations: Sequence[Conversation]) -> dict[str, float]:
    """Of judging them all with no verdict cached. A large run's is scaled up from some of its conversations."""
    if not (plan.judging and plan.judging.judge.calls_provider and conversations):
        return {}
    turns = sum(len(one.exchanges) for one in conversations)
    some = conversations[:: turns // _PRICED_TURNS + 1]
    questions = [q for one in some for q in plan.questions(plan.inputs.cases[one.case], one) if not q.fault]
    scale = plan.judging.votes * len(conversations) / len(some)
    return {mode: float(usd) * scale for mode, usd in plan.judging.judge.cost_by_mode(questions).items()}


def typical_cost_by_mode(model: str, rubric: Rubric, cases: int) -> dict[str, Decimal]:
    """For a project that has no replies yet: each has a typical length, a document, a reference and a card."""
    project = Project(Path(), Path(os.devnull), Budgets())
    request = JudgeRequest(JudgeSettings(model=model), Lineage(None, NO_LLM), project.home)
    judge = open_judge(request, rubric.dimensions, project, Models(Budget(0, project), ""), RunOptions()).judge
    evidence, cards = (Evidence("", _TYPICAL_REPLY),), ({"title": "card"},)
    subjects = [Subject("?", _TYPICAL_REPLY, (), evidence, "answer", cards) for _ in range(cases)]
    asked = product(subjects, rubric.dimensions.items())
    return judge.cost_by_mode(
        [Question(name, one, subject) for subject, (name, one) in asked if one.applies_to(subject)]
    )


def _missing_samples(result: Forecast, judging: Judging, questions: Iterator[Question]) -> list[Sample]:
    samples = [judging.judge.sample(one, n) for one in questions if not one.fault for n in range(judging.votes)]
    missing = [sample for sample in samples if not judging.known(sample)]
    result.verdicts += len(samples)
    result.cached += len(samples) - len(missing)
    return missing


def _add_judge_calls(result: Forecast, judging: Judging, missing: list[Sample]) -> None:
    # Guessed replies may be alike where real ones will differ.
    if result.replies_known and judging.judge.calls_provider:
        unique = list({sample.key: sample for sample in missing}.values())
        result.cached, missing = result.cached + len(missing) - len(unique), unique
    awaited = judging.judge.awaited()
    pending = [sample for sample in missing if sample.key in awaited]
    quotes = judging.judge.quotes([sample for sample in missing if sample.key not in awaited])
    result.pending, result.planned_calls = len(pending), result.planned_calls + len(quotes)
    result.cost = sum(quotes, result.cost) + if_asked_again(judging.judge.quotes(pending))


def if_asked_again(quotes: Iterable[Quote]) -> Quote:
    """What a batch holds will likely cost nothing more. But it may expire, so the bound has room for it."""
    return Quote(Decimal(0), sum(quotes, Quote()).most)


def _add_agent_calls(result: Forecast, plan: Plan, conversation: Conversation) -> None:
    """One call a turn for each model on the agent's side. Tool calls would add to it."""
    case = plan.inputs.cases[conversation.case]
    context = f"{plan.golden_set.written['agent']} {case.to_json()}"
    for model in plan.models.opened:
        if model.caller.purpose == "agent" or (model.caller.purpose == "customer" and case.customer):
            for _ in conversation.exchanges:
                result.planned_calls += 1
                result.cost += model.quote(Chat([{"role": "user", "content": context}]))


def _bound_by_budget(result: Forecast, plan: Plan, earlier: RunRecord | None) -> None:
    left = max(
        Decimal(0), (plan.models.budget.limit or Decimal(0)) - spend_of(plan.project, plan.manifest.id).total_usd
    )
    result.cost = Quote(result.cost.likely, left)
    basis = f"the replies of run {earlier.manifest.id}" if earlier else "replies of a typical length"
    result.notes.append(
        f"The agent was not called, so the calls and the likely cost assume {basis}. Its replies may be of any "
        "length, so only the budget bounds the cost. For a tight bound, give recorded replies with --replies."
    )


def _likely_conversation(case: Case, repeat: int, earlier: RunRecord | None) -> Conversation:
    stored = earlier.conversations.get((case.id, 0)) if earlier else None
    if earlier and stored and stored.is_whole and earlier.inputs.cases[case.id].script == case.script:
        return Conversation(case.id, repeat, stored.exchanges)
    messages = [case.customer.goal] * case.customer.max_turns if case.customer else case.script
    reply = Reply(text=_TYPICAL_REPLY, cards=({"title": "card"},) if case.expect.cards else ())
    return Conversation(case.id, repeat, tuple(Exchange(message, reply) for message in messages))


def _latest_run(plan: Plan) -> RunRecord | None:
    runs = runs_of_set(plan.project.home, plan.manifest.golden_set.folder)
    return read_run(runs[0][0]) if runs else None
