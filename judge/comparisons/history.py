"""A set's results over its runs, kept apart where they don't measure the same thing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from judge.comparisons.pairing import agent_differences
from judge.core.budgets import Project
from judge.core.errors import InputError, Place, did_you_mean
from judge.core.estimate import Estimate, estimate_json
from judge.core.grade import Decision
from judge.core.version import VERSION
from judge.runs.metrics import tally, without_drafts
from judge.runs.summary import Run
from judge.store import layout
from judge.store.folder import list_runs, read_run, runs_of_set
from judge.store.lines import replace_file
from judge.store.record import Manifest

MOST_RUNS = 20
"""Of a series, in the terminal."""
Runs = list[tuple[Path, Manifest]]
_FILE = "figures.json"
SeriesKey = tuple[bool, tuple[str, ...], tuple[str, ...], bool, str | None]


class RunFigures(BaseModel):
    """The counts are of results."""

    decision: Decision
    rate: Estimate | None
    passed: int
    measured: int
    unmeasured: int
    severe: int
    latency_p50_ms: float | None


class _Remembered(BaseModel):
    runs: dict[str, tuple[str, RunFigures]] = Field(default_factory=dict)
    """By the folder's name, with the stamp that its files had."""


class FigureCache:
    """So that a history of hundreds of runs reads each only once.

    Only a cache: when its file is lost, damaged or can't be written, the runs are read again.
    """

    def __init__(self, home: Path) -> None:
        self._path = home / _FILE
        self._stamps: dict[Path, str] = {}
        self._is_changed = False
        try:
            self._remembered = _Remembered.model_validate_json(self._path.read_bytes())
        except (OSError, ValueError):
            self._remembered = _Remembered()

    def get(self, folder: Path) -> RunFigures | None:
        # Stamped before the run is read, so that one which is still growing is read again next time.
        self._stamps[folder] = _stamp(folder)
        stamp, figures = self._remembered.runs.get(folder.name, ("", None))
        return figures if stamp == self._stamps[folder] else None

    def put(self, folder: Path, figures: RunFigures) -> None:
        self._remembered.runs[folder.name] = self._stamps[folder], figures
        self._is_changed = True

    def save(self) -> None:
        if self._is_changed:
            with suppress(OSError):
                replace_file(self._path, self._remembered.model_dump_json().encode())


@dataclass(frozen=True, slots=True)
class SetUpChange:
    """`before` and `after` are names. They are the same where only the content changed."""

    what: Literal["set", "rubric", "judge"]
    before: str
    after: str

    def to_json(self) -> dict[str, str]:
        return {"what": self.what, "before": self.before, "after": self.after}


@dataclass(frozen=True, slots=True)
class PastRun:
    manifest: Manifest
    figures: RunFigures
    changes: list[SetUpChange]
    """Since the series' previous run."""
    agent_changes: dict[str, tuple[Any, Any]]
    """Likewise. They are what the series is there to show, and so don't break it."""

    @property
    def is_partial(self) -> bool:
        """If so, its rate is over other cases than its neighbours' rates."""
        return self.figures.unmeasured > 0

    def to_json(self) -> dict[str, Any]:
        manifest, figures = self.manifest, self.figures
        return {
            "id": manifest.id,
            "label": manifest.label,
            **manifest.agent.provenance(),
            "agent_changes": {name: {"a": a, "b": b} for name, (a, b) in self.agent_changes.items()},
            "created": manifest.created.isoformat(),
            "decision": figures.decision,
            "pass_rate": estimate_json(figures.rate),
            **figures.model_dump(include={"passed", "measured", "unmeasured", "severe", "latency_p50_ms"}),
            "partial": self.is_partial,
            "judge": manifest.judge.model if manifest.judge else None,
            "regrade_of": manifest.regrade_of,
            "changes": [change.to_json() for change in self.changes],
        }


@dataclass(frozen=True, slots=True)
class RunSeries:
    """Runs that were graded as deeply, on the same choice of cases, of the same variant."""

    is_judged: bool
    cases: tuple[str, ...]
    tags: tuple[str, ...]
    holdout: bool
    variant: str | None
    entries: list[PastRun]
    """Oldest first."""

    @property
    def is_filtered(self) -> bool:
        return bool(self.cases or self.tags)

    def to_json(self) -> dict[str, Any]:
        selection = {"ids": list(self.cases), "tags": list(self.tags), "holdout": self.holdout}
        return {
            "judged": self.is_judged,
            "variant": self.variant,
            "selection": selection,
            "runs": [entry.to_json() for entry in self.entries],
        }


