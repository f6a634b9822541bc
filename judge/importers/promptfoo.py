"""promptfoo's tests as cases."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, product
from math import prod
from pathlib import Path
from typing import Any

from judge.core.display import some_of
from judge.core.errors import InputError, Place, did_you_mean
from judge.core.limits import MAX_NESTING
from judge.core.model import Bare, plain_data
from judge.formats.files import display_path
from judge.formats.located import place_of
from judge.formats.tables import column_name
from judge.formats.tables.table import cell_text, quoted
from judge.importers.chats import ask
from judge.importers.drafts import Assertion, Draft, Import, Options
from judge.importers.promptfoo_assertions import TEMPLATE, expectation, is_code
from judge.importers.promptfoo_files import FILE, Gatherer, Layer, Source

_MOST_COMBINATIONS = 10_000
_MOST_ASSERTIONS = 1_000
_CARRIED_OVER = frozenset({"vars", "assert", "metadata", "description", "providerOutput", "options", "threshold"})
_OBEYED_OPTIONS = frozenset({"disableVarExpansion", "disableDefaultAsserts"})

Expectations = list[tuple[Assertion, dict[str, Any]]]


def read(path: Path, options: Options) -> Import:
    found = Import()
    tests = Gatherer(options, found).gather(path)
    variables = [[_variables(layer, found) for layer in layers] for layers in tests]
    if tests:
        message = _message_variable(variables, options.message, Place(display_path(path)))
        for layers, own in zip(tests, variables, strict=True):
            _add_cases(layers, {name: value for layer in own for name, value in layer.items()}, message, found)
    return found


def _variables(layer: Layer, found: Import) -> dict[str, Any]:
    written = layer.data.get("vars") or {}
    merged: dict[str, Any] = {}
    for part in written if isinstance(written, list) else [written]:
        try:
            variables = layer.source.content(FILE + part.removeprefix(FILE) if isinstance(part, str) else part)
            if not isinstance(variables, dict):
                raise ValueError("it is not a mapping")
            merged |= variables
        except ValueError as error:
            found.drop(Assertion(layer.place, f"vars: {cell_text(part)}"), str(error))
    return merged


def _message_variable(variables: list[list[dict[str, Any]]], wanted: str | None, place: Place) -> str:
    every = dict.fromkeys(name for layers in variables for layer in layers for name in layer)
    own = dict.fromkeys(name for layers in variables for name in layers[-1]) or every
    if wanted is None and len(own) == 1:
        return next(iter(own))
    for name in (wanted, *every) if wanted else ():
        if name in every and column_name(name) == column_name(wanted or ""):
            return name
    if not every:
        raise InputError("No test has a variable, so there is no message to send. Put each message under vars.", place)
    problem = (
        f'There is no variable "{wanted}".{did_you_mean(wanted, every)}' if wanted else "There are several variables."
    )
    raise InputError(f"{problem} Name the customer's message with --message: {some_of(every, 20)}.", place)


def _add_cases(layers: list[Layer], variables: dict[str, Any], message: str, found: Import) -> None:
    test = layers[-1]
    settings = {key: plain_data(value) for layer in layers for key, value in _part(layer, "options").items()}
    asserting = layers[-1:] if settings.get("disableDefaultAsserts") else layers
    expectations = [pair for layer in asserting for pair in _expectations(layer, found)]
    for layer in layers:
        _warn_of_the_rest(layer, found)
    for combination in _combinations(variables, not settings.get("disableVarExpansion"), test.place):
        context = _resolved(combination, test, found)
        draft = Draft(test.place, title=cell_text(test.data.get("description")), expectations=expectations)
        draft.notes += filter(None, [draft.title])
        ask(draft, cell_text(context.pop(message, None)))
        if not draft.talk:
            found.skip(test.place, f"The test has no {quoted(message)}, so there is no message to send.")
            continue
        draft.context = context
        draft.tag_all({key: value for layer in layers for key, value in _part(layer, "metadata").items()})
        if (output := test.data.get("providerOutput")) is not None:
            draft.replies = [{"text": cell_text(output)}]
        found.drafts.append(draft)


def _part(layer: Layer, key: str) -> dict[str, Any]:
    value = layer.data.get(key)
    return value if isinstance(value, dict) else {}


def _warn_of_the_rest(layer: Layer, found: Import) -> None:
    options = (name for name in _part(layer, "options") if name not in _OBEYED_OPTIONS)
    for name in (*options, *(key for key in layer.data if key not in _CARRIED_OVER)):
        found.warn(f"{quoted(name)} has no equivalent, and was left out.", layer.place)
    if layer.data.get("threshold") is not None:
        found.warn("A test's threshold was left out: a case must pass every expectation.", layer.place)


def _combinations(variables: dict[str, Any], expands: bool, place: Place) -> Iterator[dict[str, Any]]:
    """A variable that is a list of texts makes a case for each of them."""
    choices = [value if expands and _is_text_list(value) else [value] for value in variables.values()]
    if prod(map(len, choices)) > _MOST_COMBINATIONS:
        raise InputError(f"The lists under vars multiply to over {_MOST_COMBINATIONS:,} cases. Shorten them.", place)
    return (dict(zip(variables, values, strict=True)) for values in product(*choices))


def _is_text_list(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first.value() if isinstance(first, Bare) else first, str)


def _resolved(variables: dict[str, Any], test: Layer, found: Import) -> dict[str, Any]:
    resolved = {}
    for name, value in variables.items():
        try:
            resolved[name] = test.source.content(value)
        except ValueError as error:
            found.drop(Assertion(test.place, f"{name}: {cell_text(value)}"), str(error))
        if isinstance(value, str) and TEMPLATE.search(value):
            found.warn(f"The variable {quoted(name)} holds a template, which is kept as plain text.", test.place)
    return resolved


def _expectations(layer: Layer, found: Import) -> Expectations:
    expectations = []
    for assertion, data in _assertions(layer.data, Assertion(layer.place, ""), layer, found, count(1)):
        try:
            expectations.append((assertion, expectation(_with_content(data, layer.source))))
        except ValueError as error:
            found.drop(assertion, str(error))
            continue
        if data.get("threshold") is not None and data.get("type") != "latency":
            found.warn("An assertion's threshold was left out: a criterion passes or fails.", assertion.place)
    return expectations


def _with_content(data: dict[str, Any], source: Source) -> dict[str, Any]:
    if is_code(data.get("type")):
        return data
    value = data.get("value")
    return data | {"value": list(map(source.content, value)) if isinstance(value, list) else source.content(value)}


def _assertions(
    parent: dict[str, Any], above: Assertion, layer: Layer, found: Import, visits: Iterator[int]
) -> Iterator[tuple[Assertion, dict[str, Any]]]:
    """Those under `assert`, with references followed and sets opened."""
    written = parent.get("assert") or []
    for index, item in enumerate(written if isinstance(written, list) else [written]):
        here = Assertion(place_of(parent, ("assert", index), above.place), cell_text(item), (*above.position, index))
        if next(visits) > _MOST_ASSERTIONS:
            problem = f"This test has over {_MOST_ASSERTIONS:,} assertions, once its references are followed."
            raise InputError(f"{problem} Name each assert-set once.", layer.place)
        try:
            data = _definition(item, layer.source, len(here.position))
        except ValueError as error:
            found.drop(here, str(error))
            continue
        if data.get("type") != "assert-set":
            yield (
                replace(here, text=": ".join(filter(None, map(cell_text, (data.get("type"), data.get("value")))))),
                data,
            )
            continue
        for member in _assertions(data, here, layer, found, visits):
            if plain_data(data.get("threshold")) in (None, 1):
                yield member
            else:
                found.drop(member[0], "it is in an assert-set of which only a share must pass")


def _definition(item: Any, source: Source, depth: int) -> dict[str, Any]:
    if depth > MAX_NESTING:
        raise InputError("An assert-set refers to itself. Remove the $ref inside it.", Place(display_path(source.path)))
    data = source.content(item)
    if isinstance(data, list):
        return {"type": "assert-set", "assert": data}
    if not isinstance(data, dict) or not data.get("type"):
        raise ValueError("it has no type")
    return data
