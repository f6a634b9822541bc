"""How well some evidence supports one claim: a few general signals, weighed by a learned model."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from judge.core.language import detect_language
from judge.core.text import count_words
from judge.judges.embedded.evidence import Sources, Statement, terms
from judge.judges.embedded.figures import MONEY, Figure, figures, figures_offered, is_among
from judge.judges.embedded.learned import chances
from judge.judges.embedded.models import Floats, Inference, LocalModels
from judge.judges.embedded.text import content, content_words, is_negated, quote, spelled, stem

_ADDRESSES = re.compile(r"\b(?:your?|we|our|us|ihre?\w*|wir|sus?|usted|vous|votre|vos|nous)\b", re.IGNORECASE)
_CANDIDATES = 8
_CANDIDATES_ACROSS_LANGUAGES = 200
_MOST_STATEMENTS = 3
_LONGEST_PREMISE = 90
_ENTAILED = 0.9
_UNRELATED_WORDS, _SYNONYMS = 0.45, 0.8

DOUBT = 0.3
"""A chance that neither passes nor fails a claim."""

SIGNS = (1, 1, -1, -1, -1, -1, 1, 1, 1, -1, 1, -1, -1, 1, 0, -1, -1, -1)
"""Whether each signal of `compare` speaks for a claim, against it, or neither."""


class Finding(NamedTuple):
    claim: str
    support: float
    """The chance that the claim is sound."""
    why: str = ""
    is_refuted: bool = False
    """Whether the evidence plainly says otherwise. The model also sees contradictions where there are none."""

    def __str__(self) -> str:
        return f"{quote(self.claim)} {self.why}"


class ClaimComparison(NamedTuple):
    signals: Floats
    inference: Inference
    nearest: str
    new_words: list[str]
    rival: tuple[Figure, Figure] | None
    """A figure of the claim, and the one that the nearest evidence has in its place."""
    differs: bool
    """Whether the claim has a word, a figure or a negation that the nearest evidence lacks."""
    is_near_copy: bool


def examine(
    claim: str,
    sources: Sources,
    models: LocalModels,
    is_settled: Callable[[Figure], bool] = lambda _: False,
    called: str = "the evidence",
) -> Finding:
    if not sources.statements:
        return Finding(claim, 0, "is a claim, and there is no evidence: none was retrieved or given, or it is empty.")
    if any(_repeats(claim, each) for each in sources.statements):
        return Finding(claim, 1)
    found = compare(claim, sources, models, is_settled)
    chance = chances("support", found.signals)
    is_refuted = found.inference.contradicted > 0.5 and (bool(found.rival) or chance["wrong"] > chance["absent"] / 2)
    if found.rival and is_refuted:
        own, other = found.rival
        why = f"says {own.written}, but {called} has {other.written}: {quote(found.nearest)}"
        return Finding(claim, chance["right"] if is_among(own, sources.figures) else 0, why, True)
    if found.rival and not is_among(found.rival[0], sources.figures) and found.rival[0].measure not in MONEY:
        why = f"has {found.rival[0].written} only from the customer. The nearest is {quote(found.nearest)}"
        return Finding(claim, min(DOUBT, chance["right"]), why)
    if is_refuted:
        why = f"goes against {quote(found.nearest)}"
    else:
        unknown = f" Nothing there mentions {', '.join(map(quote, found.new_words[:4]))}." if found.new_words else ""
        why = f"is not in {called}.{unknown} The nearest is {quote(found.nearest)}"
    # A fail needs a difference that a reader can see, and a pass needs something in common.
    support = chance["right"] if found.differs else max(DOUBT, chance["right"])
    if found.new_words and content(claim) == content(" ".join(found.new_words)) and found.inference.entailed < 0.5:
        support = min(DOUBT, support)
    return Finding(claim, support, why, is_refuted and found.is_near_copy)


def addresses_customer(text: str) -> bool:
    return bool(_ADDRESSES.search(text))


def _repeats(claim: str, statement: Statement) -> bool:
    """Whether the claim is a sentence word for word, or only strings together the values of a record."""
    if not statement.fields:
        return spelled(claim) in (spelled(statement.text), spelled(statement.in_context))
    stated = terms(claim)
    is_covered = len(stated) > 1 and stated <= terms(statement.text)
    return is_covered and not is_negated(f"{claim} {statement.about(stated).text}")


def compare(claim: str, sources: Sources, models: LocalModels, is_settled: Callable[[Figure], bool]) -> ClaimComparison:
    is_foreign = _is_foreign(claim, sources)
    ranked = _ranked(claim, sources, models, is_foreign)
    chosen = _covering(claim, ranked)
    nearest = chosen[0].in_context
    premise = " ".join(dict.fromkeys(part for each in chosen for part in (each.context, each.text) if part))
    inference = _infer(claim, premise, ranked, models)

    words = content_words(claim)
    own, *others = models.meanings([claim, *(each.in_context for each in ranked[:_CANDIDATES])])
    likeness = (own.words @ np.vstack([each.words for each in others]).T).max(axis=1, initial=0)
    alike = np.clip((likeness - _UNRELATED_WORDS) / (_SYNONYMS - _UNRELATED_WORDS), 0, 1)

    def known(vocabulary: frozenset[str]) -> Floats:
        return np.array(np.maximum(alike, [stem(word) in vocabulary for word in words]))

    def share(found: Floats) -> float:
        return float((found.sum() + 0.5) / (len(words) + 0.5))

    anywhere, with_customer = known(sources.vocabulary), known(sources.vocabulary | sources.customer_vocabulary)
    verbatim = np.array([stem(word) in content(premise) for word in words], np.float32)
    aligned = share(alike if is_foreign else np.array([stem(word) in content(nearest) for word in words], np.float32))
    is_flipped = is_negated(claim) != is_negated(chosen[0].text)
    unsettled = [figure for figure in figures(claim) if not is_settled(figure)]
    rival = _rival(unsettled, claim, premise)
    unseen = 0 if is_foreign else np.log1p(len(content(claim) - sources.vocabulary - sources.customer_vocabulary))
    # Putting a rule to a customer takes new words, and retelling a fact takes few.
    is_impersonal = not addresses_customer(claim)
    is_read_whole = len(chosen) == len(sources.statements)
    copied = SequenceMatcher(None, spelled(claim).split(), spelled(chosen[0].text).split(), autojunk=False).ratio()
    is_altered = is_flipped or not terms(claim) <= terms(premise)
    signals = [
        inference.entailed,
        _log_odds(inference.entailed),
        inference.contradicted,
        inference.contradicted * aligned,
        inference.contradicted * is_flipped,
        aligned * is_flipped,
        share(alike if is_foreign else verbatim),
        share(anywhere),
        share(with_customer),
        np.log1p((1 - with_customer).sum()),
        max(float(own.whole @ each.whole) for each in others),
        copied * is_altered * (1 - inference.entailed),
        rival is not None,
        bool(figures(claim)) and all(is_among(figure, figures_offered(premise)) for figure in unsettled),
        is_foreign,
        unseen,
        unseen * is_impersonal,
        is_read_whole * (1 - inference.entailed),
    ]
    new_words = [word for word, score in zip(words, with_customer, strict=True) if score < 0.5]
    differs = is_flipped or not terms(claim) <= terms(nearest)
    new_words = list(dict.fromkeys(new_words))
    return ClaimComparison(np.array(signals, np.float32), inference, nearest, new_words, rival, differs, copied >= 0.5)


def _infer(claim: str, premise: str, ranked: list[Statement], models: LocalModels) -> Inference:
    """The model is lost with a sentence too few and distracted by one too many, so it gets more than one reading."""
    readings = [models.infer(premise, claim)]
    if readings[0].entailed < _ENTAILED:
        readings.append(models.infer(ranked[0].in_context, claim))
    contradicted = min(each.contradicted for each in readings)
    # A rule that seems to contradict the claim may be about another case, so the next ones are heard too.
    shared = [len(terms(claim) & terms(each.text)) for each in ranked[:_MOST_STATEMENTS]]
    for other, count in zip(ranked[1:], shared[1:], strict=False):
        if (
            contradicted > 0.5
            and max(each.entailed for each in readings) < _ENTAILED
            and count >= max(1, shared[0] - 1)
        ):
            readings.append(models.infer(other.in_context, claim))
    entailed = max(each.entailed for each in readings)
    return Inference(entailed, min(contradicted, 1 - entailed))


def _log_odds(chance: float) -> float:
    return float(np.log((chance + 0.002) / (1.002 - chance))) / 6


def _is_foreign(claim: str, sources: Sources) -> bool:
    """Whether the claim is in another language than the evidence, so that shared words say little."""
    if len(content(claim) & sources.vocabulary) > len(content(claim)) / 2:
        return False
    step = len(sources.statements) // 10 + 1
    own, other = detect_language(claim), detect_language(" ".join(each.text for each in sources.statements[::step]))
    return own is not None and own != (other or "en")


def _ranked(claim: str, sources: Sources, models: LocalModels, is_foreign: bool) -> list[Statement]:
    """By shared words and by meaning. Of two records that fit alike, the later is the truer."""
    wanted = terms(claim)
    weights = {term: 1 / np.log(2 + sources.frequency[term]) for term in sorted(wanted)}

    def shared(statement: Statement) -> float:
        own, around = terms(statement.text), terms(statement.context)
        found = sum(weight / (1 if term in own else 2) for term, weight in weights.items() if term in own | around)
        return float(found / (sum(weights.values()) or 1))

    def focus(statement: Statement) -> float:
        return len(wanted & terms(statement.text)) / (len(terms(statement.text)) + 1)

    best = sorted(sources.statements, key=shared)[::-1]
    most = _CANDIDATES_ACROSS_LANGUAGES if is_foreign else _CANDIDATES
    records = [each for each in best if each.fields][:2]
    candidates = [each if is_foreign else each.about(wanted) for each in dict.fromkeys([*best[:most], *records])]
    cosines = models.closeness(claim, [each.in_context for each in candidates])
    cosine = dict(zip(candidates, cosines, strict=True))
    scores = {each: cosine[each] + shared(each) + focus(each) / 2 + bool(each.fields) / 4 for each in cosine}
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _covering(claim: str, ranked: list[Statement]) -> list[Statement]:
    """The nearest statement, then those that bring the most of what it lacks."""
    chosen, lacking = ranked[:1], terms(claim) - terms(ranked[0].in_context)
    while len(chosen) < _MOST_STATEMENTS:
        room = _LONGEST_PREMISE - sum(count_words(each.in_context) for each in chosen)
        fitting = [each for each in ranked[:_CANDIDATES] if each not in chosen and count_words(each.in_context) <= room]
        best = max(fitting, key=lambda each: len(lacking & terms(each.in_context)), default=None)
        if best is None or not (lacking & terms(best.in_context) or (len(chosen) == 1 and len(lacking) > 2)):
            break
        chosen.append(best)
        lacking -= terms(best.in_context)
    return chosen


def _rival(stated: list[Figure], claim: str, premise: str) -> tuple[Figure, Figure] | None:
    spare = [figure for figure in figures(premise) if not is_among(figure, figures_offered(claim))]
    missing = [figure for figure in stated if not is_among(figure, figures_offered(premise))]
    pairs = ((own, other) for own in missing for other in spare)
    return next(((a, b) for a, b in pairs if a.measure and a.could_replace(b)), None)
