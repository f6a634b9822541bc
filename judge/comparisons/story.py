"""What a comparison's page says in words."""

from collections.abc import Iterator

from judge.comparisons.compare import Comparison, Cost
from judge.comparisons.facts import caveats, points
from judge.core.display import counted, some_of, usd
from judge.render import phrases
from judge.render.html import run_story
from judge.render.html.kit import when
from judge.render.html.run_story import Tile
from judge.render.html.words import grade_name, label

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


def headline(comparison: Comparison) -> str:
    if comparison.new_severe:
        return f"Worse: {counted(len(comparison.new_severe), 'new severe event')}"
    if comparison.overall is None:
        return "Can’t tell: no case can be compared"
    if not (comparison.regressed or comparison.fixed):
        return "Can’t tell them apart: no case got better or worse"
    return _HEADLINES[comparison.verdict]


def sentences(comparison: Comparison) -> Iterator[str]:
    if comparison.overall is None:
        yield "The runs share no unchanged case that both of them measured."
        return
    regressed, fixed = (f"{len(cases):,}" if cases else "none" for cases in (comparison.regressed, comparison.fixed))
    shared = counted(comparison.compared, "test conversation")
    yield f"Of the {shared} that can be compared, {regressed} got worse and {fixed} got better."
    if comparison.cases_needed and comparison.cases_needed_for:
        size = points(comparison.cases_needed_for).removeprefix("+")
        yield f"It would take about {comparison.cases_needed:,} cases to tell a change of {size} points from chance."


def cautions(comparison: Comparison) -> list[str]:
    before, after = run_story.cautions(comparison.a), run_story.cautions(comparison.b)
    return [
        *(line for line in caveats(comparison) if line not in (*before, *after)),
        *(line for line in before if line in after),
        *(f"Earlier run: {line}" for line in before if line not in after),
        *(f"Later run: {line}" for line in after if line not in before),
    ]


def tiles(comparison: Comparison) -> Iterator[Tile]:
    overall, latency = comparison.overall, comparison.latency
    rates = [side.rate for side in (overall.a, overall.b) if side.rate] if overall else []
    shift = " → ".join(phrases.percent(rate.value) for rate in rates)
    yield "Pass rate", shift or None, "On the cases compared", None
    yield "Got worse", f"{overall.regressed:,}" if overall else None, "Cases that pass less often", None
    yield "Got better", f"{overall.fixed:,}" if overall else None, "Cases that pass more often", None
    was = f"Before: {phrases.duration(latency.p50[0].value)}" if latency else ""
    yield "Typical reply time", phrases.duration(latency.p50[1].value) if latency else None, was, None


def left_out(comparison: Comparison) -> Iterator[tuple[str, str]]:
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


def sides(comparison: Comparison) -> Iterator[tuple[str, list[str]]]:
    """Facts of each whole run."""
    runs = comparison.a, comparison.b
    yield "Run", [run.id for run in runs]
    yield "Started", [when(run.record.manifest.created) for run in runs]
    yield "Outcome", [f"{label(run.decision)}: {phrases.case_counts(run)}" for run in runs]
    yield "Judge", [phrases.judge_line(run.record.manifest.judge) for run in runs]
    yield "Latency", [phrases.latency_line(run) for run in runs]
    yield "Agent’s cost", [_agent_cost(cost) for cost in comparison.cost]
    yield "Judge’s cost", [usd(cost.judge_usd) for cost in comparison.cost]


def _agent_cost(cost: Cost) -> str:
    if cost.agent_usd is None or cost.agent_usd_per_result is None:
        return phrases.NOT_MEASURED
    return f"{usd(cost.agent_usd)}, or {usd(cost.agent_usd_per_result)} a conversation"
