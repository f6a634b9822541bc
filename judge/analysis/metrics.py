"""The headline figures of a set of results."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from judge.analysis.tally import tally
from judge.checks.retrieval import retrieval_scores
from judge.core.estimate import Estimate
from judge.core.grade import UNMEASURED, Result
from judge.stats.intervals import bounded_mean, clustered_rate, pass_power, quantile
from judge.store.record import RunRecord

Metrics = dict[str, Estimate | None]
RETRIEVAL_METRICS = ("mrr", *(f"{name}@{k}" for name in ("hit", "recall") for k in (1, 3, 5, 10)))


def measure(record: RunRecord, results: Sequence[Result]) -> Metrics:
    """`results` are the record's, or a part of them. What was not measured is None."""
    by_case: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        by_case[result.case].append(result)
    measured = [[result for result in repeats if result.is_measured] for repeats in by_case.values()]
    return {
        "pass_rate": tally(results).rate,
        "coverage": clustered_rate(
            [(len(some), len(every)) for some, every in zip(measured, by_case.values(), strict=True)]
        ),
        **_pass_powers(measured, record.manifest.repeats),
        **_retrieval(record, results),
        **_latency(record, results),
    }


def _pass_powers(measured: list[list[Result]], repeats: int) -> Metrics:
    counts = [(sum(result.status == "pass" for result in results), len(results)) for results in measured]
    return {
        f"pass^{k}": bounded_mean([pass_power(passes, trials, k) for passes, trials in counts if trials >= k])
        for k in range(1, repeats + 1)
    }


def _retrieval(record: RunRecord, results: Sequence[Result]) -> Metrics:
    by_case: dict[str, list[dict[str, float]]] = defaultdict(list)
    for result in results:
        if any(g.layer == "retrieval" and g.status not in UNMEASURED for g in result.grades.values()):
            conversation = record.conversations[result.case, result.repeat]
            if scores := retrieval_scores(record.inputs.cases[result.case], conversation):
                by_case[result.case].append(scores)
    return {
        name: bounded_mean([fmean(scores[name] for scores in repeats) for repeats in by_case.values()])
        for name in RETRIEVAL_METRICS
    }


def _latency(record: RunRecord, results: Sequence[Result]) -> Metrics:
    conversations = (record.conversations.get((result.case, result.repeat)) for result in results)
    turns = [turn for conversation in conversations if conversation for turn in conversation.exchanges]
    whole = [turn.latency_ms for turn in turns if turn.latency_ms is not None]
    first_text = [turn.first_text_ms for turn in turns if turn.first_text_ms is not None]
    return {
        "latency_p50_ms": quantile(whole, 0.5),
        "latency_p95_ms": quantile(whole, 0.95),
        "first_text_p50_ms": quantile(first_text, 0.5),
        "first_text_p95_ms": quantile(first_text, 0.95),
    }
