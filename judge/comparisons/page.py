"""The page of a comparison of two runs."""

from collections.abc import Iterator
from dataclasses import replace

from judge.comparisons import story as comparison_story
from judge.comparisons.compare import CaseSide, Comparison, RateChange
from judge.comparisons.facts import p_value, points
from judge.core.grade import Result
from judge.render import phrases
from judge.render.html.case_list import MOST_CASES, CaseList, facets, macros
from judge.render.html.case_view import CaseView, is_holdout, severe_views, view_of
from judge.render.html.charts import Axis, Interval
from judge.render.html.kit import Page
from judge.render.html.words import grade_name
from judge.render.run_facts import fraction
from judge.runs.summary import Run
from judge.runs.tally import by_case

_PAGE = Page("comparison.html", styles=("report.css",), scripts=("case-list.js",), package="judge.comparisons")


def comparison_page(comparison: Comparison) -> str:
    """One self-contained HTML file."""
    a, b = comparison.a, comparison.b
    rows = list(_rows(comparison))
    return _PAGE.render(
        comparison=comparison,
        title=" → ".join(dict.fromkeys(map(phrases.set_title, (a, b)))),
        headline=comparison_story.headline(comparison),
        sentences=list(comparison_story.sentences(comparison)),
        cautions=comparison_story.cautions(comparison),
        tiles=list(comparison_story.tiles(comparison)),
        left_out=list(comparison_story.left_out(comparison)),
        sides=list(comparison_story.sides(comparison)),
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
    changes = {change.case: change for change in (*comparison.regressed, *comparison.fixed)}
    changed = _changed_cases(comparison)
    cases, row = CaseList(len(changed)), macros().comparison_row
    for case, status in changed[:MOST_CASES]:
        change, holdout = changes.get(case), is_holdout(case, a, b)
        before = _view(a, then[case], holdout, change.a if change else None) if case in then else None
        after = _view(b, now[case], holdout, change.b if change else None)
        views = [view for view in (before, after) if view]
        grades = change.grades if change else [grade for view in views for grade in view.problems]
        names = list(dict.fromkeys(grade_name(grade.base_name) for grade in grades))
        searchable = (text for view in views for text in view.searchable())
        cases.add(case, row(before, after, status, names, cases), facets([status], names, after.tags), searchable)
    return cases


def _changed_cases(comparison: Comparison) -> list[tuple[str, str]]:
    """Each once, with its gravest kind of change."""
    kinds = {
        "severe": [event.case for event in comparison.new_severe],
        "regressed": [change.case for change in comparison.regressed],
        "fixed": [change.case for change in comparison.fixed],
        "same_reply": [flip.case for flip in comparison.flips],
    }
    found: dict[str, str] = {}
    for kind, cases in kinds.items():
        for case in cases:
            found.setdefault(case, kind)
    return list(found.items())


def _view(run: Run, results: list[Result], holdout: bool, side: CaseSide | None) -> CaseView:
    """With the repeat that shows the change first."""
    view = view_of(run, results, holdout)
    if side is None:
        return view
    return replace(view, attempts=sorted(view.attempts, key=lambda attempt: attempt.number != side.result.repeat + 1))
