"""Finds the project that a command runs in, its budgets.toml, and the files that ship with judge."""

import os
import re
import tomllib
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from judge.core.budgets import Budgets, Project
from judge.core.errors import InputError, Place, Problem
from judge.formats.files import display_path, read_text
from judge.formats.located import TOO_DEEP, LocatedDict
from judge.formats.validation import validate

_BUDGETS_FILE = "budgets.toml"

_DEEPEST_KEY = 3
_PART = r"""(?:[\w-]+|"[^"]*"|'[^']*')"""
_KEY_OR_TABLE = re.compile(rf"\s*(\[*)\s*({_PART}(?:\s*\.\s*{_PART})*)\s*[=\]]")
_POSITION = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)")

_PACKAGE = Path(__file__).resolve().parents[1]


def find_project(start: Path | None = None) -> Project:
    """The project marked by the nearest budgets.toml in `start` (the working folder) or above it."""
    start = (start or Path.cwd()).resolve()
    root = next((folder for folder in (start, *start.parents) if os.path.lexists(folder / _BUDGETS_FILE)), None)
    budgets = Budgets.model_construct() if root is None else _load_budgets(root / _BUDGETS_FILE)
    root = root or start
    override = os.environ.get("JUDGE_HOME")
    home = Path(override).expanduser().resolve() if override else root / ".judge"
    if home.is_file():
        raise InputError("this must be a folder, but is a file. Move it, or set JUDGE_HOME.", Place(display_path(home)))
    return Project(root, home, budgets)


def _load_budgets(path: Path) -> Budgets:
    text, place = read_text(path), Place(display_path(path))
    data = _located(_parse(text, place), (), _key_lines(text), 1)
    problems = _profile_problems(data.get("profiles"), place)
    budgets = validate(Budgets, data, place, problems)
    if budgets is None or problems:
        raise InputError(_with_quoting_hint(problem) for problem in problems)
    return budgets


def _parse(text: str, place: Place) -> dict[str, Any]:
    try:
        return tomllib.loads(text, parse_float=Decimal)
    except RecursionError:
        raise InputError(TOO_DEEP, place) from None
    except (ValueError, ArithmeticError) as error:
        position = _POSITION.search(str(error))
        line = int(position[1]) if position and position[1] else text.rstrip().count("\n") + 1
        hint = 'Write each key once, amounts as 20.00, and model ids in quotes: [prices."openai/my-model"].'
        raise InputError(f"not valid TOML: {_POSITION.sub('', str(error))}. {hint}", Place(place.file, line)) from None


def _key_lines(text: str) -> dict[tuple[str, ...], int]:
    """The line on which each table and key is first named. tomllib keeps no positions."""
    lines: dict[tuple[str, ...], int] = {}
    table: tuple[str, ...] = ()
    for number, line in enumerate(text.split("\n"), 1):
        if match := _KEY_OR_TABLE.match(line):
            parts = tuple(part.strip("\"'") for part in re.findall(_PART, match[2]))
            path = parts if match[1] else table + parts
            table = path if match[1] else table
            for length in range(1, min(len(path), _DEEPEST_KEY) + 1):
                lines.setdefault(path[:length], number)
    return lines


def _located(value: Any, path: tuple[str, ...], lines: dict[tuple[str, ...], int], line: int) -> Any:
    if not isinstance(value, dict) or len(path) >= _DEEPEST_KEY:
        return value
    node = LocatedDict(line)
    for key, item in value.items():
        node.lines[key] = lines.get((*path, key), line)
        node[key] = _located(item, (*path, key), lines, node.lines[key])
    return node


def _profile_problems(profiles: Any, place: Place) -> list[Problem]:
    if not isinstance(profiles, LocatedDict):
        return []
    return [
        Problem(f'the profile "{name}" would be read as an amount. Rename it.', Place(place.file, line))
        for name, line in profiles.lines.items()
        if re.fullmatch(r"[\d.]+", name)
    ]


def _with_quoting_hint(problem: Problem) -> Problem:
    """TOML splits `[prices.gpt-5.4-mini]` at the dot, which shows up as an unknown key that starts with a digit."""
    if split := re.match(r'unknown key "(\d[^"]*)" in prices\.(\S+)\.', problem.message):
        return replace(problem, message=f'put a model id with a dot in quotes: [prices."{split[2]}.{split[1]}"].')
    return problem


def bundled(name: str) -> Path:
    """A path such as `rubrics/support.yaml`. A wheel holds these inside the package, a checkout beside it."""
    in_wheel = _PACKAGE / "_bundled"
    return (in_wheel if in_wheel.is_dir() else _PACKAGE.parent) / name
