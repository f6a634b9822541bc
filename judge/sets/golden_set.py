"""Loads a golden set's folder, and reports every problem of every file at once."""

import gc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import Any

from judge.core.case import Case
from judge.core.digests import digest
from judge.core.errors import InputError, Place, Problem
from judge.core.expect import Expect
from judge.core.golden_set import Document, GoldenSet, SetSettings, VariantSettings
from judge.formats.files import display_path
from judge.formats.yaml_reader import read_yaml
from judge.sets.cases import CaseLoader, CaseReader
from judge.sets.consistency import SetChecker
from judge.sets.knowledge import load_knowledge
from judge.sets.selection import has_tag, tag_hint
from judge.sets.settings import ParsedSettings, parse_settings, unreadable_settings
from judge.sets.variants import parse_variants

_SETTINGS = {"as_of", "retrieval_k", "tools"}
_RARE_KEYS = Case.model_fields.keys() - {"id", "message", "tags", "expect", "notes", "policy"}
_UNSET = {key: field.default for key, field in Expect.model_fields.items()}
# Encoding many cases in one call is several times quicker than one by one.
_BATCH = 1000

SET_FILES = ("set.yaml", "set.yml")
_MOST_PROBLEMS = 1000


def set_digest(
    settings: SetSettings,
    cases: Sequence[Case],
    knowledge: Mapping[str, Document] | None,
    policies: Mapping[str, Document],
) -> str:
    """The same for the same content, whatever the files' formats, names, order and line ends."""
    ordered = sorted(cases, key=attrgetter("id"))
    in_force = [policies[name].digest if (name := case.policy or settings.policy) else None for case in ordered]
    return digest(
        {
            "settings": settings.model_dump(mode="json", exclude_defaults=True, include=_SETTINGS),
            "cases": [_batch_digest(ordered[start : start + _BATCH]) for start in range(0, len(ordered), _BATCH)],
            "knowledge": {name: document.digest for name, document in (knowledge or {}).items()},
            **({"policies": in_force} if any(in_force) else {}),
        }
    )


def _batch_digest(cases: Sequence[Case]) -> str:
    shared = {id(case.expect): case.expect for case in cases}
    expects = {key: _content(expect) for key, expect in shared.items()}
    return digest([(case.id, case.message, case.tags, expects[id(case.expect)], _the_rest(case)) for case in cases])


def _content(expect: Expect) -> dict[str, Any]:
    """It has the digest of `to_json`, but looks only at the few keys that were written."""
    values = vars(expect)
    return {key: values[key] for key in expect.model_fields_set if values[key] != _UNSET[key]}


def _the_rest(case: Case) -> dict[str, Any]:
    if _RARE_KEYS.isdisjoint(written := case.model_fields_set):
        return {}
    return case.model_dump(mode="json", exclude_defaults=True, include=written & _RARE_KEYS)


@dataclass(frozen=True, slots=True)
class PartialSet:
    """A set as far as it could be read, with all that is wrong with it."""

    folder: Path
    parsed: ParsedSettings
    loader: CaseLoader
    knowledge: dict[str, Document] | None
    problems: list[Problem]
    warnings: list[Problem]
    variants: dict[str, ParsedSettings] = field(default_factory=dict)

    def finish(self) -> GoldenSet:
        if self.problems:
            raise InputError(in_reading_order(self.problems, first=self.parsed.place.file))
        settings, cases = self.parsed.settings, tuple(self.loader.cases)
        return GoldenSet(
            folder=self.folder,
            settings=settings,
            written=self.parsed.written(),
            cases=cases,
            places=self.loader.places,
            knowledge=self.knowledge,
            digest=set_digest(settings, cases, self.knowledge, self.loader.policies),
            unset=self.parsed.unset,
            warnings=tuple(self.warnings),
            policies=self.loader.policies,
            variants={name: VariantSettings(v.settings, v.written(), v.unset) for name, v in self.variants.items()},
        )


