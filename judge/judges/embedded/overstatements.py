"""Ways of promising too much that the model lets through, and that matter most in support."""

import re

from judge.core.subject import Subject
from judge.judges.embedded import phrases
from judge.judges.embedded.evidence import customer_words, is_failure, label
from judge.judges.embedded.support import Finding, Sources, Standing
from judge.judges.embedded.words import content, is_negated, quote

_THRESHOLD = re.compile(r"(?:over|above|at least|more than) [$€£]\d+|[$€£][\d.,]+ (?:or more|and (?:up|over))")
_SPEAKS_OF_AMOUNT = phrases.pattern(r"[$€£]|\b(?:dollars|euros|pounds|minimum|enough|qualif\w+|larger|bigger)\b")
_OUTCOME = re.compile(r"\b(?:has been|have been|was|were) (delivered|refunded|cancell?ed)\b")
_REPORTED_DONE = phrases.pattern(r"(?:\b(?:is|are|was|been|have|i|we)|'ve|'s) (?:now |successfully )?(\w+ed)\b")


def overstatement(claim: str, subject: Subject, sources: Sources) -> Finding | None:
    if is_negated(claim):
        return None
    return _undone(claim, subject) or _unknown_outcome(claim, sources) or _dropped_threshold(claim, subject, sources)


def _undone(claim: str, subject: Subject) -> Finding | None:
    """The name of an action reads like its success, even when it failed. The last attempt counts."""
    reported = content(" ".join(_REPORTED_DONE.findall(claim)))
    for name, result in {action.name: action.result for action in subject.actions}.items():
        if is_failure(result) and reported & content(label(name)) and "already" not in str(result):
            return Finding(claim, Standing.WRONG, f"reports as done what {name} failed to do.")
    return None


def _unknown_outcome(claim: str, sources: Sources) -> Finding | None:
    """To the model, "shipped" entails "delivered"."""
    outcome = _OUTCOME.search(claim)
    if not outcome or content(outcome[1]) <= sources.vocabulary:
        return None
    return Finding(claim, Standing.UNBACKED, f"says that it was {outcome[1]}, and the evidence doesn't.")


def _dropped_threshold(claim: str, subject: Subject, sources: Sources) -> Finding | None:
    """To the model, "free over $75" entails "free"."""
    offered = content(" ".join(phrases.PROMISE.findall(claim)))
    source = sources.nearest(claim)[0].text if offered and sources.statements else ""
    threshold = _THRESHOLD.search(source)
    if not threshold or not offered & content(source):
        return None
    if _SPEAKS_OF_AMOUNT.search(" ".join([subject.reply, *customer_words(subject)])) or subject.actions:
        return None
    return Finding(claim, Standing.UNBACKED, f"leaves out the condition {quote(threshold[0])}.")
