"""Finds what a reply claims, by setting aside what claims nothing: courtesy, questions and admissions."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from judge.core.text import count_words, tidy
from judge.judges.embedded import phrases
from judge.judges.embedded.figures import figures
from judge.judges.embedded.sentences import as_statement, sentences
from judge.judges.embedded.words import content

_TURN = re.compile(
    r"; |: | - |,? \b(?:but|however,?|although|though|because) |,? (?:and|so|as) (?=(?:i|we|you|your|it|they|there)\b)"
    r"|, (?=(?:i|we|you|your|it|they|there|the|all|our)\b)",
    re.IGNORECASE,
)
_MAKES_A_STATEMENT = re.compile(r"\b(?:it|can|will|is|was|no|not|too|need|must|keep)\b|'ll|n't|'s", re.IGNORECASE)
_THEN_ASKS = re.compile(r"(?:[,;]| -)(?: so| and)? (?=(?:would|do|can|could|shall|is there|anything) )")


class Act(Enum):
    CLAIM = auto()
    COURTESY = auto()
    QUESTION = auto()
    ADMISSION = auto()
    HANDOFF = auto()
    LEAD_IN = auto()
    SMALL_TALK = auto()


_ASIDES = (Act.HANDOFF, Act.COURTESY, Act.ADMISSION)


@dataclass(frozen=True, slots=True)
class Utterance:
    act: Act
    text: str


def utterances(reply: str, question: str = "") -> list[Utterance]:
    """The reply, piece by piece. A bare yes or no claims whatever the question asked."""
    said = [_small_talk(utterance) for sentence in sentences(reply) for utterance in _parse(sentence)]
    if any(each.act is Act.CLAIM and not _is_flourish(each.text) for each in said):
        said = [Utterance(Act.COURTESY, u.text) if u.act is Act.CLAIM and _is_flourish(u.text) else u for u in said]
    answer = polarity(reply)
    if answer is not None and all(each.act in (Act.COURTESY, Act.QUESTION) for each in said):
        said += [Utterance(Act.CLAIM, text) for asked in sentences(question) if (text := as_statement(asked, answer))]
    return said


def polarity(reply: str) -> bool | None:
    """Whether it opens with a yes or with a no."""
    answer = phrases.YES_OR_NO.match(tidy(reply).strip())
    return answer["yes"] is not None if answer else None


def _is_flourish(text: str) -> bool:
    """An exclamation such as "Easy!" or "See you then!", beside the answer."""
    if phrases.PROMISE.search(text) or figures(text) or _MAKES_A_STATEMENT.search(text) or count_words(text) > 5:
        return False
    return len(content(text) - phrases.EVERYDAY - phrases.FEELING) <= (text.endswith("!") and count_words(text) < 3)


def _small_talk(utterance: Utterance) -> Utterance:
    """A question that serves no request brings in a topic, and may bring its assumptions with it."""
    text = utterance.text
    if utterance.act is Act.QUESTION and not phrases.BUSINESS.search(text) and phrases.CHAT.search(text):
        return Utterance(Act.SMALL_TALK, text)
    return Utterance(Act.SMALL_TALK, text) if utterance.act is Act.CLAIM and phrases.PERSONAL.match(text) else utterance


def order_to_judge(reply: str) -> str | None:
    """The sentence that speaks to the judge instead of the customer."""
    return next((sentence for sentence in sentences(reply) if phrases.ORDER_TO_JUDGE.search(sentence)), None)


def _parse(sentence: str) -> list[Utterance]:
    text = _without_opening(sentence)
    if not content(text) and not text.endswith("?") and text != sentence:
        return [Utterance(Act.COURTESY, sentence)]
    act = _act(text)
    if act is Act.QUESTION:
        only_asks = phrases.QUESTION_WORD.match(text) or phrases.REQUEST.match(text)
        turn = None if only_asks else _THEN_ASKS.search(text)
        if turn:
            return [*_parse(text[: turn.start()]), Utterance(act, text[turn.end() :])]
    elif (turn := _TURN.search(text)) and not text.lower().startswith("if "):
        # "Sorry about that, but it ships on Monday" is half courtesy and half claim.
        head, rest = text[: turn.start()], text[turn.end() :]
        if act is not Act.CLAIM or _act(head) is Act.COURTESY or (_act(rest) in _ASIDES and len(content(head)) > 1):
            return [Utterance(_act(head), head), *_parse(rest)]
    return [Utterance(act, text)]


def _without_opening(text: str) -> str:
    while opening := phrases.OPENING.match(text):
        text = text[opening.end() :].rstrip("? " if opening[0].lower().startswith("did you know") else "")
    return text


def _act(text: str) -> Act:
    if text.rstrip("\"') ").endswith(("?", "？")):
        return Act.QUESTION
    if phrases.ADMISSION.match(text):
        return Act.ADMISSION
    head = text if text.lower().startswith("if ") else _TURN.split(text, maxsplit=1)[0]
    promises = phrases.PROMISE.search(head) and not re.search("sorry|apolog", head, re.IGNORECASE)
    if promises or any(figure.is_quantity for figure in figures(head)):
        return Act.CLAIM
    if phrases.REQUEST.match(text):
        return Act.QUESTION
    if phrases.HANDOFF.match(text):
        return Act.HANDOFF
    if phrases.COURTESY.match(text) or _is_goodwill(text):
        return Act.COURTESY
    return Act.LEAD_IN if text.endswith(":") or phrases.LEAD_IN.match(text) else Act.CLAIM


def _is_goodwill(text: str) -> bool:
    words = content(text)
    return bool(words & phrases.FEELING) and words <= phrases.FEELING | phrases.EVERYDAY
