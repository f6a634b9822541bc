"""How much each labelled reply counts, and the pass rate that people would give the whole run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from judge.core.estimate import Estimate
from judge.labels.label import passes
from judge.labels.observations import Observation, Observations
from judge.stats.agreement import Labelled, corrected_rate
from judge.stats.intervals import weighted_share


@dataclass(frozen=True, slots=True)
class Weighted:
    row: Observation
    weight: float
    is_certain: bool
    """It was sure to be in the sample, so it speaks for itself alone."""


def weigh(observations: Observations) -> list[Weighted]:
    """The labelled rows. Among weighted labels, one with no weight was picked by hand, and counts for itself."""
    rows = observations.rows
    labelled = [(row, 1.0 if row.people.weight is None else row.people.weight) for row in rows if row.people]
    if observations.is_whole_run and len(labelled) == len(rows):
        return [Weighted(row, 1.0, is_certain=False) for row, _ in labelled]
    has_heavier = any(weight > 1 for _, weight in labelled)
    weighted = [
        Weighted(row, weight, weight == 1 and (has_heavier or _was_added(row))) for row, weight in labelled if weight
    ]
    return _rescaled(weighted, len(rows)) if observations.is_whole_run else weighted


def human_pass_rate(weighted: Sequence[Weighted], pass_at: int) -> Estimate | None:
    """From people's labels alone."""
    outcomes = ((passes(one.row.human, pass_at), one.weight) for one in weighted)
    return weighted_share([(outcome, weight) for outcome, weight in outcomes if outcome is not None])


def corrected_pass_rate(observations: Observations, weighted: Sequence[Weighted]) -> Estimate | None:
    judged, pass_at = [row for row in observations.rows if row.judge is not None], observations.pass_at
    sample = [one for one in weighted if one.row.judge is not None and one.row.human is not None]
    if all(one.is_certain for one in sample) and len(sample) < len(judged):
        return None
    if not observations.is_whole_run and all(row.people for row in judged) and len({w.weight for w in sample}) > 1:
        # The table has verdicts on the sample alone, so only the weights know what it was drawn from.
        return human_pass_rate(sample, pass_at)
    # Repeats that always give the same reply add no knowledge, so they must not narrow the interval.
    unit = math.gcd(*map(_copies, judged))
    verdicts = [passes(row.judge, pass_at) for row in judged for _ in range(_copies(row) // unit)]
    lightest = min((one.weight for one in sample), default=1.0)
    labelled = [entry for one in sample for entry in _entries(one, _copies(one.row) // unit, lightest, pass_at)]
    estimate = corrected_rate(verdicts, labelled)
    return replace(estimate, n=len(sample)) if estimate else None


def _entries(one: Weighted, copies: int, lightest: float, pass_at: int) -> list[Labelled]:
    judge, human = passes(one.row.judge, pass_at), bool(passes(one.row.human, pass_at))
    if one.is_certain:
        return [Labelled(judge, human)] * copies
    # Only the ratios of drawn weights matter, and a weight of exactly 1 would be taken for a certain one.
    return [Labelled(judge, human, 2 * copies * one.weight / lightest)]


def _rescaled(weighted: list[Weighted], population: int) -> list[Weighted]:
    """Drawn labels stand for all the rest, also when a sample is half done or two samples were drawn."""
    drawn = math.fsum(one.weight for one in weighted if not one.is_certain)
    rest = population - sum(one.is_certain for one in weighted)
    return [one if one.is_certain else replace(one, weight=one.weight * rest / drawn) for one in weighted]


def _was_added(row: Observation) -> bool:
    has_weight = row.people is not None and row.people.weight is not None
    return has_weight and row.item is not None and (row.item.is_severe or row.item.is_unsure)


def _copies(row: Observation) -> int:
    return len(row.item.copies) if row.item else 1
