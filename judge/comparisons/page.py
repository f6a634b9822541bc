"""The page of a comparison of two runs."""

from collections.abc import Iterator
from dataclasses import replace

from judge.comparisons.compare import CaseSide, Comparison, RateChange, RunCost
from judge.comparisons.report import caveats, decision_change, p_value, points
from judge.core.display import counted, some_of, usd
from judge.core.grade import Result
from judge.render import phrases
from judge.render.html.cases import MOST_CASES, CaseList, CaseView, facets, is_holdout, macros, severe_views, view_of
from judge.render.html.charts import Axis, Interval
from judge.render.html.kit import Page, when
from judge.render.html.run_page import Tile, cautions
from judge.render.phrases import fraction, grade_name, label
from judge.runs.metrics import by_case
from judge.runs.summary import Run

_PAGE = Page("comparison.html", styles=("report.css",), scripts=("case-list.js",), package="judge.comparisons")
_HEADLINES = {
    "better": "Better: more than chance would explain",
    "worse": "Worse: more than chance would explain",
    "cannot_tell": "Can’t tell: the difference could be chance",
}
_FLIP_CAUSES = {
    "judge": "the judge changed its mind",
    "inputs": "the documents or the date changed",
    "check": "the check itself changed",
}


def comparison_page(comparison: Comparison) -> str:
    """One self-contained HTML file."""
    a, b = comparison.a, comparison.b
    rows = list(_rows(comparison))
    return _PAGE.render(
        comparison=comparison,
        title=" → ".join(dict.fromkeys(map(phrases.run_title, (a, b)))),
        headline=_headline(comparison),
        sentences=list(_sentences(comparison)),
        cautions=_cautions(comparison),
        tiles=list(_tiles(comparison)),
        others=[(name, phrases.without_folders(phrase)) for name, phrase in comparison.changes.lines()],
        left_out=list(_left_out(comparison)),
        sides=list(_sides(comparison)),
        severe=severe_views(comparison.new_severe, a, b),
        rows=rows,
        axis=_axis(rows),
        cases=_case_list(comparison),
    )


def _rows(comparison: Comparison) -> Iterator[Interval]:
    yield _row("Overall", comparison.overall) if comparison.overall else Interval("Overall", None)
    for layer, change in comparison.layers.items():
        yield _row(phrases.LAYER_NAMES[layer], change)
    for name, change in comparison.rules.items():
        yield _row(grade_name(name), change)
    for name, change in comparison.dimensions.items():
        yield _row(f"Judge: {grade_name(name).lower()}", change)


def _row(label: str, change: RateChange) -> Interval:
    shift, p = change.difference, change.adjusted_p_value
    reading = {"better": "Better", "worse": "Worse", "cannot_tell": "Could be chance"}[change.verdict]
    return Interval(
        label,
        shift,
        figure=points(shift.value),
        spread="" if shift.low is None or shift.high is None else f"({points(shift.low)} to {points(shift.high)})",
        count=" → ".join(map(fraction, (change.a, change.b))),
        note=f"{reading} (p {'' if p < 0.001 else '= '}{p_value(p)})",
        threshold=0,
        status=change.verdict,
    )


def _axis(rows: list[Interval]) -> Axis:
    """As narrow as fits every interval, with no change in the middle."""
    shifts = [row.estimate for row in rows if row.estimate]
    widest = max((abs(end or 0) for shift in shifts for end in (shift.low, shift.value, shift.high)), default=1)
    reach = next((limit for limit in (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8) if widest <= limit), 1)
    return Axis(-reach, reach, ((-reach, points(-reach)), (0, "no change"), (reach, points(reach))))


def _case_list(comparison: Comparison) -> CaseList:
    a, b = comparison.a, comparison.b
    then, now = by_case(a.results), by_case(b.results)
    changes = {change.case: change for change in (*comparison.newly_failing, *comparison.regressed, *comparison.fixed)}
    changed = _changed_cases(comparison)
    cases, row = CaseList(len(changed)), macros().comparison_row
    for case, statuses in changed[:MOST_CASES]:
        change, holdout = changes.get(case), is_holdout(case, a, b)
        before = _view(a, then[case], holdout, change.a if change else None) if case in then else None
        after = _view(b, now[case], holdout, change.b if change else None)
        views = [view for view in (before, after) if view]
        grades = change.grades if change else [grade for view in views for grade in view.problems]
        names = list(dict.fromkeys(grade_name(grade.base_name) for grade in grades))
        searchable = (text for view in views for text in view.searchable())
        cases.add(case, row(before, after, statuses[0], names, cases), facets(statuses, names, after.tags), searchable)
    return cases


def _changed_cases(comparison: Comparison) -> list[tuple[str, list[str]]]:
    """Each once, with every kind of change that it shows, the gravest first."""
    kinds = {
        "severe": [event.case for event in comparison.new_severe],
        "regressed": [change.case for change in comparison.regressed],
        "new_failure": [change.case for change in comparison.newly_failing],
        "fixed": [change.case for change in comparison.fixed],
        "same_reply": [flip.case for flip in comparison.flips],
    }
    found: dict[str, list[str]] = {}
    for kind, cases in kinds.items():
        for case in cases:
            found.setdefault(case, []).append(kind)
    return list(found.items())


