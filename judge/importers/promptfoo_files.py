"""Gather promptfoo's tests from a config, the files that it includes, and tables."""

import glob
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from judge.core.display import excerpt
from judge.core.errors import InputError, Place
from judge.core.limits import MAX_NESTING
from judge.formats.files import display_path, read_text
from judge.formats.located import has_part, place_of
from judge.formats.tables import TABLE_SUFFIXES, Row, Table
from judge.formats.tables.table import cell_text
from judge.formats.yaml_reader import read_yaml
from judge.importers.drafts import Assertion, Import, Options
from judge.importers.promptfoo_assertions import comma_list, from_cell
from judge.importers.records import read_source

FILE = "file://"

_MOST_USES = 1_000
_DOCUMENTS = (".yaml", ".yml", ".json")
_TEXTS = (".txt", ".md", ".html", ".xml")
_CODE_FILE = re.compile(r"\.(py|[cm]?[jt]s|rb|sh)(:[\w.:]+)?$")
_TEST_KEYS = frozenset({"vars", "assert"})
_CONFIG_KEYS = frozenset({"tests", "scenarios", "defaultTest", "prompts", "providers"})
_COLUMNS = ("__expected", *(f"__expected{n}" for n in range(1, 10)), "__description", "__providerOutput")


@dataclass(frozen=True, slots=True)
class Source:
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
        name = reference.removeprefix(FILE)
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
        if not isinstance(value, str) or not value.startswith(FILE):
            return value
        path, *others = self.locate(value)
        if others or path.suffix.lower() not in (*_DOCUMENTS, *_TEXTS):
            raise ValueError("it does not name one text, YAML or JSON file")
        return read_yaml(path) if path.suffix.lower() in _DOCUMENTS else read_text(path).strip()

    def _follow(self, pointer: str) -> Any:
        file, _, keys = pointer.partition("#")
        value = self.content(FILE + file.removeprefix(FILE)) if file else self.document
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
    source: Source


@dataclass(slots=True)
class Gatherer:
    options: Options
    found: Import

    def gather(self, path: Path) -> list[list[Layer]]:
        """Each test, after the layers that it inherits."""
        source = Source(path, (Path.cwd().resolve(), path.resolve().parent))
        document = read_yaml(path) if path.suffix.lower() in _DOCUMENTS else None
        if isinstance(document, dict) and document.keys() & _CONFIG_KEYS and not document.keys() & _TEST_KEYS:
            return list(self._config(replace(source, document=document)))
        return [[test] for test in self._file(source, document)]

    def _config(self, source: Source) -> Iterator[list[Layer]]:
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

    def _under(self, parent: Any, key: str | int, source: Source, place: Place) -> Iterator[Layer]:
        if has_part(parent, key):
            yield from self._layers(parent[key], source, place_of(parent, (key,), place))

    def _layers(self, value: Any, source: Source, place: Place) -> Iterator[Layer]:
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

    def _referred(self, value: dict[str, Any], source: Source, place: Place) -> Iterator[Layer]:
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

    def _include(self, reference: str, source: Source, place: Place) -> Iterator[Layer]:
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

    def _file(self, source: Source, document: Any) -> Iterator[Layer]:
        place = Place(display_path(source.path))
        if source.path.suffix.lower() in _DOCUMENTS:
            tests = document.get("tests", document) if isinstance(document, dict) else document
            yield from self._layers(tests, replace(source, document=source.document or document), place)
        elif source.includers and source.path.suffix.lower() not in TABLE_SUFFIXES:
            raise InputError("Tests can't be read from this kind of file. Save them as YAML, JSON or CSV.", place)
        else:
            table = read_source(source.path, self.options, (*_COLUMNS, self.options.message or ""), self.found)
            yield from (Layer(_row_test(row, table), row.place, source) for row in table.rows)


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
