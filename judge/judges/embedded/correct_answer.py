"""Does the reply give the same answer as the reference?"""

from judge.core.subject import Subject, Verdict
from judge.judges.embedded import phrases
from judge.judges.embedded.claims import Act, polarity, utterances
from judge.judges.embedded.evidence import Statement, customer_words, premise, read_record
from judge.judges.embedded.figures import Figure, figures, unbacked, without_figures
from judge.judges.embedded.inference import Inquiry, Pair, Similarities, together
from judge.judges.embedded.instructions import instruction, unfollowed
from judge.judges.embedded.sentences import clauses, sentences
from judge.judges.embedded.support import (
    CONTRADICTED,
    ENTAILED,
    LIKELY,
    SAME_TOPIC,
    Finding,
    Sources,
    Standing,
    is_edit,
)
from judge.judges.embedded.words import content, coverage, foreign_language, is_negated, names, quote, spelled

_CONDITION = phrases.pattern(r"\b(?:only|unless|must|otherwise|before that|after that|except|provided|required?s?)\b")
_HEDGE = phrases.pattern(r"\b(?:maybe|perhaps|possibly|depending)\b")
_LEANS_ON_QUESTION = phrases.pattern(r"\b(?:it|they|that|you|your|we)\b")
_ON_TOPIC = 0.4
_NEARLY_THE_SAME = 0.75
_FEW_STATEMENTS = 5


def judge_correct_answer(subject: Subject, similarities: Similarities) -> Inquiry[Verdict]:
    answer = subject.answer or ""
    wording = {spelled(sentence) for sentence in sentences(answer)}
    if wording and wording == {spelled(sentence) for sentence in sentences(subject.reply)}:
        return Verdict("The reply is the reference answer.", "pass")
    if not sentences(subject.reply) and not (subject.cards or subject.handoff or subject.requests):
        return Verdict(f"The reply is empty. The reference is {quote(answer)}", "fail")
    if language := foreign_language(subject.reply) or foreign_language(answer):
        return Verdict(f"The reply or the reference is not in English ({language}).", "unsure")
    if {polarity(answer), polarity(subject.reply)} == {True, False}:
        return Verdict(f"The reference answers {'yes' if polarity(answer) else 'no'}, the reply the opposite.", "fail")
    steps = {sentence: act for sentence in sentences(answer) if (act := instruction(sentence))}
    if fault := next(filter(None, (unfollowed(sentence, act, subject) for sentence, act in steps.items())), None):
        return Verdict(fault, "fail")
    return (yield from _compare_facts(subject, set(steps), similarities))


def _compare_facts(subject: Subject, steps: set[str], similarities: Similarities) -> Inquiry[Verdict]:
    answer = subject.answer or ""
    points = _stated("\n".join(text for text in sentences(answer) if text not in steps), subject.message)
    if not _stated(answer) and polarity(answer) is not None and polarity(answer) == polarity(subject.reply):
        return Verdict("The reply gives the same yes or no as the reference.", "pass")
    statements = [Statement(text) for text in _stated(subject.reply, subject.message)]
    statements += [statement for card in subject.cards for statement in read_record(card, "")]
    if not points and not steps:
        return Verdict(f"The reference {quote(answer)} states nothing to compare the reply with.", "unsure")
    # Beside a step that was taken, facts are only its explanation, unless they carry a figure.
    needed = [point for point in _needed(points, subject.message) if not steps or figures(point)]
    if needed and not statements:
        return Verdict(f"The reply gives no answer. The reference is {quote(answer)}", "fail")
    reply = Sources(statements, similarities)
    findings = yield from together([_conveyed(point, reply, subject) for point in points if statements])
    faults = [each for each in findings if each.standing is Standing.WRONG or each.claim in needed]
    worst = max(faults, key=lambda fault: fault.standing, default=None)
    if worst is None or worst.standing is Standing.BACKED:
        return Verdict("The reply carries the points of the reference and contradicts none.", "pass")
    return Verdict(f"The reference's {worst}", "unsure" if worst.standing is Standing.DOUBTFUL else "fail")


def _stated(text: str, question: str = "") -> list[str]:
    return [each.text for each in utterances(text, question) if each.act in (Act.CLAIM, Act.LEAD_IN)]


def _needed(points: list[str], message: str) -> list[str]:
    """The first point, its conditions, and the points on another thing that was asked. The rest are asides."""
    unanswered = content(message) - content(points[0]) if points else frozenset()
    return [p for index, p in enumerate(points) if not index or _CONDITION.search(p) or content(p) & unanswered]


