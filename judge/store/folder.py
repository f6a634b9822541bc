"""A run's folder: finding, reading and writing it."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from judge.core.case import Case
from judge.core.conversation import Conversation, Exchange
from judge.core.display import counted
from judge.core.errors import InputError, Place, did_you_mean, require_readable
from judge.core.golden_set import Document
from judge.core.grade import Grade, Result
from judge.core.rubric import Rubric
from judge.core.secrets import redact
from judge.store import layout
from judge.store.lines import LineWriter, encode_line, locked, read_lines, replace_file, write_lines
from judge.store.record import FORMAT, Key, Manifest, RunInputs, RunRecord, read_baseline

LATEST = "latest"


@dataclass(frozen=True, slots=True)
class AnsweredTurn:
    exchange: Exchange
    conversation_id: Any = None
    messages: list[dict[str, Any]] | None = None
    """The turn as an `llm` agent's model must get it back: with its searches, call ids and thinking blocks."""


class RunWriter:
    """Keeps the record in memory and its files in step. A later line about a case replaces an earlier one."""

    def __init__(self, record: RunRecord) -> None:
        self.record = record
        self._stack = ExitStack()
        self._last_grades: dict[str, Grade] = {}
        self._last_json: dict[str, Any] = {}

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(locked(self.record.folder / ".lock", self._refuse))
            self._files = {name: LineWriter(self.record.folder / name) for name in layout.RECORDS}
            for file in self._files.values():
                stack.callback(file.close)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()

    def _refuse(self) -> None:
        raise InputError(f"Run {self.record.manifest.id} is still going in another process. Wait for it, or stop it.")

    def add_turn(self, key: Key, number: int, turn: AnsweredTurn) -> None:
        if layout.TURNS not in self._files:
            self._files[layout.TURNS] = LineWriter(self.record.folder / layout.TURNS)
            self._stack.callback(self._files[layout.TURNS].close)
        self._files[layout.TURNS].add(_turn_line(key, number, turn))

    def drop_turns(self) -> None:
        """Once every conversation is saved whole."""
        if file := self._files.pop(layout.TURNS, None):
            file.close()
        (self.record.folder / layout.TURNS).unlink(missing_ok=True)

    def add_conversation(self, conversation: Conversation) -> None:
        self.record.conversations[conversation.case, conversation.repeat] = conversation
        self._files[layout.CONVERSATIONS].add(conversation.to_json())

    def add_checks(self, key: Key, grades: dict[str, Grade]) -> None:
        """Starts the result afresh, with a `skipped` grade for each verdict that is still to come."""
        self.record.graded[key] = Result(*key, grades)
        self._add_grades(key, "checks", grades)

    def add_judged(self, key: Key, grade: Grade, samples: Iterable[dict[str, Any]]) -> None:
        self.record.graded[key].grades[grade.name] = grade
        for sample in samples:
            self._files[layout.VERDICTS].add(sample)
        self._add_grades(key, "judge", {grade.name: grade})

    def flush(self) -> None:
        for file in self._files.values():
            file.flush()

    def _add_grades(self, key: Key, stage: str, grades: dict[str, Grade]) -> None:
        # Passing grades are shared objects, so most results of a large run have the very grades of the one before.
        if grades != self._last_grades:
            self._last_grades, self._last_json = grades.copy(), {name: g.to_json() for name, g in grades.items()}
        self._files[layout.GRADES].add({"case": key[0], "repeat": key[1], "stage": stage, "grades": self._last_json})


def read_turns(folder: Path) -> dict[Key, list[AnsweredTurn]]:
    """A conversation that began again replaces its earlier turns. It ends at a turn that is damaged."""
    found: dict[Key, list[AnsweredTurn]] = defaultdict(list)
    for key, number, turn in read_lines(folder / layout.TURNS, _read_turn, damaged=[]):
        if number <= len(found[key]) + 1:
            found[key][number - 1 :] = [turn]
    return found


