"""Reads a golden set's documents: its `knowledge/` folder and its policies."""

import os
import unicodedata
from pathlib import Path

from judge.core.digests import text_digest
from judge.core.display import excerpt
from judge.core.errors import InputError, Place, Problem
from judge.core.golden_set import Document
from judge.formats.files import display_path, files_under, read_text

_NOT_TEXT = frozenset(
    ".pdf .doc .docx .odt .xls .xlsx .ods .ppt .pptx .png .jpg .jpeg .gif .webp .zip .gz .sqlite .db .parquet".split()  # noqa: SIM905
)


def load_knowledge(folder: Path, problems: list[Problem]) -> dict[str, Document] | None:
    """The documents by id, which is the path without its extension. None when there is no such folder."""
    if not folder.is_dir():
        return None
    documents: dict[str, Document] = {}
    files: dict[str, str] = {}
    for path in files_under(folder, problems):
        # macOS hands back accented names decomposed.
        name = unicodedata.normalize("NFC", path.relative_to(folder).with_suffix("").as_posix())
        file = display_path(path)
        if files.setdefault(name, file) != file:
            message = f'this document and {files[name]} both have the id "{name}". Rename or remove one.'
            problems.append(Problem(message, Place(file)))
        text = _read(path, problems, "Save it as text, or move it out of knowledge/.")
        documents[name] = Document(name, text, text_digest(text))
    return documents


def load_policy(name: str, folder: Path, named_at: Place, problems: list[Problem]) -> Document:
    """`name` is a path from the set's folder, and becomes the document's id."""
    path, problems_before, text = folder / name.replace("\\", "/"), len(problems), ""
    # Unlike Path.is_file, this takes a name that is too long, as a policy's own text would be.
    if os.path.isfile(path):  # noqa: PTH113
        text = _read(path, problems, "Save the policy as text or Markdown.")
        fault = None if text.strip() else f"{display_path(path)} is empty. Write the rules in it, or remove this key."
    else:
        fault = f'there is no file "{excerpt(name, 60)}". "policy" takes a text file\'s path from the set\'s folder.'
    if fault and len(problems) == problems_before:
        problems.append(Problem(fault, named_at))
    return Document(name, text, text_digest(text))


def _read(path: Path, problems: list[Problem], remedy: str) -> str:
    """An unreadable document keeps its id, so that the cases which name it are not blamed too."""
    try:
        if path.suffix.lower() not in _NOT_TEXT and "\0" not in (text := read_text(path)):
            return text
        message = f"this is not a text file, so a judge can't read it. {remedy}"
        problems.append(Problem(message, Place(display_path(path))))
    except InputError as error:
        problems += error.problems
    return ""
