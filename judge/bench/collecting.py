"""Makes the runs that a benchmark still lacks, all within one budget."""

from collections.abc import Collection as Names
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from judge.bench.sources import Collection, imported_agent
from judge.bench.store import BenchStore, Collected
from judge.core.digests import digest
from judge.core.display import usd
from judge.core.errors import IncompleteError
from judge.runs.cluster.local import one_local_cluster
from judge.runs.jobs import Job, Runner
from judge.runs.plan import Source
from judge.runs.regrade import StoredAgent
from judge.store.record import RunRecord


def triage_key(collection: Collection, replies: RunRecord) -> str:
    source = collection.source
    return digest([replies.manifest.id, source.rubric.digest(), source.golden_set.written.get("judge")])


@dataclass(slots=True)
class Collector:
    store: BenchStore
    runner: Runner
    again: Names[str] = ()
    """Systems whose offline replies are to be collected afresh."""
    reason: str = ""

    def check(self, collections: Sequence[Collection], with_judge: bool) -> None:
        """Refuses whatever a later run would, before the first has spent anything."""
        options, budget = replace(self.runner.options, cluster=None), self.runner.budget
        for collection in collections:
            if self._stored(collection) is None:
                Job(collection.source, replace(options, deterministic_only=True), budget).plan()
            if with_judge:
                Job(replace(collection.source, agent=imported_agent({}, {})), options, budget).plan()

    @one_local_cluster()
    def collect(self, collections: Sequence[Collection], with_judge: bool = False) -> None:
        """Every system answers before the judge gets any of the budget."""
        with self.store.locked(partial(self.runner.observer.note, "Waiting for another command on this benchmark.")):
            records = [self._replies(collection) for collection in collections]
            for collection, replies in zip(collections, records, strict=True) if with_judge else ():
                self._triage(collection, replies)
        for stop in self.runner.stops:
            self.runner.observer.note(stop)

    def _stored(self, collection: Collection) -> RunRecord | None:
        is_again = collection.phase == "offline" and collection.system in self.again
        return None if is_again else self.store.run_for(collection.key)

    def _replies(self, collection: Collection) -> RunRecord:
        stored = self._stored(collection)
        if stored and not self._can_go_on(stored):
            return stored
        if collection.phase == "offline":
            self.runner.observer.note(f"Collecting the replies of {collection.system}.")
        # Replies don't depend on the rubric, so an amended one must not keep a run from going on.
        source = replace(collection.source, rubric=stored.inputs.rubric) if stored else collection.source
        return self._run(
            source, stored, Collected(key=collection.key, run="", system=collection.system, phase=collection.phase)
        )

    def _triage(self, collection: Collection, replies: RunRecord) -> None:
        key = triage_key(collection, replies)
        stored = self.store.run_for(key)
        if replies.manifest.state != "finished" or (stored and not self._can_go_on(stored)):
            return
        self.runner.observer.note(f"Triaging the {collection.phase} replies of {collection.system}.")
        source = replace(collection.source, agent=StoredAgent(replies), regrade_of=replies.manifest.id)
        self._run(source, stored, Collected(key=key, run=""))

    def _can_go_on(self, stored: RunRecord) -> bool:
        needs_budget = stored.manifest.spend.get("budget_usd") is not None
        return stored.manifest.state != "finished" and (self.runner.budget.limit is not None or not needs_budget)

    def _run(self, source: Source, resumed: RunRecord | None, line: Collected) -> RunRecord:
        runner, register = self.runner, partial(self._register, line)
        options = replace(runner.options, deterministic_only=line.phase is not None, holdout=True)
        run = runner.run(Job(replace(source, purpose="bench", register=register), options, runner.budget, resumed))
        if run:
            # The benchmark's copy of the run is to say how it ended.
            register(run.record)
            for warning in run.warnings:
                runner.observer.note(warning)
        if run is None or runner.budget.is_interrupted:
            spent = usd(runner.budget.spent)
            raise IncompleteError(f"Interrupted, after spending {spent}. The same command goes on from here.")
        return run.record

    def _register(self, line: Collected, record: RunRecord) -> None:
        line = line.model_copy(update={"run": record.manifest.id})
        if line.phase == "offline" and line not in self.store.collected():
            reason = self.reason if line.system in self.again else ""
            self.store.note("collected", system=line.system, phase="offline", run=line.run, reason=reason)
        self.store.add_run(line)
