"""Everything that a run needs, loaded and checked before anything is called."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from judge.agents.base import Agent
from judge.agents.build import build_agent
from judge.checks.checker import Checker
from judge.checks.knowledge import expiry_warnings, stale_reason
from judge.core.budgets import Project
from judge.core.case import Case
from judge.core.conversation import Conversation
from judge.core.digests import digest
from judge.core.golden_set import GoldenSet
from judge.core.rubric import Dimension, Rubric
from judge.core.version import VERSION
from judge.judges.base import Question
from judge.judges.choice import Lineage, agent_lineage, judge_kind
from judge.judges.questions import criteria_of, questions_of
from judge.judges.recorded import read_recorded
from judge.llm.budget import Budget
from judge.llm.models import Models
from judge.runs.baseline import baseline_warnings, find_baseline
from judge.runs.judging import Judging, open_judge, request_of
from judge.runs.lanes import Pace
from judge.runs.options import RunOptions
from judge.runs.provenance import git_commit, resolved_settings
from judge.sets.selection import select_cases
from judge.store.folder import new_run_id
from judge.store.record import (
    AgentInfo,
    BatchInfo,
    JudgeInfo,
    Manifest,
    Purpose,
    RubricInfo,
    RunInputs,
    RunRecord,
    Selection,
    SetInfo,
    seeded_order,
)

if TYPE_CHECKING:
    from judge.runs.cluster.remote import Cluster

_MAY_CHANGE = ("timeout", "concurrency", "api_key", "stateless")
"""The agent's settings that change no answer, and so may be put right before a run is resumed."""


@dataclass(frozen=True, slots=True)
class Source:
    """A set with its rubric, and whatever is to stand in for its own parts."""

    golden_set: GoldenSet
    rubric: Rubric
    agent: Agent | None = None
    agent_info: AgentInfo | None = None
    checker: Checker | None = None
    cases: tuple[Case, ...] | None = None
    preferred_judge: Lineage | None = None
    """What `auto` takes, ahead of the judge of verdicts.jsonl."""
    regrade_of: str | None = None
    earlier: RunRecord | None = None
    """A run of the same replies, whose judge this one's is held against."""
    rivals: tuple[Lineage, ...] = ()
    """The variants that run with it. One judge serves them all."""
    purpose: Purpose = "run"
    id_prefix: str = ""
    """Names its calls in the ledger, where the plan is for no stored run."""
    in_code: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    wrap_agent: Callable[[Agent], Agent] | None = None
    register: Callable[[RunRecord], None] = lambda record: None
    """Puts the run on its command's own record: before the first call, and again before it is marked as ended."""


@dataclass(slots=True)
class Plan:
    project: Project
    golden_set: GoldenSet
    inputs: RunInputs
    manifest: Manifest
    agent: Agent
    checker: Checker
    models: Models
    judging: Judging | None
    concurrency: int
    register: Callable[[RunRecord], None]
    warnings: list[str] = field(default_factory=list)
    cluster: "Cluster | None" = None
    earlier: RunRecord | None = None
    pace: Pace = field(default_factory=Pace)

    def shuffled_cases(self) -> list[Case]:
        return [self.inputs.cases[case] for case in seeded_order(self.inputs.cases, self.manifest.seed)]

    def stale_reason(self, case: Case) -> str | None:
        return stale_reason(case, self.golden_set, self.manifest.today)

    def questions(self, case: Case, conversation: Conversation) -> Iterator[Question]:
        return questions_of(case, conversation, self.inputs)


def make_plan(
    source: Source,
    options: RunOptions,
    budget: Budget,
    resumed: Manifest | None = None,
    is_dry: bool = False,
    show_progress: bool = False,
) -> Plan:
    golden_set, project, now = source.golden_set, budget.project, datetime.now(UTC)
    run_id, today = (resumed.id, resumed.today) if resumed else (source.id_prefix + new_run_id(now), now.date())
    cases = source.cases or select_cases(golden_set.cases, options.cases, options.tags, options.holdout)
    baseline_name, baseline = find_baseline(options.baseline, project, resumed)
    models = Models(budget, run_id, options.concurrency)
    models.requires_keys = not is_dry
    cluster = None
    if options.cluster and not is_dry:
        from judge.runs.cluster.remote import Cluster

        cluster = Cluster(options.cluster, golden_set)
        models.remote_client = cluster.client
    if cluster and not (source.agent or options.replies):
        agent = cluster.agent(cases, models)
    else:
        agent = source.agent or build_agent(golden_set, cases, models, options.replies)
    agent = source.wrap_agent(agent) if source.wrap_agent else agent
    agent_info = source.agent_info or _agent_info(golden_set, options)
    judging, judge_info = None, None
    if options.is_judged:
        judging, judge_info = _judging(source, cases, agent_info, models, options, show_progress)
        if cluster:
            judging.judge.spread(cluster.judge_embedded, options.concurrency)
    by_id = {case.id: case for case in cases}
    named = {golden_set.settings.policy, *(case.policy for case in cases)}
    policies = {name: policy for name, policy in golden_set.policies.items() if name in named}
    inputs = RunInputs(
        golden_set.written, by_id, golden_set.places, golden_set.knowledge, source.rubric, baseline, policies
    )
    manifest = Manifest(
        id=run_id,
        label=options.label,
        created=now,
        written_by=f"judge {VERSION}",
        today=today,
        golden_set=_set_info(golden_set, inputs, project),
        agent=agent_info,
        judge=judge_info,
        rubric=_rubric_info(source.rubric),
        selection=Selection(
            ids=list(options.cases), tags=list(options.tags), holdout=options.holdout, only_failed=options.only_failed
        ),
        repeats=options.repeats or 1,
        votes=judging.votes if judging else 1,
        seed=options.seed or 0,
        replies=project.location(options.replies) if options.replies else None,
        judge_flag=options.judge,
        baseline=baseline_name,
        regrade_of=source.regrade_of,
        until_decided=options.until_decided,
        batch=BatchInfo() if options.batch_order() else None,
        purpose=source.purpose,
        in_code=list(source.in_code),
        fingerprints=_fingerprints(source, options),
        spend={"budget_usd": None if budget.limit is None else float(budget.limit)},
    )
    checker = source.checker or Checker(golden_set, today)
    concurrency = min(options.concurrency, golden_set.settings.agent.concurrency or options.concurrency)
    warnings = [*source.warnings, *_warnings(golden_set, cases, today, options, judge_info)]
    warnings += baseline_warnings(baseline, manifest)
    if judging and not policies and (idle := [n for n, d in source.rubric.dimensions.items() if "policy" in d.needs]):
        warnings.append(f'There is no policy, so {", ".join(idle)} is not judged. Add "policy: FILE" to set.yaml.')
    if judging and judging.recorded.votes > judging.votes:
        votes = judging.recorded.votes
        warnings.append(f"verdicts.jsonl has {votes} votes for each grade. To get its majorities, add --votes {votes}.")
    return Plan(
        project,
        golden_set,
        inputs,
        manifest,
        agent,
        checker,
        models,
        judging,
        concurrency,
        source.register,
        warnings,
        cluster,
        source.earlier,
    )


