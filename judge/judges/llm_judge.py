"""A language model as the judge."""

from collections.abc import Sequence
from typing import Any

from judge.core.digests import digest
from judge.core.errors import InputError
from judge.core.rubric import Dimension
from judge.core.subject import Subject, Verdict
from judge.judges.base import Judge, JudgeSetup, Outcome, Question, Sample
from judge.judges.prompt import Prompt
from judge.judges.verdicts import read_verdict, stored_verdict
from judge.llm.caller import Quote
from judge.llm.chat import CallFailed, CallSkipped, Chat, Completion
from judge.llm.models import Access

_BLANK = Prompt(Dimension.model_construct(question="?"))


class LlmJudge(Judge):
    calls_provider = reads_rubric = takes_votes = True

    def __init__(self, setup: JudgeSetup) -> None:
        model = setup.models.open(setup.settings, "judge", _access(setup))
        self.lanes = setup.concurrency
        # Our own wording is part of the set-up: a judge that is asked differently must be calibrated again.
        self.identity = digest([model.identity, _BLANK.fixed_part])
        self._model = model
        self._prompts: dict[int, tuple[Dimension, Prompt]] = {}

    def sample(self, question: Question, number: int) -> Sample:
        return Sample(question, number, self._model.key(self._chat(question), number))

    def cached(self, sample: Sample) -> Verdict | None:
        answer = self._model.cached(sample.key)
        return stored_verdict(answer, sample.question.dimension.scale) if answer else None

    def quote(self, question: Question) -> Quote:
        return self._model.quote(self._chat(question))

    async def decide(self, samples: Sequence[Sample]) -> list[Outcome]:
        return [await self._decide(sample) for sample in samples]

    async def _decide(self, sample: Sample) -> Outcome:
        chat, scale = self._chat(sample.question), sample.question.dimension.scale

        def read(completion: Completion) -> dict[str, Any]:
            return read_verdict(completion, scale, shown=_material(chat, sample.question.subject)).to_json()

        try:
            return Verdict(**await self._model.fetch(sample.key, chat, read))
        except (CallFailed, CallSkipped) as fault:
            return fault

    def _chat(self, question: Question) -> Chat:
        # Keyed by identity, as hashing a dimension with all its anchors is slow. Holding it keeps the id its own.
        dimension = question.dimension
        if id(dimension) not in self._prompts:
            self._prompts[id(dimension)] = dimension, Prompt(dimension)
        return self._prompts[id(dimension)][1].chat(question.subject)


def _access(setup: JudgeSetup) -> Access:
    """Cached verdicts need neither the key nor the endpoint, so their variables may be unset when nothing is paid."""
    if setup.models.remote_client or not setup.unset:
        return setup.access
    if setup.models.budget.limit and setup.models.requires_keys:
        raise InputError(setup.unset)
    return setup.access._replace(unavailable=str(setup.unset[0]))


def _material(chat: Chat, subject: Subject) -> str:
    """Where a verdict may have been planted. The prompt escapes a transcript's texts, so they are added plain."""
    texts = [chat.messages[-1]["content"], subject.policy]
    for step in subject.transcript:
        texts += [step.content, *(action.result for action in step.actions if isinstance(action.result, str))]
    return "\n".join(texts)
