"""Is the reply free of padding, repetition and detail that nobody asked for?"""

import re
from itertools import combinations

from judge.core.subject import Subject, Verdict
from judge.core.text import count_words
from judge.judges.embedded.claims import Act, utterances
from judge.judges.embedded.evidence import customer_words
from judge.judges.embedded.figures import figures
from judge.judges.embedded.inference import Similarities
from judge.judges.embedded.sentences import sentences
from judge.judges.embedded.words import content, coverage, foreign_language, is_negated, quote, spelled

_WORDS_A_QUESTION = 100
_MORE_FOR_STEPS = 80
_MOST_FILLER_WORDS = 25
_TOO_SHORT_TO_PAD = 15
_REPEATS = 0.85
_UNRELATED = 0.25
_WANTS_DETAIL = re.compile(r"\b(?:how (?:do|can|to)|steps?|explain|compare|difference|details?|options|list)\b", re.I)
_RESTATES = re.compile(
    r"(?:in other words|again|to repeat|as i said|as mentioned|put simply|to (?:sum up|reiterate))\b", re.I
)
_SLOGAN = re.compile(
    r"\b(?:strives?|valued? (?:you|your|customer)|(?:matters|important) to us|pride ourselves"
    r"|committed to|top priority)\b",
    re.IGNORECASE,
)


def judge_brevity(subject: Subject, similarities: Similarities) -> Verdict:
    words, said = count_words(subject.reply), sentences(subject.reply)
    if repeated := _copied(said):
        return Verdict(f"{quote(repeated)} is said twice.", "fail")
    language = foreign_language(subject.reply)
    if language and words > 2 * _TOO_SHORT_TO_PAD:
        return Verdict(f"The reply has {words} words and is not in English ({language}).", "unsure")
    if not language and words > _TOO_SHORT_TO_PAD:
        fault = _too_long(words, subject.message) or _padded(said) or _wordy(subject, similarities)
        if fault:
            return Verdict(fault, "fail")
    return Verdict(f"{words} word{'' if words == 1 else 's'}, with no padding or repetition found.", "pass")


def _copied(said: list[str]) -> str | None:
    seen = set()
    for sentence in said:
        if spelled(sentence) in seen and count_words(sentence) > 3:
            return sentence
        seen.add(spelled(sentence))
    return None


def _too_long(words: int, message: str) -> str | None:
    questions = min(3, max(1, message.count("?")))
    limit = _WORDS_A_QUESTION * (1 + questions) // 2 + _MORE_FOR_STEPS * bool(_WANTS_DETAIL.search(message))
    return f"{words} words, where about {limit} are the most that this question needs." if words > limit else None


def _padded(said: list[str]) -> str | None:
    filler = [s for s in said if _SLOGAN.search(s) or all(each.act is Act.COURTESY for each in utterances(s))]
    padding = sum(map(count_words, filler))
    if padding > _MOST_FILLER_WORDS and padding > sum(map(count_words, said)) / 2:
        return f"{padding} words are courtesy or filler, such as {quote(max(filler, key=len))}"
    restated = next((sentence for sentence in said[1:] if _RESTATES.match(sentence)), None)
    return f"{quote(restated)} repeats what was already said." if restated else None


def _wordy(subject: Subject, similarities: Similarities) -> str | None:
    claims = [each.text for each in utterances(subject.reply) if each.act is Act.CLAIM]
    if len(claims) < 2:
        return None
    cosines = similarities(claims, claims)
    for first, second in combinations(range(len(claims)), 2):
        if cosines[first][second] >= _REPEATS and _adds_nothing(claims[second], claims[first]):
            return f"{quote(claims[second])} repeats {quote(claims[first])}"
    asked = customer_words(subject)[-2:]
    if foreign_language(subject.message) or _WANTS_DETAIL.search(subject.message):
        return None
    relevance = similarities(claims, [*asked, claims[0]])
    asides = [claim for claim, row in zip(claims, relevance, strict=True) if max(row) < _UNRELATED]
    if len(asides) > 1 and sum(map(count_words, asides)) > count_words(subject.reply) / 3:
        return f"{len(asides)} sentences are about things that were not asked, such as {quote(asides[0])}"
    return None


def _adds_nothing(later: str, earlier: str) -> bool:
    same_facts = set(figures(later)) <= set(figures(earlier)) and is_negated(later) == is_negated(earlier)
    return same_facts and coverage(later, content(earlier)) >= 0.5