def load_set(folder: Path, needs_agent: bool = True) -> GoldenSet:
    """Without `needs_agent`, as when replies come from elsewhere, the agent's own files may be missing."""
    return read_draft(folder, needs_agent).finish()


def read_draft(folder: Path, needs_agent: bool = True, needs_cases: bool = True) -> PartialSet:
    path = find_set_file(folder)
    folder = path.parent
    problems: list[Problem] = []
    warnings: list[Problem] = []
    parsed = _read_settings(path, problems, warnings)
    knowledge = load_knowledge(folder / "knowledge", problems)
    checker = SetChecker(folder, parsed, knowledge)
    findings = [*checker.check_settings(), *(checker.check_agent_files() if needs_agent else ())]
    problems += [Problem(message, parsed.place_of(at)) for at, message in findings]
    variants = parse_variants(parsed, problems)
    for name, variant in variants.items() if needs_agent else ():
        own = (found for found in SetChecker(folder, variant, knowledge).check_agent_files() if found not in findings)
        problems += [
            Problem(f'in the variant "{name}", {text}', parsed.place_of(("variants", name))) for _, text in own
        ]
    loader = CaseLoader(checker, problems)
    with _collector_paused():
        for data, place in CaseReader(parsed.settings.columns, problems, warnings).read_folder(folder, needs_cases):
            if len(problems) >= _MOST_PROBLEMS:
                problems.append(Problem(f"Stopped at {place}, after {len(problems):,} problems. Fix those first."))
                break
            loader.add(data, place)
    # A case that could not be read may be the one with the tag.
    if needs_cases and not problems:
        problems += idle_tag_gates(parsed, loader.cases)
    return PartialSet(folder, parsed, loader, knowledge, problems, warnings, variants)


def idle_tag_gates(parsed: ParsedSettings, cases: Sequence[Case]) -> Iterator[Problem]:
    """A gate on a tag that no case has would never fail."""
    for tag in parsed.settings.gate.tags:
        if not any(has_tag(case, tag) for case in cases):
            message = f'no case has the tag "{tag}" of this gate.{tag_hint(cases, tag)}'
            yield Problem(message, parsed.place_of(("gate", "tags", tag)))


def find_set_file(path: Path) -> Path:
    """The set.yaml that a path means, whether it names the file or its folder."""
    if path.name in SET_FILES and path.is_file():
        return path
    if found := _set_file_in(path):
        return found
    what = "this folder has no set.yaml" if path.is_dir() else "this is not a golden set's folder"
    if not path.exists():
        what = "there is no such folder"
    nearby = [display_path(folder) for folder in _sets_near(path)]
    hint = f"Did you mean {' or '.join(nearby[:5])}?" if nearby else 'Start a set with "judge init DIR".'
    raise InputError(f"{what}. {hint}", Place(display_path(path)))


def in_reading_order(problems: Iterable[Problem], first: str) -> list[Problem]:
    def position(problem: Problem) -> tuple[bool, bool, str, int]:
        place = problem.place or Place("")
        return problem.place is None, place.file != first, place.file, place.line or 0

    return sorted(dict.fromkeys(problems), key=position)


def _set_file_in(folder: Path) -> Path | None:
    return next((folder / name for name in SET_FILES if (folder / name).is_file()), None)


def _sets_near(path: Path) -> list[Path]:
    if _set_file_in(path.parent):
        return [path.parent]
    around = path if path.is_dir() else path.parent
    return sorted(file.parent for pattern in ("*/set.yaml", "goldensets/*/set.yaml") for file in around.glob(pattern))


def _read_settings(path: Path, problems: list[Problem], warnings: list[Problem]) -> ParsedSettings:
    place = Place(display_path(path))
    try:
        return parse_settings(read_yaml(path, problems, warnings), place, problems)
    except InputError as error:
        problems += error.problems
        return unreadable_settings(place)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Loading makes many objects and no cycles, so the garbage collector would only rescan them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            # Together these file the new objects as old without scanning them.
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()
