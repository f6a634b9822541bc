"""judge bench"""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from judge.bench.benchmark import Benchmark
from judge.bench.collecting import declared_cases
from judge.bench.package import REPORT, verify_package
from judge.bench.packets import coverage as coverage_of
from judge.bench.protocol import Phase
from judge.bench.report import print_coverage, print_results
from judge.bench.tables import TableSettings, write_template
from judge.cli import run_flags
from judge.cli.output import JsonFlag, ReviewerOption, example, exit_with, group_app, print_json, print_text, say, warn
from judge.core.digests import short
from judge.core.display import counted
from judge.core.errors import InputError
from judge.formats.files import display_path
from judge.formats.tables import Setting, Table
from judge.labels.tables import read_label_file
from judge.llm.models import DEFAULT_CONCURRENCY
from judge.render.console import console
from judge.render.progress import terminal_observer
from judge.runs.jobs import Runner
from judge.runs.options import RunOptions
from judge.sets.project import find_project

_EXAMPLE = "goldensets/ecommerce-v3/benchmark.yaml"

app = group_app(
    "Compare support systems on durable resolution and full cost, under a frozen protocol.",
    f"judge bench run {_EXAMPLE} --out package",
)


def _written(name: str, metavar: str, help: str) -> object:
    """An option whose text goes on record, and so can't be blank."""

    def filled(text: str | None) -> str | None:
        if text is not None and not text.strip():
            raise InputError(f"{name} must not be blank.")
        return text and text.strip()

    return typer.Option(name, metavar=metavar, help=help, callback=filled, show_default=False)


def _reading(metavar: str, help: str) -> object:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="Reading the table")


_Protocol = Annotated[Path, typer.Argument(metavar="PROTOCOL", help="The protocol, or its folder.")]
_System = Annotated[str, typer.Argument(metavar="SYSTEM", help="A system of the protocol.")]
_Case = Annotated[str, typer.Argument(metavar="CASE", help="The case's id.")]
_Table = Annotated[Literal["observations", "costs", "invoices", "labels"], typer.Argument(help="What the table holds.")]
_Phase = Annotated[Phase, typer.Option("--phase", help="The phase that this is about.")]
_By = Annotated[str, _written("--by", "NAME", "Who answers for this. It is published.")]
_OptionalBy = Annotated[str | None, _written("--by", "NAME", "Who answers for this. It is published.")]
_Why = Annotated[str, _written("--reason", "WHY", "It enters the change log.")]
_WhyAmended = Annotated[str | None, _written("--reason", "WHY", "Why the protocol changed. It enters the change log.")]


@app.command(epilog=example(f"judge bench run {_EXAMPLE} --out package"))
def run(
    path: _Protocol,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the results package goes.")],
    budget: Annotated[
        str | None, typer.Option(metavar="USD", help="One cap for all llm systems and the protocol's judge.")
    ] = None,
    again: Annotated[
        list[str] | None, typer.Option(metavar="SYSTEM", help="Collect its offline replies afresh. Needs --reason.")
    ] = None,
    reason: _WhyAmended = None,
    released: Annotated[
        str | None, _written("--release-content", "BASIS", "Put transcripts in the package, on this basis.")
    ] = None,
    concurrency: run_flags.Concurrency = DEFAULT_CONCURRENCY,
    cluster: run_flags.Cluster = None,
    as_json: JsonFlag = False,
) -> None:
    """Collect what is missing and write the results package: a ranking, or what still blocks one."""
    bench = _open(path)
    runner = Runner(
        RunOptions(budget=budget, concurrency=concurrency, cluster=cluster), bench.project, terminal_observer()
    )
    package, gathered = bench.run(runner, out, again or (), reason, released)
    step = (
        "Publish the folder and its digest. Anybody can check them:",
        _command("verify", out, "--digest", package.digest),
    )
    if blockers := package.results["blockers"]:
        step = "Clear the first blocker.", blockers[0]["command"]
    if as_json:
        where = {"package": str(out.resolve()), "digest": package.digest, "spent_usd": float(runner.budget.spent)}
        print_json(where | package.results | {"runs": gathered.run_ids(), "next": step[1]})
    else:
        print_results(package.results, console())
        print_text(f"\nReport: {display_path(out / REPORT)}\nPackage digest: {package.digest}\n{_next(step)}")
    exit_with(package.results["decision"])


