"""Checks of the cards beside a reply."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from judge.checks.scope import Scope, UndecidedError, describe_range, is_within, listed
from judge.core.display import excerpt
from judge.core.expect import Range
from judge.core.patterns import regex_problem, timed_search

if TYPE_CHECKING:
    from jsonschema.protocols import Validator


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
        error = best_match(_validator(json.dumps(schema)).iter_errors(card))
    except Unresolvable as unresolved:
        raise UndecidedError(f"the $ref {unresolved.ref} is not in the schema, and nothing is fetched") from None
    except RecursionError:
        raise UndecidedError("the schema's $ref leads back to itself") from None
    if error is None:
        return None
    place = ".".join(map(str, error.absolute_path))
    return f"{' at ' + place if place else ''}: {excerpt(error.message, 200)}"


@lru_cache(maxsize=256)
def _validator(source: str) -> "Validator":
    from jsonschema.validators import Draft202012Validator, extend, validator_for
    from referencing import Registry

    schema = json.loads(source)
    draft = validator_for(schema, default=Draft202012Validator)
    # A `$ref` back to a schema that names its draft would get that draft's own, untimed keywords.
    schema.pop("$schema", None)
    timed = extend(draft, {"pattern": _timed_pattern})  # type: ignore[no-untyped-call]
    # The default registry downloads what it doesn't know.
    validator: Validator = timed(schema, registry=Registry(), format_checker=draft.FORMAT_CHECKER)
    return validator


def _timed_pattern(validator: "Validator", pattern: str, value: object, schema: object) -> Iterator[Exception]:
    from jsonschema import ValidationError

    if not isinstance(value, str):
        return
    if problem := regex_problem(pattern):
        raise UndecidedError(problem)
    if timed_search(pattern, value, ignore_case=False) is None:
        yield ValidationError(f"{value!r} does not match {pattern!r}")
