"""Makes the runs that a benchmark still lacks, all within one budget."""

from collections.abc import Collection as Names
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from judge.analysis.summary import Run
from judge.core.budgets import Project
from judge.core.digests import digest
from judge.core.errors import IncompleteError
from judge.core.money import usd
from judge.llm.budget import parse_budget
from judge.runner.bench.sources import Collection, imported_agent
from judge.runner.cluster.local import one_local_cluster
from judge.runner.jobs import Job
from judge.runner.observer import Observer
from judge.runner.options import RunOptions
from judge.runner.plan import Source, make_plan
from judge.runner.regrade import StoredAgent
from judge.store.bench import BenchStore, Collected
from judge.store.record import RunRecord


def triage_key(collection: Collection, replies: RunRecord) -> str:
    source = collection.source
    return digest([replies.manifest.id, source.rubric.digest(), source.golden_set.written.get("judge")])


@dataclass(slots=True)
class Collector:
    store: BenchStore
    project: Project
    options: RunOptions
    observer: Observer = field(default_factory=Observer)
    again: Names[str] = ()
    """Systems whose offline replies are to be collected afresh."""
    reason: str = ""
    spent: Decimal = Decimal(0)

    def check(self, collections: Sequence[Collection], with_judge: bool) -> None:
        """Refuses whatever a later run would, before the first has spent anything."""
        options = replace(self.options, cluster=None)
        for collection in collections:
            if self._stored(collection) is None:
                make_plan(collection.source, replace(options, deterministic_only=True), self.project)
            if with_judge:
                make_plan(replace(collection.source, agent=imported_agent({}, {})), options, self.project)

    @one_local_cluster()
    def collect(self, collections: Sequence[Collection], with_judge: bool = False) -> None:
        """Every system answers before the judge gets any of the budget."""
        records = [self._replies(collection) for collection in collections]
        for collection, replies in zip(collections, records, strict=True) if with_judge else ():
            self._triage(collection, replies)

    def _stored(self, collection: Collection) -> RunRecord | None:
        is_again = collection.phase == "offline" and collection.system in self.again
        return None if is_again else self.store.run_for(collection.key)

    def _replies(self, collection: Collection) -> RunRecord:
        stored = self._stored(collection)
        if stored and not self._can_go_on(stored):
            return stored
        if collection.phase == "offline":
            self.observer.note(f"Collecting the replies of {collection.system}.")
        # Replies don't depend on the rubric, so an amended one must not keep a run from going on.
        source = replace(collection.source, rubric=stored.inputs.rubric) if stored else collection.source
        run = self._run(source, stored, is_judged=False)
        self.store.add_run(Collected(key=collection.key, run=run.id, system=collection.system, phase=collection.phase))
        if stored is None and collection.phase == "offline":
            reason = self.reason if collection.system in self.again else ""
            self.store.note("collected", system=collection.system, phase="offline", run=run.id, reason=reason)
        return self._unless_interrupted(run)

    def _triage(self, collection: Collection, replies: RunRecord) -> None:
        key = triage_key(collection, replies)
        stored = self.store.run_for(key)
        if replies.manifest.state != "finished" or (stored and not self._can_go_on(stored)):
            return
        self.observer.note(f"Triaging the {collection.phase} replies of {collection.system}.")
        source = replace(collection.source, agent=StoredAgent(replies), regrade_of=replies.manifest.id)
        run = self._run(source, stored, is_judged=True)
        self.store.add_run(Collected(key=key, run=run.id))
        self._unless_interrupted(run)

    def _can_go_on(self, stored: RunRecord) -> bool:
        needs_budget = stored.manifest.spend.get("budget_usd") is not None
        return stored.manifest.state != "finished" and (self.options.budget is not None or not needs_budget)

    def _run(self, source: Source, resumed: RunRecord | None, is_judged: bool) -> Run:
        # A resumed run's budget covers what it spent under earlier commands too.
        earlier = Run(resumed).spend.total_usd if resumed else Decimal(0)
        budget = None
        if self.options.budget is not None:
            budget = max(parse_budget(self.options.budget, self.project) - self.spent, Decimal(0)) + earlier
        options = replace(self.options, budget=budget, deterministic_only=not is_judged, holdout=True)
        run = Job(replace(source, purpose="bench"), options, self.project, resumed).run(self.observer)
        self.spent += run.spend.total_usd - earlier
        for line in (*run.warnings, *run.record.manifest.stops):
            self.observer.note(line)
        return run

    def _unless_interrupted(self, run: Run) -> RunRecord:
        if run.record.manifest.was_interrupted:
            raise IncompleteError(f"Interrupted, after spending {usd(self.spent)}. The same command goes on from here.")
        return run.record
