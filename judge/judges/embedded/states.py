"""What is said of the customer is held to the record alone, as a policy has words for every kind of customer."""

import re
from itertools import pairwise

from judge.judges.embedded.evidence import Field, Sources
from judge.judges.embedded.models import LocalModels
from judge.judges.embedded.reading import Clause
from judge.judges.embedded.text import content, is_negated, quote, spelled

_OF_THE_CUSTOMER = re.compile(r"\b(?:you(?:'re| are| have| do)|your|was|were)\b", re.IGNORECASE)
_MIGHT = re.compile(r"\b(?:if|can|cannot|could|would|will|may|must|need|once|unless)\b", re.IGNORECASE)
_PHRASE_BREAK = re.compile(r", |\b(?:and|since|because) ", re.IGNORECASE)
_SURE, _LIKELY = 0.9, 0.25


def wrong_state(clause: Clause, sources: Sources, models: LocalModels) -> str | None:
    if clause.act in ("request", "courtesy"):
        return None
    label, _, answer = clause.text.rstrip(".").lower().rpartition(": ")
    if answer in ("yes", "no"):
        named = [] if content(label) & sources.customer_vocabulary else _only(label, sources)
        return next((_against(field) for field in named if {field.value.lower(), answer} == {"yes", "no"}), None)
    if _MIGHT.search(clause.text):
        return None
    for phrase in filter(_OF_THE_CUSTOMER.search, _PHRASE_BREAK.split(clause.text)):
        for field in _only(phrase, sources):
            if _differs(field, phrase, sources, models):
                return _against(field)
    return None


def _only(phrase: str, sources: Sources) -> list[Field]:
    """The fields that the phrase names, where all the records agree on their value."""
    named = [f for f in sources.fields if not f.figures and content(f.key) and content(f.key) <= content(phrase)]
    values = {field.key: {other.value for other in named if other.key == field.key} for field in named}
    return list({field.key: field for field in named if len(values[field.key]) == 1}.values())


def _differs(field: Field, phrase: str, sources: Sources, models: LocalModels) -> bool:
    if field.value.lower() in ("yes", "no"):
        is_flipped = is_negated(phrase) == (field.value.lower() == "yes")
        return is_flipped and models.infer(field.sentence, phrase).contradicted > _LIKELY
    if content(field.value) & content(phrase) and not is_negated(phrase):
        return False
    # Documents that speak of a "basic plan" and of a "family plan" show that the two are alternatives.
    prose = spelled(" ".join(each.text for each in sources.statements if not each.fields))
    named = [(kind, noun) for kind, noun in pairwise(spelled(phrase).split()) if content(kind) and content(noun)]
    kinds = [(kind, noun) for kind, noun in named if content(noun) == content(field.key) and not is_negated(phrase)]
    if any(f" {kind} {noun} " in prose and f"{spelled(field.value)}{noun} " in prose for kind, noun in kinds):
        return True
    return models.infer(f"Your {field.key} is {field.value}.", phrase).contradicted > _SURE


def _against(field: Field) -> str:
    return f"goes against the record: {quote(f'{field.key}: {field.value}')}"
