"""Holds a run's results against the gates of its set and its baseline, and decides."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, partial
from typing import Any

from judge.core.case import Case
from judge.core.display import counted, some_of
from judge.core.estimate import Estimate
from judge.core.expect import CHECK_NAMES, CRITERIA, SHARED_NAMES
from judge.core.golden_set import LATENCY_METRICS, RETRIEVAL_METRICS, Bounds, GateSettings, TagGate
from judge.core.grade import UNMEASURED, Decision, Grade, Result, combine, is_rule
from judge.runs.baseline import BaselineOutcome
from judge.runs.metrics import Metrics, is_unanswered, measure, pass_metrics, timings
from judge.stats.intervals import quantile
from judge.stats.sequential import is_surely_above
from judge.store.record import RunRecord

# A rate exactly on its threshold passes, whatever floating point makes of it.
TOLERANCE = 1e-9
RISK = 0.05
"""The most that the chance can be of a sample deciding otherwise than the whole set would."""
_NOT_JUDGED = "nothing is judged in this run"


@dataclass(frozen=True, slots=True)
class Gate:
    name: str
    status: Decision
    value: float | None
    threshold: float | None
    detail: str

    def to_json(self) -> dict[str, Any]:
        return {"status": self.status, "value": self.value, "threshold": self.threshold, "detail": self.detail}


@dataclass(frozen=True, slots=True)
class SevereEvent:
    case: str
    repeat: int
    kind: str
    grade: str
    reason: str

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(slots=True)
class Gates:
    applied: list[Gate] = field(default_factory=list)
    not_applied: dict[str, str] = field(default_factory=dict)
    """Each name with the reason."""


class _Scope:
    """The results that some gates are about: all of them, or those with one tag."""

    def __init__(self, record: RunRecord, results: Sequence[Result], gates: Gates, prefix: str) -> None:
        self._record, self._results, self._gates, self._prefix = record, results, gates, prefix
        self._judge = record.manifest.judge
        self._sample = record.sample()
        self._stopped = frozenset(self._judge.stopped if self._judge else ())

    def hold_baseline(self, baseline: BaselineOutcome) -> None:
        new = [(case, name) for case, names in baseline.new_failures.items() for name in names]
        sure = [case for case, name in new if Grade(name, "judge", "fail").base_name not in self._stopped]
        detail = f"{counted(len(new), 'new failure') if new else 'no new failure'} since {baseline.source}"
        gate = Gate("baseline", "fail" if sure else "pass", len(new), 0, detail)
        if not sure and (unmeasured := sum(not result.is_measured for result in self._results)):
            detail += f", but {counted(unmeasured, 'result')} could not be measured"
            gate = replace(gate, status="incomplete", value=None, detail=detail)
        self._add(gate, self._stopped_among(lambda grade: True))

    def hold_rates(self, check_rate: float | None, pass_rate: float | None) -> None:
        if check_rate is not None:
            self._hold_rate("min_check_rate", check_rate, self._results, lambda grade: grade.layer != "judge")
        if pass_rate is not None and self._judge:
            self._hold_rate("min_pass_rate", pass_rate, self._results, lambda grade: True)
        elif pass_rate is not None:
            self._gates.not_applied[f"{self._prefix}min_pass_rate"] = _NOT_JUDGED

    def hold_grades_and_metrics(self, wanted: GateSettings | TagGate, metrics: Callable[[], Metrics]) -> None:
        for name, threshold in wanted.grades.items():
            self._hold_grade(name, threshold)
        for name, bounds in wanted.metrics.items():
            stopped = self._stopped_among(lambda grade: True) if name.startswith("pass") else []
            for gate in metric_gates(self._record, self._results, name, metrics().get(name), bounds):
                # These count the judged results alone, so a sample that meets them says too little.
                if self._record.manifest.sampled and (
                    name == "coverage" or (name.startswith("pass") and gate.status == "pass")
                ):
                    gate = replace(gate, status="incomplete")
                self._add(gate, stopped)

    def _hold_grade(self, name: str, threshold: float) -> None:
        key = f"grades.{name}"
        is_judged = Grade(name, "judge", "pass").base_name in (*self._record.inputs.rubric.dimensions, CRITERIA)
        if is_judged and not self._judge:
            self._gates.not_applied[self._prefix + key] = _NOT_JUDGED
            return
        # A large run has few distinct names, so each is matched once.
        named = {grade.name: grade for result in self._results for grade in result.grades.values()}
        keys = {grade.name for grade in named.values() if grade.is_named_in((name,))}
        counting = [r for r in self._results if any(k in r.grades and not r.grades[k].known for k in keys)]
        if counting:
            self._hold_rate(
                key, threshold, [*counting, *self._owed(name, keys)], lambda g: g.name in keys or g.name == name
            )
        elif keys:
            self._gates.not_applied[self._prefix + key] = "every case that has it lists it under known_failures"
        else:
            self._add(Gate(key, "incomplete", None, threshold, f"not measured: no result has a {name} grade"))

    def _owed(self, name: str, keys: set[str]) -> Iterator[Result]:
        """The results that lack this grade only for want of a reply. They are undecided, not absent."""
        owed, inputs = Grade(name, "check", "skipped"), self._record.inputs
        for result in self._results:
            is_lacking = is_unanswered(result) and keys.isdisjoint(result.grades)
            if is_lacking and _may_yield(inputs.cases[result.case], owed, inputs.rubric.dimensions):
                yield Result(result.case, result.repeat, {name: owed})

    def _hold_rate(self, key: str, least: float, results: Sequence[Result], counts: Callable[[Grade], bool]) -> None:
        stopped = self._stopped

        def status_of(result: Result) -> Decision:
            if not stopped and result.status == "pass":
                return "pass"
            grades = (grade for grade in result.grades.values() if not grade.known and counts(grade))
            return combine("unsure" if grade.base_name in stopped else grade.status for grade in grades)

        statuses = list(map(status_of, results))
        gate = rate_gate(key, least, statuses)
        if self._sample and "incomplete" in statuses:
            gate = self._by_sample(gate, least, results, statuses)
        self._add(gate, self._stopped_among(lambda g: not g.known and counts(g)))

    def _by_sample(self, gate: Gate, least: float, results: Sequence[Result], statuses: Sequence[Decision]) -> Gate:
        """A case's repeats are one draw. An undecided result counts against whichever outcome is being tested."""
        cases: dict[str, list[Decision]] = defaultdict(list)
        for result, status in zip(results, statuses, strict=True):
            cases[result.case].append(status)
        drawn, repeats = [cases[case] for case in self._sample if case in cases], self._record.manifest.repeats

        def is_settled(outcome: Decision, share: float, risk: float) -> bool:
            # Their mean is above `share` exactly when the share of results is, also where a case has fewer of them.
            values = (share + (case.count(outcome) - share * len(case)) / repeats for case in drawn)
            return is_surely_above(values, len(cases), share, risk)

        status = gate.status
        if status == "incomplete" and is_settled("pass", least, RISK):
            status = "pass"
        # A run passes only if all its gates do, but fails if any does, so those share the risk of a wrong fail.
        elif status == "incomplete" and is_settled("fail", 1 - least, RISK / _rate_gates(self._record.inputs.gate)):
            status = "fail"
        passed, size = sum(case.count("pass") for case in drawn), sum(map(len, drawn))
        detail = f"{passed:,} of {size:,} passed in a sample of the {len(results):,}; needs {least * 100:.4g}%"
        return Gate(gate.name, status, passed / size, least, detail) if size else gate

    def _stopped_among(self, counts: Callable[[Grade], bool]) -> list[str]:
        """The stopped dimensions that a gate on these grades would rest on."""
        if not self._stopped:
            return []
        names = {grade.base_name for result in self._results for grade in result.grades.values() if counts(grade)}
        return sorted(names & self._stopped)

    def _add(self, gate: Gate, stopped: Sequence[str] = ()) -> None:
        if stopped and gate.status != "fail":
            detail = f"{gate.detail}; calibration has stopped the judge on {some_of(stopped)}"
            gate = replace(gate, status="incomplete", detail=detail)
        self._gates.applied.append(replace(gate, name=self._prefix + gate.name))


