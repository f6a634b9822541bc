"""judge cache"""

import shlex
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from judge.cli.output import JsonFlag, example, group_app, print_json, warn
from judge.core.display import counted, inert
from judge.core.errors import InputError, did_you_mean
from judge.formats.files import display_path
from judge.judges.recorded import FILE_NAME
from judge.llm.cache import AnswerCache
from judge.runs.export import export_verdicts, export_warnings, flags_to_repeat
from judge.sets.golden_set import find_set_file
from judge.sets.project import find_project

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
    record, count = export_verdicts(folder, run, replies, project)
    for warning in export_warnings(record):
        warn(warning)
    file = display_path(folder / FILE_NAME)
    if as_json:
        print_json({"run": str(record.folder), "file": file, "verdicts": count, "replies": replies and str(replies)})
        return
    print(f"Wrote {counted(count, 'verdict')} of run {record.manifest.id} to {file}.")
    command = ["judge", "run", display_path(folder), "--budget", "0", *flags_to_repeat(record.manifest, replies)]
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


def _count(cache: AnswerCache) -> Counter[str]:
    return Counter(str(entry.get("model")) for _, entry in cache.entries()) if cache.folder.exists() else Counter()
