"""Whether the agent got better or worse between two runs, or the difference is noise."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from statistics import median
from typing import Any, Literal, NamedTuple

from judge.comparisons.pairing import CasePair, Changes, GradeFlip, changes_between, pair_up
from judge.core.estimate import Estimate, estimate_json
from judge.core.grade import Grade, Result, is_rule
from judge.runs.baseline import new_failures
from judge.runs.gates import SevereEvent
from judge.runs.metrics import Outcomes, Tally, dimension_of, outcomes, outcomes_by, tally_of, timings
from judge.runs.summary import Run
from judge.runs.themes import find_themes, shareable_cases
from judge.stats.intervals import ALPHA, clustered_quantile, quantile
from judge.stats.paired import cases_needed, holm, paired_test

Verdict = Literal["better", "worse", "cannot_tell"]
SMALL_CHANGE = 0.05
"""What `cases_needed` is about when the runs show no net change."""


@dataclass(frozen=True, slots=True)
class LatencyChange:
    """In milliseconds, over the cases that both runs timed. Each pair is A, then B."""

    p50: tuple[Estimate, Estimate]
    p95: tuple[Estimate, Estimate]
    difference: Estimate
    """The median of each case's change, B minus A."""

    def to_json(self) -> dict[str, Any]:
        sides = zip("ab", self.p50, self.p95, strict=True)
        quantiles = {side: {"p50_ms": p50.to_json(), "p95_ms": p95.to_json()} for side, p50, p95 in sides}
        return {**quantiles, "difference_ms": self.difference.to_json()}


@dataclass(frozen=True, slots=True)
class RateChange:
    """A pass rate in both runs, over the same cases and grades."""

    a: Tally
    b: Tally
    difference: Estimate
    """B minus A, from -1 to 1: the mean of each case's change. `n` is the number of cases."""
    regressed: int
    fixed: int
    p_value: float
    adjusted_p_value: float
    """With Holm's correction over all layers, dimensions and rules. For the overall rate, over the runs compared."""

    @property
    def verdict(self) -> Verdict:
        if self.adjusted_p_value >= ALPHA:
            return "cannot_tell"
        return "better" if self.difference.value > 0 else "worse"

    def to_json(self) -> dict[str, Any]:
        return {
            "a": self.a.to_json(),
            "b": self.b.to_json(),
            "difference": self.difference.to_json(),
            "regressed": self.regressed,
            "fixed": self.fixed,
            "p_value": self.p_value,
            "adjusted_p_value": self.adjusted_p_value,
            "verdict": self.verdict,
        }


@dataclass(frozen=True, slots=True)
class CaseSide:
    """A changed case in one of the runs."""

    passed: int
    repeats: int
    result: Result
    """The repeat that shows the change, with the grades that were compared."""
    reply: str
    """That repeat's last reply. `run.record.conversations[case, result.repeat]` has the rest."""

    def to_json(self) -> dict[str, Any]:
        return {"passed": self.passed, "repeats": self.repeats, "repeat": self.result.repeat, "reply": self.reply}


@dataclass(frozen=True, slots=True)
class CaseChange:
    case: str
    a: CaseSide
    b: CaseSide
    grades: tuple[Grade, ...]
    """What fails in B for a regressed case, in A for a fixed one, and only in B for a newly failing one."""
    holdout: bool
    """If so, a report that may be shared shows its id and statuses only."""

    def to_json(self) -> dict[str, Any]:
        reasons = {grade.name: grade.reason for grade in self.grades}
        return {"a": self.a.to_json(), "b": self.b.to_json(), "failed": reasons}


@dataclass(frozen=True, slots=True)
class RunCost:
    """What one whole run cost."""

    agent_usd: Decimal | None
    """Our calls for the agent plus what it reports. None when neither is known."""
    agent_usd_per_result: Decimal | None
    judge_usd: Decimal

    def to_json(self) -> dict[str, Any]:
        amounts = {name: getattr(self, name) for name in ("agent_usd", "agent_usd_per_result", "judge_usd")}
        return {name: None if amount is None else float(amount) for name, amount in amounts.items()}


class GrownTheme(NamedTuple):
    title: str
    before: int
    after: int


