"""judge labels"""

from pathlib import Path
from typing import Annotated

import typer

from judge.cli.output import JsonFlag, RunArgument, example, group_app, print_json, say, warn
from judge.core.display import counted
from judge.core.errors import InputError
from judge.formats.files import display_path
from judge.labels.importing import import_labels
from judge.labels.items import DEFAULT_SEED, DEFAULT_SIZE
from judge.labels.sheet import SheetRow, require_free, run_rows, write_sheet
from judge.labels.tables import read_label_file
from judge.sets.project import find_project
from judge.store.folder import find_run, read_run

app = group_app(
    "Send replies out to a spreadsheet to be labelled, and bring the labels back.",
    "judge labels export latest --out labels.csv",
    "judge labels import labels.csv --rater reviewer-a",
)

RaterOption = Annotated[str, typer.Option(metavar="NAME", help="The rater of the rows that name none.")]
DecimalOption = Annotated[
    str | None, typer.Option(metavar="MARK", help="point or comma, where the table's numbers could have either.")
]
_NOTHING = {
    "--disputed": "Reviewers have no disagreement left to adjudicate in this run.",
    "--stopped": "This run has no verdict of a stopped judge left to regrade.",
    "--saved": "No saved label is of a reply in this run.",
}


@app.command(epilog=example("judge labels export latest --rater reviewer-a", "judge labels export latest --disputed"))
def export(
    reference: RunArgument = "latest",
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="A CSV file. Default: labels-RUN.csv.")] = None,
    rater: Annotated[str, typer.Option(metavar="NAME", help="Who will fill it in.")] = "",
    sample: Annotated[
        int, typer.Option(min=1, metavar="N", help="How many replies to draw, beside the severe and unsure ones.")
    ] = DEFAULT_SIZE,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same sample.")] = DEFAULT_SEED,
    disputed: Annotated[bool, typer.Option("--disputed", help="Not a sample: what reviewers disagree on.")] = False,
    stopped: Annotated[bool, typer.Option("--stopped", help="Not a sample: a stopped judge's replies.")] = False,
    saved: Annotated[bool, typer.Option("--saved", help="Not a sample: everyone's labels so far.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Overwrite the file.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a run's review sample as a spreadsheet that is blind to the judge."""
    flags = [flag for flag, is_given in zip(_NOTHING, (disputed, stopped, saved), strict=True) if is_given]
    if len(flags) > 1:
        raise InputError(f"Give only one of {' and '.join(flags)}.")
    project, kind, damaged = find_project(), "".join(flags), list[str]()
    record = read_run(find_run(reference, project.home))
    path = out or Path(f"labels-{record.manifest.id[-6:]}{kind[1:]}.csv")
    require_free(path, force)
    rows = run_rows(record, project, kind[2:], rater.strip(), sample, seed, damaged)
    for warning in damaged:
        warn(warning)
    if rows:
        write_sheet(path, rows, record.manifest.id)
    _print_export(path, rows, kind, as_json)


@app.command(name="import", epilog=example("judge labels import labels.xlsx", "judge labels import a.csv --run latest"))
def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table: CSV, TSV, XLSX, JSON or JSONL.")],
    run: Annotated[
        str | None, typer.Option("--run", metavar="RUN", help="The run that was labelled. Rows with no digest need it.")
    ] = None,
    rater: RaterOption = "",
    decimal: DecimalOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Save a table's labels in the set's labels.jsonl."""
    table = read_label_file(file, rater, decimal)
    done = import_labels(table, run, find_project())
    for warning in done.warnings:
        warn(warning)
    if as_json:
        counts = {"imported": done.saved, "unchanged": done.unchanged, "blank": table.blank}
        print_json({"run": done.run, "file": str(done.path), **counts, "warnings": done.warnings})
        return
    notes = {"saved before": done.unchanged, "not labelled yet": table.blank}
    rest = "".join(f" {counted(count, 'row')} {note}." for note, count in notes.items() if count)
    print(f"Saved {counted(done.saved, 'label')} in {display_path(done.path)}.{rest}")
    say(f"Next: judge calibrate {done.run[-6:]}")


def _print_export(path: Path, rows: list[SheetRow], kind: str, as_json: bool) -> None:
    replies = len({row.item.digest for row in rows})
    if as_json:
        print_json({"file": str(path.resolve()) if rows else None, "replies": replies, "rows": len(rows)})
    elif not rows:
        say(_NOTHING[kind])
    else:
        print(f"Wrote {display_path(path)}: {counted(len(rows), 'row')} on {counted(replies, 'reply', 'replies')}.")
        if kind != "--saved":
            columns = '"label" and "reason"' if all(row.rater for row in rows) else '"label", "reason" and "rater"'
            say(f"Fill in {columns}. Then: judge labels import {display_path(path)}")
