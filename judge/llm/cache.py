"""Paid answers, kept by the digest of all that decided them, so that no question is paid for twice."""

import asyncio
import json
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import diskcache

from judge.core.digests import digest
from judge.core.errors import require_readable
from judge.core.model_settings import ModelSettings
from judge.llm.caller import Caller, Quote
from judge.llm.catalog import Price, endpoint_from_environment
from judge.llm.chat import CallFailed, CallSkipped, Chat, Completion, Unreadable
from judge.llm.faults import BILLED_ATTEMPTS, Attempts

FORMAT = 1
T = TypeVar("T")
_SETTINGS = {"eviction_policy": "none", "cull_limit": 0, "disk_min_file_size": 2**31 - 1}
Reader = Callable[[Completion], dict[str, Any]]
Answers = dict[str, dict[str, Any] | CallFailed]
"""What one completion gave, by cache key."""
AnswersReader = Callable[[Completion], Answers]
"""Raises `Unreadable` if it gave nothing."""
_MOST_CUT_OFF = 12
_REMINDER = "\n\nAn earlier answer to this could not be read. Keep it short, and follow the answer format exactly."


class _TextOnlyDisk(diskcache.Disk):  # type: ignore[misc]
    """diskcache unpickles what it finds (CVE-2025-69872), and CI caches are shared."""

    def fetch(self, mode: int, filename: str, value: object, read: bool) -> object:
        return value if mode == diskcache.core.MODE_RAW else None

    def get(self, key: object, raw: bool) -> object:
        return key if raw else None

    def remove(self, file_path: str) -> None:
        """We keep no files, so a row that names one was not written by us."""


class _CheckedCache(diskcache.Cache):  # type: ignore[misc]
    def reset(self, key: str, *args: Any, **kwargs: Any) -> Any:
        # diskcache sets an attribute for each row of its settings table, whatever the row's name.
        if key not in diskcache.DEFAULT_SETTINGS and key not in diskcache.core.METADATA:
            raise sqlite3.DatabaseError(f"unknown setting {key!r}")
        return super().reset(key, *args, **kwargs)


class AnswerCache:
    """Trouble with the cache is a warning, never the end of a run."""

    def __init__(self, home: Path) -> None:
        self.folder = home / "cache"
        self.warnings: list[str] = []
        self._cache: Any = None
        self._opening = threading.Lock()

    def require_readable(self) -> None:
        marker = self.folder / "format"
        written = marker.read_bytes().strip() if marker.is_file() else b""
        if written.isdigit():
            require_readable(int(written), FORMAT, self.folder)

    def get(self, key: str) -> dict[str, Any] | None:
        return _decode(self._guarded(lambda cache: cache.get(key)))

    def put(self, key: str, entry: dict[str, Any]) -> None:
        """Blocks while another process writes, so call it off the event loop."""
        self._guarded(lambda cache: cache.set(key, json.dumps(entry), retry=True))

    def entries(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for key in self._guarded(list) or ():
            if isinstance(key, str) and (entry := self.get(key)):
                yield key, entry

    def delete(self, key: str) -> None:
        self._guarded(lambda cache: cache.delete(key, retry=True))

    def close(self) -> None:
        if self._cache is not None:
            self._cache.close()
            self._cache = None

    def _guarded(self, use: Callable[[Any], T]) -> T | None:
        for _ in range(2):
            try:
                return use(self._open())
            except (sqlite3.DatabaseError, OSError, diskcache.Timeout) as error:
                if not _is_damage(error):
                    self._warn(f"The cache in {self.folder} could not be used ({error}).")
                    return None
                self._set_aside(error)
        return None

    def _open(self) -> Any:
        with self._opening:
            if self._cache is None:
                self.require_readable()
                self.folder.mkdir(parents=True, exist_ok=True)
                if not (self.folder / "format").exists():
                    (self.folder / "format").write_text(f"{FORMAT}\n", encoding="utf-8")
                self._cache = _CheckedCache(str(self.folder), disk=_TextOnlyDisk, **_SETTINGS)
            return self._cache

    def _set_aside(self, error: Exception) -> None:
        with self._opening:
            self.close()
            aside = self.folder.with_name(f"cache.corrupt-{time.time_ns()}")
            self.folder.rename(aside)
        self._warn(f"The cache was corrupt ({error}). It is set aside as {aside}, and a new one is started.")

    def _warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)


