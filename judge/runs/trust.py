"""Where a judge stands after its calibrations so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from judge.core.budgets import Project
from judge.core.expect import CRITERIA
from judge.core.rubric import Dimension
from judge.store.calibrations import Calibration, CalibrationHistory, CalibrationStore, Trust
from judge.store.record import JudgeInfo, Manifest

MIN_LABELS = 30
"""A calibration on fewer can neither trust a judge, stop it, nor clear a stop."""


@dataclass(frozen=True, slots=True)
class JudgedDimension:
    """A judge on one dimension."""

    model: str
    judge_digest: str
    dimension: str
    dimension_digest: str

    def is_measured_by(self, calibration: Calibration) -> bool:
        """Whether it was of this very set-up."""
        digests = calibration.judge_digest, calibration.dimension_digest
        return digests == (self.judge_digest, self.dimension_digest) and calibration.dimension == self.dimension

    def follows(self, calibration: Calibration) -> bool:
        """Whether it was of this model and dimension, before or after an edit, a new name or a change of settings."""
        is_same = calibration.dimension == self.dimension or calibration.dimension_digest == self.dimension_digest
        return is_same and calibration.model == self.model


def timeline(history: CalibrationHistory, setup: JudgedDimension) -> list[Calibration]:
    """The calibrations that bear on a set-up. Other sets' count until this set has a full one of its own."""
    own = list(filter(setup.follows, history.of_set))
    return own if any(one.n >= MIN_LABELS for one in own) else list(filter(setup.follows, history.of_project))


def standing_stop(calibrations: Sequence[Calibration], setup: JudgedDimension) -> Calibration | None:
    """The stop that no full calibration has cleared. Going back to a set-up that was stopped brings its stop back."""
    full = [calibration for calibration in reversed(calibrations) if calibration.n >= MIN_LABELS]
    latest = (next(iter(full), None), next(filter(setup.is_measured_by, full), None))
    return next((calibration for calibration in latest if calibration and calibration.trust == "stop"), None)


def standing(history: CalibrationHistory, setup: JudgedDimension) -> Trust | None:
    """None when it is uncalibrated. Trust is lost with any edit; a stop is not."""
    calibrations = timeline(history, setup)
    if standing_stop(calibrations, setup):
        return "stop"
    return next((one.trust for one in reversed(calibrations) if setup.is_measured_by(one)), None)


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


def setup_of(judge: JudgeInfo, dimension: str, digests: Mapping[str, str]) -> JudgedDimension:
    return JudgedDimension(judge.model, judge.digest, dimension, digests.get(dimension, CRITERIA))


def _update(judge: JudgeInfo, digests: Mapping[str, str], folder: Path, project: Project) -> None:
    history = CalibrationStore.of_set(folder, project).read()
    for name in digests:
        # A run that is read away from its calibrations keeps what it knew.
        judge.trust[name] = standing(history, setup_of(judge, name, digests)) or judge.trust.get(name, "uncalibrated")
