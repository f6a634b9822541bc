"""Whether some statements support one claim. Exact comparisons come first, and the model decides what is left."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from judge.grading.embedded.evidence import Statement, align, premise
from judge.grading.embedded.figures import Figure, figures, is_derived, unbacked
from judge.grading.embedded.inference import Inquiry, Pair, Similarities, together
from judge.grading.embedded.sentences import clauses
from judge.grading.embedded.words import content, coverage, is_negated, names, quote, spelled

ENTAILED = 0.7
CONTRADICTED = 0.9
SAME_TOPIC = 0.6
"""The share of a claim's words that a text must have to be about the same thing."""

_CONDITION = re.compile(r"\b(?:if|only|unless|when|provided|over|under|above|or more|at least|up to|until|before)\b")


class Standing(Enum):
    BACKED = auto()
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
    if finding.standing is Standing.UNBACKED and len(parts) > 1:
        findings = yield from together([examine(part, sources) for part in parts])
        return next(
            (each for each in findings if each.standing is not Standing.BACKED), Finding(claim, Standing.BACKED)
        )
    return finding


def wrong_figure(claim: str, sources: Sources) -> Finding | None:
    missing = [figure for figure in unbacked(claim, sources.figures) if not is_derived(figure, sources.figures)]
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
    contradicted = 0.0
    for statements in _readings(claim, nearest, sources):
        [inference] = yield [Pair(premise(statements), claim)]
        if inference.entailed >= ENTAILED:
            return Finding(claim, Standing.BACKED)
        contradicted = max(contradicted, inference.contradicted)
        if contradicted >= CONTRADICTED and coverage(claim, content(premise(nearest))) >= SAME_TOPIC:
            return Finding(claim, Standing.WRONG, f"contradicts {quote(nearest[0].text)}")
    if not nearest:
        return Finding(claim, Standing.UNBACKED, "is a claim, and there is no evidence.")
    if contradicted < 1 - ENTAILED and _only_rearranges(claim, nearest):
        return Finding(claim, Standing.BACKED)
    return Finding(claim, Standing.UNBACKED, f"is not supported. The nearest evidence is {quote(nearest[0].text)}")


def _readings(claim: str, nearest: list[Statement], sources: Sources) -> Iterator[list[Statement]]:
    """The premises to try in turn. The model is distracted by a sentence too many, and lost with one too few."""
    if nearest:
        yield sorted(nearest, key=sources.statements.index)
    if len(nearest) > 1:
        yield nearest[:1]
    new = content(claim) - content(premise(nearest))
    told = [statement for statement in sources.told if new & content(statement.text)]
    if told and re.search(r"\byour?\b", claim, re.IGNORECASE):
        yield [*told[-2:], *nearest]


def _only_rearranges(claim: str, nearest: Sequence[Statement]) -> bool:
    source = nearest[0].in_context
    return len(content(claim)) > 3 and content(claim) <= content(source) and is_negated(claim) == is_negated(source)


def contradiction(claim: str, sources: Sources) -> Inquiry[Finding | None]:
    """A near copy of a statement that says the opposite. Unrelated sentences look contradictory to the model."""
    if sources.quotes(claim) or coverage(claim, sources.vocabulary) < SAME_TOPIC:
        return None
    closest = sources.nearest(claim)[0]
    if min(coverage(claim, content(closest.in_context)), coverage(closest.text, content(claim))) < SAME_TOPIC:
        return None
    finding = yield from _infer(claim, sources)
    return finding if finding.standing is Standing.WRONG else None
