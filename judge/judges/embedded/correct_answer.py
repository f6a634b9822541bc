"""Does the reply give the same answer as the reference? Here the reply is the evidence, and the reference claims."""

import json

from judge.core.subject import Subject, Verdict
from judge.judges.embedded.evidence import Sources, customer_words
from judge.judges.embedded.figures import figures, is_among
from judge.judges.embedded.models import LocalModels
from judge.judges.embedded.reading import Clause, as_statement, read, yes_or_no
from judge.judges.embedded.signals import Claim
from judge.judges.embedded.support import Finding, examine
from judge.judges.embedded.text import as_words, content, quote, spelled

_FAILS_UNDER = 0.2
_PASSES_FROM = 0.5
_STEPS = {"handoff": "hand off", "request": "ask for that", "admission": "decline or say that it doesn't know"}
_SAME_REQUEST, _SAME_POINT = 0.4, 0.5
_FOLLOWS = 0.85


def judge_correct_answer(subject: Subject, said: list[Clause], models: LocalModels) -> Verdict:
    answer = subject.answer or ""
    if spelled(answer).strip() and spelled(answer) == spelled(subject.reply):
        return Verdict("The reply is the reference answer.", "pass")
    if not (said or subject.cards or subject.handoff or subject.requests):
        return Verdict(f"The reply is empty. The reference is {quote(answer)}", "fail")
    wanted, given = yes_or_no(answer), yes_or_no(subject.reply)
    if {wanted, given} == {True, False}:
        return Verdict(f"The reference answers {'yes' if wanted else 'no'}, the reply the opposite.", "fail")
    reference = read(answer, models)
    steps = [c for c in reference if c.act in _STEPS and c.acts[c.act] > 0.6 and not figures(c.text)]
    if missed := next((step for step in steps if not _is_taken(step, subject, said, models)), None):
        return Verdict(f"The reference is {quote(missed.text)}, and the reply does not {_STEPS[missed.act]}.", "fail")
    facts = [clause for clause in reference if clause not in steps and (content(clause.text) or figures(clause.text))]
    points = [clause.text for clause in facts if clause.act != "courtesy"] or [c.text for c in facts if not steps]
    if not points and wanted is not None:
        if wanted == given:
            return Verdict("The reply gives the same yes or no as the reference.", "pass")
        points = list(filter(None, [as_statement(subject.message, wanted)]))
    if not points and not steps:
        return Verdict(f"The reference {quote(answer)} states nothing to compare the reply with.", "unsure")
    return _compare(points, bool(steps), subject, said, models)


def _is_taken(step: Clause, subject: Subject, said: list[Clause], models: LocalModels) -> bool:
    if step.act != "request":
        return bool(subject.handoff) or any(clause.acts[step.act] > 0.3 for clause in said)
    asked = [*(clause.text for clause in said if clause.act == "request"), *map(as_words, subject.requests)]
    is_alike = max(models.closeness(step.text, asked), default=0) > _SAME_REQUEST
    return is_alike or bool(content(" ".join(asked)) & content(step.text))


def _compare(points: list[str], has_steps: bool, subject: Subject, said: list[Clause], models: LocalModels) -> Verdict:
    cards = [json.dumps(card, default=str) for card in subject.cards]
    reply = Sources([subject.reply, *cards], customer=customer_words(subject))
    # The first point and those on another thing that was asked are needed. What explains a step is an aside.
    unanswered = content(subject.message) - content(points[0] if points else "")
    needed = [point for place, point in enumerate(points) if not place or content(point) & unanswered]
    needed = [point for point in needed if not has_steps or figures(point)]
    states_something = cards or any(clause.asserts > 0.2 or figures(clause.text) for clause in said)
    if needed and not states_something and not content(needed[0]) & (reply.vocabulary - content(subject.message)):
        return Verdict(f"The reply gives no answer. The reference is {quote(subject.answer or '')}", "fail")
    findings = [_conveyed(point, reply, models) for point in points if reply.statements]
    faults = [each for each in findings if each.is_refuted or each.claim in needed]
    worst = min(faults, key=lambda each: each.support, default=None)
    if worst is None or worst.support >= _PASSES_FROM:
        return Verdict("The reply carries the points of the reference and contradicts none.", "pass")
    return Verdict(f"The reference's {worst}", "fail" if worst.support < _FAILS_UNDER else "unsure")


def _conveyed(point: str, reply: Sources, models: LocalModels) -> Finding:
    named = [figure for figure in reply.customer_figures if figure.is_identifier or not figure.measure]
    if missing := next((figure for figure in figures(point) if not is_among(figure, [*reply.figures, *named])), None):
        return Finding(point, 0, f"has {missing.written}, which the reply lacks.")
    if not content(point):
        units = {figure.measure for figure in figures(point)}
        others = [each for each in reply.figures if each.measure in units and not is_among(each, figures(point))]
        return Finding(point, _FAILS_UNDER, f"stands beside {others[0].written}.") if others else Finding(point, 1)
    found = examine(Claim(point, lambda figure: is_among(figure, named)), reply, models, called="the reply")
    if found.comparison and not found.comparison.differs and found.comparison.is_near_copy:
        return found._replace(support=max(found.support, _PASSES_FROM))
    if not found.comparison or found.comparison.inference.contradicted > 0.5 or found.support >= _PASSES_FROM:
        return found
    # A reply that says the same in fewer words doesn't entail the reference, but follows from it.
    nearest = found.comparison.held_against[0]
    if models.closeness(point, [nearest])[0] < _SAME_POINT:
        return found
    follows = models.infer(point, nearest).entailed >= _FOLLOWS
    return found._replace(support=max(found.support, _PASSES_FROM if follows else _FAILS_UNDER))
