"""Checks of a protocol against its set and rubric."""

from collections.abc import Iterator
from fnmatch import filter as matching

from judge.bench.protocol import ACCEPTANCE, AMOUNTS, DURABLE, NO_SEVERE_EVENT, OBSERVED_RATES, Protocol
from judge.core.case import Packet
from judge.core.errors import Problem, did_you_mean
from judge.core.golden_set import GoldenSet
from judge.core.rubric import Rubric
from judge.sets.expect_checks import Finding, missing_document


def protocol_findings(protocol: Protocol, golden_set: GoldenSet) -> Iterator[Finding]:
    ids = golden_set.places.keys()
    for case in protocol.exclusions.keys() - ids:
        yield ("exclusions", case), f'the set has no case "{case}" to exclude.{did_you_mean(case, ids)}'
    available, wanted = len(ids - protocol.exclusions.keys()), protocol.phases.offline.sample
    if not available:
        yield ("exclusions",), "every case is excluded, so there is nothing to compare on."
    elif wanted and wanted > available:
        yield ("phases", "offline", "sample"), f"the sample is {wanted:,}, but there are only {available:,} cases."
    for message in _unknown_documents(protocol.packet, golden_set):
        yield ("packet", "knowledge"), message
    tags = {name for case in golden_set.cases for name in case.tags}
    for name in protocol.review.strata if "strata" in protocol.review.model_fields_set else ():
        if name not in tags:
            yield ("review", "strata"), f'no case has the tag "{name}".{did_you_mean(name, tags)}'


def rubric_findings(protocol: Protocol, rubric: Rubric) -> Iterator[Finding]:
    for name in (*ACCEPTANCE, NO_SEVERE_EVENT):
        if name not in rubric.dimensions:
            yield ("rubric",), f'the rubric needs the dimension "{name}". Start from the built-in rubric "resolution".'
        elif set(rubric.dimensions[name].needs) - {"answer"}:
            yield ("rubric",), f'the dimension "{name}" must apply to every reply. Take out its "needs".'
    for name in (name for name, dimension in rubric.dimensions.items() if dimension.scope == "conversation"):
        why = "A benchmark grades each conversation once already, at its last turn"
        yield ("rubric",), f'the dimension "{name}" has "scope: conversation". {why}, so take the scope out.'
    own = (DURABLE, *OBSERVED_RATES, *AMOUNTS)
    for name in rubric.dimensions.keys() & own:
        yield ("rubric",), f'the dimension "{name}" has the name of a measure. Rename it.'
    rates = [DURABLE, *(name for name in rubric.dimensions if name != NO_SEVERE_EVENT), *OBSERVED_RATES]
    yield from _gate_findings(protocol, rates)
    for name in protocol.weights:
        if name not in rates:
            yield ("weights", name), f'only rates can be weighted, and "{name}" is none.{_choices(name, rates)}'
    if protocol.weights and not any(protocol.weights.values()):
        yield ("weights",), "at least one weight must be above 0."


def case_problems(golden_set: GoldenSet) -> Iterator[Problem]:
    for case in golden_set.cases:
        for message in _unknown_documents(case.packet, golden_set):
            yield Problem(message, golden_set.places[case.id])


def _gate_findings(protocol: Protocol, rates: list[str]) -> Iterator[Finding]:
    for phase, rules in protocol.phases.declared.items():
        for name, bounds in rules.gates.items():
            at = ("phases", phase, "gates", name)
            if name not in (*rates, *AMOUNTS):
                yield at, f'there is no measure "{name}".{_choices(name, [*rates, *AMOUNTS])}'
            elif bounds.min is None and bounds.max is None:
                yield at, f'the gate on {name} needs a "min" or a "max".'
            elif name in rates and max(bounds.min or 0, bounds.max or 0) > 1:
                yield at, f"{name} is a rate. Write a share, such as 0.9 for 90%."
            elif bounds.min is not None and bounds.max is not None and bounds.min > bounds.max:
                yield at, f"the gate on {name} has a min above its max."


def _unknown_documents(packet: Packet, golden_set: GoldenSet) -> Iterator[str]:
    known = golden_set.knowledge
    for pattern in packet.knowledge if known is not None else ():
        if known is not None and pattern not in known and not matching(known, pattern):
            yield missing_document("the permitted document", pattern, known)


def _choices(name: str, known: list[str]) -> str:
    return did_you_mean(name, known) or f" Use one of: {', '.join(known)}."
