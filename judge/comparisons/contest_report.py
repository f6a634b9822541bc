"""Several runs side by side: on one screen, as Markdown, and as a page with a grid of cases by runs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from rich.console import Console

from judge.comparisons.compare import Comparison
from judge.comparisons.contest import Contender, Contest
from judge.comparisons.report import caveats, p_value, points
from judge.core.display import counted, some_of, usd
from judge.core.grade import Result
from judge.render import blocks, phrases
from judge.render.blocks import Block, Cautions, Cell, Facts, FigureTable, Footnote, Headline, Listing
from judge.render.console import STATUS_STYLES, styled
from judge.render.html.cases import (
    MOST_CASES,
    WORST_FIRST,
    CaseList,
    CaseView,
    facets,
    is_holdout,
    severe_views,
    standing,
    view_of,
)
from judge.render.html.charts import Interval, Scatter, Spot
from judge.render.html.kit import Page, environment, when
from judge.render.run_summary import severe_listing
from judge.runs.metrics import by_case
from judge.runs.summary import Run

_PAGE = Page("grid.html", styles=("report.css", "grid.css"), scripts=("case-list.js",), package="judge.comparisons")
_READINGS = {"better": "better", "worse": "worse", "cannot_tell": "could be chance"}
_PER = 1000
"""Costs are given for this many conversations, as that of one is a fraction of a cent."""
_MORE = "judge compare, with --all"


class _GridRow(NamedTuple):
    case: str
    results: list[list[Result]]
    """Each run's. Empty where it lacks the case."""
    standings: list[str | None]

    @property
    def results_differ(self) -> bool:
        """What a run did not measure is no difference."""
        decided = [[r.status == "pass" for r in results if r.status != "incomplete"] for results in self.results]
        shares = {sum(passes) / len(passes) for passes in decided if passes}
        failing = [status == "severe" for status in self.standings if status in ("severe", "fail", "known")]
        return len(shares) > 1 or len(set(failing)) > 1


def print_contest(contest: Contest, out: Console, everything: bool = False) -> None:
    blocks.print_blocks(_blocks(contest, is_shared=False), out, everything)


def contest_markdown(contest: Contest) -> str:
    return blocks.markdown(_blocks(contest, is_shared=True))


def contest_page(contest: Contest) -> str:
    """One self-contained HTML file."""
    contenders, runs = contest.contenders, _runs(contest)
    status, headline = _headline(contest)
    return _PAGE.render(
        contest=contest,
        title=_title(contest),
        began=when(runs[0].record.manifest.created),
        status=status,
        headline=headline,
        sentences=list(_sentences(contest)),
        cautions=[phrases.without_folders(line) for line in contest_cautions(contest)],
        severe=[(one.name, severe_views(one.run.severe, *runs)) for one in contenders if one.run.severe],
        overall=list(_overall_rows(contest)),
        layers={
            phrases.LAYER_NAMES[layer]: [
                Interval.of_tally(one.name, one.layers[layer]) if layer in one.layers else Interval(one.name, None)
                for one in contenders
            ]
            for layer in _layers(contest)
        },
        plots={
            f"The agent’s cost for {_PER:,} conversations": Scatter.of([_spot(c, _cost(c)) for c in contenders], usd),
            "Typical reply time": Scatter.of([_spot(c, _latency(c)) for c in contenders], phrases.duration),
        },
        differences={name: list(map(phrases.without_folders, lines)) for name, lines in _differences(contest).items()},
        cases=_case_list(contest),
    )


CONTEST_FORMATS = {"html": contest_page, "markdown": contest_markdown}


def contest_cautions(contest: Contest) -> list[str]:
    """Each once, after the names of the runs that it is about, unless it is about them all."""
    first = contest.contenders[0]
    about: dict[str, list[str]] = {}
    for one, comparison in zip(contest.contenders, [None, *contest.comparisons], strict=True):
        lines = [*phrases.judge_caveats(one.run.record.manifest.judge), *phrases.unfinished_lines(one.run)]
        lines += [*phrases.selection_lines(one.run), *one.run.warnings]
        lines += caveats(comparison, first.name, one.name) if comparison else ()
        for line in dict.fromkeys(lines):
            about.setdefault(line, []).append(one.name)
    everyone = len(contest.contenders)
    return [line if len(names) == everyone else f"{', '.join(names)}: {line}" for line, names in about.items()]


def _runs(contest: Contest) -> list[Run]:
    return [one.run for one in contest.contenders]


def _rivals(contest: Contest) -> Iterator[tuple[Contender, Comparison]]:
    return zip(contest.contenders[1:], contest.comparisons, strict=True)


