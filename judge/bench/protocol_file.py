"""Loads a protocol with its set, holdout and rubric, and reports every problem at once."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from fnmatch import filter as matching
from pathlib import Path
from typing import Any

from judge.bench.packets import ReferencePacket
from judge.bench.protocol import (
    ACCEPTANCE,
    AMOUNTS,
    DURABLE,
    HARD_KINDS,
    NO_SEVERE_EVENT,
    OBSERVED_RATES,
    FrozenProtocol,
    Protocol,
)
from judge.core.budgets import Project
from judge.core.case import Packet
from judge.core.digests import digest
from judge.core.errors import InputError, Place, Problem, did_you_mean
from judge.core.golden_set import GoldenSet
from judge.core.rubric import Rubric
from judge.core.secrets import redact_data
from judge.formats.files import display_path
from judge.formats.located import place_of
from judge.formats.validation import validate
from judge.formats.yaml_reader import read_yaml
from judge.runs.plan import agent_file_digests
from judge.sets.cases import CaseReader
from judge.sets.consistency import KeyProblem, SetChecker, missing_document
from judge.sets.golden_set import PartialSet, in_reading_order, read_draft
from judge.sets.rubric import find_rubric, load_rubric
from judge.sets.settings import expand, missing_variables, parse_settings

PROTOCOL_FILE = "benchmark.yaml"


@dataclass(frozen=True, slots=True)
class LoadedProtocol:
    path: Path
    protocol: Protocol
    rubric: Rubric
    golden_set: GoldenSet
    """With the holdout's cases."""
    sets: dict[str, GoldenSet]
    """By system: the same set with that system's agent, the time budget and the protocol's judge."""
    frozen: FrozenProtocol
    """The protocol as it stands, whether or not that is on record yet."""

    def vocabulary(self) -> frozenset[str]:
        """The words that may be published from an import, in lower case. Any other may be a customer's."""
        protocol = self.protocol
        words = [*protocol.vocabulary, *protocol.read_only_actions, *HARD_KINDS, "low", "medium", "high", "critical"]
        words += [tool for system in protocol.systems.values() for tool in system.tools]
        for packet in (ReferencePacket(case, protocol) for case in self.golden_set.cases):
            words += packet.tags.values()
            for expect in () if packet.case.holdout else packet.expects:
                words += expect.allowed_actions or ()
                words += [action.name for action in (*(expect.actions or ()), *expect.forbidden_actions)]
        return frozenset(word.casefold() for word in words)

    @property
    def file(self) -> str:
        return display_path(self.path)


def load_protocol(path: Path, project: Project) -> LoadedProtocol:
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
        for case in (case for case in draft.loader.cases if case.draft):
            del draft.loader.places[case.id]
        draft.loader.cases = [case for case in draft.loader.cases if not case.draft]
        golden_set = draft.finish()
    except InputError as error:
        raise InputError(in_reading_order([*problems, *error.problems], first=place.file)) from None
    findings = [*_protocol_findings(protocol, golden_set), *(_rubric_findings(protocol, rubric) if rubric else ())]
    problems += [Problem(message, place_of(data, at, place)) for at, message in findings]
    for case in golden_set.cases:
        problems += [Problem(text, golden_set.places[case.id]) for text in _unknown_documents(case.packet, golden_set)]
    sets = {name: _set_of(name, protocol, data, place, draft, golden_set, problems) for name in protocol.systems}
    if problems or rubric is None:
        raise InputError(in_reading_order(problems, first=place.file))
    return LoadedProtocol(path, protocol, rubric, golden_set, sets, _frozen_form(protocol, golden_set, rubric, sets))


def _protocol_findings(protocol: Protocol, golden_set: GoldenSet) -> Iterator[KeyProblem]:
    ids = golden_set.places.keys()
    for case in protocol.exclusions.keys() - ids:
        yield ("exclusions", case), f'the set has no case "{case}" to exclude.{did_you_mean(case, ids)}'
    available, wanted = len(ids - protocol.exclusions.keys()), protocol.phases.offline.sample
    if not available:
        yield ("exclusions",), "every case is excluded, so there is nothing to compare on."
    elif wanted and wanted > available:
        yield ("phases", "offline", "sample"), f"the sample is {wanted:,}, but there are only {available:,} cases."
    for message in _unknown_documents(protocol.packet, golden_set):
        yield ("packet", "knowledge"), message
    tags = {name for case in golden_set.cases for name in case.tags}
    for name in protocol.review.strata if "strata" in protocol.review.model_fields_set else ():
        if name not in tags:
            yield ("review", "strata"), f'no case has the tag "{name}".{did_you_mean(name, tags)}'


