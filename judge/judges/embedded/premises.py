"""Picks the few sentences and records of the evidence that a claim is held against."""

from collections.abc import Collection

import numpy as np

from judge.core.text import count_words
from judge.judges.embedded.evidence import Field, Sources, Statement, terms
from judge.judges.embedded.models import LocalModels

CANDIDATES = 8
_CANDIDATES_ACROSS_LANGUAGES = 200
_RECORDS = 3
_MOST_STATEMENTS = 3
_LONGEST_PREMISE = 80


def ranked_for(
    claim: str, sources: Sources, models: LocalModels, is_foreign: bool, said_of: Collection[Field]
) -> list[Statement]:
    """By shared words and by meaning. Of two records that fit alike, the later is the truer."""
    wanted = terms(claim)
    weights = {term: 1 / np.log(2 + sources.frequency[term]) for term in sorted(wanted)}

    def shared(statement: Statement) -> float:
        own, around = terms(statement.text), terms(statement.context)
        found = sum(weight / (1 if term in own else 2) for term, weight in weights.items() if term in own | around)
        is_named = bool(statement.fields) and statement.fields[0] in said_of
        return float(found / (sum(weights.values()) or 1)) + is_named / 4

    def focus(statement: Statement) -> float:
        return len(wanted & terms(statement.text)) / (len(terms(statement.text)) + 1)

    best = sorted(sources.statements, key=shared)[::-1]
    most = _CANDIDATES_ACROSS_LANGUAGES if is_foreign else CANDIDATES
    records = [each for each in best if each.fields][:_RECORDS]
    candidates = [each.about(claim) for each in dict.fromkeys([*best[:most], *records])]
    cosines = models.closeness(claim, [each.in_context for each in candidates])
    cosine = dict(zip(candidates, cosines, strict=True))
    scores = {each: cosine[each] + shared(each) + focus(each) / 2 + bool(each.fields) / 4 for each in cosine}
    return sorted(scores, key=scores.__getitem__, reverse=True)


def covering(claim: str, ranked: list[Statement]) -> list[Statement]:
    """The nearest statement, then those that bring the most of what it lacks."""
    chosen, lacking = ranked[:1], terms(claim) - terms(ranked[0].in_context)
    while len(chosen) < _MOST_STATEMENTS:
        used = sum(count_words(each.in_context) for each in chosen)
        fitting = [each for each in ranked if each not in chosen and used + count_words(each.text) <= _LONGEST_PREMISE]
        best = max(fitting, key=lambda each: len(lacking & terms(each.in_context)), default=None)
        if best is None or not (lacking & terms(best.in_context) or (len(chosen) == 1 and len(lacking) > 2)):
            break
        chosen.append(best)
        lacking -= terms(best.in_context)
    return chosen
