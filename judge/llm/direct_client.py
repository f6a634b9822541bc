"""A small client for chat-completions endpoints. It costs far less CPU a call than litellm."""

import json
from typing import TYPE_CHECKING, Any

from judge.core.errors import InputError
from judge.core.limits import MAX_REPLY_BYTES
from judge.core.model_settings import ModelSettings
from judge.llm.catalog import endpoint_from_environment, find_key, provider_of
from judge.llm.chat import Completion, read_completion
from judge.llm.faults import Kind, ProviderFault, ResponseTooLarge, fault_from_response

if TYPE_CHECKING:
    import aiohttp

_OPENAI = "https://api.openai.com/v1"


class DirectClient:
    _session: "aiohttp.ClientSession"

    def __init__(self, settings: ModelSettings) -> None:
        base = settings.api_base
        if base is None and provider_of(settings.model) == "openai":
            base = endpoint_from_environment(settings) or _OPENAI
        if base is None:
            raise InputError(f'"client: direct" needs an api_base for {settings.model}: a chat-completions endpoint.')
        self._url = base.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._model = settings.model.partition("/")[2] or settings.model
        key = find_key(settings)
        # A user and password in the URL take the key's place.
        has_login = "@" in self._url.partition("//")[2].partition("/")[0]
        self._headers = {"Authorization": f"Bearer {key}"} if key and not has_login else {}
        self._is_open = False

    async def ready(self) -> None:
        if self._is_open:
            return
        from urllib.request import getproxies

        import aiohttp

        # The caller bounds both concurrency and time. Looking for a proxy costs a thread hop for each request.
        connector, timeout = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout()
        self._session = aiohttp.ClientSession(connector=connector, timeout=timeout, trust_env=bool(getproxies()))
        self._is_open = True

    async def send(self, messages: list[dict[str, Any]], parameters: dict[str, Any]) -> Completion:
        import aiohttp

        body = {"model": self._model, "messages": messages, **parameters}
        try:
            async with self._session.post(
                self._url, json=body, headers=self._headers, allow_redirects=False
            ) as response:
                text = await _read(response)
        except (aiohttp.ClientConnectorError, aiohttp.InvalidURL, aiohttp.NonHttpUrlClientError) as error:
            raise ProviderFault(Kind.UNREACHABLE, str(error)) from error
        except (aiohttp.ClientError, OSError) as error:
            raise ProviderFault(Kind.LOST, f"the connection broke: {error}") from error
        if response.status >= 300:
            raise fault_from_response(response.status, text, response.headers)
        try:
            return read_completion(json.loads(text), parameters)
        except (ValueError, RecursionError) as error:
            raise ProviderFault(Kind.LOST, f"the response is not JSON: {text}") from error

    async def close(self) -> None:
        if self._is_open:
            await self._session.close()


async def _read(response: "aiohttp.ClientResponse") -> str:
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > MAX_REPLY_BYTES:
            raise ResponseTooLarge
    return body.decode(errors="replace")
