"""Whether some statements support one claim. Exact comparisons come first, and the model decides what is left."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import IntEnum, auto

from judge.judges.embedded import phrases
from judge.judges.embedded.evidence import Statement, align, premise
from judge.judges.embedded.figures import Figure, figures, is_derived, unbacked, without_figures
from judge.judges.embedded.inference import Inquiry, Pair, Similarities, together
from judge.judges.embedded.sentences import clauses
from judge.judges.embedded.words import content, coverage, is_negated, names, quote, spelled

ENTAILED = 0.7
CONTRADICTED = 0.9
LIKELY = 0.5
SAME_TOPIC = 0.6
"""The share of a claim's words that a text must have to be about the same thing."""

_NEAR_COPY = 0.75
_ADDRESSES = re.compile(r"\b(?:you|your|yours|we|our|please)\b", re.IGNORECASE)
_REFERENT = re.compile(r"\b(?:my|the|this|these) (\w+)", re.IGNORECASE)
_CONDITION = re.compile(r"\b(?:if|only|unless|when|provided|over|under|above|or more|at least|up to|until|before)\b")


class Standing(IntEnum):
    """From best to worst."""

    BACKED = auto()
    DOUBTFUL = auto()
    UNBACKED = auto()
    WRONG = auto()


@dataclass(frozen=True, slots=True)
class Finding:
    claim: str
    standing: Standing
    why: str = ""

    def __str__(self) -> str:
        return f"{quote(self.claim)} {self.why}"


class Sources:
    """What claims are held against. `background` lends its names and figures, and `told` may be repeated back."""

    def __init__(
        self,
        statements: Sequence[Statement],
        similarities: Similarities,
        background: Sequence[str] = (),
        told: Sequence[Statement] = (),
    ) -> None:
        self.statements = statements
        self.similarities = similarities
        self.told = told
        texts = [statement.in_context for statement in statements]
        self.vocabulary = frozenset[str]().union(*map(content, texts))
        self.mentioned = frozenset[str]().union(*map(content, background))
        self.referents = content(" ".join(_REFERENT.findall(" ".join(background))))
        self.figures = list(dict.fromkeys(f for text in (*texts, *background) for f in figures(text, stated=False)))
        self._spelled = [spelled(statement.text) for statement in statements]

    def quotes(self, claim: str) -> bool:
        """Whether the claim is a statement, or a part of one that leaves out no negation or condition."""
        words = spelled(claim)
        for statement, source in zip(self.statements, self._spelled, strict=True):
            if words in source and (words == source or len(content(claim)) > 1):
                rest = source.replace(words, " ", 1).replace(" t ", "'t ")
                if not is_negated(rest) and not _CONDITION.search(rest) and not is_negated(statement.context):
                    return True
        return False

    def nearest(self, claim: str) -> list[Statement]:
        return align(claim, self.statements, self.similarities)


def examine(claim: str, sources: Sources) -> Inquiry[Finding]:
    if fault := wrong_figure(claim, sources) or _unknown_name(claim, sources):
        return fault
    if sources.quotes(claim):
        return Finding(claim, Standing.BACKED)
    finding = yield from _infer(claim, sources)
    parts = clauses(claim)
    if Standing.BACKED < finding.standing < Standing.WRONG and len(parts) > 1:
        findings = yield from together([examine(part, sources) for part in parts])
        return max(findings, key=lambda each: each.standing)
    return finding


def wrong_figure(claim: str, sources: Sources, bare_too: bool = True) -> Finding | None:
    missing = [figure for figure in unbacked(claim, sources.figures) if not is_derived(figure, sources.figures)]
    missing = [figure for figure in missing if bare_too or figure.measure not in (None, "site")]
    if not missing:
        return None
    instead = _rival(missing[0], sources.nearest(claim))
    ending = f"but the evidence has {instead.written}" if instead else "which is not in the evidence"
    return Finding(claim, Standing.WRONG, f"says {missing[0].written}, {ending}.")


def _rival(figure: Figure, statements: Sequence[Statement]) -> Figure | None:
    offered = (other for statement in statements for other in figures(statement.text))
    return next((other for other in offered if other.measure == figure.measure or other.number == figure.number), None)


def _unknown_name(claim: str, sources: Sources) -> Finding | None:
    known = sources.vocabulary | sources.mentioned
    # The model knows that the US is the United States, and figures cover dates.
    unknown = (name for name in names(claim) if not content(name) <= known and len(name) > 2 and not _is_date(name))
    name = next(unknown, None)
    return Finding(claim, Standing.UNBACKED, f"names {name}, which is not in the evidence.") if name else None


