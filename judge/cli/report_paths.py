"""Checks where reports are to go, before anything is spent."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from judge.core.budgets import Project
from judge.core.errors import InputError, Place, Problem
from judge.store.record import RunRecord


def require_writable(files: Mapping[str, Path], inputs: Iterable[Path]) -> None:
    """`files` are by the name of their flag. `inputs` are files and folders that no report may land in."""
    protected, taken = {_real(path) for path in inputs}, dict[Path, str]()
    problems = []
    for flag, path in files.items():
        other = taken.setdefault(_real(path), flag)
        fault = f"--{other} goes there too" if other != flag else _fault(path, protected)
        if fault:
            problems.append(Problem(f"--{flag} can't be written here: {fault}. Name another file.", Place(str(path))))
    if problems:
        raise InputError(problems)


def set_inputs(folder: Path, settings: Mapping[str, Any], places: Iterable[Place]) -> Iterator[Path]:
    """What a golden set is read from."""
    replay = settings.get("agent", {}).get("replay")
    yield from (folder / name for name in ("set.yaml", "cases", "cases.csv", "cases.json", "knowledge", replay) if name)
    yield from map(Path, {place.file for place in places})


def run_inputs(record: RunRecord, project: Project) -> Iterator[Path]:
    folder = project.root / record.manifest.golden_set.folder
    yield from set_inputs(folder, record.inputs.settings, record.inputs.places.values())
    yield from map(Path, filter(None, [record.manifest.replies]))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _fault(path: Path, protected: Collection[Path]) -> str | None:
    real = _real(path)
    if any(place in protected for place in (real, *real.parents)):
        return "the run's inputs are read from there"
    try:
        if path.is_dir():
            return "it is a folder"
        if path.exists() and not path.is_file():
            return None if os.access(path, os.W_OK) else "it is read-only"
        folder = next(parent for parent in real.parents if parent.exists())
    except OSError as error:
        return str(error.strerror).lower()
    if not folder.is_dir():
        return f"{folder.name} is a file, not a folder"
    return None if os.access(folder, os.W_OK | os.X_OK) else "its folder is read-only"
