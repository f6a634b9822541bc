"""How far a judge agrees with people on one dimension, weighted by the sample, and the trust that earns it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from judge.core.estimate import Estimate
from judge.labels.label import SCORES, VERDICTS, HumanLabel, Value, passes, rater_key
from judge.labels.observations import LabelledVerdict, Observations
from judge.runs.trust import MIN_LABELS
from judge.stats.agreement import (
    Labelled,
    confusion_matrix,
    corrected_rate,
    kappa,
    label_distance,
    nominal_alpha,
    ordinal_alpha,
)
from judge.stats.intervals import bounded_mean, weighted_share
from judge.store.calibrations import Trust

_LabelPair = tuple[Value, Value, float]
"""People's label, the judge's, and their weight."""
MIN_OF_EACH_VERDICT = 5
TRUSTED_AGREEMENT, TRUSTED_KAPPA, MOST_ABSTENTIONS = 0.85, 0.6, 0.2
STOP_AGREEMENT, STOP_KAPPA = 0.8, 0.2


@dataclass(frozen=True, slots=True)
class _WeightedRow:
    row: LabelledVerdict
    weight: float
    is_certain: bool
    """It was sure to be in the sample, so it speaks for itself alone."""


@dataclass(frozen=True, slots=True)
class Confusion:
    labels: list[Value]
    counts: list[list[int]]
    """A row for each label of people's, and a column for each of the judge's. Not weighted."""


@dataclass(frozen=True, slots=True)
class ReviewerAgreement:
    raters: int
    alpha: float | None
    agreement: Estimate | None
    """How often two reviewers of one reply agree."""
    pass_rate: Estimate | None
    unresolved: int
    unsure: int


@dataclass(frozen=True, slots=True)
class JudgeAgreement:
    is_scale: bool
    pass_at: int
    n: int
    """Replies on which both the judge and people gave a label."""
    passes: int
    fails: int
    """People's, among those."""
    agreement: Estimate | None
    kappa: float | None
    confusion: Confusion
    failures_caught: Estimate | None
    """Of the replies that people failed, the share that the judge failed."""
    false_alarms: Estimate | None
    abstentions: int
    """Labelled replies on which the judge was unsure."""
    abstention_rate: float | None
    judge_pass_rate: Estimate | None
    corrected_pass_rate: Estimate | None
    people: ReviewerAgreement
    anchors: int
    disagreements: list[LabelledVerdict]


def measure(observations: Observations) -> JudgeAgreement:
    weighted, pass_at = _weigh(observations), observations.pass_at
    pairs = [(*labels, one.weight) for one in weighted if (labels := _both(one.row))]
    on_passes, on_fails = ([pair for pair in pairs if passes(pair[0], pass_at) is side] for side in (True, False))
    verdicts = [passes(row.judge, pass_at) for row in observations.rows]
    return JudgeAgreement(
        is_scale=observations.is_scale,
        pass_at=pass_at,
        n=len(pairs),
        passes=len(on_passes),
        fails=len(on_fails),
        agreement=weighted_share([(agree(human, judge), weight) for human, judge, weight in pairs]),
        kappa=kappa(pairs),
        confusion=_confusion(pairs, observations.is_scale),
        failures_caught=_failed_by_judge(on_fails, pass_at),
        false_alarms=_failed_by_judge(on_passes, pass_at),
        abstentions=sum(one.row.judge == "unsure" for one in weighted),
        abstention_rate=_abstention_rate(observations.rows, weighted),
        judge_pass_rate=weighted_share([(verdict, 1) for verdict in verdicts if verdict is not None]),
        corrected_pass_rate=_corrected_pass_rate(observations, weighted),
        people=_people(observations, weighted),
        anchors=observations.anchors,
        disagreements=_disagreements(observations),
    )


