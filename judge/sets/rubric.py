"""Finds and reads rubrics with all that they extend, and checks the grades that a set names against its rubric."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from judge.core.budgets import Project
from judge.core.errors import InputError, Place, Problem, did_you_mean
from judge.core.expect import CHECK_NAMES, CRITERIA, SHARED_NAMES, Expect
from judge.core.golden_set import GoldenSet, SetSettings
from judge.core.grade import RULES, is_rule
from judge.core.rubric import Dimension, Rubric
from judge.formats.files import display_path, read_text
from judge.formats.located import KeyPath, place_of
from judge.formats.validation import validate
from judge.formats.yaml_reader import parse_yaml, read_yaml
from judge.sets.golden_set import SET_FILES, PartialSet, find_set_file, in_reading_order, read_draft
from judge.sets.project import bundled

_SUFFIXES = (".yaml", ".yml", ".json")
_MOST_FILES = 100

_DEEPEST_SET = 4
_NOT_THE_PROJECTS = {"node_modules", "site-packages", "venv", "__pycache__"}


class Definition(NamedTuple):
    """What one file says of a dimension."""

    data: Any
    place: Place
    anchors: int


@dataclass(frozen=True, slots=True)
class RubricFile:
    path: Path
    rubric: Rubric
    """With what it inherits written out."""
    definitions: dict[str, tuple[Definition, ...]]
    """For each dimension, the file that made it and then those that amend it."""
    paths: frozenset[Path]
    """This file and all that it extends, resolved."""

    def place(self, dimension: str, *keys: str | int) -> Place:
        """In whichever file it was written. Anchors are counted through all the files."""
        definitions = self.definitions[dimension]
        if len(keys) > 1 and keys[0] == "anchors":
            index = int(keys[1])
            for one in definitions:
                if index < one.anchors:
                    return place_of(one.data, ("anchors", index, *keys[2:]), one.place)
                index -= one.anchors
        one = next((one for one in reversed(definitions) if keys and keys[0] in one.data), definitions[-1])
        return place_of(one.data, keys, one.place) if keys else one.place


@dataclass
class RubricReader:
    project: Project | None
    """None to know only the built-in rubrics by name."""
    texts: Mapping[Path, str] = field(default_factory=dict)
    """What to read in place of some files."""
    _done: dict[Path, RubricFile] = field(default_factory=dict, init=False)

    def exists(self, path: Path) -> bool:
        return path.is_file()

    def text(self, path: Path) -> str:
        if path in self.texts:
            return self.texts[path]
        # Guessing the encoding of our own files would load chardet's models, a tenth of a second for every command.
        return path.read_text(encoding="utf-8") if path.parent == bundled("rubrics") else read_text(path)

    def shown(self, path: Path) -> str:
        return display_path(path)

    def find(self, reference: str, folder: Path, extender: Path | None = None) -> Path:
        """A path is read from `folder`. A name is looked up in the project's rubrics/, then in ours."""
        if reference.lower().endswith(_SUFFIXES) or "/" in reference or "\\" in reference:
            path = folder / reference.replace("\\", "/")
            if self.exists(path):
                return path
            start = "this rubric's folder" if extender else "the set"
            raise InputError(f'there is no rubric at {self.shown(path)}. The path "{reference}" starts from {start}.')
        folders = [*([self.project.root / "rubrics"] if self.project else []), bundled("rubrics")]
        found = [path for one in folders for end in _SUFFIXES if self.exists(path := one / f"{reference}{end}")]
        if found:
            # So a project's own `support` can extend ours.
            return next((path for path in found if path.resolve() != extender), found[0])
        names = sorted({path.stem for one in folders for end in _SUFFIXES for path in one.glob(f"*{end}")})
        hint = did_you_mean(reference, names) or f" Use one of {', '.join(names)}, or a path such as rubric.yaml."
        raise InputError(f'there is no rubric named "{reference}" in rubrics/ or built in.{hint}')

    def read(self, path: Path, extenders: tuple[Path, ...] = ()) -> RubricFile:
        if path.resolve() not in self._done:
            self._done[path.resolve()] = self._read(path, (*extenders, path.resolve()))
        return self._done[path.resolve()]

    def _read(self, path: Path, chain: tuple[Path, ...]) -> RubricFile:
        problems: list[Problem] = []
        place = Place(self.shown(path), 1)
        data = parse_yaml(self.text(path), place.file, problems)
        parents = list(self._parents(data, place, chain))
        owners = {name: parent for parent in parents for name in parent.rubric.dimensions}
        inherited = {name: parent.rubric.dimensions[name] for name, parent in owners.items()}
        whole = _with_inherited(data, inherited, place, problems) if parents else {} if data is None else data
        rubric = validate(Rubric, whole, place, problems)
        if rubric is None or problems:
            raise InputError(in_reading_order(problems, first=place.file))
        dimensions, definitions, written = dict(rubric.dimensions), {}, data.get("dimensions") or {}
        for name, own in rubric.dimensions.items():
            if name not in written:
                definitions[name] = owners[name].definitions[name]
                continue
            definitions[name] = (
                Definition(written[name], place_of(data, ("dimensions", name), place), len(own.anchors)),
            )
            if name in inherited and _amends(written[name]):
                dimensions[name] = own.model_copy(update={"anchors": (*inherited[name].anchors, *own.anchors)})
                definitions[name] = (*owners[name].definitions[name], *definitions[name])
        resolved = rubric.model_copy(update={"name": rubric.name or path.stem, "extends": (), "dimensions": dimensions})
        return RubricFile(path, resolved, definitions, frozenset(chain[-1:]).union(*(one.paths for one in parents)))

    def _parents(self, data: Any, place: Place, chain: tuple[Path, ...]) -> Iterator[RubricFile]:
        written = data.get("extends") if isinstance(data, dict) else None
        references = written if isinstance(written, list) else [] if written is None else [written]
        for index, reference in enumerate(references):
            at = place_of(data, ("extends", index), place)
            if not isinstance(reference, str) or not reference.strip():
                raise InputError('"extends" takes a rubric\'s name or path, or a list of them.', at)
            try:
                path = self.find(reference, chain[-1].parent, extender=chain[-1])
            except InputError as error:
                raise InputError(str(error), at) from None
            if path.resolve() in chain:
                circle = " extends ".join(map(self.shown, (*chain[chain.index(path.resolve()) :], path)))
                raise InputError(f'this makes a circle: {circle}. Take one "extends" out.', at)
            if len(chain) >= _MOST_FILES:
                raise InputError(f"more than {_MOST_FILES} rubrics extend one another here. Merge some.", at)
            yield self.read(path, chain)