@dataclass(frozen=True, slots=True)
class Comparison:
    a: Run
    b: Run
    overall: RateChange | None
    """None when no case can be compared."""
    layers: dict[str, RateChange]
    """`retrieval` and `check`. The judge's layer is in `dimensions`."""
    dimensions: dict[str, RateChange]
    rules: dict[str, RateChange]
    """By the grade's name, `rules.NAME`."""
    regressed: list[CaseChange]
    fixed: list[CaseChange]
    newly_failing: list[CaseChange]
    """Cases that pass no less often, mostly because they failed already, but that fail a grade which they did not."""
    new_failures: dict[str, list[str]]
    """By grade, commonest first: the cases that fail it in B and never did in A, regressed ones too."""
    grown_themes: list[GrownTheme]
    """Causes of failure that more cases have in B, the most grown first. Holdout cases are in none."""
    new_severe: list[SevereEvent]
    flips: list[GradeFlip]
    """Grades that changed on an identical reply. They count as no change."""
    changes: Changes
    unmeasured: list[str]
    """Cases left out because one run has no reply to them, or found them stale."""
    lost: list[str]
    """Those of them that A answered and B did not. They may hide a regression, so the comparison is incomplete."""
    undecided: dict[str, list[str]]
    """By case: grades left out because one run has no pass or fail for them."""
    grades_left_out: dict[str, str]
    """Checks and dimensions left out of every case, each with the reason."""
    cases_needed: int | None
    """With `cannot_tell`: about how many cases in all would show a change of the size `cases_needed_for`."""
    cases_needed_for: float | None
    latency: LatencyChange | None
    cost: tuple[RunCost, RunCost]

    @property
    def verdict(self) -> Verdict:
        if self.new_severe:
            return "worse"
        return self.overall.verdict if self.overall else "cannot_tell"

    @property
    def p_value(self) -> float | None:
        return self.overall.p_value if self.overall else None

    @property
    def compared(self) -> int:
        """The number of cases."""
        return self.overall.difference.n if self.overall else 0

    @property
    def has_repeats(self) -> bool:
        """If not, the test is McNemar's."""
        return max(self.a.record.manifest.repeats, self.b.record.manifest.repeats) > 1

    def to_json(self) -> dict[str, Any]:
        """The object that `judge compare --json` prints."""
        overall = self.overall
        return {
            "format": 1,
            "a": run_json(self.a),
            "b": run_json(self.b),
            "verdict": self.verdict,
            "p_value": self.p_value,
            "adjusted_p_value": overall.adjusted_p_value if overall else None,
            "test": "sign_flip" if self.has_repeats else "mcnemar",
            "compared": self.compared,
            "pass_rate": {"a": overall.a.to_json(), "b": overall.b.to_json()} if overall else None,
            "difference": estimate_json(overall.difference if overall else None),
            "cases_needed": self.cases_needed,
            "cases_needed_for": self.cases_needed_for,
            "regressed": [change.case for change in self.regressed],
            "fixed": [change.case for change in self.fixed],
            "newly_failing": [change.case for change in self.newly_failing],
            "new_failures": self.new_failures,
            "cases": {change.case: change.to_json() for change in (*self.newly_failing, *self.regressed, *self.fixed)},
            "grown_themes": [theme._asdict() for theme in self.grown_themes],
            "new_severe": [event.to_json() for event in self.new_severe],
            "flips": [flip.to_json() for flip in self.flips],
            "layers": {name: change.to_json() for name, change in self.layers.items()},
            "dimensions": {name: change.to_json() for name, change in self.dimensions.items()},
            "rules": {name: change.to_json() for name, change in self.rules.items()},
            "changes": self.changes.to_json(),
            "left_out": {"unmeasured": self.unmeasured, "undecided": self.undecided, "grades": self.grades_left_out},
            "lost": self.lost,
            "latency": self.latency.to_json() if self.latency else None,
            "cost": {side: cost.to_json() for side, cost in zip("ab", self.cost, strict=True)},
        }


