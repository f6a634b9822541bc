"""The formats of a run's report, and writing reports to files and to GitHub Actions. Paths are checked first."""

import inspect
import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

import typer

from judge.cli.flag_groups import Command, with_flags
from judge.cli.output import say, warn
from judge.core.budgets import Project
from judge.core.errors import InputError, Place, Problem
from judge.formats.files import write_text
from judge.render.ci_logs import print_command
from judge.render.ci_reports import annotations
from judge.runs.summary import Run
from judge.store.record import RunRecord

# Each gives `run`, `regrade` and `report` a flag: its help, and the function from a `Run` to the file's text.
RUN_FORMATS = {
    "html": ("Write a self-contained page.", "judge.render.html.run_page:run_page"),
    "markdown": ("Write a summary for a pull request.", "judge.render.run_summary:run_markdown"),
    "junit": ("Write JUnit XML, with each case as a test.", "judge.render.ci_reports:junit_xml"),
    "csv": ("Write a table, with a row for each result.", "judge.render.results_csv:results_csv"),
}
# GitHub drops a step's whole summary when it is over 1 MiB.
_MOST_SUMMARY_BYTES = 2**20
_CUT = "\n\n…cut here, as the step's summary is full.\n".encode()


def with_report_files(*formats: str) -> Callable[[Command], Command]:
    """Gives a command a flag for each format. It gets the files that were asked for as `files`, by format."""

    def asked_for(**files: Path | None) -> dict[str, Path]:
        return {format: path for format, path in files.items() if path}

    asked_for.__signature__ = inspect.Signature(list(map(_flag, formats)))  # type: ignore[attr-defined]
    return with_flags("files", asked_for)


def render_run(run: Run, format: str) -> str:
    render: Callable[[Run], str] = resolve_name(RUN_FORMATS[format][1])
    return render(run)


def write_reports(files: Mapping[str, Path], render: Callable[[str], str], command: str) -> bool:
    """Whether all were written. One that fails does not cost the others. `command` would render them again."""
    is_complete = True
    for format, path in files.items():
        try:
            write_text(path, render(format))
        except OSError as error:
            say(f"{path}: {error.strerror or error}. To write it later: {command} --{format} FILE")
            is_complete = False
        else:
            say(f"Wrote {path}")
    return is_complete


def add_to_step_summary(render: Callable[[], str]) -> None:
    """It is appended, as other commands of the step write there too."""
    if not (name := os.environ.get("GITHUB_STEP_SUMMARY")):
        return
    content = f"\n{render()}".encode()
    try:
        with Path(name).open("ab") as file:
            room = _MOST_SUMMARY_BYTES - os.fstat(file.fileno()).st_size
            if len(content) <= room:
                file.write(content)
            elif room > len(_CUT):
                file.write(content[: room - len(_CUT)].rpartition(b"\n")[0] + _CUT)
    except OSError as error:
        warn(f"GITHUB_STEP_SUMMARY ({name}) can't be written: {error.strerror or error}.")


def print_annotations(runs: Sequence[Run], as_json: bool) -> None:
    # GitHub reads commands from both streams.
    for line in annotations(runs, Path(os.environ.get("GITHUB_WORKSPACE", "")).resolve()):
        print_command(line, sys.stderr if as_json else sys.stdout)


def require_writable(files: Mapping[str, Path], inputs: Iterable[Path]) -> None:
    """`files` are by the name of their flag. `inputs` are files and folders that no report may land in."""
    protected, taken = {_real(path) for path in inputs}, dict[Path, str]()
    problems = []
    for flag, path in files.items():
        other = taken.setdefault(_real(path), flag)
        fault = f"--{other} goes there too" if other != flag else _fault(path, protected)
        if fault:
            problems.append(Problem(f"--{flag} can't be written here: {fault}. Name another file.", Place(str(path))))
    if problems:
        raise InputError(problems)


def set_inputs(folder: Path, settings: Mapping[str, Any], places: Iterable[Place]) -> Iterator[Path]:
    """What a golden set is read from."""
    replay = settings.get("agent", {}).get("replay")
    yield from (folder / name for name in ("set.yaml", "cases", "cases.csv", "cases.json", "knowledge", replay) if name)
    yield from map(Path, {place.file for place in places})


def run_inputs(record: RunRecord, project: Project) -> Iterator[Path]:
    folder = project.root / record.manifest.golden_set.folder
    yield from set_inputs(folder, record.inputs.settings, record.inputs.places.values())
    yield from map(Path, filter(None, [record.manifest.replies]))


def _flag(format: str) -> inspect.Parameter:
    option = typer.Option(help=RUN_FORMATS[format][0], metavar="FILE", rich_help_panel="Gates and reports")
    kind = Annotated[Path | None, option]
    return inspect.Parameter(format, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _fault(path: Path, protected: Collection[Path]) -> str | None:
    real = _real(path)
    if any(place in protected for place in (real, *real.parents)):
        return "the run's inputs are read from there"
    try:
        if path.is_dir():
            return "it is a folder"
        if path.exists() and not path.is_file():
            return None if os.access(path, os.W_OK) else "it is read-only"
        folder = next(parent for parent in real.parents if parent.exists())
    except OSError as error:
        return str(error.strerror).lower()
    if not folder.is_dir():
        return f"{folder.name} is a file, not a folder"
    return None if os.access(folder, os.W_OK | os.X_OK) else "its folder is read-only"
