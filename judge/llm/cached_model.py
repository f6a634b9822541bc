"""A model whose usable answers are kept, so that no question is paid for twice."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from judge.core.digests import digest
from judge.core.model_settings import ModelSettings
from judge.llm.cache import AnswerCache
from judge.llm.caller import Caller, Quote
from judge.llm.chat import CallFailed, CallSkipped, Chat, Completion, Unreadable
from judge.llm.keys import endpoint_from_environment
from judge.llm.retries import BILLED_ATTEMPTS, Attempts

Reader = Callable[[Completion], dict[str, Any]]

_MOST_CUT_OFF = 12
_REMINDER = "\n\nAn earlier answer to this could not be read. Keep it short, and follow the answer format exactly."


def identity_of(settings: ModelSettings, endpoint: str | None) -> str:
    """A digest of the settings that can change an answer. The key, the client and the pace can't."""
    return digest(
        {
            "model": settings.model,
            "endpoint": endpoint and endpoint.rstrip("/"),
            "max_tokens": settings.max_tokens,
            "temperature": None if settings.temperature is None else float(settings.temperature),
            "reasoning_effort": settings.reasoning_effort,
        }
    )


class CachedModel:
    def __init__(self, caller: Caller, cache: AnswerCache, endpoint: str | None) -> None:
        self.caller = caller
        self.identity = identity_of(caller.settings, endpoint)
        self._cache = cache
        self._server = endpoint_from_environment(caller.settings)
        self._cut_off, self._has_answered = 0, False
        self._in_flight: dict[str, asyncio.Future[dict[str, Any] | CallFailed | CallSkipped]] = {}

    def key(self, chat: Chat, sample: int) -> str:
        return digest([self.identity, chat.messages, chat.tools, chat.schema, sample])

    def quote(self, chat: Chat) -> Quote:
        """The likely cost of `ask`, and the most that it can cost with its one retry."""
        first = self.caller.quote(chat)
        return Quote(first.likely, first.most + self.caller.quote(_with_reminder(chat)).most)

    async def complete(self, chat: Chat) -> Completion:
        return await self.caller.call(chat, Attempts(self.caller.settings.deadline))

    async def ask(self, chat: Chat, read: Reader, sample: int = 0) -> dict[str, Any]:
        key = self.key(chat, sample)
        return self.cached(key) or await self.fetch(key, chat, read)

    def cached(self, key: str) -> dict[str, Any] | None:
        entry = self._cache.get(self._local(key))
        return dict(entry["answer"]) if entry else None

    def _local(self, key: str) -> str:
        """OPENAI_BASE_URL may point at a stub, whose answers must not stand as the real model's on this machine."""
        return digest([key, self._server]) if self._server else key

    async def fetch(self, key: str, chat: Chat, read: Reader) -> dict[str, Any]:
        """Call the model and cache its answer. Callers with the same key share one call."""
        if key in self._in_flight:
            outcome = await asyncio.shield(self._in_flight[key])
        else:
            shared = self._in_flight[key] = asyncio.get_running_loop().create_future()
            outcome = CallSkipped("The run was interrupted.")
            try:
                outcome = await self._call_and_keep(key, chat, read)
            except (CallFailed, CallSkipped) as fault:
                outcome = fault
            finally:
                del self._in_flight[key]
                shared.set_result(outcome)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def _call_and_keep(self, key: str, chat: Chat, read: Reader) -> dict[str, Any]:
        attempts = Attempts(self.caller.settings.deadline)
        completion = await self.caller.call(chat, attempts)
        try:
            answer = read(completion)
        except Unreadable as problem:
            completion, answer = await self._second_try(chat, read, attempts, _unreadable(problem, completion))
        self._has_answered = True
        entry = {
            "answer": answer,
            "model": self.caller.settings.model,
            "purpose": self.caller.purpose,
            "sent": completion.sent,
            "at": datetime.now(UTC).isoformat(timespec="seconds"),
        }
        await asyncio.shield(asyncio.to_thread(self._cache.put, self._local(key), entry))
        return answer

    async def _second_try(
        self, chat: Chat, read: Reader, attempts: Attempts, first: CallFailed
    ) -> tuple[Completion, dict[str, Any]]:
        if attempts.billed >= BILLED_ATTEMPTS or attempts.deadline <= 0:
            raise first
        try:
            completion = await self.caller.call(_with_reminder(chat), attempts)
        except (CallFailed, CallSkipped) as fault:
            raise CallFailed(f"{first} The retry gave nothing: {fault}", first.raw) from fault
        try:
            return completion, read(completion)
        except Unreadable as problem:
            self._note_cut_off(completion)
            raise _unreadable(problem, completion) from problem

    def _note_cut_off(self, completion: Completion) -> None:
        """A reasoning model with too low a cap would be paid twice for every verdict, and give none."""
        self._cut_off += completion.finish_reason == "length"
        if self._cut_off >= _MOST_CUT_OFF and not self._has_answered:
            settings = self.caller.settings
            self.caller.give_up(f"{settings.model} is cut off every time. Raise max_tokens from {settings.max_tokens}.")


def _unreadable(problem: Unreadable, completion: Completion) -> CallFailed:
    return CallFailed(f"The model's answer could not be read: {str(problem).rstrip('.')}.", completion.text)


def _with_reminder(chat: Chat) -> Chat:
    *earlier, last = chat.messages
    return replace(chat, messages=[*earlier, last | {"content": f"{last['content']}{_REMINDER}"}])
