"""Writes a run's verdicts, and its replies, to files that repeat it on any machine."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from judge.agents.replay import reply_lines
from judge.core.budgets import Project
from judge.core.errors import InputError
from judge.formats.files import write_text
from judge.judges.recorded import FILE_NAME, exported_text
from judge.store.folder import find_run, read_run, read_verdicts, runs_of_set
from judge.store.lines import encode_line
from judge.store.record import Manifest, RunRecord


def export_verdicts(folder: Path, run: str | None, replies: Path | None, project: Project) -> tuple[RunRecord, int]:
    """The run that was exported, by default the set's latest judged one, and the number of its verdicts."""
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
    return record, text.count("\n") - 1


def flags_to_repeat(run: Manifest, replies: Path | None) -> Iterator[str]:
    """All that shaped the run's grades. Fewer votes, say, could turn a majority round."""
    values: dict[str, Sequence[object]] = {
        "--replies": [replies or run.replies],
        "--judge": [run.judge_flag],
        "--calls": [run.judge and run.judge.calls == "combined" and run.judge.calls],
        "--votes": [run.votes > 1 and run.votes],
        "--repeats": [run.repeats > 1 and run.repeats],
        "--case": run.selection.ids,
        "--tag": run.selection.tags,
    }
    for flag, given in values.items():
        for value in filter(None, given):
            yield from (flag, str(value))
    if run.sampled:
        yield from ("--until-decided", "--seed", str(run.seed))
    if run.selection.holdout:
        yield "--holdout"
    if run.judge and run.judge.family_rule_overridden:
        yield "--allow-same-family"


def export_warnings(record: RunRecord) -> Iterator[str]:
    selection = record.manifest.selection
    if record.manifest.state != "finished":
        yield "The run is unfinished, so some verdicts are missing. Finish it with --resume, and export again."
    if selection.ids or selection.tags:
        yield "The run was of selected cases only, and the file holds no others."
    if any(case.holdout for case in record.inputs.cases.values()):
        yield "The run includes holdout cases, and a verdict's reason may quote them."


def _latest_judged(folder: Path, project: Project) -> RunRecord:
    location = project.location(folder)
    for run_folder, manifest in runs_of_set(project.home, location):
        if manifest.judge:
            return read_run(run_folder)
    raise InputError(f"{location} has no judged run to export. Make one with: judge run {location} --budget USD")
