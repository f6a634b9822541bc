"""Recognises reassurance by its meaning, as no list of phrases holds every way to say "don't worry"."""

from judge.core.text import count_words
from judge.judges.embedded import phrases
from judge.judges.embedded.figures import figures
from judge.judges.embedded.support import Finding, Sources, Standing
from judge.judges.embedded.words import names

_EXAMPLES = (
    "No need to worry.", "There's no hurry.", "That's easy to sort out.", "We'll take care of you.", "You're in luck.",
    "We've got your back.", "That's a pity.", "That's no fun.", "Let's get this fixed for you.", "Leave it with me.",
    "Hang in there.", "You're in good hands.", "Good choice.", "That's a fair question.", "It happens to all of us.",
    "I know that's not what you wanted to hear.", "We appreciate your business.", "It's simple.", "Not a problem.",
    "Good timing.", "Talk to you soon.", "Here's how it works.", "I've looked into it for you.",
    "That must be annoying.", "Take your time.",
)  # fmt: skip
_UNDERTAKES = phrases.pattern(r"\b(?:i|we)(?:'ll| will|(?:'ve| have)? (?!checked|looked)\w+ed)\b")
_WARMS_UP = phrases.pattern(r"!$|^let's\b")
_STATES = phrases.pattern(r"^(?:i|it|that|they|we|you|your|there|the|all|our)\b|\b(?:is|are|too|needed|required)\b")
_LONGEST = 8
_ALIKE = 0.4


def is_pleasantry(fault: Finding, opening: str, sources: Sources) -> bool:
    """A short sentence that promises nothing, and either warms up for the answer or is like a stock reassurance."""
    sentence = fault.claim
    if fault.standing is Standing.WRONG or count_words(sentence) > _LONGEST or figures(sentence) or names(sentence):
        return False
    if _UNDERTAKES.search(sentence) or phrases.PROMISE.search(sentence):
        return False
    if sentence == opening and _WARMS_UP.search(sentence) and not _STATES.search(sentence):
        return True
    evidence = [statement.text for statement in sources.nearest(sentence)]
    [cosines] = sources.similarities([sentence], [*_EXAMPLES, *evidence])
    return max(cosines[: len(_EXAMPLES)]) >= max([_ALIKE, *cosines[len(_EXAMPLES) :]])
