"""A set's history as a plot in the terminal, and as a page."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from judge.comparisons.history import MOST_RUNS, PastRun, RunSeries, SetHistory, SetUpChange
from judge.comparisons.pairing import difference
from judge.core.display import counted, some_of
from judge.render import phrases
from judge.render.console import STATUS_STYLES, styled
from judge.render.html.charts import Point, Trend
from judge.render.html.kit import Page, when
from judge.render.phrases import without_folders

_MOST_SERIES = 4
_WIDTH = 21
_LEFT = " " * len("2026-01-31 12:00  1a2b3c  ")
_PAGE = Page("history.html", styles=("report.css",), package="judge.comparisons")


def caveats(history: SetHistory) -> list[str]:
    """Those that hold today. What held of an earlier run is in its notes."""
    judges = (series.entries[-1].manifest.judge for series in history.series)
    return list(dict.fromkeys(caveat for judge in judges for caveat in phrases.judge_caveats(judge)))


def print_history(history: SetHistory, out: Console, everything: bool = False) -> None:
    out.print(Text.assemble(styled(history.name, "bold"), f": {counted(history.runs, 'run')}"))
    shown = 0
    for series in history.series[: None if everything else _MOST_SERIES]:
        entries = series.entries[0 if everything else -MOST_RUNS :]
        shown += len(entries)
        out.print()
        for line in _series_lines(series, entries):
            out.print(line, soft_wrap=True)
    out.print()
    if shown < history.runs:
        out.print(styled(f"{counted(history.runs - shown, 'run')} not shown. Add --all to see them.", "dim"))
    out.print(styled("● pass rate  ━ 95% interval  ○ only partly measured", "dim"))
    for caveat in caveats(history):
        out.print(styled(caveat, "yellow"))


def history_page(history: SetHistory) -> str:
    """One self-contained HTML file."""
    return _PAGE.render(
        history=history,
        series=[_section(series) for series in history.series],
        cautions=[without_folders(line) for line in (*caveats(history), *history.warnings)],
        title=_title,
        latest_judge=_latest_judge,
        rate_in_words=_rate_in_words,
        notes=_notes,
        changes=_changes,
    )


def _title(series: RunSeries) -> str:
    chosen = f"filtered to {some_of([*series.cases, *series.tags], 3)}" if series.is_filtered else "whole set"
    chosen += f", variant {series.variant}" if series.variant else ""
    return f"{'Judged' if series.is_judged else 'Checks only'}, {chosen}{', with holdout' if series.holdout else ''}"


def _latest_judge(series: RunSeries) -> str:
    return phrases.judge_line(series.entries[-1].manifest.judge)


def _rate_in_words(entry: PastRun) -> str:
    rate = entry.figures.rate
    if rate is None:
        return phrases.NOT_MEASURED
    partly = ", of the part that was measured" if entry.is_partial else ""
    return f"{phrases.percent(rate.value)} passed (likely {phrases.percent_interval(rate)}){partly}"


def _notes(entry: PastRun) -> str:
    figures, manifest = entry.figures, entry.manifest
    changed = (f"{name} {difference(name, *pair)}" for name, pair in entry.agent_changes.items() if name != "commit")
    said = [
        manifest.label != manifest.agent.variant and manifest.label,
        not entry.agent_changes.keys() & {"llm", "model", "reported_models"} and manifest.agent.models,
        phrases.short_commit(manifest.agent.commit),
        without_folders(some_of(changed, 3)),
        manifest.selection.only_failed and f"only what failed in {manifest.selection.only_failed[-6:]}",
        entry.is_partial and f"partial: {figures.unmeasured:,} not measured",
        figures.severe and counted(figures.severe, "severe event"),
        manifest.judge and manifest.judge.family_rule_overridden and "family rule overridden",
        manifest.judge and manifest.judge.stopped and "judge stopped by calibration",
        manifest.regrade_of and f"regrade of {manifest.regrade_of[-6:]}",
        manifest.replies and "recorded replies",
    ]
    return ", ".join(note for note in said if isinstance(note, str) and note)


def _changes(entry: PastRun) -> str:
    return " ".join(map(_change, entry.changes))


def _series_lines(series: RunSeries, entries: list[PastRun]) -> Iterator[Text]:
    yield Text.assemble(styled(_title(series), "bold"), styled(f". Judge: {_latest_judge(series)}" * series.is_judged))
    yield styled(f"{'Started (UTC)':<18}{'Run':<8}0%{'50%':^{_WIDTH - 4}}100%", "dim")
    for entry in entries:
        if entry.changes:
            yield styled(f"{_LEFT}── {_changes(entry)}", "cyan")
        yield _row(entry)


def _row(entry: PastRun) -> Text:
    figures, rate = entry.figures, entry.figures.rate
    numbers = f"{phrases.percent(rate.value):>5} {phrases.percent_interval(rate):<9}" if rate else ""
    counts = f"{figures.passed:,}/{figures.measured:,}" if rate else ""
    row = Text.assemble(
        f"{entry.manifest.created:%Y-%m-%d %H:%M}  ",
        styled(f"{entry.manifest.id[-6:]}  ", "dim"),
        _plot(entry),
        f" {numbers:<15} {counts:>7}  ",
        styled(figures.decision, STATUS_STYLES[figures.decision]),
        styled(f"  {_notes(entry)}", "dim"),
    )
    row.rstrip()
    return row


def _plot(entry: PastRun) -> Text:
    rate = entry.figures.rate
    if rate is None:
        return styled(f"{phrases.NOT_MEASURED:^{_WIDTH}}", "yellow")
    ends = (rate.value if end is None else end for end in (rate.low, rate.value, rate.high))
    low, at, high = (round(end * (_WIDTH - 1)) for end in ends)
    band = "━" * (at - low) + ("○" if entry.is_partial else "●") + "━" * (high - at)
    style = STATUS_STYLES[entry.figures.decision]
    return Text.assemble(("·" * low, "dim"), (band, style), ("·" * (_WIDTH - 1 - high), "dim"))


def _change(change: SetUpChange) -> str:
    if change.before != change.after:
        return f"The {change.what} changed: {change.before} → {change.after}."
    return "The judge's settings changed." if change.what == "judge" else f"The {change.what} was edited."


def _section(series: RunSeries) -> tuple[RunSeries, Trend, list[tuple[PastRun, Point]]]:
    """With its chart, and the rows of its table, newest first."""
    points, breaks = [], 0
    for entry in series.entries:
        breaks += bool(entry.changes)
        points.append(_point(entry, str(breaks) if entry.changes else ""))
    return series, Trend(points), list(zip(series.entries, points, strict=True))[::-1]


def _point(entry: PastRun, mark: str) -> Point:
    created, figures = entry.manifest.created, entry.figures
    title = f"{when(created)}: {_rate_in_words(entry)}"
    return Point(f"{created.day} {created:%b}", figures.rate, title, mark, figures.decision, entry.is_partial)
