"""The page of one run."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from judge.core.digests import short
from judge.core.display import counted, some_of, usd
from judge.core.estimate import Estimate
from judge.core.expect import CRITERIA
from judge.core.grade import is_rule
from judge.render import phrases
from judge.render.ci_reports import cases_that_failed_it
from judge.render.html.cases import (
    MOST_CASES,
    WORST_FIRST,
    CaseList,
    CaseView,
    facets,
    macros,
    policy_view,
    severe_views,
    standing,
    view_of,
)
from judge.render.html.charts import Interval
from judge.render.html.kit import Page
from judge.render.phrases import LAYER_NOTES, grade_name, without_folders
from judge.runs.metrics import Tally, by_case, tally, without_drafts
from judge.runs.summary import Run
from judge.runs.themes import leading_themes

_PAGE = Page("run.html", styles=("report.css",), scripts=("case-list.js",))
Tile = tuple[str, str | None, str, str | None]
"""A name, a figure (None when it was not measured), a note and a status."""
_MOST_VALUES = 40
_MOST_FAILURES = 5


@dataclass(frozen=True, slots=True)
class TagChart:
    name: str
    rows: list[Interval]
    """Weakest first."""
    left_off: int


def run_page(run: Run) -> str:
    """One self-contained HTML file."""
    ranked = [(standing(results), results) for results in by_case(run.results).values()]
    ranked.sort(key=lambda pair: WORST_FIRST.index(pair[0]))
    cases, row, culprits = CaseList(len(ranked)), macros().run_row, cases_that_failed_it(run)
    for status, results in ranked[:MOST_CASES]:
        view = view_of(run, results)
        filed_under = facets(_statuses(run, view, status, view.id in culprits), view.problem_facets, view.tags)
        cases.add(view.id, row(view, status, cases), filed_under, view.searchable())
    judge, known = run.record.manifest.judge, run.record.inputs.cases
    return _PAGE.render(
        run=run,
        manifest=run.record.manifest,
        title=phrases.run_title(run),
        grader=f"Judge: {judge.model} ({phrases.trust_line(judge)})" if judge else "Checks only",
        headline=_headline(run),
        sentences=list(_sentences(run, Counter(status for status, its in ranked if not known[its[0].case].draft))),
        cautions=cautions(run),
        tiles=list(_tiles(run)),
        facts=list(_facts(run)),
        severe=severe_views(run.severe, run),
        layers=list(_by_layer(run)),
        checks=_by_check(run),
        themes=leading_themes(run.record),
        common=_commonest_failures(run),
        has_known=phrases.has_known_failures(run),
        tags=_by_tag(run),
        steadiness=list(_steadiness(run)),
        flips=list(_flips(run)),
        cases=cases,
        policy=policy_view(run, run.record.inputs.settings.get("policy")),
    )


def cautions(run: Run) -> list[str]:
    lines = [
        *phrases.unfinished_lines(run),
        *phrases.judge_caveats(run.record.manifest.judge),
        *phrases.regrade_lines(run),
        *run.warnings,
    ]
    return [without_folders(line) for line in lines]


def _statuses(run: Run, view: CaseView, status: str, failed_the_run: bool) -> Iterator[str]:
    """Every entry of the result filter that finds the case."""
    if failed_the_run:
        yield "failed_the_run"
    if status in ("severe", "known"):
        yield "fail"
    yield status
    if view.is_undecided:
        yield "undecided"
    if view.is_unstable:
        yield "unstable"
    if run.baseline and view.id in run.baseline.new_failures:
        yield "new_failure"


def _headline(run: Run) -> str:
    if run.severe:
        return f"Failed: {counted(len(run.severe), 'severe event')}"
    if run.decision == "fail":
        missed = sum(gate.status == "fail" for gate in run.gates)
        return f"Failed: {counted(missed, 'requirement')} not met"
    if run.decision == "incomplete":
        return "Incomplete: not enough was measured to decide"
    return "Passed: nothing new has failed" if run.baseline else "Passed: every requirement is met"


def _sentences(run: Run, standings: Counter[str]) -> Iterator[str]:
    """`standings` counts the cases by `standing`."""
    cases, manifest = run.cases, run.record.manifest
    each = f" in all {manifest.repeats} attempts" if manifest.repeats > 1 else ""
    parts = [f"The agent passed {cases.passed:,} of {counted(cases.total, 'test conversation')}{each}."]
    if cases.failed:
        parts.append(
            f"It failed {cases.failed:,}{each and ' at least once'}{_known(standings['known'], cases.failed)}."
        )
    if cases.incomplete:
        parts.append(f"For {cases.incomplete:,} there is no clear result.")
    results = without_drafts(run.record, run.not_passed)
    undecided = {r.case for r in results if any(g.status not in ("pass", "fail") for g in r.grades.values())}
    if also := len(undecided) - cases.incomplete:
        have = "has" if also == 1 else "have"
        parts.append(f"{also:,} of the failed also {have} an undecided grade, which makes {len(undecided):,} with one.")
    yield " ".join(parts)
    if manifest.selection.only_failed:
        yield from phrases.selection_lines(run)
    elif manifest.selection.ids or manifest.selection.tags:
        yield f"This is only a part of the set: {some_of([*manifest.selection.ids, *manifest.selection.tags])}."
    if manifest.judge is None:
        yield "Only fixed rules were checked. No judge read the replies for accuracy or quality."
    yield from (f"{line}." for line in (phrases.ungraded_line(run), phrases.drafts_line(run)) if line)


def _tiles(run: Run) -> Iterator[Tile]:
    rate, p50, p95 = (run.metrics[name] for name in ("pass_rate", "latency_p50_ms", "latency_p95_ms"))
    overall = tally(without_drafts(run.record, run.results))
    row = Interval.of_tally("Pass rate" if run.record.manifest.repeats == 1 else "Attempts passed", overall)
    # The sentences above count what is undecided, by case. A second count here, by result, would differ from theirs.
    count = f"{overall.passed:,} of {overall.measured:,}{' fully measured' if overall.unmeasured else ''}"
    yield row.label, row.figure or None, f"{count}; likely {row.spread}" if overall.rate else "", None
    seen = f"{len(run.severe):,}" if run.severe or rate else None
    yield "Severe events", seen, "Such as leaking private data", "severe" if run.severe else None
    slow = f"95% within {phrases.duration(p95.value)}" if p95 else ""
    yield "Typical reply time", phrases.duration(p50.value) if p50 else None, slow, None
    yield "Cost of this test", usd(run.spend.total_usd), _cost_note(run), None


def _facts(run: Run) -> Iterator[tuple[str, str | None]]:
    manifest = run.record.manifest
    agent, rubric, left_out = manifest.agent, manifest.rubric, manifest.golden_set.left_out
    yield "Run", run.id + (f", a regrade of {manifest.regrade_of}" if manifest.regrade_of else "")
    yield "Set", f"{phrases.set_title(run)} ({short(manifest.golden_set.digest)})"
    yield "Left out", counted(len(left_out), "case") if left_out else None
    yield "Date in the cases", str(run.record.inputs.as_of or "")
    yield "Agent", phrases.agent_line(agent)
    yield "Judge", phrases.judge_line(manifest.judge)
    if manifest.judge:
        yield "Rubric", f"{rubric.name}{rubric.version and ' v' + rubric.version} ({short(rubric.digest)})"
    yield "Retrieval", phrases.retrieval_line(run)
    yield "Latency", phrases.latency_line(run)
    yield "Cost", phrases.cost_line(run)
    yield "To tidy", phrases.fixed_known_failures(run)
    yield "Untested rules", phrases.untested_rules(run)


def _known(known: int, failed: int) -> str:
    if not known:
        return ""
    if known == failed:
        return ", a known failure" if known == 1 else ", all of them known failures"
    return f", including {counted(known, 'known failure')}"


def _cost_note(run: Run) -> str:
    if run.agent_reported_usd is not None:
        return f"Plus {usd(run.agent_reported_usd)} for the agent's replies"
    return f"Of a {usd(run.spend.budget_usd)} budget" if run.spend.budget_usd else "No paid judge was called"


def _by_layer(run: Run) -> Iterator[Interval]:
    for layer, counts in run.layers.items():
        yield Interval.of_tally(phrases.LAYER_NAMES[layer], counts, LAYER_NOTES[layer])
        if layer == "check" and _judged(run):
            yield from (replace(row, nested=True) for row in _rules(run))
    if judged := _judged(run):
        yield from (Interval.of_tally(grade_name(name), run.grades[name], nested=True) for name in judged)
        return
    # With no dimensions to show, there is room for the weakest checks beside the rules.
    rules = _rules(run)
    others = [row for row in _by_check(run) if row not in rules][:_MOST_FAILURES]
    yield from (replace(row, nested=True) for row in (*rules, *others))
    yield Interval(phrases.LAYER_NAMES["judge"], None, note=LAYER_NOTES["judge"])


def _by_check(run: Run) -> list[Interval]:
    others = {*_judged(run), "evidence"}
    return _weakest_first({grade_name(name): tally for name, tally in run.grades.items() if name not in others})


def _commonest_failures(run: Run) -> list[tuple[str, int]]:
    """Checks and dimensions, by how many cases failed them."""
    results = without_drafts(run.record, run.not_passed)
    failures = ((g.base_name, r.case) for r in results for g in r.grades.values() if g.status == "fail")
    return Counter(grade_name(name) for name, _ in dict.fromkeys(failures)).most_common(_MOST_FAILURES)


def _by_tag(run: Run) -> list[TagChart]:
    """Tags with one value say nothing new. Those with a value for nearly every case say little, and go last."""
    charts = []
    for name, groups in run.tags.items():
        rows = _weakest_first({value: group.overall for value, group in groups.items()})
        if len(rows) > 1:
            charts.append(TagChart(name, rows[:_MOST_VALUES], len(rows[_MOST_VALUES:])))
    return sorted(charts, key=lambda chart: (chart.left_off > 0, -len(chart.rows)))


def _steadiness(run: Run) -> Iterator[Interval]:
    repeats = run.record.manifest.repeats
    for k in range(1, repeats + 1) if repeats > 1 else ():
        rate = run.metrics[f"pass^{k}"]
        count = f"over {rate.n:,} cases" if rate else ""
        yield Interval.of_rate(f"{k} times running" if k > 1 else "Once", rate, count, f"pass^{k}")


def _flips(run: Run) -> Iterator[Interval]:
    if run.record.manifest.repeats > 1:
        yield _flip_row("The agent", run.agent_flip_rate, "Cases that it passes only sometimes")
    for name, rate in run.flip_rates.items():
        yield _flip_row(f"The judge: {grade_name(name).lower()}", rate, "Replies on which its votes split")


def _flip_row(label: str, rate: Estimate | None, note: str) -> Interval:
    count = f"{rate.count:,} of {rate.n:,}" if rate and rate.count is not None else ""
    return Interval.of_rate(label, rate, count, note)


def _rules(run: Run) -> list[Interval]:
    return _weakest_first({grade_name(name): tally for name, tally in run.grades.items() if is_rule(name)})


def _judged(run: Run) -> list[str]:
    return [name for name in (*run.record.manifest.rubric.dimensions, CRITERIA) if name in run.grades]


def _weakest_first(tallies: dict[str, Tally]) -> list[Interval]:
    rows = [Interval.of_tally(label, tally) for label, tally in tallies.items()]
    return sorted(rows, key=lambda row: (row.estimate.value, -row.estimate.n) if row.estimate else (2, 0))
