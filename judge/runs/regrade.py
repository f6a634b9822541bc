"""Runs of replies that are at hand: a stored run's under today's checks and rubric, or ones that are given."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from judge.agents.base import RecordedAgent
from judge.checks.checker import Checker
from judge.core.budgets import Project
from judge.core.case import Case
from judge.core.conversation import Conversation, Exchange
from judge.core.display import counted, some_of
from judge.core.errors import InputError, Place, Problem
from judge.core.golden_set import GoldenSet
from judge.core.grade import Grade
from judge.core.rubric import Rubric
from judge.judges.choice import Lineage, agent_lineage
from judge.runs.options import RunOptions
from judge.runs.plan import Source
from judge.sets.golden_set import SET_FILES
from judge.sets.rubric import find_rubric, load_rubric, load_set_and_rubric
from judge.sets.selection import select_cases
from judge.sets.settings import parse_settings
from judge.store import layout
from judge.store.record import AgentInfo, RunRecord

_REQUEST = ("history", "context", "customer", "tools", "faults")


class StoredAgent(RecordedAgent):
    """Answers from a run's records."""

    def __init__(self, record: RunRecord) -> None:
        self._record = record

    def recorded(self, case: Case, repeat: int) -> Conversation:
        run = self._record.manifest.id
        stored = self._record.conversations.get((case.id, repeat))
        if _request(case) != _request(self._record.inputs.cases[case.id]):
            return Conversation(
                case.id, repeat, error=f"the case asks something else than in run {run}. Run the set again"
            )
        if stored is None or stored.skipped:
            return Conversation(case.id, repeat, error=f"run {run} stopped before it had a reply to this case")
        return stored


class _CheckerOfLostSet(Checker):
    """The user's own checks went with the set, so their grades of these same replies stand."""

    def __init__(self, golden_set: GoldenSet, record: RunRecord) -> None:
        super().__init__(replace(golden_set, cases=()), datetime.now(UTC).date())
        self._record = record

    def grade(self, case: Case, conversation: Conversation) -> dict[str, Grade]:
        result = self._record.graded.get((case.id, conversation.repeat))
        stored: Mapping[str, Grade] = result.grades if result else {}
        return {
            name: stored.get(name, grade) if grade.base_name == "python" and grade.status == "error" else grade
            for name, grade in super().grade(case, conversation).items()
        }


@dataclass(frozen=True)
class GivenAgent(RecordedAgent):
    exchange_of: Callable[[Case], Exchange]

    def recorded(self, case: Case, repeat: int) -> Conversation:
        return Conversation(case.id, repeat, (self.exchange_of(case),))


def regrade_source(record: RunRecord, options: RunOptions, project: Project) -> Source:
    manifest = record.manifest
    folder = project.root / manifest.golden_set.folder
    warnings, checker = [], None
    # Cases made of tickets, and what a program gave, are in no set's folder.
    has_no_folder = manifest.purpose in ("shadow", "ship") or bool({"cases", "checks", "rubric"} & {*manifest.in_code})
    if not has_no_folder and any((folder / name).is_file() for name in SET_FILES):
        golden_set, rubric = load_set_and_rubric(folder, project, needs_agent=False)
    else:
        golden_set = _stored_set(record, project)
        rubric, checker = _rubric_of_lost_set(golden_set, record, project), _CheckerOfLostSet(golden_set, record)
        if not has_no_folder:
            warnings.append(f"{manifest.golden_set.folder} is gone, so the run's own copy of the set is used.")
    answered = [case for case in golden_set.cases if case.id in record.inputs.cases]
    if not answered:
        raise InputError(f"None of the cases of run {manifest.id} is still in {manifest.golden_set.folder}.")
    return Source(
        golden_set,
        rubric,
        agent=StoredAgent(record),
        agent_info=_agent_info(record, golden_set),
        checker=checker,
        cases=select_cases(answered, options.cases, options.tags, holdout=True),
        regrade_of=manifest.id,
        earlier=record,
        purpose=manifest.purpose,
        in_code=tuple(manifest.in_code),
        warnings=(*warnings, *_differences(record, golden_set)),
    )


def _request(case: Case) -> tuple[object, ...]:
    return (case.script, *(getattr(case, name) for name in _REQUEST))


def _agent_info(record: RunRecord, golden_set: GoldenSet) -> AgentInfo:
    """Who wrote the replies, whatever the set names today, unless that was not known then."""
    then, now = record.manifest.agent, agent_lineage(golden_set)
    if Lineage(then.model, then.family).family:
        return then
    return then.model_copy(update={"model": then.model or now.model, "family": now.declared or now.family})


def _stored_set(record: RunRecord, project: Project) -> GoldenSet:
    inputs, info = record.inputs, record.manifest.golden_set
    problems: list[Problem] = []
    parsed = parse_settings(
        inputs.settings | {"name": info.name}, Place(str(record.folder / layout.SETTINGS)), problems
    )
    if problems:
        raise InputError(problems)
    return GoldenSet(
        folder=project.root / info.folder,
        settings=parsed.settings,
        written=inputs.settings,
        cases=tuple(inputs.cases.values()),
        places=inputs.places,
        knowledge=inputs.knowledge,
        digest=info.digest,
        unset=parsed.unset,
        policies=inputs.policies,
    )


def _rubric_of_lost_set(golden_set: GoldenSet, record: RunRecord, project: Project) -> Rubric:
    """Today's, where it was kept outside the set."""
    reference = golden_set.settings.rubric
    # "../rubric.yaml" can't be followed through a folder that is gone.
    beside = os.path.normpath(golden_set.folder.resolve() / reference)
    try:
        path = Path(beside) if Path(beside).is_file() else find_rubric(reference, golden_set.folder, project)
    except InputError:
        return record.inputs.rubric
    return load_rubric(path, project)


def _differences(record: RunRecord, golden_set: GoldenSet) -> list[str]:
    known = {*record.inputs.cases, *record.manifest.golden_set.left_out}
    new = [case.id for case in golden_set.cases if case.id not in known]
    gone = [case for case in record.inputs.cases if case not in golden_set.places]
    left_out = {"new since the run, with no reply": new, "no longer in the set": gone}
    return [
        f"Left out, as {why}: {counted(len(ids), 'case')} ({some_of(ids)})." for why, ids in left_out.items() if ids
    ]
