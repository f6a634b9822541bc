"""A run on one screen, and as Markdown for a pull request or a job's summary."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.text import Text

from judge.core.display import counted, excerpt, some_of
from judge.core.estimate import Estimate
from judge.core.expect import CRITERIA
from judge.core.grade import Grade, Result, is_rule
from judge.render import blocks, phrases
from judge.render.blocks import Block, Cautions, Cell, Facts, FigureTable, Footnote, Headline, Listing
from judge.render.ci_reports import case_reports, excuse_for, shareable
from judge.render.console import STATUS_STYLES, styled
from judge.runs.baseline import BaselineOutcome
from judge.runs.gates import SevereEvent
from judge.runs.metrics import Tally
from judge.runs.summary import Run
from judge.runs.themes import Theme, leading_themes

_RATE_HEADERS = ("Passed", "Rate", "95% interval")
_MOST_POWERS = 5


def print_run(run: Run, out: Console, everything: bool = False, by: Sequence[str] = ()) -> None:
    gates = [
        Text.assemble(styled(gate.status, STATUS_STYLES[gate.status]), styled(f" {gate.name}: {gate.detail}"))
        for gate in run.gates
    ]
    gates += [styled(note, "dim") for note in _gate_notes(run)]
    caveats = [styled(caveat, "yellow") for caveat in phrases.judge_caveats(run.record.manifest.judge)]
    notes = filter(None, [phrases.fixed_known_failures(run), phrases.untested_rules(run)])
    screen: list[Block] = [
        _headline(run),
        severe_listing(run, run.severe, "severe event", is_shared=False),
        _rates(run),
        *(_breakdown(run, tag) for tag in by),
        Facts({"Gates": gates, **_facts(run), "": caveats, "Settings": _settings(run)}),
        # On a screen each failure gets one line, so that the decision stays in sight.
        _failed_grades(run, out.width if out.is_terminal and not everything else None),
        _unstable(run),
        _undecided_grades(run, everything),
        Cautions([*notes, *phrases.unfinished_lines(run)]),
        _footnote(run),
    ]
    blocks.print_blocks(screen, out, everything)


def run_markdown(run: Run) -> str:
    gates = [(gate.name, f"{blocks.MARKS[gate.status]} {gate.status}", gate.detail) for gate in run.gates]
    failing = "newly failing case" if run.baseline else "failing case"
    summary: list[Block] = [
        _headline(run),
        Cautions([*phrases.judge_caveats(run.record.manifest.judge), *phrases.unfinished_lines(run)]),
        severe_listing(run, run.severe, "severe event", is_shared=True),
        Listing(
            "Why cases failed",
            ("Theme", "Cases", "Share", "Such as"),
            list(map(_theme_row, leading_themes(run.record))),
        ),
        Listing("Gates", ("Gate", "Status", "Result"), gates),
        Footnote(" ".join(_gate_notes(run))),
        _rates(run),
        Facts(_facts(run)),
        *_cases(run, failing),
        _weak_tags(run),
        _footnote(run),
    ]
    return blocks.markdown(summary)


def _theme_row(theme: Theme) -> tuple[str, ...]:
    examples = ", ".join(failure.case.id for failure in theme.examples)
    return theme.title, f"{len(theme.cases):,}", f"{theme.share:.0%}", examples


def severe_listing(run: Run, events: Sequence[SevereEvent], noun: str, is_shared: bool) -> Listing:
    """What `is_shared` says nothing of a holdout case's content."""
    reasons = (shareable(run, event.case, event.reason) if is_shared else event.reason for event in events)
    rows: list[tuple[Cell, ...]] = [
        (styled(event.case, "bold"), styled(event.kind, "red"), excerpt(reason, 300))
        for event, reason in zip(events, reasons, strict=True)
    ]
    return Listing(counted(len(rows), noun), ("Case", "Kind", "What happened"), rows, more=None, style="bold red")


def _headline(run: Run) -> Headline:
    return Headline(run.decision, phrases.run_title(run), phrases.case_counts(run), list(phrases.selection_lines(run)))


def _footnote(run: Run) -> Footnote:
    return Footnote(f"Run `{run.id}`. To read a case: `judge show {run.id[-6:]} CASE`")


