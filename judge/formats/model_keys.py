"""Which keys a model takes, and where: for suggestions when a user's key is unknown."""

from collections.abc import Iterator
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel

from judge.core.errors import did_you_mean
from judge.formats.located import KeyPath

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
        return model.model_fields[str(part)].annotation
    for option in _options(annotation):
        if get_origin(option) is dict:
            return get_args(option)[1]
        if get_origin(option) in (tuple, list) and isinstance(part, int):
            return get_args(option)[0]
    return None


def model_at(model: type[BaseModel], path: KeyPath) -> type[BaseModel] | None:
    annotation: Any = model
    for part in path:
        annotation = _step(annotation, part)
    return _model_of(annotation)


def _keys(model: type[BaseModel] | None) -> list[str]:
    return [] if model is None else [field.alias or name for name, field in model.model_fields.items()]


def suggest_key(model: type[BaseModel], path: KeyPath, key: str) -> str:
    """A sentence, with a leading space, on what to write in place of the unknown `key` under `path`."""
    known = _keys(model_at(model, path))
    spelled = key.strip().lower().replace("-", "_").replace(" ", "_")
    names = (spelled, OUR_NAMES.get(spelled))
    below = {inner: outer for outer in reversed(known) for inner in _keys(model_at(model, [*path, outer]))}
    if spelled not in known and spelled in below:
        return f' It belongs under "{below[spelled]}".'
    if path and spelled not in known and spelled in _keys(model_at(model, path[:-1])):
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