def earned_trust(figures: JudgeAgreement) -> tuple[Trust, list[str]]:
    """What the figures earn alone, and what keeps them from `trusted`."""
    if figures.n >= MIN_LABELS and (reasons := list(_shortfalls(figures, STOP_AGREEMENT, STOP_KAPPA))):
        return "stop", reasons
    reasons = [*_lacks(figures), *_shortfalls(figures, TRUSTED_AGREEMENT, TRUSTED_KAPPA)]
    return "watch" if reasons else "trusted", reasons


def agree(first: Value, second: Value) -> bool:
    """Scores agree within one point."""
    return label_distance(first, second) <= 1 if isinstance(first, int) else first == second


def _weigh(observations: Observations) -> list[_WeightedRow]:
    """The labelled rows. Among weighted labels, one with no weight was picked by hand, and counts for itself."""
    rows = observations.rows
    labelled = [(row, 1.0 if row.people.weight is None else row.people.weight) for row in rows if row.people]
    if observations.is_whole_run and len(labelled) == len(rows):
        return [_WeightedRow(row, 1.0, is_certain=False) for row, _ in labelled]
    has_heavier = any(weight > 1 for _, weight in labelled)
    weighted = [
        _WeightedRow(row, weight, weight == 1 and (has_heavier or _was_added(row)))
        for row, weight in labelled
        if weight
    ]
    return _rescaled(weighted, len(rows)) if observations.is_whole_run else weighted


def _human_pass_rate(weighted: Sequence[_WeightedRow], pass_at: int) -> Estimate | None:
    """From people's labels alone."""
    outcomes = ((passes(one.row.human, pass_at), one.weight) for one in weighted)
    return weighted_share([(outcome, weight) for outcome, weight in outcomes if outcome is not None])