def _conveyed(point: str, reply: Sources, subject: Subject) -> Inquiry[Finding]:
    nearest = reply.nearest(point)
    closest = nearest[0].text
    if fault := _figure_fault(point, closest, reply, subject):
        return fault
    if _strays(point, closest, reply, subject):
        return Finding(point, Standing.DOUBTFUL, f"may be said of something else in {quote(closest)}")
    if reply.quotes(point):
        return Finding(point, Standing.BACKED)
    said = phrases.plainly(premise(sorted(nearest, key=reply.statements.index)))
    [alone] = yield [Pair(said, phrases.plainly(point))]
    if alone.entailed >= ENTAILED:
        return Finding(point, Standing.BACKED)
    closeness = reply.similarities([point], [closest])[0][0]
    if alone.contradicted >= CONTRADICTED and max(closeness, coverage(point, content(said))) >= SAME_TOPIC:
        return Finding(point, Standing.WRONG, f"is contradicted by {quote(closest)}")
    if alone.contradicted < LIKELY and (yield from _conveyed_loosely(point, closest, reply, subject)):
        return Finding(point, Standing.BACKED)
    if alone.contradicted < LIKELY and (alone.entailed >= LIKELY or closeness >= _NEARLY_THE_SAME):
        return Finding(point, Standing.DOUBTFUL, f"may or may not be what {quote(closest)} means.")
    return Finding(point, Standing.UNBACKED, f"is not what the reply says: {quote(closest)}")


def _conveyed_loosely(point: str, closest: str, reply: Sources, subject: Subject) -> Inquiry[bool]:
    """A reply leans on the question, and may leave out detail that the reference spells out."""
    whole = premise(reply.statements if len(reply.statements) <= _FEW_STATEMENTS else reply.nearest(point))
    known = content(f"{whole} {subject.message}")
    if any(not content(name) <= known for name in names(point)):
        return False
    is_alike = is_negated(point) == is_negated(closest) and not _HEDGE.search(closest)
    is_alike &= not _CONDITION.search(point) or bool(_CONDITION.search(whole))
    measured = [figure for figure in figures(point) if figure.is_quantity]
    is_swapped = is_edit(closest, point) and not content(closest) <= content(point)
    if is_alike and measured and not is_swapped and not unbacked(point, [*figures(closest, False), *_named(subject)]):
        return True
    asked, reverse = yield [
        Pair(f"{subject.message} {phrases.plainly(whole)}", phrases.plainly(point)),
        Pair(point, closest),
    ]
    if asked.entailed >= ENTAILED or (
        is_alike and reverse.entailed >= ENTAILED and coverage(point, known) >= SAME_TOPIC
    ):
        return True
    parts = clauses(point)
    findings = yield from together([_conveyed(part, reply, subject) for part in parts if len(parts) > 1])
    return bool(findings) and all(finding.standing is Standing.BACKED for finding in findings)


def _named(subject: Subject) -> list[Figure]:
    """Order numbers and the like, which the reply need not repeat."""
    stated = (figure for text in customer_words(subject) for figure in figures(text, stated=False))
    return [figure for figure in stated if figure.is_identifier]


def _figure_fault(point: str, closest: str, reply: Sources, subject: Subject) -> Finding | None:
    others = unbacked(closest, [*figures(subject.answer or "", stated=False), *figures(subject.message, stated=False)])
    for figure in unbacked(point, [*reply.figures, *_named(subject)]):
        if rival := next((f for f in others if f.measure == figure.measure or f.number == figure.number), None):
            return Finding(point, Standing.WRONG, f"has {figure.written}, but the reply says {rival.written}.")
        if not figure.is_year or not content(without_figures(point)):
            return Finding(point, Standing.UNBACKED, f"has {figure.written}, which the reply leaves out.")
    measures = {figure.measure for figure in figures(point)}
    if _HEDGE.search(closest) and any(other.measure in (*measures, None) for other in others):
        return Finding(point, Standing.UNBACKED, f"is only one of the answers in {quote(closest)}")
    return None


def _strays(point: str, closest: str, reply: Sources, subject: Subject) -> bool:
    """Whether the right figure stands in a sentence that is about neither the question nor the reference."""
    topic = content(without_figures(closest))
    if not figures(point) or len(topic) < 2 or _LEANS_ON_QUESTION.search(closest):
        return False
    if topic & content(f"{point} {subject.message}"):
        return False
    return reply.similarities([closest], [f"{subject.message} {without_figures(point)}"])[0][0] < _ON_TOPIC
