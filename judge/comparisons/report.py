"""A comparison of two runs on one screen, and as Markdown."""

from collections.abc import Iterator
from decimal import Decimal

from rich.console import Console

from judge.comparisons.compare import CaseChange, CaseSide, Comparison, RateChange, is_picked_by
from judge.core.display import counted, excerpt, some_of, usd
from judge.core.estimate import Estimate
from judge.render import blocks, phrases
from judge.render.blocks import Block, Cautions, Cell, Facts, FigureTable, Footnote, Headline, Listing
from judge.render.ci_reports import HELD_OUT
from judge.render.console import STATUS_STYLES, styled
from judge.render.phrases import fraction
from judge.render.run_summary import severe_listing
from judge.runs.summary import Run

_CAUSES = {"judge": "the judge", "inputs": "a change of knowledge or date", "check": "the check's own code"}


def decision_change(comparison: Comparison) -> Iterator[str]:
    """A gate can turn on a single case, which no test of the rates would notice."""
    if comparison.b.decision == "fail" and comparison.a.decision != "fail":
        missed = [gate.name for gate in comparison.b.gates if gate.status == "fail"]
        yield f"The run turned from {comparison.a.decision} to fail{f', on {some_of(missed)}' if missed else ''}."


def caveats(comparison: Comparison, a: str = "A", b: str = "B") -> list[str]:
    runs = (comparison.a, comparison.b)
    lines = [caveat for run in runs for caveat in phrases.judge_caveats(run.record.manifest.judge)]
    if lost := comparison.lost:
        lines.append(
            f"Incomplete: {b} has no reply to {counted(len(lost), 'case')} that {a} answered ({some_of(lost)})."
        )
    if is_picked_by(*runs):
        lines.append("One run has only what the other failed. Some of that passes by chance, so no test applies.")
    sets = [run.record.manifest.golden_set.name for run in runs]
    if sets[0] != sets[1]:
        lines.append(f'These are runs of different sets, "{sets[0]}" and "{sets[1]}". Cases are paired by id.')
    return list(dict.fromkeys(lines))


def points(difference: float) -> str:
    size = abs(difference) * 100
    figure = f"{size:.0f}" if size >= 9.95 else f"{size:.2g}" if size >= 0.01 else "0"
    return figure if figure == "0" else f"{'-' if difference < 0 else '+'}{figure}"


def p_value(p: float) -> str:
    """Never rounded across the threshold of 0.05."""
    return "< 0.001" if p < 0.001 else f"{min(p, 0.049) if p < 0.05 else p:.2g}"


def print_comparison(comparison: Comparison, out: Console, everything: bool = False) -> None:
    blocks.print_blocks(_blocks(comparison, is_shared=False, length=2000 if everything else 200), out, everything)


def comparison_markdown(comparison: Comparison) -> str:
    return blocks.markdown(_blocks(comparison, is_shared=True))


def _headline(comparison: Comparison) -> str:
    overall = comparison.overall
    if overall is None:
        return "no case can be compared"
    counts = f"{overall.regressed:,} regressed, {overall.fixed:,} fixed"
    return f"{fraction(overall.a)} → {fraction(overall.b)} passed; {counts}"


def _explanation(comparison: Comparison) -> Iterator[str]:
    overall = comparison.overall
    if comparison.new_severe:
        yield "A new severe event makes it worse, whatever the rates say."
    yield from decision_change(comparison)
    if comparison.unmeasured:
        yield f"This says nothing of {counted(len(comparison.unmeasured), 'case')} that one run could not measure."
    if overall is None:
        return
    test = "a paired test over cases" if comparison.has_repeats else "McNemar's exact test"
    evidence = f"p {'' if overall.p_value < 0.001 else '= '}{p_value(overall.p_value)}, {test}"
    if not (overall.regressed or overall.fixed):
        more = len(comparison.newly_failing)
        but = f", but {more:,} that already failed gained a new failure" if more else ""
        yield f"None of the {counted(comparison.compared, 'case')} compared changed its result{but}."
    elif is_picked_by(comparison.a, comparison.b):
        return
    elif overall.verdict == "cannot_tell":
        yield f"Chance alone could well give this difference ({evidence})."
    else:
        yield f"The difference is more than chance explains ({evidence})."
    if comparison.cases_needed and comparison.cases_needed_for:
        size = points(comparison.cases_needed_for).lstrip("+")
        yield f"About {comparison.cases_needed:,} cases in all would tell a change of {size} points from noise."


