"""The judge and the money, which every command that asks a judge about a rubric reports alike."""

from collections.abc import Iterator
from typing import Any

from judge.core.display import counted, usd
from judge.rubric_tools.inquiry import Answers, Outlook
from judge.store.record import JudgeInfo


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
        "cached": outlook.verdicts - outlook.planned_calls,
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
    if budget is not None and cost.likely > budget:
        yield f"The budget of {usd(budget)} would probably not be enough."


def _judge_name(judge: JudgeInfo) -> str:
    return judge.model + (f", chosen by auto because {judge.why}" if judge.why else "")
