"""Checks of the cards beside a reply."""

import json
import re
from collections.abc import Hashable, Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from judge.checks.scope import Scope, UndecidedError, describe_range, is_within, listed
from judge.core.display import excerpt
from judge.core.expect import Range
from judge.core.patterns import regex_problem, timed_search

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

_MOST_KEYS = 5_000


def check_cards(wanted: int | Range, scope: Scope) -> str | None:
    scope.require("cards")
    counts = [len(exchange.reply.cards) for exchange in scope.exchanges]
    most = max(counts)
    if is_within(most, wanted):
        return None
    count = describe_range(wanted)
    reason = f"wanted {count} card{'s' * (count != '1')}, got {most}"
    fullest = counts.index(most)
    titles = listed(map(_title, scope.exchanges[fullest].reply.cards))
    return scope.at(fullest + 1, f"{reason}: {titles}") if most else reason


def _title(card: dict[str, Any]) -> str:
    return str(card.get("title") or card.get("name") or json.dumps(card, ensure_ascii=False, default=str))


def check_card_schema(schema: dict[str, Any], scope: Scope) -> str | None:
    scope.require("cards")
    for turn, exchange in scope.numbered():
        for number, card in enumerate(exchange.reply.cards, 1):
            if misfit := _misfit(card, schema):
                return scope.at(turn, f"card {number} ({excerpt(_title(card), 40)}) doesn't fit the schema{misfit}")
    return None


def _misfit(card: dict[str, Any], schema: dict[str, Any]) -> str | None:
    from jsonschema.exceptions import best_match
    from referencing.exceptions import Unresolvable

    try:
        error = best_match(_validator_of(schema, card).iter_errors(card))
    except Unresolvable as unresolved:
        raise UndecidedError(f"the $ref {unresolved.ref} is not in the schema, and nothing is fetched") from None
    except RecursionError:
        raise UndecidedError("the schema's $ref leads back to itself") from None
    if error is None:
        return None
    place = ".".join(map(str, error.absolute_path))
    return f"{' at ' + place if place else ''}: {excerpt(error.message, 200)}"


def _validator_of(schema: dict[str, Any], card: dict[str, Any]) -> "Validator":
    source = json.dumps(schema)
    validator = _validator(source)
    if '"patternProperties"' not in source:
        return validator
    if len(keys := set(_keys(card))) > _MOST_KEYS:
        raise UndecidedError(f"a card has {len(keys):,} keys, and patternProperties takes at most {_MOST_KEYS:,}")
    return _new_validator(_with_literal_keys(schema, keys))


@lru_cache(maxsize=256)
def _validator(source: str) -> "Validator":
    return _new_validator(json.loads(source))


def _new_validator(schema: dict[str, Any]) -> "Validator":
    from jsonschema.validators import Draft202012Validator, validator_for
    from referencing import Registry

    draft = validator_for(schema, default=Draft202012Validator)
    # A `$ref` back to a schema that names its draft would get that draft's own, untimed keywords.
    schema.pop("$schema", None)
    # The default registry downloads what it doesn't know.
    validator: Validator = _bounded(draft)(schema, registry=Registry(), format_checker=draft.FORMAT_CHECKER)
    return validator


@cache
def _bounded(draft: Any) -> Any:
    from jsonschema.validators import extend

    return extend(draft, {"pattern": _timed_pattern, "uniqueItems": _unique_items})  # type: ignore[no-untyped-call]


class _MatchingKeys(str):
    """A pattern for just the keys that the user's pattern matches. An error still shows the user's."""

    written: str

    def __repr__(self) -> str:
        return repr(self.written)


def _with_literal_keys(schema: Any, keys: set[str]) -> Any:
    """Three keywords run `patternProperties` with no time limit, so we match its patterns beforehand."""
    if isinstance(schema, list):
        return [_with_literal_keys(item, keys) for item in schema]
    if not isinstance(schema, dict):
        return schema
    copied = {name: _with_literal_keys(item, keys) for name, item in schema.items()}
    if isinstance(patterns := copied.get("patternProperties"), dict):
        copied["patternProperties"] = {}
        for number, (pattern, inner) in enumerate(patterns.items()):
            matching = "|".join(re.escape(key) for key in sorted(keys) if _is_found(pattern, key))
            literal = _MatchingKeys(rf"(?#{number})\A(?:{matching or '(?!)'})\Z")
            literal.written = pattern
            copied["patternProperties"][literal] = inner
    return copied


def _keys(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _keys(item)


def _unique_items(validator: "Validator", wanted: bool, value: object, schema: object) -> Iterator[Exception]:
    """The library compares every pair of objects."""
    from jsonschema import ValidationError

    if wanted and isinstance(value, list) and len(set(map(_hashable, value))) < len(value):
        yield ValidationError(f"{excerpt(repr(value))} has non-unique elements")


def _hashable(value: Any) -> Hashable:
    """In JSON, 1 equals 1.0, and true equals neither."""
    if isinstance(value, dict):
        return frozenset((key, _hashable(item)) for key, item in value.items())
    return tuple(map(_hashable, value)) if isinstance(value, list) else (isinstance(value, bool), value)


def _timed_pattern(validator: "Validator", pattern: str, value: object, schema: object) -> Iterator[Exception]:
    from jsonschema import ValidationError

    if isinstance(value, str) and not _is_found(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _is_found(pattern: str, text: str) -> bool:
    if problem := regex_problem(pattern):
        raise UndecidedError(problem)
    return timed_search(pattern, text, ignore_case=False) is not None
