"""judge cache"""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from judge.agents.replay import reply_lines
from judge.cli.output import JsonFlag, example, group_app, print_json, warn
from judge.core.budgets import Project
from judge.core.display import counted, inert
from judge.core.errors import InputError, did_you_mean
from judge.formats.files import display_path, write_text
from judge.judges.recorded import FILE_NAME, exported_text
from judge.llm.cache import AnswerCache
from judge.sets.golden_set import find_set_file
from judge.sets.project import find_project
from judge.store.folder import find_run, read_run, read_verdicts, runs_of_set
from judge.store.lines import encode_line
from judge.store.record import Manifest, RunRecord

app = group_app("Export, inspect or clear the cached verdicts.", "judge cache export goldensets/ecommerce-v3")


@app.command(epilog=example("judge cache export goldensets/ecommerce-v3 --replies replies.jsonl"))
def export(
    folder: Annotated[Path, typer.Argument(metavar="SET", help="The golden set's folder.")],
    replies: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the run's replies too, as JSONL.")] = None,
    run: Annotated[str | None, typer.Option(metavar="RUN", help="Default: the set's latest judged run.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a run's verdicts to SET/verdicts.jsonl. Commit it, and --budget 0 repeats them anywhere with no key."""
    project, folder = find_project(), find_set_file(folder).parent
    if replies and replies.suffix.lower() != ".jsonl":
        raise InputError(f'Replies are written as JSON Lines, so name the file "{replies.with_suffix(".jsonl")}".')
    record = read_run(find_run(run, project.home)) if run else _latest_judged(folder, project)
    if record.manifest.golden_set.folder != project.location(folder):
        raise InputError(f"Run {record.manifest.id} is of {record.manifest.golden_set.folder}, which is another set.")
    lines = list(read_verdicts(record.folder))
    if record.manifest.judge is None or not lines:
        raise InputError(f"Run {record.manifest.id} has no verdicts, so {FILE_NAME} is left as it is.")
    text = exported_text(record.manifest.judge, lines)
    write_text(folder / FILE_NAME, text)
    if replies:
        talks = (record.conversations[key] for key in sorted(record.conversations))
        write_text(replies, b"".join(encode_line(line) for talk in talks for line in reply_lines(talk)).decode())
    _warn_of_gaps(record)
    count, file = text.count("\n") - 1, display_path(folder / FILE_NAME)
    if as_json:
        print_json({"run": str(record.folder), "file": file, "verdicts": count, "replies": replies and str(replies)})
        return
    print(f"Wrote {counted(count, 'verdict')} of run {record.manifest.id} to {file}.")
    command = ["judge", "run", display_path(folder), "--budget", "0", *_flags(record.manifest, replies)]
    print(inert(f"To repeat the run with no key: {shlex.join(command)}"))


@app.command(epilog=example("judge cache stats"))
def stats(as_json: JsonFlag = False) -> None:
    """Count the cached answers, by model."""
    with closing(AnswerCache(find_project().home)) as cache:
        by_model = _count(cache)
    size = sum(file.stat().st_size for file in cache.folder.glob("*") if file.is_file())
    for warning in cache.warnings:
        warn(warning)
    if as_json:
        print_json(
            {"folder": str(cache.folder), "entries": by_model.total(), "bytes": size, "by_model": dict(by_model)}
        )
        return
    print(f"{counted(by_model.total(), 'answer')} ({size / 2**20:.1f} MB) in {display_path(cache.folder)}")
    for model, count in by_model.most_common():
        print(inert(f"{count:>9,}  {model}"))


@app.command(epilog=example("judge cache clear --model gpt-5.4-mini"))
def clear(
    model: Annotated[str | None, typer.Option(metavar="MODEL", help="Only this model's answers.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Forget cached answers, so that they are paid for again. Runs, the ledger and verdicts.jsonl stay."""
    with closing(AnswerCache(find_project().home)) as cache:
        if model is not None and model not in (models := _count(cache)):
            raise InputError(f'The cache has no answers of "{model}".{did_you_mean(model, models)}')
        keys = [key for key, entry in cache.entries() if model in (None, entry.get("model"))]
        for key in keys:
            cache.delete(key)
    for warning in cache.warnings:
        warn(warning)
    if as_json:
        print_json({"removed": len(keys)})
    else:
        print(f"Removed {counted(len(keys), 'cached answer')}.")


def _flags(run: Manifest, replies: Path | None) -> Iterator[str]:
    """All that shaped the run's grades. Fewer votes, say, could turn a majority round."""
    values: dict[str, Sequence[object]] = {
        "--replies": [replies or run.replies],
        "--judge": [run.judge_flag],
        "--votes": [run.votes > 1 and run.votes],
        "--repeats": [run.repeats > 1 and run.repeats],
        "--case": run.selection.ids,
        "--tag": run.selection.tags,
    }
    for flag, given in values.items():
        for value in filter(None, given):
            yield from (flag, str(value))
    if run.selection.holdout:
        yield "--holdout"
    if run.judge and run.judge.family_rule_overridden:
        yield "--allow-same-family"


def _count(cache: AnswerCache) -> Counter[str]:
    return Counter(str(entry.get("model")) for _, entry in cache.entries()) if cache.folder.exists() else Counter()


def _latest_judged(folder: Path, project: Project) -> RunRecord:
    location = project.location(folder)
    for run_folder, manifest in runs_of_set(project.home, location):
        if manifest.judge:
            return read_run(run_folder)
    raise InputError(f"{location} has no judged run to export. Make one with: judge run {location} --budget USD")


def _warn_of_gaps(record: RunRecord) -> None:
    selection = record.manifest.selection
    if record.manifest.state != "finished":
        warn("The run is unfinished, so some verdicts are missing. Finish it with --resume, and export again.")
    if selection.ids or selection.tags:
        warn("The run was of selected cases only, and the file holds no others.")
    if any(case.holdout for case in record.inputs.cases.values()):
        warn("The run includes holdout cases, and a verdict's reason may quote them.")
