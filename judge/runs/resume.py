"""Finishing a run that was stopped."""

from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from judge.core.budgets import Project, Spend
from judge.core.display import some_of
from judge.core.errors import InputError
from judge.judges.families import Lineage
from judge.llm.models import spend_of
from judge.runs.options import RunOptions
from judge.runs.plan import Plan
from judge.store.manifest import Manifest
from judge.store.reader import list_runs, read_run
from judge.store.record import RunRecord

_INPUT_NAMES = {
    "set": "the cases or knowledge",
    "rubric": "the rubric",
    "gate": "the gate",
    "agent": "the agent or its replies",
}


def latest_unfinished(folder: Path, project: Project, regrade_of: str | None = None) -> RunRecord:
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
        judge=options.judge or manifest.judge_flag,
        allow_same_family=options.allow_same_family or bool(manifest.judge and manifest.judge.family_rule_overridden),
        replies=options.replies or (project.root / manifest.replies if manifest.replies else None),
        cases=options.cases or tuple(manifest.selection.ids),
        tags=options.tags or tuple(manifest.selection.tags),
        holdout=options.holdout or manifest.selection.holdout,
        repeats=options.repeats or manifest.repeats,
        votes=options.votes or manifest.votes,
        seed=manifest.seed if options.seed is None else options.seed,
    )


def judge_so_far(record: RunRecord) -> Lineage | None:
    """The judge that `auto` must stay with."""
    judge = record.manifest.judge
    return Lineage(judge.model, judge.family) if judge and _has_verdicts(record) else None


def adopt(plan: Plan, record: RunRecord) -> None:
    """Refuse to mix the results of different inputs in one run."""
    then, now = record.manifest, plan.manifest
    changed = [name for key, name in _INPUT_NAMES.items() if then.fingerprints.get(key) != now.fingerprints.get(key)]
    changed += [f"--{name}" for name in ("repeats", "votes") if getattr(then, name) != getattr(now, name)]
    if (
        then.fingerprints.get("set") == now.fingerprints.get("set")
        and record.inputs.cases.keys() != plan.inputs.cases.keys()
    ):
        changed.append("the selection of cases")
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
    spent = Spend.from_json(then.spend).total_usd
    if spent and spend_of(plan.project, then.id).total_usd < spent - Decimal("1e-6"):
        raise InputError(
            f"The ledger has lost what run {then.id} spent, so its budget could not be held. "
            "Restore the ledger, or run without --resume; its verdicts stay cached."
        )
    then.judge, then.judge_flag = now.judge, now.judge_flag


def _has_verdicts(record: RunRecord) -> bool:
    grades = (grade for result in record.graded.values() for grade in result.grades.values())
    return any(grade.layer == "judge" and grade.status in ("pass", "fail", "unsure") for grade in grades)
