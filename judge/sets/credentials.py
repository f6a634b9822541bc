"""Finds the credentials in a setting, from where it stands and how it looks."""

import re
from urllib.parse import unquote

from judge.core.secrets import is_secret_name
from judge.formats.located import KeyPath

_CREDENTIAL_WORD = re.compile(
    r"auth(?!or$|ority)|token|secret|passw|signature|credential|cookie|session|jwt|key$|^sig$|^code$", re.IGNORECASE
)
_SCHEME = re.compile(r"\s*(?:Bearer|Basic|Token|Api-?Key)\s+(\S+)\s*", re.IGNORECASE)
_BEARER = re.compile(r"\bauthorization:\s*\w+\s+([^\s'\"]+)", re.IGNORECASE)
_URL_USER = re.compile(r"://([^/?#\s:@]*)(?::([^/?#\s]*))?@")
_PARAMETER = re.compile(r"[?&]([\w.-]+)=([^&#\s]+)")
_OPTION = re.compile(r"(?:^|\s)--?([\w-]+)[= ]([^\s-]\S*)")


def credentials_in(path: KeyPath, text: str) -> list[str]:
    """The parts of a text that must be neither stored nor shown."""
    name = str(path[-1]) if path else ""
    # A prompt's links are meant for customers, and a placeholder is filled from the request.
    is_public = name == "system_prompt" or ("{{" in text and "://" not in text)
    if is_public or (name.startswith("-") and text.startswith("--")):
        return []
    if "headers" in path and (scheme := _SCHEME.fullmatch(text)):
        return [scheme[1]]
    if "mapping" not in path and (is_secret_name(name) or ("headers" in path and _CREDENTIAL_WORD.search(name))):
        return [text] if text.strip() else []
    found = [password or user for user, password in _URL_USER.findall(text)]
    found += [value for key, value in _PARAMETER.findall(text) if _CREDENTIAL_WORD.search(key) and "{{" not in value]
    if "command" in path:
        found += _BEARER.findall(text)
        found += [value for option, value in _OPTION.findall(text) if is_secret_name(option)]
    return [spelling for part in found for spelling in dict.fromkeys((part, unquote(part))) if spelling]
