"""Expands `${NAME}` in the sections of set.yaml that say how to reach a service."""

import os
import re
from collections.abc import Callable, Iterator
from copy import copy
from typing import Any

from judge.core import secrets
from judge.sets.credentials import credentials_in

SECTIONS = ("agent", "judge", "customer")

_REFERENCE = re.compile(r"\$(\$?)\{([A-Za-z_][A-Za-z0-9_]*)\}")

Path = tuple[str | int, ...]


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
