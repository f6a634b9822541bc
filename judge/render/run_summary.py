"""A run on one screen."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from judge.core.display import counted, excerpt, some_of
from judge.core.grade import Grade, Result
from judge.render import blocks as md
from judge.render import phrases
from judge.render import phrases as run_facts
from judge.render.ci_reports import CaseReport, case_reports, excuse_for, shareable
from judge.render.console import STATUS_STYLES, facts_table, figures_table, list_table, print_table, styled
from judge.runs.gates import SevereEvent
from judge.runs.metrics import Tally
from judge.runs.summary import Run

_MOST_ROWS_IN_A_TERMINAL = 8
_MOST_ROWS_IN_A_LOG = 50


def print_run(run: Run, out: Console, everything: bool = False, by: Sequence[str] = ()) -> None:
    limit = row_limit(out, everything)
    print_headline(out, run.decision, STATUS_STYLES[run.decision], phrases.set_title(run), phrases.case_counts(run))
    print_severe(out, run.severe)
    print_table(out, _rates(run))
    for tag in by:
        print_table(out, _breakdown(run, tag))
    print_table(out, _facts(run))
    _print_failures(run, out, limit)
    _print_unstable(run, out, limit)
    _print_undecided(run, out, limit)
    notes = [
        *filter(None, [phrases.fixed_known_failures(run), phrases.untested_rules(run)]),
        *phrases.unfinished_lines(run),
    ]
    out.print()
    for note in notes:
        out.print(styled(note, "yellow"))
    out.print(styled(f"Run {run.id}. To read a case: judge show {run.id[-6:]} CASE", "dim"))


def _rates(run: Run) -> Table:
    table = _rates_table("", "")
    for label, is_dimension, tally in run_facts.layer_rows(run):
        name = styled(f"  {label}") if is_dimension else styled(label, "bold")
        table.add_row(name, *_tally_cells(tally), styled(run_facts.left_over(tally), "yellow"))
    return table


def _breakdown(run: Run, tag: str) -> Table:
    """The weakest values first."""
    groups = run.tags.get(tag, {})
    table = _rates_table(tag, *(phrases.LAYER_NAMES[layer] for layer in run.layers), "")
    for value, group in sorted(groups.items(), key=lambda item: getattr(item[1].overall.rate, "value", -1)):
        layers = [styled(run_facts.fraction(group.layers.get(layer)), "dim") for layer in run.layers]
        note = styled(run_facts.left_over(group.overall), "yellow")
        table.add_row(styled(excerpt(value, 40)), *_tally_cells(group.overall), *layers, note)
    if untagged := run.cases.total - sum(group.cases for group in groups.values()):
        table.add_row(styled(f"({untagged:,} without it)", "dim"))
    return table


def _rates_table(first: str, *more: str) -> Table:
    return figures_table(first, "Passed", "Rate", "95% interval", *more)


def _tally_cells(tally: Tally) -> list[Text]:
    return list(map(styled, run_facts.rate_cells(tally), ("", "bold", "dim")))


def _facts(run: Run) -> Table:
    table = facts_table()
    lines = [
        Text.assemble(styled(gate.status, STATUS_STYLES[gate.status]), styled(f" {gate.name}: {gate.detail}"))
        for gate in run.gates
    ]
    lines += [styled(note, "dim") for note in run_facts.gate_notes(run)]
    for number, gate_line in enumerate(lines):
        table.add_row("" if number else "Gates", gate_line)
    for label, fact in run_facts.facts(run):
        table.add_row(styled(label), styled(fact))
    for caveat in phrases.judge_caveats(run.record.manifest.judge):
        table.add_row("", styled(caveat, "yellow"))
    return table


def _print_failures(run: Run, out: Console, limit: int | None) -> None:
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
        reason = styled(excerpt(grade.reason, room))
        table.add_row(styled(_label(run, result)), styled(name, "dim" if excuse else "red"), reason)
    excused = Counter(excuse for _, _, excuse in failures if excuse)
    title = counted(len(failures), "failed grade") + "".join(f", {n:,} of them {why}" for why, n in excused.items())
    print_table(out, table, styled(title, "bold"))
    _print_more(run, out, len(failures), limit)


def _print_unstable(run: Run, out: Console, limit: int | None) -> None:
    if not run.unstable:
        return
    table = list_table()
    for case in run.unstable[:limit]:
        table.add_row(styled(case.case), *map(styled, run_facts.unstable_cells(case)))
    print_table(out, table, styled(counted(len(run.unstable), "unstable case"), "bold"))
    _print_more(run, out, len(run.unstable), limit)


def _print_undecided(run: Run, out: Console, limit: int | None) -> None:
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
        table.add_row(styled(status, STATUS_STYLES[status]), styled(some_of(cases, 2)), styled(said))
    print_table(out, table, styled("Not decided", "bold"))
    _print_more(run, out, len(causes), limit)


def _print_more(run: Run, out: Console, rows: int, limit: int | None) -> None:
    if limit is not None and rows > limit:
        out.print(styled(f"  and {rows - limit:,} more: judge show {run.id[-6:]} --all", "dim"))


def _grades_with(run: Run, statuses: set[str]) -> Iterator[tuple[Result, Grade]]:
    results = run.not_passed
    return ((result, grade) for result in results for grade in result.grades.values() if grade.status in statuses)


def _label(run: Run, result: Result) -> str:
    return f"{result.case} #{result.repeat}" if run.record.manifest.repeats > 1 else result.case


def row_limit(out: Console, everything: bool) -> int | None:
    return None if everything else _MOST_ROWS_IN_A_TERMINAL if out.is_terminal else _MOST_ROWS_IN_A_LOG


def print_headline(out: Console, word: str, colour: str, title: str, summary: str) -> None:
    badge = styled(f" {word.upper()} ", f"bold reverse {colour}") if out.is_terminal else styled(word.upper())
    out.print(Text.assemble(badge, "  ", styled(title, "bold"), styled(f": {summary}")))


def print_severe(out: Console, events: Sequence[SevereEvent], noun: str = "severe event") -> None:
    if events:
        table = list_table()
        for event in events:
            table.add_row(styled(event.case, "bold"), styled(event.kind, "red"), styled(excerpt(event.reason, 300)))
        print_table(out, table, styled(counted(len(events), noun), "bold red"))


_MARKS = {"pass": "✅", "fail": "❌", "incomplete": "⚠️"}


def run_markdown(run: Run) -> str:
    manifest = run.record.manifest
    return md.document(
        f"## {_MARKS[run.decision]} {run.decision.upper()}: {md.text(phrases.set_title(run))}",
        f"{phrases.case_counts(run)}.",
        md.warnings([*phrases.judge_caveats(manifest.judge), *phrases.unfinished_lines(run)]),
        severe_listing(run, run.severe, "severe event"),
        _gates(run),
        _rates_markdown(run),
        md.bullets(run_facts.facts(run)),
        *_cases(run),
        _tags(run),
        f"Run `{run.id}`. To read a case: `judge show {run.id[-6:]} CASE`",
    )


def severe_listing(run: Run, events: Sequence[SevereEvent], noun: str) -> str:
    rows = [(event.case, event.kind, shareable(run, event.case, event.reason)) for event in events]
    return md.listing(counted(len(rows), noun), ("Case", "Kind", "What happened"), rows)


def _gates(run: Run) -> str:
    rows = [(md.text(gate.name), f"{_MARKS[gate.status]} {gate.status}", md.text(gate.detail)) for gate in run.gates]
    notes = " ".join(md.text(note) for note in run_facts.gate_notes(run))
    return md.table(("Gate", "Status", "Result"), rows) + (f"\n\nNote: {notes}" if notes else "")


def _rates_markdown(run: Run) -> str:
    rows = [
        (
            f"&emsp;{md.text(name)}" if is_dimension else f"**{name}**",
            *run_facts.rate_cells(tally),
            run_facts.left_over(tally),
        )
        for name, is_dimension, tally in run_facts.layer_rows(run)
    ]
    headers = ("Layer", "Passed", "Rate", "95% interval", "Undecided")
    width = len(headers) if any(row[-1] for row in rows) else -1
    return md.table(headers[:width], (row[:width] for row in rows), numeric=(1, 2, 3))


def _cases(run: Run) -> Iterator[str]:
    reports = [report for report in case_reports(run) if report.findings]
    headers = ("Case", "Grade", "Reason", "Where")
    failed = "newly failing case" if run.baseline else "failing case"
    for noun, outcomes in ((failed, {"failed"}), ("undecided case", {"error", "unmeasured", "unsure"})):
        rows = [_row(report) for report in reports if report.outcome in outcomes]
        yield md.listing(counted(len(rows), noun), headers, rows)
    unstable = [(case.case, *run_facts.unstable_cells(case)) for case in run.unstable]
    yield md.listing(counted(len(unstable), "unstable case"), ("Case", "Repeats", "Grades"), unstable, folded=True)
    rows = [_row(report) for report in reports if report.outcome == "excused"]
    yield md.listing(f"{counted(len(rows), 'case')} expected to fail", headers, rows, folded=True)


def _row(report: CaseReport) -> tuple[str, str, str, str]:
    grades = "; ".join(finding.label for finding in report.findings)
    return report.case, grades, report.findings[0].reason, str(report.place)


def _tags(run: Run) -> str:
    public = {tag for case in run.record.inputs.cases.values() if not case.holdout for tag in case.tags.items()}
    groups = [(f"{name}={value}", run.tags[name][value].overall) for name, value in sorted(public)]
    # By the upper bound, so that one failure in a group of one does not head the list.
    weak = sorted((g for g in groups if g[1].failed), key=lambda group: getattr(group[1].rate, "high", 1))
    rows = [(tag, *run_facts.rate_cells(tally)) for tag, tally in weak]
    return md.listing("Tags with failures", ("Tag", "Passed", "Rate", "95% interval"), rows, folded=True)
