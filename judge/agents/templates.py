"""What is sent to an agent: JMESPath expressions, `{{placeholders}}` and the system prompt."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions, signature

from judge.agents.base import AgentFault, Request
from judge.core.agent_settings import PromptedSettings
from judge.core.display import excerpt
from judge.core.errors import InputError, did_you_mean
from judge.core.secrets import redact
from judge.formats.chat.turns import as_text
from judge.formats.files import read_text

_NAMES = ("message", "history", "messages", "transcript", "context", "as_of", "conversation_id", "request")
_PLACEHOLDER = re.compile(r"\{\{(.+?)\}\}(?!\})", re.DOTALL)
_FIRST_NAME = re.compile(r"(\w+)\b(?!\s*\()")


class _Functions(Functions):
    def __init__(self, event: str | None) -> None:
        self._event = event

    @signature()
    def _func_event(self) -> str | None:
        return self._event


class Expression:
    def __init__(self, source: str, setting: str) -> None:
        self.source, self.setting = source, setting
        try:
            self._compiled = jmespath.compile(source)
        except (JMESPathError, RecursionError):
            hint = "Write a path such as data.answer or items[0].text, and double-quote a key that has a hyphen."
            raise InputError(f'{setting}: "{source}" is not a JMESPath expression. {hint}') from None
        self._check_functions(self._compiled.parsed)

    def _check_functions(self, node: Any) -> None:
        if not isinstance(node, dict):
            return
        known = _Functions.FUNCTION_TABLE
        if node["type"] == "function_expression" and node["value"] not in known:
            name = node["value"]
            raise InputError(f'{self.setting}: JMESPath has no function "{name}".{did_you_mean(name, known)}')
        for child in node["children"]:
            self._check_functions(child)

    def search(self, data: Any, event: str | None = None) -> Any:
        """`event` is what `event()` gives: the name of a stream's event."""
        try:
            return self._compiled.search(data, jmespath.Options(custom_functions=_Functions(event)))
        except (JMESPathError, TypeError, RecursionError) as error:
            raise AgentFault(f"{self.setting} can't be applied: {excerpt(redact(str(error)), 200)}") from None


class Template:
    """Values go into parsed JSON, once, so a customer's quotes and braces stay text."""

    def __init__(self, shape: Any, setting: str, escape: Callable[[str], str] = str) -> None:
        self._shape, self._setting, self._escape = shape, setting, escape
        self._expressions: dict[str, Expression] = {}
        _map_strings(shape, self._compile)

    def _compile(self, text: str) -> None:
        for source in _PLACEHOLDER.findall(text):
            first = _FIRST_NAME.match(source.strip())
            if first and first[1] not in _NAMES:
                hint = did_you_mean(first[1], _NAMES) or f" Use one of {', '.join(_NAMES)}."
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
        def filled(placeholder: re.Match[str]) -> str:
            value = self._expressions[placeholder[1]].search(values)
            return self._escape("" if value is None else as_text(value))

        return _PLACEHOLDER.sub(filled, text)


def chat_messages(request: Request) -> list[dict[str, Any]]:
    return [*request["history"], {"role": "user", "content": request["message"]}]


def load_system_prompt(settings: PromptedSettings, folder: Path) -> str:
    if settings.system_prompt_file:
        return read_text(folder / settings.system_prompt_file).strip()
    return (settings.system_prompt or "").strip()


def system_messages(prompt: str, as_of: str | None, context: dict[str, Any], *more: str) -> list[dict[str, Any]]:
    """One message, with the fixed part first so that providers can cache it. None if there is nothing to say."""
    parts = [
        prompt,
        f"Today's date is {as_of}." if as_of else "",
        f"Context of this conversation:\n{json.dumps(context, ensure_ascii=False)}" if context else "",
        *more,
    ]
    content = "\n\n".join(filter(None, parts))
    return [{"role": "system", "content": content}] if content else []


def _values(request: Request) -> dict[str, Any]:
    return {**request, "messages": chat_messages(request), "request": request}


def _map_strings(shape: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(shape, dict):
        return {key: _map_strings(item, change) for key, item in shape.items()}
    if isinstance(shape, list):
        return [_map_strings(item, change) for item in shape]
    return change(shape) if isinstance(shape, str) else shape
