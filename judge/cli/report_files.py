"""Writes reports to files, and to GitHub Actions."""

import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from judge.cli.output import say, warn
from judge.formats.files import write_text
from judge.render.annotations import annotations
from judge.render.ci_logs import print_command
from judge.render.junit import junit_xml
from judge.render.markdown import run_markdown
from judge.render.results_csv import results_csv
from judge.runs.summary import Run

# GitHub drops a step's whole summary when it is over 1 MiB.
_MOST_SUMMARY_BYTES = 2**20
_CUT = "\n\n…cut here, as the step's summary is full.\n".encode()


def report_files(
    html: Path | None, markdown: Path | None, junit: Path | None = None, csv: Path | None = None
) -> dict[str, Path]:
    """The files asked for, by format."""
    files = {"html": html, "markdown": markdown, "junit": junit, "csv": csv}
    return {name: path for name, path in files.items() if path is not None}


def render_run(run: Run, format: str) -> str:
    if format == "html":
        from judge.render.html.run import run_page

        return run_page(run)
    if format == "junit":
        return junit_xml(run)
    if format == "csv":
        return results_csv(run)
    return run_markdown(run)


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


def print_annotations(run: Run, as_json: bool) -> None:
    # GitHub reads commands from both streams.
    for line in annotations(run, Path(os.environ.get("GITHUB_WORKSPACE", "")).resolve()):
        print_command(line, sys.stderr if as_json else sys.stdout)