def _rates(run: Run) -> FigureTable:
    """Each layer, with the rules and dimensions in it."""
    tallies: list[tuple[Cell, Tally]] = []
    for layer, tally in run.layers.items():
        tallies.append((styled(phrases.LAYER_NAMES[layer], "bold"), tally))
        if layer == "check" and phrases.rules_of(run):
            tallies += [(f"  {name}", rule) for name, rule in run.grades.items() if is_rule(name)]
    judged = (*run.record.manifest.rubric.dimensions, CRITERIA) if "judge" in run.layers else ()
    tallies += [(f"  {name}", run.grades[name]) for name in judged if name in run.grades]
    rows = [(name, *_rate_cells(tally), styled(phrases.left_over(tally), "yellow")) for name, tally in tallies]
    return FigureTable(("", *_RATE_HEADERS, ""), rows)


def _breakdown(run: Run, tag: str) -> FigureTable:
    """The weakest values first."""
    groups, rows = run.tags.get(tag, {}), list[Sequence[Cell]]()
    for value, group in sorted(groups.items(), key=lambda item: getattr(item[1].overall.rate, "value", -1)):
        layers = [styled(phrases.fraction(group.layers.get(layer)), "dim") for layer in run.layers]
        note = styled(phrases.left_over(group.overall), "yellow")
        rows.append([excerpt(value, 40), *_rate_cells(group.overall), *layers, note])
    if untagged := run.cases.total - sum(group.cases for group in groups.values()):
        rows.append([styled(f"({untagged:,} without it)", "dim")])
    return FigureTable((tag, *_RATE_HEADERS, *(phrases.LAYER_NAMES[layer] for layer in run.layers), ""), rows)


def _weak_tags(run: Run) -> Listing:
    cases = run.record.inputs.cases.values()
    public = {tag for case in cases if not (case.holdout or case.draft) for tag in case.tags.items()}
    groups = [(f"{name}={value}", run.tags[name][value].overall) for name, value in sorted(public)]
    # By the upper bound, so that one failure in a group of one does not head the list.
    weak = sorted((g for g in groups if g[1].failed), key=lambda group: getattr(group[1].rate, "high", 1))
    rows = [(tag, *_rate_cells(tally)) for tag, tally in weak]
    return Listing("Tags with failures", ("Tag", *_RATE_HEADERS), rows, folded=True)


def _rate_cells(tally: Tally) -> tuple[Cell, ...]:
    rate = tally.rate
    figure, interval = (phrases.percent(rate.value), phrases.percent_interval(rate)) if rate else ("-", "-")
    return phrases.fraction(tally), styled(figure, "bold"), styled(interval, "dim")


def _gate_notes(run: Run) -> Iterator[str]:
    for name, why in run.gates_not_applied.items():
        yield f"{name} does not apply: {why}."
    if phrases.has_known_failures(run):
        yield "Known failures are outside these rates."


def _facts(run: Run) -> dict[str, Sequence[Cell]]:
    return {
        "Drafts": list(filter(None, [phrases.drafts_line(run)])),
        "Baseline": list(_baseline_lines(run.baseline)) if run.baseline else [],
        "Repeats": list(_repeat_lines(run)),
        "Votes": [f"The judge's flip rate on {name}: {_share(rate, 'case')}" for name, rate in run.flip_rates.items()],
        "Retrieval": list(filter(None, [phrases.retrieval_line(run)])),
        "Latency": [phrases.latency_line(run)],
        "Cost": [phrases.cost_line(run), *phrases.cheaper_mode(run)],
        "Agent": [phrases.agent_line(run.record.manifest.agent)],
        "Judge": [phrases.judge_line(run.record.manifest.judge)],
        "Ungraded": list(filter(None, [phrases.ungraded_line(run)])),
        "Agreement": list(phrases.agreement_lines(run)),
        "Regrade": list(phrases.regrade_lines(run)),
    }


def _settings(run: Run) -> list[str]:
    """Not for what is shared: they may name internal hosts."""
    agent = run.record.manifest.agent
    pairs = (f"{name}={excerpt(str(value), 40)}" for name, value in agent.settings.items())
    return [some_of(pairs, 8)] if agent.settings else []


def _baseline_lines(baseline: BaselineOutcome) -> Iterator[str]:
    for label, grades in (("Newly failing", baseline.new_failures), ("Fixed", baseline.fixed)):
        if grades:
            yield f"{label}: " + some_of(f"{case} ({', '.join(names)})" for case, names in grades.items())
    yield f"{counted(len(baseline.still_failing), 'case')} still failing as before"
    for label, cases in (("Added", baseline.added), ("Removed", baseline.removed)):
        if cases:
            yield f"{label}: {some_of(cases, 20)}"


