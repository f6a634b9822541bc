"""Finds a golden set's case files, and reads each into raw cases with their places."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from judge.core.errors import InputError, Place, Problem
from judge.formats.files import display_path, files_under, text_lines
from judge.formats.json_reader import parse_json_value
from judge.formats.located import LocatedDict, LocatedList
from judge.formats.yaml_reader import read_documents
from judge.sets.case_tables import read_case_table

RawCases = Iterator[tuple[Any, Place]]

_DOCUMENTS = (".yaml", ".yml", ".json")
_LINES = (".jsonl", ".ndjson")
_TABLES = (".csv", ".tsv", ".xlsx")
_FORMATS = "YAML, JSON, JSONL, CSV, TSV or XLSX"


@dataclass(slots=True)
class CaseReader:
    columns: Mapping[str, str]
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)

    def read_folder(self, folder: Path) -> RawCases:
        """The cases of `cases.<ext>`, then those under `cases/`."""
        count, problems_before = 0, len(self.problems)
        for path in self._case_files(folder):
            count_before, file_problems = count, len(self.problems)
            try:
                for raw in self._read_file(path):
                    count += 1
                    yield raw
            except InputError as error:
                self.problems += error.problems
            if count == count_before and len(self.problems) == file_problems:
                self.warnings.append(Problem("this file holds no cases.", Place(display_path(path))))
        if not count and len(self.problems) == problems_before:
            message = f"the set has no cases. Write them in cases.yaml or under cases/, as {_FORMATS}."
            self.problems.append(Problem(message, Place(display_path(folder))))

    def _case_files(self, folder: Path) -> list[Path]:
        entries = sorted(folder.iterdir(), key=lambda path: (path.is_dir(), path.name))
        files: list[Path] = []
        for entry in entries:
            if entry.name.lower() == "cases" and entry.is_dir():
                files += [path for path in files_under(entry, self.problems) if self._is_readable(path, strict=True)]
            elif entry.stem.lower() == "cases" and self._is_readable(entry, strict=False):
                files.append(entry)
        return files

    def _is_readable(self, path: Path, strict: bool) -> bool:
        if path.suffix.lower() in (*_DOCUMENTS, *_LINES, *_TABLES):
            return True
        message = f"cases can't be read from this kind of file. Save it as {_FORMATS}, or move it elsewhere."
        is_error = strict and path.stem.lower() != "readme"
        (self.problems if is_error else self.warnings).append(Problem(message, Place(display_path(path))))
        return False

    def _read_file(self, path: Path) -> RawCases:
        if path.suffix.lower() in _LINES:
            return self._read_lines(path)
        if path.suffix.lower() in _DOCUMENTS:
            return self._read_documents(path)
        # Few sets need the table reader, so the others don't wait for its import.
        return read_case_table(path, self.columns, self.problems, self.warnings)

    def _read_lines(self, path: Path) -> RawCases:
        file = display_path(path)
        for number, line in text_lines(path):
            if not line or line.isspace():
                continue
            place = Place(file, number)
            try:
                yield parse_json_value(line.lstrip("\ufeff"), place), place
            except InputError as error:
                if line.strip() in ("[", "{"):
                    message = "JSON Lines takes one whole case on each line. Rename this file to .json."
                    raise InputError(message, place) from None
                self.problems += error.problems

    def _read_documents(self, path: Path) -> RawCases:
        file = display_path(path)
        documents = read_documents(path, self.problems, self.warnings)
        for document, start in zip(documents, documents.lines, strict=True):
            is_wrapped = isinstance(document, LocatedDict) and "cases" in document
            cases = self._unwrap(document, file) if is_wrapped else document
            if isinstance(cases, LocatedList):
                for number, line in enumerate(cases.lines):
                    # Letting go of each raw case keeps a large file from being held twice.
                    data, cases[number] = cases[number], None
                    yield data, Place(file, line)
            elif cases is not None:
                yield cases, Place(file, start)

    def _unwrap(self, document: LocatedDict, file: str) -> Any:
        for key, line in document.lines.items():
            if key not in ("cases", "$schema") and not key.startswith(("x-", ".")):
                message = f'unknown key "{key}" beside "cases". Settings and defaults belong in set.yaml.'
                self.problems.append(Problem(message, Place(file, line)))
        return document["cases"]
