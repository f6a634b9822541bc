"""Validates users' data against a model, and words what is wrong for the person who wrote it."""

from collections.abc import Iterator
from copy import copy
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, PlainValidator, ValidationError
from pydantic_core import ErrorDetails

from judge.core.display import excerpt
from judge.core.errors import Place, Problem, did_you_mean
from judge.core.model import Bare
from judge.core.secrets import is_secret_name, redact
from judge.formats.located import KeyPath, has_part, place_of

# What other tools call our keys. They are too far apart for a spelling match.
_SYNONYMS = {
    "message": ("question", "input", "query", "prompt", "user_input"),
    "answer": ("reference", "expected_output", "expected_answer", "ground_truth", "target"),
    "expect": ("assert", "assertions", "checks"),
    "text": ("contains", "must_contain", "includes"),
    "forbidden": ("not_contains", "must_not_contain", "excludes"),
    "notes": ("description", "comment", "comments"),
    "id": ("name", "case", "case_id"),
    "http": ("url", "endpoint"),
    "turns": ("messages",),
    "why": ("reason", "explanation"),
}
OUR_NAMES = {theirs: ours for ours, names in _SYNONYMS.items() for theirs in names}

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


def _options(annotation: Any) -> Iterator[Any]:
    origin = get_origin(annotation)
    if origin is Annotated:
        yield from _options(get_args(annotation)[0])
    elif origin in (Union, UnionType):
        for member in get_args(annotation):
            yield from _options(member)
    else:
        yield annotation


def _model_of(annotation: Any) -> type[BaseModel] | None:
    return next((item for item in _options(annotation) if isinstance(item, type) and issubclass(item, BaseModel)), None)


def _step(annotation: Any, part: str | int) -> Any:
    if (model := _model_of(annotation)) and part in model.model_fields:
        field = model.model_fields[str(part)]
        written_as = (item.json_schema_input_type for item in field.metadata if isinstance(item, PlainValidator))
        return next(written_as, field.annotation)
    for option in _options(annotation):
        if get_origin(option) is dict:
            return get_args(option)[1]
        if get_origin(option) in (tuple, list) and isinstance(part, int):
            return get_args(option)[0]
    return None


def _model_at(model: type[BaseModel], path: KeyPath) -> type[BaseModel] | None:
    annotation: Any = model
    for part in path:
        annotation = _step(annotation, part)
    return _model_of(annotation)


def _keys(model: type[BaseModel] | None) -> list[str]:
    return [] if model is None else [field.alias or name for name, field in model.model_fields.items()]


def _suggest_key(model: type[BaseModel], path: KeyPath, key: str) -> str:
    """A sentence, with a leading space, on what to write in place of the unknown `key` under `path`."""
    known = _keys(_model_at(model, path))
    spelled = key.strip().lower().replace("-", "_").replace(" ", "_")
    names = (spelled, OUR_NAMES.get(spelled))
    below = {inner: outer for outer in reversed(known) for inner in _keys(_model_at(model, [*path, outer]))}
    if spelled not in known and spelled in below:
        return f' It belongs under "{below[spelled]}".'
    if path and spelled not in known and spelled in _keys(_model_at(model, path[:-1])):
        return f' It belongs one level up, beside "{path[-1]}".'
    if name := next((name for name in names if name in known), None):
        return f' Did you mean "{name}"?'
    for name in names:
        if name in below:
            return f' Did you mean "{name}" under "{below[name]}"?'
    if nearest := did_you_mean(spelled, [*known, *below]):
        name = nearest.split('"')[1]
        return nearest if name in known else f' Did you mean "{name}" under "{below[name]}"?'
    return f" The keys here are: {', '.join(known)}." if known else ""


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
    return _model_at(model, path[:-1]) is not None and _written_path(data, path)[-1:] == path[-1:]


def _explain_all(model: type[BaseModel], data: Any, place: Place, errors: list[ErrorDetails]) -> list[Problem]:
    by_key: dict[tuple[Any, ...], Problem] = {}
    for error in errors:
        path = _path(error)
        is_missing = error["type"] == "missing"
        written = _written_path(data, path[:-1] if is_missing else path)
        if error["type"] == "extra_forbidden":
            inside = f" in {name_of(written[:-1])}" if written[:-1] else ""
            message = f'unknown key "{excerpt(str(path[-1]))}"{inside}.{_suggest_key(model, path[:-1], str(path[-1]))}'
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
