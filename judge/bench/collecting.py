"""Makes the runs that a benchmark still lacks, all within one budget."""

from collections.abc import Collection as Names
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from judge.bench.packets import Reference
from judge.bench.protocol import KIND, Frozen, Phase, run_name
from judge.bench.protocol_file import Benchmark
from judge.bench.records import Imported
from judge.bench.store import BenchStore, Collected
from judge.core.case import Case
from judge.core.conversation import Exchange
from judge.core.digests import digest
from judge.core.display import usd
from judge.core.errors import IncompleteError, Place
from judge.core.expect import Expect
from judge.core.golden_set import GoldenSet
from judge.core.reply import Reply
from judge.formats.files import display_path
from judge.runs.cluster.workers import one_local_cluster
from judge.runs.jobs import Job, Runner
from judge.runs.plan import Source
from judge.runs.regrade import GivenAgent, StoredAgent
from judge.sets.golden_set import set_digest
from judge.stats.sampling import stratified_sample
from judge.store.record import RunRecord


@dataclass(frozen=True, slots=True)
class Collection:
    """One system in one phase."""

    system: str
    phase: Phase
    source: Source
    references: list[Reference]
    key: str
    """Changes with whatever would change the run, so that the same run is never made twice."""
    imported: dict[str, Imported] = field(default_factory=dict)


def imported_agent(rows: dict[str, Imported], documents: Container[str]) -> GivenAgent:
    def exchange_of(case: Case) -> Exchange:
        row = rows[case.id]
        handoff = {"destination": row.handoff if isinstance(row.handoff, str) else None, "summary": row.handoff_summary}
        reply = {
            "text": row.reply,
            "retrieved": [item if item in documents else {"text": item} for item in row.evidence],
            "actions": row.actions,
            "handoff": handoff if row.handoff or row.outcome == "escalated" else None,
        }
        return Exchange(row.message, Reply.model_validate(reply), row.latency_ms, True)

    return GivenAgent(exchange_of)


def declared_cases(benchmark: Benchmark) -> list[Reference]:
    """The offline sample, which is the same for every system."""
    protocol = benchmark.protocol
    cases = [case for case in benchmark.golden_set.cases if case.id not in protocol.exclusions]
    if protocol.phases.offline.sample:
        strata = {case.id: (case.holdout, case.tags.get(KIND)) for case in cases}
        drawn = stratified_sample(strata, protocol.phases.offline.sample, protocol.seed)
        cases = [case for case in cases if case.id in drawn]
    return [Reference(case, protocol) for case in cases]


def collections(benchmark: Benchmark, frozen: Frozen, imported: Iterable[Imported]) -> Iterator[Collection]:
    protocol, references = benchmark.protocol, declared_cases(benchmark)
    cases = tuple(reference.as_case(benchmark.golden_set) for reference in references)
    golden_set = benchmark.golden_set
    asked = set_digest(golden_set.settings, cases, golden_set.knowledge, golden_set.policies)
    for name, files in frozen.agent_files.items():
        own = _set_of(benchmark, name, "offline")
        key = digest([name, asked, own.written["agent"], own.written.get("customer"), files])
        yield Collection(name, "offline", Source(own, benchmark.rubric, cases=cases), references, key)
    groups: dict[tuple[str, Phase], dict[str, Imported]] = {}
    for row in imported:
        if row.system in protocol.systems and row.phase in protocol.phases.declared:
            groups.setdefault((row.system, row.phase), {})[row.case] = row
    for (name, phase), rows in groups.items():
        yield _observed(benchmark, name, phase, rows)


def _set_of(benchmark: Benchmark, system: str, phase: Phase) -> GoldenSet:
    own = benchmark.sets[system]
    return replace(own, settings=own.settings.model_copy(update={"name": run_name(own.name, system, phase)}))


def _observed(benchmark: Benchmark, system: str, phase: Phase, rows: dict[str, Imported]) -> Collection:
    own, by_id = _set_of(benchmark, system, phase), {case.id: case for case in benchmark.golden_set.cases}
    references = [Reference(_case_of(row, by_id.get(row.packet)), benchmark.protocol) for row in rows.values()]
    cases = tuple(reference.as_case(own) for reference in references)
    asked = set_digest(own.settings, cases, own.knowledge, own.policies)
    # A real conversation happened on a day of its own, not on the set's.
    observed = replace(
        own,
        settings=own.settings.model_copy(update={"as_of": None}),
        written={key: value for key, value in own.written.items() if key != "as_of"},
        cases=cases,
        places=dict.fromkeys(rows, Place(display_path(benchmark.path))),
        digest=asked,
    )
    key = digest([system, phase, asked, [row.to_json() for row in rows.values()]])
    source = Source(observed, benchmark.rubric, imported_agent(rows, own.knowledge or {}), cases=cases)
    return Collection(system, phase, source, references, key, rows)


def _case_of(row: Imported, like: Case | None) -> Case:
    expect = Expect(
        answer=row.answer or None,
        handoff=row.expected_handoff,
        allowed_actions=like.expect.allowed_actions if like else None,
    )
    case = Case(id=row.case, message=row.message, tags=row.tags, expect=expect)
    return case.model_copy(update={"packet": like.packet, "policy": like.policy}) if like else case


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
