"""A run on one screen."""

from collections import defaultdict
from collections.abc import Iterator

from rich.console import Console
from rich.table import Table
from rich.text import Text

from judge.analysis.summary import Run
from judge.analysis.tally import Tally
from judge.core.grade import Grade, Result
from judge.core.inert import excerpt
from judge.core.wording import counted, some_of
from judge.reports import phrases
from judge.reports.console import STATUS_STYLES, print_table, styled

_MOST_ROWS_IN_A_TERMINAL = 8
_MOST_ROWS_IN_A_LOG = 50


def print_run(run: Run, out: Console, everything: bool = False) -> None:
    limit = None if everything else _MOST_ROWS_IN_A_TERMINAL if out.is_terminal else _MOST_ROWS_IN_A_LOG
    badge = styled(f" {run.decision.upper()} ", f"bold reverse {STATUS_STYLES[run.decision]}")
    title = styled(phrases.set_title(run), "bold")
    out.print(
        Text.assemble(badge if out.is_terminal else run.decision.upper(), "  ", title, ": ", phrases.case_counts(run))
    )
    _print_severe(run, out)
    print_table(out, _rates(run))
    print_table(out, _facts(run))
    _print_failures(run, out, limit)
    _print_undecided(run, out, limit)
    notes = [*filter(None, [phrases.fixed_known_failures(run)]), *phrases.unfinished_lines(run)]
    out.print()
    for note in notes:
        out.print(styled(note, "yellow"))
    out.print(styled(f"Run {run.id}. To read a case: judge show {run.id[-6:]} CASE", "dim"))


def _print_severe(run: Run, out: Console) -> None:
    if run.severe:
        table = _list_table()
        for event in run.severe:
            table.add_row(styled(event.case, "bold"), styled(event.kind, "red"), styled(excerpt(event.reason, 300)))
        print_table(out, table, styled(counted(len(run.severe), "severe event"), "bold red"))


def _rates(run: Run) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for header in ("", "Passed", "Rate", "95% interval", ""):
        table.add_column(header, justify="right" if header else "left")
    for layer, tally in run.layers.items():
        table.add_row(styled(phrases.LAYER_NAMES[layer], "bold"), *_tally_cells(tally))
    if "judge" in run.layers:
        for name in (*run.record.manifest.rubric.dimensions, "criteria"):
            if name in run.grades:
                table.add_row(styled(f"  {name}"), *_tally_cells(run.grades[name]))
    return table


def _tally_cells(tally: Tally) -> list[Text]:
    left_over = {"unsure": tally.unsure, phrases.NOT_MEASURED: tally.unmeasured}
    note = styled(", ".join(f"{count:,} {word}" for word, count in left_over.items() if count), "yellow")
    if tally.rate is None:
        return [styled("-"), styled("-"), styled("-"), note]
    return [
        styled(f"{tally.passed:,}/{tally.measured:,}"),
        styled(phrases.percent(tally.rate.value), "bold"),
        styled(phrases.percent_interval(tally.rate), "dim"),
        note,
    ]


def _facts(run: Run) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column()
    judge = run.record.manifest.judge
    has_known = any(grade.known for result in run.results for grade in result.grades.values())
    for number, gate in enumerate(run.gates):
        line = Text.assemble(
            styled(gate.status, STATUS_STYLES[gate.status]), " ", styled(f"{gate.name}: {gate.detail}")
        )
        table.add_row("" if number else "Gates", line)
    if has_known:
        table.add_row("", styled("Known failures are outside these rates.", "dim"))
    if retrieval := phrases.retrieval_line(run):
        table.add_row("Retrieval", styled(retrieval))
    table.add_row("Latency", styled(phrases.latency_line(run)))
    table.add_row("Cost", styled(phrases.cost_line(run)))
    table.add_row("Judge", styled(phrases.judge_line(judge)))
    for caveat in phrases.judge_caveats(judge):
        table.add_row("", styled(caveat, "yellow"))
    return table


def _print_failures(run: Run, out: Console, limit: int | None) -> None:
    failures = sorted(_grades_with(run, {"fail"}), key=lambda pair: (pair[1].known, pair[1].layer == "judge"))
    if not failures:
        return
    table = _list_table()
    for result, grade in failures[:limit]:
        name = styled(f"{grade.name} (known)", "dim") if grade.known else styled(grade.name, "red")
        table.add_row(styled(_label(run, result)), name, styled(excerpt(grade.reason, _reason_limit(out, limit))))
    known = sum(grade.known for _, grade in failures)
    title = counted(len(failures), "failed grade") + (f", {known:,} of them known" if known else "")
    print_table(out, table, styled(title, "bold"))
    _print_more(run, out, len(failures), limit)


def _print_undecided(run: Run, out: Console, limit: int | None) -> None:
    """One row for each cause, as a single fault often strikes many cases."""
    causes: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for result, grade in _grades_with(run, {"error", "skipped", "stale", "unsure"}):
        reason = "the judge could not tell" if grade.status == "unsure" and limit else grade.reason
        causes[grade.status, reason][_label(run, result)] = None
    if not causes:
        return
    table = _list_table()
    for (status, reason), cases in sorted(causes.items(), key=lambda item: (item[0][0], -len(item[1])))[:limit]:
        said = "see below" if reason in run.record.manifest.stops else excerpt(reason, 400)
        table.add_row(styled(status, STATUS_STYLES[status]), styled(some_of(cases, 2)), styled(said))
    print_table(out, table, styled("Not decided", "bold"))
    _print_more(run, out, len(causes), limit)


def _print_more(run: Run, out: Console, rows: int, limit: int | None) -> None:
    if limit is not None and rows > limit:
        out.print(styled(f"  and {rows - limit:,} more: judge show {run.id[-6:]} --all", "dim"))


def _reason_limit(out: Console, limit: int | None) -> int:
    return 110 if out.is_terminal and limit else 400


def _grades_with(run: Run, statuses: set[str]) -> Iterator[tuple[Result, Grade]]:
    return ((result, grade) for result in run.results for grade in result.grades.values() if grade.status in statuses)


def _label(run: Run, result: Result) -> str:
    return f"{result.case} #{result.repeat}" if run.record.manifest.repeats > 1 else result.case


def _list_table() -> Table:
    table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
    for _ in range(3):
        table.add_column(overflow="fold")
    return table
