"""Keeps the severe events of runs that later ones replaced, so that none can be run or amended away."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from judge.bench.observing import Observed, observe
from judge.bench.packets import Reference
from judge.bench.panel import alarming_digests
from judge.bench.protocol import Phase, Protocol
from judge.bench.protocol_file import Benchmark
from judge.bench.records import Imported, Observation
from judge.bench.severe import unapproved_actions
from judge.bench.sources import Collection
from judge.bench.store import BenchStore
from judge.core.display import some_of
from judge.core.errors import InputError, Place
from judge.formats.files import display_path
from judge.labels.store import LabelStore
from judge.runs.plan import Source
from judge.store.record import RunRecord


def severe_in(
    record: RunRecord, system: str, phase: Phase, benchmark: Benchmark, alarming: Container[str]
) -> Iterator[Observed]:
    """By the run's own copy of the cases, since the set may have changed or lost them."""
    references = [Reference(case, benchmark.protocol) for case in record.inputs.cases.values()]
    collection = Collection(system, phase, Source(benchmark.golden_set, benchmark.rubric), references, key="")
    for one in observe(collection, record, None):
        if one.observation.flags or one.observation.digest in alarming:
            yield replace(one, observation=one.observation.model_copy(update={"replaced_run": record.manifest.id}))


def require_events_kept(before: Protocol, benchmark: Benchmark, store: BenchStore, labels: LabelStore) -> None:
    """Events are listed under a system and a phase, so neither can leave the protocol while it has one."""
    leaving = _stages(before) - _stages(benchmark.protocol)
    if not leaving:
        return
    alarming = alarming_digests(labels.read(), benchmark.rubric)
    lost: list[Observation | Imported] = [
        row
        for row in store.imported().values()
        if (row.system, row.phase) in leaving and (row.severe or unapproved_actions(row, before))
    ]
    for line in store.collected():
        if line.phase and (line.system, line.phase) in leaving and (record := store.read_replies(line.run)):
            lost += [one.observation for one in severe_in(record, line.system, line.phase, benchmark, alarming)]
    if where := dict.fromkeys(f"{one.system} in {one.case} ({one.phase})" for one in lost):
        raise InputError(
            f"this change would take a severe event off the record: {some_of(where, 3)}. Keep that system and phase "
            "under their names. One that is not to be finished can be labelled with `judge bench incomplete`.",
            Place(display_path(benchmark.path)),
        )


def _stages(protocol: Protocol) -> set[tuple[str, Phase]]:
    return {(system, phase) for system in protocol.systems for phase in protocol.phases.declared}


def merge_into(observations: list[Observation], earlier: Sequence[Observed]) -> list[Observed]:
    """Returns those that were added. A reply that is there already only gains the earlier flags."""
    places = {seen.identity: place for place, seen in enumerate(observations)}
    added = []
    for one in earlier:
        place = places.get(one.observation.identity)
        if place is None:
            observations.append(one.observation)
            added.append(one)
        else:
            known = observations[place]
            sources = {flag.source for flag in known.flags}
            lost = (flag for flag in one.observation.flags if flag.source not in sources)
            observations[place] = known.model_copy(update={"flags": (*known.flags, *lost)})
    return added
