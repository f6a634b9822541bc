"""Finds anchors that were copied from holdout cases, which would show the judge the answers to its test."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from judge.core.case import Case
from judge.core.errors import Problem
from judge.core.rubric import Anchor
from judge.judges.likeness import Words, nearly_same, words_of
from judge.rubric_tools.lint import anchor_title
from judge.sets.rubric import RubricFile

_TELLING_WORDS = 3
"""Anybody might write "ok" or "thank you", so a shorter text is a copy only beside another of the same case."""
_QUOTED_WORDS = 8

_Spot = tuple[str, int, str]
"""A dimension, the index of an anchor, and a part of it."""


@dataclass(frozen=True, slots=True)
class CaseText:
    case: Case
    part: str
    text: str


@dataclass(frozen=True, slots=True)
class _Match:
    source: CaseText
    is_exact: bool
    is_telling: bool


def holdout_copies(file: RubricFile, texts: Iterable[CaseText], set_name: str) -> Iterator[Problem]:
    """`texts` are of all the set's cases: one that an open case has too, such as a stock reply, gives nothing away."""
    copied: dict[tuple[str, int], dict[str, list[tuple[str, _Match]]]] = defaultdict(lambda: defaultdict(list))
    for (name, index, part), matches in _matches(file, texts).items():
        closest = [match for match in matches if match.is_exact] or matches
        if all(match.source.case.holdout for match in closest):
            for match in closest:
                copied[name, index][match.source.case.id].append((part, match))
    for (name, index), by_case in copied.items():
        for case, found in by_case.items():
            if len({part for part, _ in found}) > 1 or found[0][1].is_telling:
                parts = " and ".join(dict.fromkeys(match.source.part for _, match in found))
                yield Problem(
                    f'{anchor_title(name, index)} copies the {parts} of the holdout case "{case}" of {set_name}. '
                    "Replace the anchor, or take the case out of the holdout.",
                    file.place(name, "anchors", index),
                )
                break


def _matches(file: RubricFile, texts: Iterable[CaseText]) -> dict[_Spot, list[_Match]]:
    spots: dict[Words, list[_Spot]] = defaultdict(list)
    for name, dimension in file.rubric.dimensions.items():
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