def _view(run: Run, results: list[Result], holdout: bool, side: CaseSide | None) -> CaseView:
    """With the repeat that shows the change first."""
    view = view_of(run, results, holdout)
    if side is None:
        return view
    return replace(view, attempts=sorted(view.attempts, key=lambda attempt: attempt.number != side.result.repeat + 1))


def _headline(comparison: Comparison) -> str:
    if comparison.new_severe:
        return f"Worse: {counted(len(comparison.new_severe), 'new severe event')}"
    if comparison.overall is None:
        return "Can’t tell: no case can be compared"
    if comparison.newly_failing and not (comparison.regressed or comparison.fixed):
        return f"The same pass rate, but new failures in {counted(len(comparison.newly_failing), 'case')}"
    if not (comparison.regressed or comparison.fixed):
        return "Can’t tell them apart: no case got better or worse"
    return _HEADLINES[comparison.verdict]


def _sentences(comparison: Comparison) -> Iterator[str]:
    if comparison.overall is None:
        yield "The runs share no unchanged case that both of them measured."
        return
    regressed, fixed = (f"{len(cases):,}" if cases else "none" for cases in (comparison.regressed, comparison.fixed))
    shared = counted(comparison.compared, "test conversation")
    if comparison.regressed or comparison.fixed or not comparison.newly_failing:
        yield f"Of the {shared} that can be compared, {regressed} got worse and {fixed} got better."
    if comparison.newly_failing:
        yield f"{counted(len(comparison.newly_failing), 'case')} that already failed gained a new failure."
    yield from decision_change(comparison)
    if comparison.cases_needed and comparison.cases_needed_for:
        size = points(comparison.cases_needed_for).removeprefix("+")
        yield f"It would take about {comparison.cases_needed:,} cases to tell a change of {size} points from chance."


def _cautions(comparison: Comparison) -> list[str]:
    before, after = cautions(comparison.a), cautions(comparison.b)
    return [
        *(line for line in caveats(comparison) if line not in (*before, *after)),
        *(line for line in before if line in after),
        *(f"Earlier run: {line}" for line in before if line not in after),
        *(f"Later run: {line}" for line in after if line not in before),
    ]


def _tiles(comparison: Comparison) -> Iterator[Tile]:
    overall, latency = comparison.overall, comparison.latency
    rates = [side.rate for side in (overall.a, overall.b) if side.rate] if overall else []
    shift = " → ".join(phrases.percent(rate.value) for rate in rates)
    yield "Pass rate", shift or None, "On the cases compared", None
    yield "Got worse", f"{overall.regressed:,}" if overall else None, "Cases that pass less often", None
    yield "Got better", f"{overall.fixed:,}" if overall else None, "Cases that pass more often", None
    was = f"Before: {phrases.duration(latency.p50[0].value)}" if latency else ""
    yield "Typical reply time", phrases.duration(latency.p50[1].value) if latency else None, was, None


def _left_out(comparison: Comparison) -> Iterator[tuple[str, str]]:
    """What is not put down to the agent."""
    changes = comparison.changes.cases
    groups = {
        "Not in both runs": [*changes.added, *changes.removed],
        "Edited since": changes.edited,
        "Not measured": comparison.unmeasured,
        "Partly undecided": list(comparison.undecided),
    }
    for name, cases in groups.items():
        if cases:
            yield name, f"{counted(len(cases), 'case')}: {some_of(cases, 3)}"
    for name, reason in comparison.grades_left_out.items():
        yield grade_name(name), f"Left out, as {reason}"
    for cause, reason in _FLIP_CAUSES.items():
        if flips := [flip.case for flip in comparison.flips if flip.cause == cause]:
            yield "Same reply", f"{counted(len(flips), 'grade')} where {reason}: {some_of(dict.fromkeys(flips), 3)}"


def _sides(comparison: Comparison) -> Iterator[tuple[str, list[str]]]:
    """Facts of each whole run."""
    runs = comparison.a, comparison.b
    yield "Run", [run.id for run in runs]
    yield "Started", [when(run.record.manifest.created) for run in runs]
    yield "Outcome", [f"{label(run.decision)}: {phrases.case_counts(run)}" for run in runs]
    yield "Agent", [phrases.agent_line(run.record.manifest.agent) for run in runs]
    yield "Judge", [phrases.judge_line(run.record.manifest.judge) for run in runs]
    yield "Latency", [phrases.latency_line(run) for run in runs]
    yield "Agent’s cost", [_agent_cost(cost) for cost in comparison.cost]
    yield "Judge’s cost", [usd(cost.judge_usd) for cost in comparison.cost]


def _agent_cost(cost: RunCost) -> str:
    if cost.agent_usd is None or cost.agent_usd_per_result is None:
        return phrases.NOT_MEASURED
    return f"{usd(cost.agent_usd)}, or {usd(cost.agent_usd_per_result)} a conversation"