def _amends(written: Any) -> bool:
    """With a question of its own it is another dimension, which the inherited anchors would not fit."""
    return isinstance(written, dict) and written.get("question") is None


def _with_inherited(data: Any, inherited: dict[str, Dimension], place: Place, problems: list[Problem]) -> Any:
    """A copy with the same lines. Inherited anchors are added later, so that errors count the file's own."""
    written = data.get("dimensions") or {}
    if not isinstance(written, dict):
        return data
    whole, dimensions = copy(data), copy(written)
    dimensions.clear()
    dimensions.update(inherited | written)
    for name, own in written.items():
        at = place_of(data, ("dimensions", name), place)
        if own is None:
            del dimensions[name]
        if name not in inherited and (own is None or _amends(own)):
            dimensions.pop(name, None)
            remedy = "Remove this line." if own is None else 'A new dimension needs a "question".'
            hint = did_you_mean(name, inherited) or f" {remedy} Those inherited are: {', '.join(inherited)}."
            problems.append(Problem(f'no dimension "{name}" is inherited.{hint}', at))
        elif _amends(own):
            base = inherited[name]
            dimensions[name] = amended = copy(own)
            amended.update({k: v for k, v in base.as_written().items() if k != "anchors" and own.get(k) is None})
            for key in ("scale", "scope") if base.anchors else ():
                if own.get(key) not in (None, getattr(base, key)):
                    message = f'the inherited anchors do not fit another {key}. Add a "question" to start afresh.'
                    problems.append(Problem(message, place_of(own, (key,), at)))
    whole["dimensions"] = dimensions
    return whole


def find_rubric(reference: str, set_folder: Path, project: Project) -> Path:
    return RubricReader(project).find(reference, set_folder)


def load_rubric(path: Path, project: Project | None = None) -> Rubric:
    return RubricReader(project).read(path).rubric


def load_set_and_rubric(folder: Path, project: Project, needs_agent: bool = True) -> tuple[GoldenSet, Rubric]:
    """Raises one InputError with the problems of both. See `load_set` for `needs_agent`."""
    draft = read_draft(folder, needs_agent)
    rubric = draft_rubric(draft, project)
    golden_set = draft.finish()
    assert rubric is not None, "a missing rubric is one of the draft's problems"
    return golden_set, rubric


def draft_rubric(draft: PartialSet, project: Project, given: Rubric | None = None) -> Rubric | None:
    """None when there is a problem with it, which is added to the draft's. `given` stands in for the set's."""
    parsed = draft.parsed
    if parsed.lost("rubric"):
        return None
    try:
        rubric = given or load_rubric(find_rubric(parsed.settings.rubric, draft.folder, project), project)
    except InputError as error:
        at = parsed.place_of(("rubric",))
        draft.problems.extend(Problem(problem.message, problem.place or at) for problem in error.problems)
        return None
    names = [(name, parsed.place_of(path)) for name, path in _names_in_settings(parsed.settings)]
    draft.problems.extend(_unknown_grades([*names, *draft.loader.grade_names], rubric, draft))
    draft.problems.extend(_names_used_twice(rubric, draft))
    return rubric


