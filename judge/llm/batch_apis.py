"""The batch APIs of OpenAI, Anthropic and Gemini, each in its own wire format."""

import asyncio
import json
import os
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from datetime import datetime
from io import BytesIO
from typing import Any, ClassVar, NamedTuple
from urllib.parse import quote

from judge.core.model_settings import ModelSettings
from judge.llm.catalog import endpoint_from_environment, find_key
from judge.llm.direct_client import OPENAI, Http
from judge.llm.faults import Kind, ProviderFault

_MOST_RESULT_BYTES = 2**30
_CLOCK_SKEW_SECONDS = 900


class BatchResults(NamedTuple):
    """Of a batch that has ended."""

    rows: dict[str, dict[str, Any] | str]
    """By a row's id: its answer as a chat completion, or why it has none. The provider bills only answers."""
    answered: int | None
    """The provider's own count of answers, if it gives one."""
    ending: str
    """Why a row is absent."""


class BatchApi(ABC):
    """Use within `talking`."""

    provider: ClassVar[str]
    most_rows: ClassVar[int]
    most_bytes: ClassVar[int]
    """Of the rows, with room left for what goes around them."""
    _default_base: ClassVar[str]

    def __init__(self, settings: ModelSettings) -> None:
        self.model = settings.model.partition("/")[2] or settings.model
        self._deadline = settings.deadline
        base = settings.api_base or endpoint_from_environment(settings) or self._default_base
        self._http = self._connect(base.rstrip("/"), find_key(settings) or "unused")

    @asynccontextmanager
    async def talking(self) -> AsyncIterator[None]:
        """Whatever goes wrong inside is a `ProviderFault`."""
        try:
            async with asyncio.timeout(self._deadline):
                yield
        except TimeoutError as error:
            raise ProviderFault(Kind.LOST, f"timed out after {self._deadline:.3g} s. Raise deadline") from error
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise ProviderFault(Kind.LOST, f"the response is not in the batch API's format ({error!r})") from error
        finally:
            await self._http.close()

    @abstractmethod
    def _connect(self, base: str, key: str) -> Http: ...

    @abstractmethod
    def row(self, name: str, system: str, user: str, parameters: dict[str, Any]) -> dict[str, Any]:
        """`parameters` have the provider's own names."""

    @abstractmethod
    async def stage(self, rows: list[bytes], token: str) -> bytes:
        """The body for `create`. Nothing is billed yet."""

    @abstractmethod
    async def create(self, body: bytes) -> str: ...

    @abstractmethod
    async def candidates(self, token: str, count: int, since: float) -> list[tuple[str, bool]]:
        """The batches that may be the one sent with this token, and whether each surely is."""

    @abstractmethod
    async def results(self, batch: str) -> BatchResults | None:
        """None while it is under way."""

    @abstractmethod
    async def cancel(self, batch: str) -> None: ...

    async def _get(self, path: str, **query: str | int) -> Any:
        return json.loads(await self._http.text("GET", path, _MOST_RESULT_BYTES, params=query))

    async def _post(self, path: str, body: bytes = b"{}") -> Any:
        import aiohttp

        data = aiohttp.BytesIOPayload(BytesIO(body), content_type="application/json", disposition=None)
        return json.loads(await self._http.text("POST", path, data=data))

    async def _lines(self, path: str) -> list[Any]:
        text = await self._http.text("GET", path, _MOST_RESULT_BYTES)
        return [json.loads(line) for line in text.split("\n") if line.strip()]

    async def _listed(self, path: str, after: str) -> AsyncIterator[dict[str, Any]]:
        page = await self._get(path, limit=100)
        while True:
            for batch in page["data"]:
                yield batch
            if not page["has_more"]:
                return
            page = await self._get(path, **{"limit": 100, after: page["data"][-1]["id"]})


