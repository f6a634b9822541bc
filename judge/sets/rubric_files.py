"""A rubric named on the command line: its file, and the sets that use it."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from judge.core.budgets import Project
from judge.core.errors import InputError, did_you_mean
from judge.core.golden_set import SetSettings
from judge.core.rubric import Rubric
from judge.formats.files import display_path
from judge.formats.yaml_reader import read_yaml
from judge.sets.golden_set import SET_FILES, find_set_file
from judge.sets.rubric_reader import SUFFIXES, RubricFile, RubricReader, find_rubric

_DEEPEST_SET = 4
_NOT_THE_PROJECTS = {"node_modules", "site-packages", "venv", "__pycache__"}


def locate_rubric(reference: str, project: Project) -> Path:
    """A path starts from the working folder. Anything else is a rubric's name."""
    path = Path(reference)
    is_path = path.suffix.lower() in SUFFIXES or len(path.parts) > 1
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