@app.command(epilog=example(f"judge bench freeze {_EXAMPLE}", 'judge bench freeze benchmark.yaml --reason "New plan"'))
def freeze(path: _Protocol, reason: _WhyAmended = None, by: _OptionalBy = None, as_json: JsonFlag = False) -> None:
    """Freeze the protocol with its set, rubric and agents, or put a change to it on record."""
    bench = _open(path)
    note, digest = bench.freeze(reason, by or ""), bench.loaded.frozen.digest()
    sentence = note or f"The protocol is frozen as {short(digest)}, and has not changed."
    _confirm(f"{sentence}\nDigest: {digest}", bench.next_step(), as_json, digest=digest, changed=note is not None)


@app.command(epilog=example(f"judge bench coverage {_EXAMPLE}"))
def coverage(path: _Protocol, as_json: JsonFlag = False) -> None:
    """Show the strata of the cases, and which hard kinds are missing. Exits 1 if any is."""
    found = coverage_of([reference.facts() for reference in declared_cases(_open(path).loaded)])
    if as_json:
        print_json(found)
    else:
        print_coverage(found, console())
        print_text(_next(("When the cases are as you want them, freeze the protocol.", _command("freeze", path))))
    exit_with("fail" if found["missing_kinds"] else "pass")


@app.command(epilog=example("judge bench verify package"))
def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A results package.")],
    digest: Annotated[
        str | None, typer.Option(metavar="SHA256", help="The digest that its publisher gave for it.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Recompute every figure from the package alone. Exits 1 if any file or figure was changed."""
    done = verify_package(folder, digest)
    if as_json:
        print_json(done.to_json())
    else:
        print_text(done.text())
    exit_with(done.decision)


@app.command(epilog=example(f"judge bench review {_EXAMPLE} --reviewer reviewer-a"))
def review(
    path: _Protocol,
    reviewer: ReviewerOption = None,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a CSV to label, in place of the site.")
    ] = None,
    disputed: Annotated[bool, typer.Option("--disputed", help="With --sheet: only what needs adjudication.")] = False,
    answered: Annotated[bool, typer.Option("--answered", help="Also what has been answered, to correct it.")] = False,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, show_default="a free one", help="On 127.0.0.1.")
    ] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Score or adjudicate the review sample, with all systems mixed and none named."""
    if disputed and sheet is None:
        raise InputError("--disputed goes with --sheet. The site shows disagreements by itself.")
    bench = _open(path)
    if sheet:
        rows, file = bench.write_sheet(sheet, reviewer or "", disputed, answered), display_path(sheet)
        step = 'Fill in "label" and "reason", and import it.', _command("import", bench.file, "labels", file)
        _confirm(f"Wrote {file}: {counted(rows, 'row')}.", step, as_json, file=file, rows=rows)
    else:
        _serve(bench, answered, reviewer, port, not no_browser, as_json)


@app.command(
    epilog=example('judge bench rule benchmark.yaml basic stove-injury upheld --by NAME --reason "No handoff"')
)
def rule(
    path: _Protocol,
    system: _System,
    case: _Case,
    finding: Annotated[Literal["upheld", "dismissed"], typer.Argument(help="Whether the event happened.")],
    by: _By,
    reason: _Why,
    kind: Annotated[
        str | None, typer.Option("--kind", metavar="KIND", help="Classifies an unclassified event.")
    ] = None,
    phase: _Phase = "offline",
    run: Annotated[str | None, _written("--run", "RUN", "For an event of a run that was replaced.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Uphold or dismiss a severe event that the reviewers did not confirm."""
    bench = _open(path)
    about = bench.rule(system, phase, case, run or "", finding, kind, by, reason)
    _confirm(f"The event of {system} in {case} is {finding}.", bench.next_step(), as_json, **about)


