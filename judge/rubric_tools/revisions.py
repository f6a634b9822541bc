"""An earlier version of a rubric: another file, or one in git."""

import io
import os
import subprocess
from pathlib import Path

from judge.core.budgets import Project
from judge.core.errors import InputError, Place
from judge.core.rubric import Rubric
from judge.formats.files import decoded, display_path
from judge.sets.project import bundled
from judge.sets.rubric import RubricReader, load_rubric, locate_rubric


def load_earlier(reference: str, current: Path, project: Project) -> Rubric:
    """`reference` is a path, a name, `REV` for `current` as it was then, or `REV:path`. A file wins over a revision."""
    if path := _existing(reference, project):
        return load_rubric(path, project)
    revision, _, name = reference.partition(":")
    folder = Path.cwd() if name else current.resolve().parent
    commit = _commit(revision, folder)
    if commit is None:
        raise InputError(
            f'"{reference}" is not a rubric\'s file or name, nor a revision of a git repository at '
            f"{display_path(folder)}. Give one such as old.yaml, HEAD~1 or main:rubrics/support.yaml."
        )
    top = Path(os.fsdecode(_git(folder, "rev-parse", "--show-toplevel") or b".").rstrip("\r\n")).resolve()
    reader = _RevisionReader(project, top, commit, revision)
    # git starts a path at the top of the repository, and a user may mean the working folder.
    starts = [folder] if name.startswith(("./", "../")) else [top, folder]
    for path in [start / name for start in starts] if name else [current.resolve()]:
        if reader.committed(path) is not None:
            return reader.read(path).rubric
    name = name or display_path(current)
    raise InputError(f"{name} is not in the revision {revision}. If it had another path then, write {revision}:PATH.")


class _RevisionReader(RubricReader):
    """What a rubric extends is read as it was then too. Only what the repository can't hold is taken as it is now."""

    def __init__(self, project: Project, top: Path, commit: str, revision: str) -> None:
        super().__init__(project)
        self._top, self._commit, self._revision = top, commit, revision

    def committed(self, path: Path) -> bytes | None:
        if not path.resolve().is_relative_to(self._top):
            return None
        return _git(self._top, "cat-file", "blob", f"{self._commit}:{path.resolve().relative_to(self._top).as_posix()}")

    def exists(self, path: Path) -> bool:
        return path.is_file() if self._is_as_now(path) else self.committed(path) is not None

    def text(self, path: Path) -> str:
        content = self.committed(path)
        return super().text(path) if content is None else decoded(io.BytesIO(content), Place(self.shown(path))).read()

    def shown(self, path: Path) -> str:
        return display_path(path) if self._is_as_now(path) else f"{self._revision}:{display_path(path)}"

    def _is_as_now(self, path: Path) -> bool:
        # The built-in rubrics may lie in a virtual environment inside the repository.
        is_built_in = path.resolve().parent == bundled("rubrics").resolve()
        return not path.resolve().is_relative_to(self._top) or (is_built_in and self.committed(path) is None)


def _existing(reference: str, project: Project) -> Path | None:
    try:
        path = locate_rubric(reference, project)
    except InputError:
        return None
    return path if path.is_file() else None


def _commit(revision: str, folder: Path) -> str | None:
    # git would read a leading dash as an option.
    if not revision or revision.startswith("-"):
        return None
    found = _git(folder, "rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")
    commit = (found or b"").decode("ascii", "replace").strip()
    return commit if commit.isalnum() else None


def _git(folder: Path, *arguments: str) -> bytes | None:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    except FileNotFoundError:
        raise InputError("OLD is not a rubric's file or name, and git is not installed to read a revision.") from None
    return None if done.returncode else done.stdout