def compare(a: Run, b: Run) -> Comparison:
    """A is the earlier run, and B the one in question."""
    changes = changes_between(a.record, b.record)
    pairing = pair_up(a.record, b.record, changes)
    before = [result for pair in pairing.pairs for result in pair.a]
    after = [result for pair in pairing.pairs for result in pair.b]
    then, now = outcomes(before), outcomes(after)
    shifts, overall = _shifts(then, now), _rate_change(then, now)
    if overall and is_picked_by(a, b):
        overall = replace(overall, adjusted_p_value=1)
    families = (_changes_by(before, after, group) for group in (_free_layer, dimension_of, _rule_of))
    layers, dimensions, rules = _corrected(*families)
    if is_picked_by(a, b):
        for family in (layers, dimensions, rules):
            family.update({name: replace(change, adjusted_p_value=1) for name, change in family.items()})
    known = {(event.case, event.kind) for event in a.severe}
    new_severe = [event for event in b.severe if (event.case, event.kind) not in known]
    is_open = overall is not None and overall.verdict == "cannot_tell" and not (new_severe or is_picked_by(a, b))
    needed, size = _cases_needed(list(shifts.values())) if is_open else (None, None)
    gained = new_failures(before, after)
    return Comparison(
        a=a,
        b=b,
        overall=overall,
        layers=dict(sorted(layers.items(), reverse=True)),
        dimensions=dimensions,
        rules=rules,
        regressed=[_case_change(a, b, pair, is_worse=True) for pair in pairing.pairs if shifts[pair.case] < 0],
        fixed=[_case_change(a, b, pair, is_worse=False) for pair in pairing.pairs if shifts[pair.case] > 0],
        newly_failing=[
            _newly_failing(a, b, pair, gained[pair.case])
            for pair in pairing.pairs
            if pair.case in gained and shifts[pair.case] >= 0
        ],
        new_failures=_by_grade(gained),
        grown_themes=_grown_themes(a, b, {pair.case for pair in pairing.pairs}, pairing.grades_left_out),
        new_severe=new_severe,
        flips=pairing.flips,
        changes=changes,
        unmeasured=pairing.unmeasured,
        lost=pairing.lost,
        undecided=pairing.undecided,
        grades_left_out=pairing.grades_left_out,
        cases_needed=needed,
        cases_needed_for=size,
        latency=_latency_change(timings(a.record, before, "latency_ms"), timings(b.record, after, "latency_ms")),
        cost=(_cost(a), _cost(b)),
    )


def is_picked_by(a: Run, b: Run) -> bool:
    """One has only the cases that the other failed. By chance alone some then pass, and none can get worse."""
    return any(one.record.manifest.selection.only_failed == other.id for one, other in ((a, b), (b, a)))


def run_json(run: Run) -> dict[str, Any]:
    named = {"run": str(run.folder), "id": run.id, "label": run.label, **run.record.manifest.agent.provenance()}
    return named | {"set": run.record.manifest.golden_set.name, "decision": run.decision}


def _grown_themes(a: Run, b: Run, compared: set[str], left_out: Mapping[str, str]) -> list[GrownTheme]:
    themes = find_themes(a.record, b.record, only=compared & shareable_cases(a.record) & shareable_cases(b.record))
    sizes = (GrownTheme(one.title, one.count_in(0), one.count_in(1)) for one in themes if one.grades[0] not in left_out)
    return sorted((size for size in sizes if size.after > size.before), key=lambda size: size.before - size.after)


def _latency_change(then: Mapping[str, list[float]], now: Mapping[str, list[float]]) -> LatencyChange | None:
    """From each case's timings."""
    shared = [case for case in now if case in then]
    a50, b50, a95, b95 = (
        clustered_quantile([side[case] for case in shared], q) for q in (0.5, 0.95) for side in (then, now)
    )
    difference = quantile((median(now[case]) - median(then[case]) for case in shared), 0.5)
    return LatencyChange((a50, b50), (a95, b95), difference) if a50 and b50 and a95 and b95 and difference else None


def _free_layer(grade: Grade) -> str | None:
    return None if grade.layer == "judge" else grade.layer


def _rule_of(grade: Grade) -> str | None:
    return grade.base_name if is_rule(grade.name) else None


def _shifts(then: Mapping[str, Outcomes], now: Mapping[str, Outcomes]) -> dict[str, float]:
    """Each shared case's change in pass rate."""
    return {case: now[case][0] / sum(now[case]) - then[case][0] / sum(then[case]) for case in now if case in then}


