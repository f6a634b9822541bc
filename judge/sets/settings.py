"""Reads set.yaml: expands `${NAME}`, and keeps credentials out of what is stored."""

import os
import re
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from pydantic import ValidationError

from judge.core import secrets
from judge.core.errors import Place, Problem
from judge.core.golden_set import SetSettings
from judge.core.model import plain_data
from judge.core.secrets import is_secret_name
from judge.formats.located import KeyPath, place_of
from judge.formats.validation import name_of, salvage, validate, without

_CREDENTIAL_WORD = re.compile(
    r"auth(?!or$|ority)|token|secret|passw|signature|credential|cookie|session|jwt|key$|^sig$|^code$", re.IGNORECASE
)
_SCHEME = re.compile(r"\s*(?:Bearer|Basic|Token|Api-?Key)\s+(\S+)\s*", re.IGNORECASE)
_BEARER = re.compile(r"\bauthorization:\s*\w+\s+([^\s'\"]+)", re.IGNORECASE)
_URL_USER = re.compile(r"://([^/?#\s:@]*)(?::([^/?#\s]*))?@")
_PARAMETER = re.compile(r"[?&]([\w.-]+)=([^&#\s]+)")
_OPTION = re.compile(r"(?:^|\s)--?([\w-]+)[= ]([^\s-]\S*)")

_SECTIONS = ("agent", "judge", "customer")
_REFERENCE = re.compile(r"\$(\$?)\{([A-Za-z_][A-Za-z0-9_]*)\}")
Path = tuple[str | int, ...]
_STAND_IN = {"agent": {"http": "http://localhost"}}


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


