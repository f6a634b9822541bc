"""A set's history in words, and as a plot in the terminal."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from judge.comparisons import history_report as history_words
from judge.comparisons.history import Change, Entry, History, Series
from judge.core.display import counted, some_of
from judge.render import phrases
from judge.render.console import STATUS_STYLES, styled
from judge.render.html.charts import Point, Trend
from judge.render.html.kit import Page, when
from judge.render.phrases import without_folders

MOST_RUNS = 20
_MOST_SERIES = 4
_WIDTH = 21
_LEFT = " " * len("2026-01-31 12:00  1a2b3c  ")


def title(series: Series) -> str:
    chosen = f"filtered to {some_of([*series.cases, *series.tags], 3)}" if series.is_filtered else "whole set"
    return f"{'Judged' if series.is_judged else 'Checks only'}, {chosen}{', with holdout' if series.holdout else ''}"


def latest_judge(series: Series) -> str:
    return phrases.judge_line(series.entries[-1].manifest.judge)


def rate_in_words(entry: Entry) -> str:
    rate = entry.figures.rate
    if rate is None:
        return phrases.NOT_MEASURED
    partly = ", of the part that was measured" if entry.is_partial else ""
    return f"{phrases.percent(rate.value)} passed (likely {phrases.percent_interval(rate)}){partly}"


def notes(entry: Entry) -> str:
    figures, manifest = entry.figures, entry.manifest
    said = [
        entry.is_partial and f"partial: {figures.unmeasured:,} not measured",
        figures.severe and counted(figures.severe, "severe event"),
        manifest.judge and manifest.judge.family_rule_overridden and "family rule overridden",
        manifest.judge and manifest.judge.stopped and "judge stopped by calibration",
        manifest.regrade_of and f"regrade of {manifest.regrade_of[-6:]}",
        manifest.replies and "recorded replies",
    ]
    return ", ".join(note for note in said if isinstance(note, str) and note)


def changes(entry: Entry) -> str:
    return " ".join(map(_change, entry.changes))


def caveats(history: History) -> list[str]:
    """Those that hold today. What held of an earlier run is in its notes."""
    judges = (series.entries[-1].manifest.judge for series in history.series)
    return list(dict.fromkeys(caveat for judge in judges for caveat in phrases.judge_caveats(judge)))


def print_history(history: History, out: Console, everything: bool = False) -> None:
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


def _series_lines(series: Series, entries: list[Entry]) -> Iterator[Text]:
    yield Text.assemble(styled(title(series), "bold"), styled(f". Judge: {latest_judge(series)}" * series.is_judged))
    yield styled(f"{'Started (UTC)':<18}{'Run':<8}0%{'50%':^{_WIDTH - 4}}100%", "dim")
    for entry in entries:
        if entry.changes:
            yield styled(f"{_LEFT}── {changes(entry)}", "cyan")
        yield _row(entry)


def _row(entry: Entry) -> Text:
    figures, rate = entry.figures, entry.figures.rate
    numbers = f"{phrases.percent(rate.value):>5} {phrases.percent_interval(rate):<9}" if rate else ""
    counts = f"{figures.passed:,}/{figures.measured:,}" if rate else ""
    row = Text.assemble(
        f"{entry.manifest.created:%Y-%m-%d %H:%M}  ",
        styled(f"{entry.manifest.id[-6:]}  ", "dim"),
        _plot(entry),
        f" {numbers:<15} {counts:>7}  ",
        styled(figures.decision, STATUS_STYLES[figures.decision]),
        styled(f"  {notes(entry)}", "dim"),
    )
    row.rstrip()
    return row


def _plot(entry: Entry) -> Text:
    rate = entry.figures.rate
    if rate is None:
        return styled(f"{phrases.NOT_MEASURED:^{_WIDTH}}", "yellow")
    ends = (rate.value if end is None else end for end in (rate.low, rate.value, rate.high))
    low, at, high = (round(end * (_WIDTH - 1)) for end in ends)
    band = "━" * (at - low) + ("○" if entry.is_partial else "●") + "━" * (high - at)
    style = STATUS_STYLES[entry.figures.decision]
    return Text.assemble(("·" * low, "dim"), (band, style), ("·" * (_WIDTH - 1 - high), "dim"))


def _change(change: Change) -> str:
    if change.before != change.after:
        return f"The {change.what} changed: {change.before} → {change.after}."
    return "The judge's settings changed." if change.what == "judge" else f"The {change.what} was edited."


_PAGE = Page("history.html", styles=("report.css",), package="judge.comparisons")


def history_page(history: History) -> str:
    """One self-contained HTML file."""
    return _PAGE.render(
        history=history,
        series=[_section(series) for series in history.series],
        cautions=[without_folders(line) for line in (*history_words.caveats(history), *history.warnings)],
        say=history_words,
    )


def _section(series: Series) -> tuple[Series, Trend, list[tuple[Entry, Point]]]:
    """With its chart, and the rows of its table, newest first."""
    points, breaks = [], 0
    for entry in series.entries:
        breaks += bool(entry.changes)
        points.append(_point(entry, str(breaks) if entry.changes else ""))
    return series, Trend(points), list(zip(series.entries, points, strict=True))[::-1]


def _point(entry: Entry, mark: str) -> Point:
    created, figures = entry.manifest.created, entry.figures
    title = f"{when(created)}: {history_words.rate_in_words(entry)}"
    return Point(f"{created.day} {created:%b}", figures.rate, title, mark, figures.decision, entry.is_partial)
