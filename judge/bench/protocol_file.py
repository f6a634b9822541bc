"""Loads a protocol with its set, holdout and rubric, and reports every problem at once."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from judge.bench.protocol import Protocol
from judge.bench.protocol_checks import case_problems, protocol_findings, rubric_findings
from judge.core.budgets import Project
from judge.core.errors import InputError, Place, Problem
from judge.core.golden_set import GoldenSet
from judge.core.rubric import Rubric
from judge.formats.files import display_path
from judge.formats.located import place_of
from judge.formats.validation import validate
from judge.formats.yaml_reader import read_yaml
from judge.sets.case_files import CaseReader
from judge.sets.environment import expand, missing_variables
from judge.sets.golden_set import Draft, in_reading_order, read_draft
from judge.sets.rubric_reader import find_rubric, load_rubric
from judge.sets.set_checks import SetChecker
from judge.sets.set_settings import parse_settings

PROTOCOL_FILE = "benchmark.yaml"


@dataclass(frozen=True, slots=True)
class Benchmark:
    path: Path
    protocol: Protocol
    rubric: Rubric
    golden_set: GoldenSet
    """With the holdout's cases."""
    sets: dict[str, GoldenSet]
    """By system: the same set with that system's agent, the time budget and the protocol's judge."""


def load_benchmark(path: Path, project: Project) -> Benchmark:
    path = path / PROTOCOL_FILE if path.is_dir() else path
    place = Place(display_path(path), 1)
    problems: list[Problem] = []
    data = read_yaml(path, problems)
    protocol = validate(Protocol, {} if data is None else data, place, problems)
    if protocol is None:
        raise InputError(in_reading_order(problems, first=place.file))
    rubric = _rubric(protocol, path.parent, project, place_of(data, ("rubric",), place), problems)
    try:
        draft = read_draft(path.parent / protocol.set, needs_agent=False)
        problems += _add_holdout(draft, protocol, path.parent, place_of(data, ("holdout",), place))
        golden_set = draft.finish()
    except InputError as error:
        raise InputError(in_reading_order([*problems, *error.problems], first=place.file)) from None
    findings = [*protocol_findings(protocol, golden_set), *(rubric_findings(protocol, rubric) if rubric else ())]
    problems += [Problem(message, place_of(data, at, place)) for at, message in findings]
    problems += case_problems(golden_set)
    sets = {name: _set_of(name, protocol, data, place, draft, golden_set, problems) for name in protocol.systems}
    if problems or rubric is None:
        raise InputError(in_reading_order(problems, first=place.file))
    return Benchmark(path, protocol, rubric, golden_set, sets)


def _rubric(protocol: Protocol, folder: Path, project: Project, place: Place, problems: list[Problem]) -> Rubric | None:
    try:
        return load_rubric(find_rubric(protocol.rubric, folder, project), project)
    except InputError as error:
        problems += [Problem(problem.message, problem.place or place) for problem in error.problems]
        return None


def _add_holdout(draft: Draft, protocol: Protocol, start: Path, place: Place) -> Iterator[Problem]:
    if protocol.holdout is None:
        return
    if unset := missing_variables(("holdout",), protocol.holdout):
        yield Problem(f"holdout needs the environment variable {unset[0]}, which is not set. Set it.", place)
        return
    folder = start / Path(expand(("holdout",), protocol.holdout)).expanduser()
    if not folder.is_dir():
        yield Problem(f"holdout must be a folder with cases.yaml or cases/, and {display_path(folder)} is none.", place)
        return
    for case, at in CaseReader(draft.parsed.settings.columns, draft.problems, draft.warnings).read_folder(folder):
        if isinstance(case, dict):
            case["holdout"] = True
        draft.loader.add(case, at)


def _set_of(
    name: str,
    protocol: Protocol,
    data: dict[str, Any],
    place: Place,
    draft: Draft,
    golden_set: GoldenSet,
    problems: list[Problem],
) -> GoldenSet:
    agent = data["systems"][name].get("agent")
    place = place_of(data, ("systems", name, "agent"), place)
    if agent and "timeout" in agent:
        message = "every system gets the same time. Take timeout out, and set time_budget_s."
        problems.append(Problem(message, place_of(agent, ("timeout",), place)))
    # A human baseline may have no agent. Its conversations are imported, so this one is never called.
    timed = copy(agent) if agent else {"replay": "imported", "family": "none"}
    timed["timeout"] = protocol.time_budget_s
    sections = {"agent": timed, "judge": data.get("judge") or {}}
    parsed = parse_settings({**draft.parsed.data, **sections}, place, problems)
    if agent:
        findings = SetChecker(draft.folder, parsed, draft.knowledge).check_agent_files()
        problems += [Problem(message, parsed.place_of(at)) for at, message in findings]
    return replace(golden_set, settings=parsed.settings, written=parsed.written(), unset=parsed.unset)