def _rate_change(then: Mapping[str, Outcomes], now: Mapping[str, Outcomes]) -> RateChange | None:
    shifts = _shifts(then, now)
    test = paired_test(list(shifts.values()))
    if test is None:
        return None
    a, b = tally_of(then[case] for case in shifts), tally_of(now[case] for case in shifts)
    regressed, fixed = sum(shift < 0 for shift in shifts.values()), sum(shift > 0 for shift in shifts.values())
    return RateChange(a, b, test.difference, regressed, fixed, test.p_value, test.p_value)


def _changes_by(
    before: Iterable[Result], after: Iterable[Result], group: Callable[[Grade], str | None]
) -> dict[str, RateChange]:
    then, now = outcomes_by(before, group), outcomes_by(after, group)
    changes = {name: _rate_change(then.get(name, {}), cases) for name, cases in now.items()}
    return {name: change for name, change in changes.items() if change}


def _corrected(*families: Mapping[str, RateChange]) -> list[dict[str, RateChange]]:
    adjusted = holm({(n, name): c.p_value for n, family in enumerate(families) for name, c in family.items()})
    return [
        {name: replace(change, adjusted_p_value=adjusted[n, name]) for name, change in family.items()}
        for n, family in enumerate(families)
    ]


def _cases_needed(shifts: Sequence[float]) -> tuple[int | None, float]:
    if needed := cases_needed(shifts):
        return max(needed, len(shifts) + 1), abs(sum(shifts)) / len(shifts)
    # With no net change to go by: a small one, on top of as much noise as these runs have.
    scale = round(1 / SMALL_CHANGE)
    noise = [shift for shift in shifts if shift] * (scale - 1)
    return cases_needed(
        [*noise, *[-1.0] * len(shifts), *[0.0] * (len(shifts) * (scale - 1) - len(noise))]
    ), SMALL_CHANGE


def _by_grade(gained: Mapping[str, list[str]]) -> dict[str, list[str]]:
    cases: dict[str, list[str]] = {}
    for case, names in gained.items():
        for name in names:
            cases.setdefault(name, []).append(case)
    return dict(sorted(cases.items(), key=lambda item: -len(item[1])))


def _newly_failing(a: Run, b: Run, pair: CasePair, names: list[str]) -> CaseChange:
    # A Python check is named "python[FUNCTION]".
    names = list(dict.fromkeys(name.partition("[")[0] if name.startswith("python") else name for name in names))
    failures = [(r, g) for r in pair.b for g in r.grades.values() if g.status == "fail" and g.name in names]
    before, after = _side(a, pair.a, _first(pair.a, "fail")), _side(b, pair.b, failures[0][0])
    grades = tuple({grade.name: grade for _, grade in reversed(failures)}[name] for name in names)
    return CaseChange(pair.case, before, after, grades, _is_holdout(pair.case, a, b))


def _case_change(a: Run, b: Run, pair: CasePair, is_worse: bool) -> CaseChange:
    before = _side(a, pair.a, _first(pair.a, "pass" if is_worse else "fail"))
    after = _side(b, pair.b, _first(pair.b, "fail" if is_worse else "pass"))
    failed = tuple(grade for grade in (after if is_worse else before).result.grades.values() if grade.status == "fail")
    return CaseChange(pair.case, before, after, failed, _is_holdout(pair.case, a, b))


def _is_holdout(case: str, *runs: Run) -> bool:
    return any(run.record.inputs.cases[case].holdout for run in runs)


def _first(results: Sequence[Result], status: str) -> Result:
    return next(result for result in results if result.status == status)


def _side(run: Run, results: Sequence[Result], shown: Result) -> CaseSide:
    reply = run.record.conversations[shown.case, shown.repeat].exchanges[-1].reply
    return CaseSide(sum(result.status == "pass" for result in results), len(results), shown, reply.text)


def _cost(run: Run) -> RunCost:
    spend, reported = run.spend, run.agent_reported_usd
    agent = spend.agent_usd + (reported or 0) if spend.agent_usd or reported is not None else None
    answered = sum(bool(conversation.exchanges) for conversation in run.record.conversations.values())
    return RunCost(agent, agent / answered if agent is not None and answered else None, spend.judge_usd)
