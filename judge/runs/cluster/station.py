"""The worker's side: what it is sent of a set, and a station for each run with its agent and models."""

import asyncio
import io
import tempfile
import threading
import zipfile
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from judge.agents.base import Agent
from judge.agents.build import build_agent
from judge.core import secrets
from judge.core.case import Case
from judge.core.errors import InputError, JudgeError, Place, Problem
from judge.core.golden_set import GoldenSet
from judge.core.model_settings import ModelSettings
from judge.core.subject import Subject, Verdict
from judge.core.version import VERSION
from judge.formats.files import display_path, files_under
from judge.judges.embedded import EmbeddedJudge
from judge.llm.catalog import Price, key_variables, lacks_key
from judge.llm.chat import ChatModel, Client, Completion, Purpose
from judge.llm.faults import Kind, ProviderFault
from judge.llm.models import local_client
from judge.llm.threads import in_background
from judge.sets.golden_set import SET_FILES
from judge.sets.settings import expand, has_reference, parse_settings

_MOST_BYTES = 200 * 2**20
# The agent must not see the cases, and set.yaml may hold a credential.
_KEPT_BACK = frozenset({"cases", "verdicts", "labels", "calibrations"})
MISDELIVERED = "misdelivered"
_stations: dict[str, "Station"] = {}
_loop_lock = threading.Lock()


@dataclass(frozen=True, slots=True)
class Shipment:
    version: str
    settings: dict[str, Any]
    """As written, so that each worker fills `${NAME}` in from its own environment."""
    folder: str | None = None
    """For workers on this machine."""
    archive: bytes | None = None


class _CoordinatorOnly:
    def open(self, settings: ModelSettings, purpose: Purpose) -> ChatModel:
        raise InputError("Only the coordinator may open a model, as it alone keeps the budget.")


class Station:
    def __init__(self, shipment: Shipment) -> None:
        if shipment.version != VERSION:
            raise InputError(f"it has judge {VERSION}, and this machine {shipment.version}. Install the same.")
        secrets.remember_environment()
        self._shipment = shipment
        self._cleanup = AsyncExitStack()
        self._agent: Agent | None = None
        self._clients: dict[str, Client] = {}
        self._embedded: EmbeddedJudge | None = None
        self._one_batch = asyncio.Lock()

    async def close(self) -> list[str]:
        await self._cleanup.aclose()
        return self._agent.warnings() if self._agent else []

    async def start_agent(self) -> None:
        self._agent = build_agent(self._golden_set(), (), _CoordinatorOnly())
        self._cleanup.push_async_callback(self._agent.close)
        await self._agent.start()

    async def converse(self, case: dict[str, Any], repeat: int) -> dict[str, Any]:
        assert self._agent is not None, "start_agent comes first"
        return (await self._agent.converse(Case.model_validate(case), repeat)).to_json()

    async def start_client(self, name: str, settings: dict[str, Any], price: Price) -> None:
        own = {key: expand(("judge", key), settings[key]) for key in ("api_base", "api_key") if settings.get(key)}
        model = ModelSettings.model_validate(settings | own)
        unset = [text for text in own.values() if has_reference(text)]
        if unset or (lacks_key(model) and not price.is_free):
            raise InputError(f"{model.model} needs {next(iter(unset), key_variables(model.model)[0])} to be set there.")
        client = self._clients[name] = local_client(model)
        self._cleanup.push_async_callback(client.close)
        await client.ready()

    async def send(
        self, name: str, messages: list[dict[str, Any]], parameters: dict[str, Any], seconds: float
    ) -> Completion:
        try:
            async with asyncio.timeout(seconds):
                return await self._clients[name].send(messages, parameters)
        except TimeoutError as error:
            raise ProviderFault(Kind.LOST, f"timed out after {seconds:.3g} s") from error

    async def judge(self, tasks: list[tuple[str, Subject]], model_dir: Path | None) -> list[Verdict]:
        embedded = self._embedded = self._embedded or EmbeddedJudge(model_dir)
        async with self._one_batch:
            return await in_background(lambda: embedded.judge(tasks))

    def _golden_set(self) -> GoldenSet:
        shipment, problems = self._shipment, list[Problem]()
        folder = Path(shipment.folder or self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="judge-")))
        if shipment.archive:
            unpack(shipment.archive, folder)
        parsed = parse_settings(shipment.settings, Place("set.yaml"), problems)
        if problems:
            raise InputError(problems)
        return GoldenSet(folder, parsed.settings, shipment.settings, (), {}, None, "", parsed.unset)


def pack(folder: Path) -> bytes:
    files = [path for path in files_under(folder, []) if _is_shipped(path.relative_to(folder))]
    if sum(path.stat().st_size for path in files) > _MOST_BYTES:
        problem = f"is over {_MOST_BYTES // 2**20} MB, too much to send to each worker. Install the large files there."
        raise InputError(problem, Place(display_path(folder)))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in files:
            archive.write(path, path.relative_to(folder).as_posix())
    return buffer.getvalue()


def unpack(content: bytes, folder: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for member in archive.infolist():
            # A `command` agent may be a script, and extracting forgets that it could be run.
            Path(archive.extract(member, folder)).chmod(member.external_attr >> 16 & 0o777 | 0o600)


def perform(worker_id: str, session: str, method: str, arguments: tuple[Any, ...]) -> tuple[str, Any]:
    """The one Dask task. It runs only in the very process that it was meant for, so Dask can never repeat it."""
    from distributed import get_worker, secede

    if get_worker().id != worker_id:
        return MISDELIVERED, None
    # It only waits from here on, and must not hold one of the worker's few threads.
    secede()
    with _loop_lock:
        loop = _event_loop()
    return asyncio.run_coroutine_threadsafe(_dispatch(session, method, arguments), loop).result()


def _is_shipped(path: Path) -> bool:
    top = path.parts[0]
    return top not in SET_FILES and (top.endswith(".py") or top.partition(".")[0] not in _KEPT_BACK)


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """Apart from the worker's own, whose heartbeat a slow import would stop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


async def _dispatch(session: str, method: str, arguments: tuple[Any, ...]) -> tuple[str, Any]:
    try:
        if method == "open":
            _stations[session] = Station(*arguments)
            return "done", None
        station = _stations.pop(session) if method == "close" else _stations[session]
        return "done", await getattr(station, method)(*arguments)
    except ProviderFault as fault:
        return "fault", (fault.kind, str(fault), fault.retry_after, fault.body, fault.status)
    except JudgeError as error:
        return "refused", (isinstance(error, InputError), secrets.redact(str(error)))
