"""The ways in to the pipeline, which the command line and the Python API share.

What only one of them needs is imported there, so that a plain run starts quickly.
"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from judge.analysis.summary import Run
from judge.core.budgets import Project
from judge.core.errors import InputError
from judge.core.rubric import Rubric
from judge.inputs.rubric import load_set_and_rubric
from judge.llm.models import spend_of
from judge.runner.observer import Observer
from judge.runner.options import RunOptions
from judge.runner.pipeline import execute
from judge.runner.plan import Plan, Source, make_plan
from judge.runner.resume import adopt, judge_so_far, latest_unfinished, resumed_options
from judge.store.reader import find_run, read_run
from judge.store.record import RunRecord

if TYPE_CHECKING:
    from judge.runner.dry_run import Forecast


class Job(NamedTuple):
    """A run whose inputs have been read. Nothing has been called or written yet."""

    source: Source
    options: RunOptions
    project: Project
    resumed: RunRecord | None = None

    def run(self, observer: Observer | None = None) -> Run:
        observer = observer or Observer()
        plan = self._plan(is_dry=False, show_progress=observer.shows_progress)
        if (judge := plan.manifest.judge) and judge.why:
            observer.note(f"The judge is {judge.model}: auto took it because {judge.why}.")
        return execute(plan, observer, self.resumed)

    def dry_run(self) -> "Forecast":
        from judge.runner.dry_run import forecast
        from judge.runner.lanes import run_blocking

        return run_blocking(forecast(self._plan(is_dry=True, show_progress=False), self.resumed))

    def _plan(self, is_dry: bool, show_progress: bool) -> Plan:
        if self.resumed is None:
            return make_plan(self.source, self.options, self.project, None, is_dry, show_progress)
        source = replace(self.source, preferred_judge=judge_so_far(self.resumed))
        plan = make_plan(source, self.options, self.project, self.resumed.manifest, is_dry, show_progress)
        adopt(plan, self.resumed)
        return plan


def set_job(folder: Path, options: RunOptions, project: Project, resume: bool = False) -> Job:
    resumed = latest_unfinished(folder.parent if folder.is_file() else folder, project) if resume else None
    if resumed:
        options = resumed_options(options, resumed.manifest, project)
    golden_set, rubric = load_set_and_rubric(folder, project, needs_agent=options.replies is None)
    return Job(Source(golden_set, rubric), options, project, resumed)


def regrade_job(
    reference: str | Path, options: RunOptions, project: Project, resume: bool = False, rubric: Rubric | None = None
) -> Job:
    from judge.runner.regrade import regrade_source

    record = read_run(find_run(reference, project.home))
    if resume and record.manifest.regrade_of and record.manifest.state != "finished":
        # `latest` is by now the stopped regrade itself.
        record = read_run(find_run(record.manifest.regrade_of, project.home))
    manifest = record.manifest
    if (options.repeats or 1) > manifest.repeats:
        raise InputError(f"Run {manifest.id} has {manifest.repeats} repeats, and a regrade does not call the agent.")
    resumed = latest_unfinished(project.root / manifest.golden_set.folder, project, manifest.id) if resume else None
    if resumed:
        options = resumed_options(options, resumed.manifest, project)
    options = replace(options, repeats=options.repeats or manifest.repeats)
    return Job(regrade_source(record, options, project, rubric), options, project, resumed)


def open_run(reference: str | Path, project: Project) -> Run:
    from judge.runner.trust import refresh_trust

    record = read_run(find_run(reference, project.home))
    manifest = record.manifest
    if manifest.state == "running":
        # It was killed, or is still going, so only the ledger knows what it has spent.
        manifest.spend = spend_of(project, manifest.id).to_json() | {"budget_usd": manifest.spend.get("budget_usd")}
        manifest.stops = ["The run was killed, or is still going."]
    refresh_trust(manifest, project)
    return Run(record)