def list_runs(home: Path, unreadable: list[str] | None = None) -> list[tuple[Path, Manifest]]:
    """Newest first. Runs that can't be read are noted in `unreadable`."""
    runs = []
    for path in layout.runs_folder(home).glob(f"*/{layout.MANIFEST}"):
        try:
            runs.append((path.parent, read_manifest(path.parent)))
        except InputError as error:
            if unreadable is not None:
                unreadable.append(str(error))
    return sorted(runs, key=lambda run: run[1].created, reverse=True)


def runs_of_set(home: Path, location: str, unreadable: list[str] | None = None) -> list[tuple[Path, Manifest]]:
    """Newest first, without those that borrowed the set for tickets or for another system."""
    runs = list_runs(home, unreadable)
    return [run for run in runs if run[1].golden_set.folder == location and run[1].purpose == "run"]


def find_run(reference: str | Path, home: Path) -> Path:
    """From a run's folder, its id (or the start or end of it), a label or `latest`, or those with `~N`."""
    text = str(reference)
    if (Path(text) / layout.MANIFEST).is_file():
        return Path(text).resolve()
    folders = sorted(path.parent for path in layout.runs_folder(home).glob(f"*/{layout.MANIFEST}"))
    if not folders:
        raise InputError(f'"{text}" is not a run\'s folder, and {home} has no runs. Make one with: judge run SET')
    name, _, back = text.partition("~")
    if name == LATEST and (back or "0").isdecimal():
        newest_first = sorted(folders, key=_created, reverse=True)
        if int(back or 0) >= len(newest_first):
            raise InputError(f'"{text}" goes too far back: there are only {len(newest_first)} runs.')
        return newest_first[int(back or 0)]
    is_id = any(folder.name == text for folder in folders)
    labels = [] if is_id else [(folder, run.label) for folder, run in list_runs(home) if run.label]
    if (back or "0").isdecimal() and (labelled := [folder for folder, label in labels if label == name]):
        if int(back or 0) >= len(labelled):
            raise InputError(f'"{text}" goes too far back: that label has only {counted(len(labelled), "run")}.')
        return labelled[int(back or 0)]
    matches = [folder for folder in folders if text and (folder.name.startswith(text) or folder.name.endswith(text))]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f'"{text}" fits {len(matches)} runs. Give more of the id; `judge runs` lists them.')
    hint = did_you_mean(text, [LATEST, *(label for _, label in labels), *(folder.name for folder in folders)])
    raise InputError(f'There is no run "{text}".{hint} `judge runs` lists them.')


def read_manifest(folder: Path) -> Manifest:
    path = folder / layout.MANIFEST
    try:
        data = json.loads(path.read_bytes())
        require_readable(data.get("format"), FORMAT, path)
        return Manifest.model_validate(data)
    except (ValueError, AttributeError) as error:
        raise InputError("is damaged. Restore it, or run the set again.", Place(str(path))) from error


def read_run(folder: Path) -> RunRecord:
    manifest = read_manifest(folder)
    record = RunRecord(folder, manifest, _read_inputs(folder, manifest))
    for conversation in read_lines(folder / layout.CONVERSATIONS, Conversation.from_json, record.damage):
        record.conversations[conversation.case, conversation.repeat] = conversation
    for stage, result in read_lines(folder / layout.GRADES, _grades_line, record.damage):
        key = result.case, result.repeat
        if stage == "checks" and key in record.conversations:
            record.graded[key] = result
        elif key in record.graded:
            record.graded[key].grades.update(result.grades)
    return record


def read_verdicts(folder: Path) -> Iterator[dict[str, Any]]:
    """Every sample that the run's grades rest on."""
    return read_lines(folder / layout.VERDICTS, dict, damaged=[])


def new_run_id(now: datetime) -> str:
    return f"{now:%Y%m%d-%H%M%S}-{os.urandom(3).hex()}"


