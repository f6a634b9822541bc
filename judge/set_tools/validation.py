"""Every problem of a golden set that can be found without calling anything."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NoReturn

from judge.agents.build import build_agent
from judge.agents.replay import ReplayAgent, load_replies
from judge.checks.knowledge import expiry_warnings, stale_reason
from judge.core.digests import short
from judge.core.display import counted
from judge.core.errors import InputError, Problem
from judge.core.golden_set import GoldenSet
from judge.core.rubric import Rubric
from judge.sets.golden_set import PartialSet, read_draft
from judge.sets.project import find_project
from judge.sets.rubric import draft_rubric


class _ModelWanted(Exception):
    """Opening a model takes a key and a price, which are for a run to check."""


class _UnopenedModels:
    def open(self, settings: object, purpose: str) -> NoReturn:
        raise _ModelWanted


def check_set(folder: Path) -> tuple[GoldenSet, Rubric, ReplayAgent | None]:
    """Raises one `InputError` with every problem of the set, its rubric, its agent and its replies."""
    draft = read_draft(folder)
    rubric = _rubric(draft)
    replay = _replay(draft)
    draft.problems.extend(_agent_problems(draft))
    golden_set = draft.finish()
    assert rubric is not None, "a missing rubric is one of the draft's problems"
    return golden_set, rubric, replay


def _agent_problems(draft: PartialSet) -> Sequence[Problem]:
    """Building the agent checks its URL, program, templates, mappings and knowledge, and starts nothing."""
    in_settings = any(found.place and found.place.file == draft.parsed.place.file for found in draft.problems)
    if in_settings or draft.parsed.settings.agent.replay or "agent" in draft.parsed.unset:
        return ()
    golden_set = replace(draft, problems=[]).finish()
    try:
        with suppress(_ModelWanted):
            build_agent(golden_set, [case for case in golden_set.cases if not case.customer], _UnopenedModels())
    except InputError as error:
        return error.problems
    return ()


def _rubric(draft: PartialSet) -> Rubric | None:
    try:
        return draft_rubric(draft, find_project())
    except InputError as error:
        draft.problems.extend(error.problems)
        return None


def _replay(draft: PartialSet) -> ReplayAgent | None:
    agent = draft.parsed.settings.agent
    if not agent.replay or not (draft.folder / agent.replay).exists():
        return None
    try:
        return ReplayAgent(load_replies(draft.folder / agent.replay, agent), draft.loader.places)
    except InputError as error:
        draft.problems.extend(error.problems)
        return None


def warnings_of(golden_set: GoldenSet, replay: ReplayAgent | None) -> Iterator[Problem]:
    today = datetime.now(UTC).date()
    yield from golden_set.warnings
    for problems in golden_set.unset.values():
        yield from problems
    yield from map(Problem, expiry_warnings(golden_set.cases, golden_set, today))
    yield from map(Problem, replay.warnings() if replay else ())
    for case in golden_set.cases:
        if reason := stale_reason(case, golden_set, today):
            yield Problem(f'"{case.id}" is stale: {reason}.', golden_set.places[case.id])
        if replay and (gap := replay.replay(case, 0).error):
            yield Problem(f'"{case.id}" will be an error: {gap.rstrip(".")}.', golden_set.places[case.id])


def set_json(golden_set: GoldenSet, rubric: Rubric) -> dict[str, Any]:
    return {
        "valid": True,
        "name": golden_set.name,
        "version": golden_set.settings.version,
        "digest": golden_set.digest,
        "cases": len(golden_set.cases),
        "holdout": sum(case.holdout for case in golden_set.cases),
        "knowledge": {name: document.digest for name, document in (golden_set.knowledge or {}).items()},
        "rubric": {"name": rubric.name, "digest": rubric.digest(), "dimensions": list(rubric.dimensions)},
    }


def summary_line(golden_set: GoldenSet, rubric: Rubric) -> str:
    held_out = sum(case.holdout for case in golden_set.cases)
    version = f" (version {golden_set.settings.version})" if golden_set.settings.version else ""
    parts = [
        counted(len(golden_set.cases), "case") + (f" ({held_out:,} held out)" if held_out else ""),
        counted(len(golden_set.knowledge or ()), "document"),
        f"rubric {rubric.name} with {counted(len(rubric.dimensions), 'dimension')}",
        f"digest {short(golden_set.digest)}",
    ]
    return f"{golden_set.name}{version} is valid: {', '.join(parts)}."
