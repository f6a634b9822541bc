"""Runs the selected cases once, within one budget, however many pytest processes ask for their results."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from judge.core.budgets import Project
from judge.core.errors import JudgeError
from judge.core.secrets import redact, remember_environment
from judge.llm.budget import Budget
from judge.runs.jobs import open_run, set_job
from judge.runs.options import RunOptions
from judge.runs.summary import Run

Selected = Mapping[Path, Sequence[str]]
"""By a set's folder, the ids of its selected cases. None at all means the whole set."""
Runs = dict[Path, Run | str]
"""By a set's folder, its run, or why there is none."""


def run_once(selected: Selected, options: RunOptions, project: Project, shared: Path | None) -> Runs:
    """`shared` is a folder that the processes of one pytest-xdist run have in common."""
    remember_environment()
    if shared is None:
        return _run_all(selected, options, project)
    note = shared / "judge-runs.json"
    with FileLock(note.with_suffix(".lock")):
        if not note.exists():
            # Should this process die, the next one must not spend the budget again.
            note.write_text("{}", encoding="utf-8")
            runs = _run_all(selected, options, project)
            found = {
                str(folder): {"run": str(run.folder)} if isinstance(run, Run) else run for folder, run in runs.items()
            }
            note.write_text(json.dumps(found), encoding="utf-8")
            return runs
    return _read_note(note, selected, project)


def _read_note(note: Path, selected: Selected, project: Project) -> Runs:
    noted = json.loads(note.read_bytes())
    entries = {folder: noted.get(str(folder), "The process that ran this set died.") for folder in selected}
    return {folder: e if isinstance(e, str) else open_run(e["run"], project) for folder, e in entries.items()}


def _run_all(selected: Selected, options: RunOptions, project: Project) -> Runs:
    runs: Runs = {}
    budget = Budget(options.budget, project)
    for folder, cases in selected.items():
        try:
            runs[folder] = set_job(folder, replace(options, cases=tuple(cases)), budget).run()
        except JudgeError as error:
            runs[folder] = redact(str(error))
        if budget.is_interrupted:
            raise KeyboardInterrupt
    return runs
