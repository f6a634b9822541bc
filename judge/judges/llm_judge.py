"""A language model as the judge, asked one dimension at a time or all of a turn's at once."""

import asyncio
import sys
from collections import defaultdict
from collections.abc import AsyncIterator, Hashable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from decimal import Decimal
from functools import cached_property, partial
from typing import Any

from judge.core.digests import digest
from judge.core.errors import InputError
from judge.core.expect import CRITERIA
from judge.core.rubric import Dimension
from judge.core.subject import Subject, Verdict
from judge.judges.base import Judge, JudgeSetup, Outcome, Question, Sample
from judge.judges.prompt import CombinedPrompt, Prompt
from judge.judges.verdicts import planted_verdicts, read_verdict, read_verdicts, stored_verdict
from judge.llm.batches import Batches, ModelRequest, batch_price
from judge.llm.cache import Answers, CachedModel, unreadable
from judge.llm.caller import Quote
from judge.llm.chat import CallFailed, CallSkipped, Chat, Completion, Unreadable
from judge.llm.models import Access

_BLANK = Prompt(Dimension.model_construct(question="?"))
_SCOPES = ("turn", "conversation")


class _PerDimension:
    """One request for each verdict."""

    def __init__(self, model: CachedModel, rubric: Mapping[str, Dimension]) -> None:
        self._model, self._rubric = model, rubric
        self._prompts: dict[int, tuple[Dimension, Prompt]] = {}

    @cached_property
    def identity(self) -> str:
        # Our own wording is part of the set-up: a judge that is asked differently must be calibrated again.
        return digest([self._model.identity, _BLANK.fixed_part])

    def key(self, question: Question, number: int) -> str:
        return self._model.key(self._prompt(question.dimension).chat(question.subject), number)

    def requests(self, samples: Sequence[Sample]) -> Iterator[ModelRequest]:
        for sample in samples:
            dimension, subject = sample.question.dimension, sample.question.subject
            chat = self._prompt(dimension).chat(subject)
            yield ModelRequest(chat, [sample.key], {"scale": dimension.scale, "planted": _planted(chat, subject)})

    def _prompt(self, dimension: Dimension) -> Prompt:
        # Keyed by identity, as hashing a dimension with all its anchors is slow. Holding it keeps the id its own.
        if id(dimension) not in self._prompts:
            self._prompts[id(dimension)] = dimension, Prompt(dimension)
        return self._prompts[id(dimension)][1]


class _Combined(_PerDimension):
    """One request for each turn. A verdict's key has its own dimension alone, so editing another keeps it."""

    @cached_property
    def identity(self) -> str:
        wording = [CombinedPrompt(scope, {"": _BLANK}).fixed_part for scope in _SCOPES]
        return digest([self._model.identity, "combined", wording])

    def key(self, question: Question, number: int) -> str:
        return digest([self.identity, self._prompt(question.dimension).among_others, question.subject.digest(), number])

    def requests(self, samples: Sequence[Sample]) -> Iterator[ModelRequest]:
        turns: dict[tuple[int, str, int], list[dict[str, Sample]]] = defaultdict(lambda: [{}])
        for sample in samples:
            question, name = sample.question, _name(sample.question)
            requests = turns[id(question.subject), question.dimension.scope, sample.number]
            if name.lower() in map(str.lower, requests[-1]):
                requests.append({})
            requests[-1][name] = sample
        for (_, scope, _), requests in turns.items():
            yield from (self._request(scope, asked) for asked in requests)

    def _request(self, scope: str, asked: dict[str, Sample]) -> ModelRequest:
        first = next(iter(asked.values())).question
        prompts = {name: self._prompt(sample.question.dimension) for name, sample in asked.items()}
        chat = self._by_scope[scope].chat(prompts, first.subject, first.turns)
        scales = [(name, sample.question.dimension.scale) for name, sample in asked.items()]
        keys = [sample.key for sample in asked.values()]
        return ModelRequest(chat, keys, {"scales": scales, "planted": _planted(chat, first.subject)})

    @cached_property
    def _by_scope(self) -> dict[str, CombinedPrompt]:
        caller, rubric = self._model.caller, self._rubric.items()
        least = 0 if caller.price.tiers[0].cached is None else caller.dialect.traits.least_cached_tokens
        return {
            scope: CombinedPrompt(scope, {name: self._prompt(one) for name, one in rubric if one.scope == scope}, least)
            for scope in _SCOPES
        }


