"""Finds and reads ship.yaml, and the set that it names."""

from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from typing import Any

from judge.core.budgets import Project
from judge.core.errors import InputError, Place, Problem, did_you_mean
from judge.core.golden_set import GoldenSet
from judge.formats.files import display_path
from judge.formats.located import KeyPath, place_of
from judge.formats.tables import column_name
from judge.formats.tables.dates import parse_zone
from judge.formats.validation import validate
from judge.formats.yaml_reader import read_yaml
from judge.sets.environment import expand, map_texts
from judge.sets.golden_set import find_set_file, in_reading_order
from judge.sets.knowledge import load_knowledge, load_policy
from judge.sets.set_checks import SetChecker
from judge.sets.set_settings import parse_settings
from judge.ship.columns import COLUMNS, TAG
from judge.ship.settings import ShipSettings

SETTINGS_FILES = ("ship.yaml", "ship.yml")


@dataclass(frozen=True, slots=True)
class Setup:
    settings: ShipSettings
    zone: tzinfo
    folder: Path
    """That of the settings file, else of the export."""
    path: Path | None
    data: dict[str, Any]
    """As written, with its lines."""

    def place_of(self, *keys: str) -> Place:
        return place_of(self.data, keys, Place(display_path(self.path) if self.path else SETTINGS_FILES[0]))


def load_setup(tickets: Path, path: Path | None, project: Project) -> Setup:
    """`path`, else a ship.yaml beside the export, else one in the project's root, else the defaults."""
    usual = (folder / name for folder in (tickets.parent, project.root) for name in SETTINGS_FILES)
    path = path or next((one for one in usual if one.is_file()), None)
    if path is None:
        return Setup(ShipSettings(), parse_zone("UTC"), tickets.parent, None, {})
    problems: list[Problem] = []
    place, data = Place(display_path(path), 1), read_yaml(path, problems)
    data = {} if data is None else data
    expanded = map_texts(data, lambda at, text: expand(at, text) if at and at[0] == "judge" else text)
    settings = validate(ShipSettings, expanded, place, problems)
    if settings:
        problems += [Problem(message, place_of(data, at, place)) for at, message in _faults(settings)]
    if problems or settings is None:
        raise InputError(in_reading_order(problems, place.file))
    return Setup(settings, parse_zone(settings.zone), path.parent, path, data)


def _faults(settings: ShipSettings) -> list[tuple[KeyPath, str]]:
    faults: list[tuple[KeyPath, str]] = [
        (("columns", name), f'"{name}" is not one of our columns.{did_you_mean(name, COLUMNS)} Write OURS: THEIRS.')
        for name in settings.columns
        if column_name(name) not in COLUMNS and not column_name(name).startswith(TAG)
    ]
    try:
        parse_zone(settings.zone)
    except ValueError:
        faults.append((("zone",), f'"{settings.zone}" is not a known time zone. Write a name such as Europe/Berlin.'))
    return faults


def set_folder(setup: Setup, flag: Path | None) -> Path | None:
    named = flag or (setup.folder / setup.settings.set if setup.settings.set else None)
    return named and find_set_file(named).parent


def load_agent_set(setup: Setup, folder: Path | None, needs_agent: bool = False) -> GoldenSet:
    """A set with no cases: its agent, judge and knowledge. With no folder, what ship.yaml says of them."""
    problems: list[Problem] = []
    if folder:
        path = find_set_file(folder)
        data, place = read_yaml(path, problems), Place(display_path(path))
    else:
        data, place = {"agent": {"replay": "tickets", **(setup.data.get("agent") or {})}}, setup.place_of("judge")
    if setup.settings.judge and isinstance(data, dict):
        data["judge"] = setup.data["judge"]
    parsed = parse_settings(data, place, problems)
    knowledge = load_knowledge((folder or setup.folder) / "knowledge", problems)
    named = [parsed.settings.policy] if folder and parsed.settings.policy else []
    policies = {name: load_policy(name, path.parent, parsed.place_of(("policy",)), problems) for name in named}
    if folder and needs_agent:
        checker = SetChecker(folder, parsed, knowledge)
        findings = (*checker.check_settings(), *checker.check_agent_files())
        problems += [Problem(message, parsed.place_of(at)) for at, message in findings]
    if problems:
        raise InputError(in_reading_order(problems, place.file))
    return GoldenSet(
        folder or setup.folder,
        parsed.settings,
        parsed.written(),
        (),
        {},
        knowledge,
        "",
        parsed.unset,
        policies=policies,
    )
