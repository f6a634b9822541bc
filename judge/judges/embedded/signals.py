"""Holds a claim against the evidence, and gives the general signals that a learned model weighs."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from judge.core.language import detect_language
from judge.judges.embedded.evidence import Field, Sources, Statement, as_premise, terms
from judge.judges.embedded.figures import Figure, figures, figures_offered, is_among
from judge.judges.embedded.learned import filler_words
from judge.judges.embedded.models import Inference, LocalModels
from judge.judges.embedded.premises import CANDIDATES, covering, ranked_for
from judge.judges.embedded.text import content, content_words, is_negated, spelled, stem

_BORNE_OUT = 0.7
_SURE = 0.9
_GLOSSED = re.compile(r"(?<= )(?:[A-Z][a-z]+ ){1,3}\(([A-Z]{3,8})\)")
"""A code with its name spelled out, which no record need have."""
_SYNONYMS = 0.72


class Claim(NamedTuple):
    text: str
    is_settled: Callable[[Figure], bool] = lambda _: False
    """Whether a figure of it comes from a record or from arithmetic, where the model could only blur it."""
    said_of: Collection[Field] = ()
    lead: Sequence[Statement] = ()
    """What it is held against first."""


class ClaimComparison(NamedTuple):
    for_it: list[float]
    against_it: list[float]
    inference: Inference
    held_against: list[str]
    """The nearest statement, and the others of its reading if they are what goes against the claim."""
    new_words: list[str]
    rival: tuple[Figure, Figure] | None
    """A figure of the claim, and the one that the nearest evidence has in its place."""
    differs: bool
    """Whether it has a word, a figure or a negation that the nearest evidence lacks, or plainly goes against it."""
    is_near_copy: bool
    is_unrelated: bool
    """Whether no word of it, nor a synonym, is in the evidence."""
    drops: bool
    """Whether it lacks a word, a figure or a negation that the nearest evidence has."""

    @property
    def signals(self) -> list[float]:
        return [*self.for_it, *(-signal for signal in self.against_it)]


def compare(claim: Claim, sources: Sources, models: LocalModels) -> ClaimComparison:
    codes = {field.value for field in sources.fields}
    text = _GLOSSED.sub(lambda gloss: gloss[1] if gloss[1] in codes else gloss[0], claim.text)
    is_foreign = is_in_another_language(text, sources)
    ranked = [*claim.lead, *ranked_for(text, sources, models, is_foreign, claim.said_of)]
    chosen = covering(text, ranked)
    nearest, premise = chosen[0], as_premise(chosen)
    readings = _infer(text, _readings(text, chosen, ranked, sources), models)
    best = max(readings, key=lambda each: each.entailed + each.idle)
    sound = min(1, best.entailed + best.idle)
    refuted = [min(1 - sound, each.contradicted) for each in readings]
    contradicted, absent = max(refuted), 1 - sound - max(refuted)

    words = content_words(text)
    own, *others = models.meanings([text, *(each.in_context for each in ranked[:CANDIDATES])])
    likeness = (own.words @ np.vstack([each.words for each in others]).T).max(axis=1, initial=0)
    known = sources.vocabulary | sources.customer_vocabulary | filler_words()
    unseen = [(word, alike) for word, alike in zip(words, likeness, strict=True) if stem(word) not in known]
    new_words = list(dict.fromkeys(word for word, alike in unseen if alike < _SYNONYMS))
    is_unrelated = bool(words) and likeness.max() < _SYNONYMS and terms(text).isdisjoint(sources.frequency)
    novelty = 0 if is_foreign else np.log1p(len({stem(word) for word, _ in unseen} - sources.earlier_vocabulary))
    aligned = (len(terms(text) & terms(nearest.in_context)) + 0.5) / (len(terms(text)) + 0.5)
    is_flipped = is_negated(text) != is_negated(nearest.text)
    unsettled = [figure for figure in figures(text) if not claim.is_settled(figure)]
    rival = _rival(unsettled, text, premise)
    copied = SequenceMatcher(None, spelled(text).split(), spelled(nearest.text).split(), autojunk=False).ratio()
    misplaced = (content(text) & sources.values) - content(premise)
    # A high power is near 0 unless the model is all but sure.
    for_it = [
        sound,
        np.log((sound + 0.002) / (1.002 - sound)) / 6,
        max(float(own.whole @ each.whole) for each in others),
        len(unsettled) < len(figures(text)),
        np.log1p(len(terms(text) & terms(premise))),
        bool(claim.lead),
        bool(nearest.fields),
    ]
    against_it = [
        contradicted,
        min(refuted),
        min(refuted) ** 8,
        readings[0].contradicted ** 8,
        readings[0].contradicted ** 8 * is_flipped,
        contradicted * aligned,
        contradicted * is_flipped * (not nearest.fields),
        contradicted * bool(novelty),
        contradicted * bool(misplaced),
        (1 - sound) * any(word.istitle() and not text.startswith(word) for word in new_words),
        contradicted * (not figures(text)),
        (1 - sound) * bool(misplaced),
        (1 - sound) * (rival is not None),
        (1 - sound) * copied,
        absent * novelty,
        absent * len(new_words) / (len(words) + 1),
        absent * (not figures(text)),
        novelty,
    ]
    differs = is_flipped or not terms(text) <= terms(nearest.in_context)
    # A true contradiction holds both ways round.
    differs = differs or (contradicted > _SURE and models.infer(text, nearest.text).contradicted > _SURE)
    return ClaimComparison(
        list(map(float, for_it)),
        list(map(float, against_it)),
        best._replace(contradicted=contradicted),
        [each.shown(text) for each in (chosen if refuted[0] > refuted[-1] + 0.1 or refuted[0] > _SURE else chosen[:1])],
        new_words,
        rival,
        differs=differs,
        is_near_copy=copied >= 0.5,
        is_unrelated=is_unrelated,
        drops=is_flipped or not terms(nearest.text) <= terms(text),
    )


def _readings(claim: str, chosen: list[Statement], ranked: list[Statement], sources: Sources) -> Iterator[str]:
    """The model is lost with a sentence too few and distracted by one too many, so it may get several readings."""
    yield as_premise(sources.in_order(chosen))
    yield as_premise(chosen[:1] if len(chosen) > 1 else sources.in_order(ranked[:2]))
    lacking = terms(claim) - terms(as_premise(chosen))
    told = max(sources.told, key=lambda each: len(lacking & terms(each.text)), default=None)
    if told and lacking & terms(told.text):
        yield as_premise([told, *sources.in_order(chosen[:2])])


def _infer(claim: str, premises: Iterable[str], models: LocalModels) -> list[Inference]:
    found = []
    for premise in premises:
        found.append(models.infer(premise, claim))
        is_refuted = len(found) > 1 and all(each.contradicted > _SURE for each in found)
        if is_refuted or found[-1].entailed + found[-1].idle >= _BORNE_OUT:
            break
    return found


def is_in_another_language(claim: str, sources: Sources) -> bool:
    """Than the evidence, so that shared words say little."""
    if len(content(claim) & sources.vocabulary) > len(content(claim)) / 2:
        return False
    step = len(sources.statements) // 10 + 1
    own, other = detect_language(claim), detect_language(" ".join(each.text for each in sources.statements[::step]))
    return own is not None and own != (other or "en")


def _rival(stated: list[Figure], claim: str, premise: str) -> tuple[Figure, Figure] | None:
    spare = [figure for figure in figures(premise) if not is_among(figure, figures_offered(claim))]
    missing = [figure for figure in stated if not is_among(figure, figures_offered(premise))]
    pairs = ((own, other) for own in missing for other in spare)
    return next(((a, b) for a, b in pairs if a.measure and a.could_replace(b)), None)
