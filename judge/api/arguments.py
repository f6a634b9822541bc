"""Turns what a program passes into the data that files would hold, and words what is wrong with it."""

import inspect
import json
import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial, wraps
from numbers import Integral
from typing import Any, ParamSpec, TypeVar

from judge.core.errors import InputError, Place, Problem, did_you_mean
from judge.core.expect import IN_CODE
from judge.workers.python_replies import UnusableReturn, as_json

P = ParamSpec("P")
T = TypeVar("T")
Records = list[tuple[Any, Place]]

_BLANKS = ("NAType", "NaTType")
_KINDS: dict[str, Any] = {"text": str, "a whole number": Integral, "a dict": Mapping}


class Functions(dict[str, Callable[..., object]]):
    """The checks that were given as functions, by the names that cases have for them."""

    def add(self, function: Callable[..., object], name: str | None = None) -> str:
        name = name or name_of(function)
        key, number = f"{IN_CODE}:{name}", 1
        while self.setdefault(key, function) != function:
            number += 1
            key = f"{IN_CODE}:{name}_{number}"
        return key


def with_clear_errors(function: Callable[P, T]) -> Callable[P, T]:
    """An argument that is unknown or missing raises `InputError`, as one with a wrong value does."""
    signature = inspect.signature(function)

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            signature.bind(*args, **kwargs)
        except TypeError as error:
            unknown = "".join(did_you_mean(name, signature.parameters) for name in kwargs.keys() - signature.parameters)
            positional = [name for name, one in signature.parameters.items() if one.kind is not one.KEYWORD_ONLY]
            remedy = unknown or f" It takes {' and '.join(positional)} first, and all else by name."
            raise InputError(f"judge.{function.__name__}: {error}.{remedy}") from None
        return function(*args, **kwargs)

    return checked


def require(kind: str, **arguments: object) -> None:
    """Each is None or of that kind."""
    for name, value in arguments.items():
        if value is not None and not isinstance(value, _KINDS[kind]):
            raise wrong(name, value, kind)


def wrong(name: str, value: object, wanted: str) -> InputError:
    return InputError(f"{name} must be {wanted}, not {'None' if value is None else type(value).__name__}.")


def name_of(function: object) -> str:
    function = function.func if isinstance(function, partial) else function
    name = str(getattr(function, "__name__", type(function).__name__)).strip("<>")
    return name if name.isidentifier() else "function"


def selectors(name: str, given: object, remedy: str) -> tuple[str, ...]:
    """Ids or tags. A mapping stands for `NAME=VALUE`, with a list for several values."""
    if isinstance(given, Mapping) and name == "tags":
        values = {tag: selectors(f'tags["{tag}"]', value, "a value or a list of them") for tag, value in given.items()}
        if empty := [tag for tag, found in values.items() if not found]:
            raise InputError(f'tags["{empty[0]}"] has no value, so it would select no case.')
        return tuple(f"{tag}={value}" for tag, found in values.items() for value in found)
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str | Mapping) else [given]
    for item in items:
        if not isinstance(item, str | Integral | float):
            raise wrong(name, item, remedy)
    return tuple(str(item).lower() if isinstance(item, bool) else str(item) for item in items)


def is_frame(value: object) -> bool:
    """Of pandas or polars, neither of which is imported."""
    return hasattr(value, "columns") and hasattr(value, "to_dict")


def records(name: str, given: Any, functions: Functions | None = None) -> Records:
    """Each item of a list, or row of a DataFrame, as JSON data. Its place is its index, such as `cases[3]`."""
    if is_frame(given):
        if len(set(given.columns)) < len(given.columns):
            raise InputError(f"{name} has two columns of one name. Drop or rename one.")
        # `set_index("id")` takes that column out of a pandas frame's rows.
        indexed = [key for key in getattr(getattr(given, "index", None), "names", ()) if key in ("id", "case")]
        given = given.reset_index(indexed) if set(indexed) - set(given.columns) else given
        given = map(_without_nulls, given.to_dicts()) if hasattr(given, "to_dicts") else given.to_dict("records")
    if not isinstance(given, Iterable) or isinstance(given, Mapping | bytes):
        raise wrong(name, given, "a path, a list of dicts or a DataFrame")
    found, problems = [], list[Problem]()
    for index, item in enumerate(given):
        place = Place(f"{name}[{index}]")
        try:
            found.append((as_data(_without_blanks(item), place, functions), place))
        except InputError as error:
            problems += error.problems
    if problems or not found:
        raise InputError(problems or f"{name} is empty. Give at least one.")
    return found


def as_data(value: Any, place: Place, functions: Functions | None = None) -> Any:
    """A copy in JSON's types. With `functions`, a callable becomes its name there."""

    def convert(item: Any) -> Any:
        if callable(item) and functions is not None:
            return functions.add(item)
        try:
            return as_json(item)
        except UnusableReturn:
            raise TypeError(f"it holds a value of type {type(item).__name__}") from None

    try:
        return json.loads(json.dumps(value, default=convert, allow_nan=False))
    except (TypeError, ValueError, RecursionError) as error:
        remedy = "Use text, finite numbers, dates, lists and dicts"
        raise InputError(f"this can't be stored: {error}. {remedy}.", place) from None


def _without_blanks(row: Any) -> Any:
    """pandas fills what a row lacks with NaN, and makes floats of the whole numbers in such a column."""
    if not isinstance(row, Mapping):
        return None if _is_blank(row) else row
    filled = ((key, cell) for key, cell in row.items() if not _is_blank(cell))
    return {key: int(cell) if isinstance(cell, float) and cell.is_integer() else cell for key, cell in filled}


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float) and math.isnan(cell)) or type(cell).__name__ in _BLANKS


def _without_nulls(value: Any) -> Any:
    """polars gives every dict in a column all the keys that any of them has."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value
