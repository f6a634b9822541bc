"""promptfoo's tests as cases, gathered from a config, the files that it includes, and tables."""

import glob
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count, product
from math import prod
from pathlib import Path
from typing import Any

from judge.core.display import excerpt, some_of
from judge.core.errors import InputError, Place, did_you_mean
from judge.core.limits import MAX_NESTING
from judge.core.model import Bare, plain_data
from judge.formats.files import display_path, read_text
from judge.formats.located import has_part, place_of
from judge.formats.tables import TABLE_SUFFIXES, Row, Table, column_name
from judge.formats.tables.table import cell_text, quoted
from judge.formats.yaml_reader import read_yaml
from judge.importers.drafts import Assertion, CaseDraft, ImportOptions, ImportResult
from judge.importers.promptfoo_assertions import TEMPLATE, comma_list, expectation, from_cell, is_code
from judge.importers.records import ask, read_source

_FILE = "file://"

_MOST_USES = 1_000
_DOCUMENTS = (".yaml", ".yml", ".json")
_TEXTS = (".txt", ".md", ".html", ".xml")
_CODE_FILE = re.compile(r"\.(py|[cm]?[jt]s|rb|sh)(:[\w.:]+)?$")
_TEST_KEYS = frozenset({"vars", "assert"})
_CONFIG_KEYS = frozenset({"tests", "scenarios", "defaultTest", "prompts", "providers"})
_COLUMNS = ("__expected", *(f"__expected{n}" for n in range(1, 10)), "__description", "__providerOutput")

_MOST_COMBINATIONS = 10_000
_MOST_ASSERTIONS = 1_000
_CARRIED_OVER = frozenset({"vars", "assert", "metadata", "description", "providerOutput", "options", "threshold"})
_OBEYED_OPTIONS = frozenset({"disableVarExpansion", "disableDefaultAsserts"})

Expectations = list[tuple[Assertion, dict[str, Any]]]


@dataclass(frozen=True, slots=True)
class PromptfooTests:
    """A file of tests, against which includes and references are resolved."""

    path: Path
    folders: tuple[Path, ...]
    """An include must lie in one of these, so that somebody else's config can't pull in a private file."""
    document: Any = None
    includers: tuple[Path, ...] = ()
    pointers: tuple[str, ...] = ()
    """The `$ref`s that led to the tests in hand."""
    followed: Counter[tuple[Path, str]] = field(default_factory=Counter)
    """How often each reference to tests was followed, in the whole import."""

    def count(self, reference: str, place: Place) -> None:
        """Lists that each name the next one several times would multiply without end."""
        self.followed[self.path, reference] += 1
        if self.followed[self.path, reference] > _MOST_USES:
            problem = f'"{excerpt(reference)}" is followed over {_MOST_USES:,} times, as references multiply.'
            raise InputError(f"{problem} Name each list of tests once.", place)

    def locate(self, reference: str) -> list[Path]:
        """The files that a reference names. Raises ValueError for what is not read."""
        name = reference.removeprefix(_FILE)
        if _CODE_FILE.search(name):
            raise ValueError("it is code, which is never run")
        if "://" in name:
            raise ValueError("nothing is downloaded. Save it as a file, and import that")
        matches = sorted(glob.glob(name, root_dir=self.path.parent, recursive=True))  # noqa: PTH207 (it may be absolute)
        paths = [self.path.parent / match for match in matches or [name]]
        if not all(any(path.resolve().is_relative_to(folder) for folder in self.folders) for path in paths):
            raise ValueError("it lies outside both the working folder and the imported file's folder")
        return paths

    def content(self, value: Any) -> Any:
        """The value itself, or what its `file://` or `$ref` stands for. Raises ValueError."""
        if isinstance(value, dict) and "$ref" in value:
            return self._follow(cell_text(value["$ref"]))
        if not isinstance(value, str) or not value.startswith(_FILE):
            return value
        path, *others = self.locate(value)
        if others or path.suffix.lower() not in (*_DOCUMENTS, *_TEXTS):
            raise ValueError("it does not name one text, YAML or JSON file")
        return read_yaml(path) if path.suffix.lower() in _DOCUMENTS else read_text(path).strip()

    def _follow(self, pointer: str) -> Any:
        file, _, keys = pointer.partition("#")
        value = self.content(_FILE + file.removeprefix(_FILE)) if file else self.document
        for key in keys.split("/")[1:]:
            part = int(key) if isinstance(value, list) and key.isdecimal() else key
            if not has_part(value, part):
                raise ValueError(f'"{excerpt(pointer)}" points at nothing')
            value = value[part]
        return value


