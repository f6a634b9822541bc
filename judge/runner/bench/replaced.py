"""Keeps the severe events of runs that later ones replaced, so that none can be run or amended away."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from judge.core.bench_records import Observation
from judge.core.protocol import Phase
from judge.inputs.bench.protocol import Benchmark
from judge.runner.bench.observing import Observed, observe
from judge.runner.bench.packets import Reference
from judge.runner.bench.sources import Collection
from judge.runner.plan import Source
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
