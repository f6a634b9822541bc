"""Validates users' data against a model, and words what is wrong for the person who wrote it."""

from copy import copy
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from judge.core.display import excerpt
from judge.core.errors import Place, Problem, did_you_mean
from judge.core.model import Bare
from judge.core.secrets import is_secret_name, redact
from judge.formats.located import KeyPath, has_part, place_of
from judge.formats.model_keys import model_at, suggest_key

M = TypeVar("M", bound=BaseModel)

_SUBJECTS = {"SetSettings": "the set", "Budgets": "the file", "Case": "the case", "Rubric": "the rubric"}
# By the first word of pydantic's error type.
_KINDS = {
    "string": "text",
    "int": "a whole number",
    "float": "a number",
    "decimal": "a number",
    "finite": "a finite number",
    "bool": "true or false",
    "date": "a date such as 2026-09-30",
    "dict": "a mapping of keys to values",
    "model": "a mapping of keys to values",
    "tuple": "a list",
    "list": "a list",
}
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}


def validate(model: type[M], data: Any, place: Place, problems: list[Problem]) -> M | None:
    """The model, or None after adding to `problems`. Lines come from located data, else from `place`."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        errors = error.errors(include_url=False)
    if blanks := {_path(error) for error in errors if _is_blank_key(model, data, error)}:
        for path in blanks:
            data = without(data, path)
        return validate(model, data, place, problems)
    problems += _explain_all(model, data, place, errors)
    return None


def salvage(model: type[M], data: dict[str, Any], fallback: dict[str, Any]) -> M | None:
    """What is left of invalid data without its faulty keys, so that it can be searched for further problems."""
    while True:
        try:
            return model.model_validate(fallback | data)
        except ValidationError as error:
            paths = {_enclosing_key(_written_path(data, _path(detail))) for detail in error.errors()}
        if () in paths:
            return None
        for path in sorted(paths, key=len, reverse=True):
            data = without(data, path)


def _enclosing_key(path: tuple[str | int, ...]) -> tuple[str | int, ...]:
    return _enclosing_key(path[:-1]) if path and isinstance(path[-1], int) else path


def without(data: Any, path: KeyPath) -> Any:
    """A copy that lacks one key. The original is left alone, since YAML aliases share their data."""
    if not has_part(data, path[0]):
        return without(data, path[1:]) if len(path) > 1 else data
    data = copy(data)
    if len(path) == 1:
        del data[path[0]]
    else:
        data[path[0]] = without(data[path[0]], path[1:])
    return data


def name_of(path: KeyPath) -> str:
    """A path as people say it, such as `expect.text item 2`."""
    name = ""
    for before, part in zip((None, *path), path, strict=False):
        if isinstance(part, int):
            name += f" item {part + 1}"
        else:
            name += (", " if isinstance(before, int) else ".") + excerpt(part, 60)
    return name[1:]


def _path(error: ErrorDetails) -> tuple[str | int, ...]:
    return tuple(part for part in error["loc"] if part not in ("<scalar>", "<mapping>"))


def _written_path(data: Any, path: KeyPath) -> tuple[str | int, ...]:
    """Without the parts that the file lacks: a union's members, and the 0 of an item that stands for a list."""
    written = []
    for part in path:
        if has_part(data, part):
            written.append(part)
            data = data[part]
    return tuple(written)


def _is_blank_key(model: type[BaseModel], data: Any, error: ErrorDetails) -> bool:
    """A known key with no value means the same as no key."""
    path = _path(error)
    if error["input"] is not None or not path or error["type"] == "extra_forbidden":
        return False
    return model_at(model, path[:-1]) is not None and _written_path(data, path)[-1:] == path[-1:]


def _explain_all(model: type[BaseModel], data: Any, place: Place, errors: list[ErrorDetails]) -> list[Problem]:
    by_key: dict[tuple[Any, ...], Problem] = {}
    for error in errors:
        path = _path(error)
        is_missing = error["type"] == "missing"
        written = _written_path(data, path[:-1] if is_missing else path)
        if error["type"] == "extra_forbidden":
            inside = f" in {name_of(written[:-1])}" if written[:-1] else ""
            message = f'unknown key "{excerpt(str(path[-1]))}"{inside}.{suggest_key(model, path[:-1], str(path[-1]))}'
        else:
            subject = name_of(written) or _SUBJECTS.get(model.__name__, "this entry")
            message = f"{subject} {_complaint(error, written)}"
        # Each member of a union complains of the same value; one complaint is enough.
        key = (*written, path[-1]) if is_missing else written
        by_key.setdefault(key, Problem(redact(message), place_of(data, written, place)))
    return sorted(by_key.values(), key=lambda problem: (problem.place and problem.place.line) or 0)


def _complaint(error: ErrorDetails, path: KeyPath) -> str:
    kind, context, value = error["type"], error.get("ctx", {}), error["input"]
    if kind == "missing":
        return f'needs the key "{error["loc"][-1]}".'
    if kind == "value_error":
        return str(context["error"]).rstrip(".") + "."
    if kind == "too_short" or (kind == "string_pattern_mismatch" and not value.strip()):
        return "must not be empty."
    if kind == "string_unicode":
        return "holds half of a Unicode character, such as a lone \\ud83d. Remove or complete it."
    is_secret = any(part == "headers" or is_secret_name(str(part)) for part in path)
    wanted = _wanted(error)
    if wanted is None:
        return f"is not valid: {error['msg']}."
    return f"must be {wanted}{'' if is_secret else f', not {_shown(value)}'}.{_hint(error)}"


def _wanted(error: ErrorDetails) -> str | None:
    context = error.get("ctx", {})
    if error["type"] == "literal_error":
        return str(context["expected"]).replace("'", '"')
    for name, words in _BOUNDS.items():
        if name in context:
            return f"{words} {float(context[name]):,.10g}"
    return _KINDS.get(error["type"].partition("_")[0])


def _hint(error: ErrorDetails) -> str:
    kind, context, value = error["type"], error.get("ctx", {}), error["input"]
    if kind == "literal_error" and isinstance(value, str):
        return did_you_mean(value.lower(), context["expected"].split("'")[1::2])
    if kind == "string_type" and isinstance(value, dict):
        return ' If it is text that holds ": " or starts with "{", put it in quotes.'
    if context.get("le") == 1 or (kind == "float_parsing" and str(value).endswith("%")):
        return " Write a share, such as 0.9 for 90%."
    return ""


def _shown(value: Any) -> str:
    if value is None:
        return "empty"
    if isinstance(value, dict | list | tuple):
        return "a mapping" if isinstance(value, dict) else "a list"
    text = excerpt(redact(str(value).lower() if isinstance(value, bool) else str(value)), 60)
    return f'"{text}"' if isinstance(value, str) and not isinstance(value, Bare) else text