def _layers(contest: Contest) -> list[str]:
    return [layer for layer in phrases.LAYER_NAMES if any(layer in one.layers for one in contest.contenders)]


def _title(contest: Contest) -> str:
    return ", ".join(dict.fromkeys(run.record.manifest.golden_set.name for run in _runs(contest)))


def _cost(one: Contender) -> float | None:
    return None if one.usd_per_result is None else float(one.usd_per_result * _PER)


def _latency(one: Contender) -> float | None:
    return one.latency_ms.value if one.latency_ms else None


def _headline(contest: Contest) -> tuple[str, str]:
    if contest.winner:
        return "better", f"{contest.winner.name} is the best of the {len(contest.contenders)}"
    why = "none is shown to beat all the others" if contest.shared_cases else "they share no case"
    return "cannot_tell", f"No winner: {why}"


def _sentences(contest: Contest) -> Iterator[str]:
    first = contest.contenders[0].name
    for verdict, relation in (
        ("better", "Better than"),
        ("worse", "Worse than"),
        ("cannot_tell", "Not told apart from"),
    ):
        names = [
            one.name + (" (a new severe event)" if comparison.new_severe else "")
            for one, comparison in _rivals(contest)
            if comparison.verdict == verdict
        ]
        if names:
            yield f"{relation} {first}: {', '.join(names)}."
    total = len({case.id for run in _runs(contest) for case in run.record.inputs.cases.values() if not case.draft})
    if contest.shared_cases < total:
        yield f"The rates are over the {contest.shared_cases:,} of {counted(total, 'case')} that every run answered."


def _differences(contest: Contest) -> dict[str, list[str]]:
    """Who the first run's agent was, and what each other run changed."""
    first = contest.contenders[0]
    found = {first.name: [phrases.agent_line(first.run.record.manifest.agent)]}
    for one, comparison in _rivals(contest):
        changes = [f"{label}: {phrase}" for label, phrase in comparison.changes.lines()]
        left_out = [f"{name} is left out, as {why}" for name, why in comparison.grades_left_out.items()]
        found[one.name] = [*changes, *left_out] or [f"nothing on record differs from {first.name}"]
    return found


def _rows(contest: Contest) -> list[_GridRow]:
    """Those on which the runs differ first, and then the worst."""
    tables = [by_case(run.results) for run in _runs(contest)]
    rows = []
    for case in dict.fromkeys(case for table in tables for case in table):
        results = [table.get(case, []) for table in tables]
        rows.append(_GridRow(case, results, [standing(some) if some else None for some in results]))

    def rank(row: _GridRow) -> tuple[bool, int]:
        return not row.results_differ, min(WORST_FIRST.index(status) for status in row.standings if status)

    return sorted(rows, key=rank)


def _blocks(contest: Contest, is_shared: bool) -> Iterator[Block]:
    contenders, (status, headline) = contest.contenders, _headline(contest)
    summary = f"by the tests, {headline}" if contest.winner else headline.removeprefix("No winner: ")
    yield Headline(
        status, _title(contest), summary, list(_sentences(contest)), "winner" if contest.winner else "no winner"
    )
    yield Cautions(contest_cautions(contest))
    for one in contenders:
        listing = severe_listing(one.run, one.run.severe, "severe event", is_shared)
        yield replace(listing, title=f"{one.name}: {listing.title}", more=_MORE)
    yield FigureTable(
        ("", "Gates", "Passed", "Rate", "95% interval", "Change", "p", ""),
        list(map(_rate_cells, contenders, [None, *contest.comparisons])),
        f"Changes are in points against {contenders[0].name}, case by case. p is corrected for their number (Holm).",
    )
    names = (phrases.LAYER_NAMES[layer] for layer in _layers(contest))
    rows = [list(_detail_cells(one, _layers(contest))) for one in contenders]
    yield FigureTable(("", *names, "Latency p50", f"Agent's cost per {_PER:,}"), rows)
    gates = ((one.name, gate) for one in contenders for gate in one.run.gates if gate.status != "pass")
    missed = [f"{name}: {gate.status} {gate.name}: {gate.detail}" for name, gate in gates]
    spent = usd(sum(run.spend.total_usd for run in _runs(contest)))
    yield Facts({**_differences(contest), "Missed gates": missed, "Spent in all": [spent]})
    new = [
        (one.name, grade, some_of(cases, 3))
        for one, comparison in _rivals(contest)
        for grade, cases in comparison.new_failures.items()
    ]
    yield Listing(f"Failures that {contenders[0].name} lacks, by grade", ("Run", "Grade", "Cases"), new, more=_MORE)
    differing = [
        (
            row.case,
            *(_result_cell(one.name, row.results[n], row.standings[n], is_shared) for n, one in enumerate(contenders)),
        )
        for row in _rows(contest)
        if row.results_differ
    ]
    title, headers = f"{counted(len(differing), 'case')} where they differ", ("Case", *(c.name for c in contenders))
    yield Listing(title, headers, differing, more=_MORE, folded=True)
    yield Footnote("Runs: " + ", ".join(f"{one.name} `{one.run.id[-6:]}`" for one in contenders) + ".")


