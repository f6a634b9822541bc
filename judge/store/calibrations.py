"""calibrations.jsonl: how far each judge has agreed with people, over time."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict

from judge.core.budgets import Project
from judge.store import journal

CALIBRATIONS = "calibrations.jsonl"

Trust = Literal["trusted", "watch", "stop"]


class Calibration(BaseModel):
    """One measurement of one judge on one dimension."""

    model_config = ConfigDict(extra="ignore", frozen=True, defer_build=True, allow_inf_nan=False)

    at: AwareDatetime
    folder: str
    """The set's, as runs name it."""
    run: str
    model: str
    judge_digest: str
    dimension: str
    dimension_digest: str
    n: int
    agreement: float | None
    kappa: float | None
    trust: Trust
    """What these figures earn alone, without an earlier stop."""


@dataclass(frozen=True, slots=True)
class CalibrationHistory:
    """Each list is oldest first."""

    of_set: list[Calibration]
    of_project: list[Calibration]
    """Those of every set, this one too."""


@dataclass(frozen=True, slots=True)
class CalibrationStore:
    """The set's folder has its own calibrations, to be committed. The home has those of all sets."""

    folder: Path
    location: str
    home: Path

    @classmethod
    def of_set(cls, folder: Path, project: Project) -> Self:
        return cls(folder, project.location(folder), project.home)

    @property
    def path(self) -> Path:
        """The file to commit, or the home's while the set's folder is gone or read-only."""
        return (self.folder if journal.can_append(self.folder / CALIBRATIONS) else self.home) / CALIBRATIONS

    def add(self, calibrations: list[Calibration]) -> None:
        records = [calibration.model_dump(mode="json") for calibration in calibrations]
        for path in {self.path, self.home / CALIBRATIONS} if records else ():
            journal.append(path, records, self.home)

    def read(self, damaged: list[str] | None = None) -> CalibrationHistory:
        in_set, in_home = (
            list(journal.read(folder / CALIBRATIONS, Calibration.model_validate, damaged))
            for folder in (self.folder, self.home)
        )
        of_set = in_set + [calibration for calibration in in_home if calibration.folder == self.location]
        return CalibrationHistory(_in_order(of_set), _in_order(in_set + in_home))


def _in_order(calibrations: list[Calibration]) -> list[Calibration]:
    return sorted(dict.fromkeys(calibrations), key=lambda calibration: calibration.at)