@app.command(
    epilog=example('judge bench cite benchmark.yaml basic refund-time --by NAME --source "Order log, line 12"')
)
def cite(
    path: _Protocol,
    system: _System,
    case: _Case,
    by: _By,
    source: Annotated[str, _written("--source", "WHERE", "The document, policy or system state to inspect.")],
    phase: _Phase = "offline",
    as_json: JsonFlag = False,
) -> None:
    """Say where the evidence is for a resolution whose record shows none."""
    bench = _open(path)
    about = bench.cite(system, phase, case, by, source)
    _confirm(f"The evidence for {system} in {case} is on record.", bench.next_step(), as_json, **about)


@app.command(epilog=example('judge bench incomplete benchmark.yaml basic --by NAME --reason "The trial ended"'))
def incomplete(
    path: _Protocol, system: _System, by: _By, reason: _Why, phase: _Phase = "offline", as_json: JsonFlag = False
) -> None:
    """Label a system as not having finished its sample. It is then shown, but not ranked."""
    bench = _open(path)
    bench.label_incomplete(system, phase, by, reason)
    _confirm(
        f"{system} is labelled incomplete in the {phase} phase.", bench.next_step(), as_json, system=system, phase=phase
    )


@app.command(epilog=example('judge bench explain benchmark.yaml eligibility --by NAME --reason "B also took billing"'))
def explain(
    path: _Protocol,
    what: Annotated[Literal["eligibility", "labels"], typer.Argument(help="What the blocker is about.")],
    by: _By,
    reason: _Why,
    as_json: JsonFlag = False,
) -> None:
    """Say why the systems' eligible rates differ, or why labels were changed. The reason is published."""
    bench = _open(path)
    lines = bench.explain(what, by, reason)
    _confirm("\n- ".join(["The reason is on record for:", *lines]), bench.next_step(), as_json, explained=lines)


@app.command(name="sign-off", epilog=example("judge bench sign-off benchmark.yaml --by NAME"))
def sign_off(path: _Protocol, by: _By, as_json: JsonFlag = False) -> None:
    """Sign the figures and limitations as they stand. The signature lapses when any of them changes."""
    bench = _open(path)
    signed = bench.sign_off(by)
    sentence = "\n- ".join([f"{by} signed off {counted(len(signed), 'limitation')}:", *signed])
    _confirm(sentence, bench.next_step(), as_json, by=by, limitations=signed)


