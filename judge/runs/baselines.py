"""Finds what `--baseline` names."""

from collections.abc import Iterator
from pathlib import Path

from judge.core.budgets import Project
from judge.core.errors import InputError, Place
from judge.runs.baseline import baseline_of
from judge.store import layout
from judge.store.baseline import Baseline, read_baseline
from judge.store.manifest import Manifest
from judge.store.reader import find_run, read_run


def find_baseline(
    reference: str | None, project: Project, resumed: Manifest | None
) -> tuple[str | None, Baseline | None]:
    """The baseline, after the name that reports give it. A resumed run has its own copy, which `latest` then means."""
    if reference is None:
        return _kept(resumed, project) if resumed else (None, None)
    if Path(reference).exists() and not Path(reference).is_dir():
        return reference, read_baseline(Path(reference))
    if reference.endswith(".json"):
        raise InputError("There is no such file. Write it with: judge baseline RUN --out FILE", Place(reference))
    record = read_run(find_run(reference, project.home))
    if resumed and record.manifest.id == resumed.id:
        return _kept(resumed, project)
    return f"run {record.manifest.id}", baseline_of(record)


def baseline_warnings(baseline: Baseline | None, manifest: Manifest) -> Iterator[str]:
    if baseline is None:
        return
    if baseline.set_name != manifest.golden_set.name:
        yield f'The baseline is of the set "{baseline.set_name}", and this is "{manifest.golden_set.name}".'
    if manifest.judge and baseline.judge is None:
        yield "The baseline is of a checks-only run, so every failed verdict of the judge counts as new."
    elif manifest.judge and baseline.judge != manifest.judge.model:
        yield f"The baseline was judged by {baseline.judge}, so a new failure may come from the change of judge."


def _kept(resumed: Manifest, project: Project) -> tuple[str | None, Baseline | None]:
    path = layout.runs_folder(project.home) / resumed.id / layout.BASELINE
    return resumed.baseline, read_baseline(path) if resumed.baseline else None
