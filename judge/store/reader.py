"""Finds runs and reads them back."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from judge.core.case import Case
from judge.core.conversation import Conversation
from judge.core.errors import InputError, Place, did_you_mean, require_readable
from judge.core.golden_set import Document
from judge.core.grade import Grade, Result
from judge.core.rubric import Rubric
from judge.store import layout
from judge.store.baseline import read_baseline
from judge.store.lines import read_lines
from judge.store.manifest import FORMAT, Manifest
from judge.store.record import RunInputs, RunRecord

LATEST = "latest"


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
    """A run's folder, from that folder, its id (or the start or end of it), `latest`, or `latest~N`."""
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
    matches = [folder for folder in folders if text and (folder.name.startswith(text) or folder.name.endswith(text))]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f'"{text}" fits {len(matches)} runs. Give more of the id; `judge runs` lists them.')
    hint = did_you_mean(text, [LATEST, *(folder.name for folder in folders)])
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
