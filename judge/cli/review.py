"""judge review"""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from judge.cli.output import JsonFlag, ReviewerOption, command_app, example, print_json, say, warn
from judge.core.display import counted
from judge.core.errors import InputError
from judge.formats.files import display_path
from judge.labels.items import DEFAULT_SEED, DEFAULT_SIZE, review_batches
from judge.labels.review.desk import Batch
from judge.sets.project import find_project
from judge.store.folder import find_run, read_run

if TYPE_CHECKING:
    from judge.labels.review.server import ReviewServer

app = command_app()


@app.command(epilog=example("judge review latest --reviewer reviewer-a", "judge review RUN_A RUN_B --sample all"))
def review(
    runs: Annotated[
        list[str] | None,
        typer.Argument(metavar="RUN", help="Runs whose replies are mixed. The default is the latest run."),
    ] = None,
    sample: Annotated[
        str, typer.Option(metavar="N|all", help="Items from each run, beside every severe and unsure one.")
    ] = str(DEFAULT_SIZE),
    seed: Annotated[int, typer.Option(metavar="N", help="Chooses the sample and its order.")] = DEFAULT_SEED,
    cases: Annotated[
        list[str] | None, typer.Option("--case", metavar="ID", help="Add this case to the sample. Repeatable.")
    ] = None,
    dimensions: Annotated[
        list[str] | None, typer.Option("--dimension", metavar="NAME", help="Ask only this. Repeatable.")
    ] = None,
    reviewer: ReviewerOption = None,
    port: Annotated[
        int,
        typer.Option(metavar="N", min=0, max=65535, show_default="the last one, or a free one", help="On 127.0.0.1."),
    ] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Label a sample of replies on a local site, blind to the judge and to other reviewers."""
    from judge.labels.review.server import ReviewServer

    project, size = find_project(), _sample_size(sample)
    records = [read_run(run) for run in dict.fromkeys(find_run(run, project.home) for run in runs or ["latest"])]
    batches, earlier = review_batches(records, project, size, seed, cases or (), dimensions or ())
    server = ReviewServer(batches, project, say, earlier=earlier, seed=seed, reviewer=reviewer, port=port)
    server.serve(lambda: _announce(server, batches, as_json), open_browser=not no_browser)
    say(f"\nStopped, with {counted(server.desk.saved, 'new label')} saved.")
    for record, _ in batches:
        if record.manifest.judge:
            say(f"Measure the judge against the labels with: judge calibrate {record.manifest.id}")


def _sample_size(text: str) -> int:
    if text.lower() == "all":
        return sys.maxsize
    if not text.isdecimal() or int(text) < 1:
        raise InputError(f'--sample takes a number from 1 up, or "all", not "{text}".')
    return int(text)


def _announce(server: "ReviewServer", batches: Sequence[Batch], as_json: bool) -> None:
    desk = server.desk
    files = [display_path(store.path) for store in desk.stores]
    if as_json:
        print_json({"url": server.url, "items": len(desk.tasks), "labels": files})
    else:
        print(server.url)
    for damage in (*server.damage, *(line for record, _ in batches for line in record.damage)):
        warn(damage)
    if len({record.manifest.rubric.digest for record, _ in batches}) > 1:
        warn("These runs have different rubrics, so the questions may give a run away. Regrade them first.")
    say(f"{counted(len(desk.tasks), 'item')} to review. Each label is saved at once, in {' and '.join(files)}.")
    say("Press Ctrl-C to stop.")
