"""The rows of a run's summary, which the terminal and Markdown lay out in their own ways."""

from collections.abc import Iterator, Mapping

from judge.core.display import counted, some_of
from judge.core.estimate import Estimate
from judge.core.expect import CRITERIA
from judge.core.grade import is_rule
from judge.render import phrases
from judge.runs.baseline import BaselineOutcome
from judge.runs.stability import UnstableCase
from judge.runs.summary import Run
from judge.runs.tally import Tally

_MOST_POWERS = 5


def layer_rows(run: Run) -> Iterator[tuple[str, bool, Tally]]:
    """Each layer, with the rules and dimensions in it: a name, whether it is inside a layer, and a tally."""
    for layer, tally in run.layers.items():
        yield phrases.LAYER_NAMES[layer], False, tally
        if layer == "check" and phrases.rules_of(run):
            yield from ((name, True, rule) for name, rule in run.grades.items() if is_rule(name))
    for name in (*run.record.manifest.rubric.dimensions, CRITERIA) if "judge" in run.layers else ():
        if name in run.grades:
            yield name, True, run.grades[name]


def fraction(tally: Tally | None) -> str:
    return f"{tally.passed:,}/{tally.measured:,}" if tally and tally.measured else "-"


def rate_cells(tally: Tally) -> tuple[str, str, str]:
    """The fraction, the rate and its interval."""
    if tally.rate is None:
        return "-", "-", "-"
    return fraction(tally), phrases.percent(tally.rate.value), phrases.percent_interval(tally.rate)


def left_over(tally: Tally) -> str:
    counts = {"unsure": tally.unsure, phrases.NOT_MEASURED: tally.unmeasured}
    return ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)


def gate_notes(run: Run) -> Iterator[str]:
    for name, why in run.gates_not_applied.items():
        yield f"{name} does not apply: {why}."
    if not run.baseline and any(case.known_failures for case in run.record.inputs.cases.values()):
        yield "Known failures are outside these rates."


def facts(run: Run) -> Iterator[tuple[str, str]]:
    """A label, which is empty where the row before goes on, and its line."""
    sections = {
        "Baseline": list(_baseline_lines(run.baseline)) if run.baseline else [],
        "Repeats": list(_repeat_lines(run)),
        "Votes": list(_vote_lines(run)),
        "Retrieval": list(filter(None, [phrases.retrieval_line(run)])),
        "Latency": [phrases.latency_line(run)],
        "Cost": [phrases.cost_line(run)],
        "Judge": [phrases.judge_line(run.record.manifest.judge)],
        "Regrade": list(phrases.regrade_lines(run)),
    }
    for label, lines in sections.items():
        yield from (("" if number else label, line) for number, line in enumerate(lines))


def unstable_cells(case: UnstableCase) -> tuple[str, str]:
    cause = " (the judge wavered on one reply)" if case.cause == "judge" else ""
    return f"passed {case.passed} of {case.passed + case.failed}", f"fails {some_of(case.grades)}{cause}"


def _baseline_lines(baseline: BaselineOutcome) -> Iterator[str]:
    grades = {"Newly failing": baseline.new_failures, "Fixed": baseline.fixed}
    for label, by_case in grades.items():
        if by_case:
            yield f"{label}: {_cases_with_grades(by_case)}"
    yield f"{counted(len(baseline.still_failing), 'case')} still failing as before"
    for label, cases in (("Added", baseline.added), ("Removed", baseline.removed)):
        if cases:
            yield f"{label}: {some_of(cases, 20)}"


def _cases_with_grades(by_case: Mapping[str, list[str]]) -> str:
    return some_of(f"{case} ({', '.join(names)})" for case, names in by_case.items())


def _repeat_lines(run: Run) -> Iterator[str]:
    repeats = run.record.manifest.repeats
    if repeats == 1:
        return
    shown = sorted({*range(1, min(repeats, _MOST_POWERS)), repeats})
    yield ", ".join(f"pass^{k} {_share(run.metrics[f'pass^{k}'])}" for k in shown)
    yield f"The agent's flip rate: {_share(run.agent_flip_rate, 'case')}"


def _vote_lines(run: Run) -> Iterator[str]:
    for name, rate in run.flip_rates.items():
        yield f"The judge's flip rate on {name}: {_share(rate, 'case')}"


def _share(estimate: Estimate | None, noun: str | None = None) -> str:
    if estimate is None:
        return phrases.NOT_MEASURED
    text = f"{phrases.percent(estimate.value)} ({phrases.percent_interval(estimate)})"
    if noun is None:
        return text
    return f"{text}, {'over' if estimate.count is None else f'{estimate.count:,} of'} {counted(estimate.n, noun)}"
