"""A web service as the agent."""

import ipaddress
import json
import os
import random
import re
import urllib.request
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import aiohttp
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt
from yarl import URL

from judge.agents.base import AgentFault, Answer, Request, Send, TimedOut, TooLarge, Transport, parse_answer, timed
from judge.agents.streams import CutStream, StreamReader
from judge.agents.templates import Template, chat_messages, load_system_prompt, system_messages
from judge.core.agent_settings import HttpSettings
from judge.core.display import excerpt
from judge.core.errors import InputError
from judge.core.golden_set import GoldenSet
from judge.core.limits import MAX_REPLY_BYTES
from judge.core.secrets import redact
from judge.core.version import VERSION
from judge.llm.chat import ModelSource
from judge.llm.faults import fault_from_response

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_DEFAULT_HEADERS = {
    "Content-Type": "application/json",
    "Accept": "application/json, text/event-stream, text/plain",
    "User-Agent": f"judge/{VERSION}",
}
_ATTEMPTS = 4
_FIRST_WAIT_SECONDS = 0.25
_LONGEST_WAIT_SECONDS = 120
_REDIRECTS = 5
_SUSPECTS = {400: "body", 401: "headers", 403: "headers", 404: "http", 405: "http", 422: "body"}
_JSON_START = re.compile(r'\s*(\[\s*)?\{[\s"}]')
# Below servers' own limits. One that drops an idle connection as we reuse it looks as if it had taken the turn.
_KEEP_ALIVE_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class _HttpPost:
    url: str
    headers: dict[str, str]
    body: bytes


class _PostWriter:
    def __init__(self, settings: HttpSettings, folder: Path) -> None:
        self._settings = settings
        self._prompt = load_system_prompt(settings, folder)
        self._url = Template(_checked_url(settings), "agent.http", partial(quote, safe="", errors="replace"))
        self._headers = Template(_checked_headers(settings), "agent.headers")
        self._is_chat = settings.is_chat
        self._body = Template(settings.body or ({} if self._is_chat else "{{request}}"), "agent.body")
        if not (self._is_chat or self._body.sends_message or self._url.sends_message):
            raise InputError("agent.body never sends the customer's message. Put {{message}} where it belongs.")

    def body(self, request: Request) -> Any:
        if not self._is_chat:
            return self._body.fill(request)
        messages = system_messages(self._prompt, request["as_of"], request["context"])
        messages += request.get("transcript") or chat_messages(request)
        model = {"model": self._settings.model} if self._settings.model else {}
        return {**model, "messages": messages, **self._body.fill(request)}

    def write(self, request: Request) -> _HttpPost:
        headers = self._headers.fill_text(request)
        for name, value in headers.items():
            if _CONTROL.search(value):
                raise AgentFault(f"the header {name} can't be sent, as this case puts a line break in it")
        return _HttpPost(self._url.fill_text(request), headers, json.dumps(self.body(request)).encode())


class _NotTaken(AgentFault):
    """The agent can't have acted on the turn, so sending it again is safe."""

    def __init__(self, message: str, raw: str | None = None, wait: float = 0) -> None:
        super().__init__(message, raw=raw)
        self.wait = wait


class _Interrupted(AgentFault):
    """The turn failed in a way that may pass, but the agent may have acted on it."""


_MAY_HAVE_ACTED = (_Interrupted, CutStream, TimedOut)


