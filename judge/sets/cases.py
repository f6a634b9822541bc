"""Reads a golden set's case files into validated cases, with the defaults merged in."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from judge.core.case import Case
from judge.core.display import excerpt
from judge.core.errors import InputError, Place, Problem
from judge.core.expect import CHECK_NAMES, Expect
from judge.core.golden_set import Document
from judge.formats.chat import UnreadableChat, as_history, read_messages
from judge.formats.files import display_path, files_under, text_lines
from judge.formats.located import KeyPath, LocatedDict, LocatedList, place_of
from judge.formats.validation import salvage, validate
from judge.formats.yaml_reader import parse_json_line, read_documents
from judge.sets.case_tables import read_case_table
from judge.sets.consistency import KeyProblem, SetChecker, merge_expect
from judge.sets.knowledge import load_policy

RawCases = Iterator[tuple[Any, Place]]

_DOCUMENTS = (".yaml", ".yml", ".json")
_LINES = (".jsonl", ".ndjson")
_TABLES = (".csv", ".tsv", ".xlsx")
_FORMATS = "YAML, JSON, JSONL, CSV, TSV or XLSX"

_MOST_SHARED = 4096
_TRIAL = 500
# In free-form data 1001 and "1001" differ though their repr does not, and each `severe` has a place to note.
_NEVER_SHARED = frozenset({"actions", "forbidden_actions", "rules", "card_schema", "severe"})
_CHECKED_WITH_THE_SET = frozenset({"turns", "tools", "faults", "pins", "customer", "known_failures"})


@dataclass(slots=True)
class CaseReader:
    columns: Mapping[str, str]
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)

    def read_folder(self, folder: Path, needs_cases: bool = True) -> RawCases:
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
        if needs_cases and not count and len(self.problems) == problems_before:
            message = f"the set has no cases. Write them in cases.yaml or under cases/, as {_FORMATS}."
            if (folder / "knowledge").is_dir():
                message += f" To draft some from its documents: judge draft {display_path(folder)}"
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
                yield parse_json_line(line.lstrip("\ufeff"), place), place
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


class CaseLoader:
    def __init__(self, checker: SetChecker, problems: list[Problem]) -> None:
        self.cases: list[Case] = []
        self.places: dict[str, Place] = {}
        self.grade_names: list[tuple[str, Place]] = []
        """Where the cases name a grade that is not a check, and so must be in the rubric."""
        self._checker = checker
        self._defaults = checker.parsed.settings.defaults
        self._has_default_expect = bool(self._defaults.expect.model_fields_set)
        self._has_default_entries = bool(self._defaults.tags or self._defaults.context)
        self._problems = problems
        self._shared: dict[str, Expect] = {}
        """A large set repeats its expectations. Each is checked, merged and held in memory once."""
        self._has_shared = False
        self.policies: dict[str, Document] = {}
        """Each is read once, however many cases name it."""
        if name := checker.parsed.settings.policy:
            self.policies[name] = load_policy(name, checker.folder, checker.parsed.place_of(("policy",)), problems)

    def add(self, data: Any, place: Place) -> None:
        if not isinstance(data, dict):
            validate(Case, data, place, self._problems)
            return
        self._claim_id(data, place)
        # YAML aliases may share this mapping with another case.
        data = copy(data) if isinstance(data, LocatedDict) else data
        if self._has_default_entries:
            self._add_default_entries(data)
        if isinstance(data.get("history"), list) and not all(map(_is_plain_message, data["history"])):
            self._read_history(data, place)
        case = self._validated(data, place)
        if case is not None:
            self.cases.append(case)
            if case.policy and case.policy not in self.policies:
                named_at = place_of(data, ("policy",), place)
                self.policies[case.policy] = load_policy(case.policy, self._checker.folder, named_at, self._problems)
            if not _CHECKED_WITH_THE_SET.isdisjoint(data):
                self._check(case, data, place)
                self._report(self._checker.check_faults(case), data, place)

    def _claim_id(self, data: dict[str, Any], place: Place) -> None:
        name = data.get("id")
        if isinstance(name, str) and name and (first := self.places.setdefault(str(name), place)) is not place:
            message = f'duplicate id "{excerpt(name)}", first used at {first}. Give each case its own id.'
            self._problems.append(Problem(message, place_of(data, ("id",), place)))

    def _read_history(self, data: dict[str, Any], place: Place) -> None:
        """Puts chat messages of any format into our own shape. What is no chat at all is left to the validator."""
        with suppress(UnreadableChat):
            messages = read_messages(data["history"])
            for reason in dict.fromkeys(why for message in messages for why in message.unreadable.values()):
                problem = f"history can't be read: {reason}. Remove that, or write it as text, a tool call or a result."
                self._problems.append(Problem(problem, place_of(data, ("history",), place)))
            data["history"] = as_history(messages)

    def _add_default_entries(self, data: dict[str, Any]) -> None:
        for key, entries in (("tags", self._defaults.tags), ("context", self._defaults.context)):
            if entries and isinstance(own := data.get(key) or {}, dict):
                data[key] = entries | own

    def _validated(self, data: dict[str, Any], place: Place) -> Case | None:
        written = data.get("expect", {})
        # Where hundreds of expectations had no two alike, looking for more is not worth its time.
        may_share = (self._has_shared or len(self._shared) < _TRIAL) and isinstance(written, dict)
        key = repr(written) if may_share and _NEVER_SHARED.isdisjoint(written) else ""
        if shared := self._shared.get(key):
            data["expect"], self._has_shared = shared, True
        problems_before = len(self._problems)
        case = validate(Case, data, place, self._problems)
        if case is None:
            self._search_invalid(data, place)
        elif not shared:
            case = self._with_default_expect(case, data, place)
            if key and len(self._problems) == problems_before and len(self._shared) < _MOST_SHARED:
                self._shared[key] = case.expect
        return case

    def _search_invalid(self, data: dict[str, Any], place: Place) -> None:
        content = {key: value for key, value in data.items() if key not in ("id", "message")}
        if isinstance(content.get("expect"), Expect):
            del content["expect"]
        if case := salvage(Case, content, {"id": "?"} if content.get("turns") else {"id": "?", "message": "?"}):
            self._check(self._with_default_expect(case, data, place), data, place)

    def _with_default_expect(self, case: Case, data: Any, place: Place) -> Case:
        own = case.expect
        merged = merge_expect(self._defaults.expect, own) if self._has_default_expect else own
        if findings := self._checker.check_expect(own, merged):
            self._report(findings, data, place)
        if own.severe:
            self._note_grades(own.severe, ("expect", "severe"), data, place)
        return case if merged is own else case.model_copy(update={"expect": merged})

    def _check(self, case: Case, data: Any, place: Place) -> None:
        self._report(self._checker.check_case(case), data, place)
        self._note_grades(case.known_failures, ("known_failures",), data, place)
        for number, turn in enumerate(case.turns):
            self._note_grades(turn.expect.severe, ("turns", number, "expect", "severe"), data, place)

    def _note_grades(self, names: tuple[str, ...], path: KeyPath, data: Any, place: Place) -> None:
        for number, name in enumerate(names):
            if name not in CHECK_NAMES:
                self.grade_names.append((name, place_of(data, (*path, number), place)))

    def _report(self, findings: Iterable[KeyProblem], data: Any, place: Place) -> None:
        for path, message in findings:
            self._problems.append(Problem(message, place_of(data, path, place)))


def _is_plain_message(item: Any) -> bool:
    return (
        isinstance(item, dict)
        and item.keys() == {"role", "content"}
        and item["role"] in ("user", "assistant", "system")
        and not isinstance(item["content"], list | dict | None)
    )