def _repeat_lines(run: Run) -> Iterator[str]:
    if (repeats := run.record.manifest.repeats) > 1:
        shown = sorted({*range(1, min(repeats, _MOST_POWERS)), repeats})
        yield ", ".join(f"pass^{k} {_share(run.metrics[f'pass^{k}'])}" for k in shown)
        yield f"The agent's flip rate: {_share(run.agent_flip_rate, 'case')}"


def _share(estimate: Estimate | None, noun: str | None = None) -> str:
    if estimate is None:
        return phrases.NOT_MEASURED
    text = f"{phrases.percent(estimate.value)} ({phrases.percent_interval(estimate)})"
    if noun is None:
        return text
    return f"{text}, {'over' if estimate.count is None else f'{estimate.count:,} of'} {counted(estimate.n, noun)}"


def _failed_grades(run: Run, width: int | None) -> Listing:
    failures = [
        (_result_name(run, result), grade, excuse_for(run, result.case, grade))
        for result, grade in _grades_with(run, {"fail"})
    ]
    failures.sort(key=lambda failure: (failure[2] is not None, failure[1].layer == "judge"))
    names = [f"{grade.name} ({excuse})" if excuse else grade.name for _, grade, excuse in failures]
    taken = max(map(len, names), default=0) + max((len(case) for case, _, _ in failures), default=0) + 7
    room = max(30, width - taken) if width else 400
    rows: list[tuple[Cell, ...]] = [
        (case, styled(name, "dim" if excuse else "red"), excerpt(grade.reason, room))
        for (case, grade, excuse), name in zip(failures, names, strict=True)
    ]
    excused = Counter(excuse for _, _, excuse in failures if excuse)
    title = counted(len(failures), "failed grade") + "".join(f", {n:,} of them {why}" for why, n in excused.items())
    return Listing(title, ("Case", "Grade", "Reason"), rows, _show_all(run))


def _unstable(run: Run) -> Listing:
    rows = [
        (
            case.case,
            f"passed {case.passed} of {case.passed + case.failed}",
            f"fails {some_of(case.grades)}{' (the judge wavered on one reply)' if case.cause == 'judge' else ''}",
        )
        for case in run.unstable
    ]
    return Listing(
        counted(len(rows), "unstable case"), ("Case", "Repeats", "Grades"), rows, _show_all(run), folded=True
    )


def _undecided_grades(run: Run, everything: bool) -> Listing:
    """One row for each cause, as a single fault often strikes many cases."""
    causes: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for result, grade in _grades_with(run, {"error", "skipped", "stale", "unsure"}):
        is_abstention = grade.status == "unsure" and grade.layer == "judge"
        reason = "the judge could not tell" if is_abstention and not everything else grade.reason
        causes[grade.status, reason][_result_name(run, result)] = None
    rows: list[tuple[Cell, ...]] = []
    for (status, reason), cases in sorted(causes.items(), key=lambda item: (item[0][0], -len(item[1]))):
        said = "see below" if reason in run.record.manifest.stops else excerpt(reason, 400)
        rows.append((styled(status, STATUS_STYLES[status]), some_of(cases, 2), said))
    return Listing("Not decided", ("Status", "Cases", "Reason"), rows, _show_all(run))


def _cases(run: Run, failing: str) -> Iterator[Listing]:
    headers, rows = ("Case", "Grade", "Reason", "Where"), defaultdict[str, list[tuple[str, ...]]](list)
    for report in (report for report in case_reports(run) if report.findings):
        grades = "; ".join(finding.label for finding in report.findings)
        kind = report.outcome if report.outcome in ("failed", "excused") else "undecided"
        rows[kind].append((report.case, grades, report.findings[0].reason, str(report.place)))
    yield Listing(counted(len(rows["failed"]), failing), headers, rows["failed"])
    yield Listing(counted(len(rows["undecided"]), "undecided case"), headers, rows["undecided"])
    yield _unstable(run)
    yield Listing(f"{counted(len(rows['excused']), 'case')} expected to fail", headers, rows["excused"], folded=True)


def _grades_with(run: Run, statuses: set[str]) -> Iterator[tuple[Result, Grade]]:
    results = run.not_passed
    return ((result, grade) for result in results for grade in result.grades.values() if grade.status in statuses)


def _result_name(run: Run, result: Result) -> str:
    return f"{result.case} #{result.repeat}" if run.record.manifest.repeats > 1 else result.case


def _show_all(run: Run) -> str:
    return f"judge show {run.id[-6:]} --all"