class HttpTransport(Transport):
    def __init__(self, settings: HttpSettings, golden_set: GoldenSet, models: ModelSource) -> None:
        self._settings = settings
        self._writer = _PostWriter(settings, golden_set.folder)
        self._streams = StreamReader(settings)
        self._proxy = _proxy_for(URL(settings.http.strip()))
        self._connector: aiohttp.TCPConnector | None = None
        self._sent_again = 0

    def payload(self, request: Request) -> Any:
        return self._writer.body(request)

    @asynccontextmanager
    async def session(self) -> AsyncIterator[Send]:
        self._connector = self._connector or aiohttp.TCPConnector(limit=0, keepalive_timeout=_KEEP_ALIVE_SECONDS)
        # Each conversation has cookies of its own, as each customer would.
        async with aiohttp.ClientSession(
            connector=self._connector,
            connector_owner=False,
            cookie_jar=aiohttp.CookieJar(unsafe=True),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=min(10, self._settings.timeout * 0.9)),
        ) as client:
            yield partial(self._send, client)

    async def _send(self, client: aiohttp.ClientSession, request: Request) -> Answer:
        retrying = AsyncRetrying(
            retry=retry_if_exception(self._may_send_again),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=_wait,
            before_sleep=self._count_retry,
            reraise=True,
        )
        try:
            return await retrying(self._attempt, client, self._writer.write(request))
        except AgentFault as fault:
            attempts = retrying.statistics.get("attempt_number", 1)
            if attempts > 1:
                raise AgentFault(f"{fault} ({attempts} attempts)", fault.trace, raw=fault.raw) from None
            if isinstance(fault, _Interrupted):
                note = "It may have acted, so the turn was not sent again (agent.resend)"
                raise AgentFault(f"{fault}. {note}", fault.trace, raw=fault.raw) from None
            raise

    def _may_send_again(self, error: BaseException) -> bool:
        if isinstance(error, _NotTaken):
            return error.wait <= _LONGEST_WAIT_SECONDS
        return self._settings.resend and isinstance(error, _MAY_HAVE_ACTED)

    def _count_retry(self, state: RetryCallState) -> None:
        self._sent_again += isinstance(_failure(state), _MAY_HAVE_ACTED)

    async def _attempt(self, client: aiohttp.ClientSession, post: _HttpPost) -> Answer:
        async with timed(self._settings.timeout) as clock:
            try:
                async with await self._post(client, post) as response:
                    return await self._read(response, clock)
            except (aiohttp.ClientError, OSError) as error:
                raise _network_fault(error, URL(post.url)) from None

    async def _post(self, client: aiohttp.ClientSession, post: _HttpPost) -> aiohttp.ClientResponse:
        """Follows only redirects that repeat the POST at the same origin, so no other host sees the headers."""
        url = URL(post.url)
        for _ in range(_REDIRECTS):
            response = await client.post(
                url, data=post.body, headers=post.headers, proxy=self._proxy, allow_redirects=False
            )
            if not 300 <= response.status < 400 or "Location" not in response.headers:
                return response
            response.close()
            url = _redirect_target(url, response)
        raise AgentFault(f"the agent redirected the request {_REDIRECTS} times")

    async def _read(self, response: aiohttp.ClientResponse, clock: Callable[[], float]) -> Answer:
        if response.status >= 300:
            raise await _refusal(response)
        if response.content_type == "text/event-stream":
            events = await self._streams.read(response.content.iter_any(), clock)
            return Answer(None, clock(), events)
        text = await _body_text(response)
        latency_ms = clock()
        is_plain = response.content_type == "text/plain" and not _JSON_START.match(text)
        if is_plain or response.status == 204:
            return Answer(text, latency_ms)
        return Answer(parse_answer(text, f" (its Content-Type is {response.content_type})"), latency_ms)

    async def close(self) -> None:
        if self._connector:
            await self._connector.close()
            self._connector = None

    def warnings(self) -> list[str]:
        if not self._sent_again:
            return []
        times = "once" if self._sent_again == 1 else f"{self._sent_again} times"
        return [f"A turn was sent again {times} after the agent had failed on it (agent.resend)."]


def _checked_url(settings: HttpSettings) -> str:
    url = settings.http.strip()
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "{{" not in parts.netloc
    except ValueError:
        usable = False
    if not usable:
        raise InputError("agent.http must be a whole URL, such as http://localhost:8000/chat.")
    if parts.username and (settings.api_key or "authorization" in map(str.lower, settings.headers)):
        raise InputError("agent.http has a user name in it, beside an Authorization header or api_key. Keep one.")
    return url