class _OpenAi(BatchApi):
    provider, most_rows, most_bytes, _default_base = "openai", 50_000, 199_000_000, OPENAI

    def _connect(self, base: str, key: str) -> Http:
        return Http(base.removesuffix("/chat/completions"), {"Authorization": f"Bearer {key}"})

    def row(self, name: str, system: str, user: str, parameters: dict[str, Any]) -> dict[str, Any]:
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        body = {"model": self.model, "messages": messages, **parameters}
        return {"custom_id": name, "method": "POST", "url": "/v1/chat/completions", "body": body}

    async def stage(self, rows: list[bytes], token: str) -> bytes:
        import aiohttp

        form = aiohttp.FormData({"purpose": "batch"})
        form.add_field("file", BytesIO(b"\n".join(rows) + b"\n"), filename=f"judge-{token}.jsonl")
        file = json.loads(await self._http.text("POST", "/files", data=form))["id"]
        order = {"input_file_id": file, "endpoint": "/v1/chat/completions", "completion_window": "24h"}
        return json.dumps(order | {"metadata": {"judge": token}}).encode()

    async def create(self, body: bytes) -> str:
        return str((await self._post("/batches", body))["id"])

    async def candidates(self, token: str, count: int, since: float) -> list[tuple[str, bool]]:
        async for batch in self._listed("/batches", "after"):
            if (batch.get("metadata") or {}).get("judge") == token:
                return [(batch["id"], True)]
        return []

    async def results(self, batch: str) -> BatchResults | None:
        found = await self._get(f"/batches/{quote(batch)}")
        if found["status"] not in ("completed", "failed", "expired", "cancelled"):
            return None
        rows: dict[str, dict[str, Any] | str] = {}
        for file in filter(None, (found.get("error_file_id"), found.get("output_file_id"))):
            for line in await self._lines(f"/files/{quote(file)}/content"):
                response = line.get("response") or {}
                is_answer = response.get("status_code") == 200
                problem = line.get("error") or (response.get("body") or {}).get("error")
                rows[line["custom_id"]] = response["body"] if is_answer else _described(problem)
        problems = (found.get("errors") or {}).get("data") or ()
        answered = 0 if found["status"] == "failed" else (found.get("request_counts") or {}).get("completed")
        return BatchResults(rows, answered, _described(problems[0]) if problems else f"the batch is {found['status']}")

    async def cancel(self, batch: str) -> None:
        await self._post(f"/batches/{quote(batch)}/cancel")


class _Anthropic(BatchApi):
    provider, most_rows, most_bytes, _default_base = "anthropic", 100_000, 255_000_000, "https://api.anthropic.com"
    _ENDINGS: ClassVar = {
        "max_tokens": "length",
        "model_context_window_exceeded": "length",
        "refusal": "content_filter",
    }

    def _connect(self, base: str, key: str) -> Http:
        is_token = key == os.environ.get("ANTHROPIC_AUTH_TOKEN", "").strip()
        headers = {"Authorization": f"Bearer {key}"} if is_token else {"x-api-key": key}
        root = base.removesuffix("/messages").removesuffix("/v1")
        return Http(f"{root}/v1/messages/batches", headers | {"anthropic-version": "2023-06-01"})

    def row(self, name: str, system: str, user: str, parameters: dict[str, Any]) -> dict[str, Any]:
        body = {"model": self.model, "system": system, "messages": [{"role": "user", "content": user}], **parameters}
        if "output_format" in body:
            body["output_config"] = body.get("output_config", {}) | {"format": body.pop("output_format")}
        return {"custom_id": name, "params": body}

    async def stage(self, rows: list[bytes], token: str) -> bytes:
        return b'{"requests":[%s]}' % b",".join(rows)

    async def create(self, body: bytes) -> str:
        return str((await self._post("", body))["id"])

    async def candidates(self, token: str, count: int, since: float) -> list[tuple[str, bool]]:
        """A batch here has no name of ours. Only its rows do, and they show once it has ended."""
        return [
            (batch["id"], False)
            async for batch in self._listed("", "after_id")
            if datetime.fromisoformat(batch["created_at"]).timestamp() > since - _CLOCK_SKEW_SECONDS
            if sum(batch["request_counts"].values()) == count
        ]

    async def results(self, batch: str) -> BatchResults | None:
        found = await self._get(f"/{quote(batch)}")
        if found["processing_status"] != "ended":
            return None
        # Not its results_url: the key goes to no other address than the user's.
        rows = {line["custom_id"]: self._read(line["result"]) for line in await self._lines(f"/{quote(batch)}/results")}
        return BatchResults(rows, found["request_counts"]["succeeded"], "the batch has ended")

    async def cancel(self, batch: str) -> None:
        await self._post(f"/{quote(batch)}/cancel")

    def _read(self, result: dict[str, Any]) -> dict[str, Any] | str:
        if result["type"] != "succeeded":
            return _described((result.get("error") or {}).get("error") or f"it was {result['type']}")
        message, usage = result["message"], result["message"].get("usage") or {}
        # A model with no structured output gives its answer as a tool's input.
        texts = (b.get("text", "") if b["type"] != "tool_use" else json.dumps(b["input"]) for b in message["content"])
        inputs = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        counts = {"prompt_tokens": sum(usage.get(name) or 0 for name in inputs)}
        counts["completion_tokens"] = usage.get("output_tokens") or 0
        return _completion(texts, self._ENDINGS.get(message["stop_reason"], "stop"), usage | counts)


