"""A benchmark's own records, kept in the home: its frozen protocols, change log, runs and imports."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self, TypeVar

from judge.bench.protocol import FrozenProtocol, Phase, PhaseRules
from judge.bench.records import CostLine, ImportedConversation, LogEntry
from judge.core.budgets import Project
from judge.core.digests import digest, short
from judge.core.display import excerpt, some_of
from judge.core.errors import InputError, Place, Problem
from judge.core.model import Model
from judge.store import journal, layout
from judge.store.folder import read_run
from judge.store.lines import locked
from judge.store.record import RunRecord

M = TypeVar("M", bound=Model)
_NAMES = {"set_digest": "the set's content", "rubric_digest": "the rubric's content"}


class CollectedRun(Model):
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

    def log(self) -> list[LogEntry]:
        return list(self._read("changelog", LogEntry))

    def note(self, event: str, **details: Any) -> None:
        entry = LogEntry.model_validate({"at": datetime.now(UTC).replace(microsecond=0), "event": event, **details})
        self._add("changelog", [entry])

    def frozen(self) -> FrozenProtocol | None:
        """The last protocol that entered the change log."""
        logged = [entry.digest for entry in self.log() if entry.event in ("frozen", "amended")]
        return self._protocols().get(logged[-1]) if logged else None

    def preregistered(self) -> dict[Phase, PhaseRules]:
        """Each phase's rules as they stood when collection began, or when the phase was first declared after that."""
        protocols, has_results = self._protocols(), False
        rules: dict[Phase, PhaseRules] = {}
        for entry in self.log():
            has_results |= entry.event == "collected" or (
                entry.event == "imported" and "observation" in entry.changes[0]
            )
            if entry.event in ("frozen", "amended") and entry.digest in protocols:
                declared = protocols[entry.digest].protocol.phases.declared
                rules = declared | rules if has_results else declared
        return rules

    def freeze(self, now: FrozenProtocol, file: str, reason: str | None, by: str) -> str | None:
        """What was done, in a sentence. None when the protocol is frozen as it stands."""
        before = self.frozen()
        if before and before.digest() == now.digest():
            return None
        changes = list(_differences(before.in_full(), now.in_full())) if before else []
        if before and not (reason and reason.strip()):
            raise InputError(
                f"the protocol is frozen, and has changed since: {some_of(changes)}. Change it back, or put the change "
                f'on record: judge bench freeze {file} --reason "WHY"',
                Place(file),
            )
        self._add("protocols", [now])
        self.note("amended" if before else "frozen", digest=now.digest(), changes=changes, reason=reason or "", by=by)
        if before:
            return f"The protocol is now frozen as {short(now.digest())}. In the change log: {some_of(changes)}."
        return f"Froze the protocol as {short(now.digest())}. From now on, a change to it needs a reason."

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

    def collected(self) -> list[CollectedRun]:
        """Every run that was ever made, oldest first."""
        return list(self._read("runs", CollectedRun))

    def add_run(self, line: CollectedRun) -> None:
        """Replies are copied, so that clearing out old runs takes no severe event with them."""
        if line.phase is not None:
            original, copy = (layout.runs_folder(owner) / line.run for owner in (self.home, self.folder))
            shutil.copytree(original, copy, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
        self._runs.pop(line.key, None)
        if line not in self.collected():
            self._add("runs", [line])

    def imported(self) -> dict[tuple[str, Phase, str], ImportedConversation]:
        return {row.where: row for row in self._read("observations", ImportedConversation)}

    def add_imported(self, rows: Iterable[ImportedConversation]) -> None:
        self._add("observations", rows)

    def costs(self) -> dict[tuple[str, ...], tuple[CostLine, ...]]:
        return {group.lines[0].group: group.lines for group in self._read("costs", _Costs)}

    def add_costs(self, groups: Iterable[tuple[CostLine, ...]]) -> None:
        self._add("costs", (_Costs(lines=lines) for lines in groups))

    def _protocols(self) -> dict[str, FrozenProtocol]:
        return {frozen.digest(): frozen for frozen in self._read("protocols", FrozenProtocol)}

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


def _differences(before: Any, now: Any, path: tuple[str, ...] = ()) -> Iterator[str]:
    if before == now:
        return
    if isinstance(before, dict) and isinstance(now, dict):
        for key in {**before, **now}:
            yield from _differences(before.get(key), now.get(key), (*path, key))
    elif path[0] == "protocol":
        yield f"{'.'.join(path[1:])}: {_shown(before)} → {_shown(now)}"
    elif path[0] == "agent_files":
        yield f"the files of {path[1]}"
    else:
        yield _NAMES.get(path[0]) or ".".join(path)


def _shown(value: Any) -> str:
    return "none" if value is None else excerpt(json.dumps(value, ensure_ascii=False), 200)