def _expectations(draft: PartialSet) -> Iterator[tuple[Expect, Place | None]]:
    yield draft.parsed.settings.defaults.expect, draft.parsed.place_of(("defaults", "expect"))
    for case in draft.loader.cases:
        for expect in case.expectations:
            yield expect, draft.loader.places.get(case.id)


def _names_used_twice(rubric: Rubric, draft: PartialSet) -> Iterator[Problem]:
    for name in sorted(SHARED_NAMES & rubric.dimensions.keys()):
        for place in islice((at for expect, at in _expectations(draft) if getattr(expect, name) is not None), 1):
            yield Problem(f'"{name}" is a check here, and a dimension of {rubric.name}. Rename the dimension.', place)


def _names_in_settings(settings: SetSettings) -> Iterator[tuple[str, KeyPath]]:
    for number, name in enumerate(settings.defaults.expect.severe):
        yield name, ("defaults", "expect", "severe", number)
    for name in settings.gate.grades:
        yield name, ("gate", "grades", name)
    for tag, gate in settings.gate.tags.items():
        for name in gate.grades:
            yield name, ("gate", "tags", tag, "grades", name)


def _unknown_grades(names: Iterable[tuple[str, Place]], rubric: Rubric, draft: PartialSet) -> Iterator[Problem]:
    known = {*CHECK_NAMES, *SHARED_NAMES, CRITERIA, *rubric.dimensions}
    rules: set[str] | None = None
    has_problems = bool(draft.problems)
    hints = {"answer": ' Did you mean "correct_answer"?'} if "correct_answer" in known else {}
    for name, place in names:
        grade, at, turn = name.partition("@")
        if is_rule(grade) and RULES not in rubric.dimensions:
            if rules is None:
                rules = {f"{RULES}.{rule}" for expect, _ in _expectations(draft) for rule in expect.rules or ()}
            # A rule with a problem of its own is missing here, and one message about it is enough.
            if grade not in rules and not has_problems:
                hint = did_you_mean(grade, rules) or ' Define it under "rules" in an expect.'
                yield Problem(f'"{name}" names no rule of this set.{hint}', place)
                continue
        if grade.partition(".")[0] in known and (not at or turn.isdecimal()):
            continue
        if name not in hints:
            hints[name] = did_you_mean(name, known) or f" Its dimensions are: {', '.join(rubric.dimensions)}."
        yield Problem(f'"{name}" is neither a check nor a dimension of the rubric {rubric.name}.{hints[name]}', place)


def locate_rubric(reference: str, project: Project) -> Path:
    """A path starts from the working folder. Anything else is a rubric's name."""
    path = Path(reference)
    is_path = path.suffix.lower() in _SUFFIXES or len(path.parts) > 1
    return path if is_path or path.is_file() else find_rubric(reference, Path(), project)


def open_rubric(reference: str, project: Project) -> RubricFile:
    return RubricReader(project).read(locate_rubric(reference, project))


def only_dimensions(rubric: Rubric, names: Collection[str]) -> Rubric:
    """All of them when `names` is empty."""
    for name in names:
        if name not in rubric.dimensions:
            hint = did_you_mean(name, rubric.dimensions) or f" It has {', '.join(rubric.dimensions)}."
            raise InputError(f'The rubric {rubric.name} has no dimension "{name}".{hint}')
    kept = {name: dimension for name, dimension in rubric.dimensions.items() if not names or name in names}
    return rubric.model_copy(update={"dimensions": kept})


def sets_using(rubric: Path, project: Project, unreadable: list[str]) -> list[Path]:
    """The folders of the project's sets that are judged by this file, or by one that extends it."""
    folders, reader = [], RubricReader(project)
    for folder in _set_folders(project.root):
        try:
            if rubric.resolve() in reader.read(_rubric_of(folder, project)).paths:
                folders.append(folder)
        except InputError as error:
            unreadable.append(f"Can't tell whether {display_path(folder)} uses this rubric: {error.problems[0]}")
    return folders


def _rubric_of(folder: Path, project: Project) -> Path:
    settings = read_yaml(find_set_file(folder))
    reference = settings.get("rubric") if isinstance(settings, dict) else None
    return find_rubric(str(reference or SetSettings.model_fields["rubric"].default), folder, project)


def _set_folders(root: Path) -> Iterator[Path]:
    for name, folders, files in os.walk(root):
        folder = Path(name)
        is_deepest = len(folder.relative_to(root).parts) >= _DEEPEST_SET
        folders[:] = [] if is_deepest else sorted(f for f in folders if f[0] != "." and f not in _NOT_THE_PROJECTS)
        if any(file in files for file in SET_FILES):
            yield folder