def _side_status(side: CaseSide) -> str:
    return f"{side.passed} of {side.repeats} passed" if side.repeats > 1 else side.result.status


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


def _blocks(comparison: Comparison, is_shared: bool, length: int = 200) -> Iterator[Block]:
    a, b = comparison.a, comparison.b
    yield Headline(comparison.verdict, phrases.set_title(b), _headline(comparison), list(_explanation(comparison)))
    yield Cautions(caveats(comparison))
    yield severe_listing(b, comparison.new_severe, "new severe event", is_shared)
    yield _rates(comparison)
    changes = [f"{label}: {phrase}" for label, phrase in comparison.changes.lines()]
    yield Facts(
        {
            "Also changed": changes or ["nothing in the cases, knowledge, rubric or judge"],
            "Left out": list(_left_out(comparison)),
            "Latency": [_latency(comparison)],
            "Cost": [_cost(comparison)],
        }
    )
    by_grade = [(name, counted(len(ids), "case"), some_of(ids)) for name, ids in comparison.new_failures.items()]
    yield Listing("New failures by grade", ("Grade", "Newly fails in", "Cases"), by_grade)
    grown = [(f"{theme.before:,} → {theme.after:,}", theme.title) for theme in comparison.grown_themes]
    yield Listing("Themes that grew", ("Cases", "Theme"), grown)
    kinds = {
        "regressed case": comparison.regressed,
        "newly failing case": comparison.newly_failing,
        "fixed case": comparison.fixed,
    }
    for kind, cases in kinds.items():
        title = counted(len(cases), kind) + (" that had failed on something else" * (cases is comparison.newly_failing))
        if is_shared:
            rows = list(map(_shared_row, cases))
            yield Listing(title, ("Case", "What failed", "A", "B"), rows, folded=cases is comparison.fixed)
        else:
            lines = [line for case in cases for line in _screen_rows(case, length)]
            yield Listing(title, ("Case", "Run", "What happened"), lines, rows_per_item=3)
    flips = [
        (f.case, f"{f.grade}: {f.before} → {f.after}", f"put down to {_CAUSES[f.cause]}") for f in comparison.flips
    ]
    title = f"{counted(len(flips), 'flip')} on an identical reply, not counted as the agent's"
    yield Listing(title, ("Case", "Grade", "Cause"), flips, folded=True)
    yield Footnote(f"A is {_named(a)}, and B is {_named(b)}.")


def _rates(comparison: Comparison) -> FigureTable:
    layers = [(phrases.LAYER_NAMES[name], change) for name, change in comparison.layers.items()]
    changes = [("Overall", comparison.overall), *layers, *comparison.rules.items(), *comparison.dimensions.items()]
    rows = [(styled(name, "bold"), *_change_cells(change)) for name, change in changes if change]
    note = "Changes are in points. Below the first row, p is corrected for the number of rows (Holm)."
    return FigureTable(("", "A", "B", "Change", "95% interval", "p", ""), rows, note)


def _change_cells(change: RateChange) -> Iterator[Cell]:
    shift = change.difference
    yield from (fraction(change.a), fraction(change.b), styled(points(shift.value), "bold"))
    yield styled(f"{points(shift.low or 0)} to {points(shift.high or 0)}", "dim")
    yield p_value(change.adjusted_p_value)
    yield styled("" if change.verdict == "cannot_tell" else change.verdict, STATUS_STYLES[change.verdict])


def _screen_rows(change: CaseChange, length: int) -> Iterator[tuple[Cell, ...]]:
    yield styled(change.case, "bold"), "", excerpt(_reasons(change), length)
    for name, side in (("A", change.a), ("B", change.b)):
        status = styled(f"{name}: {_side_status(side)}", STATUS_STYLES[side.result.status])
        yield "", status, styled(excerpt(side.reply, length) or "(no text)", "dim")


def _shared_row(change: CaseChange) -> list[str]:
    sides = [f"{_side_status(s)}: {HELD_OUT if change.holdout else s.reply}" for s in (change.a, change.b)]
    failed = ", ".join(grade.name for grade in change.grades) if change.holdout else _reasons(change)
    return [change.case, failed, *sides]


def _reasons(change: CaseChange) -> str:
    return "; ".join(f"{grade.name}: {grade.reason}" for grade in change.grades)


def _named(run: Run) -> str:
    return f"run `{run.id}`" + (f" ({run.label})" if run.label else "")
