"""An earlier version of a rubric: another file, or one in git."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from judge.core.budgets import Project
from judge.core.errors import InputError, Place, Problem
from judge.core.rubric import Rubric
from judge.inputs.files import display_path
from judge.inputs.rubric import load_rubric
from judge.inputs.rubric_files import locate_rubric


def load_earlier(reference: str, current: Path, project: Project) -> Rubric:
    """`reference` is a path, a name, `REV` for `current` as it was then, or `REV:path`. A file wins over a revision."""
    if path := _existing(reference, project):
        return load_rubric(path)
    revision, _, name = reference.partition(":")
    if name:
        # git starts a path at the top of the repository, and a user may mean the working folder.
        folder, spellings = Path.cwd(), [name, f"./{name}"]
    else:
        folder, name = current.resolve().parent, display_path(current)
        spellings = [f"./{current.resolve().name}"]
    commit = _commit(revision, folder)
    if commit is None:
        raise InputError(
            f'"{reference}" is not a rubric\'s file or name, nor a revision of a git repository at '
            f"{display_path(folder)}. Give one such as old.yaml, HEAD~1 or main:rubrics/support.yaml."
        )
    for spelling in spellings:
        if (content := _git(folder, "cat-file", "blob", f"{commit}:{spelling}")) is not None:
            return _load(content, Path(name).name, f"{revision}:{name}")
    raise InputError(f"{name} is not in the revision {revision}. If it had another path then, write {revision}:PATH.")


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


def _load(content: bytes, file_name: str, shown_as: str) -> Rubric:
    with TemporaryDirectory() as folder:
        path = Path(folder) / file_name
        path.write_bytes(content)
        try:
            return load_rubric(path)
        except InputError as error:
            lines = ((problem.message, problem.place.line if problem.place else None) for problem in error.problems)
            raise InputError(Problem(message, Place(shown_as, line)) for message, line in lines) from None
