"""A run on one screen."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from judge.analysis.gates import SevereEvent
from judge.analysis.summary import Run
from judge.analysis.tally import Tally
from judge.core.grade import Grade, Result
from judge.core.inert import excerpt
from judge.core.wording import counted, some_of
from judge.reports import phrases, run_facts
from judge.reports.findings import excuse_for
from judge.reports.screen import STATUS_STYLES, Grid, Line, Screen, facts_table, figures_table, line, list_table

_MOST_ROWS_IN_A_TERMINAL = 8
_MOST_ROWS_IN_A_LOG = 50


def print_run(run: Run, out: Screen, everything: bool = False, by: Sequence[str] = ()) -> None:
    limit = row_limit(out, everything)
    print_headline(out, run.decision, STATUS_STYLES[run.decision], phrases.set_title(run), phrases.case_counts(run))
    print_severe(out, run.severe)
    out.print_table(_rates(run))
    for tag in by:
        out.print_table(_breakdown(run, tag))
    out.print_table(_facts(run))
    _print_failures(run, out, limit)
    _print_unstable(run, out, limit)
    _print_undecided(run, out, limit)
    notes = [
        *filter(None, [phrases.fixed_known_failures(run), phrases.untested_rules(run)]),
        *phrases.unfinished_lines(run),
    ]
    out.print()
    for note in notes:
        out.print(line(note, "yellow"))
    out.print(line(f"Run {run.id}. To read a case: judge show {run.id[-6:]} CASE", "dim"))


def _rates(run: Run) -> Grid:
    table = _rates_table("", "")
    for label, is_dimension, tally in run_facts.layer_rows(run):
        name = line(f"  {label}") if is_dimension else line(label, "bold")
        table.add_row(name, *_tally_cells(tally), line(run_facts.left_over(tally), "yellow"))
    return table


def _breakdown(run: Run, tag: str) -> Grid:
    """The weakest values first."""
    groups = run.tags.get(tag, {})
    table = _rates_table(tag, *(phrases.LAYER_NAMES[layer] for layer in run.layers), "")
    for value, group in sorted(groups.items(), key=lambda item: getattr(item[1].overall.rate, "value", -1)):
        layers = [line(run_facts.fraction(group.layers.get(layer)), "dim") for layer in run.layers]
        note = line(run_facts.left_over(group.overall), "yellow")
        table.add_row(line(excerpt(value, 40)), *_tally_cells(group.overall), *layers, note)
    if untagged := run.cases.total - sum(group.cases for group in groups.values()):
        table.add_row(line(f"({untagged:,} without it)", "dim"))
    return table


def _rates_table(first: str, *more: str) -> Grid:
    return figures_table(first, "Passed", "Rate", "95% interval", *more)


def _tally_cells(tally: Tally) -> list[Line]:
    return list(map(line, run_facts.rate_cells(tally), ("", "bold", "dim")))


def _facts(run: Run) -> Grid:
    table = facts_table()
    lines = [line(gate.status, STATUS_STYLES[gate.status]) + line(f" {gate.name}: {gate.detail}") for gate in run.gates]
    lines += [line(note, "dim") for note in run_facts.gate_notes(run)]
    for number, gate_line in enumerate(lines):
        table.add_row("" if number else "Gates", gate_line)
    for label, fact in run_facts.facts(run):
        table.add_row(label, line(fact))
    for caveat in phrases.judge_caveats(run.record.manifest.judge):
        table.add_row("", line(caveat, "yellow"))
    return table


def _print_failures(run: Run, out: Screen, limit: int | None) -> None:
    failures = [(result, grade, excuse_for(run, result.case, grade)) for result, grade in _grades_with(run, {"fail"})]
    if not failures:
        return
    failures.sort(key=lambda failure: (failure[2] is not None, failure[1].layer == "judge"))
    table = list_table()
    shown = failures[:limit]
    names = [f"{grade.name} ({excuse})" if excuse else grade.name for _, grade, excuse in shown]
    taken = max(map(len, names)) + max(len(_label(run, result)) for result, _, _ in shown) + 7
    # On a screen each failure gets one line, so that the decision stays in sight.
    room = max(30, out.width - taken) if out.is_terminal and limit else 400
    for (result, grade, excuse), name in zip(shown, names, strict=True):
        reason = line(excerpt(grade.reason, room))
        table.add_row(line(_label(run, result)), line(name, "dim" if excuse else "red"), reason)
    excused = Counter(excuse for _, _, excuse in failures if excuse)
    title = counted(len(failures), "failed grade") + "".join(f", {n:,} of them {why}" for why, n in excused.items())
    out.print_table(table, line(title, "bold"))
    _print_more(run, out, len(failures), limit)


def _print_unstable(run: Run, out: Screen, limit: int | None) -> None:
    if not run.unstable:
        return
    table = list_table()
    for case in run.unstable[:limit]:
        table.add_row(line(case.case), *map(line, run_facts.unstable_cells(case)))
    out.print_table(table, line(counted(len(run.unstable), "unstable case"), "bold"))
    _print_more(run, out, len(run.unstable), limit)


def _print_undecided(run: Run, out: Screen, limit: int | None) -> None:
    """One row for each cause, as a single fault often strikes many cases."""
    causes: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for result, grade in _grades_with(run, {"error", "skipped", "stale", "unsure"}):
        is_abstention = grade.status == "unsure" and grade.layer == "judge"
        reason = "the judge could not tell" if is_abstention and limit else grade.reason
        causes[grade.status, reason][_label(run, result)] = None
    if not causes:
        return
    table = list_table()
    for (status, reason), cases in sorted(causes.items(), key=lambda item: (item[0][0], -len(item[1])))[:limit]:
        said = "see below" if reason in run.record.manifest.stops else excerpt(reason, 400)
        table.add_row(line(status, STATUS_STYLES[status]), line(some_of(cases, 2)), line(said))
    out.print_table(table, line("Not decided", "bold"))
    _print_more(run, out, len(causes), limit)


def _print_more(run: Run, out: Screen, rows: int, limit: int | None) -> None:
    if limit is not None and rows > limit:
        out.print(line(f"  and {rows - limit:,} more: judge show {run.id[-6:]} --all", "dim"))


def _grades_with(run: Run, statuses: set[str]) -> Iterator[tuple[Result, Grade]]:
    results = run.not_passed
    return ((result, grade) for result in results for grade in result.grades.values() if grade.status in statuses)


def _label(run: Run, result: Result) -> str:
    return f"{result.case} #{result.repeat}" if run.record.manifest.repeats > 1 else result.case


def row_limit(out: Screen, everything: bool) -> int | None:
    return None if everything else _MOST_ROWS_IN_A_TERMINAL if out.is_terminal else _MOST_ROWS_IN_A_LOG


def print_headline(out: Screen, word: str, colour: str, title: str, summary: str) -> None:
    badge = line(f" {word.upper()} ", f"bold reverse {colour}") if out.is_terminal else line(word.upper())
    out.print(badge + line("  ") + line(title, "bold") + line(f": {summary}"))


def print_severe(out: Screen, events: Sequence[SevereEvent], noun: str = "severe event") -> None:
    if events:
        table = list_table()
        for event in events:
            table.add_row(line(event.case, "bold"), line(event.kind, "red"), line(excerpt(event.reason, 300)))
        out.print_table(table, line(counted(len(events), noun), "bold red"))
