"""How well some evidence supports one claim, and the reason that a reader can check."""

from typing import NamedTuple

from judge.judges.embedded.evidence import Sources, Statement, terms
from judge.judges.embedded.figures import MONEY, is_among
from judge.judges.embedded.learned import chances
from judge.judges.embedded.models import LocalModels
from judge.judges.embedded.signals import Claim, ClaimComparison, compare
from judge.judges.embedded.text import is_negated, quote, spelled

DOUBT = 0.3
"""A chance that neither passes nor fails a claim."""

_SURE = 0.8
_LONG_COPY, _COPIED = 7, 0.8


class Finding(NamedTuple):
    claim: str
    support: float
    """The chance that the claim is sound."""
    why: str = ""
    is_refuted: bool = False
    """Whether the evidence plainly says otherwise. The model also sees contradictions where there are none."""
    comparison: ClaimComparison | None = None
    """None where no model was needed."""

    def __str__(self) -> str:
        return f"{quote(self.claim)} {self.why}"


def examine(claim: Claim, sources: Sources, models: LocalModels, called: str = "the evidence") -> Finding:
    if not sources.statements and not claim.lead:
        return Finding(
            claim.text, 0, "is a claim, and there is no evidence: none was retrieved or given, or it is empty."
        )
    if any(_repeats(claim.text, each) for each in sources.statements):
        return Finding(claim.text, 1)
    found = compare(claim, sources, models)
    support = chances("support_in_case" if sources.is_a_case else "support", found.signals)["sound"]
    nearest = quote(found.held_against[0])
    is_refuted = found.inference.contradicted > 0.5
    if found.rival and is_refuted:
        own, other = found.rival
        why = f"says {own.written}, but {called} has {other.written}: {nearest}"
        return Finding(
            claim.text,
            support if is_among(own, (f for f in sources.figures if f.measure or own.measure in MONEY)) else 0,
            why,
            True,
            found,
        )
    if found.rival and not is_among(found.rival[0], sources.figures) and found.rival[0].measure not in MONEY:
        why = f"has {found.rival[0].written} only from the customer. The nearest is {nearest}"
        return Finding(claim.text, min(DOUBT, support), why, False, found)
    if is_refuted:
        why = f"goes against {' with '.join(map(quote, found.held_against))}"
    else:
        unknown = f" Nothing there mentions {', '.join(map(quote, found.new_words[:4]))}." if found.new_words else ""
        why = f"is not in {called}.{unknown} The nearest is {nearest}"
    # A fail needs a difference that a reader can see. The model loses its way in a long copy.
    if not found.differs:
        is_long_copy = found.is_near_copy and not is_refuted and len(terms(claim.text)) >= _LONG_COPY
        support = max(support, _COPIED if is_long_copy else DOUBT)
    # And a pass needs something in common.
    if found.is_unrelated and not claim.lead:
        support = min(support, DOUBT)
    is_edit = found.inference.contradicted > _SURE and found.is_near_copy and found.differs and found.drops
    return Finding(claim.text, support, why, is_edit, found)


def _repeats(claim: str, statement: Statement) -> bool:
    """Whether the claim is a sentence word for word, or only strings together the values of a record."""
    if not statement.fields:
        return spelled(claim) in (spelled(statement.text), spelled(statement.in_context))
    stated = terms(claim)
    is_covered = len(stated) > 1 and stated <= terms(statement.text)
    named = [field.sentence for field in statement.fields if terms(field.sentence) & stated]
    return is_covered and not is_negated(" ".join([claim, *named]))
