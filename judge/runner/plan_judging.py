"""The part of a plan that only a judged run has."""

from typing import TYPE_CHECKING

from judge.core.budgets import Project
from judge.core.case import Case
from judge.core.model_settings import EMBEDDED
from judge.core.rubric import Dimension
from judge.grading.families import Lineage
from judge.grading.local_judge import LocalJudge
from judge.grading.questions import criteria_of
from judge.grading.recorded import read_recorded
from judge.llm.models import Models
from judge.runner.judge_setup import open_judge, request_of
from judge.runner.judging import Judging
from judge.runner.options import RunOptions
from judge.store.manifest import AgentInfo, JudgeInfo

if TYPE_CHECKING:
    from judge.runner.cluster.remote import Cluster
    from judge.runner.plan import Source


def plan_judging(
    source: "Source",
    cases: tuple[Case, ...],
    agent: AgentInfo,
    project: Project,
    models: Models,
    options: RunOptions,
    show_progress: bool,
) -> tuple[Judging, JudgeInfo]:
    recorded = read_recorded(source.golden_set.folder)
    lineage = Lineage(agent.model, agent.family)
    request = request_of(source.golden_set, lineage, source.preferred_judge or recorded.judge)
    ready = open_judge(request, source.rubric.dimensions, project, models, options, show_progress, _criteria(cases))
    votes = 1 if ready.info.model == EMBEDDED else options.votes or 1
    explains_misses = ready.info.model != EMBEDDED and (models.budget == 0 or recorded.judge is not None)
    return Judging(ready.judge, votes, recorded, explains_misses), ready.info


def spread_judging(judging: Judging, cluster: "Cluster", concurrency: int) -> None:
    """An LLM judge needs nothing here, as its client is remote already."""
    if isinstance(judging.judge, LocalJudge):
        judging.judge.spread(cluster.judge_embedded, concurrency)


def _criteria(cases: tuple[Case, ...]) -> dict[str, Dimension]:
    dimensions: dict[str, Dimension] = {}
    for case in cases:
        for expect in (case.expect, *(turn.expect for turn in case.turns)):
            dimensions |= {f'the criteria of "{case.id}"': one for one in criteria_of(expect).values()}
    return dimensions
