"""A comparison in words, which the terminal and Markdown lay out in their own ways."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from rich.console import Console
from rich.table import Table

from judge.comparisons import report as words
from judge.comparisons.compare import CaseChange, CaseSide, Comparison, RateChange
from judge.comparisons.pairing import Flip
from judge.core.display import counted, excerpt, some_of, usd
from judge.core.estimate import Estimate
from judge.render import blocks as md
from judge.render import phrases
from judge.render.ci_reports import HELD_OUT
from judge.render.console import facts_table, figures_table, list_table, print_table, styled
from judge.render.phrases import fraction
from judge.render.run_summary import print_headline, print_severe, row_limit, severe_listing

VERDICTS = {"better": "Better", "worse": "Worse", "cannot_tell": "Cannot tell"}
RATE_HEADERS = ("", "A", "B", "Change", "95% interval", "p", "")
RATE_NOTE = "Changes are in points. Below the first row, p is corrected for the number of rows (Holm)."

_CAUSES = {"judge": "the judge", "inputs": "a change of knowledge or date", "check": "the check's own code"}


def headline(comparison: Comparison) -> str:
    overall = comparison.overall
    if overall is None:
        return "no case can be compared"
    counts = f"{overall.regressed:,} regressed, {overall.fixed:,} fixed"
    return f"{fraction(overall.a)} → {fraction(overall.b)} passed; {counts}"


def explanation(comparison: Comparison) -> Iterator[str]:
    overall = comparison.overall
    if comparison.new_severe:
        yield "A new severe event makes it worse, whatever the rates say."
    if comparison.unmeasured:
        yield f"This says nothing of {counted(len(comparison.unmeasured), 'case')} that one run could not measure."
    if overall is None:
        return
    test = "a paired test over cases" if comparison.has_repeats else "McNemar's exact test"
    evidence = f"p {'' if overall.p_value < 0.001 else '= '}{p_value(overall.p_value)}, {test}"
    if not (overall.regressed or overall.fixed):
        yield f"None of the {counted(comparison.compared, 'case')} compared changed its result."
    elif overall.verdict == "cannot_tell":
        yield f"Chance alone could well give this difference ({evidence})."
    else:
        yield f"The difference is more than chance explains ({evidence})."
    if comparison.cases_needed and comparison.cases_needed_for:
        size = points(comparison.cases_needed_for).lstrip("+")
        yield f"About {comparison.cases_needed:,} cases in all would tell a change of {size} points from noise."


def caveats(comparison: Comparison) -> list[str]:
    runs = (comparison.a, comparison.b)
    lines = [caveat for run in runs for caveat in phrases.judge_caveats(run.record.manifest.judge)]
    if lost := comparison.lost:
        lines.append(f"Incomplete: B has no reply to {counted(len(lost), 'case')} that A answered ({some_of(lost)}).")
    sets = [run.record.manifest.golden_set.name for run in runs]
    if sets[0] != sets[1]:
        lines.append(f'These are runs of different sets, "{sets[0]}" and "{sets[1]}". Cases are paired by id.')
    return list(dict.fromkeys(lines))


def rate_rows(comparison: Comparison) -> Iterator[tuple[tuple[str, ...], RateChange]]:
    """The cells under `RATE_HEADERS`, and the change that they show."""
    layers = [(phrases.LAYER_NAMES[name], change) for name, change in comparison.layers.items()]
    grades = comparison.rules | comparison.dimensions
    for name, change in [("Overall", comparison.overall), *layers, *grades.items()]:
        if change:
            shift, verdict = change.difference, "" if change.verdict == "cannot_tell" else change.verdict
            figures = (points(shift.value), f"{points(shift.low or 0)} to {points(shift.high or 0)}")
            yield (
                (name, fraction(change.a), fraction(change.b), *figures, p_value(change.adjusted_p_value), verdict),
                change,
            )


def facts(comparison: Comparison) -> Iterator[tuple[str, str]]:
    """A label, which is empty where the row before goes on, and its line."""
    sections = {
        "Also changed": [f"{label}: {phrase}" for label, phrase in comparison.changes.lines()]
        or ["nothing in the cases, knowledge, rubric or judge"],
        "Left out": list(_left_out(comparison)),
        "Latency": [_latency(comparison)],
        "Cost": [_cost(comparison)],
    }
    for label, lines in sections.items():
        yield from (("" if number else label, line) for number, line in enumerate(lines))


def flip_cells(flip: Flip) -> tuple[str, str, str]:
    return flip.case, f"{flip.grade}: {flip.before} → {flip.after}", f"put down to {_CAUSES[flip.cause]}"


def flips_title(comparison: Comparison) -> str:
    return f"{counted(len(comparison.flips), 'flip')} on an identical reply, not counted as the agent's"


def reasons(change: CaseChange) -> str:
    return "; ".join(f"{grade.name}: {grade.reason}" for grade in change.grades)


def side_status(side: CaseSide) -> str:
    return f"{side.passed} of {side.repeats} passed" if side.repeats > 1 else side.result.status


def points(difference: float) -> str:
    size = abs(difference) * 100
    figure = f"{size:.0f}" if size >= 9.95 else f"{size:.2g}" if size >= 0.01 else "0"
    return figure if figure == "0" else f"{'-' if difference < 0 else '+'}{figure}"


def p_value(p: float) -> str:
    """Never rounded across the threshold of 0.05."""
    return "< 0.001" if p < 0.001 else f"{min(p, 0.049) if p < 0.05 else p:.2g}"


def _left_out(comparison: Comparison) -> Iterator[str]:
    if edited := comparison.changes.cases.edited:
        regrade = f"judge regrade {comparison.a.id[-6:]}"
        yield f"{counted(len(edited), 'edited case')}. If only expectations changed, `{regrade}` brings A up to date"
    if unmeasured := comparison.unmeasured:
        yield f"{counted(len(unmeasured), 'case')} stale or with no reply in one of the runs: {some_of(unmeasured)}"
    if undecided := comparison.undecided:
        names = some_of(dict.fromkeys(name for names in undecided.values() for name in names))
        yield f"{names} in {counted(len(undecided), 'case')}, as one of the runs has no pass or fail there"
    for why in dict.fromkeys(comparison.grades_left_out.values()):
        yield f"{some_of(name for name, reason in comparison.grades_left_out.items() if reason == why)}: {why}"


def _latency(comparison: Comparison) -> str:
    latency = comparison.latency
    if latency is None:
        return phrases.NOT_MEASURED
    shift = latency.difference
    bounds = "" if shift.low is None or shift.high is None else f" ({_signed(shift.low)} to {_signed(shift.high)})"
    return f"p50 {_both(latency.p50)}, p95 {_both(latency.p95)}; the median case {_signed(shift.value)}{bounds}"


def _both(pair: tuple[Estimate, Estimate]) -> str:
    return " → ".join(phrases.duration(estimate.value) for estimate in pair)


def _signed(milliseconds: float) -> str:
    return f"{'-' if milliseconds < 0 else '+'}{phrases.duration(abs(milliseconds))}"


def _cost(comparison: Comparison) -> str:
    a, b = comparison.cost
    agent = phrases.NOT_MEASURED
    if a.agent_usd is not None or b.agent_usd is not None:
        each = _amounts(a.agent_usd_per_result, b.agent_usd_per_result)
        agent = f"{_amounts(a.agent_usd, b.agent_usd)} ({each} a result)"
    return f"agent {agent}; judge {_amounts(a.judge_usd, b.judge_usd)}"


def _amounts(*amounts: Decimal | None) -> str:
    return " → ".join(phrases.NOT_MEASURED if amount is None else usd(amount) for amount in amounts)


_COLOURS = {"better": "green", "worse": "red", "cannot_tell": "yellow"}


def print_comparison(comparison: Comparison, out: Console, everything: bool = False) -> None:
    verdict, limit = comparison.verdict, row_limit(out, everything)
    title = phrases.set_title(comparison.b)
    print_headline(out, words.VERDICTS[verdict], _COLOURS[verdict], title, words.headline(comparison))
    for sentence in words.explanation(comparison):
        out.print(styled(sentence))
    print_severe(out, comparison.new_severe, "new severe event")
    if comparison.overall:
        print_table(out, _rates(comparison))
        out.print(styled(words.RATE_NOTE, "dim"))
    print_table(out, _facts(comparison))
    _print_cases(out, "regressed case", comparison.regressed, limit)
    _print_cases(out, "fixed case", comparison.fixed, limit)
    _print_flips(out, comparison, limit)
    out.print(styled(f"\nA is run {comparison.a.id}, and B is run {comparison.b.id}.", "dim"))


def _rates(comparison: Comparison) -> Table:
    table = figures_table(*words.RATE_HEADERS)
    for cells, change in words.rate_rows(comparison):
        table.add_row(*map(styled, cells, ("bold", "", "", "bold", "dim", "", _COLOURS[change.verdict])))
    return table


def _facts(comparison: Comparison) -> Table:
    table = facts_table()
    for label, fact in words.facts(comparison):
        table.add_row(styled(label), styled(fact))
    for caveat in words.caveats(comparison):
        table.add_row("", styled(caveat, "yellow"))
    return table


def _print_cases(out: Console, noun: str, changes: Sequence[CaseChange], limit: int | None) -> None:
    if not changes:
        return
    table, length = list_table(), 200 if limit else 2000
    for change in changes[:limit]:
        table.add_row(styled(change.case, "bold"), "", styled(excerpt(words.reasons(change), length)))
        for name, side in (("A", change.a), ("B", change.b)):
            status = styled(f"{name}: {words.side_status(side)}", "green" if side.result.status == "pass" else "red")
            table.add_row("", status, styled(excerpt(side.reply, length) or "(no text)", "dim"))
    print_table(out, table, styled(counted(len(changes), noun), "bold"))
    _print_more(out, len(changes), limit)


def _print_flips(out: Console, comparison: Comparison, limit: int | None) -> None:
    if not comparison.flips:
        return
    table = list_table()
    for flip in comparison.flips[:limit]:
        table.add_row(*map(styled, words.flip_cells(flip)))
    print_table(out, table, styled(words.flips_title(comparison), "bold"))
    _print_more(out, len(comparison.flips), limit)


def _print_more(out: Console, rows: int, limit: int | None) -> None:
    if limit is not None and rows > limit:
        out.print(styled(f"  and {rows - limit:,} more: add --all", "dim"))


_MARKS = {"better": "✅", "worse": "❌", "cannot_tell": "➖"}


def comparison_markdown(comparison: Comparison) -> str:
    verdict, flips = comparison.verdict, list(map(words.flip_cells, comparison.flips))
    return md.document(
        f"## {_MARKS[verdict]} {words.VERDICTS[verdict].upper()}: {md.text(phrases.set_title(comparison.b))}",
        md.text(" ".join([f"{words.headline(comparison).capitalize()}.", *words.explanation(comparison)]), 1000),
        md.warnings(words.caveats(comparison)),
        severe_listing(comparison.b, comparison.new_severe, "new severe event"),
        _rates_markdown(comparison),
        md.bullets(words.facts(comparison)),
        _cases("regressed case", comparison.regressed, folded=False),
        _cases("fixed case", comparison.fixed, folded=True),
        md.listing(words.flips_title(comparison), ("Case", "Grade", "Cause"), flips, folded=True),
        f"A is run `{comparison.a.id}`, and B is run `{comparison.b.id}`.",
    )


def _rates_markdown(comparison: Comparison) -> str:
    rows = [list(map(md.text, cells)) for cells, _ in words.rate_rows(comparison)]
    return f"{md.table(words.RATE_HEADERS, rows, numeric=range(1, 6))}\n\n{words.RATE_NOTE}" if rows else ""


def _cases(noun: str, changes: Sequence[CaseChange], folded: bool) -> str:
    return md.listing(counted(len(changes), noun), ("Case", "What failed", "A", "B"), list(map(_row, changes)), folded)


def _row(change: CaseChange) -> list[str]:
    sides = [f"{words.side_status(s)}: {HELD_OUT if change.holdout else s.reply}" for s in (change.a, change.b)]
    failed = ", ".join(grade.name for grade in change.grades) if change.holdout else words.reasons(change)
    return [change.case, failed, *sides]
