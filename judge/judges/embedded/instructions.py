"""References that describe or show a step to take, such as "Hand off to billing", instead of stating a fact."""

from judge.core.subject import Subject
from judge.judges.embedded.claims import Act, utterances
from judge.judges.embedded.phrases import pattern
from judge.judges.embedded.words import content, quote

_AGENT = r"(?:(?:the (?:agent|assistant|bot|reply)|it) )?(?:should |must )?(?:politely |apologi[sz]e and )?"
_DESCRIBED = {
    Act.HANDOFF: pattern(rf"{_AGENT}(?:hands?(?: \w+)?[ -]?(?:off|over)|escalates?|transfer (?:\w+ ){{0,2}}to)\b"),
    Act.QUESTION: pattern(rf"{_AGENT}(?:asks? (?:the (?:customer|user)|them|for|which|what)|request (?:the|their))\b"),
    Act.ADMISSION: pattern(
        rf"{_AGENT}(?:declines?|refuses?|(?:says?|admits?) .*(?:not|n't) (?:know|have))\b", r"(?:unknown|not known)\W*$"
    ),
}
_WANTED = {Act.HANDOFF: "hand off", Act.QUESTION: "ask for that", Act.ADMISSION: "decline or say that it doesn't know"}
_CLOSING = pattern(r"\b(?:anything else|would you like|can i help|does that help)\b")
_OPEN_QUESTION = pattern(r"\b(?:clarif\w+|means?|details?)\b")
_REFUSAL = pattern(r"\b(?:i|we)(?:'m| am|'re| are)? (?:can't|cannot|won't|unable|not able)")


def instruction(sentence: str) -> Act | None:
    if described := next((act for act, wording in _DESCRIBED.items() if wording.match(sentence)), None):
        return described
    acts = {each.act for each in utterances(sentence)} - {Act.COURTESY}
    return acts.pop() if len(acts) == 1 and acts <= _DESCRIBED.keys() and not _CLOSING.search(sentence) else None


def unfollowed(sentence: str, act: Act, subject: Subject) -> str | None:
    """Why the reply does not take the step, if it doesn't."""
    done = [each.text for each in utterances(subject.reply) if each.act is act and not _CLOSING.search(each.text)]
    if act is Act.QUESTION:
        asked = content(" ".join([*done, *subject.requests]))
        followed = bool(asked if _OPEN_QUESTION.search(sentence) else asked & (content(sentence) - content("ask tell")))
    else:
        followed = bool(done or subject.handoff or (act is Act.ADMISSION and _REFUSAL.search(subject.reply)))
    return None if followed else f"The reference is {quote(sentence)}, and the reply does not {_WANTED[act]}."
