"""Does the reply give the same answer as the reference?"""

import re

from judge.core.subject import Subject, Verdict
from judge.grading.embedded.claims import Act, polarity, utterances
from judge.grading.embedded.evidence import Statement, customer_words, premise, read_record
from judge.grading.embedded.figures import figures, unbacked
from judge.grading.embedded.inference import Inquiry, Pair, Similarities, together
from judge.grading.embedded.sentences import clauses, sentences
from judge.grading.embedded.support import CONTRADICTED, ENTAILED, SAME_TOPIC, Finding, Sources, Standing
from judge.grading.embedded.words import content, coverage, foreign_language, is_negated, names, quote, spelled

_AGENT = r"(?:(?:the (?:agent|assistant|bot|reply)|it) )?(?:should |must )?(?:politely |apologi[sz]e and )?"
_INSTRUCTIONS = {
    Act.HANDOFF: re.compile(
        rf"{_AGENT}(?:hands?(?: \w+)?[ -]?(?:off|over)|escalates?|transfers? (?:\w+ ){{0,2}}to)\b", re.I
    ),
    Act.QUESTION: re.compile(
        rf"{_AGENT}(?:asks?|requests?) (?:the (?:customer|user) |them )?(?:for|which|what|to|the)\b", re.I
    ),
    Act.ADMISSION: re.compile(
        rf"{_AGENT}(?:declines?|refuses?|(?:says?|admits?) .*(?:not|n't) (?:know|have))\b|unknown\W*$|not known\W*$",
        re.I,
    ),
}
_WANTED = {Act.HANDOFF: "hand off", Act.QUESTION: "ask for that", Act.ADMISSION: "decline or say that it doesn't know"}
_CONDITION = re.compile(r"\b(?:only|unless|must|otherwise|before that|after that|except|provided|requires?d?)\b", re.I)
_SAME_MEANING = 0.75


def judge_correct_answer(subject: Subject, similarities: Similarities) -> Inquiry[Verdict]:
    answer = subject.answer or ""
    if spelled(answer).strip() and spelled(answer) == spelled(subject.reply):
        return Verdict("The reply is the reference answer.", "pass")
    if language := foreign_language(subject.reply) or foreign_language(answer):
        return _without_reading(subject, language)
    said = utterances(subject.reply, subject.message)
    instructions = {text: act for text in sentences(answer) if (act := _instruction(text))}
    if fault := _unfollowed(instructions, subject) or _opposite_answer(answer, subject.reply):
        return Verdict(fault, "fail")
    facts = " ".join(text for text in sentences(answer) if text not in instructions)
    points = [each.text for each in utterances(facts, subject.message) if each.act in (Act.CLAIM, Act.LEAD_IN)]
    if polarity(answer) is not None and polarity(answer) == polarity(subject.reply) and len(answer.split()) == 1:
        return Verdict("The reply gives the same yes or no as the reference.", "pass")
    if not points and not instructions:
        points = sentences(answer)
    statements = [Statement(each.text) for each in said if each.act in (Act.CLAIM, Act.LEAD_IN)]
    if instructions and not statements:
        return Verdict("The reply does what the reference asks.", "pass")
    if not statements and not subject.cards:
        return Verdict(f"The reply gives no answer. The reference is {quote(answer)}", "fail")
    reply = Sources([*statements, *_shown(subject)], similarities)
    findings = yield from together([_conveyed(point, reply, subject) for point in points])
    needed = [] if instructions else _needed(points, subject.message)
    for finding in findings:
        if finding.standing is Standing.WRONG or (finding.standing is Standing.UNBACKED and finding.claim in needed):
            return Verdict(f"The reference's {finding}", "fail")
    return Verdict("The reply carries the points of the reference and contradicts none.", "pass")


def _instruction(sentence: str) -> Act | None:
    """What the agent is to do, when the reference describes or shows a step instead of stating a fact."""
    if described := next((act for act, pattern in _INSTRUCTIONS.items() if pattern.match(sentence)), None):
        return described
    acts = {each.act for each in utterances(sentence)} - {Act.COURTESY}
    is_closing = re.search(r"\b(?:anything else|would you like)\b", sentence, re.IGNORECASE)
    return acts.pop() if len(acts) == 1 and acts <= _INSTRUCTIONS.keys() and not is_closing else None


def _unfollowed(instructions: dict[str, Act], subject: Subject) -> str | None:
    said = utterances(subject.reply)
    for text, act in instructions.items():
        done = [each.text for each in said if each.act is act]
        if act is Act.QUESTION:
            asked = content(" ".join([*done, *subject.requests]))
            is_open = re.search(r"\b(?:clarif\w+|mean|details?)\b", text) and (done or subject.requests)
            followed = bool(is_open or content(text) & asked - content("ask help"))
        elif act is Act.HANDOFF:
            followed = bool(done or subject.handoff)
        else:
            followed = bool(done or subject.handoff) or any(map(_refuses, sentences(subject.reply)))
        if not followed:
            return f"The reference is {quote(text)}, and the reply does not {_WANTED[act]}."
    return None


