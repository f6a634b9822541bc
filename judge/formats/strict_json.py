"""The JSON decoder of all input: numbers stay as typed, and a repeated key or endless nesting is refused."""

import json
from collections import Counter
from typing import Any

from judge.core.limits import MAX_NESTING
from judge.core.model import Bare


class RepeatedKeyError(ValueError):
    def __init__(self, key: str) -> None:
        super().__init__(key)
        self.key = key


class TooDeepError(ValueError):
    pass


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise RepeatedKeyError(next(key for key, count in Counter(key for key, _ in pairs).items() if count > 1))
    return mapping


def _constant(name: str) -> Bare | None:
    # Python and pandas write NaN for a missing value.
    return None if name == "NaN" else Bare(name)


class StrictJson:
    """Its methods raise `json.JSONDecodeError`, `RepeatedKeyError` or `TooDeepError`."""

    def __init__(self, allow_controls: bool = False) -> None:
        """`allow_controls` lets a text hold a raw tab or line break."""
        self._decode = json.JSONDecoder(
            parse_int=Bare,
            parse_float=Bare,
            parse_constant=_constant,
            object_pairs_hook=_object,
            strict=not allow_controls,
        ).raw_decode

    def parse(self, text: str) -> Any:
        value, end = self.value_at(text, 0 if text.startswith("{") else len(text) - len(text.lstrip()))
        if end < len(text) and (extra := text[end:].lstrip()):
            raise json.JSONDecodeError("Extra data", text, len(text) - len(extra))
        return value

    def value_at(self, text: str, start: int) -> tuple[Any, int]:
        """The value that starts there, and where it ends."""
        try:
            value, end = self._decode(text, start)
        except RecursionError:
            raise TooDeepError from None
        # Each level takes two brackets, so a short value needs no closer look.
        is_long = end - start > 2 * MAX_NESTING
        if is_long and text.count("{", start, end) + text.count("[", start, end) > MAX_NESTING and _is_too_deep(value):
            raise TooDeepError
        return value, end


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        nested = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        level = [child for children in nested for child in children]
    return any(isinstance(item, dict | list) for item in level)
