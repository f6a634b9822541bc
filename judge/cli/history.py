"""judge history"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from judge.cli.output import JsonFlag, command_app, example, exit_with, print_json, say, warn
from judge.cli.report_files import report_files, require_writable, set_inputs, write_reports
from judge.comparisons.history import (
    FigureCache,
    Figures,
    History,
    SeriesKey,
    figures_of,
    series_key,
    split_into_series,
)
from judge.comparisons.history_report import MOST_RUNS, caveats, print_history
from judge.core.budgets import Project
from judge.core.errors import InputError, Place, did_you_mean
from judge.render.console import console
from judge.runs.summary import Run
from judge.sets.project import find_project
from judge.store.folder import list_runs, read_run, runs_of_set
from judge.store.record import Manifest

app = command_app()

Runs = list[tuple[Path, Manifest]]


@app.command(epilog=example("judge history goldensets/ecommerce-v3 --html history.html"))
def history(
    folder: Annotated[Path, typer.Argument(metavar="SET", help="The golden set's folder.")],
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the history as a page.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Plot every run, not only the latest.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Plot a set's pass rate over its runs, marking where the set, rubric or judge changed."""
    folder, files = folder.parent if folder.name == "set.yaml" else folder, report_files(html, None)
    require_writable(files, [*set_inputs(folder, {}, ()), *folder.glob("*.jsonl"), *folder.glob("cases.*")])
    found = _read_history(folder, find_project(), wants_all=everything or as_json or bool(html))
    is_written = write_reports(files, lambda _: _render(found), f"judge history {folder}")
    for warning in found.warnings:
        warn(warning)
    if as_json:
        for caveat in caveats(found):
            say(caveat)
        print_json(found.to_json())
    elif found.series:
        print_history(found, console(), everything)
    else:
        say(f"This set has no runs yet. Make one with: judge run {folder}")
    exit_with("pass" if is_written else "incomplete")


def _read_history(folder: Path, project: Project, wants_all: bool) -> History:
    warnings: list[str] = []
    location = project.location(folder)
    runs = runs_of_set(project.home, location, warnings)
    if not runs and not (folder / "set.yaml").is_file():
        hint = did_you_mean(location, sorted({manifest.golden_set.folder for _, manifest in list_runs(project.home)}))
        raise InputError(
            f"is not a golden set, and no run was of it.{hint} `judge runs` lists them.", Place(str(folder))
        )
    wanted = runs if wants_all else _latest(runs)
    series = split_into_series(_with_figures(wanted, project, warnings))
    name = runs[0][1].golden_set.name if runs else folder.resolve().name
    return History(name, series, warnings, unread=len(runs) - len(wanted))


def _latest(newest_first: Runs) -> Runs:
    """What the terminal plots of each series, and the run before, from which a change is told."""
    by_series: dict[SeriesKey, Runs] = defaultdict(list)
    for run in newest_first:
        by_series[series_key(run[1])].append(run)
    return [run for runs in by_series.values() for run in runs[: MOST_RUNS + 1]]


def _with_figures(runs: Runs, project: Project, warnings: list[str]) -> Iterator[tuple[Manifest, Figures]]:
    cache = FigureCache(project.home)
    for folder, manifest in runs:
        figures = cache.get(folder)
        if figures is None:
            try:
                record = read_run(folder)
            except InputError as error:
                warnings.append(f"Run {manifest.id} is left out. {error}")
                continue
            figures = figures_of(Run(record))
            warnings += record.damage
            if not record.damage:
                cache.put(folder, figures)
        yield manifest, figures
    cache.save()


def _render(found: History) -> str:
    from judge.comparisons.history_report import history_page

    return history_page(found)