def _corrected_pass_rate(observations: Observations, weighted: Sequence[_WeightedRow]) -> Estimate | None:
    judged, pass_at = [row for row in observations.rows if row.judge is not None], observations.pass_at
    sample = [one for one in weighted if one.row.judge is not None and one.row.human is not None]
    if all(one.is_certain for one in sample) and len(sample) < len(judged):
        return None
    if not observations.is_whole_run and all(row.people for row in judged) and len({w.weight for w in sample}) > 1:
        # The table has verdicts on the sample alone, so only the weights know what it was drawn from.
        return _human_pass_rate(sample, pass_at)
    # Repeats that always give the same reply add no knowledge, so they must not narrow the interval.
    unit = math.gcd(*map(_copies, judged))
    verdicts = [passes(row.judge, pass_at) for row in judged for _ in range(_copies(row) // unit)]
    lightest = min((one.weight for one in sample), default=1.0)
    labelled = [entry for one in sample for entry in _entries(one, _copies(one.row) // unit, lightest, pass_at)]
    estimate = corrected_rate(verdicts, labelled)
    return replace(estimate, n=len(sample)) if estimate else None


def _entries(one: _WeightedRow, copies: int, lightest: float, pass_at: int) -> list[Labelled]:
    judge, human = passes(one.row.judge, pass_at), bool(passes(one.row.human, pass_at))
    if one.is_certain:
        return [Labelled(judge, human)] * copies
    # Only the ratios of drawn weights matter, and a weight of exactly 1 would be taken for a certain one.
    return [Labelled(judge, human, 2 * copies * one.weight / lightest)]


def _rescaled(weighted: list[_WeightedRow], population: int) -> list[_WeightedRow]:
    """Drawn labels stand for all the rest, also when a sample is half done or two samples were drawn."""
    drawn = math.fsum(one.weight for one in weighted if not one.is_certain)
    rest = population - sum(one.is_certain for one in weighted)
    return [one if one.is_certain else replace(one, weight=one.weight * rest / drawn) for one in weighted]


def _was_added(row: LabelledVerdict) -> bool:
    has_weight = row.people is not None and row.people.weight is not None
    return has_weight and row.item is not None and (row.item.is_severe or row.item.is_unsure)


def _copies(row: LabelledVerdict) -> int:
    return len(row.item.copies) if row.item else 1


def _both(row: LabelledVerdict) -> tuple[Value, Value] | None:
    human, judge = row.human, row.judge
    return None if human is None or judge is None or judge == "unsure" else (human, judge)


def _confusion(pairs: Sequence[_LabelPair], is_scale: bool) -> Confusion:
    labels = sorted({*SCORES, *(label for pair in pairs for label in pair[:2])}) if is_scale else list(VERDICTS)
    return Confusion(labels, confusion_matrix(((human, judge) for human, judge, _ in pairs), labels))


def _failed_by_judge(pairs: Iterable[_LabelPair], pass_at: int) -> Estimate | None:
    return weighted_share([(not passes(judge, pass_at), weight) for _, judge, weight in pairs])


def _abstention_rate(rows: Sequence[LabelledVerdict], weighted: Sequence[_WeightedRow]) -> float | None:
    """Over all its verdicts or over the labelled ones, whichever is higher: neither may hide abstentions."""
    rates = (
        weighted_share([(row.judge == "unsure", 1) for row in rows if row.judge is not None]),
        weighted_share([(one.row.judge == "unsure", one.weight) for one in weighted if one.row.judge is not None]),
    )
    return max((rate.value for rate in rates if rate), default=None)


def _people(observations: Observations, weighted: Sequence[_WeightedRow]) -> ReviewerAgreement:
    labelled = [row.people for row in observations.rows if row.people]
    votes = [human.votes for human in labelled]
    scores = [[vote for vote in one if isinstance(vote, int)] for one in votes]
    return ReviewerAgreement(
        raters=len({rater_key(label.rater) for human in labelled for label in human.reviews or human.labels}),
        alpha=ordinal_alpha(scores) if observations.is_scale else nominal_alpha(votes),
        agreement=bounded_mean([_share_agreeing(human) for human in labelled if len(human.votes) > 1]),
        pass_rate=_human_pass_rate(weighted, observations.pass_at),
        unresolved=sum(human.basis == "unresolved" for human in labelled),
        unsure=sum(human.basis == "unsure" for human in labelled),
    )


def _share_agreeing(human: HumanLabel) -> float:
    outcomes = [agree(*pair) for pair in combinations(human.votes, 2)]
    return sum(outcomes) / len(outcomes)


def _disagreements(observations: Observations) -> list[LabelledVerdict]:
    """The failures that the judge missed come first, as they are the ones that reach customers."""
    rows = [row for row in observations.rows if (labels := _both(row)) and not agree(*labels)]
    return sorted(rows, key=lambda row: bool(passes(row.human, observations.pass_at)))


def _kappa_counts(figures: JudgeAgreement) -> bool:
    return min(figures.passes, figures.fails) >= MIN_OF_EACH_VERDICT


def _lacks(figures: JudgeAgreement) -> Iterator[str]:
    if figures.n < MIN_LABELS:
        yield f"it needs {MIN_LABELS} labelled verdicts, and has {figures.n}"
    if figures.n and not _kappa_counts(figures):
        yield (
            f"people passed {figures.passes:,} and failed {figures.fails:,}, "
            f"and kappa needs {MIN_OF_EACH_VERDICT} of each to count"
        )
    if figures.abstention_rate is not None and _is_below(MOST_ABSTENTIONS, figures.abstention_rate):
        yield f"the judge abstains on {figures.abstention_rate:.1%}, which is over {MOST_ABSTENTIONS:.0%}"


def _shortfalls(figures: JudgeAgreement, agreement: float, kappa: float) -> Iterator[str]:
    if figures.agreement and _is_below(figures.agreement.value, agreement):
        yield f"agreement of {figures.agreement.value:.1%} is under {agreement:.0%}"
    if _kappa_counts(figures) and figures.kappa is not None and _is_below(figures.kappa, kappa):
        yield f"kappa of {round(figures.kappa, 3) + 0:.3f} is under {kappa}"


def _is_below(value: float, threshold: float) -> bool:
    """A value exactly on its threshold meets it, whatever floating point makes of it."""
    return round(value - threshold, 9) < 0