def _rate_cells(one: Contender, comparison: Comparison | None) -> Sequence[Cell]:
    rate, decision, change = one.overall.rate, one.run.decision, comparison.overall if comparison else None
    cells: list[Cell] = [
        styled(one.name, "bold"),
        styled(decision, STATUS_STYLES[decision]),
        phrases.fraction(one.overall),
    ]
    cells += [phrases.percent(rate.value), styled(phrases.percent_interval(rate), "dim")] if rate else ["-", "-"]
    cells += [points(change.difference.value), p_value(change.adjusted_p_value)] if change else ["", ""]
    return [*cells, styled(_READINGS[comparison.verdict], STATUS_STYLES[comparison.verdict]) if comparison else ""]


def _detail_cells(one: Contender, layers: Sequence[str]) -> Iterator[Cell]:
    yield styled(one.name, "bold")
    for rate in (one.layers[layer].rate if layer in one.layers else None for layer in layers):
        yield f"{phrases.percent(rate.value)} ({phrases.percent_interval(rate)})" if rate else phrases.NOT_MEASURED
    latency, cost = _latency(one), _cost(one)
    yield phrases.NOT_MEASURED if latency is None else phrases.duration(latency)
    yield phrases.NOT_MEASURED if cost is None else usd(cost)


def _result_cell(name: str, results: list[Result], status: str | None, is_shared: bool) -> Cell:
    decision = "fail" if status in ("severe", "known") else status or "incomplete"
    passed = f"{sum(result.status == 'pass' for result in results)}/{len(results)}" if results[1:] else ""
    if not is_shared:
        return styled(f"{name}: {passed or status or 'not run'}", STATUS_STYLES[decision])
    failed = dict.fromkeys(g.name for result in results for g in result.grades.values() if g.status == "fail")
    return f"{blocks.MARKS[decision]} {passed} {some_of(failed, 2)}" if status else "not run"


def _overall_rows(contest: Contest) -> Iterator[Interval]:
    first = contest.contenders[0]
    yield Interval.of_tally(first.name, first.overall, "The others are tested against it")
    for one, comparison in _rivals(contest):
        note = "No case can be compared"
        if change := comparison.overall:
            p, reading = change.adjusted_p_value, _READINGS[change.verdict]
            note = f"{points(change.difference.value)} points: {reading} (p {'' if p < 0.001 else '= '}{p_value(p)})"
        yield Interval.of_tally(one.name, one.overall, note)


def _spot(one: Contender, x: float | None) -> Spot:
    return Spot(one.name, x, one.overall.rate)


def _case_list(contest: Contest) -> CaseList:
    runs, names, rows = _runs(contest), [one.name for one in contest.contenders], _rows(contest)
    cases, macros = CaseList(len(rows)), environment(_PAGE.package).get_template("grid-rows.html").module
    for row in rows[:MOST_CASES]:
        holdout = is_holdout(row.case, *runs)
        views = [view_of(run, some, holdout) if some else None for run, some in zip(runs, row.results, strict=True)]
        shown = [view for view in views if view]
        cells = list(zip(names, row.standings, views, strict=True))
        failed = [name for name, status in zip(names, row.standings, strict=True) if status in WORST_FIRST[:3]]
        problems = (name for view in shown for name in view.problem_facets)
        filed_under = facets([*_kinds(row, shown), *(f"Failed by {name}" for name in failed)], problems, shown[0].tags)
        html = getattr(macros, "grid_row")(shown[0], cells, cases)  # noqa: B009
        cases.add(row.case, html, filed_under, (text for view in shown for text in view.searchable()))
    return cases


def _kinds(row: _GridRow, views: Sequence[CaseView]) -> Iterator[str]:
    if row.results_differ:
        yield "Results differ"
    said = {frozenset(tuple(turn.exchange.reply.text for turn in a.turns) for a in view.attempts) for view in views}
    if len(said) > 1:
        yield "Replies differ"
    if all(status == "pass" for status in row.standings):
        yield "Passed by all"
    elif all(status in WORST_FIRST[:3] for status in row.standings):
        yield "Failed by all"
    if "incomplete" in row.standings or None in row.standings:
        yield "Not measured in all"
