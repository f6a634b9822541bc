"""Requests that go through a provider's batch API: reserved whole before they are sent, and settled once."""

import asyncio
import json
import time
import uuid
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence, Set
from contextlib import asynccontextmanager, closing
from dataclasses import astuple, dataclass, replace
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict

from judge.core.display import excerpt, some_of
from judge.core.errors import IncompleteError, InputError
from judge.core.limits import MAX_REPLY_BYTES
from judge.core.secrets import redact
from judge.llm.batch_apis import BATCH_APIS, BatchApi, BatchResults
from judge.llm.budget import Reservation
from judge.llm.cache import Answers, CachedModel, unreadable, with_reminder
from judge.llm.caller import Caller, Quote
from judge.llm.catalog import Price, provider_of
from judge.llm.chat import CallFailed, CallSkipped, Chat, Completion, Unreadable, Usage, read_completion
from judge.llm.faults import BILLED_ATTEMPTS, Kind, ProviderFault, ResponseTooLarge
from judge.llm.ledger import Basis, BatchRecord, Ledger, ledger_path
from judge.llm.litellm_client import load_litellm, native_parameters
from judge.llm.threads import in_background

FIRST_POLL_SECONDS = 2.0
_LONGEST_POLL_SECONDS = 60.0
_FAILED_POLLS = 8
_RESULTS_KEPT_SECONDS = 29 * 86_400
_MAY_HAVE_ARRIVED = (Kind.LOST, Kind.GATEWAY_TIMEOUT, Kind.SERVER)
_PASSING = (*_MAY_HAVE_ARRIVED, Kind.RATE_LIMIT, Kind.UNREACHABLE)


class BatchOrder(NamedTuple):
    """What the user asks of the batches."""

    wait: bool = False
    cancel: bool = False


class ModelRequest(NamedTuple):
    chat: Chat
    keys: list[str]
    """The cache keys of its answers."""
    note: dict[str, Any]
    """What reading its completion takes, as JSON."""


class _StoredRow(NamedTuple):
    keys: list[str]
    note: dict[str, Any]
    reserved: Decimal


class _StoredBatch(BaseModel):
    """What the ledger keeps of a batch. It has rows until it is settled."""

    model_config = ConfigDict(extra="ignore", defer_build=True)

    token: str
    """Ours, chosen before sending. Each row's id begins with it."""
    sent_at: float
    rows: list[_StoredRow]
    parameters: dict[str, Any]
    id: str | None = None
    """The provider's. Without it, we don't know whether the batch arrived."""
    is_cancelled: bool = False
    failed: list[str] = []
    """The keys that it left without an answer."""
    garbled: list[str] = []
    """Those of them whose answer came and could not be read."""
    rejected: list[str] = []
    """The parameters that the model refused."""


@dataclass(slots=True)
class _BookedBatch:
    reservation: Reservation
    run: str | None
    stored: _StoredBatch

    @property
    def keys(self) -> set[str]:
        return {key for row in self.stored.rows for key in row.keys}


