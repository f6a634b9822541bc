"""judge bench"""

from pathlib import Path
from typing import Annotated

import typer

from judge.bench import package as files
from judge.bench import wording
from judge.bench.benchmark import Bench
from judge.bench.collecting import Collector, declared_cases
from judge.bench.gathering import Gathered
from judge.bench.package import input_files
from judge.bench.package import verify as verify_package
from judge.bench.packets import coverage as coverage_of
from judge.bench.report import print_coverage, print_results
from judge.cli import bench_flags as flags
from judge.cli import bench_import, bench_review, run_flags
from judge.cli.bench_flags import EXAMPLE
from judge.cli.output import JsonFlag, example, exit_with, group_app, print_json, say, warn
from judge.core.digests import short
from judge.core.display import counted, usd
from judge.core.errors import InputError
from judge.formats.files import display_path
from judge.llm.models import DEFAULT_CONCURRENCY
from judge.render.console import console, styled
from judge.render.progress import terminal_observer
from judge.runs.jobs import Runner
from judge.runs.options import RunOptions

app = group_app(
    "Compare support systems on durable resolution and full cost, under a frozen protocol.",
    f"judge bench run {EXAMPLE} --out package",
)

_Reason = Annotated[str | None, flags.written("--reason", "WHY", "Why the protocol changed. It enters the change log.")]


@app.command(epilog=example(f"judge bench run {EXAMPLE} --out package"))
def run(
    path: flags.ProtocolFile,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the results package goes.")],
    budget: Annotated[
        str | None, typer.Option(metavar="USD", help="One cap for all llm systems and the protocol's judge.")
    ] = None,
    again: Annotated[
        list[str] | None, typer.Option(metavar="SYSTEM", help="Collect its offline replies afresh. Needs --reason.")
    ] = None,
    reason: _Reason = None,
    released: Annotated[
        str | None, flags.written("--release-content", "BASIS", "Put transcripts in the package, on this basis.")
    ] = None,
    concurrency: run_flags.Concurrency = DEFAULT_CONCURRENCY,
    cluster: run_flags.Cluster = None,
    as_json: JsonFlag = False,
) -> None:
    """Collect what is missing and write the results package: a ranking, or what still blocks one."""
    bench = flags.load(path)
    files.require_free(out)
    _check_again(bench, again or [], reason)
    options = RunOptions(budget=budget, concurrency=concurrency, cluster=cluster)
    runner = Runner(options, bench.project, terminal_observer())
    collector = Collector(bench.store, runner, again or (), reason or "")
    collections, with_judge = bench.collections(), budget is not None and bench.benchmark.protocol.judge is not None
    collector.check(collections, with_judge)
    flags.freeze_if_new(bench, reason)
    collector.collect(collections, with_judge)
    gathered = bench.gather(released)
    package = files.build(input_files(gathered.dataset, gathered.transcripts()), out)
    files.write(package, out)
    _tell_of_judge(bench, gathered, budget)
    if budget is not None:
        say(f"This command spent {usd(runner.budget.spent)}.")
    if as_json:
        where = {"package": str(out.resolve()), "digest": package.digest, "spent_usd": float(runner.budget.spent)}
        print_json(where | package.results | {"runs": gathered.run_ids()})
    else:
        print_results(package.results, console())
        console().print(
            styled(f"\nReport: {display_path(out / files.REPORT)}\nPackage digest: {package.digest}"), soft_wrap=True
        )
    exit_with(package.results["decision"])


@app.command(epilog=example(f"judge bench freeze {EXAMPLE}", 'judge bench freeze benchmark.yaml --reason "New plan"'))
def freeze(
    path: flags.ProtocolFile, reason: _Reason = None, by: flags.OptionalBy = None, as_json: JsonFlag = False
) -> None:
    """Freeze the protocol with its set, rubric and agents, or put a change to it on record."""
    bench = flags.load(path)
    note, digest = bench.freeze(reason, by or ""), bench.frozen.digest()
    sentence = note or f"The protocol is frozen as {short(digest)}, and has not changed."
    flags.confirm(f"{sentence}\nDigest: {digest}", as_json, digest=digest, changed=note is not None)


@app.command(epilog=example(f"judge bench coverage {EXAMPLE}"))
def coverage(path: flags.ProtocolFile, as_json: JsonFlag = False) -> None:
    """Show the strata of the cases, and which hard kinds are missing. Exits 1 if any is."""
    found = coverage_of([reference.facts() for reference in declared_cases(flags.load(path).benchmark)])
    if as_json:
        print_json(found)
    else:
        print_coverage(found, console())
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
    results = done.package.results if done.package and not done.problems else None
    if as_json:
        found = {"problems": done.problems, "unchecked": done.unchecked, "ranking": results and results["ranking"]}
        print_json({"verified": done.decision == "pass", "digest": done.digest} | found)
    elif results:
        lines = [
            f"Verified: every figure follows from the package's records. {wording.headline(results)}.",
            *done.unchecked,
        ]
        console().print(styled("\n".join([*lines, f"Package digest: {done.digest}"])), soft_wrap=True)
    else:
        lines = [f"Not verified: {counted(len(done.problems), 'problem')}.", *(f"  {line}" for line in done.problems)]
        console().print(styled("\n".join(lines)), soft_wrap=True)
    exit_with(done.decision)


app.add_typer(bench_review.app)
app.add_typer(bench_import.app)


def _check_again(bench: Bench, systems: list[str], reason: str | None) -> None:
    for name in systems:
        bench.require_system(name)
    if systems and not reason:
        raise InputError('A second try is an advantage, so it enters the change log. Add --reason "WHY" to --again.')


def _tell_of_judge(bench: Bench, gathered: Gathered, budget: str | None) -> None:
    for warning in gathered.warnings:
        warn(warning)
    if bench.benchmark.protocol.judge is not None and budget is None and not gathered.triage:
        say("The protocol's judge was not called. Give --budget for it to triage.")
    for record in gathered.triage:
        if record.manifest.judge and "trusted" not in record.manifest.judge.trust.values():
            say(f"The judge sends nothing to review until it is trusted: judge calibrate {record.manifest.id}")
            return
