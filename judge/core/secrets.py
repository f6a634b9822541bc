"""Keeps keys and tokens out of whatever is stored or shown, even when a server echoes them."""

import json
import os
import re
from base64 import b64encode
from typing import Any
from urllib.parse import quote

REDACTED = "[redacted secret]"

# Shorter values are placeholders such as "EMPTY", and hiding them would mangle ordinary replies.
_SHORTEST = 8
_SECRET_NAME = re.compile(r"(^|[_-])(API[_-]?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|AUTH(ORIZATION)?|COOKIE)$", re.I)
_ANY_KEY = re.compile(r"(?<!API|ESS|RET|ATE)_KEY$", re.I)
"""A KEY that is not an API, ACCESS, SECRET or PRIVATE one."""
_spellings: list[str] = []


def is_secret_name(name: str) -> bool:
    """Whether a variable, header or setting of this name holds a credential."""
    return _SECRET_NAME.search(name) is not None


def remember(secret: str) -> None:
    """Hide this value from now on, also as JSON, a URL or Base64 would spell it."""
    secret = secret.strip()
    if len(secret) < _SHORTEST or secret in _spellings:
        return
    raw = secret.encode(errors="replace")
    spellings = {secret, json.dumps(secret)[1:-1], quote(raw, safe=""), b64encode(raw).decode()}
    _spellings[:] = sorted({*_spellings, *spellings}, key=len, reverse=True)


def remember_environment() -> None:
    for name, value in os.environ.items():
        if is_secret_name(name) and not _is_ordinary(name, value):
            remember(value)


def _is_ordinary(name: str, value: str) -> bool:
    """CI is full of DB_PASSWORD=password and CACHE_KEY=returns-policy, and those words must survive in replies."""
    if len(value) < 20 and (value.isalpha() or value.isdigit()):
        return True
    return _ANY_KEY.search(name) is not None and not any(map(str.isdigit, value))


def redact(text: str) -> str:
    for spelling in _spellings:
        if spelling in text:
            text = text.replace(spelling, REDACTED)
    return text


def holds_secret(data: bytes) -> bool:
    """Whether UTF-8 text has anything that `redact` would hide."""
    return bool(_spellings) and redact(text := data.decode()) is not text


def redact_data(value: Any) -> Any:
    """Redact every string in a JSON value."""
    if not _spellings:
        return value
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        return {redact_data(key): redact_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redact_data(item) for item in value]
    return value