@dataclass(frozen=True, slots=True)
class SetHistory:
    name: str
    series: list[RunSeries]
    """The whole set's first, then the filtered ones, most recently run first."""
    warnings: Sequence[str] = ()
    unread: int = 0
    """Older runs that were not asked for."""

    @property
    def runs(self) -> int:
        return self.unread + sum(len(series.entries) for series in self.series)

    def to_json(self) -> dict[str, Any]:
        return {"set": self.name, "series": [one.to_json() for one in self.series], "warnings": list(self.warnings)}


def read_history(folder: Path, project: Project, wants_all: bool) -> SetHistory:
    warnings: list[str] = []
    location = project.location(folder)
    runs = runs_of_set(project.home, location, warnings)
    if not runs and not (folder / "set.yaml").is_file():
        hint = did_you_mean(location, sorted({manifest.golden_set.folder for _, manifest in list_runs(project.home)}))
        raise InputError(
            f"is not a golden set, and no run was of it.{hint} `judge runs` lists them.", Place(str(folder))
        )
    wanted = runs if wants_all else _latest(runs)
    series = _split_into_series(_with_figures(wanted, project, warnings))
    name = runs[0][1].golden_set.name if runs else folder.resolve().name
    return SetHistory(name, series, warnings, unread=len(runs) - len(wanted))


def _stamp(folder: Path) -> str:
    paths = (folder / name for name in (layout.MANIFEST, layout.CONVERSATIONS, layout.GRADES))
    stats = (path.stat() for path in paths if path.exists())
    return " ".join([VERSION, *(f"{stat.st_size}:{stat.st_mtime_ns}" for stat in stats)])


def _figures_of(run: Run) -> RunFigures:
    overall, latency = tally(without_drafts(run.record, run.results)), run.metrics["latency_p50_ms"]
    return RunFigures(
        decision=run.decision,
        rate=overall.rate,
        passed=overall.passed,
        measured=overall.measured,
        unmeasured=overall.unmeasured,
        severe=len(run.severe),
        latency_p50_ms=latency.value if latency else None,
    )


def _series_key(manifest: Manifest) -> SeriesKey:
    chosen = manifest.selection
    return (
        manifest.judge is not None,
        tuple(sorted(set(chosen.ids))),
        tuple(sorted(set(chosen.tags))),
        chosen.holdout,
        manifest.agent.variant,
    )


def _split_into_series(runs: Iterable[tuple[Manifest, RunFigures]]) -> list[RunSeries]:
    groups: dict[SeriesKey, list[tuple[Manifest, RunFigures]]] = defaultdict(list)
    for manifest, figures in sorted(runs, key=lambda run: run[0].created):
        groups[_series_key(manifest)].append((manifest, figures))
    return sorted((RunSeries(*key, _entries(group)) for key, group in groups.items()), key=_rank)


def _rank(series: RunSeries) -> tuple[bool, float, bool, bool]:
    age = -series.entries[-1].manifest.created.timestamp() if series.is_filtered else 0
    return series.is_filtered, age, series.holdout, not series.is_judged


def _entries(runs: list[tuple[Manifest, RunFigures]]) -> list[PastRun]:
    later = [
        PastRun(*now, list(_changes(then[0], now[0])), agent_differences(then[0].agent, now[0].agent))
        for then, now in pairwise(runs)
    ]
    return [PastRun(*runs[0], [], {}), *later]


def _changes(then: Manifest, now: Manifest) -> Iterator[SetUpChange]:
    if then.golden_set.digest != now.golden_set.digest:
        yield SetUpChange("set", *(_versioned(run.golden_set.name, run.golden_set.version) for run in (then, now)))
    if then.judge and now.judge:
        if then.rubric.dimensions != now.rubric.dimensions:
            yield SetUpChange("rubric", *(_versioned(run.rubric.name, run.rubric.version) for run in (then, now)))
        if then.judge.digest != now.judge.digest:
            yield SetUpChange("judge", then.judge.model, now.judge.model)


def _versioned(name: str, version: str) -> str:
    return f"{name} v{version}" if version else name


def _latest(newest_first: Runs) -> Runs:
    """What the terminal plots of each series, and the run before, from which a change is told."""
    by_series: dict[SeriesKey, Runs] = defaultdict(list)
    for run in newest_first:
        by_series[_series_key(run[1])].append(run)
    return [run for runs in by_series.values() for run in runs[: MOST_RUNS + 1]]


def _with_figures(runs: Runs, project: Project, warnings: list[str]) -> Iterator[tuple[Manifest, RunFigures]]:
    cache = FigureCache(project.home)
    for folder, manifest in runs:
        figures = cache.get(folder)
        if figures is None:
            try:
                record = read_run(folder)
            except InputError as error:
                warnings.append(f"Run {manifest.id} is left out. {error}")
                continue
            figures = _figures_of(Run(record))
            warnings += record.damage
            if not record.damage:
                cache.put(folder, figures)
        yield manifest, figures
    cache.save()
