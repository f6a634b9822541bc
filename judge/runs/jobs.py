"""Starting, resuming and opening runs, for the commands, the Python API and the pytest plugin alike."""

from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from judge.core.budgets import Project, Spend
from judge.core.display import some_of
from judge.core.errors import InputError
from judge.judges.choice import Lineage
from judge.llm.budget import INTERRUPTED, Budget
from judge.llm.models import spend_of
from judge.runs.dry_run import Forecast, forecast
from judge.runs.lanes import Observer, run_blocking
from judge.runs.options import RunOptions
from judge.runs.pipeline import execute
from judge.runs.plan import Plan, Source, make_plan
from judge.runs.regrade import regrade_source
from judge.runs.summary import Run
from judge.runs.trust import refresh_trust
from judge.sets.rubric import load_set_and_rubric
from judge.store.folder import find_run, list_runs, read_run
from judge.store.record import BatchInfo, Manifest, RunRecord

_INPUT_NAMES = {
    "set": "the cases or knowledge",
    "rubric": "the rubric",
    "gate": "the gate",
    "agent": "the agent or its replies",
}


class Job(NamedTuple):
    """A run whose inputs have been read. Nothing has been called or written yet."""

    source: Source
    options: RunOptions
    budget: Budget
    resumed: RunRecord | None = None

    def run(self, observer: Observer | None = None) -> Run:
        observer = observer or Observer()
        plan = self.plan(show_progress=observer.shows_progress)
        if (judge := plan.manifest.judge) and judge.why:
            observer.note(f"The judge is {judge.model}: auto took it because {judge.why}.")
        if self.options.wait:
            observer.note("A batch may take a day. Ctrl-C leaves it running, to be collected later.")
        return execute(plan, observer, self.resumed)

    def dry_run(self) -> Forecast:
        return run_blocking(forecast(self.plan(is_dry=True), self.resumed), self.budget)

    def plan(self, is_dry: bool = False, show_progress: bool = False) -> Plan:
        """Refuses whatever can be known to be wrong beforehand."""
        if self.resumed is None:
            return make_plan(self.source, self.options, self.budget, None, is_dry, show_progress)
        source = replace(self.source, preferred_judge=_judge_so_far(self.resumed))
        plan = make_plan(source, self.options, self.budget, self.resumed.manifest, is_dry, show_progress)
        _adopt(plan, self.resumed)
        return plan


class Runner:
    """Makes the runs of a command that has several, under one budget, and gathers what they report."""

    def __init__(
        self, options: RunOptions, project: Project, observer: Observer | None = None, is_dry: bool = False
    ) -> None:
        self.options, self.project, self.observer, self.is_dry = options, project, observer or Observer(), is_dry
        self.budget = Budget(options.budget, project)
        self.forecasts: list[Forecast] = []
        self.warnings: list[str] = []
        self.batch = BatchInfo() if options.batch_order() else None
        self._stops: list[str] = []

    @property
    def stops(self) -> list[str]:
        """Why work was left undone. Each run may have found the budget too small, and only the last says so."""
        interrupted = [INTERRUPTED] if self.budget.is_interrupted else []
        repeated = set(self.budget.refusals) - set(self.budget.refusals[-1:])
        return [stop for stop in dict.fromkeys(self._stops + interrupted) if stop not in repeated]

    def job(self, source: Source) -> Job:
        return Job(source, self.options, self.budget)

    def run(self, job: Job) -> Run | None:
        """None in a dry run, and after an interrupt."""
        if self.budget.is_interrupted:
            return None
        if self.is_dry:
            self.forecasts.append(job.dry_run())
            return None
        run, spend = job.run(self.observer), self.budget.spend
        spend.cached += run.spend.cached
        spend.cache_saved_usd += run.spend.cache_saved_usd
        spend.batch_saved_usd += run.spend.batch_saved_usd
        if self.batch and (batch := run.record.manifest.batch):
            self.batch = BatchInfo(ids=self.batch.ids + batch.ids, pending=self.batch.pending + batch.pending)
        if run.spend.to_finish_usd:
            spend.to_finish_usd = (spend.to_finish_usd or Decimal(0)) + run.spend.to_finish_usd
        self._stops += run.record.manifest.stops
        self.warnings += [warning for warning in run.warnings if warning not in self.warnings]
        return run


def set_job(folder: Path, options: RunOptions, budget: Budget, resume: bool = False) -> Job:
    project = budget.project
    resumed = _latest_unfinished(folder.parent if folder.is_file() else folder, project) if resume else None
    if resumed:
        options = resumed_options(options, resumed.manifest, project)
        budget.include(resumed.manifest.id)
    golden_set, rubric = load_set_and_rubric(folder, project, needs_agent=options.replies is None)
    return Job(Source(golden_set, rubric), options, budget, resumed)


def regrade_job(reference: str | Path, options: RunOptions, budget: Budget, resume: bool = False) -> Job:
    project = budget.project
    record = read_run(find_run(reference, project.home))
    if resume and record.manifest.regrade_of and record.manifest.state != "finished":
        # `latest` is by now the stopped regrade itself.
        record = read_run(find_run(record.manifest.regrade_of, project.home))
    manifest = record.manifest
    if (options.repeats or 1) > manifest.repeats:
        raise InputError(f"Run {manifest.id} has {manifest.repeats} repeats, and a regrade does not call the agent.")
    resumed = _latest_unfinished(project.root / manifest.golden_set.folder, project, manifest.id) if resume else None
    if resumed:
        options = resumed_options(options, resumed.manifest, project)
        budget.include(resumed.manifest.id)
    label, only_failed = options.label or manifest.label, manifest.selection.only_failed
    options = replace(options, repeats=options.repeats or manifest.repeats, label=label, only_failed=only_failed)
    return Job(regrade_source(record, options, project), options, budget, resumed)