class Batches:
    """One model's batches, those of earlier commands included."""

    def __init__(
        self,
        model: CachedModel,
        order: BatchOrder | None,
        read: Callable[[list[str], dict[str, Any], Completion], Answers],
        home: Path,
    ) -> None:
        """Without an order it sends nothing, and is there for `held`."""
        settings, price = model.caller.settings, batch_price(model.caller)
        if order and provider_of(settings.model) not in BATCH_APIS:
            raise InputError(
                f"--batch works with OpenAI's, Anthropic's and Gemini's own APIs, not for {settings.model}."
            )
        if order and price is None:
            raise InputError(
                f'No batch price is known for "{settings.model}". Leave --batch out, or add batch_input_per_million '
                f'and batch_output_per_million to its full price under [prices."{settings.model}"] in budgets.toml.'
            )
        self.price = price or model.caller.price
        self.ids: list[str] = []
        """The batches that hold answers which were asked for."""
        self.pending: set[str] = set()
        """The keys of those answers."""
        self.has_looked = False
        """Until then, those two say nothing."""
        self.saved = Decimal(0)
        self._model, self._caller, self._order, self._read = model, model.caller, order or BatchOrder(), read
        self._dialect = replace(model.caller.dialect, rejected=set())
        self._owner, self._home = model.local_key(model.identity), home
        self._answers: Answers = {}
        self._native: dict[str, dict[str, Any]] = {}
        self._open: list[tuple[str | None, set[str]]] | None = None
        self._looking = asyncio.Lock()

    @cached_property
    def _api(self) -> BatchApi:
        return BATCH_APIS[provider_of(self._caller.settings.model)](self._caller.settings)

    def awaited(self) -> set[str]:
        """The keys of the answers in batches that are not collected yet. It asks the provider nothing."""
        if provider_of(self._caller.settings.model) not in BATCH_APIS or not ledger_path(self._home).exists():
            return set()
        with closing(Ledger(self._home)) as ledger:
            return {key for batch in self._stored(ledger) for key in batch.keys}

    async def held(self, keys: Sequence[str]) -> dict[str, CallSkipped]:
        """For a command without --batch: the answers that a batch is still to bring, and that it must not pay for.

        The first time that one is wanted, the batches that have ended are collected into the cache.
        """
        if self._caller.stopped or provider_of(self._caller.settings.model) not in BATCH_APIS:
            return {}
        try:
            async with self._looking:
                if self._holding(keys) and not self.has_looked:
                    async with self._alone():
                        await self._collect(set())
                    self._open = None
                holding = self._holding(keys)
        except IncompleteError as error:
            return dict.fromkeys(keys, CallSkipped(str(error)))
        remedy = "Repeat this when it has ended, or cancel it with `judge run SET --budget USD --resume --cancel-batch`"
        return {key: CallSkipped(f"{_waiting([name] if name else [])} {remedy}.") for key, name in holding.items()}

    def _holding(self, keys: Sequence[str]) -> dict[str, str | None]:
        if self._open is None:
            self._open = [(batch.stored.id, batch.keys) for batch in self._stored() if batch.stored.rows]
        return {key: name for name, its_keys in self._open for key in keys if key in its_keys}

    async def fetch(
        self, keys: Sequence[str], requests_for: Callable[[Set[str]], Iterable[ModelRequest]]
    ) -> dict[str, dict[str, Any] | CallFailed | CallSkipped]:
        """Collects what has ended and sends what is missing. An answer that is still to come is a `CallSkipped`."""
        pause, faults, reason = FIRST_POLL_SECONDS, 0, self._caller.stopped
        while not self._caller.stopped:
            try:
                async with self._alone():
                    await self._collect(set(keys))
                    reason, faults = await self._send(keys, requests_for), 0
            except ProviderFault as fault:
                reason = f"The batch API of {self._caller.settings.model} failed: {str(fault).rstrip('.')}."
                faults = faults + 1 if fault.kind in _PASSING else _FAILED_POLLS
            except IncompleteError as error:
                reason, faults = str(error), _FAILED_POLLS
            if faults >= _FAILED_POLLS or (faults and not self._order.wait):
                self._caller.give_up(reason or "")
            elif self._order.wait and (self.pending or faults):
                await self._caller.sleep(pause)
                pause = min(pause * 1.5, _LONGEST_POLL_SECONDS)
            else:
                break
        waiting = CallSkipped(_waiting(self.ids))
        unsent = CallSkipped(self._caller.stopped or reason or "")
        return {key: self._answers.get(key) or (waiting if key in self.pending else unsent) for key in keys}

    @asynccontextmanager
    async def _alone(self) -> AsyncIterator[None]:
        """Or two commands would send the same requests, or settle the same batch."""
        self._caller.gate()
        lock = FileLock(self._home / ".batches.lock")
        while not lock.is_locked:
            try:
                lock.acquire(blocking=False)
            except Timeout:
                await asyncio.sleep(0.1)
        try:
            yield
        finally:
            lock.release()

    def _stored(self, ledger: Ledger | None = None) -> list[_BookedBatch]:
        model, ledger = self._caller.settings.model, ledger or self._caller.gate().ledger
        try:
            return [
                _BookedBatch(
                    Reservation(call, "judge", model, amount), run, _StoredBatch.model_validate(json.loads(text))
                )
                for call, run, amount, text in ledger.batches(self._owner)
            ]
        except ValueError as error:
            raise IncompleteError("The ledger's record of a batch is damaged, so none is sent. Restore it.") from error

    def note_pending(self, wanted: Set[str]) -> None:
        holding = [batch for batch in self._stored() if batch.keys & wanted]
        self.pending = {key for batch in holding for key in batch.keys & wanted}
        self.has_looked = True
        self.ids = [batch.stored.id for batch in holding if batch.stored.id]

    async def _collect(self, wanted: Set[str]) -> None:
        batches = self._stored()
        failures = Counter(key for batch in batches for key in batch.stored.failed)
        try:
            for batch in (batch for batch in batches if batch.stored.rows):
                is_wanted = bool(batch.keys & wanted)
                try:
                    await self._look_at(batch, self._order.cancel and is_wanted, failures)
                except ProviderFault:
                    if is_wanted:
                        raise
        finally:
            self.note_pending(wanted)

    async def _look_at(self, batch: _BookedBatch, cancel: bool, failures: Counter[str]) -> None:
        stored = batch.stored
        try:
            async with self._api.talking():
                if stored.id is None and not await self._find(batch):
                    return
                assert stored.id is not None
                results = await self._api.results(stored.id)
                if results is None and cancel and not stored.is_cancelled:
                    await self._api.cancel(stored.id)
                    stored.is_cancelled = True
                    self._save(batch)
                    results = await self._api.results(stored.id)
        except ProviderFault as fault:
            if fault.status != 404:
                raise
            # Another key may still find it, so it is given up only once the provider has deleted it, or on request.
            if not cancel and time.time() - stored.sent_at < _RESULTS_KEPT_SECONDS:
                remedy = "Use the key that sent it, or give it up with --cancel-batch"
                raise ProviderFault(
                    Kind.REJECTED, f"batch {stored.id or stored.token} is not found. {remedy}"
                ) from fault
            results = BatchResults({}, None, "the provider no longer has the batch")
        if results:
            await self._settle(batch, results, failures)

    async def _find(self, batch: _BookedBatch) -> bool:
        """For a batch whose sender was killed, or got no answer: whether it is now known at the provider."""
        stored, may_be_running = batch.stored, False
        taken = {other.stored.id for other in self._stored()}
        for name, is_sure in await self._api.candidates(stored.token, len(stored.rows), stored.sent_at):
            if name in taken:
                continue
            results = None if is_sure else await self._api.results(name)
            if is_sure or (results and any(row.startswith(stored.token) for row in results.rows)):
                stored.id = name
                self._save(batch)
                return True
            may_be_running |= results is None
        # The provider may be a moment in listing a batch that it has just been sent.
        if not may_be_running and time.time() - stored.sent_at > self._caller.settings.timeout:
            self._close(batch, "refused", Decimal(0))
        return False

    async def _settle(self, batch: _BookedBatch, results: BatchResults, failures: Counter[str]) -> None:
        stored, answers, usages = batch.stored, Answers(), []
        unknown = Decimal(0)
        is_whole = results.answered is not None and results.answered <= sum(
            isinstance(row, dict) for row in results.rows.values()
        )
        for number, row in enumerate(stored.rows):
            result = results.rows.get(f"{stored.token}-{number}")
            if isinstance(result, dict):
                found, usage = self._read_row(row, result)
                answers |= found
                stored.garbled += [key for key, answer in found.items() if isinstance(answer, CallFailed)]
                usages += [usage] if usage else []
                unknown += 0 if usage else row.reserved
                continue
            # A row that is absent was billed, unless the provider's own count shows that we have every answer.
            unknown += 0 if result or is_whole else row.reserved
            problem = excerpt(redact(result or results.ending), 400)
            refusal = ProviderFault(Kind.REJECTED, problem, body=problem)
            if not (stored.is_cancelled or self._dialect.adapt(stored.parameters, refusal)):
                answers |= dict.fromkeys(row.keys, CallFailed(f"Batch {stored.id} gave no answer: {problem}"))
        await asyncio.to_thread(self._model.keep, answers, {"batch": stored.id})
        stored.failed = [key for key, answer in answers.items() if isinstance(answer, CallFailed)]
        stored.rejected = sorted(self._dialect.rejected)
        metered = sum(map(self.price.cost, usages), Decimal(0))
        total = Usage(*map(sum, zip(*map(astuple, usages), strict=True))) if usages else None
        self._close(batch, "estimated" if unknown else "metered" if usages else "refused", metered + unknown, total)
        self.saved += sum(map(self._caller.price.full_cost, usages), -metered)
        failures.update(stored.failed)
        asked_again = {key for key in stored.failed if failures[key] < BILLED_ATTEMPTS}
        self._answers |= {key: answer for key, answer in answers.items() if key not in asked_again}

    def _read_row(self, row: _StoredRow, body: dict[str, Any]) -> tuple[Answers, Usage | None]:
        try:
            completion = read_completion(body, {})
            if len(completion.text or "") > MAX_REPLY_BYTES:
                raise ResponseTooLarge
        except ProviderFault as fault:
            return dict.fromkeys(row.keys, CallFailed(f"{self._caller.settings.model} failed: {fault}")), None
        try:
            return self._read(row.keys, row.note, completion), completion.usage
        except Unreadable as problem:
            return dict.fromkeys(row.keys, unreadable(problem, completion)), completion.usage

    async def _send(
        self, keys: Sequence[str], requests_for: Callable[[Set[str]], Iterable[ModelRequest]]
    ) -> str | None:
        """Gives the reason why some were left unsent."""
        missing = set()
        for key in (key for key in keys if key not in self._answers and key not in self.pending):
            # Another command may have collected it since the run looked.
            if answer := self._model.cached(key):
                self._answers[key] = answer
            else:
                missing.add(key)
        if not missing or self._order.cancel:
            return "The batch was cancelled." if missing else None
        await in_background(load_litellm)
        earlier = [batch.stored for batch in self._stored()]
        garbled = {key for stored in earlier for key in stored.garbled}
        self._dialect.rejected.update(name for stored in earlier for name in stored.rejected)
        queue = [
            request._replace(chat=with_reminder(request.chat)) if garbled.intersection(request.keys) else request
            for request in requests_for(missing)
        ]
        try:
            while queue:
                if self.pending and self._quote(queue[0]).most > self._caller.gate().room():
                    return "The budget has no room for more until the batches under way are collected."
                del queue[: await self._send_one(queue)]
                self.note_pending(set(keys))
        except CallSkipped as skip:
            for request in queue:
                self._caller.forgo(self._quote(request))
            return str(skip)
        finally:
            self.note_pending(set(keys))
        return None

    async def _send_one(self, queue: list[ModelRequest]) -> int:
        """As many from the front as the budget and the provider's limits allow. Gives their number."""
        token, gate = uuid.uuid4().hex, self._caller.gate()
        outgoing = list(self._fitting(queue, token, gate.room()))
        rows, parameters = [row for _, row in outgoing], self._dialect.parameters(queue[0].chat)
        stored = _StoredBatch(token=token, sent_at=time.time(), rows=rows, parameters=dict.fromkeys(parameters))
        amount = sum((row.reserved for row in rows), Decimal(0))
        batch = _BookedBatch(
            gate.reserve_batch(self._caller.settings.model, amount, self._record(stored)), None, stored
        )
        is_staged = False
        try:
            async with self._api.talking():
                body = await self._api.stage([line for line, _ in outgoing], token)
                stored.sent_at, is_staged = time.time(), True
                self._save(batch)
                stored.id = await self._api.create(body)
                self._save(batch)
        except ProviderFault as fault:
            if not (is_staged and fault.kind in _MAY_HAVE_ARRIVED):
                self._close(batch, "refused", Decimal(0))
            raise
        return len(rows)

    def _fitting(self, queue: list[ModelRequest], token: str, room: Decimal) -> Iterator[tuple[bytes, _StoredRow]]:
        """Always the first, so that the budget or the provider says why it does not fit."""
        size = 0
        for number, request in enumerate(queue[: self._api.most_rows]):
            system, user = (message["content"] for message in request.chat.messages)
            line = json.dumps(self._api.row(f"{token}-{number}", system, user, self._parameters(request.chat))).encode()
            quote = self._quote(request)
            size, room = size + len(line) + 1, room - quote.most
            if number and (size > self._api.most_bytes or room < 0):
                return
            yield line, _StoredRow(request.keys, request.note, quote.most)

    def _parameters(self, chat: Chat) -> dict[str, Any]:
        """Rows carry no marks for the prompt cache: they run in any order, so a write might never be read."""
        common = self._dialect.parameters(chat)
        if (key := json.dumps(common)) not in self._native:
            self._native[key] = native_parameters(self._api.model, self._api.provider, json.loads(key))
        return self._native[key]

    def _quote(self, request: ModelRequest) -> Quote:
        return self._caller.quote(request.chat, self.price)

    def _record(self, stored: _StoredBatch) -> BatchRecord:
        return self._owner, json.dumps(stored.model_dump(), default=str)

    def _save(self, batch: _BookedBatch) -> None:
        self._caller.gate().ledger.save_batch(batch.reservation.call, self._record(batch.stored))

    def _close(self, batch: _BookedBatch, basis: Basis, cost: Decimal, usage: Usage | None = None) -> None:
        batch.stored.rows = []
        self._caller.gate().settle_batch(batch.reservation, batch.run, basis, cost, usage, self._record(batch.stored))


def _waiting(ids: Sequence[str]) -> str:
    where = f"batch {some_of(ids)}" if ids else "a batch that the provider has not confirmed yet"
    return f"Verdicts are waiting in {where}."


def batch_price(caller: Caller) -> Price | None:
    """None where we can't send a batch."""
    return caller.price.batch if provider_of(caller.settings.model) in BATCH_APIS else None
