"""The commands of `judge bench` that bring in tables."""

from collections.abc import Collection
from dataclasses import asdict
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import typer

from judge.bench.benchmark import Bench
from judge.bench.collecting import Collector
from judge.bench.importing import Import, import_costs, import_labels, import_observations
from judge.bench.phases import stages_of
from judge.bench.records import COST_CATEGORIES
from judge.bench.tables import COST_COLUMNS, OBSERVATION_COLUMNS, Spelling, read_costs, read_observations
from judge.cli import bench_flags as flags
from judge.cli.labels import read_label_file
from judge.cli.output import JsonFlag, command_app, example, warn
from judge.core.errors import InputError, Place
from judge.formats.files import display_path
from judge.formats.tables import Setting, write_csv
from judge.runs.jobs import Runner
from judge.runs.options import RunOptions

app = command_app()


class TableName(StrEnum):
    OBSERVATIONS = "observations"
    COSTS = "costs"
    INVOICES = "invoices"
    LABELS = "labels"

    @property
    def source(self) -> Literal["stated", "invoice"]:
        return "stated" if self is TableName.COSTS else "invoice"


_Table = Annotated[TableName, typer.Argument(help="What the table holds.")]


def _reading(metavar: str, help: str) -> object:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="Reading the table")


@app.command(epilog=example("judge bench template benchmark.yaml costs costs.csv"))
def template(
    path: flags.ProtocolFile,
    table: _Table,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new CSV file.")],
    as_json: JsonFlag = False,
) -> None:
    """Write a blank table to fill in and import."""
    if table is TableName.LABELS:
        raise InputError(f"A sheet of labels holds replies, so it comes from: judge bench review {path} --sheet {file}")
    if file.exists():
        raise InputError("This file exists. Name a new one.", Place(display_path(file)))
    protocol = flags.load(path).benchmark.protocol
    if table is TableName.OBSERVATIONS:
        write_csv(file, OBSERVATION_COLUMNS, ())
    else:
        systems = [name for name, system in protocol.systems.items() if not system.human]
        rows = ((s, p, c, None, None) for p in protocol.phases.declared for s in systems for c in COST_CATEGORIES)
        write_csv(file, COST_COLUMNS[table.source], rows)
    name = display_path(file)
    flags.confirm(
        f"Wrote {name}. Fill it in, then: judge bench import {display_path(path)} {table} {name}", as_json, file=name
    )


@app.command(
    name="import", epilog=example("judge bench import benchmark.yaml observations live.csv --as-of 2026-10-01")
)
def import_(
    path: flags.ProtocolFile,
    table: _Table,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table: CSV, TSV, XLSX, JSON or JSONL.")],
    as_of: Annotated[
        str | None, typer.Option(metavar="TIME", help="When the export was made. Default: its latest timestamp.")
    ] = None,
    reason: Annotated[str | None, flags.written("--reason", "WHY", "Why this corrects what is on record.")] = None,
    by: flags.OptionalBy = None,
    date_order: Annotated[str | None, _reading("ORDER", "dmy or mdy, where dates could be either.")] = None,
    timezone: Annotated[str | None, _reading("ZONE", "Of times that name none. Default: UTC.")] = None,
    decimal: Annotated[str | None, _reading("MARK", "point or comma, where numbers could have either.")] = None,
    sheet: Annotated[str | None, _reading("NAME", "The sheet of a workbook.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Add shadow or live observations, stated costs, their invoices, or a sheet of labels."""
    bench = flags.load(path)
    names = ("--date-order", "--timezone", "--decimal", "--sheet")
    spelling = Spelling(*map(Setting, names, (date_order, timezone, decimal, sheet)))
    if table is TableName.OBSERVATIONS:
        rows, warnings = read_observations(file, bench.benchmark, spelling, _moment(as_of))
        flags.freeze_if_new(bench)
        done = import_observations(bench.store, rows, reason or "", by or "")
        _replay_observations(bench, {(row.system, row.phase) for row in rows} if done.added else ())
    elif table is TableName.LABELS:
        labels = read_label_file(file, by or "", decimal)
        done = import_labels(bench.labels, labels, {item.digest: item for _, item in bench.collected()[0].items()})
        warnings = labels.warnings
    else:
        lines, warnings = read_costs(file, bench.benchmark.protocol, table.source, spelling)
        flags.freeze_if_new(bench)
        done = import_costs(bench.store, lines, reason or "", by or "")
    for warning in warnings:
        warn(warning)
    flags.confirm(_summary(table, done), as_json, **asdict(done))


def _replay_observations(bench: Bench, new: Collection[tuple[str, str]]) -> None:
    observed = [collection for collection in bench.collections() if collection.imported]
    Collector(bench.store, Runner(RunOptions(), bench.project)).collect(observed)
    for stage in stages_of(bench.gather().dataset):
        if (stage.system, stage.phase) in new and not stage.is_entered:
            bench.store.note("entered_early", system=stage.system, phase=stage.phase)
            warn(
                f"{stage.system} has not cleared the gates before the {stage.phase} phase. Until it does, only the "
                "severe events of these observations count."
            )


def _moment(text: str | None) -> datetime | None:
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f'--as-of is "{text}". Write a date such as 2026-10-01, or 2026-10-01T09:00+02:00.') from None
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    if moment > datetime.now(UTC):
        raise InputError(f"--as-of {text} is in the future, so reopens up to then are not known yet.")
    return moment


def _summary(table: TableName, done: Import) -> str:
    counts = {
        "added": done.added,
        "updated": done.updated,
        "corrected": len(done.corrections),
        "unchanged": done.unchanged,
    }
    return f"{table.capitalize()}: {', '.join(f'{count:,} {what}' for what, count in counts.items() if count)}."
