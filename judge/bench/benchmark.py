"""A benchmark in a project: the way in for every `judge bench` command."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from judge.bench.collecting import Collection, collections
from judge.bench.gathering import Gathered, gather
from judge.bench.observing import require_events_kept
from judge.bench.outcomes import Row
from judge.bench.packets import Reference
from judge.bench.protocol import Frozen
from judge.bench.protocol_file import Benchmark, load_benchmark
from judge.bench.results import Results
from judge.bench.store import BenchStore, freeze, frozen_form
from judge.core.budgets import Project
from judge.core.errors import InputError, did_you_mean
from judge.formats.files import display_path
from judge.labels.items import Item
from judge.labels.label import LabelStore
from judge.store.record import RunRecord


@dataclass(frozen=True, slots=True)
class Bench:
    benchmark: Benchmark
    frozen: Frozen
    """The protocol as it stands, whether or not that is on record yet."""
    store: BenchStore
    project: Project

    @classmethod
    def load(cls, path: Path, project: Project) -> Self:
        benchmark = load_benchmark(path, project)
        return cls(benchmark, frozen_form(benchmark), BenchStore.of(benchmark.path, project), project)

    @property
    def file(self) -> str:
        return display_path(self.benchmark.path)

    @property
    def labels(self) -> LabelStore:
        return LabelStore.of_set(self.benchmark.golden_set.folder, self.project)

    def freeze(self, reason: str | None = None, by: str = "") -> str | None:
        if before := self.store.frozen():
            require_events_kept(before.protocol, self.benchmark, self.store, self.labels)
        return freeze(self.frozen, self.store, self.file, reason, by)

    def collections(self) -> list[Collection]:
        return list(collections(self.benchmark, self.frozen, self.store.imported().values()))

    def gather(self, released: str | None = None) -> Gathered:
        return gather(self.benchmark, self.frozen, self.store, self.project, released)

    def collected(self) -> tuple[Gathered, Results]:
        """For commands that act on results, and so must not make any."""
        if self.store.frozen():
            self.freeze()
        gathered = self.gather()
        if not gathered.runs:
            raise InputError(f"Nothing has been collected yet. First: judge bench run {self.file} --out DIR")
        return gathered, Results(gathered.dataset)

    def require_system(self, name: str) -> None:
        if name not in (known := self.benchmark.protocol.systems):
            hint = did_you_mean(name, known) or f" It has: {', '.join(known)}."
            raise InputError(f'The protocol has no system "{name}".{hint}')

    def find_row(self, rows: Sequence[Row], system: str, phase: str, case: str, replaced_run: str = "") -> Row:
        """A holdout case goes by its alias, or by its own id."""
        self.require_system(system)
        where = system, phase, replaced_run
        own = {row.seen.case: row for row in rows if (row.seen.system, row.seen.phase, row.seen.replaced_run) == where}
        named = (one for one in self.benchmark.golden_set.cases if one.id == case and phase == "offline")
        public = next((Reference(one, self.benchmark.protocol).public_id for one in named), case)
        if public not in own:
            place = f"the replaced {phase} run {replaced_run}" if replaced_run else f"the {phase} phase"
            raise InputError(f'{system} has no case "{case}" in {place}.{did_you_mean(case, own)}')
        return own[public]


def due_for_review(gathered: Gathered, results: Results) -> list[tuple[RunRecord, list[Item]]]:
    weights = {row.seen.identity: row.weight or 1.0 for row in results.rows if row.is_due}
    batches: list[tuple[RunRecord, list[Item]]] = []
    for record, observed in gathered.runs:
        batches.append((record, []))
        for one in observed:
            key = one.observation.identity
            if one.item and key in weights:
                one.item.weight = round(weights[key], 4)
                batches[-1][1].append(one.item)
    return batches
