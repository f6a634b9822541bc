"""Several runs side by side: each tested against the first, and a winner where the tests name one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from operator import attrgetter
from typing import Any

from judge.comparisons.compare import Comparison, RateChange, compare, run_json
from judge.core.estimate import Estimate, estimate_json
from judge.core.grade import Result
from judge.runs.metrics import LAYERS, Tally, is_unanswered, latency_metrics, tally, tally_by, without_drafts
from judge.runs.summary import Run
from judge.stats.paired import holm

_FAMILIES = ("layers", "dimensions", "rules")


@dataclass(frozen=True, slots=True)
class Contender:
    """One run, with its figures over the cases and grades that all the runs have."""

    name: str
    run: Run
    overall: Tally
    layers: dict[str, Tally]
    latency_ms: Estimate | None
    """The median."""
    usd_per_result: Decimal | None
    """The agent's own cost."""

    def to_json(self) -> dict[str, Any]:
        return run_json(self.run) | {
            "name": self.name,
            "pass_rate": self.overall.to_json(),
            "layers": {name: layer.to_json() for name, layer in self.layers.items()},
            "latency_p50_ms": estimate_json(self.latency_ms),
            "agent_usd_per_result": None if self.usd_per_result is None else float(self.usd_per_result),
        }


@dataclass(frozen=True)
class Contest:
    contenders: list[Contender]
    comparisons: list[Comparison]
    """Of the first run with each of the others, corrected for their number."""
    shared_cases: int
    """How many every run answered, without edited ones and drafts."""

    @cached_property
    def winner(self) -> Contender | None:
        """It beats every other run by the test, with no severe event and no missing reply of its own."""
        shifts = [0, *(one.overall.difference.value if one.overall else 0 for one in self.comparisons)]
        best = max(range(len(shifts)), key=shifts.__getitem__)
        leader, others = self.contenders[best], [one for n, one in enumerate(self.contenders) if n not in (0, best)]
        if leader.run.severe or any(_is_lost(result) for result in leader.run.not_passed):
            return None
        if best == 0:
            return leader if all(_rate_verdict(one) == "worse" for one in self.comparisons) else None
        if _rate_verdict(self.comparisons[best - 1]) != "better":
            return None
        duels = [self.comparisons[best - 1], *(compare(other.run, leader.run) for other in others)]
        return leader if all(_rate_verdict(duel) == "better" for duel in _corrected(duels)) else None

    def to_json(self) -> dict[str, Any]:
        """The object that `judge compare A B C --json` prints."""
        return {
            "format": 1,
            "runs": [one.to_json() for one in self.contenders],
            "shared_cases": self.shared_cases,
            "comparisons": [one.to_json() for one in self.comparisons],
            "winner": self.winner.name if self.winner else None,
        }


def compare_several(runs: Sequence[Run]) -> Contest:
    comparisons = _corrected([compare(runs[0], run) for run in runs[1:]])
    answered = ({r.case for r in without_drafts(run.record, run.results) if not is_unanswered(r)} for run in runs)
    shared = set.intersection(*answered).difference(*(one.changes.cases.edited for one in comparisons))
    unlike = {name for one in comparisons for name in one.grades_left_out}
    costs = [comparisons[0].cost[0], *(one.cost[1] for one in comparisons)]
    contenders = [
        _contender(name, run, shared, unlike, cost.agent_usd_per_result)
        for name, run, cost in zip(_names(runs), runs, costs, strict=True)
    ]
    return Contest(contenders, comparisons, len(shared))


def _names(runs: Sequence[Run]) -> list[str]:
    """Labels, with the end of the id where one is missing or taken twice."""
    counts = Counter(run.label for run in runs)
    return [
        run.label if run.label and counts[run.label] == 1 else f"{run.label or ''} {run.id[-6:]}".lstrip()
        for run in runs
    ]


def _contender(name: str, run: Run, cases: set[str], unlike: set[str], cost: Decimal | None) -> Contender:
    results = [result for result in run.results if result.case in cases]
    if unlike:
        results = [replace(r, grades={n: g for n, g in r.grades.items() if g.base_name not in unlike}) for r in results]
    found = tally_by(results, attrgetter("layer"))
    layers = {layer: found[layer] for layer in LAYERS if layer in found}
    return Contender(name, run, tally(results), layers, latency_metrics(run.record, results)["latency_p50_ms"], cost)


def _is_lost(result: Result) -> bool:
    return result.grades["answered"].status == "error"


def _rate_verdict(comparison: Comparison) -> str:
    return comparison.overall.verdict if comparison.overall else "cannot_tell"


def _corrected(comparisons: list[Comparison]) -> list[Comparison]:
    """Holm's correction: over the overall rates, and over the layers, dimensions and rules of them all."""
    overall = holm({n: one.overall.p_value for n, one in enumerate(comparisons) if one.overall})
    parts = holm(
        {
            (n, family, name): change.p_value
            for n, one in enumerate(comparisons)
            for family in _FAMILIES
            for name, change in getattr(one, family).items()
        }
    )

    def adjusted(change: RateChange, p: float) -> RateChange:
        return replace(change, adjusted_p_value=max(p, change.adjusted_p_value))

    def corrected(n: int, one: Comparison) -> Comparison:
        families: dict[str, Any] = {
            family: {name: adjusted(change, parts[n, family, name]) for name, change in getattr(one, family).items()}
            for family in _FAMILIES
        }
        return replace(one, overall=one.overall and adjusted(one.overall, overall[n]), **families)

    return [corrected(n, one) for n, one in enumerate(comparisons)]
