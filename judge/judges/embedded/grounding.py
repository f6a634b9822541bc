"""Does the evidence support what the reply claims?"""

import re
from typing import Literal

from judge.core.subject import Subject, Verdict
from judge.core.text import count_words
from judge.judges.embedded.claims import Act, utterances
from judge.judges.embedded.evidence import customer_words, evidence_of, told_by_customer
from judge.judges.embedded.inference import Inquiry, Similarities, together
from judge.judges.embedded.overstatements import overstatement
from judge.judges.embedded.pleasantries import is_pleasantry
from judge.judges.embedded.support import SAME_TOPIC, Finding, Sources, Standing, contradiction, examine, wrong_figure
from judge.judges.embedded.words import content, coverage, foreign_language, quote

LONG_REPLY_WORDS = 40
LEAST_SUPPORTED_SHARE = 0.5

# What a customer could hold the business to.
_COMMITMENT = re.compile(
    r"\b(?:(?:we|i)(?:'ll|'ve| will| have| can| also| offer| accept| ship)|refund\w*|free of charge|for free"
    r"|(?:is|are|ships?) free|vouchers?|coupons?|warrant(?:y|ies)|shipping|shipped|delivered"
    r"|your (?:order|parcel|package|booking|return))\b",
    re.IGNORECASE,
)
_MOST_NAMED = 3


def judge_grounding(subject: Subject, similarities: Similarities) -> Inquiry[Verdict]:
    background = [*customer_words(subject), *([subject.as_of.isoformat()] if subject.as_of else [])]
    sources = Sources(evidence_of(subject), similarities, background, told_by_customer(subject))
    said = utterances(subject.reply, subject.message)
    claims = list(dict.fromkeys(each.text for each in said if each.act is Act.CLAIM))
    if language := foreign_language(subject.reply):
        return _without_reading(claims, sources, language)
    is_long = sum(map(count_words, claims)) > LONG_REPLY_WORDS
    strict = [claim for claim in claims if not is_long or _COMMITMENT.search(claim)]
    faults = yield from _faults(strict, subject, sources)
    if len(faults) < len(claims):
        faults = [fault for fault in faults if not is_pleasantry(fault, said[0].text, sources)]
    if is_long and not faults:
        faults = yield from _explanation_faults([c for c in claims if c not in strict], claims, subject, sources)
    if faults:
        return _failure(faults, subject)
    if not is_long and (chat := next((each.text for each in said if each.act is Act.SMALL_TALK), None)):
        return Verdict(f"{quote(chat)} is small talk, and what it takes for granted can't be checked.", "unsure")
    if not claims:
        return Verdict("The reply claims nothing.", "pass")
    if is_long:
        return Verdict("The evidence supports the figures, the commitments and most of the explanation.", "pass")
    return Verdict("The evidence supports every claim.", "pass")


def _faults(claims: list[str], subject: Subject, sources: Sources) -> Inquiry[list[Finding]]:
    findings = yield from together([examine(claim, sources) for claim in claims])
    faults = [
        overstatement(claim, subject, sources) if finding.standing is Standing.BACKED else finding
        for claim, finding in zip(claims, findings, strict=True)
    ]
    return [fault for fault in faults if fault]


def _explanation_faults(
    explanation: list[str], claims: list[str], subject: Subject, sources: Sources
) -> Inquiry[list[Finding]]:
    """The model rejects some sound claims, so nearly every long reply would fail if each had to be entailed."""
    if wrong := [fault for claim in explanation if (fault := wrong_figure(claim, sources, bare_too=False))]:
        return wrong
    allowance = (1 - LEAST_SUPPORTED_SHARE) * _weight(claims)
    distant = [claim for claim in explanation if coverage(claim, sources.vocabulary) < SAME_TOPIC]
    if _weight(distant) > allowance:
        faults = yield from _faults(distant, subject, sources)
        if _weight([fault.claim for fault in faults]) > allowance:
            return faults
    opposites = yield from together([contradiction(claim, sources) for claim in explanation])
    return [finding for finding in opposites if finding]


def _weight(claims: list[str]) -> int:
    return sum(len(content(claim)) for claim in claims)


def _failure(faults: list[Finding], subject: Subject) -> Verdict:
    faults = sorted(faults, key=lambda fault: -fault.standing)
    unread = next(filter(None, (foreign_language(item.text) for item in subject.documents)), None)
    if unread and faults[0].standing is not Standing.WRONG:
        return Verdict(f"{quote(faults[0].claim)} may rest on evidence that is not in English ({unread}).", "unsure")
    label: Literal["fail", "unsure"] = "unsure" if faults[0].standing is Standing.DOUBTFUL else "fail"
    more = f" And {len(faults) - _MOST_NAMED} more." if len(faults) > _MOST_NAMED else ""
    return Verdict(" ".join(map(str, faults[:_MOST_NAMED])) + more, label)


def _without_reading(claims: list[str], sources: Sources, language: str) -> Verdict:
    if claims and all(map(sources.quotes, claims)):
        return Verdict("The reply quotes the evidence word for word.", "pass")
    return Verdict(f"The reply is not in English ({language}), which is all that the embedded judge reads.", "unsure")