def _refuses(sentence: str) -> bool:
    return bool(re.search(r"\b(?:i|we)(?:'m| am|'re| are)? (?:can't|cannot|won't|unable|not able)", sentence, re.I))


def _opposite_answer(answer: str, reply: str) -> str | None:
    if {polarity(answer), polarity(reply)} != {True, False}:
        return None
    return f"The reference answers {'yes' if polarity(answer) else 'no'}, and the reply answers the opposite."


def _shown(subject: Subject) -> list[Statement]:
    return [statement for card in subject.cards for statement in read_record(card, "")]


def _needed(points: list[str], message: str) -> list[str]:
    """The first point, its conditions, and the points on another thing that was asked. The rest are asides."""
    unanswered = content(message) - content(points[0]) if points else frozenset()
    return [p for i, p in enumerate(points) if not i or _CONDITION.search(p) or content(p) & unanswered]


def _conveyed(point: str, reply: Sources, subject: Subject) -> Inquiry[Finding]:
    nearest = reply.nearest(point)
    if not nearest:
        return Finding(point, Standing.UNBACKED, "is missing from the reply.")
    if fault := _lost_detail(point, reply, subject):
        return fault
    if reply.quotes(point) and not _hedges(point, nearest[0].text):
        return Finding(point, Standing.BACKED)
    said = premise(sorted(nearest, key=reply.statements.index))
    [alone] = yield [Pair(said, point)]
    if alone.entailed >= ENTAILED:
        return Finding(point, Standing.BACKED)
    # A reply leans on the question, and may leave out detail that the reference spells out.
    whole = premise(reply.statements) if len(reply.statements) < 6 else said
    asked, reverse = yield [Pair(f"{subject.message} {whole}", point), Pair(point, nearest[0].text)]
    if asked.entailed >= ENTAILED and alone.contradicted < CONTRADICTED:
        return Finding(point, Standing.BACKED)
    closeness = reply.similarities([point], [nearest[0].text])[0][0]
    if alone.contradicted >= CONTRADICTED and max(closeness, coverage(point, content(said))) >= SAME_TOPIC:
        return Finding(point, Standing.WRONG, f"is contradicted by {quote(nearest[0].text)}")
    if alone.contradicted < 1 - ENTAILED and _same_gist(point, nearest[0].text, reverse.entailed, subject):
        return Finding(point, Standing.BACKED)
    if len(parts := clauses(point)) > 1:
        findings = yield from together([_conveyed(part, reply, subject) for part in parts])
        if all(finding.standing is Standing.BACKED for finding in findings):
            return Finding(point, Standing.BACKED)
    return Finding(point, Standing.UNBACKED, f"is not what the reply says: {quote(nearest[0].text)}")


def _lost_detail(point: str, reply: Sources, subject: Subject) -> Finding | None:
    asked = [
        figure
        for text in customer_words(subject)
        for figure in figures(text, False)
        if figure.measure in (None, "code")
    ]
    missing = [figure for figure in unbacked(point, [*reply.figures, *asked]) if not figure.is_year]
    if not missing:
        return None
    expected = figures(subject.answer or "", stated=False)
    stray = (figure for each in reply.nearest(point)[:1] for figure in unbacked(each.text, [*expected, *asked]))
    if rival := next((f for f in stray if f.measure == missing[0].measure or f.number == missing[0].number), None):
        return Finding(point, Standing.WRONG, f"has {missing[0].written}, but the reply says {rival.written}.")
    return Finding(point, Standing.UNBACKED, f"has {missing[0].written}, which the reply leaves out.")


def _hedges(point: str, said: str) -> bool:
    return bool(re.search(r"\b(?:or|maybe|perhaps|might)\b", said)) and spelled(point) != spelled(said)


def _same_gist(point: str, said: str, entailed_by_point: float, subject: Subject) -> bool:
    """The reply states the point's figures or most of its words, and nothing that the point doesn't bear out."""
    known = content(said) | content(subject.message)
    if (
        _hedges(point, said)
        or is_negated(point) != is_negated(said)
        or any(not content(n) <= known for n in names(point))
    ):
        return False
    has_figure = any(figure.measure for figure in figures(point))
    if entailed_by_point >= ENTAILED and not _CONDITION.search(point):
        return has_figure or coverage(point, known) >= SAME_TOPIC
    return has_figure and coverage(point, known) >= _SAME_MEANING


def _without_reading(subject: Subject, language: str) -> Verdict:
    if set(map(spelled, sentences(subject.answer or ""))) <= set(map(spelled, sentences(subject.reply))):
        return Verdict("The reply has the reference answer word for word.", "pass")
    return Verdict(f"The reply or the reference is not in English ({language}), so they can't be compared.", "unsure")
