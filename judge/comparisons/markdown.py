"""A comparison as Markdown, for a pull request or a job's summary."""

from collections.abc import Sequence

from judge.comparisons import facts as words
from judge.comparisons.compare import CaseChange, Comparison
from judge.core.display import counted
from judge.render import markdown_text as md
from judge.render import phrases
from judge.render.findings import HELD_OUT
from judge.render.markdown import severe_listing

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