class _Gemini(BatchApi):
    provider, most_rows, most_bytes = "gemini", 50_000, 19_000_000
    _default_base = "https://generativelanguage.googleapis.com/v1beta"
    _ENDINGS: ClassVar = {"STOP": "stop", "MAX_TOKENS": "length"}

    def _connect(self, base: str, key: str) -> Http:
        return Http(base, {"x-goog-api-key": key})

    def row(self, name: str, system: str, user: str, parameters: dict[str, Any]) -> dict[str, Any]:
        request = {
            "systemInstruction": {"parts": [{"text": system}]},
            "contents": [{"role": "user", "parts": [{"text": user}]}],
            "generationConfig": parameters,
        }
        return {"request": request, "metadata": {"key": name}}

    async def stage(self, rows: list[bytes], token: str) -> bytes:
        inputs = b'{"requests":{"requests":[%s]}}' % b",".join(rows)
        return b'{"batch":{"displayName":"judge-%s","inputConfig":%s}}' % (token.encode(), inputs)

    async def create(self, body: bytes) -> str:
        return str((await self._post(f"/models/{quote(self.model)}:batchGenerateContent", body))["name"])

    async def candidates(self, token: str, count: int, since: float) -> list[tuple[str, bool]]:
        page = await self._get("/batches", pageSize=100)
        while True:
            for batch in page.get("operations", ()):
                if batch["metadata"].get("displayName") == f"judge-{token}":
                    return [(batch["name"], True)]
            if not page.get("nextPageToken"):
                return []
            page = await self._get("/batches", pageSize=100, pageToken=page["nextPageToken"])

    async def results(self, batch: str) -> BatchResults | None:
        found = await self._get(f"/{quote(batch)}")
        state = found["metadata"]["state"].rpartition("_")[2].lower()
        if state not in ("succeeded", "failed", "cancelled", "expired"):
            return None
        output = found["metadata"].get("output") or found.get("response") or {}
        lines = (
            output["inlinedResponses"]["inlinedResponses"]
            if state == "succeeded" or "inlinedResponses" in output
            else ()
        )
        rows = {line["metadata"]["key"]: self._read(line) for line in lines}
        # Its JSON leaves a count of 0 out, and writes the others as text.
        counts = found["metadata"].get("batchStats")
        answered = int(counts.get("successfulRequestCount", 0)) if counts else None
        return BatchResults(rows, answered, _described(found.get("error") or f"the batch is {state}"))

    async def cancel(self, batch: str) -> None:
        await self._post(f"/{quote(batch)}:cancel")

    def _read(self, line: dict[str, Any]) -> dict[str, Any] | str:
        if "response" not in line:
            return _described(line.get("error"))
        candidate, usage = (line["response"].get("candidates") or [{}])[0], line["response"].get("usageMetadata", {})
        texts = (
            part.get("text", "") for part in candidate.get("content", {}).get("parts", ()) if not part.get("thought")
        )
        counts = {
            "prompt_tokens": usage.get("promptTokenCount"),
            "completion_tokens": usage.get("candidatesTokenCount", 0) + usage.get("thoughtsTokenCount", 0),
            "cache_read_input_tokens": usage.get("cachedContentTokenCount"),
            "completion_tokens_details": {"reasoning_tokens": usage.get("thoughtsTokenCount")},
        }
        return _completion(texts, self._ENDINGS.get(candidate.get("finishReason"), "content_filter"), counts)


BATCH_APIS: dict[str, type[BatchApi]] = {"openai": _OpenAi, "anthropic": _Anthropic, "gemini": _Gemini}


def _completion(texts: Iterator[str], finish_reason: str, usage: dict[str, Any]) -> dict[str, Any]:
    return {"choices": [{"message": {"content": "".join(texts)}, "finish_reason": finish_reason}], "usage": usage}


def _described(error: Any) -> str:
    return str(error.get("message") or error) if isinstance(error, dict) else str(error or "it failed")
