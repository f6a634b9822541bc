"""Loads a golden set with its rubric, and checks the grades that the set names against it."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from judge.core.budgets import Project
from judge.core.errors import InputError, Place, Problem, did_you_mean
from judge.core.expect import CHECK_NAMES, CRITERIA, SHARED_NAMES, Expect
from judge.core.golden_set import GoldenSet, SetSettings
from judge.core.grade import RULES, is_rule
from judge.core.rubric import Rubric
from judge.formats.located import KeyPath
from judge.sets.golden_set import Draft, read_draft
from judge.sets.rubric_reader import find_rubric, load_rubric


def load_set_and_rubric(folder: Path, project: Project, needs_agent: bool = True) -> tuple[GoldenSet, Rubric]:
    """Raises one InputError with the problems of both. See `load_set` for `needs_agent`."""
    draft = read_draft(folder, needs_agent)
    rubric = draft_rubric(draft, project)
    golden_set = draft.finish()
    assert rubric is not None, "a missing rubric is one of the draft's problems"
    return golden_set, rubric


def draft_rubric(draft: Draft, project: Project) -> Rubric | None:
    """None when there is a problem with it, which is added to the draft's."""
    parsed = draft.parsed
    if parsed.lost("rubric"):
        return None
    try:
        rubric = load_rubric(find_rubric(parsed.settings.rubric, draft.folder, project), project)
    except InputError as error:
        at = parsed.place_of(("rubric",))
        draft.problems.extend(Problem(problem.message, problem.place or at) for problem in error.problems)
        return None
    names = [(name, parsed.place_of(path)) for name, path in _names_in_settings(parsed.settings)]
    draft.problems.extend(_unknown_grades([*names, *draft.loader.grade_names], rubric, draft))
    draft.problems.extend(_names_used_twice(rubric, draft))
    return rubric


def _expectations(draft: Draft) -> Iterator[tuple[Expect, Place | None]]:
    yield draft.parsed.settings.defaults.expect, draft.parsed.place_of(("defaults", "expect"))
    for case in draft.loader.cases:
        for expect in (case.expect, *(turn.expect for turn in case.turns)):
            yield expect, draft.loader.places.get(case.id)


def _names_used_twice(rubric: Rubric, draft: Draft) -> Iterator[Problem]:
    for name in sorted(SHARED_NAMES & rubric.dimensions.keys()):
        for place in islice((at for expect, at in _expectations(draft) if getattr(expect, name) is not None), 1):
            yield Problem(f'"{name}" is a check here, and a dimension of {rubric.name}. Rename the dimension.', place)


def _names_in_settings(settings: SetSettings) -> Iterator[tuple[str, KeyPath]]:
    for number, name in enumerate(settings.defaults.expect.severe):
        yield name, ("defaults", "expect", "severe", number)
    for name in settings.gate.grades:
        yield name, ("gate", "grades", name)
    for tag, gate in settings.gate.tags.items():
        for name in gate.grades:
            yield name, ("gate", "tags", tag, "grades", name)


def _unknown_grades(names: Iterable[tuple[str, Place]], rubric: Rubric, draft: Draft) -> Iterator[Problem]:
    known = {*CHECK_NAMES, *SHARED_NAMES, CRITERIA, *rubric.dimensions}
    rules: set[str] | None = None
    has_problems = bool(draft.problems)
    hints = {"answer": ' Did you mean "correct_answer"?'} if "correct_answer" in known else {}
    for name, place in names:
        grade, at, turn = name.partition("@")
        if is_rule(grade) and RULES not in rubric.dimensions:
            if rules is None:
                rules = {f"{RULES}.{rule}" for expect, _ in _expectations(draft) for rule in expect.rules or ()}
            # A rule with a problem of its own is missing here, and one message about it is enough.
            if grade not in rules and not has_problems:
                hint = did_you_mean(grade, rules) or ' Define it under "rules" in an expect.'
                yield Problem(f'"{name}" names no rule of this set.{hint}', place)
                continue
        if grade.partition(".")[0] in known and (not at or turn.isdecimal()):
            continue
        if name not in hints:
            hints[name] = did_you_mean(name, known) or f" Its dimensions are: {', '.join(rubric.dimensions)}."
        yield Problem(f'"{name}" is neither a check nor a dimension of the rubric {rubric.name}.{hints[name]}', place)