@dataclass(frozen=True, slots=True)
class Layer:
    """A test, or what several tests share: `defaultTest`, or a scenario's config."""

    data: dict[str, Any]
    place: Place
    source: PromptfooTests


@dataclass(slots=True)
class Gatherer:
    options: ImportOptions
    found: ImportResult

    def gather(self, path: Path) -> list[list[Layer]]:
        """Each test, after the layers that it inherits."""
        source = PromptfooTests(path, (Path.cwd().resolve(), path.resolve().parent))
        document = read_yaml(path) if path.suffix.lower() in _DOCUMENTS else None
        if isinstance(document, dict) and document.keys() & _CONFIG_KEYS and not document.keys() & _TEST_KEYS:
            return list(self._config(replace(source, document=document)))
        return [[test] for test in self._file(source, document)]

    def _config(self, source: PromptfooTests) -> Iterator[list[Layer]]:
        config, place = source.document, Place(display_path(source.path))
        if unused := [key for key in ("prompts", "providers", "targets", "redteam", "extensions") if config.get(key)]:
            self.found.warn(f"Not imported: {', '.join(unused)}. Your agent gets each case's message as it is.", place)
        defaults = list(self._under(config, "defaultTest", source, place))
        for test in self._under(config, "tests", source, place):
            yield [*defaults, test]
        for scenario in self._under(config, "scenarios", source, place):
            parts = (self._under(scenario.data, key, scenario.source, scenario.place) for key in ("config", "tests"))
            settings, tests = (list(part) or [replace(scenario, data={})] for part in parts)
            yield from ([*defaults, setting, test] for setting in settings for test in tests)

    def _under(self, parent: Any, key: str | int, source: PromptfooTests, place: Place) -> Iterator[Layer]:
        if has_part(parent, key):
            yield from self._layers(parent[key], source, place_of(parent, (key,), place))

    def _layers(self, value: Any, source: PromptfooTests, place: Place) -> Iterator[Layer]:
        if isinstance(value, list):
            for index in range(len(value)):
                yield from self._under(value, index, source, place)
        elif isinstance(value, dict) and "$ref" in value:
            yield from self._referred(value, source, place)
        elif isinstance(value, dict) and "path" in value and not value.keys() & _TEST_KEYS:
            yield from self._include(cell_text(value["path"]), source, place)
        elif isinstance(value, dict):
            yield Layer(value, place, source)
        elif value is not None:
            yield from self._include(cell_text(value), source, place)

    def _referred(self, value: dict[str, Any], source: PromptfooTests, place: Place) -> Iterator[Layer]:
        """Keys beside the `$ref` win over those of the test that it names."""
        pointer = cell_text(value["$ref"])
        if pointer in source.pointers or len(source.pointers) > MAX_NESTING:
            raise InputError(f'"{excerpt(pointer)}" refers to itself. Remove this line.', place)
        try:
            named = source.content(value)
        except ValueError as error:
            self.found.drop(Assertion(place, f"$ref: {pointer}"), str(error))
            return
        if isinstance(named, list):
            source.count(pointer, place)
        beside = {key: part for key, part in value.items() if key != "$ref"}
        for layer in self._layers(named, replace(source, pointers=(*source.pointers, pointer)), place):
            yield replace(layer, data=layer.data | beside, place=place) if beside else replace(layer, place=place)

    def _include(self, reference: str, source: PromptfooTests, place: Place) -> Iterator[Layer]:
        try:
            paths = source.locate(reference)
        except ValueError as error:
            self.found.drop(Assertion(place, reference), str(error))
            return
        source.count(reference, place)
        includers = (*source.includers, source.path.resolve())
        for path in paths:
            if path.resolve() in includers or len(includers) > MAX_NESTING:
                raise InputError(f'"{excerpt(reference)}" includes a file that includes it. Remove this line.', place)
            if not path.exists():
                raise InputError(
                    f'There is no file "{excerpt(reference)}". Paths start from this file\'s folder.', place
                )
            document = read_yaml(path) if path.suffix.lower() in _DOCUMENTS else None
            yield from self._file(replace(source, path=path, includers=includers), document)

    def _file(self, source: PromptfooTests, document: Any) -> Iterator[Layer]:
        place = Place(display_path(source.path))
        if source.path.suffix.lower() in _DOCUMENTS:
            tests = document.get("tests", document) if isinstance(document, dict) else document
            yield from self._layers(tests, replace(source, document=source.document or document), place)
        elif source.includers and source.path.suffix.lower() not in TABLE_SUFFIXES:
            raise InputError("Tests can't be read from this kind of file. Save them as YAML, JSON or CSV.", place)
        else:
            table = read_source(source.path, self.options, (*_COLUMNS, self.options.message or ""), self.found)
            yield from (Layer(_row_test(row, table), row.place, source) for row in table.rows)


