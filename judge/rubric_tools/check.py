"""judge rubric check: what is wrong with a rubric's anchors, found without a judge."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from judge.agents.replay import ReplayAgent, load_replies
from judge.core.budgets import Project
from judge.core.case import Case
from judge.core.conversation import Conversation
from judge.core.display import counted, some_of
from judge.core.errors import InputError, Problem, problems_json
from judge.core.golden_set import GoldenSet
from judge.core.rubric import Anchor, Dimension, Rubric
from judge.formats.files import display_path
from judge.judges.likeness import Wording, Words, nearly_same, words_of
from judge.labels.label import values_of
from judge.rubric_tools.probes import probes_of
from judge.sets.golden_set import in_reading_order, load_set
from judge.sets.rubric import RubricFile, sets_using
from judge.store import layout
from judge.store.folder import list_runs
from judge.store.lines import read_lines

_TELLING_WORDS = 3
"""Anybody might write "ok" or "thank you", so a shorter text is a copy only beside another of the same case."""
_QUOTED_WORDS = 8
_Spot = tuple[str, int, str]
"""A dimension, the index of an anchor, and a part of it."""
LEAST_ANCHORS = 3


@dataclass(slots=True)
class RubricCheck:
    problems: list[Problem]
    warnings: list[Problem]
    holdouts: dict[str, int]
    """How many holdout cases each set has that the anchors were held against."""


@dataclass(frozen=True, slots=True)
class _CaseText:
    case: Case
    part: str
    text: str


@dataclass(frozen=True, slots=True)
class _Match:
    source: _CaseText
    is_exact: bool
    is_telling: bool


def check_rubric(file: RubricFile, set_folders: Sequence[Path], project: Project) -> RubricCheck:
    """With no `set_folders`, the project's own are found, and one that can't be read is only warned of."""
    check = RubricCheck(list(_lint_problems(file)), list(_lint_warnings(file)), {})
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


def anchor_title(dimension: str, index: int) -> str:
    return f"anchor {index + 1} of {dimension}"


def rubric_json(rubric: Rubric) -> dict[str, Any]:
    return {"name": rubric.name, "version": rubric.version, "digest": rubric.digest()}


def check_json(rubric: Rubric, check: RubricCheck) -> dict[str, Any]:
    return {
        "rubric": rubric_json(rubric),
        "problems": problems_json(check.problems),
        "warnings": problems_json(check.warnings),
        "holdouts": check.holdouts,
    }


def check_summary(rubric: Rubric, check: RubricCheck) -> str:
    anchors = sum(len(dimension.anchors) for dimension in rubric.dimensions.values())
    found = counted(len(check.problems), "problem") if check.problems else "no problems"
    line = f"{rubric.name}: {found} in {counted(len(rubric.dimensions), 'dimension')} and {counted(anchors, 'anchor')}."
    if not check.holdouts:
        return f"{line} It was checked against no set's holdout cases: name a set with --set."
    held_out = counted(sum(check.holdouts.values()), "holdout case")
    return f"{line} Checked against {held_out} of {some_of(check.holdouts)}."


def holdout_copies(rubric: Rubric, golden_set: GoldenSet, project: Project) -> Iterator[tuple[str, int, str, str]]:
    """The dimension and index of each anchor that copies a holdout case, then that case, and its parts in words.

    A text that an open case has too, such as a stock reply, gives nothing away.
    """
    copied: dict[tuple[str, int], dict[str, list[tuple[str, _Match]]]] = defaultdict(lambda: defaultdict(list))
    for (name, index, part), matches in _matches(rubric, _texts(golden_set, project)).items():
        closest = [match for match in matches if match.is_exact] or matches
        if all(match.source.case.holdout for match in closest):
            for match in closest:
                copied[name, index][match.source.case.id].append((part, match))
    for (name, index), by_case in copied.items():
        for case, found in by_case.items():
            if len({part for part, _ in found}) > 1 or found[0][1].is_telling:
                yield name, index, case, " and ".join(dict.fromkeys(match.source.part for _, match in found))
                break


def _matches(rubric: Rubric, texts: Iterable[_CaseText]) -> dict[_Spot, list[_Match]]:
    spots: dict[Words, list[_Spot]] = defaultdict(list)
    for name, dimension in rubric.dimensions.items():
        for index, anchor in enumerate(dimension.anchors):
            for part, text in _texts_of(anchor):
                spots[words_of(text)].append((name, index, part))
    by_pair: dict[Words, list[Words]] = defaultdict(list)
    for own in spots:
        for pair in _pairs(own):
            by_pair[pair].append(own)
    matches: dict[_Spot, list[_Match]] = defaultdict(list)
    for source in texts:
        words = words_of(source.text)
        for own in dict.fromkeys(own for pair in _pairs(words) for own in by_pair.get(pair, ())):
            for spot in spots[own] if _is_copy(own, words) else ():
                matches[spot].append(_Match(source, own == words, len(words) >= _TELLING_WORDS))
    return matches


def _texts_of(anchor: Anchor) -> Iterator[tuple[str, str]]:
    yield from (("message", anchor.message), ("reply", anchor.reply or ""), ("answer", anchor.answer or ""))
    yield from (("history", message.content) for message in anchor.history)
    yield from ((step.role, step.content) for step in anchor.transcript)


def _pairs(words: Words) -> Iterable[Words]:
    """A copy shares two neighbouring words with its source, which spares comparing every text with every anchor."""
    return [words] if len(words) == 1 else dict.fromkeys(pairwise(words))


def _is_copy(first: Words, second: Words) -> bool:
    shorter, longer = sorted((first, second), key=len)
    is_quoted = len(shorter) >= _QUOTED_WORDS and f" {' '.join(shorter)} " in f" {' '.join(longer)} "
    return is_quoted or nearly_same(first, second)


def _lint_problems(file: RubricFile) -> Iterator[Problem]:
    for name, dimension in file.rubric.dimensions.items():
        yield from _too_few(file, name, dimension)
        yield from _repeats(file, name, dimension)
        yield from _shared_ids(file, name, dimension)


def _lint_warnings(file: RubricFile) -> Iterator[Problem]:
    """What is allowed, but probably not meant."""
    for name, dimension in file.rubric.dimensions.items():
        if dimension.scale != "binary" and dimension.pass_at == 1:
            yield Problem(f"{name} has pass_at 1, so no reply can fail it.", file.place(name, "pass_at"))
        for kind in dimension.probes or ():
            if not any(probes_of(kind, dimension)):
                message = f'{name} lists the probe "{kind}", but none that it applies to can be made from its anchors.'
                yield Problem(message, file.place(name, "probes"))
        for index, anchor in enumerate(dimension.anchors):
            title, place = anchor_title(name, index), file.place(name, "anchors", index)
            if lacking := [part for part in dimension.needs if not anchor.subject.has(part)]:
                yield Problem(
                    f"{title} has no {' or '.join(lacking)}, so a run never asks about a {dimension.scope} like it.",
                    place,
                )
            if hidden := [part for part in dimension.ignores if part != "reply" and anchor.subject.has(part)]:
                yield Problem(f"{title} has {' and '.join(hidden)}, which the dimension hides from the judge.", place)


def _too_few(file: RubricFile, name: str, dimension: Dimension) -> Iterator[Problem]:
    counts = Counter(anchor.label for anchor in dimension.anchors)
    key = "verdict" if dimension.scale == "binary" else "score"
    for value in values_of(dimension):
        if (count := counts[str(value)]) < LEAST_ANCHORS:
            yield Problem(
                f'{name} has {counted(count, "anchor")} with "{key}: {value}", and needs {LEAST_ANCHORS}. '
                f"Add {LEAST_ANCHORS - count} more.",
                file.place(name, "anchors"),
            )


def _repeats(file: RubricFile, name: str, dimension: Dimension) -> Iterator[Problem]:
    anchors = dimension.anchors
    wordings = [Wording.of(anchor.subject, dimension) for anchor in anchors]
    for index, (anchor, wording) in enumerate(zip(anchors, wordings, strict=True)):
        # A pass and a fail that are one word apart mark the border best, so only equals contradict each other.
        opposed = (n for n in range(index) if anchors[n].label != anchor.label and wordings[n] == wording)
        alike = (n for n in range(index) if anchors[n].label == anchor.label and wordings[n].is_near(wording))
        if (other := next(opposed, None)) is not None:
            verb = "contradicts"
            detail = f"the same {dimension.scope} gets {anchors[other].label} there and {anchor.label} here."
            detail += " Correct or remove one."
        elif (other := next(alike, None)) is not None:
            verb = "duplicates" if wordings[other] == wording else "nearly duplicates"
            detail = "it shows the judge nothing new. Replace it with a different example."
        else:
            continue
        here, there = (file.place(name, "anchors", number) for number in (index, other))
        earlier = f"anchor {other + 1} ({f'line {there.line}' if there.file == here.file else there})"
        yield Problem(f"{anchor_title(name, index)} {verb} {earlier}: {detail}", here)


def _shared_ids(file: RubricFile, name: str, dimension: Dimension) -> Iterator[Problem]:
    first: dict[str, int] = {}
    for index, anchor in enumerate(dimension.anchors):
        if anchor.id and first.setdefault(anchor.id, index) != index:
            yield Problem(
                f'{anchor_title(name, index)} has the id "{anchor.id}", as anchor {first[anchor.id] + 1} does. '
                "Rename one.",
                file.place(name, "anchors", index, "id"),
            )


def _check_holdouts(check: RubricCheck, file: RubricFile, golden_set: GoldenSet, project: Project) -> None:
    name, held_out = display_path(golden_set.folder), sum(case.holdout for case in golden_set.cases)
    if held_out:
        check.problems += (
            Problem(
                f'{anchor_title(dimension, index)} copies the {parts} of the holdout case "{case}" of {name}. '
                "Replace the anchor, or take the case out of the holdout.",
                file.place(dimension, "anchors", index),
            )
            for dimension, index, case, parts in holdout_copies(file.rubric, golden_set, project)
        )
    check.holdouts[name] = held_out


def _texts(golden_set: GoldenSet, project: Project) -> Iterator[_CaseText]:
    cases = {case.id: case for case in golden_set.cases}
    for case in golden_set.cases:
        answers = (expect.answer for expect in (case.expect, *(turn.expect for turn in case.turns)))
        yield from (_CaseText(case, "message", message) for message in case.script)
        yield from (_CaseText(case, "reference answer", answer) for answer in answers if answer)
    stored = _stored_conversations(golden_set, project)
    for case_id, reply in dict.fromkeys((talk.case, turn.reply.text) for talk in stored for turn in talk.exchanges):
        if case_id in cases:
            yield _CaseText(cases[case_id], "stored reply", reply)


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
