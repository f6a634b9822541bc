"""Pass rates for the cases that share a tag."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from judge.core.case import Case
from judge.core.grade import Result
from judge.runs.tally import Outcomes, Tally, dimension_of, outcomes, outcomes_by, tally_of

LAYERS = ("retrieval", "check", "judge")


@dataclass(frozen=True, slots=True)
class TagGroup:
    """The cases that have one value of a tag."""

    cases: int
    overall: Tally
    layers: dict[str, Tally]
    dimensions: dict[str, Tally]

    def to_json(self) -> dict[str, Any]:
        return {
            "cases": self.cases,
            **self.overall.to_json(),
            "layers": {name: tally.to_json() for name, tally in self.layers.items()},
            "dimensions": {name: tally.to_json() for name, tally in self.dimensions.items()},
        }


def tag_breakdowns(cases: Iterable[Case], results: Sequence[Result]) -> dict[str, dict[str, TagGroup]]:
    """By the tag's name, then its value, both sorted."""
    members: dict[tuple[str, str], list[str]] = defaultdict(list)
    for case in cases:
        for tag in case.tags.items():
            members[tag].append(case.id)
    if not members:
        return {}
    overall, found = outcomes(results), outcomes_by(results, lambda grade: grade.layer)
    layers = {layer: found[layer] for layer in LAYERS if layer in found}
    dimensions = outcomes_by(results, dimension_of) if "judge" in layers else {}
    breakdowns: dict[str, dict[str, TagGroup]] = defaultdict(dict)
    for (name, value), ids in sorted(members.items()):
        whole = tally_of(map(overall.__getitem__, ids))
        breakdowns[name][value] = TagGroup(len(ids), whole, _tallies(layers, ids), _tallies(dimensions, ids))
    return dict(breakdowns)


def _tallies(groups: Mapping[str, Mapping[str, Outcomes]], ids: Sequence[str]) -> dict[str, Tally]:
    within = {name: list(filter(None, map(cases.get, ids))) for name, cases in groups.items()}
    return {name: tally_of(cases) for name, cases in within.items() if cases}
