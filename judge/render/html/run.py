"""The page of one run."""

from collections import Counter
from collections.abc import Iterator

from judge.render import phrases
from judge.render.html import run_charts, run_story
from judge.render.html.case_list import MOST_CASES, CaseList, facets, macros
from judge.render.html.case_view import WORST_FIRST, CaseView, policy_view, severe_views, standing, view_of
from judge.render.html.kit import Page
from judge.runs.summary import Run
from judge.runs.tally import by_case

_PAGE = Page("run.html", styles=("report.css",), scripts=("case-list.js",))


def run_page(run: Run) -> str:
    """One self-contained HTML file."""
    ranked = [(standing(results), results) for results in by_case(run.results).values()]
    ranked.sort(key=lambda pair: WORST_FIRST.index(pair[0]))
    cases, row = CaseList(len(ranked)), macros().run_row
    for status, results in ranked[:MOST_CASES]:
        view = view_of(run, results)
        filed_under = facets(_statuses(run, view, status), view.problem_names, view.tags)
        cases.add(view.id, row(view, status, cases), filed_under, view.searchable())
    judge = run.record.manifest.judge
    return _PAGE.render(
        run=run,
        manifest=run.record.manifest,
        title=phrases.set_title(run),
        grader=f"Judge: {judge.model} ({phrases.trust_line(judge)})" if judge else "Checks only",
        headline=run_story.headline(run),
        sentences=list(run_story.sentences(run, Counter(status for status, _ in ranked))),
        cautions=run_story.cautions(run),
        tiles=list(run_story.tiles(run)),
        facts=list(run_story.facts(run)),
        severe=severe_views(run.severe, run),
        layers=list(run_charts.by_layer(run)),
        checks=run_charts.by_check(run),
        common=run_charts.commonest_failures(run),
        has_known=not run.baseline and any(case.known_failures for case in run.record.inputs.cases.values()),
        tags=run_charts.by_tag(run),
        steadiness=list(run_charts.steadiness(run)),
        flips=list(run_charts.flips(run)),
        cases=cases,
        policy=policy_view(run, run.record.inputs.settings.get("policy")),
    )


def _statuses(run: Run, view: CaseView, status: str) -> Iterator[str]:
    """Every entry of the result filter that finds the case."""
    if status in ("severe", "known"):
        yield "fail"
    yield status
    if view.is_unstable:
        yield "unstable"
    if run.baseline and view.id in run.baseline.new_failures:
        yield "new_failure"
