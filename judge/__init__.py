"""An evaluation harness for customer-support chat agents. The names in `__all__` are the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from judge.core.version import VERSION

__version__ = VERSION
__all__ = [
    "Estimate",
    "Grade",
    "InputError",
    "JudgeError",
    "Result",
    "Run",
    "RunComparison",
    "compare",
    "load_run",
    "run",
]

if TYPE_CHECKING:
    from judge.api import RunComparison, compare, load_run, run
    from judge.core.errors import InputError, JudgeError
    from judge.core.estimate import Estimate
    from judge.core.grade import Grade, Result
    from judge.runs.summary import Run

_HOMES = {
    "Estimate": "core.estimate",
    "Grade": "core.grade",
    "InputError": "core.errors",
    "JudgeError": "core.errors",
    "Result": "core.grade",
    "Run": "runs.summary",
    "RunComparison": "api",
    "compare": "api",
    "load_run": "api",
    "run": "api",
}


def __getattr__(name: str) -> Any:
    # On first use, so that importing any part of judge does not import all of it.
    if name not in _HOMES:
        raise AttributeError(f"module 'judge' has no attribute {name!r}")
    return getattr(import_module(f"judge.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
