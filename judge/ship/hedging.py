"""Whether a reply signals doubt about what it says. The rules are for English."""

import re
from functools import cache, lru_cache

from judge.core.language import detect_language
from judge.core.text import normalise

_HEDGES = (
    r"\b(?:i|we)(?:'d| would)? (?:do not |don't )?(?:think|believe|guess|suppose|suspect|assume|reckon|imagine)\b",
    r"(?:\bnot|n't|\bcannot)(?: be| say for| know for)?(?: (?:entirely|completely|totally|quite|too|really|100%))? "
    r"(?:sure|certain|positive|confident)\b",
    r"\b(?:can't|cannot|unable to|not able to|couldn't|could not) (?:confirm|guarantee|promise|verify|tell)\b",
    r"\b(?:i|we) (?:do not|don't) know\b|\b(?:fairly|pretty|almost) (?:sure|certain)\b|\bno (?:guarantee|idea)\b",
    r"\b(?:maybe|perhaps|probably|possibly|presumably|apparently|likely|unlikely|unsure|uncertain|unclear|might)\b",
    r"\b(?:may|could) (?:not |well |still |also )?(?:be|have|vary|differ|take|change|apply|need|depend)\b",
    r"\b(?:seems?|appears?) (?:to|that|like|as)\b|\bit (?:seems|appears|looks like)\b",
    r"\bas far as (?:i|we)\b|\bto (?:the best of )?(?:my|our) knowledge\b|\bfrom what (?:i|we) can\b",
    r"\bif (?:i'm|i am) not (?:mistaken|wrong)\b|\bif i (?:remember|recall)\b|\b(?:my|best|a) guess\b",
    r"\b(?:let me|i'll|i will|i(?:'d| would)? (?:need|have) to) (?:just )?(?:double[- ]?)?(?:check|verify|confirm)\b",
    r"\b(?:please|worth|should) (?:double[- ]check|(?:check|confirm|verify)\w* (?:\w+ )?with)\b",
    r"\bdon't quote me\b|\bmy understanding is\b|\bcorrect me if\b",
)
# They sound tentative and leave the claim as firm as it was.
_POLITE = (
    r"\b(?:i|we) (?:think|believe) you(?:'ll| will| would|'d)(?: \w+)? (?:love|like|enjoy|be (?:happy|pleased))\b",
    r"\bwe believe in\b|\b(?:might|may) (?:also )?(?:like|enjoy|want to|wish to|be interested|"
    r"find (?:\w+ ){1,3}useful)",
    r"\b(?:questions?|concerns?|anything else)(?: that)? you (?:may|might) \w+|\b(?:may|might|could) (?:i|we|you)\b",
    r"\b(?:inconvenience|trouble|confusion|frustration) (?:\w+ ){1,2}(?:may|might) have\b",
    r"\bas you (?:may|might|probably) (?:\w+ )?(?:know|be aware|noticed|seen)\b|\b(?:maybe|perhaps) (?:i|"
    r"we) can help\b",
    r"\b(?:if|should) (?:anything|something|this|that|any of this)(?: is|'s| be| seems| remains)?(?: still)? unclear\b",
    r"\bhope (?:that )?(?:this|that|it) (?:may|might)\b|\bthere(?:'s| is) no guarantee on\b",
    r"\b(?:i'll|i will) confirm (?:\w+ ){0,2}(?:by|via|in an?) (?:e-?mail|text|sms)\b",
    r"\bif you(?:'re| are) (?:not sure|unsure|uncertain)\b|\blet me (?:just )?confirm(?::| that\b)",
    r"\b(?:let me|i'll|i will) (?:just )?check(?: \w+){0,3}[.…:!, -]+(?:yes|no|ok|okay|confirmed)\b",
)
_NEGATED = r"(?:\bnot|n't|\bno|\bnever|\bnothing|\bwithout)(?: (?:just|merely|only|at all|a|any))* '?$"
_DOUBT_WORDS = ("maybe", "perhaps", "probably", "unsure", "uncertain", "unclear", "a guess", "might")
_ENGLISH = r"\b(?:the|you|your|it's|i'm|with|and|this|that|are|within|from|it|can|have|our|please|days)\b"


@lru_cache(maxsize=4096)
def hedges(text: str) -> bool | None:
    """None for a reply in another language, which takes a judge or a person."""
    plain = normalise(text)
    if not _is_english(text, plain):
        return None
    hedge, polite, negated = _patterns()
    if not hedge.search(plain):
        return False
    plain = polite.sub(" ", plain)
    return any(
        not (found[0] in _DOUBT_WORDS and negated.search(plain[max(0, found.start() - 30) : found.start()]))
        for found in hedge.finditer(plain)
    )


def _is_english(text: str, plain: str) -> bool:
    if plain.isascii() and re.search(_ENGLISH, plain):
        return True
    return detect_language(text, "en") in (None, "en")


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    hedge = rf"(?:\b(?=\w)|(?=n't))(?:{'|'.join(_HEDGES)})"
    return re.compile(hedge), re.compile("|".join(_POLITE)), re.compile(_NEGATED)
