"""Errors that a user can act on. The command line turns them into a message and an exit code."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from enum import IntEnum
from pathlib import Path
from typing import Any

from judge.core.secrets import redact


class ExitCode(IntEnum):
    PASS = 0
    FAIL = 1
    BAD_INPUT = 2
    INCOMPLETE = 3
    BUG = 4


@dataclass(frozen=True, slots=True)
class Place:
    """A file, as the user would name it, and a line or row counted from 1."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"


@dataclass(frozen=True, slots=True)
class Problem:
    """What is wrong, and what to do about it."""

    message: str
    place: Place | None = None

    def __str__(self) -> str:
        return self.message if self.place is None else f"{self.place}: {self.message}"


class JudgeError(Exception):
    """The base of every error that is not a bug."""

    exit_code = ExitCode.BAD_INPUT


class InputError(JudgeError):
    """Bad input or usage, found before anything was spent."""

    def __init__(self, problems: str | Iterable[Problem], place: Place | None = None) -> None:
        self.problems = (Problem(problems, place),) if isinstance(problems, str) else tuple(problems)
        super().__init__("\n".join(map(str, self.problems)))


class IncompleteError(JudgeError):
    """The work could not be finished. What was done so far is kept."""

    exit_code = ExitCode.INCOMPLETE


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, with a leading space; empty when none is near."""
    nearest = get_close_matches(word, list(known), n=1)
    return f' Did you mean "{nearest[0]}"?' if nearest else ""


def require_readable(found: object, newest_known: int, path: Path) -> None:
    if not isinstance(found, int) or found < 1:
        raise InputError("has no format number, so judge did not write it, or it is damaged.", Place(str(path)))
    if found > newest_known:
        problem = f"is in format {found}, from a newer judge. This one reads up to format {newest_known}: upgrade it."
        raise InputError(problem, Place(str(path)))


def problems_json(problems: Iterable[Problem]) -> list[dict[str, Any]]:
    return [
        {"file": one.place and one.place.file, "line": one.place and one.place.line, "message": redact(one.message)}
        for one in problems
    ]
