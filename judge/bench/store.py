"""A benchmark's own records, kept in the home beside the runs that they point to."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self, TypeVar

from judge.bench.protocol import Frozen, Phase
from judge.bench.records import CostLine, Entry, Imported
from judge.core.budgets import Project
from judge.core.digests import digest, short
from judge.core.errors import InputError, Problem
from judge.core.model import Model
from judge.store import journal, layout
from judge.store.lock import locked
from judge.store.reader import read_run
from judge.store.record import RunRecord

M = TypeVar("M", bound=Model)


class Collected(Model):
    key: str
    run: str
    system: str = ""
    phase: Phase | None = None
    """None for a judge's triage, which brings no replies of its own."""


class _Costs(Model):
    """The lines of one category, which replace those imported before."""

    lines: tuple[CostLine, ...]


@dataclass(frozen=True, slots=True)
class BenchStore:
    """Every file is append-only, so what a correction replaced can still be read."""

    folder: Path
    home: Path
    _runs: dict[str, RunRecord] = field(default_factory=dict)
    """Those that have been read, by key."""

    @classmethod
    def of(cls, protocol: Path, project: Project) -> Self:
        name = project.location(protocol)
        return cls(project.home / "benchmarks" / f"{Path(name).stem}-{short(digest(name))}", project.home)

    @contextmanager
    def locked(self, when_held: Callable[[], None]) -> Iterator[None]:
        with locked(self.folder / ".lock", when_held):
            # The process that we waited for may have added to the runs that were read before.
            self._runs.clear()
            yield

    def log(self) -> list[Entry]:
        return list(self._read("changelog", Entry))

    def note(self, event: str, **details: Any) -> None:
        entry = Entry.model_validate({"at": datetime.now(UTC).replace(microsecond=0), "event": event, **details})
        self._add("changelog", [entry])

    def frozen(self) -> Frozen | None:
        """The last protocol that entered the change log."""
        logged = [entry.digest for entry in self.log() if entry.event in ("frozen", "amended")]
        return (
            {frozen.digest(): frozen for frozen in self._read("protocols", Frozen)}.get(logged[-1]) if logged else None
        )

    def add_frozen(self, frozen: Frozen) -> None:
        self._add("protocols", [frozen])

    def run_for(self, key: str) -> RunRecord | None:
        """The latest run of these very inputs, unless it has been deleted."""
        run = {line.key: line.run for line in self.collected()}.get(key)
        if key not in self._runs and run and (folder := layout.runs_folder(self.home) / run).is_dir():
            self._runs[key] = read_run(folder)
        return self._runs.get(key)

    def read_replies(self, run: str) -> RunRecord | None:
        """From the run, else from the benchmark's own copy of it."""
        folders = (layout.runs_folder(owner) / run for owner in (self.home, self.folder))
        return next((read_run(folder) for folder in folders if folder.is_dir()), None)

    def collected(self) -> list[Collected]:
        """Every run that was ever made, oldest first."""
        return list(self._read("runs", Collected))

    def add_run(self, line: Collected) -> None:
        """Replies are copied, so that clearing out old runs takes no severe event with them."""
        if line.phase is not None:
            original, copy = (layout.runs_folder(owner) / line.run for owner in (self.home, self.folder))
            shutil.copytree(original, copy, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
        self._runs.pop(line.key, None)
        if line not in self.collected():
            self._add("runs", [line])

    def imported(self) -> dict[tuple[str, str, str], Imported]:
        return {observation_key(row): row for row in self._read("observations", Imported)}

    def add_imported(self, rows: Iterable[Imported]) -> None:
        self._add("observations", rows)

    def costs(self) -> dict[tuple[str, ...], tuple[CostLine, ...]]:
        return {cost_key(group.lines[0]): group.lines for group in self._read("costs", _Costs)}

    def add_costs(self, groups: Iterable[tuple[CostLine, ...]]) -> None:
        self._add("costs", (_Costs(lines=lines) for lines in groups))

    def _add(self, name: str, records: Iterable[Model]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        journal.append(self.folder / f"{name}.jsonl", ({"record": record.to_json()} for record in records), self.home)

    def _read(self, name: str, model: type[M]) -> Iterator[M]:
        damaged: list[str] = []
        yield from journal.read(
            self.folder / f"{name}.jsonl", lambda line: model.model_validate(line["record"]), damaged
        )
        if damaged:
            raise InputError(Problem(f"{line} Restore the line, or delete it to go on without it.") for line in damaged)


def observation_key(row: Imported) -> tuple[str, str, str]:
    return row.system, row.phase, row.case


def cost_key(line: CostLine) -> tuple[str, ...]:
    return line.system, line.phase, line.category, line.source
