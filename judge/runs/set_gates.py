"""Holds a run's results against the gates of its set, and against its baseline."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from judge.core.case import Case
from judge.core.display import counted, some_of
from judge.core.expect import CHECK_NAMES, CRITERIA, SHARED_NAMES
from judge.core.golden_set import GateSettings, TagGate
from judge.core.grade import Decision, Grade, Result, combine, is_rule
from judge.runs.baseline import BaselineOutcome
from judge.runs.gates import Gate, rate_gate
from judge.runs.metric_gates import metric_gates
from judge.runs.metrics import Metrics, measure
from judge.runs.tally import is_unanswered
from judge.store.record import RunRecord

_NOT_JUDGED = "nothing is judged in this run"


@dataclass(slots=True)
class Gates:
    applied: list[Gate] = field(default_factory=list)
    not_applied: dict[str, str] = field(default_factory=dict)
    """Each name with the reason."""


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


class _Scope:
    """The results that some gates are about: all of them, or those with one tag."""

    def __init__(self, record: RunRecord, results: Sequence[Result], gates: Gates, prefix: str) -> None:
        self._record, self._results, self._gates, self._prefix = record, results, gates, prefix
        self._judge = record.manifest.judge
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

    def _hold_rate(self, key: str, least: float, results: Iterable[Result], counts: Callable[[Grade], bool]) -> None:
        stopped = self._stopped

        def status_of(result: Result) -> Decision:
            if not stopped and result.status == "pass":
                return "pass"
            grades = (grade for grade in result.grades.values() if not grade.known and counts(grade))
            return combine("unsure" if grade.base_name in stopped else grade.status for grade in grades)

        statuses = map(status_of, results)
        self._add(rate_gate(key, least, statuses), self._stopped_among(lambda g: not g.known and counts(g)))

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


def _may_yield(case: Case, grade: Grade, dimensions: Collection[str]) -> bool:
    """Whether a dimension applies, or the index is checked, only the reply would have told."""
    key = "language" if grade.base_name == "reply_language" else grade.base_name
    expects = (case.expect, *(turn.expect for turn in case.turns))
    if grade.is_named_in(case.known_failures):
        return False
    if is_rule(key):
        return any(key.partition(".")[2] in (expect.rules or ()) for expect in expects)
    if key in dimensions or grade.base_name not in {*CHECK_NAMES, *SHARED_NAMES, CRITERIA} - {"current_index"}:
        return True
    return any(key in expect.to_json() for expect in expects)