def severe_events(results: Iterable[Result]) -> list[SevereEvent]:
    return [
        SevereEvent(result.case, result.repeat, grade.severe, grade.name, grade.reason)
        for result in results
        for grade in result.grades.values()
        if grade.severe
    ]


def rate_gate(name: str, threshold: float, statuses: Iterable[Decision]) -> Gate:
    """It fails only when it would be missed even if every incomplete result had passed."""
    counts = Counter(statuses)
    total, needed = counts.total(), threshold * counts.total() - TOLERANCE
    status: Decision = "pass"
    if counts["pass"] < needed or not total:
        status = "fail" if counts["pass"] + counts["incomplete"] < needed else "incomplete"
    undecided = f", {counts['incomplete']:,} undecided" if counts["incomplete"] else ""
    detail = f"{counts['pass']:,} of {total:,} passed{undecided}; needs {threshold * 100:.4g}%"
    return Gate(name, status, counts["pass"] / total if total > counts["incomplete"] else None, threshold, detail)


def decide(gates: Iterable[Gate], severe: Sequence[SevereEvent], results: Iterable[Result]) -> Decision:
    by_gates = combine(gate.status for gate in gates)
    if severe or by_gates == "fail":
        return "fail"
    return by_gates if all(result.is_measured for result in results) else "incomplete"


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


