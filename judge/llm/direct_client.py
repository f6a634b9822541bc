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

OPENAI = "https://api.openai.com/v1"


class Http:
    """Requests to one provider, never retried. Every failure is a `ProviderFault`."""

    def __init__(self, url: str, headers: dict[str, str]) -> None:
        # A user and password in the URL take the key's place.
        has_login = "@" in url.partition("//")[2].partition("/")[0]
        self._url = url
        self._headers = {name: value for name, value in headers.items() if not (has_login and name == "Authorization")}
        self._session: aiohttp.ClientSession | None = None

    def open(self) -> "aiohttp.ClientSession":
        if self._session is None:
            from urllib.request import getproxies

            import aiohttp

            # The caller bounds both concurrency and time. Looking for a proxy costs a thread hop for each request.
            connector, timeout = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout()
            self._session = aiohttp.ClientSession(connector=connector, timeout=timeout, trust_env=bool(getproxies()))
        return self._session

    async def text(self, method: str, path: str, limit: int = MAX_REPLY_BYTES, **content: Any) -> str:
        import aiohttp

        body = bytearray()
        try:
            async with self.open().request(
                method, self._url + path, headers=self._headers, allow_redirects=False, **content
            ) as response:
                async for chunk in response.content.iter_any():
                    body += chunk
                    if len(body) > limit:
                        raise ResponseTooLarge(limit)
        except (aiohttp.ClientConnectorError, aiohttp.InvalidURL, aiohttp.NonHttpUrlClientError) as error:
            raise ProviderFault(Kind.UNREACHABLE, str(error)) from error
        except (aiohttp.ClientError, OSError) as error:
            raise ProviderFault(Kind.LOST, f"the connection broke: {error}") from error
        if response.status >= 300:
            raise fault_from_response(response.status, body.decode(errors="replace"), response.headers)
        return body.decode(errors="replace")

    async def close(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None


class DirectClient:
    def __init__(self, settings: ModelSettings) -> None:
        base = settings.api_base
        if base is None and provider_of(settings.model) == "openai":
            base = endpoint_from_environment(settings) or OPENAI
        if base is None:
            raise InputError(f'"client: direct" needs an api_base for {settings.model}: a chat-completions endpoint.')
        self._model = settings.model.partition("/")[2] or settings.model
        headers = {"Authorization": f"Bearer {key}"} if (key := find_key(settings)) else {}
        self._http = Http(base.rstrip("/").removesuffix("/chat/completions"), headers)

    async def ready(self) -> None:
        self._http.open()

    async def send(self, messages: list[dict[str, Any]], parameters: dict[str, Any]) -> Completion:
        body = {"model": self._model, "messages": messages, **parameters}
        text = await self._http.text("POST", "/chat/completions", json=body)
        try:
            return read_completion(json.loads(text), parameters)
        except (ValueError, RecursionError) as error:
            raise ProviderFault(Kind.LOST, f"the response is not JSON: {text}") from error

    async def close(self) -> None:
        await self._http.close()
