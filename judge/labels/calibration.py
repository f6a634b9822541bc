"""How far a judge agrees with people on one dimension."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from judge.core.estimate import Estimate
from judge.labels.consensus import HumanLabel, rater_key
from judge.labels.label import SCORES, VERDICTS, Value, passes
from judge.labels.observations import Observation, Observations
from judge.labels.weights import Weighted, corrected_pass_rate, human_pass_rate, weigh
from judge.stats.agreement import confusion_matrix, kappa, label_distance, nominal_alpha, ordinal_alpha
from judge.stats.intervals import bounded_mean, weighted_share

Pair = tuple[Value, Value, float]
"""People's label, the judge's, and their weight."""


@dataclass(frozen=True, slots=True)
class Confusion:
    labels: list[Value]
    counts: list[list[int]]
    """A row for each label of people's, and a column for each of the judge's. Not weighted."""


@dataclass(frozen=True, slots=True)
class People:
    raters: int
    alpha: float | None
    agreement: Estimate | None
    """How often two reviewers of one reply agree."""
    pass_rate: Estimate | None
    unresolved: int
    unsure: int


@dataclass(frozen=True, slots=True)
class Figures:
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
    people: People
    anchors: int
    disagreements: list[Observation]


def measure(observations: Observations) -> Figures:
    weighted, pass_at = weigh(observations), observations.pass_at
    pairs = [(*labels, one.weight) for one in weighted if (labels := _both(one.row))]
    on_passes, on_fails = ([pair for pair in pairs if passes(pair[0], pass_at) is side] for side in (True, False))
    verdicts = [passes(row.judge, pass_at) for row in observations.rows]
    return Figures(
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
        corrected_pass_rate=corrected_pass_rate(observations, weighted),
        people=_people(observations, weighted),
        anchors=observations.anchors,
        disagreements=_disagreements(observations),
    )


def agree(first: Value, second: Value) -> bool:
    """Scores agree within one point."""
    return label_distance(first, second) <= 1 if isinstance(first, int) else first == second


def _both(row: Observation) -> tuple[Value, Value] | None:
    human, judge = row.human, row.judge
    return None if human is None or judge is None or judge == "unsure" else (human, judge)


def _confusion(pairs: Sequence[Pair], is_scale: bool) -> Confusion:
    labels = sorted({*SCORES, *(label for pair in pairs for label in pair[:2])}) if is_scale else list(VERDICTS)
    return Confusion(labels, confusion_matrix(((human, judge) for human, judge, _ in pairs), labels))


def _failed_by_judge(pairs: Iterable[Pair], pass_at: int) -> Estimate | None:
    return weighted_share([(not passes(judge, pass_at), weight) for _, judge, weight in pairs])


def _abstention_rate(rows: Sequence[Observation], weighted: Sequence[Weighted]) -> float | None:
    """Over all its verdicts or over the labelled ones, whichever is higher: neither may hide abstentions."""
    rates = (
        weighted_share([(row.judge == "unsure", 1) for row in rows if row.judge is not None]),
        weighted_share([(one.row.judge == "unsure", one.weight) for one in weighted if one.row.judge is not None]),
    )
    return max((rate.value for rate in rates if rate), default=None)


def _people(observations: Observations, weighted: Sequence[Weighted]) -> People:
    labelled = [row.people for row in observations.rows if row.people]
    votes = [human.votes for human in labelled]
    scores = [[vote for vote in one if isinstance(vote, int)] for one in votes]
    return People(
        raters=len({rater_key(label.rater) for human in labelled for label in human.reviews or human.labels}),
        alpha=ordinal_alpha(scores) if observations.is_scale else nominal_alpha(votes),
        agreement=bounded_mean([_share_agreeing(human) for human in labelled if len(human.votes) > 1]),
        pass_rate=human_pass_rate(weighted, observations.pass_at),
        unresolved=sum(human.basis == "unresolved" for human in labelled),
        unsure=sum(human.basis == "unsure" for human in labelled),
    )


def _share_agreeing(human: HumanLabel) -> float:
    outcomes = [agree(*pair) for pair in combinations(human.votes, 2)]
    return sum(outcomes) / len(outcomes)


def _disagreements(observations: Observations) -> list[Observation]:
    """The failures that the judge missed come first, as they are the ones that reach customers."""
    rows = [row for row in observations.rows if (labels := _both(row)) and not agree(*labels)]
    return sorted(rows, key=lambda row: bool(passes(row.human, observations.pass_at)))