def _is_date(name: str) -> bool:
    return any(figure.measure in ("date", "weekday") for figure in figures(f"{name} 1"))


def _infer(claim: str, sources: Sources) -> Inquiry[Finding]:
    nearest = sources.nearest(claim)
    entailed = contradicted = 0.0
    for statements in _readings(claim, nearest, sources):
        [inference] = yield [Pair(phrases.plainly(premise(statements)), phrases.plainly(claim))]
        if inference.entailed >= ENTAILED:
            return Finding(claim, Standing.BACKED)
        entailed, contradicted = max(entailed, inference.entailed), max(contradicted, inference.contradicted)
        if contradicted >= CONTRADICTED and coverage(claim, content(premise(nearest))) >= SAME_TOPIC:
            return Finding(claim, Standing.WRONG, f"contradicts {quote(nearest[0].text)}")
    if contradicted < LIKELY and _rewords(claim, nearest, sources, entailed >= LIKELY):
        return Finding(claim, Standing.BACKED)
    if not nearest:
        return Finding(claim, Standing.UNBACKED, "is a claim, and there is no evidence.")
    if contradicted < LIKELY <= entailed:
        return Finding(claim, Standing.DOUBTFUL, f"may or may not follow from {quote(nearest[0].text)}")
    return Finding(claim, Standing.UNBACKED, f"is not supported. The nearest evidence is {quote(nearest[0].text)}")


def _readings(claim: str, nearest: list[Statement], sources: Sources) -> Iterator[list[Statement]]:
    """The premises to try in turn. The model is distracted by a sentence too many, and lost with one too few."""
    if nearest:
        yield sorted(nearest, key=sources.statements.index)
    if len(nearest) > 1:
        yield nearest[:1]
    if told := _told(claim, nearest, sources):
        yield [*told, *nearest]


def _told(claim: str, nearest: list[Statement], sources: Sources) -> list[Statement]:
    new = content(claim) - content(premise(nearest)) if re.search(r"\byour?\b", claim, re.IGNORECASE) else frozenset()
    return [statement for statement in sources.told if new & content(statement.text)][-2:]


def _rewords(claim: str, nearest: list[Statement], sources: Sources, is_likely: bool) -> bool:
    """The model calls a policy neutral once it is put to "you". Such a claim stands if it adds next to nothing."""
    source = premise([*_told(claim, nearest, sources), *nearest])
    if not source or (nearest and is_edit(claim, nearest[0].text)):
        return False
    stated = figures(nearest[0].text, stated=False) if nearest else ()
    shares_figure = any(figure.measure and any(map(figure.agrees_with, stated)) for figure in figures(claim))
    if not shares_figure and not _ADDRESSES.search(claim):
        return False
    if is_likely:
        return True
    words = content(without_figures(claim)) - phrases.EVERYDAY - phrases.FEELING
    if words & sources.mentioned and not words & content(source):
        # The evidence's figure, given as the answer to a question about something else.
        return False
    added = words - content(source) - sources.referents
    promised = content(" ".join(phrases.PROMISE.findall(claim)))
    if (is_negated(claim) and not is_negated(source)) or added & promised:
        return False
    return len(added) <= 1 if shares_figure else not added and bool(content(claim) & content(source))


def is_edit(claim: str, source: str) -> bool:
    """Whether the claim copies the source but for a word or two, which then matter."""
    return SequenceMatcher(None, spelled(claim).split(), spelled(source).split(), autojunk=False).ratio() >= _NEAR_COPY


def contradiction(claim: str, sources: Sources) -> Inquiry[Finding | None]:
    """Asks only when something visibly changed, as the model sees contradictions between unrelated sentences."""
    if sources.quotes(claim) or coverage(claim, sources.vocabulary) < SAME_TOPIC:
        return None
    closest = sources.nearest(claim)[0]
    if coverage(claim, content(closest.in_context)) < SAME_TOPIC:
        return None
    is_flipped = is_negated(claim) != is_negated(closest.text) and coverage(claim, content(closest.text)) >= _NEAR_COPY
    is_swapped = is_edit(claim, closest.text) and 0 < len(content(closest.text) - content(claim)) <= 2
    if not (is_flipped or is_swapped or unbacked(claim, figures(closest.in_context, stated=False))):
        return None
    finding = yield from _infer(claim, sources)
    return finding if finding.standing is Standing.WRONG else None
