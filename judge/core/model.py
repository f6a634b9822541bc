"""The base class and field types of everything that users write."""

import math
import re
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, TypeVar, cast

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, GetJsonSchemaHandler, TypeAdapter

_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,99})")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_WORDS = {"true": True, "false": False, "null": None, "~": None}

T = TypeVar("T")


class Model(BaseModel):
    # Building a validator on first use keeps start-up quick for commands that never need it.
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, coerce_numbers_to_str=True)

    def to_json(self) -> dict[str, Any]:
        """Only what differs from the defaults, so that a new optional field changes no digest."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def as_written(self) -> dict[str, Any]:
        """The keys that were given, with any model among the values left whole. Far quicker than `to_json`."""
        values = self.__dict__
        return {key: values[key] for key in sorted(self.__pydantic_fields_set__)}


_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def dataclass_json(record: object) -> dict[str, Any]:
    """As `Model.to_json`, for the records that a run makes too many of to validate each."""
    return dict(_adapter(type(record)).dump_python(record, mode="json", exclude_defaults=True, by_alias=True))


def dataclass_from_json(kind: type[T], data: dict[str, Any]) -> T:
    return cast(T, _adapter(kind).validate_python(data))


BUILT_AT_ONCE = ConfigDict(defer_build=False)
"""For a model that is used both alone and inside others, which then share its schema and don't each build it."""


class Bare(str):
    """An unquoted scalar such as `19.90` or `true`. It stays as typed until a field says what it means."""

    __slots__ = ()

    def value(self) -> Any:
        """What JSON would make of it. `007` and `no` are text."""
        if _INTEGER.fullmatch(self):
            return int(self)
        if _DECIMAL.fullmatch(self) and math.isfinite(float(self)):
            return float(self)
        return _WORDS.get(self.lower(), str(self))


def plain_data(value: Any) -> Any:
    """Free-form data as ordinary JSON values, with every `Bare` resolved."""
    if isinstance(value, Bare):
        return value.value()
    if isinstance(value, dict):
        return {str(key): plain_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_data(item) for item in value]
    return value


def _as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


def _as_list(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return value
    return () if value is None else (value,)


def _refuse_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number, not true or false")
    return value


class _AlsoOneItem:
    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        array = handler(schema)
        return {"anyOf": [array, array["items"]]}


class _AlsoAnyScalar:
    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return {**handler(schema), "type": ["string", "number", "boolean"]}


Data = Annotated[Any, BeforeValidator(plain_data)]
Object = Annotated[dict[str, Any], BeforeValidator(plain_data)]
Text = Annotated[str, BeforeValidator(_as_text), _AlsoAnyScalar()]
FilledText = Annotated[str, Field(pattern=r"\S"), BeforeValidator(_as_text), _AlsoAnyScalar()]
Count = Annotated[int, Field(ge=0), BeforeValidator(_refuse_boolean)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(_refuse_boolean)]
Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_refuse_boolean)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Many = Annotated[tuple[T, ...], BeforeValidator(_as_list), _AlsoOneItem()]
"""A list, or one item standing for a list of one."""
