"""Gets a judge ready, and refuses a bad one before anything is called."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from judge.core.budgets import Project
from judge.core.errors import InputError, Place, Problem
from judge.core.golden_set import GoldenSet
from judge.core.model_settings import EMBEDDED, JudgeSettings
from judge.core.rubric import Dimension
from judge.formats.files import display_path
from judge.judges.base import Judge
from judge.judges.choice import Choice, choose_judge, with_model
from judge.judges.families import Lineage
from judge.judges.llm_judge import LlmJudge
from judge.judges.local_judge import LocalJudge, require_known_dimensions
from judge.llm.models import Access, Models
from judge.runs.options import RunOptions
from judge.runs.trust import fill_trust
from judge.sets.settings import has_reference
from judge.store.manifest import JudgeInfo


@dataclass(frozen=True, slots=True)
class JudgeRequest:
    """A `judge` section, wherever it was written, and whose replies it is to judge."""

    settings: JudgeSettings
    agent: Lineage
    folder: Path
    """Where relative paths start."""
    endpoint: str | None = None
    """`api_base` as written."""
    unset: tuple[Problem, ...] = ()
    place: Place | None = None
    recorded: Lineage | None = None
    """The judge that `auto` prefers."""


@dataclass(frozen=True, slots=True)
class ReadyJudge:
    judge: Judge
    info: JudgeInfo


def request_of(golden_set: GoldenSet, agent: Lineage, recorded: Lineage | None = None) -> JudgeRequest:
    written: dict[str, Any] = golden_set.written.get("judge") or {}
    return JudgeRequest(
        settings=golden_set.settings.judge,
        agent=agent,
        folder=golden_set.folder,
        endpoint=written.get("api_base"),
        unset=golden_set.unset.get("judge", ()),
        place=Place(display_path(golden_set.folder / "set.yaml")),
        recorded=recorded,
    )


def open_judge(
    request: JudgeRequest,
    dimensions: Mapping[str, Dimension],
    project: Project,
    models: Models,
    options: RunOptions,
    show_progress: bool = False,
    criteria: Mapping[str, Dimension] | None = None,
) -> ReadyJudge:
    settings = with_model(request.settings, options.judge)
    if options.allow_same_family:
        settings = settings.model_copy(update={"allow_same_family": True})
    if has_reference(settings.model) or has_reference(settings.family or ""):
        raise InputError(request.unset)
    choice = choose_judge(settings, request.agent, project.budgets, request.recorded, request.place)
    judge: Judge
    if choice.settings.model == EMBEDDED:
        require_known_dimensions({**dimensions, **(criteria or {})})
        judge = LocalJudge(models.cache, _model_dir(settings, request), show_progress)
    else:
        model = models.open(choice.settings, "judge", Access(request.endpoint, _unavailable(request, choice, models)))
        judge = LlmJudge(model, options.concurrency)
    info = JudgeInfo(
        model=choice.settings.model,
        family=choice.family,
        digest=judge.identity,
        why=choice.why,
        family_rule_overridden=choice.family_rule_overridden,
    )
    fill_trust(info, dimensions, bool(criteria), request.folder, project)
    return ReadyJudge(judge, info)


def _unavailable(request: JudgeRequest, choice: Choice, models: Models) -> str | None:
    """Cached verdicts need neither the key nor the endpoint, so their variables may be unset when nothing is paid."""
    if models.remote_client:
        return choice.unavailable
    if request.unset and models.budget.limit and models.requires_keys:
        raise InputError(request.unset)
    return str(request.unset[0]) if request.unset else choice.unavailable


def _model_dir(settings: JudgeSettings, request: JudgeRequest) -> Path | None:
    if settings.model_dir is None:
        return None
    if has_reference(settings.model_dir):
        raise InputError(request.unset)
    return request.folder / Path(settings.model_dir).expanduser()
