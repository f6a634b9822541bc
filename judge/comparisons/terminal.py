"""A comparison on one screen."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Table

from judge.comparisons import facts as words
from judge.comparisons.compare import CaseChange, Comparison
from judge.core.display import counted, excerpt
from judge.render import phrases
from judge.render.console import facts_table, figures_table, list_table, print_table, styled
from judge.render.terminal import print_headline, print_severe, row_limit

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