class CachedModel:
    def __init__(self, caller: Caller, cache: AnswerCache, endpoint: str | None) -> None:
        self.caller = caller
        self.identity = identity_of(caller.settings, endpoint)
        self._cache = cache
        self._server = endpoint_from_environment(caller.settings)
        self._cut_off, self._has_answered = 0, False
        self._in_flight: dict[str, asyncio.Future[Answers | CallFailed | CallSkipped]] = {}

    def key(self, chat: Chat, sample: int) -> str:
        return digest([self.identity, chat.messages, chat.tools, chat.schema, sample])

    def quote(self, chat: Chat, price: Price | None = None) -> Quote:
        """The likely cost of `ask`, and the most that it can cost with its one retry."""
        first = self.caller.quote(chat, price)
        return Quote(first.likely, first.most + self.caller.quote(with_reminder(chat), price).most)

    async def complete(self, chat: Chat) -> Completion:
        return await self.caller.call(chat, Attempts(self.caller.settings.deadline))

    async def ask(self, chat: Chat, read: Reader, sample: int = 0) -> dict[str, Any]:
        key = self.key(chat, sample)
        answer = self.cached(key) or (await self.fetch(key, chat, lambda completion: {key: read(completion)}))[key]
        if isinstance(answer, CallFailed):
            raise answer
        return answer

    def cached(self, key: str) -> dict[str, Any] | None:
        entry = self._cache.get(self.local_key(key))
        return dict(entry["answer"]) if entry else None

    def local_key(self, key: str) -> str:
        """OPENAI_BASE_URL may point at a stub, whose answers must not stand as the real model's on this machine."""
        return digest([key, self._server]) if self._server else key

    async def fetch(self, key: str, chat: Chat, read: AnswersReader) -> Answers:
        """Call the model and cache its answers. Callers with the same key share one call."""
        if key in self._in_flight:
            outcome = await asyncio.shield(self._in_flight[key])
        else:
            shared = self._in_flight[key] = asyncio.get_running_loop().create_future()
            outcome = CallSkipped("The run was interrupted.")
            try:
                outcome = await self._call_and_keep(chat, read)
            except (CallFailed, CallSkipped) as fault:
                outcome = fault
            finally:
                del self._in_flight[key]
                shared.set_result(outcome)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def keep(self, answers: Answers, sent: dict[str, Any]) -> None:
        """Blocks, so call it off the event loop."""
        at = datetime.now(UTC).isoformat(timespec="seconds")
        about = {"model": self.caller.settings.model, "purpose": self.caller.purpose, "sent": sent, "at": at}
        for key, answer in answers.items():
            if not isinstance(answer, CallFailed):
                self._cache.put(self.local_key(key), {"answer": answer, **about})

    async def _call_and_keep(self, chat: Chat, read: AnswersReader) -> Answers:
        attempts = Attempts(self.caller.settings.deadline)
        completion = await self.caller.call(chat, attempts)
        try:
            answer = read(completion)
        except Unreadable as problem:
            completion, answer = await self._second_try(chat, read, attempts, unreadable(problem, completion))
        self._has_answered = True
        await asyncio.shield(asyncio.to_thread(self.keep, answer, completion.sent))
        return answer

    async def _second_try(
        self, chat: Chat, read: AnswersReader, attempts: Attempts, first: CallFailed
    ) -> tuple[Completion, Answers]:
        if attempts.billed >= BILLED_ATTEMPTS or attempts.deadline <= 0:
            raise first
        try:
            completion = await self.caller.call(with_reminder(chat), attempts)
        except (CallFailed, CallSkipped) as fault:
            raise CallFailed(f"{first} The retry gave nothing: {fault}", first.raw) from fault
        try:
            return completion, read(completion)
        except Unreadable as problem:
            self._note_cut_off(chat, completion)
            raise unreadable(problem, completion) from problem

    def _note_cut_off(self, chat: Chat, completion: Completion) -> None:
        """A reasoning model with too low a cap would be paid twice for every verdict, and give none."""
        self._cut_off += completion.finish_reason == "length"
        if self._cut_off >= _MOST_CUT_OFF and not self._has_answered:
            model, cap = self.caller.settings.model, self.caller.dialect.cap(chat)
            self.caller.give_up(f"{model} is cut off every time. Raise max_tokens from {cap}.")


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


def _is_damage(error: Exception) -> bool:
    if isinstance(error, sqlite3.OperationalError):
        return "no such" in str(error) or "malformed" in str(error)
    return isinstance(error, sqlite3.DatabaseError)


def _decode(value: object) -> dict[str, Any] | None:
    try:
        entry = json.loads(value) if isinstance(value, str) else None
    except ValueError:
        return None
    return entry if isinstance(entry, dict) and isinstance(entry.get("answer"), dict) else None


def unreadable(problem: Unreadable, completion: Completion) -> CallFailed:
    return CallFailed(f"The model's answer could not be read: {str(problem).rstrip('.')}.", completion.text)


def with_reminder(chat: Chat) -> Chat:
    *earlier, last = chat.messages
    return replace(chat, messages=[*earlier, last | {"content": f"{last['content']}{_REMINDER}"}])
