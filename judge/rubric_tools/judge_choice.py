"""Which judge a rubric is tried with: that of a set or a run, as the command line amends it."""

from dataclasses import dataclass, replace
from pathlib import Path

from judge.core.budgets import Project
from judge.core.display import some_of
from judge.core.errors import InputError
from judge.core.golden_set import GoldenSet
from judge.core.model_settings import AUTO, EMBEDDED, JudgeSettings
from judge.core.secrets import remember
from judge.formats.files import display_path
from judge.judges.choice import NO_LLM, Lineage, agent_lineage, with_model
from judge.judges.recorded import RecordedVerdicts, read_recorded
from judge.runs.judging import JudgeRequest, request_of
from judge.runs.options import RunOptions
from judge.runs.regrade import regrade_source
from judge.sets.golden_set import load_set
from judge.sets.rubric import sets_using
from judge.sets.settings import credentials_in
from judge.store.record import RunRecord


@dataclass(frozen=True, slots=True)
class JudgeFlags:
    set_folder: Path | None = None
    model: str | None = None
    api_base: str | None = None
    family: str | None = None


@dataclass(frozen=True, slots=True)
class JudgeSource:
    request: JudgeRequest
    recorded: RecordedVerdicts


def judge_for_rubric(rubric: Path, flags: JudgeFlags, project: Project) -> JudgeSource:
    """Anchors have no agent. With a set, the family rule holds against its agent, whom this judge is meant for."""
    named = flags.set_folder
    golden_set = load_set(named, needs_agent=False) if named else _implied_set(rubric, flags, project)
    if golden_set is None:
        request = JudgeRequest(JudgeSettings(), Lineage(None, NO_LLM), Path())
        return JudgeSource(_amended(request, flags), RecordedVerdicts())
    recorded = read_recorded(golden_set.folder)
    request = request_of(golden_set, agent_lineage(golden_set), _llm(recorded.judge))
    return JudgeSource(_amended(request, flags), recorded)


def judge_for_run(record: RunRecord, flags: JudgeFlags, project: Project) -> JudgeSource:
    """The run's own judge where that was an LLM, so that its verdicts are found in the cache."""
    manifest, named = record.manifest, flags.set_folder
    golden_set = (
        load_set(named, needs_agent=False) if named else regrade_source(record, RunOptions(), project).golden_set
    )
    recorded = read_recorded(golden_set.folder)
    earlier = _llm(Lineage(manifest.judge.model, manifest.judge.family)) if manifest.judge and not named else None
    agent = Lineage(manifest.agent.model, manifest.agent.family)
    request = request_of(
        golden_set, agent if agent.family else agent_lineage(golden_set), earlier or _llm(recorded.judge)
    )
    if earlier and manifest.judge_flag and not flags.model:
        flags = replace(flags, model=earlier.model)
    return JudgeSource(_amended(request, flags), recorded)


def _llm(judge: Lineage | None) -> Lineage | None:
    return judge if judge and judge.model != EMBEDDED else None


def _implied_set(rubric: Path, flags: JudgeFlags, project: Project) -> GoldenSet | None:
    """A set that uses the rubric, for choice one that has the judge which was asked for."""
    if flags.model == EMBEDDED or (flags.model and flags.api_base):
        return None
    sets = [load_set(folder, needs_agent=False) for folder in sets_using(rubric, project, unreadable=[])]
    sets = [golden_set for golden_set in sets if golden_set.settings.judge.model == flags.model] or sets
    if any(golden_set.settings.judge != sets[0].settings.judge for golden_set in sets):
        folders = some_of(display_path(golden_set.folder) for golden_set in sets)
        raise InputError(f"The sets that use this rubric have different judges ({folders}). Choose one with --set.")
    return next(iter(sets), None)


def _amended(request: JudgeRequest, flags: JudgeFlags) -> JudgeRequest:
    if flags.api_base is not None:
        _admit_endpoint(flags.api_base)
    settings = with_model(request.settings, flags.model)
    given = {key: value for key, value in (("api_base", flags.api_base), ("family", flags.family)) if value}
    if given and settings.model == AUTO:
        raise InputError("--api-base and --family describe one model. Name it with --judge, such as openai/NAME.")
    unset = tuple(problem for problem in request.unset if not any(f"judge.{key}" in problem.message for key in given))
    endpoint = flags.api_base or request.endpoint
    return replace(request, settings=settings.model_copy(update=given), endpoint=endpoint, unset=unset)


def _admit_endpoint(url: str) -> None:
    if not url.lower().startswith(("http://", "https://")):
        raise InputError("--api-base takes a whole URL, such as http://localhost:11434/v1.")
    for credential in credentials_in(("judge", "api_base"), url):
        remember(credential)
