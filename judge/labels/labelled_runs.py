"""Finds the run that labels are about, when the user has not named one."""

from pathlib import Path

from judge.core.budgets import Project
from judge.labels.items import run_items
from judge.labels.observations import is_judge
from judge.labels.tables import LabelTable
from judge.store.folder import LATEST, find_run, list_runs, read_run
from judge.store.record import RunRecord


def newest_judged_run(project: Project) -> RunRecord:
    """Else the newest of any kind."""
    judged = (folder for folder, manifest in list_runs(project.home) if manifest.judge)
    return read_run(next(judged, None) or find_run(LATEST, project.home))


def run_to_calibrate(table: LabelTable, project: Project) -> RunRecord | None:
    """A table that has verdicts of its own, or no digests, stands alone."""
    if any(is_judge(row.label) for row in table.rows):
        return None
    runs = list_runs(project.home)
    newest_judged = [folder for folder, manifest in runs if manifest.judge][:1]
    return _first_with_replies(table, newest_judged + _exported_from(table, [folder for folder, _ in runs]))


def run_to_import_into(table: LabelTable, project: Project) -> RunRecord | None:
    """The run that the table was exported from, else the newest run of a set that has its replies."""
    runs = list_runs(project.home)
    newest_of_each_set = {manifest.golden_set.folder: folder for folder, manifest in reversed(runs)}.values()
    folders = [folder for folder, _ in runs]
    return _first_with_replies(table, _exported_from(table, folders) + [f for f in folders if f in newest_of_each_set])


def _exported_from(table: LabelTable, folders: list[Path]) -> list[Path]:
    ids = {row.label.run for row in table.rows}
    return [folder for folder in folders if folder.name in ids]


def _first_with_replies(table: LabelTable, folders: list[Path]) -> RunRecord | None:
    digests = {row.label.digest for row in table.rows} - {""}
    records = map(read_run, dict.fromkeys(folders) if digests else ())
    return next((record for record in records if not digests.isdisjoint(run_items(record))), None)
