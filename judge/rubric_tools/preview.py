"""The prompts that a rubric makes, with their size and price. Nothing is called."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from judge.core.budgets import Project
from judge.core.conversation import Step
from judge.core.display import counted, usd
from judge.core.errors import InputError, did_you_mean
from judge.core.expect import CRITERIA
from judge.core.reply import Action
from judge.core.rubric import Rubric
from judge.core.secrets import redact
from judge.core.subject import Evidence, Subject
from judge.judges.base import Question
from judge.judges.local_judge import EMBEDDED_NOTE
from judge.judges.prompt import Prompt
from judge.judges.questions import questions_of, unread_part
from judge.llm.caller import Quote
from judge.llm.chat import Chat, likely_usage
from judge.rubric_tools.inquiry import Inquiry, JudgeSource, NeedsLlmJudge, judge_json
from judge.runs.options import RunOptions
from judge.store.record import JudgeInfo, RunRecord

_PLACEHOLDER = Subject(
    message="(the customer's message)",
    reply="(the agent's reply)",
    evidence=(Evidence("document", "(a document that the agent retrieved)"),),
    answer="(the case's reference answer)",
)
_WHOLE_PLACEHOLDER = Subject(
    message="",
    reply="",
    transcript=(
        Step(customer="(the customer's message)"),
        Step(actions=(Action(name="(a tool)", result="(its result)"),)),
        Step(agent="(the agent's reply)"),
    ),
)


@dataclass(frozen=True, slots=True)
class PricedPrompt:
    grade: str
    chat: Chat
    cost: Quote | None

    @property
    def characters(self) -> int:
        return sum(len(message["content"]) for message in self.chat.messages)

    @property
    def likely_tokens(self) -> int:
        return likely_usage(self.chat, 0).input_tokens


@dataclass(frozen=True, slots=True)
class Preview:
    prompts: list[PricedPrompt]
    judge: JudgeInfo | None
    unpriced: str | None = None
    """Why there is no cost."""


def preview(questions: list[Question], source: JudgeSource, project: Project) -> Preview:
    inquiry, unpriced = None, None
    try:
        inquiry = Inquiry("rubric-show", source, RunOptions(allow_same_family=True), project, is_dry=True)
    except NeedsLlmJudge:
        unpriced = f"{EMBEDDED_NOTE} To price these prompts, name an LLM judge with --judge MODEL. That needs no key."
    except InputError as error:
        # The prompt is the same for every LLM judge, so it is worth showing without a price.
        unpriced = f"The cost is not known: {error}"
    prompts = [
        PricedPrompt(one.grade, Prompt(one.dimension).chat(one.subject), inquiry.judge.quote(one) if inquiry else None)
        for one in questions
    ]
    return Preview(prompts, inquiry.info if inquiry else None, unpriced)


def placeholder_questions(rubric: Rubric) -> Iterator[Question]:
    for name, dimension in rubric.dimensions.items():
        cards = ({"title": "(a card shown with the reply)"},) if "cards" in dimension.needs else ()
        subject = _WHOLE_PLACEHOLDER if dimension.scope == "conversation" else replace(_PLACEHOLDER, cards=cards)
        yield Question(name, dimension, replace(subject, policy="(the policy)" if "policy" in dimension.needs else ""))


def case_questions(rubric: Rubric, record: RunRecord, case: str, repeat: int, with_criteria: bool) -> list[Question]:
    inputs, run = record.inputs, record.manifest.id
    if case not in inputs.cases:
        raise InputError(f'Run {run} has no case "{case}".{did_you_mean(case, inputs.cases)}')
    conversation = record.conversations.get((case, repeat))
    if conversation is None or not conversation.is_whole:
        raise InputError(f'Run {run} has no reply to repeat {repeat} of "{case}", so the judge is asked nothing.')
    if fault := unread_part(conversation):
        raise InputError(f'The judge is asked nothing about "{case}". {fault}')
    asked = questions_of(inputs.cases[case], conversation, replace(inputs, rubric=rubric))
    questions = [question for question in asked if with_criteria or question.dimension_name != CRITERIA]
    if not questions:
        raise InputError(f'"{case}" lacks a part that "needs" lists, so {", ".join(rubric.dimensions)} does not apply.')
    return questions


def preview_json(preview: Preview) -> dict[str, Any]:
    return {
        "judge": judge_json(preview.judge) if preview.judge else None,
        "prompts": list(map(_prompt_json, preview.prompts)),
        **_cost_json(_total(preview)),
    }


def preview_lines(preview: Preview, is_placeholder: bool) -> Iterator[str]:
    for prompt in preview.prompts:
        for message in prompt.chat.messages:
            yield f"===== {prompt.grade}: {message['role']} message =====\n{message['content']}\n"
    width = max(len(prompt.grade) for prompt in preview.prompts)
    for prompt in preview.prompts:
        size = f"{prompt.characters:,} characters, about {prompt.likely_tokens:,} tokens"
        yield f"{prompt.grade:{width}}  {size}" + (f", {_cost(prompt.cost)}" if prompt.cost else "")
    if preview.judge and (total := _total(preview)):
        yield f"{counted(len(preview.prompts), 'call')} to {preview.judge.model}: {_cost(total)} if each is retried."
    if is_placeholder:
        yield "A real turn adds its own text and evidence. For one, give --run RUN --case ID."


def _total(preview: Preview) -> Quote | None:
    return sum((prompt.cost for prompt in preview.prompts if prompt.cost), Quote()) if preview.judge else None


def _cost(quote: Quote) -> str:
    return f"likely {usd(quote.likely)}, at most {usd(quote.most)}"


def _cost_json(quote: Quote | None) -> dict[str, float | None]:
    return {"likely_usd": float(quote.likely) if quote else None, "max_usd": float(quote.most) if quote else None}


def _prompt_json(prompt: PricedPrompt) -> dict[str, Any]:
    return {
        "grade": prompt.grade,
        "messages": [message | {"content": redact(message["content"])} for message in prompt.chat.messages],
        "schema": prompt.chat.schema,
        "characters": prompt.characters,
        "likely_tokens": prompt.likely_tokens,
        **_cost_json(prompt.cost),
    }