def read(path: Path, options: ImportOptions) -> ImportResult:
    found = ImportResult()
    tests = Gatherer(options, found).gather(path)
    variables = [[_variables(layer, found) for layer in layers] for layers in tests]
    if tests:
        message = _message_variable(variables, options.message, Place(display_path(path)))
        for layers, own in zip(tests, variables, strict=True):
            _add_cases(layers, {name: value for layer in own for name, value in layer.items()}, message, found)
    return found


def _row_test(row: Row, table: Table) -> dict[str, Any]:
    if table.is_json and row.cells.keys() & _TEST_KEYS:
        return {table.columns[name]: cell for name, cell in row.cells.items()}
    test: dict[str, Any] = {"vars": {}, "assert": [], "metadata": {}, "options": {}}
    for name, cell in row.cells.items():
        header = table.columns[name]
        if name.startswith("__expected"):
            if text := cell_text(cell):
                test["assert"].append(from_cell(text))
        elif name.startswith("__metadata:"):
            key = header.partition(":")[2]
            test["metadata"][key.removesuffix("[]")] = comma_list(cell_text(cell)) if key.endswith("[]") else cell
        elif name in ("__description", "__provideroutput", "__threshold"):
            test[name[2:].replace("output", "Output")] = cell
        elif name.startswith("__"):
            test["options"][header] = cell
        else:
            test["vars"][header] = cell
    return test


def _variables(layer: Layer, found: ImportResult) -> dict[str, Any]:
    written = layer.data.get("vars") or {}
    merged: dict[str, Any] = {}
    for part in written if isinstance(written, list) else [written]:
        try:
            variables = layer.source.content(_FILE + part.removeprefix(_FILE) if isinstance(part, str) else part)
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


def _add_cases(layers: list[Layer], variables: dict[str, Any], message: str, found: ImportResult) -> None:
    test = layers[-1]
    settings = {key: plain_data(value) for layer in layers for key, value in _part(layer, "options").items()}
    asserting = layers[-1:] if settings.get("disableDefaultAsserts") else layers
    expectations = [pair for layer in asserting for pair in _expectations(layer, found)]
    for layer in layers:
        _warn_of_the_rest(layer, found)
    for combination in _combinations(variables, not settings.get("disableVarExpansion"), test.place):
        context = _resolved(combination, test, found)
        draft = CaseDraft(test.place, title=cell_text(test.data.get("description")), expectations=expectations)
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


def _warn_of_the_rest(layer: Layer, found: ImportResult) -> None:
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


def _resolved(variables: dict[str, Any], test: Layer, found: ImportResult) -> dict[str, Any]:
    resolved = {}
    for name, value in variables.items():
        try:
            resolved[name] = test.source.content(value)
        except ValueError as error:
            found.drop(Assertion(test.place, f"{name}: {cell_text(value)}"), str(error))
        if isinstance(value, str) and TEMPLATE.search(value):
            found.warn(f"The variable {quoted(name)} holds a template, which is kept as plain text.", test.place)
    return resolved


def _expectations(layer: Layer, found: ImportResult) -> Expectations:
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


def _with_content(data: dict[str, Any], source: PromptfooTests) -> dict[str, Any]:
    if is_code(data.get("type")):
        return data
    value = data.get("value")
    return data | {"value": list(map(source.content, value)) if isinstance(value, list) else source.content(value)}


def _assertions(
    parent: dict[str, Any], above: Assertion, layer: Layer, found: ImportResult, visits: Iterator[int]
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


def _definition(item: Any, source: PromptfooTests, depth: int) -> dict[str, Any]:
    if depth > MAX_NESTING:
        raise InputError("An assert-set refers to itself. Remove the $ref inside it.", Place(display_path(source.path)))
    data = source.content(item)
    if isinstance(data, list):
        return {"type": "assert-set", "assert": data}
    if not isinstance(data, dict) or not data.get("type"):
        raise ValueError("it has no type")
    return data
