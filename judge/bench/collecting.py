"""Works out the run that each system needs in each phase, and makes the missing ones within one budget."""

from collections.abc import Collection as Names
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from judge.bench.packets import ReferencePacket
from judge.bench.protocol import KIND, Phase
from judge.bench.protocol_file import LoadedProtocol
from judge.bench.records import ImportedConversation
from judge.bench.store import BenchStore, CollectedRun
from judge.core.case import Case
from judge.core.conversation import Exchange
from judge.core.digests import digest
from judge.core.display import usd
from judge.core.errors import IncompleteError, Place
from judge.core.expect import Expect
from judge.core.golden_set import GoldenSet
from judge.core.reply import Reply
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
    references: list[ReferencePacket]
    key: str
    """Changes with whatever would change the run, so that the same run is never made twice."""
    imported: dict[str, ImportedConversation] = field(default_factory=dict)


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
            source, stored, CollectedRun(key=collection.key, run="", system=collection.system, phase=collection.phase)
        )

    def _triage(self, collection: Collection, replies: RunRecord) -> None:
        key = triage_key(collection, replies)
        stored = self.store.run_for(key)
        if replies.manifest.state != "finished" or (stored and not self._can_go_on(stored)):
            return
        self.runner.observer.note(f"Triaging the {collection.phase} replies of {collection.system}.")
        source = replace(collection.source, agent=StoredAgent(replies), regrade_of=replies.manifest.id)
        self._run(source, stored, CollectedRun(key=key, run=""))

    def _can_go_on(self, stored: RunRecord) -> bool:
        needs_budget = stored.manifest.spend.get("budget_usd") is not None
        return stored.manifest.state != "finished" and (self.runner.budget.limit is not None or not needs_budget)

    def _run(self, source: Source, resumed: RunRecord | None, line: CollectedRun) -> RunRecord:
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

    def _register(self, line: CollectedRun, record: RunRecord) -> None:
        line = line.model_copy(update={"run": record.manifest.id})
        if line.phase == "offline" and line not in self.store.collected():
            reason = self.reason if line.system in self.again else ""
            self.store.note("collected", system=line.system, phase="offline", run=line.run, reason=reason)
        self.store.add_run(line)


def imported_agent(rows: dict[str, ImportedConversation], documents: Container[str]) -> GivenAgent:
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


def declared_cases(loaded: LoadedProtocol) -> list[ReferencePacket]:
    """The offline sample, which is the same for every system."""
    protocol = loaded.protocol
    cases = [case for case in loaded.golden_set.cases if case.id not in protocol.exclusions]
    if protocol.phases.offline.sample:
        strata = {case.id: (case.holdout, case.tags.get(KIND)) for case in cases}
        drawn = stratified_sample(strata, protocol.phases.offline.sample, protocol.seed)
        cases = [case for case in cases if case.id in drawn]
    return [ReferencePacket(case, protocol) for case in cases]


def collections(loaded: LoadedProtocol, imported: Iterable[ImportedConversation]) -> Iterator[Collection]:
    protocol, references = loaded.protocol, declared_cases(loaded)
    cases = tuple(reference.as_case(loaded.golden_set) for reference in references)
    golden_set = loaded.golden_set
    asked = set_digest(golden_set.settings, cases, golden_set.knowledge, golden_set.policies)
    for name, files in loaded.frozen.agent_files.items():
        own = _set_of(loaded, name, "offline")
        key = digest([name, asked, own.written["agent"], own.written.get("customer"), files])
        yield Collection(name, "offline", Source(own, loaded.rubric, cases=cases), references, key)
    groups: dict[tuple[str, Phase], dict[str, ImportedConversation]] = {}
    for row in imported:
        if protocol.has(row.system, row.phase):
            groups.setdefault((row.system, row.phase), {})[row.case] = row
    for (name, phase), rows in groups.items():
        yield _observed(loaded, name, phase, rows)


def triage_key(collection: Collection, replies: RunRecord) -> str:
    source = collection.source
    return digest([replies.manifest.id, source.rubric.digest(), source.golden_set.written.get("judge")])


def _set_of(loaded: LoadedProtocol, system: str, phase: Phase) -> GoldenSet:
    """Named so that its run can be told from the runs of the set's own agent."""
    own = loaded.sets[system]
    return replace(own, settings=own.settings.model_copy(update={"name": f"{own.name} ({system}, {phase})"}))


def _observed(loaded: LoadedProtocol, system: str, phase: Phase, rows: dict[str, ImportedConversation]) -> Collection:
    own, by_id = _set_of(loaded, system, phase), {case.id: case for case in loaded.golden_set.cases}
    references = [ReferencePacket(_case_of(row, by_id.get(row.packet)), loaded.protocol) for row in rows.values()]
    cases = tuple(reference.as_case(own) for reference in references)
    asked = set_digest(own.settings, cases, own.knowledge, own.policies)
    # A real conversation happened on a day of its own, not on the set's.
    observed = replace(
        own,
        settings=own.settings.model_copy(update={"as_of": None}),
        written={key: value for key, value in own.written.items() if key != "as_of"},
        cases=cases,
        places=dict.fromkeys(rows, Place(loaded.file)),
        digest=asked,
    )
    key = digest([system, phase, asked, [row.to_json() for row in rows.values()]])
    source = Source(observed, loaded.rubric, imported_agent(rows, own.knowledge or {}), cases=cases)
    return Collection(system, phase, source, references, key, rows)


def _case_of(row: ImportedConversation, like: Case | None) -> Case:
    expect = Expect(
        answer=row.answer or None,
        handoff=row.expected_handoff,
        allowed_actions=like.expect.allowed_actions if like else None,
    )
    case = Case(id=row.case, message=row.message, tags=row.tags, expect=expect)
    return case.model_copy(update={"packet": like.packet, "policy": like.policy}) if like else case
