"""Reads YAML and JSON files with their lines, and their scalars as typed. Nothing in a file is ever run."""

import re
from pathlib import Path
from typing import Any

from judge.core.errors import InputError, Place, Problem
from judge.formats.files import display_path, read_text
from judge.formats.json_reader import build_json, check_json
from judge.formats.located import LocatedList, unlocated
from judge.formats.tree_builder import TreeBuilder
from judge.formats.yaml_events import build_yaml

_OPENS_AS_JSON = re.compile(r"\s*[\[{]")


def read_yaml(path: Path, problems: list[Problem] | None = None, warnings: list[Problem] | None = None) -> Any:
    """The file's one document, or None if it is empty. Duplicate keys go to `problems` if given, else raise."""
    return parse_yaml(read_text(path), display_path(path), problems, warnings)


def parse_yaml(text: str, file: str, problems: list[Problem] | None, warnings: list[Problem] | None = None) -> Any:
    found: list[Problem] = [] if problems is None else problems
    documents = _parse(text, file, found, [] if warnings is None else warnings)
    if len(documents) > 1:
        message = 'a second document starts here, and this file takes only one. Remove the "---" above it.'
        raise InputError(message, Place(file, documents.lines[1]))
    if problems is None and found:
        raise InputError(found)
    return documents[0] if documents else None


def read_documents(path: Path, problems: list[Problem], warnings: list[Problem]) -> LocatedList:
    """Every document of the file that is not empty. Raises InputError where reading can't go on."""
    return _parse(read_text(path), display_path(path), problems, warnings)


def parse_inline(text: str) -> Any:
    """A value in JSON or in YAML's flow style, as in a table's cell. Its lines are not a file's, so it keeps none."""
    problems: list[Problem] = []
    values = _parse(text, "", problems, [])
    if len(values) != 1:
        raise InputError("not one value. Put several in a list.")
    if problems:
        raise InputError(problems)
    return unlocated(values[0])


def _parse(text: str, file: str, problems: list[Problem], warnings: list[Problem]) -> LocatedList:
    builder = TreeBuilder(file, problems)
    if _is_json(text, file, must_be=file.lower().endswith(".json")):
        build_json(text, builder)
    else:
        warnings += build_yaml(text, file, builder)
    return _without_empty(builder.documents)


def _is_json(text: str, file: str, must_be: bool) -> bool:
    # JSON is YAML in theory, but libyaml refuses its surrogate pairs, long keys and some of its tabs.
    if not (must_be or _OPENS_AS_JSON.match(text)):
        return False
    try:
        check_json(text, file)
    except InputError:
        if must_be:
            raise
        return False
    return True


def _without_empty(documents: LocatedList) -> LocatedList:
    kept = LocatedList(documents.line)
    for document, line in zip(documents, documents.lines, strict=True):
        if document is not None:
            kept.append(document)
            kept.lines.append(line)
    return kept