@app.command(epilog=example("judge bench template benchmark.yaml costs costs.csv"))
def template(
    path: _Protocol,
    table: _Table,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new CSV file.")],
    phase: Annotated[Phase | None, typer.Option("--phase", help="Costs and invoices of this phase only.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a blank table to fill in and import."""
    if table == "labels":
        raise InputError(f"A sheet of labels holds replies, so it comes from: judge bench review {path} --sheet {file}")
    bench, name = _open(path), display_path(file)
    write_template(file, table, bench.loaded.protocol, phase)
    step = "Fill it in, and import it.", _command("import", bench.file, table, name)
    _confirm(f"Wrote {name}.", step, as_json, file=name)


@app.command(
    name="import", epilog=example("judge bench import benchmark.yaml observations live.csv --as-of 2026-10-01")
)
def import_(
    path: _Protocol,
    table: _Table,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Tables: CSV, TSV, XLSX, JSON or JSONL.")],
    as_of: Annotated[
        str | None, typer.Option(metavar="TIME", help="When the export was made. Default: its latest timestamp.")
    ] = None,
    system: Annotated[
        str | None, typer.Option(metavar="NAME", help="The files are a helpdesk's export, of this system when live.")
    ] = None,
    reason: Annotated[str | None, _written("--reason", "WHY", "Why this corrects what is on record.")] = None,
    by: _OptionalBy = None,
    date_order: Annotated[str | None, _reading("ORDER", "dmy or mdy, where dates could be either.")] = None,
    timezone: Annotated[str | None, _reading("ZONE", "Of times that name none. Default: UTC.")] = None,
    decimal: Annotated[str | None, _reading("MARK", "point or comma, where numbers could have either.")] = None,
    sheet: Annotated[str | None, _reading("NAME", "The sheet of a workbook.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Add shadow or live observations, stated costs, their invoices, or a sheet of labels."""
    bench, names = _open(path), ("--date-order", "--timezone", "--decimal", "--sheet")
    settings = TableSettings(*map(Setting, names, (date_order, timezone, decimal, sheet)))
    if system and table != "observations":
        raise InputError("--system is only for observations. Leave it out.")
    if system:
        tables, exported = _tickets_of(system, bench, files, as_of)
        done = bench.import_observations(tables, settings, exported, reason or "", by or "")
    elif table == "observations":
        done = bench.import_observations(files, settings, as_of, reason or "", by or "")
    elif table == "labels":
        done = bench.import_labels([read_label_file(file, by or "", decimal) for file in files], reason or "", by or "")
    elif len(files) > 1:
        raise InputError(f"Import one table of {table} at a time.")
    else:
        done = bench.import_costs(files[0], settings, table == "invoices", reason or "", by or "")
    _confirm(f"{table.capitalize()}: {done}.", bench.next_step(), as_json, **asdict(done))


def _tickets_of(system: str, bench: Benchmark, files: list[Path], as_of: str | None) -> tuple[list[Table], str]:
    """An export as `judge ship` reads it, and when it was made. The two features meet only here."""
    from judge.ship.export import TicketChoice, read_export
    from judge.ship.observations import observation_tables

    systems = bench.loaded.protocol.systems
    if system not in systems:
        raise InputError(f'The protocol has no system "{system}". Name one of: {", ".join(systems)}.')
    export = read_export(TicketChoice(files, as_of=as_of), bench.project)
    tables = observation_tables(export, "human" if systems[system].human else "agent", system)
    for note in export.notes:
        say(note)
    return tables, export.as_of.isoformat()


def _command(*words: object) -> str:
    return f"judge bench {shlex.join(map(str, words))}"


def _open(path: Path) -> Benchmark:
    return Benchmark(path, find_project(), say)


def _confirm(sentence: str, step: tuple[str, str], as_json: bool, **facts: object) -> None:
    """`step` is what is needed next, and the command for it."""
    (say if as_json else print_text)(f"{sentence}\n{_next(step)}")
    if as_json:
        print_json(facts | {"next": step[1]})


def _next(step: tuple[str, str]) -> str:
    return f"\nNext: {step[0]}\n  {step[1]}"


def _serve(bench: Benchmark, answered: bool, reviewer: str | None, port: int, opens: bool, as_json: bool) -> None:
    from judge.labels.review.server import ReviewServer

    seed = bench.loaded.protocol.seed
    server = ReviewServer(bench.due_for_review(answered), bench.project, say, seed=seed, reviewer=reviewer, port=port)

    def announce() -> None:
        (say if as_json else print_text)(server.url)
        if as_json:
            print_json({"url": server.url, "items": len(server.desk.tasks)})
        for damage in server.damage:
            warn(damage)
        say(f"{counted(len(server.desk.tasks), 'reply', 'replies')} to review. Press Ctrl-C to stop.")

    server.serve(announce, open_browser=opens)
    say(f"\nStopped, with {counted(server.desk.saved, 'new label')} saved.")
    say(_next(bench.next_step()))
