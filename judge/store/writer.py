"""The one writer of a run's folder."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from judge.core.conversation import Conversation
from judge.core.errors import InputError
from judge.core.golden_set import Document
from judge.core.grade import Grade, Result
from judge.core.secrets import redact
from judge.store import layout
from judge.store.lines import LineWriter, encode_line, replace_file, write_lines
from judge.store.lock import locked
from judge.store.manifest import Manifest
from judge.store.record import Key, RunInputs, RunRecord
from judge.store.turns import AnsweredTurn, turn_line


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


def _write_documents(path: Path, documents: Iterable[Document]) -> None:
    write_lines(path, ({"id": d.id, "digest": d.digest, "text": d.text} for d in documents))


def _case_line(inputs: RunInputs, case: str) -> dict[str, Any]:
    place = inputs.places[case]
    return {"case": inputs.cases[case], "file": place.file, "line": place.line}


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
        self._files[layout.TURNS].add(turn_line(key, number, turn))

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