def texts(value: Any, path: Path = ()) -> Iterator[tuple[Path, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts(item, _child(value, key, path))


def map_texts(value: Any, change: Callable[[Path, str], str], path: Path = ()) -> Any:
    """A copy with every text changed, which keeps the original's lines."""
    if isinstance(value, str):
        changed = change(path, value)
        return value if changed == value else changed
    if isinstance(value, dict | list):
        value = copy(value)
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            value[key] = map_texts(value[key], change, _child(value, key, path))
    return value


def _child(parent: Any, key: str | int, path: Path) -> Path:
    """A command's word goes by the name of the option before it, so that `--token` marks a credential."""
    before = parent[key - 1] if isinstance(key, int) and key and "command" in path else None
    is_option = isinstance(before, str) and re.fullmatch(r"--?[\w-]+", before)
    return (*path, key, str(before)) if is_option else (*path, key)


def has_reference(text: str) -> bool:
    return _REFERENCE.search(text) is not None


def missing_variables(path: Path, text: str) -> list[str]:
    # CI hands over a secret that was never defined as an empty variable.
    names = [match[2] for match in _REFERENCE.finditer(text) if not match[1]]
    return [
        name
        for name in dict.fromkeys(names)
        if name not in os.environ or (not os.environ[name].strip() and _must_be_filled(path, text, name))
    ]


def expand(path: Path, text: str) -> str:
    """The text with its variables filled in. Missing ones stay as written, and credentials are remembered."""
    missing = missing_variables(path, text)

    def fill(match: re.Match[str]) -> str:
        escaped, name = match.groups()
        if escaped or name in missing:
            return match[0].removeprefix(escaped)
        if _is_credential(path, text, name):
            _remember(os.environ[name])
        return os.environ[name].strip("\r\n")

    expanded = _REFERENCE.sub(fill, text)
    for credential in credentials_in(path, expanded):
        if not has_reference(credential):
            _remember(credential)
    return expanded


def _remember(value: str) -> None:
    for secret in (value, *credentials_in(("headers", "authorization"), value)):
        secrets.remember(secret)


def _must_be_filled(path: Path, text: str, name: str) -> bool:
    return (len(path) == 2 and text == f"${{{name}}}") or _is_credential(path, text, name)


def _is_credential(path: Path, text: str, name: str) -> bool:
    in_credential = any(f"${{{name}}}" in credential for credential in credentials_in(path, text))
    return in_credential or "headers" in path or secrets.is_secret_name(name)


@dataclass(frozen=True, slots=True)
class ParsedSettings:
    settings: SetSettings
    """After a problem, what could be saved of them: enough to go on checking the rest of the set."""
    data: dict[str, Any]
    place: Place
    unset: dict[str, tuple[Problem, ...]] = field(default_factory=dict)
    is_valid: bool = True

    def place_of(self, path: KeyPath) -> Place:
        return place_of(self.data, path, self.place)

    def lost(self, key: str) -> bool:
        """Whether a problem leaves it unknown what this key says."""
        if self.is_valid or not self.data:
            return not self.is_valid
        written, kept = self.data.get(key), getattr(self.settings, key)
        if isinstance(written, dict) and isinstance(kept, dict):
            return written.keys() != kept.keys()
        return written is not None and key not in self.settings.model_fields_set

    def written(self) -> dict[str, Any]:
        """The settings as JSON that is safe to store."""
        stored = self.settings.to_json()
        for section in _SECTIONS:
            for key, value in (self.data.get(section) or {}).items():
                if any(has_reference(text) for _, text in texts(value)):
                    stored.setdefault(section, {})[key] = plain_data(value)
            if section in stored:
                stored[section] = map_texts(stored[section], _without_credentials, (section,))
        return dict(secrets.redact_data(stored))


def parse_settings(data: Any, place: Place, problems: list[Problem]) -> ParsedSettings:
    """Expand and validate the content of set.yaml, or the `written` settings that a run has stored."""
    if not isinstance(data, dict):
        message = 'the set needs an "agent" section, such as "agent: {python: agent.py:answer}".'
        problems.append(Problem(message, place_of(data, (), Place(place.file, 1))))
        return unreadable_settings(place)
    unset = {section: found for section in _SECTIONS if (found := _unset_problems(data, section, place))}
    expanded = map_texts(data, lambda path, text: expand(path, text) if path[0] in _SECTIONS else text)
    if unset:
        expanded = _without_unusable(expanded)
    if settings := validate(SetSettings, expanded, place, problems):
        return ParsedSettings(settings, data, place, unset)
    settings = salvage(SetSettings, expanded, _STAND_IN) or SetSettings.model_validate(_STAND_IN)
    return ParsedSettings(settings, data, place, unset, is_valid=False)


def unreadable_settings(place: Place) -> ParsedSettings:
    return ParsedSettings(SetSettings.model_validate(_STAND_IN), {}, place, is_valid=False)


def _unset_problems(data: dict[str, Any], section: str, place: Place) -> tuple[Problem, ...]:
    return tuple(
        Problem(
            f"{name_of(path)} needs the environment variable {name}, which is not set or is empty. Set it.",
            place_of(data, path, place),
        )
        for path, text in texts(data.get(section), (section,))
        for name in missing_variables(path, text)
    )


def _without_unusable(data: dict[str, Any]) -> dict[str, Any]:
    """`timeout: ${T}` is no number while T is unset, which matters only to a run that uses the section."""
    try:
        SetSettings.model_validate(data)
    except ValidationError as error:
        for detail in error.errors():
            path, value = detail["loc"], detail["input"]
            is_waiting = isinstance(value, str) and has_reference(value) and detail["type"] != "extra_forbidden"
            if is_waiting and len(path) > 1 and path[0] in _SECTIONS:
                data = without(data, path[:2])
    return data


def _without_credentials(path: KeyPath, text: str) -> str:
    """Also those too short to be hidden everywhere."""
    for credential in credentials_in(path, text):
        if not has_reference(credential):
            text = re.sub(rf"(?<!\w){re.escape(credential)}(?!\w)", secrets.REDACTED, text)
    return text
