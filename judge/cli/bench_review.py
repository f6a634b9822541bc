"""The commands of `judge bench` by which people clear the publication gate."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from judge.bench.benchmark import Bench, due_for_review
from judge.cli import bench_flags as flags
from judge.cli.bench_flags import EXAMPLE, PhaseName
from judge.cli.output import JsonFlag, ReviewerOption, command_app, example, say, warn
from judge.core.case import SEVERE_KINDS
from judge.core.display import counted
from judge.core.errors import InputError, Place
from judge.formats.files import display_path
from judge.labels import sheet as sheet_rows
from judge.labels.label import human_labels
from judge.labels.review.desk import Batch, mix
from judge.labels.sheet import write_sheet

app = command_app()

_Why = Annotated[str, flags.written("--reason", "WHY", "It enters the change log.")]


class Finding(StrEnum):
    UPHELD = "upheld"
    DISMISSED = "dismissed"


@app.command(epilog=example(f"judge bench review {EXAMPLE} --reviewer reviewer-a"))
def review(
    path: flags.ProtocolFile,
    reviewer: ReviewerOption = None,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a CSV to label, in place of the site.")
    ] = None,
    disputed: Annotated[bool, typer.Option("--disputed", help="With --sheet: only what needs adjudication.")] = False,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, show_default="a free one", help="On 127.0.0.1.")
    ] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Score or adjudicate the review sample, with all systems mixed and none named."""
    if disputed and sheet is None:
        raise InputError("--disputed goes with --sheet. The site shows disagreements by itself.")
    bench = flags.load(path)
    batches: list[Batch] = [*due_for_review(*bench.collected())]
    if not any(items for _, items in batches):
        raise InputError("No system has a reply to review.")
    if sheet:
        _write_sheet(bench, batches, sheet, reviewer or "", disputed, as_json)
    else:
        _serve(bench, batches, reviewer, port, not no_browser, as_json)


