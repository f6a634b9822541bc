"""Lints a rubric, and holds its anchors against the holdout cases of the sets that use it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from judge.agents.replay import ReplayAgent, load_replies
from judge.core.budgets import Project
from judge.core.conversation import Conversation
from judge.core.errors import InputError, Problem
from judge.core.golden_set import GoldenSet
from judge.formats.files import display_path
from judge.rubric_tools.holdout_copies import CaseText, holdout_copies
from judge.rubric_tools.lint import lint_problems, lint_warnings
from judge.sets.golden_set import in_reading_order, load_set
from judge.sets.rubric import RubricFile, sets_using
from judge.store import layout
from judge.store.folder import list_runs
from judge.store.lines import read_lines


@dataclass(slots=True)
class RubricCheck:
    problems: list[Problem]
    warnings: list[Problem]
    holdouts: dict[str, int]
    """How many holdout cases each set has that the anchors were held against."""


def check_rubric(file: RubricFile, set_folders: Sequence[Path], project: Project) -> RubricCheck:
    """With no `set_folders`, the project's own are found, and one that can't be read is only warned of."""
    check = RubricCheck(list(lint_problems(file)), list(lint_warnings(file)), {})
    unreadable: list[str] = []
    for folder in set_folders or sets_using(file.path, project, unreadable):
        try:
            _check_holdouts(check, file, load_set(folder, needs_agent=False), project)
        except InputError as error:
            if set_folders:
                raise
            unreadable.append(f"The holdout cases of {display_path(folder)} were not checked: {error.problems[0]}")
    check.problems = in_reading_order(check.problems, first=display_path(file.path))
    check.warnings += map(Problem, unreadable)
    return check


def _check_holdouts(check: RubricCheck, file: RubricFile, golden_set: GoldenSet, project: Project) -> None:
    name, held_out = display_path(golden_set.folder), sum(case.holdout for case in golden_set.cases)
    if held_out:
        check.problems += holdout_copies(file, _texts(golden_set, project), name)
    check.holdouts[name] = held_out


def _texts(golden_set: GoldenSet, project: Project) -> Iterator[CaseText]:
    cases = {case.id: case for case in golden_set.cases}
    for case in golden_set.cases:
        answers = (expect.answer for expect in (case.expect, *(turn.expect for turn in case.turns)))
        yield from (CaseText(case, "message", message) for message in case.script)
        yield from (CaseText(case, "reference answer", answer) for answer in answers if answer)
    stored = _stored_conversations(golden_set, project)
    for case_id, reply in dict.fromkeys((talk.case, turn.reply.text) for talk in stored for turn in talk.exchanges):
        if case_id in cases:
            yield CaseText(cases[case_id], "stored reply", reply)


def _stored_conversations(golden_set: GoldenSet, project: Project) -> Iterator[Conversation]:
    """From the set's replies file, and from each of its runs that took in a holdout case."""
    agent = golden_set.settings.agent
    if agent.replay and (path := golden_set.folder / agent.replay).is_file():
        replies = load_replies(path, agent)
        replay, cases = ReplayAgent(replies, golden_set.places), {case.id: case for case in golden_set.cases}
        for case_id, repeat in dict.fromkeys(key[:2] for key in replies.recordings):
            if case_id in cases:
                yield replay.recorded(cases[case_id], repeat)
    location, held_out = project.location(golden_set.folder), {c.id for c in golden_set.cases if c.holdout}
    for folder, manifest in list_runs(project.home):
        if manifest.golden_set.folder == location and held_out.difference(manifest.golden_set.left_out):
            yield from read_lines(folder / layout.CONVERSATIONS, Conversation.from_json, damaged=[])
