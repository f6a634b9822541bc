"""judge review"""

import sys
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from judge.cli.output import JsonFlag, ReviewerOption, command_app, example, print_json, say, warn
from judge.core.budgets import Project
from judge.core.display import counted
from judge.core.errors import InputError, did_you_mean
from judge.formats.files import display_path
from judge.labels.items import DEFAULT_SEED, DEFAULT_SIZE, review_sample, run_items
from judge.labels.label import LabelStore
from judge.labels.review.desk import Batch
from judge.sets.project import find_project
from judge.store.folder import find_run, read_run
from judge.store.record import RunRecord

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
        int, typer.Option(metavar="N", min=0, max=65535, show_default="a free one", help="On 127.0.0.1.")
    ] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Label a sample of replies on a local site, blind to the judge and to other reviewers."""
    from judge.labels.review.server import ReviewServer

    project, size = find_project(), _sample_size(sample)
    records = [read_run(run) for run in dict.fromkeys(find_run(run, project.home) for run in runs or ["latest"])]
    _require_cases(cases or (), records)
    batches: list[Batch] = [(record, review_sample(record, size, seed, cases or ())) for record in records]
    earlier = [_labelled_earlier(batch, project) for batch in batches]
    if dimensions:
        _require_dimensions(dimensions, batches)
        batches, earlier = _asking_only(dimensions, batches), _asking_only(dimensions, earlier)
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


def _require_cases(ids: Collection[str], records: Sequence[RunRecord]) -> None:
    for case in ids:
        if not any(case in record.inputs.cases for record in records):
            known = (other for record in records for other in record.inputs.cases)
            raise InputError(f'There is no case "{case}" to review.{did_you_mean(case, known)}')


def _labelled_earlier(batch: Batch, project: Project) -> Batch:
    """The run's items that have labels from another sample or from a spreadsheet."""
    record, sample = batch
    labelled = {label.digest for label in LabelStore.of_run(record.manifest, project).read()}
    labelled -= {item.digest for item in sample}
    return record, [item for item in run_items(record).values() if item.digest in labelled] if labelled else []


def _require_dimensions(names: Collection[str], batches: Sequence[Batch]) -> None:
    known = dict.fromkeys(name.partition(".")[0] for _, items in batches for item in items for name in item.dimensions)
    for name in names:
        if name not in known:
            hint = did_you_mean(name, known) or f" Choose from: {', '.join(known)}."
            raise InputError(f'No reply in the sample has the dimension "{name}".{hint}')


def _asking_only(names: Collection[str], batches: Sequence[Batch]) -> list[Batch]:
    narrowed: list[Batch] = []
    for record, items in batches:
        asked = ({n: d for n, d in item.dimensions.items() if n.partition(".")[0] in names} for item in items)
        kept = [
            replace(item, dimensions=own, grades={n: grade for n, grade in item.grades.items() if n in own})
            for item, own in zip(items, asked, strict=True)
            if own
        ]
        narrowed.append((record, kept))
    return narrowed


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
