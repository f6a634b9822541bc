"""Reads a golden set's `knowledge/` folder."""

import unicodedata
from pathlib import Path

from judge.core.digests import text_digest
from judge.core.errors import InputError, Place, Problem
from judge.core.golden_set import Document
from judge.inputs.files import display_path, read_text
from judge.inputs.folders import files_under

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
        text = _read(path, problems)
        documents[name] = Document(name, text, text_digest(text))
    return documents


def _read(path: Path, problems: list[Problem]) -> str:
    """An unreadable document keeps its id, so that the cases which name it are not blamed too."""
    try:
        if path.suffix.lower() not in _NOT_TEXT and "\0" not in (text := read_text(path)):
            return text
        message = "this is not a text file, so a judge can't read it. Save it as text, or move it out of knowledge/."
        problems.append(Problem(message, Place(display_path(path))))
    except InputError as error:
        problems += error.problems
    return ""