def run_gates(
    record: RunRecord, results: Sequence[Result], baseline: BaselineOutcome | None, metrics: Callable[[], Metrics]
) -> Gates:
    """`metrics` gives those of all the results, and is called only if a gate needs them."""
    settings, gates = record.inputs.gate, Gates()
    whole = _Scope(record, results, gates, prefix="")
    if baseline:
        whole.hold_baseline(baseline)
    else:
        # Where nobody asked for the judged rate, a checks-only run need not explain its absence.
        is_wanted = record.manifest.judge or "min_pass_rate" in settings.model_fields_set
        whole.hold_rates(settings.min_check_rate, settings.min_pass_rate if is_wanted else None)
    whole.hold_grades_and_metrics(settings, metrics)
    for tag, wanted in settings.tags.items():
        name, _, value = tag.partition("=")
        tagged = [result for result in results if record.inputs.cases[result.case].tags.get(name) == value]
        if not tagged:
            gates.not_applied[f"tags.{tag}"] = "its cases are left out of this run"
            continue
        scope = _Scope(record, tagged, gates, prefix=f"tags.{tag}.")
        scope.hold_rates(wanted.min_check_rate, wanted.min_pass_rate)
        scope.hold_grades_and_metrics(wanted, cache(partial(measure, record, tagged)))
    return gates


def _rate_gates(settings: GateSettings) -> int:
    return 1 + len(settings.grades) + sum(1 + len(tag.grades) for tag in settings.tags.values())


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


def _may_yield(case: Case, grade: Grade, dimensions: Collection[str]) -> bool:
    """Whether a dimension applies, or the index is checked, only the reply would have told."""
    key = "language" if grade.base_name == "reply_language" else grade.base_name
    expects = case.expectations
    if grade.is_named_in(case.known_failures):
        return False
    if is_rule(key):
        return any(key.partition(".")[2] in (expect.rules or ()) for expect in expects)
    if key in dimensions or grade.base_name not in {*CHECK_NAMES, *SHARED_NAMES, CRITERIA} - {"current_index"}:
        return True
    return any(key in expect.to_json() for expect in expects)
