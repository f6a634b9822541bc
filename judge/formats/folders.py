"""Lists the files that a person put in a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from judge.core.errors import Place, Problem
from judge.formats.files import display_path

_SYSTEM_NAMES = frozenset({"thumbs.db", "desktop.ini", "__macosx", "__pycache__"})


def is_hidden(name: str) -> bool:
    """Hidden files, Office's lock files, and what an operating system leaves behind."""
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_NAMES


def files_under(folder: Path, problems: list[Problem], above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Every file at any depth, in the same order on every system. Links are followed, but not in circles."""
    real = Path(os.path.realpath(folder))
    if real in above:
        return
    try:
        paths = sorted((path for path in folder.iterdir() if not is_hidden(path.name)), key=lambda path: path.name)
    except OSError as error:
        message = f"the folder can't be read ({error.strerror}). Check its permissions."
        problems.append(Problem(message, Place(display_path(folder))))
        return
    for path in paths:
        if path.is_dir():
            yield from files_under(path, problems, above | {real})
        else:
            yield path
