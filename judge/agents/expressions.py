"""JMESPath, as mappings, body templates and `stream_end` use it."""

from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions, signature

from judge.agents.base import AgentFault
from judge.core.display import excerpt
from judge.core.errors import InputError, did_you_mean
from judge.core.secrets import redact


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
