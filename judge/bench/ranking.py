"""The order of the systems, and the winner, claimed only as far as the data separates them."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from judge.bench.phases import Stage, effective_counts
from judge.bench.protocol import DURABLE, LOWER_IS_BETTER, PHASES, Phase
from judge.bench.records import Dataset
from judge.core.estimate import estimate_json
from judge.core.grade import combine
from judge.stats.intervals import ALPHA
from judge.stats.paired import fisher_exact, holm, sign_flip_test


def rank(stages: Sequence[Stage], dataset: Dataset) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The ranking, and the tests behind it. A rank is one more than the number of systems shown to be better."""
    phase = ranking_phase(stages)
    finals = [stage for stage in stages if stage.phase == phase and not stage.is_human]
    unranked = {stage.system: why for stage in finals if (why := _why_unranked(stage, stages))}
    ranked = sorted((stage for stage in finals if stage.system not in unranked), key=_rate, reverse=True)
    comparisons = _comparisons(ranked, dataset.frozen.protocol.seed)
    entries = []
    for stage in (*ranked, *(stage for stage in finals if stage.system in unranked)):
        own = [pair for pair in comparisons if stage.system in pair["systems"]]
        beaten = sum(pair["separated"] and pair["systems"][1] == stage.system for pair in own)
        tied = [name for pair in own if not pair["separated"] for name in pair["systems"] if name != stage.system]
        so_far = [
            one for one in stages if one.system == stage.system and PHASES.index(one.phase) <= PHASES.index(phase)
        ]
        original = [gate["status"] for one in so_far for gate in one.original_gates.values()]
        entries.append(
            {
                "rank": None if stage.system in unranked else 1 + beaten,
                "system": stage.system,
                "tied_with": tied,
                "unranked_because": unranked.get(stage.system),
                "phase": phase,
                "gates": stage.decision,
                **({"original_gates": combine(original)} if original else {}),
                DURABLE: estimate_json(stage.measures[DURABLE]),
                "severe_events": sum(one.upheld for one in stages if one.system == stage.system),
                "composite": _composite(stage, dataset),
            }
        )
    return sorted(entries, key=lambda entry: entry["rank"] or math.inf), comparisons


def winner_of(ranking: Sequence[dict[str, Any]] | None) -> tuple[str | None, str | None]:
    """The winner, or why there is none. To be the last one left is not to win."""
    ranked = [entry for entry in ranking or () if entry["rank"]]
    first = [entry for entry in ranked if entry["rank"] == 1]
    if len(ranked) < 2:
        return None, "blocked" if ranking is None else "too_few_systems"
    if len(first) > 1 or first[0]["tied_with"]:
        return None, "tied"
    return (first[0]["system"], None) if first[0]["gates"] == "pass" else (None, "missed_gates")


def ranking_phase(stages: Sequence[Stage]) -> Phase:
    """The furthest that any system has finished."""
    finished = [stage.phase for stage in stages if stage.is_finished and not stage.is_human]
    return max(finished, key=PHASES.index, default="offline")


def weights_came_late(dataset: Dataset) -> bool:
    """Whether the weights were set or changed once there were results to fit them to."""
    has_results = False
    for entry in dataset.log:
        has_results |= entry.event in ("collected", "imported")
        if has_results and entry.event == "amended" and any(line.startswith("weights") for line in entry.changes):
            return True
    return False


def _why_unranked(final: Stage, stages: Sequence[Stage]) -> str | None:
    own = [stage for stage in stages if stage.system == final.system]
    if any(stage.is_over_severe_limit for stage in own):
        return "severe_events"
    if not final.is_finished:
        return "incomplete" if any(stage.why_incomplete for stage in own) else "missed_gates"
    return None if final.measures[DURABLE] else "no_eligible_case"


def _rate(stage: Stage) -> float:
    estimate = stage.measures[DURABLE]
    return estimate.value if estimate else 0


def _comparisons(ranked: Sequence[Stage], seed: int) -> list[dict[str, Any]]:
    pairs = list(combinations(ranked, 2))
    tests = [_test(higher, lower, seed) for higher, lower in pairs]
    corrected = holm({number: p_value for number, (_, p_value) in enumerate(tests)})
    return [
        {
            "systems": [higher.system, lower.system],
            "difference": _rate(higher) - _rate(lower),
            "test": tests[number][0],
            "p_value": corrected[number],
            "separated": corrected[number] < ALPHA,
        }
        for number, (higher, lower) in enumerate(pairs)
    ]


def _test(first: Stage, second: Stage, seed: int) -> tuple[str, float]:
    """Paired where both were scored on the same cases. Live cohorts differ."""
    ours, theirs = _scored(first), _scored(second)
    if ours.keys() != theirs.keys():
        return "fisher", fisher_exact(*effective_counts([*ours.values()]), *effective_counts([*theirs.values()]))
    heaviest = max(weight for _, weight in ours.values())
    return "paired", sign_flip_test([(won - theirs[case][0]) * w / heaviest for case, (won, w) in ours.items()], seed)


def _scored(stage: Stage) -> dict[str, tuple[bool, float]]:
    return {
        row.seen.case: (row.outcome == "accepted", row.weight) for row in stage.rows if row.weight and not row.exclusion
    }


def _composite(stage: Stage, dataset: Dataset) -> float | None:
    weights = {name: weight for name, weight in dataset.frozen.protocol.weights.items() if weight}
    parts = {name: estimate.value for name in weights if (estimate := stage.measures.get(name))}
    if not weights or len(parts) < len(weights) or weights_came_late(dataset):
        return None
    scores = (weights[name] * (1 - value if name in LOWER_IS_BETTER else value) for name, value in parts.items())
    return math.fsum(scores) / math.fsum(weights.values())
