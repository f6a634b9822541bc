"""Fills `{{placeholders}}` in a body, a URL or a header from the request."""

import json
import re
from collections.abc import Callable
from typing import Any

from judge.agents.expressions import Expression
from judge.agents.transport import Request
from judge.core.errors import InputError, did_you_mean

NAMES = ("message", "history", "messages", "transcript", "context", "as_of", "conversation_id", "request")

_PLACEHOLDER = re.compile(r"\{\{(.+?)\}\}(?!\})", re.DOTALL)
_FIRST_NAME = re.compile(r"(\w+)\b(?!\s*\()")


class Template:
    """Values go into parsed JSON, once, so a customer's quotes and braces stay text."""

    def __init__(self, shape: Any, setting: str, escape: Callable[[str], str] = str) -> None:
        self._shape, self._setting, self._escape = shape, setting, escape
        self._expressions: dict[str, Expression] = {}
        _map_strings(shape, self._compile)

    def _compile(self, text: str) -> None:
        for source in _PLACEHOLDER.findall(text):
            first = _FIRST_NAME.match(source.strip())
            if first and first[1] not in NAMES:
                hint = did_you_mean(first[1], NAMES) or f" Use one of {', '.join(NAMES)}."
                raise InputError(f'{self._setting}: the placeholder "{first[1]}" is unknown.{hint}')
            self._expressions[source] = Expression(source.strip(), self._setting)

    @property
    def sends_message(self) -> bool:
        return any(re.search(r"\b(messages?|transcript|request)\b", source) for source in self._expressions)

    def fill(self, request: Request) -> Any:
        """A string that is one placeholder takes the value's own type."""
        values = _values(request)

        def fill_string(text: str) -> Any:
            whole = _PLACEHOLDER.match(text)
            if whole and whole.end() == len(text):
                return self._expressions[whole[1]].search(values)
            return self._interpolate(text, values)

        return _map_strings(self._shape, fill_string)

    def fill_text(self, request: Request) -> Any:
        """Every string stays a string."""
        values = _values(request)
        return _map_strings(self._shape, lambda text: self._interpolate(text, values))

    def _interpolate(self, text: str, values: dict[str, Any]) -> str:
        return _PLACEHOLDER.sub(lambda found: self._escape(_as_text(self._expressions[found[1]].search(values))), text)


def chat_messages(request: Request) -> list[dict[str, Any]]:
    return [*request["history"], {"role": "user", "content": request["message"]}]


def _values(request: Request) -> dict[str, Any]:
    return {**request, "messages": chat_messages(request), "request": request}


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def _map_strings(shape: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(shape, dict):
        return {key: _map_strings(item, change) for key, item in shape.items()}
    if isinstance(shape, list):
        return [_map_strings(item, change) for item in shape]
    return change(shape) if isinstance(shape, str) else shape