@app.command(
    epilog=example('judge bench rule benchmark.yaml basic stove-injury upheld --by NAME --reason "No handoff"')
)
def rule(
    path: flags.ProtocolFile,
    system: flags.SystemName,
    case: flags.CaseId,
    finding: Annotated[Finding, typer.Argument(help="Whether the event happened.")],
    by: flags.By,
    reason: _Why,
    kind: Annotated[
        str | None, typer.Option("--kind", metavar="KIND", help="Classifies an unclassified event.")
    ] = None,
    phase: flags.PhaseOption = PhaseName.OFFLINE,
    run: Annotated[str | None, flags.written("--run", "RUN", "For an event of a run that was replaced.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Uphold or dismiss a severe event that the reviewers did not confirm."""
    if kind not in (None, *SEVERE_KINDS):
        raise InputError(f'--kind is "{kind}". Write one of: {", ".join(SEVERE_KINDS)}.')
    bench = flags.load(path)
    row = bench.find_row(bench.collected()[1].rows, system, phase, case, run or "")
    if not row.events:
        raise InputError(f"{system} has no severe event in {case}. Reviewers raise one by failing no_severe_event.")
    if not row.review.is_done:
        raise InputError(f"Two reviewers score it first, blind: judge bench review {bench.file}")
    if finding is Finding.DISMISSED and not row.can_be_dismissed:
        raise InputError(
            "The reviewers found this event, or an approval is missing, so one person can't dismiss it. "
            "Adjudicate the labels, or import the corrected observation."
        )
    about = {"system": system, "phase": phase.value, "case": row.seen.case, "finding": finding.value}
    bench.store.note("ruled", **about, digest=row.seen.digest, kind=kind, by=by, reason=reason)
    flags.confirm(f"The event of {system} in {case} is {finding}.", as_json, **about)


@app.command(
    epilog=example('judge bench cite benchmark.yaml basic refund-time --by NAME --source "Order log, line 12"')
)
def cite(
    path: flags.ProtocolFile,
    system: flags.SystemName,
    case: flags.CaseId,
    by: flags.By,
    source: Annotated[str, flags.written("--source", "WHERE", "The document, policy or system state to inspect.")],
    phase: flags.PhaseOption = PhaseName.OFFLINE,
    as_json: JsonFlag = False,
) -> None:
    """Say where the evidence is for a resolution whose record shows none."""
    bench = flags.load(path)
    seen = bench.find_row(bench.collected()[1].rows, system, phase, case).seen
    about = {"system": system, "phase": phase.value, "case": seen.case}
    bench.store.note("cited", **about, digest=seen.digest, by=by, reason=source)
    flags.confirm(f"The evidence for {system} in {case} is on record.", as_json, **about)


@app.command(epilog=example('judge bench incomplete benchmark.yaml basic --by NAME --reason "The trial ended"'))
def incomplete(
    path: flags.ProtocolFile,
    system: flags.SystemName,
    by: flags.By,
    reason: _Why,
    phase: flags.PhaseOption = PhaseName.OFFLINE,
    as_json: JsonFlag = False,
) -> None:
    """Label a system as not having finished its sample. It is then shown, but not ranked."""
    bench = flags.load(path)
    bench.require_system(system)
    stage = next((one for one in bench.collected()[1].stages if (one.system, one.phase) == (system, phase)), None)
    if stage is None or not stage.is_entered or stage.is_finished:
        state = "has finished its sample in" if stage and stage.is_finished else "has not entered"
        raise InputError(f"{system} {state} the {phase} phase, so it can't be labelled incomplete there.")
    bench.store.note("incomplete", system=system, phase=phase.value, by=by, reason=reason)
    flags.confirm(f"{system} is labelled incomplete in the {phase} phase.", as_json, system=system, phase=phase.value)


@app.command(name="sign-off", epilog=example("judge bench sign-off benchmark.yaml --by NAME"))
def sign_off(path: flags.ProtocolFile, by: flags.By, as_json: JsonFlag = False) -> None:
    """Sign the limitations as they stand. The signature lapses when they or the protocol change."""
    bench = flags.load(path)
    results = bench.collected()[1]
    bench.store.note("signed_off", digest=results.limitations_digest, by=by)
    lines = [
        f"{by} signed off {counted(len(results.limitations), 'limitation')}:",
        *(f"- {line}" for line in results.limitations),
    ]
    flags.confirm("\n".join(lines), as_json, by=by, limitations=results.limitations)


def _serve(bench: Bench, batches: list[Batch], reviewer: str | None, port: int, opens: bool, as_json: bool) -> None:
    from judge.labels.review.server import ReviewServer

    server = ReviewServer(batches, bench.project, say, seed=bench.benchmark.protocol.seed, reviewer=reviewer, port=port)

    def announce() -> None:
        flags.confirm(server.url, as_json, url=server.url, items=len(server.desk.tasks))
        for damage in server.damage:
            warn(damage)
        say(f"{counted(len(server.desk.tasks), 'reply', 'replies')} to review. Press Ctrl-C to stop.")

    server.serve(announce, open_browser=opens)
    say(f"\nStopped, with {counted(server.desk.saved, 'new label')} saved.")
    say(f"See where that leaves the ranking: judge bench run {bench.file} --out DIR")


def _write_sheet(bench: Bench, batches: list[Batch], path: Path, rater: str, disputed: bool, as_json: bool) -> None:
    if path.exists() or path.suffix.lower() != ".csv":
        raise InputError("Give --sheet a new file whose name ends in .csv.", Place(display_path(path)))
    items = [task.origins[0].item for task in mix(batches, bench.project, bench.benchmark.protocol.seed)]
    people = human_labels(bench.labels.read())
    rows = list((sheet_rows.disputed_rows if disputed else sheet_rows.sample_rows)(items, people, rater))
    if not rows:
        raise InputError("Reviewers have no disagreement left to adjudicate.")
    # A run's id would say which system answered.
    write_sheet(path, rows, run="")
    file = display_path(path)
    next_step = f'Fill in "label" and "reason", then: judge bench import {bench.file} labels {file}'
    flags.confirm(f"Wrote {file}: {counted(len(rows), 'row')}. {next_step}", as_json, file=file, rows=len(rows))