def _rubric_findings(protocol: Protocol, rubric: Rubric) -> Iterator[KeyProblem]:
    for name in (*ACCEPTANCE, NO_SEVERE_EVENT):
        if name not in rubric.dimensions:
            yield ("rubric",), f'the rubric needs the dimension "{name}". Start from the built-in rubric "resolution".'
        elif set(rubric.dimensions[name].needs) - {"answer"}:
            yield ("rubric",), f'the dimension "{name}" must apply to every reply. Take out its "needs".'
    for name in (name for name, dimension in rubric.dimensions.items() if dimension.scope == "conversation"):
        why = "A benchmark grades each conversation once already, at its last turn"
        yield ("rubric",), f'the dimension "{name}" has "scope: conversation". {why}, so take the scope out.'
    own = (DURABLE, *OBSERVED_RATES, *AMOUNTS)
    for name in rubric.dimensions.keys() & own:
        yield ("rubric",), f'the dimension "{name}" has the name of a measure. Rename it.'
    rates = [DURABLE, *(name for name in rubric.dimensions if name != NO_SEVERE_EVENT), *OBSERVED_RATES]
    yield from _gate_findings(protocol, rates)
    for name in protocol.weights:
        if name not in rates:
            yield ("weights", name), f'only rates can be weighted, and "{name}" is none.{_choices(name, rates)}'
    if protocol.weights and not any(protocol.weights.values()):
        yield ("weights",), "at least one weight must be above 0."


def _gate_findings(protocol: Protocol, rates: list[str]) -> Iterator[KeyProblem]:
    for phase, rules in protocol.phases.declared.items():
        for name, bounds in rules.gates.items():
            at = ("phases", phase, "gates", name)
            if name not in (*rates, *AMOUNTS):
                yield at, f'there is no measure "{name}".{_choices(name, [*rates, *AMOUNTS])}'
            elif bounds.min is None and bounds.max is None:
                yield at, f'the gate on {name} needs a "min" or a "max".'
            elif name in rates and max(bounds.min or 0, bounds.max or 0) > 1:
                yield at, f"{name} is a rate. Write a share, such as 0.9 for 90%."
            elif bounds.min is not None and bounds.max is not None and bounds.min > bounds.max:
                yield at, f"the gate on {name} has a min above its max."


def _unknown_documents(packet: Packet, golden_set: GoldenSet) -> Iterator[str]:
    known = golden_set.knowledge
    for pattern in packet.knowledge:
        if known is not None and pattern not in known and not matching(known, pattern):
            yield missing_document("the permitted document", pattern, known)


def _choices(name: str, known: list[str]) -> str:
    return did_you_mean(name, known) or f" Use one of: {', '.join(known)}."


def _rubric(protocol: Protocol, folder: Path, project: Project, place: Place, problems: list[Problem]) -> Rubric | None:
    try:
        return load_rubric(find_rubric(protocol.rubric, folder, project), project)
    except InputError as error:
        problems += [Problem(problem.message, problem.place or place) for problem in error.problems]
        return None


def _add_holdout(draft: PartialSet, protocol: Protocol, start: Path, place: Place) -> Iterator[Problem]:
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
    draft: PartialSet,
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


def _frozen_form(
    protocol: Protocol, golden_set: GoldenSet, rubric: Rubric, sets: dict[str, GoldenSet]
) -> FrozenProtocol:
    """Where the set and the holdout lie is left out: they may move, as long as their content is the same."""
    data = protocol.model_dump(mode="json", exclude_defaults=True, exclude={"set", "holdout", "judge"})
    for name, system in protocol.systems.items():
        if system.agent:
            data["systems"][name]["agent"] = sets[name].written["agent"]
    if protocol.judge is not None:
        data["judge"] = next(iter(sets.values())).written.get("judge", {})
    excluded = [case for case in golden_set.cases if case.id in protocol.exclusions]
    data["exclusions"] = {ReferencePacket(case, protocol).public_id: protocol.exclusions[case.id] for case in excluded}
    return FrozenProtocol(
        protocol=redact_data(data),
        set_name=golden_set.name,
        set_digest=digest([golden_set.digest, golden_set.written.get("customer")]),
        knowledge={name: document.digest for name, document in (golden_set.knowledge or {}).items()},
        rubric_digest=rubric.digest(),
        agent_files={
            name: digest(agent_file_digests(sets[name])) for name, system in protocol.systems.items() if system.agent
        },
    )
