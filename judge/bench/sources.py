"""What each system's run in each phase is made of."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace

from judge.bench.packets import Reference
from judge.bench.protocol import KIND, Frozen, Phase, run_name
from judge.bench.protocol_file import Benchmark
from judge.bench.records import Imported
from judge.core.case import Case
from judge.core.conversation import Exchange
from judge.core.digests import digest
from judge.core.errors import Place
from judge.core.expect import Expect
from judge.core.golden_set import GoldenSet
from judge.core.reply import Reply
from judge.formats.files import display_path
from judge.runs.given_agent import GivenAgent
from judge.runs.plan import Source
from judge.sets.set_digest import set_digest
from judge.stats.sampling import stratified_sample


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
