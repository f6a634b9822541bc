"""The rows of the charts on a run's page."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from judge.core.estimate import Estimate
from judge.core.expect import CRITERIA
from judge.core.grade import is_rule
from judge.render import phrases
from judge.render.html.charts import Interval
from judge.render.html.words import LAYER_NOTES, grade_name
from judge.runs.summary import Run
from judge.runs.tally import Tally

_MOST_VALUES = 40
_MOST_FAILURES = 5


@dataclass(frozen=True, slots=True)
class TagChart:
    name: str
    rows: list[Interval]
    """Weakest first."""
    left_off: int


def by_layer(run: Run) -> Iterator[Interval]:
    for layer, tally in run.layers.items():
        yield Interval.of_tally(phrases.LAYER_NAMES[layer], tally, LAYER_NOTES[layer])
        if layer == "check" and _judged(run):
            yield from (replace(row, nested=True) for row in _rules(run))
    if judged := _judged(run):
        yield from (Interval.of_tally(grade_name(name), run.grades[name], nested=True) for name in judged)
        return
    # With no dimensions to show, there is room for the weakest checks beside the rules.
    rules = _rules(run)
    others = [row for row in by_check(run) if row not in rules][:_MOST_FAILURES]
    yield from (replace(row, nested=True) for row in (*rules, *others))
    yield Interval(phrases.LAYER_NAMES["judge"], None, note=LAYER_NOTES["judge"])


def by_check(run: Run) -> list[Interval]:
    others = {*_judged(run), "evidence"}
    return _weakest_first({grade_name(name): tally for name, tally in run.grades.items() if name not in others})


def commonest_failures(run: Run) -> list[tuple[str, int]]:
    """Checks and dimensions, by how many cases failed them."""
    failures = ((g.base_name, r.case) for r in run.results for g in r.grades.values() if g.status == "fail")
    return Counter(grade_name(name) for name, _ in dict.fromkeys(failures)).most_common(_MOST_FAILURES)


def by_tag(run: Run) -> list[TagChart]:
    """Tags with one value say nothing new. Those with a value for nearly every case say little, and go last."""
    charts = []
    for name, groups in run.tags.items():
        rows = _weakest_first({value: group.overall for value, group in groups.items()})
        if len(rows) > 1:
            charts.append(TagChart(name, rows[:_MOST_VALUES], len(rows[_MOST_VALUES:])))
    return sorted(charts, key=lambda chart: (chart.left_off > 0, -len(chart.rows)))


def steadiness(run: Run) -> Iterator[Interval]:
    repeats = run.record.manifest.repeats
    for k in range(1, repeats + 1) if repeats > 1 else ():
        rate = run.metrics[f"pass^{k}"]
        count = f"over {rate.n:,} cases" if rate else ""
        yield Interval.of_rate(f"{k} times running" if k > 1 else "Once", rate, count, f"pass^{k}")


def flips(run: Run) -> Iterator[Interval]:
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
