"""The agent, the model clients and the embedded judge, each standing in for its twin on the workers."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from judge.agents.base import Agent, Progress
from judge.agents.build import build_agent
from judge.core.case import Case
from judge.core.conversation import Conversation
from judge.core.display import counted
from judge.core.errors import IncompleteError, InputError
from judge.core.golden_set import GoldenSet
from judge.core.model_settings import ModelSettings
from judge.core.secrets import REDACTED
from judge.core.subject import Subject, Verdict
from judge.core.version import VERSION
from judge.llm.catalog import Price
from judge.llm.chat import Completion, ModelSource, Purpose
from judge.llm.faults import Kind, ProviderFault
from judge.llm.models import require_key
from judge.runs.cluster.station import Shipment, pack
from judge.runs.cluster.workers import LOCAL, Preparation, WorkerLost, Workers

_START_AGENT: Preparation = ("agent", "start_agent", ())
_EMBEDDED_ATTEMPTS = 3


class Cluster:
    """Use as `async with`. Until then nothing is connected."""

    def __init__(self, address: str, golden_set: GoldenSet) -> None:
        self.workers = Workers(address)
        self._set = golden_set
        self._setups: list[Preparation] = []
        self._runs_agent = False

    async def __aenter__(self) -> Self:
        folder = self._set.folder.resolve()
        is_local = self.workers.address == LOCAL
        archive = pack(folder) if self._runs_agent and not is_local else None
        try:
            await self.workers.connect(Shipment(VERSION, self._set.written, str(folder) if is_local else None, archive))
            await self.workers.prepare_all(*self._setups)
        except BaseException:
            await self.workers.disconnect()
            raise
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.workers.disconnect()

    async def finish(self) -> list[str]:
        """Lets the workers go, and gives what is worth a warning."""
        warnings = await self.workers.release()
        warnings += [f"{problem} It was left out." for problem in self.workers.unfit.values()]
        lost = self.workers.lost
        return warnings + ([f"The cluster lost {counted(lost, 'worker')} during the run."] if lost else [])

    def agent(self, cases: Sequence[Case], models: ModelSource) -> Agent:
        """A conversation that involves a paid model stays here, with the budget. Its model calls still go out."""
        settings = self._set.settings.agent
        if settings.replay or settings.llm:
            return build_agent(self._set, cases, models)
        self._require_no_literal_secret("agent")
        self._runs_agent = True
        simulated = [case for case in cases if case.customer]
        return _RemoteAgent(self.workers, build_agent(self._set, simulated, models) if simulated else None)

    def client(self, settings: ModelSettings, purpose: Purpose, price: Price) -> "_RemoteClient":
        self._require_no_literal_secret(purpose)
        if self.workers.address == LOCAL:
            # These workers will have our environment, so there is no need to start them to find out.
            require_key(settings, purpose, price)
        written = self._set.written.get(purpose) or {}
        sent = settings.model_dump(include=set(ModelSettings.model_fields))
        sent |= {key: written.get(key) for key in ("api_base", "api_key") if sent[key]}
        self._setups.append((purpose, "start_client", (purpose, sent, price)))
        return _RemoteClient(self.workers, self._setups[-1], settings.timeout)

    async def judge_embedded(self, tasks: Sequence[tuple[str, Subject]], model_dir: Path | None) -> list[Verdict]:
        # It is free and has no effect, so a lost batch is simply judged again.
        for _ in range(_EMBEDDED_ATTEMPTS):
            with suppress(WorkerLost):
                return list(await self.workers.call_any((), "judge", list(tasks), model_dir))
        raise IncompleteError("Workers keep dying under the embedded judge. Check their memory.")

    def _require_no_literal_secret(self, section: str) -> None:
        if REDACTED in str(self._set.written.get(section)):
            raise InputError(
                f'"{section}" in set.yaml holds a credential, and none is ever sent to a worker. '
                "Write ${NAME} in its place, and set that variable on the workers."
            )


class _RemoteAgent(Agent):
    def __init__(self, workers: Workers, with_customer: Agent | None) -> None:
        self._workers, self._with_customer = workers, with_customer

    async def start(self) -> None:
        await self._workers.prepare_all(_START_AGENT)
        if self._with_customer:
            await self._with_customer.start()

    async def close(self) -> None:
        if self._with_customer:
            await self._with_customer.close()

    def warnings(self) -> list[str]:
        return self._with_customer.warnings() if self._with_customer else []

    async def converse(self, case: Case, repeat: int, progress: Progress | None = None) -> Conversation:
        if case.customer and self._with_customer:
            return await self._with_customer.converse(case, repeat, progress)
        try:
            return Conversation.from_json(
                await self._workers.call_any((_START_AGENT,), "converse", case.to_json(), repeat)
            )
        except WorkerLost:
            reason = "A worker was lost in mid-conversation. The agent may have acted, so only --resume asks it again."
        except IncompleteError as error:
            reason = str(error)
        return Conversation(case.id, repeat, skipped=reason)


class _RemoteClient:
    def __init__(self, workers: Workers, setup: Preparation, timeout: float) -> None:
        self._workers, self._setup, self._timeout = workers, setup, timeout

    async def ready(self) -> None:
        """The workers were made ready when the cluster was entered."""

    async def send(self, messages: list[dict[str, Any]], parameters: dict[str, Any]) -> Completion:
        arguments = (self._setup[0], messages, parameters, self._timeout)
        try:
            completion: Completion = await self._workers.call_any((self._setup,), "send", *arguments)
        except WorkerLost as lost:
            raise ProviderFault(Kind.LOST, str(lost)) from lost
        except IncompleteError as error:
            raise ProviderFault(Kind.UNREACHABLE, str(error)) from error
        return completion

    async def close(self) -> None:
        """The workers close theirs when the cluster is left."""
