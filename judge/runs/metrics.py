"""The headline figures of a set of results."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from judge.checks.retrieval import retrieval_scores
from judge.core.estimate import Estimate
from judge.core.golden_set import LATENCY_METRICS, RETRIEVAL_METRICS
from judge.core.grade import UNMEASURED, Result
from judge.runs.tally import outcomes, tally_of
from judge.stats.intervals import bounded_mean, clustered_quantile, clustered_rate, pass_power
from judge.store.record import RunRecord

Metrics = dict[str, Estimate | None]


def measure(record: RunRecord, results: Sequence[Result]) -> Metrics:
    """`results` are the record's, or a part of them. What was not measured is None."""
    return pass_metrics(record, results) | retrieval_metrics(record, results) | latency_metrics(record, results)


def pass_metrics(record: RunRecord, results: Iterable[Result]) -> Metrics:
    cases = outcomes(results).values()
    counts = [(passed, passed + unsure + failed) for passed, unsure, failed, _ in cases]
    powers = {
        f"pass^{k}": bounded_mean([pass_power(passes, trials, k) for passes, trials in counts if trials >= k])
        for k in range(1, record.manifest.repeats + 1)
    }
    coverage = clustered_rate([(sum(case) - case[3], sum(case)) for case in cases])
    return {"pass_rate": tally_of(cases).rate, "coverage": coverage, **powers}


def retrieval_metrics(record: RunRecord, results: Iterable[Result]) -> Metrics:
    by_case: dict[str, list[dict[str, float]]] = defaultdict(list)
    for result in results:
        if any(g.layer == "retrieval" and g.status not in UNMEASURED for g in result.grades.values()):
            conversation = record.conversations[result.case, result.repeat]
            if scores := retrieval_scores(record.inputs.cases[result.case], conversation):
                by_case[result.case].append(scores)
    means = [repeats[0] if len(repeats) == 1 else _mean_scores(repeats) for repeats in by_case.values()]
    return {name: bounded_mean([scores[name] for scores in means]) for name in RETRIEVAL_METRICS}


def latency_metrics(record: RunRecord, results: Sequence[Result]) -> Metrics:
    timed = {clock: timings(record, results, clock) for clock in dict(LATENCY_METRICS.values())}
    return {name: clustered_quantile(timed[clock].values(), q) for name, (clock, q) in LATENCY_METRICS.items()}


def timings(record: RunRecord, results: Iterable[Result], clock: str) -> dict[str, list[float]]:
    """By case, each turn's `latency_ms` or `first_text_ms`."""
    by_case: dict[str, list[float]] = defaultdict(list)
    for result in results:
        conversation = record.conversations.get((result.case, result.repeat))
        for turn in conversation.exchanges if conversation else ():
            if (value := getattr(turn, clock)) is not None:
                by_case[result.case].append(value)
    return dict(by_case)


def _mean_scores(repeats: Sequence[dict[str, float]]) -> dict[str, float]:
    return {name: fmean(scores[name] for scores in repeats) for name in RETRIEVAL_METRICS}