def create_run(home: Path, manifest: Manifest, inputs: RunInputs) -> RunRecord:
    """The manifest comes last, as it is what makes the folder a run."""
    record = RunRecord(layout.runs_folder(home) / manifest.id, manifest, inputs)
    (record.folder / layout.SETTINGS).parent.mkdir(parents=True)
    layout.keep_out_of_git(home)
    (record.folder / layout.SETTINGS).write_bytes(encode_line(inputs.settings))
    (record.folder / layout.RUBRIC).write_bytes(encode_line(inputs.rubric.to_json()))
    write_lines(record.folder / layout.CASES, (_case_line(inputs, case) for case in inputs.cases))
    if inputs.knowledge is not None:
        _write_documents(record.folder / layout.KNOWLEDGE, inputs.knowledge.values())
    if inputs.policies:
        _write_documents(record.folder / layout.POLICIES, inputs.policies.values())
    if inputs.baseline is not None:
        (record.folder / layout.BASELINE).write_bytes(inputs.baseline.to_text().encode(errors="backslashreplace"))
    save_manifest(record)
    return record


def save_manifest(record: RunRecord) -> None:
    text = redact(record.manifest.model_dump_json(indent=2))
    replace_file(record.folder / layout.MANIFEST, f"{text}\n".encode())


def _turn_line(key: Key, number: int, turn: AnsweredTurn) -> dict[str, Any]:
    state = {"conversation_id": turn.conversation_id, "messages": turn.messages}
    return {"case": key[0], "repeat": key[1], "turn": number} | turn.exchange.to_json() | state


def _read_turn(line: dict[str, Any]) -> tuple[Key, int, AnsweredTurn]:
    turn = AnsweredTurn(Exchange.from_json(line), line["conversation_id"], line["messages"])
    return (line["case"], line["repeat"]), int(line["turn"]), turn


def _created(folder: Path) -> str:
    """Sortable even for a run that is damaged or too new, which must be refused, not passed over."""
    try:
        return f"{read_manifest(folder).created:%Y%m%d-%H%M%S%f}"
    except InputError:
        return folder.name[:15] + "~"


def _read_inputs(folder: Path, manifest: Manifest) -> RunInputs:
    for name in (layout.SETTINGS, layout.RUBRIC, layout.CASES):
        if not (folder / name).is_file() or not (folder / name).stat().st_size:
            raise InputError("is missing from the run. Restore it, or run the set again.", Place(str(folder / name)))
    cases, places = {}, {}
    for case, place in read_lines(folder / layout.CASES, _read_case):
        cases[case.id], places[case.id] = case, place
    knowledge, policies = _read_documents(folder / layout.KNOWLEDGE), _read_documents(folder / layout.POLICIES) or {}
    settings = next(read_lines(folder / layout.SETTINGS, dict))
    rubric = next(read_lines(folder / layout.RUBRIC, Rubric.model_validate))
    baseline = read_baseline(folder / layout.BASELINE) if manifest.baseline else None
    if {settings.get("policy"), *(case.policy for case in cases.values())} - {None, *policies}:
        message = "lacks a policy of the run. Restore it, or run the set again."
        raise InputError(message, Place(str(folder / layout.POLICIES)))
    return RunInputs(settings, cases, places, knowledge, rubric, baseline, policies)


def _read_documents(path: Path) -> dict[str, Document] | None:
    if not path.exists():
        return None
    documents = read_lines(path, lambda line: Document(line["id"], line["text"], line["digest"]))
    return {document.id: document for document in documents}


def _read_case(line: dict[str, Any]) -> tuple[Case, Place]:
    return Case.model_validate(line["case"]), Place(line["file"], line["line"])


def _grades_line(line: dict[str, Any]) -> tuple[str, Result]:
    grades = {name: Grade.from_json(name, grade) for name, grade in line["grades"].items()}
    return line["stage"], Result(line["case"], line["repeat"], grades)


def _write_documents(path: Path, documents: Iterable[Document]) -> None:
    write_lines(path, ({"id": d.id, "digest": d.digest, "text": d.text} for d in documents))


def _case_line(inputs: RunInputs, case: str) -> dict[str, Any]:
    place = inputs.places[case]
    return {"case": inputs.cases[case], "file": place.file, "line": place.line}
