"""The page of one run."""

from collections.abc import Iterator
from typing import Any

from judge.analysis.summary import Run
from judge.reports import phrases
from judge.reports.html import words
from judge.reports.html.case_list import CaseList, Facet, anchor
from judge.reports.html.case_view import WORST_FIRST, CaseView, results_by_case, standing, view_of
from judge.reports.html.charts import Axis, Interval
from judge.reports.html.kit import Page, environment

_PAGE = Page("run.html", styles=("report.css",), scripts=("case-list.js",))


def run_page(run: Run) -> str:
    return _PAGE.render(
        run=run,
        phrases=phrases,
        words=words,
        anchor=anchor,
        axis=Axis(),
        cases=_case_list(run),
        layers=[Interval.of_tally(phrases.LAYER_NAMES[n], t) for n, t in run.layers.items()],
        notes=[
            words.without_folders(x)
            for x in (*phrases.unfinished_lines(run), *run.warnings, *phrases.judge_caveats(run.record.manifest.judge))
        ],
    )


def _case_list(run: Run) -> CaseList:
    cases = CaseList()
    macros: Any = environment().get_template("cases.html").make_module({"words": words, "anchor": anchor})
    ranked = [(standing(results), results) for results in results_by_case(run).values()]
    for status, results in sorted(ranked, key=lambda pair: WORST_FIRST.index(pair[0])):
        view = view_of(run, results)
        cases.add(view.id, macros.run_row(view, status, cases), _facets(view, status), view.searchable())
    return cases


def _facets(view: CaseView, status: str) -> Iterator[Facet]:
    yield Facet("status", "fail" if status in ("severe", "known") else status)
    if status in ("severe", "known"):
        yield Facet("status", status)
    if view.is_unstable:
        yield Facet("status", "unstable")
    yield from (Facet("problem", name) for name in view.problem_names)
    yield from (Facet("tag", value, name) for name, value in view.tags)
