"""Tells a judge, or a stored run, what calibration has found so far."""

from collections.abc import Mapping
from pathlib import Path

from judge.core.budgets import Project
from judge.core.expect import CRITERIA
from judge.core.rubric import Dimension
from judge.runs.standing import Setup, standing
from judge.store.calibrations import CalibrationStore
from judge.store.manifest import JudgeInfo, Manifest


def fill_trust(
    judge: JudgeInfo, dimensions: Mapping[str, Dimension], has_criteria: bool, folder: Path, project: Project
) -> None:
    """Cases' own criteria are calibrated as one."""
    digests = {name: one.digest() for name, one in dimensions.items()}
    _update(judge, digests | ({CRITERIA: CRITERIA} if has_criteria else {}), folder, project)


def refresh_trust(manifest: Manifest, project: Project) -> None:
    """Brings a stored run up to date with the calibrations made since, in memory only."""
    if manifest.judge:
        digests = manifest.rubric.dimensions | ({CRITERIA: CRITERIA} if CRITERIA in manifest.judge.trust else {})
        _update(manifest.judge, digests, project.root / manifest.golden_set.folder, project)


def setup_of(judge: JudgeInfo, dimension: str, digests: Mapping[str, str]) -> Setup:
    return Setup(judge.model, judge.digest, dimension, digests.get(dimension, CRITERIA))


def _update(judge: JudgeInfo, digests: Mapping[str, str], folder: Path, project: Project) -> None:
    history = CalibrationStore.of_set(folder, project).read()
    for name in digests:
        # A run that is read away from its calibrations keeps what it knew.
        judge.trust[name] = standing(history, setup_of(judge, name, digests)) or judge.trust.get(name, "uncalibrated")