def _judging(
    source: Source, cases: tuple[Case, ...], agent: AgentInfo, models: Models, options: RunOptions, show_progress: bool
) -> tuple[Judging, JudgeInfo]:
    recorded, budget = read_recorded(source.golden_set.folder), models.budget
    request = request_of(
        source.golden_set, Lineage(agent.model, agent.family), source.preferred_judge or recorded.judge
    )
    request = replace(request, rivals=source.rivals)
    ready = open_judge(
        request, source.rubric.dimensions, budget.project, models, options, show_progress, _criteria(cases)
    )
    votes = (options.votes or 1) if ready.judge.takes_votes else 1
    explains_misses = ready.judge.calls_provider and (budget.limit == 0 or recorded.judge is not None)
    return Judging(ready.judge, votes, recorded, explains_misses), ready.info


def _criteria(cases: tuple[Case, ...]) -> dict[str, Dimension]:
    dimensions: dict[str, Dimension] = {}
    for case in cases:
        for expect in case.expectations:
            dimensions |= {f'the criteria of "{case.id}"': one for one in criteria_of(expect).values()}
    return dimensions


def _agent_info(golden_set: GoldenSet, options: RunOptions) -> AgentInfo:
    lineage = agent_lineage(golden_set)
    kind = "replay" if options.replies else golden_set.settings.agent.kind
    files = [] if kind == "replay" else list(filter(None, agent_file_digests(golden_set)))
    return AgentInfo(
        kind=kind,
        model=lineage.model,
        family=lineage.declared or lineage.family,
        variant=golden_set.variant,
        settings={} if options.replies else resolved_settings(golden_set),
        files=digest(files) if files else None,
        commit=git_commit(golden_set.folder),
    )


def _set_info(golden_set: GoldenSet, inputs: RunInputs, project: Project) -> SetInfo:
    return SetInfo(
        name=golden_set.name,
        version=golden_set.settings.version,
        digest=golden_set.digest,
        folder=project.location(golden_set.folder),
        left_out=[case.id for case in golden_set.cases if case.id not in inputs.cases],
    )


def _rubric_info(rubric: Rubric) -> RubricInfo:
    dimensions = {name: dimension.digest() for name, dimension in rubric.dimensions.items()}
    return RubricInfo(name=rubric.name, version=rubric.version, digest=rubric.digest(), dimensions=dimensions)


def _fingerprints(source: Source, options: RunOptions) -> dict[str, str]:
    golden_set = source.golden_set
    return {
        "set": golden_set.digest,
        "rubric": source.rubric.digest(),
        "gate": digest(golden_set.written.get("gate")),
        "agent": agent_fingerprint(golden_set, options.replies),
    }


def agent_fingerprint(golden_set: GoldenSet, replies: Path | None = None) -> str:
    written = {key: value for key, value in golden_set.written["agent"].items() if key not in _MAY_CHANGE}
    files = [_file_digest(replies)] if replies else agent_file_digests(golden_set)
    return digest([written, golden_set.written.get("customer"), files])


def agent_file_digests(golden_set: GoldenSet) -> list[str | None]:
    """Of the files that the agent's settings name."""
    return [_file_digest(golden_set.folder / name) for name in golden_set.settings.agent.files() if name]


def _file_digest(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def _warnings(
    golden_set: GoldenSet, cases: tuple[Case, ...], today: date, options: RunOptions, judge_info: JudgeInfo | None
) -> Iterator[str]:
    yield from map(str, golden_set.warnings)
    yield from expiry_warnings(cases, golden_set, today)
    has_votes = (options.votes or 1) > 1
    if judge_info is None and (options.judge or has_votes or options.calls or options.until_decided):
        cause = "--deterministic-only" if options.deterministic_only else "no --budget"
        flags = "--judge and --votes" if options.judge or has_votes else "--calls and --until-decided"
        yield f"Nothing is judged in this run ({cause}), so {flags} have no effect."
    elif judge_info and has_votes and not judge_kind(judge_info.model).takes_votes:
        yield f"The {judge_info.model} judge always gives the same verdict, so --votes has no effect."
