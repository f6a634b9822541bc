"""Remembers each run's headline figures, so that a history of hundreds of runs reads each only once."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field

from judge.core.estimate import Estimate
from judge.core.grade import Decision
from judge.core.version import VERSION
from judge.store import layout
from judge.store.lines import replace_file

_FILE = "figures.json"


class Figures(BaseModel):
    """The counts are of results."""

    decision: Decision
    rate: Estimate | None
    passed: int
    measured: int
    unmeasured: int
    severe: int
    latency_p50_ms: float | None


class _Remembered(BaseModel):
    runs: dict[str, tuple[str, Figures]] = Field(default_factory=dict)
    """By the folder's name, with the stamp that its files had."""


class FigureCache:
    """Only a cache: when its file is lost, damaged or can't be written, the runs are read again."""

    def __init__(self, home: Path) -> None:
        self._path = home / _FILE
        self._stamps: dict[Path, str] = {}
        self._is_changed = False
        try:
            self._remembered = _Remembered.model_validate_json(self._path.read_bytes())
        except (OSError, ValueError):
            self._remembered = _Remembered()

    def get(self, folder: Path) -> Figures | None:
        # Stamped before the run is read, so that one which is still growing is read again next time.
        self._stamps[folder] = _stamp(folder)
        stamp, figures = self._remembered.runs.get(folder.name, ("", None))
        return figures if stamp == self._stamps[folder] else None

    def put(self, folder: Path, figures: Figures) -> None:
        self._remembered.runs[folder.name] = self._stamps[folder], figures
        self._is_changed = True

    def save(self) -> None:
        if self._is_changed:
            with suppress(OSError):
                replace_file(self._path, self._remembered.model_dump_json().encode())


def _stamp(folder: Path) -> str:
    paths = (folder / name for name in (layout.MANIFEST, layout.CONVERSATIONS, layout.GRADES))
    stats = (path.stat() for path in paths if path.exists())
    return " ".join([VERSION, *(f"{stat.st_size}:{stat.st_mtime_ns}" for stat in stats)])
