"""Flags that several commands take, declared once. Typer has no such groups."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

Command = Callable[..., None]


def with_flags(parameter: str, group: Callable[..., object]) -> Callable[[Command], Command]:
    """Typer is shown the parameters of `group`, such as a dataclass, and the command gets its result as `parameter`."""
    shared = inspect.signature(group).parameters

    def decorate(command: Command) -> Command:
        shown: list[inspect.Parameter] = []
        for name, one in inspect.signature(command).parameters.items():
            shown += shared.values() if name == parameter else [one]

        @wraps(command)
        def gathered(**given: Any) -> None:
            flags = group(**{name: given.pop(name) for name in shared})
            command(**given, **{parameter: flags})

        gathered.__signature__ = inspect.Signature([one.replace(kind=one.KEYWORD_ONLY) for one in shown])  # type: ignore[attr-defined]
        return gathered

    return decorate