def open_run(reference: str | Path, project: Project) -> Run:
    record = read_run(find_run(reference, project.home))
    manifest = record.manifest
    if manifest.state == "running":
        # It was killed, or is still going, so only the ledger knows what it has spent.
        manifest.spend = spend_of(project, manifest.id).to_json() | {"budget_usd": manifest.spend.get("budget_usd")}
        manifest.stops = ["The run was killed, or is still going."]
    refresh_trust(manifest, project)
    return Run(record)


def _latest_unfinished(folder: Path, project: Project, regrade_of: str | None = None) -> RunRecord:
    location, unreadable = project.location(folder), list[str]()
    for run_folder, manifest in list_runs(project.home, unreadable):
        is_wanted = (manifest.golden_set.folder, manifest.regrade_of) == (location, regrade_of)
        if is_wanted and manifest.state != "finished" and (regrade_of or manifest.purpose == "run"):
            return read_run(run_folder)
    raise InputError("\n".join([*unreadable, f"{location} has no unfinished run to resume. Run it without --resume."]))


def resumed_options(options: RunOptions, manifest: Manifest, project: Project) -> RunOptions:
    """What was not given again is as it was."""
    if manifest.judge and not options.is_judged:
        raise InputError(
            f"Run {manifest.id} is a judged run. To resume it, give --budget: the total for the whole run."
        )
    if options.is_judged and not manifest.judge:
        raise InputError(
            f"Run {manifest.id} has no judge. Resume it with --deterministic-only, then judge it with `judge regrade`."
        )
    return replace(
        options,
        label=options.label or manifest.label,
        only_failed=manifest.selection.only_failed,
        judge=options.judge or manifest.judge_flag,
        allow_same_family=options.allow_same_family or bool(manifest.judge and manifest.judge.family_rule_overridden),
        replies=options.replies or (project.root / manifest.replies if manifest.replies else None),
        cases=(not manifest.selection.only_failed and options.cases) or tuple(manifest.selection.ids),
        tags=options.tags or tuple(manifest.selection.tags),
        holdout=options.holdout or manifest.selection.holdout,
        repeats=options.repeats or manifest.repeats,
        votes=options.votes or manifest.votes,
        seed=manifest.seed if options.seed is None else options.seed,
        calls=options.calls or (manifest.judge.calls if manifest.judge else None),
        batch=options.batch or manifest.batch is not None,
        until_decided=options.until_decided or manifest.until_decided,
    )


def _judge_so_far(record: RunRecord) -> Lineage | None:
    """The judge that `auto` must stay with."""
    judge = record.manifest.judge
    return Lineage(judge.model, judge.family) if judge and _has_verdicts(record) else None


def _adopt(plan: Plan, record: RunRecord) -> None:
    """Refuse to mix the results of different inputs in one run."""
    then, now = record.manifest, plan.manifest
    changed = [name for key, name in _INPUT_NAMES.items() if then.fingerprints.get(key) != now.fingerprints.get(key)]
    changed += [f"--{name}" for name in ("repeats", "votes") if getattr(then, name) != getattr(now, name)]
    if (
        then.fingerprints.get("set") == now.fingerprints.get("set")
        and record.inputs.cases.keys() != plan.inputs.cases.keys()
    ):
        changed.append("the selection of cases")
    # Drawing again until a sample suits would void its confidence.
    if now.until_decided and then.seed != now.seed:
        changed.append("--seed")
    if record.inputs.baseline != plan.inputs.baseline:
        changed.append("--baseline")
    # A judge that never answered, say under a misspelt name, may be put right.
    if then.judge and now.judge and then.judge.digest != now.judge.digest and _has_verdicts(record):
        changed.append("the judge")
    if changed:
        raise InputError(
            f"Run {then.id} can't be resumed, because its inputs changed: {some_of(changed)}. "
            "Change them back, or run without --resume. Verdicts that the change leaves alone stay cached."
        )
    # A batch's reservation shrinks when it is collected, which another run may have done.
    spend = Spend.from_json(then.spend)
    spent = spend.total_usd - (spend.estimated_usd if then.batch else 0)
    if spent and spend_of(plan.project, then.id).total_usd < spent - Decimal("1e-6"):
        raise InputError(
            f"The ledger has lost what run {then.id} spent, so its budget could not be held. "
            "Restore the ledger, or run without --resume; its verdicts stay cached."
        )
    then.judge, then.judge_flag, then.label = now.judge, now.judge_flag, now.label
    then.batch, then.until_decided = then.batch or now.batch, now.until_decided


def _has_verdicts(record: RunRecord) -> bool:
    """Or has paid for some, which a batch will bring."""
    if record.manifest.batch and record.manifest.batch.pending:
        return True
    grades = (grade for result in record.graded.values() for grade in result.grades.values())
    return any(grade.layer == "judge" and grade.status in ("pass", "fail", "unsure") for grade in grades)