class LlmJudge(Judge):
    calls_provider = reads_rubric = takes_votes = True

    def __init__(self, setup: JudgeSetup) -> None:
        model = self._model = setup.models.open(setup.settings, "judge", _access(setup))
        self._modes = {"per_dimension": _PerDimension(model, setup.rubric), "combined": _Combined(model, setup.rubric)}
        self._calls, self._is_combined = self._modes[setup.settings.calls], setup.settings.calls == "combined"
        self._first_calls: dict[Hashable, asyncio.Event] = {}
        self.identity, self.lanes = self._calls.identity, setup.concurrency
        self._sent = Batches(model, setup.batch, _read, setup.models.budget.project.home)
        if setup.batch:
            self.batches, self.lanes, self.batch_size = self._sent, 1, sys.maxsize

    def sample(self, question: Question, number: int) -> Sample:
        return Sample(question, number, self._calls.key(question, number))

    def cached(self, sample: Sample) -> Verdict | None:
        answer = self._model.cached(sample.key)
        return stored_verdict(answer, sample.question.dimension.scale) if answer else None

    def group(self, question: Question) -> Hashable:
        """A conversation's turns go one after the other, as each reads what the one before has left in the cache."""
        return (question.case, question.repeat) if self._is_combined and question.turns else object()

    def quote(self, question: Question) -> Quote:
        return self._model.quote(next(self._calls.requests([self.sample(question, 0)])).chat)

    def quotes(self, samples: Sequence[Sample]) -> list[Quote]:
        caller, sent = self._model.caller, set[int]()
        chats = (request.chat for request in self._calls.requests(samples))
        if self.batches:
            return [self._model.quote(chat, self.batches.price) for chat in chats]
        return [Quote(caller.likely_cost(chat, sent), self._model.quote(chat).most) for chat in chats]

    def awaited(self) -> set[str]:
        return self._sent.awaited()

    def cost_by_mode(self, questions: Sequence[Question]) -> dict[str, Decimal]:
        caller, samples = self._model.caller, [Sample(question, 0, "") for question in questions]
        batch, costs = batch_price(caller), defaultdict[str, Decimal](Decimal)
        for name, mode in () if caller.price.is_free else self._modes.items():
            sent: set[int] = set()
            for request in mode.requests(samples):
                costs[name] += caller.likely_cost(request.chat, sent)
                if batch:
                    costs[f"{name}_batch"] += batch.cost(caller.dialect.likely_usage(request.chat))
        return dict(costs)

    async def decide(self, samples: Sequence[Sample]) -> list[Outcome]:
        unique = list({sample.key: sample for sample in samples}.values())
        found: dict[str, dict[str, Any] | Outcome] = {}
        if self.batches:
            found |= await self.batches.fetch(
                [sample.key for sample in unique],
                lambda keys: self._calls.requests([sample for sample in unique if sample.key in keys]),
            )
        else:
            found |= await self._sent.held([sample.key for sample in unique])
            if self._sent.has_looked:
                found |= {sample.key: verdict for sample in unique if (verdict := self.cached(sample))}
            for request in self._calls.requests([sample for sample in unique if sample.key not in found]):
                found |= await self._call(request)
        answers = (found[sample.key] for sample in samples)
        return [Verdict(**answer) if isinstance(answer, dict) else answer for answer in answers]

    async def _call(self, request: ModelRequest) -> Mapping[str, dict[str, Any] | CallFailed | CallSkipped]:
        try:
            async with AsyncExitStack() as firsts:
                if self._is_combined and self._model.caller.price.tiers[0].cached is not None:
                    system = request.chat.messages[0]["content"]
                    for cut in request.chat.cuts[0]:
                        await firsts.enter_async_context(self._after_first((system[:cut], str(request.chat.schema))))
                read = partial(_read, request.keys, request.note)
                return await self._model.fetch("".join(request.keys), request.chat, read)
        except (CallFailed, CallSkipped) as fault:
            return dict.fromkeys(request.keys, fault)

    @asynccontextmanager
    async def _after_first(self, beginning: Hashable) -> AsyncIterator[None]:
        """A provider has a prompt's beginning in its cache only once a call with it has finished."""
        if beginning in self._first_calls:
            await self._first_calls[beginning].wait()
        finished = self._first_calls.setdefault(beginning, asyncio.Event())
        try:
            yield
        finally:
            finished.set()


def _read(keys: list[str], note: dict[str, Any], completion: Completion) -> Answers:
    """`note` is stored with a batch, so that its results can be read days later and by another run."""
    if "scale" in note:
        return {keys[0]: read_verdict(completion, note["scale"], note["planted"]).to_json()}
    verdicts = list(read_verdicts(completion, dict(note["scales"]), note["planted"]).values())
    if all(isinstance(verdict, Unreadable) for verdict in verdicts):
        raise Unreadable(str(verdicts[0]))
    return {
        key: verdict.to_json() if isinstance(verdict, Verdict) else unreadable(verdict, completion)
        for key, verdict in zip(keys, verdicts, strict=True)
    }


def _name(question: Question) -> str:
    """What a combined answer calls it. The last turn has its own criteria and the case's, both numbered from 1."""
    name, at, _ = question.grade.partition("@")
    return f"turn_{name}" if at and question.dimension_name == CRITERIA else name


def _access(setup: JudgeSetup) -> Access:
    """Cached verdicts need neither the key nor the endpoint, so their variables may be unset when nothing is paid."""
    if setup.models.remote_client or not setup.unset:
        return setup.access
    if setup.models.budget.limit and setup.models.requires_keys:
        raise InputError(setup.unset)
    return setup.access._replace(unavailable=str(setup.unset[0]))


def _planted(chat: Chat, subject: Subject) -> str:
    """The verdicts that the material holds. The prompt escapes a transcript's texts, so they are searched plain too."""
    texts = [chat.messages[-1]["content"], subject.policy]
    for step in subject.transcript:
        texts += [step.content, *(action.result for action in step.actions if isinstance(action.result, str))]
    return planted_verdicts("\n".join(texts))
