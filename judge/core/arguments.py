"""Matches the arguments of a call: for expected and forbidden actions, rules and tool fixtures alike."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from judge.core.model import Bare
from judge.core.patterns import regex_problem, timed_search

ArgumentPath = tuple[str | int, ...]
ABSENT = object()

_BOUNDS = frozenset({"min", "max"})


def arguments_match(wanted: dict[str, Any], got: dict[str, Any]) -> bool | None:
    """None when a value can't be compared, such as "lots" with a bound. Raises `PatternTimeoutError`.

    Mappings may hold more keys, at any depth. Lists match item by item. `1001` equals `"1001"`.
    """
    return _every(key in got and _value_matches(item, got[key]) for key, item in wanted.items())


def differences(wanted: Any, got: Any, path: ArgumentPath = ()) -> Iterator[tuple[ArgumentPath, Any, Any]]:
    """Each innermost value that doesn't match, with what was wanted and what came, which may be `ABSENT`."""
    if isinstance(wanted, dict) and isinstance(got, dict) and not (path and _is_test(wanted)):
        for key, item in wanted.items():
            yield from differences(item, got.get(key, ABSENT), (*path, key))
    elif isinstance(wanted, list) and isinstance(got, list) and len(wanted) == len(got):
        for index, item in enumerate(wanted):
            yield from differences(item, got[index], (*path, index))
    elif got is ABSENT or not _value_matches(wanted, got):
        yield path, wanted, got


def is_same_value(one: Any, other: Any) -> bool:
    """For two values of the agent's, in which nothing is a test."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(is_same_value(item, other[key]) for key, item in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(is_same_value, one, other))
    if isinstance(one, str) != isinstance(other, str):
        one, other = (Bare(value).value() if isinstance(value, str) else value for value in (one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def example_of(wanted: Any) -> Any:
    """A value of the type that a test is for. Any other value is its own example."""
    if not _is_test(wanted):
        return wanted
    first = next(iter(wanted.values()))
    return example_of(first[0]) if "any" in wanted and first else first


def broken_tests(arguments: dict[str, Any], strict: bool = False) -> Iterator[tuple[ArgumentPath, str]]:
    """Each test that can't work, with its path and why.

    A bound such as `{min: small}` may be a tool's own object, so only `strict` counts it.
    """
    for key, value in arguments.items():
        yield from _broken_tests(value, (key,), strict)


def _broken_tests(value: Any, path: ArgumentPath, strict: bool) -> Iterator[tuple[ArgumentPath, str]]:
    if _is_test(value) and (problem := _test_problem(value, strict)):
        yield path, problem
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _broken_tests(item, (*path, key), strict)


def _test_problem(test: dict[str, Any], strict: bool) -> str | None:
    if "regex" in test:
        return regex_problem(str(test["regex"]))
    if "any" in test:
        return '"any" has no values. List those that may occur' if strict and not test["any"] else None
    bounds: dict[str, Any] = {key: _comparable(bound) for key, bound in test.items()}
    if None in bounds.values() or len(set(map(type, bounds.values()))) > 1:
        return "write min and max as plain numbers, such as 100, or as dates, such as 2026-09-30" if strict else None
    if len(bounds) > 1 and bounds["min"] > bounds["max"]:
        return f"the min of {test['min']} is above the max of {test['max']}. Swap them"
    return None


def _is_test(wanted: Any) -> bool:
    if not isinstance(wanted, dict) or not wanted:
        return False
    if wanted.keys() == {"any"}:
        return isinstance(wanted["any"], list)
    is_named_so = wanted.keys() <= _BOUNDS or wanted.keys() == {"regex"}
    return is_named_so and not any(isinstance(item, dict | list) for item in wanted.values())


def _value_matches(wanted: Any, got: Any) -> bool | None:
    if isinstance(wanted, list):
        return isinstance(got, list) and len(wanted) == len(got) and _every(map(_value_matches, wanted, got))
    if not isinstance(wanted, dict):
        return is_same_value(wanted, got)
    if not isinstance(got, dict):
        return _is_test(wanted) and _passes(wanted, got)
    # A tool's own object may have these keys. One without them, such as an amount with its currency, is no number.
    if _is_test(wanted) and wanted.keys() <= _BOUNDS and got and _BOUNDS.isdisjoint(got):
        return None
    return arguments_match(wanted, got)


def _passes(test: dict[str, Any], got: Any) -> bool | None:
    if "any" in test:
        outcomes = {_value_matches(option, got) for option in test["any"]}
        return True if True in outcomes else None if None in outcomes else False
    if "regex" not in test:
        return _is_within(test, got)
    if isinstance(got, list) or regex_problem(source := str(test["regex"])):
        return None
    text = got if isinstance(got, str) else json.dumps(got, default=str)
    return got is not None and timed_search(source, text, ignore_case=True) is not None


def _is_within(bounds: dict[str, Any], got: Any) -> bool | None:
    value, least, most = (_comparable(item) for item in (got, bounds.get("min", got), bounds.get("max", got)))
    if value is None or not type(least) is type(value) is type(most):
        return None
    return bool(least <= value <= most)


def _comparable(value: Any) -> Any:
    """A number or a day, quoted or not. None for anything else."""
    if isinstance(value, bool) or not isinstance(value, str | int | float | date):
        return None
    with suppress(ArithmeticError):
        number = Decimal(str(value))
        return number if number.is_finite() else None
    with suppress(ValueError):
        return datetime.fromisoformat(str(value)).date()
    return None


def _every(outcomes: Iterable[bool | None]) -> bool | None:
    seen = set(outcomes)
    return False if False in seen else None if None in seen else True
