"""Gates that bound a metric, such as `mrr: {min: 0.8}`."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from judge.core.estimate import Estimate
from judge.core.golden_set import LATENCY_METRICS, RETRIEVAL_METRICS, Bounds
from judge.core.grade import UNMEASURED, Decision, Result
from judge.runs.gates import TOLERANCE, Gate
from judge.runs.metrics import pass_metrics, timings
from judge.runs.tally import is_unanswered
from judge.stats.intervals import quantile
from judge.store.record import RunRecord


def metric_gates(
    record: RunRecord, results: Sequence[Result], name: str, estimate: Estimate | None, bounds: Bounds
) -> Iterator[Gate]:
    """One for each bound. It fails only when it would be missed even if everything undecided had gone its way."""
    for side, sign, limit in (("min", 1, bounds.min), ("max", -1, bounds.max)):
        if limit is None:
            continue
        key, needs = f"metrics.{name}.{side}", f"needs {'at least' if sign > 0 else 'at most'} {_figure(limit)}"
        if estimate is None:
            yield Gate(key, "incomplete", None, limit, f"not measured{_remedy(record, name)}; {needs}")
            continue
        status: Decision = "pass"
        if sign * (estimate.value - limit) < -TOLERANCE:
            hope = _at_best(record, results, name, estimate, is_high=sign > 0)
            status = "fail" if sign * (hope - limit) < -TOLERANCE else "incomplete"
        yield Gate(key, status, estimate.value, limit, f"{_figure(estimate.value)}; {needs}")


def _at_best(record: RunRecord, results: Sequence[Result], name: str, seen: Estimate, is_high: bool) -> float:
    """The highest or lowest value that the metric could have had."""
    if name in LATENCY_METRICS:
        clock, q = LATENCY_METRICS[name]
        values = [value for case in timings(record, results, clock).values() for value in case]
        values += [math.inf if is_high else 0.0] * sum(map(is_unanswered, results))
        return (quantile(values, q) or seen).value
    if name in RETRIEVAL_METRICS:
        missing = len({result.case for result in results if _lacks_retrieval(record, result)})
        return (seen.value * seen.n + missing * is_high) / (seen.n + missing)
    if name == "coverage":
        return seen.value
    stopped = record.manifest.judge.stopped if record.manifest.judge else []
    settled = [_settled(result, stopped, is_high) for result in results]
    return (pass_metrics(record, settled)[name] or seen).value


def _lacks_retrieval(record: RunRecord, result: Result) -> bool:
    case = record.inputs.cases[result.case]
    is_measured = any(g.layer == "retrieval" and g.status not in UNMEASURED for g in result.grades.values())
    return not is_measured and bool(case.expect.evidence or any(turn.expect.evidence for turn in case.turns))


def _settled(result: Result, stopped: Collection[str], as_passes: bool) -> Result:
    grades = {
        name: grade
        if grade.status in ("pass", "fail") and grade.base_name not in stopped
        else replace(grade, status="pass" if as_passes else "fail")
        for name, grade in result.grades.items()
    }
    return Result(result.case, result.repeat, grades)


def _remedy(record: RunRecord, name: str) -> str:
    k = name.partition("^")[2]
    return f" without --repeats {k}" if k and int(k) > record.manifest.repeats else ""


def _figure(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0") if value >= 100 else f"{value:.4g}"