def _checked_headers(settings: HttpSettings) -> dict[str, str]:
    bearer = {"Authorization": f"Bearer {settings.api_key.strip()}"} if settings.api_key else {}
    headers = {}
    for name, value in [*_DEFAULT_HEADERS.items(), *bearer.items(), *settings.headers.items()]:
        # A token read from a file often ends in a line break.
        value = value.strip()
        if not _HEADER_NAME.fullmatch(name) or _CONTROL.search(value):
            raise InputError(f'agent.headers: "{name}" needs a name with no space or colon, and a value on one line.')
        headers[name.lower()] = (name, value)
    return dict(headers.values())


def _failure(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _wait(state: RetryCallState) -> float:
    failure = _failure(state)
    backoff = _FIRST_WAIT_SECONDS * 2.0 ** (state.attempt_number - 1) * random.uniform(1, 1.5)
    return max(backoff, failure.wait if isinstance(failure, _NotTaken) else 0)


async def _body_text(response: aiohttp.ClientResponse) -> str:
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > MAX_REPLY_BYTES:
            raise TooLarge
    try:
        return body.decode(response.charset or "utf-8").removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        problem = f"the agent's answer is not valid {response.charset or 'UTF-8'}"
        raise AgentFault(problem, raw=body.decode(errors="replace")) from None


async def _refusal(response: aiohttp.ClientResponse) -> AgentFault:
    text = ""
    with suppress(AgentFault, aiohttp.ClientError):
        text = await _body_text(response)
    # A server in debug mode answers with its traceback, which belongs in the trace alone.
    detail = "" if response.content_type == "text/html" else excerpt(redact(text).partition("Traceback")[0], 200)
    message = f"the agent answered HTTP {response.status}{': ' if detail else ''}{detail}"
    if response.status in (429, 503):
        return _NotTaken(message, text, fault_from_response(response.status, text, response.headers).retry_after or 0)
    if response.status >= 500 or response.status == 408:
        return _Interrupted(message, raw=text)
    suspect = _SUSPECTS.get(response.status)
    return AgentFault(f"{message}. Check agent.{suspect}" if suspect else message, raw=text)


def _network_fault(error: Exception, url: URL) -> AgentFault:
    if isinstance(error, aiohttp.ClientSSLError):
        return AgentFault(f"no secure connection to {url.origin()}: {excerpt(str(error.os_error), 200)}")
    if isinstance(error, aiohttp.ClientConnectorError):
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or error.os_error
        through = " through the proxy" if isinstance(error, aiohttp.ClientProxyConnectionError) else ""
        return _NotTaken(f"no connection to the agent at {url.origin()}{through}: {cause}")
    if isinstance(error, aiohttp.ConnectionTimeoutError):
        return _NotTaken(f"no connection to the agent at {url.origin()}: the attempt timed out")
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return _NotTaken(f"no connection to the agent at {url.origin()}: the proxy answered HTTP {error.status}")
    return _Interrupted("the connection was cut before the agent's answer was whole", type(error).__name__)


def _redirect_target(url: URL, response: aiohttp.ClientResponse) -> URL:
    try:
        target = url.join(URL(response.headers["Location"]))
        same_origin = target.origin() == url.origin()
    except ValueError:
        raise AgentFault("the agent redirected the request to an address that is no URL") from None
    if response.status in (307, 308) and same_origin:
        return target
    shown = target.with_user(None).with_query(None)
    raise AgentFault(f"the agent redirected the request to {shown}. If that is the agent, put it in agent.http")


def _proxy_for(url: URL) -> str | None:
    """From HTTP_PROXY, HTTPS_PROXY and NO_PROXY. A proxy's own localhost is never the one meant."""
    host = url.host or ""
    with suppress(ValueError):
        if host == "localhost" or ipaddress.ip_address(host).is_loopback:
            return None
    proxy = urllib.request.getproxies().get(url.scheme)
    if not proxy or urllib.request.proxy_bypass(f"{host}:{url.port}"):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
