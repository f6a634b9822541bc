"""What is sent to an HTTP agent."""

import json
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from judge.agents.base import AgentFault
from judge.agents.prompts import load_system_prompt, system_messages
from judge.agents.templates import Template, chat_messages
from judge.agents.transport import Request
from judge.core.agent_settings import AgentSettings
from judge.core.errors import InputError
from judge.core.version import VERSION

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_DEFAULT_HEADERS = {
    "Content-Type": "application/json",
    "Accept": "application/json, text/event-stream, text/plain",
    "User-Agent": f"judge/{VERSION}",
}


@dataclass(frozen=True, slots=True)
class Post:
    url: str
    headers: dict[str, str]
    body: bytes


class PostWriter:
    def __init__(self, settings: AgentSettings, folder: Path) -> None:
        self._settings = settings
        self._prompt = load_system_prompt(settings, folder)
        self._url = Template(_checked_url(settings), "agent.http", partial(quote, safe="", errors="replace"))
        self._headers = Template(_checked_headers(settings), "agent.headers")
        self._is_chat = settings.protocol == "openai"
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

    def write(self, request: Request) -> Post:
        headers = self._headers.fill_text(request)
        for name, value in headers.items():
            if _CONTROL.search(value):
                raise AgentFault(f"the header {name} can't be sent, as this case puts a line break in it")
        return Post(self._url.fill_text(request), headers, json.dumps(self.body(request)).encode())


def _checked_url(settings: AgentSettings) -> str:
    url = (settings.http or "").strip()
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


def _checked_headers(settings: AgentSettings) -> dict[str, str]:
    bearer = {"Authorization": f"Bearer {settings.api_key.strip()}"} if settings.api_key else {}
    headers = {}
    for name, value in [*_DEFAULT_HEADERS.items(), *bearer.items(), *settings.headers.items()]:
        # A token read from a file often ends in a line break.
        value = value.strip()
        if not _HEADER_NAME.fullmatch(name) or _CONTROL.search(value):
            raise InputError(f'agent.headers: "{name}" needs a name with no space or colon, and a value on one line.')
        headers[name.lower()] = (name, value)
    return dict(headers.values())
