"""The page of a set's results over its runs."""

from judge.comparisons import history_report as history_words
from judge.comparisons.history import Entry, History, Series
from judge.render.html.charts import Point, Trend
from judge.render.html.kit import Page, when
from judge.render.html.words import without_folders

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
