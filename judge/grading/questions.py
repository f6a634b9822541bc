"""Which questions a conversation raises, and what the judge is shown for each."""

import json
from collections.abc import Iterator, Mapping
from datetime import date
from functools import cache

from judge.core.case import NO_EXPECTATION, Case, Message
from judge.core.conversation import Conversation
from judge.core.expect import CRITERIA, Expect
from judge.core.golden_set import Document
from judge.core.reply import Reply
from judge.core.rubric import Dimension, Rubric
from judge.core.subject import Evidence, Subject
from judge.grading.base import Question

Knowledge = Mapping[str, Document] | None


def subjects_of(case: Case, conversation: Conversation, knowledge: Knowledge, as_of: date | None) -> list[Subject]:
    """One for each turn that was answered."""
    subjects: list[Subject] = []
    history = case.history
    earlier: tuple[Evidence, ...] = ()
    for number, exchange in enumerate(conversation.exchanges, 1):
        reply, own = exchange.reply, _turn_expect(case, number)
        is_last = number == len(conversation.exchanges)
        evidence = _evidence(reply, own.evidence or case.expect.evidence, knowledge)
        subject = Subject(
            message=exchange.message,
            reply=reply.text,
            history=history,
            evidence=tuple(dict.fromkeys((*evidence, *earlier))),
            answer=own.answer or (case.expect.answer if is_last else None),
            cards=reply.cards,
            actions=reply.actions,
            handoff=reply.handoff,
            requests=reply.requests,
            as_of=as_of,
        )
        subjects.append(subject)
        if not is_last:
            # What the agent has looked up, it still knows in later turns.
            earlier = (*subject.evidence, *_action_results(reply))
            history += (Message(role="user", content=exchange.message), Message(role="assistant", content=reply.text))
    return subjects


def questions_of(
    case: Case, conversation: Conversation, rubric: Rubric, knowledge: Knowledge, as_of: date | None
) -> Iterator[Question]:
    if not conversation.is_whole:
        return
    subjects = subjects_of(case, conversation, knowledge, as_of)
    for number, subject in enumerate(subjects, 1):
        turn = f"@{number}" if case.has_several_turns else ""
        dimensions = {**rubric.dimensions, **criteria_of(_turn_expect(case, number))}
        for name, dimension in dimensions.items():
            if dimension.applies_to(subject):
                yield Question(name + turn, dimension, subject, case.id, conversation.repeat)
    for name, dimension in criteria_of(case.expect).items() if subjects else ():
        yield Question(name, dimension, subjects[-1], case.id, conversation.repeat)


def criteria_of(expect: Expect) -> dict[str, Dimension]:
    return {f"{CRITERIA}.{number}": _criterion(text) for number, text in enumerate(expect.criteria, 1)}


@cache
def _criterion(text: str) -> Dimension:
    return Dimension(question=f"Does the agent meet this criterion, in its reply or earlier in the history?\n\n{text}")


def _turn_expect(case: Case, number: int) -> Expect:
    return case.turns[number - 1].expect if number <= len(case.turns) else NO_EXPECTATION


def _evidence(reply: Reply, expected: tuple[str, ...], knowledge: Knowledge) -> Iterator[Evidence]:
    documents = (
        [(name, None) for name in expected] if reply.retrieved is None else [(d.id, d.text) for d in reply.retrieved]
    )
    for name, text in documents:
        known = knowledge.get(name) if knowledge else None
        if text or known:
            yield Evidence(name, text or (known.text.replace("\r\n", "\n") if known else ""))


def _action_results(reply: Reply) -> Iterator[Evidence]:
    for action in reply.actions:
        if action.result is not None:
            yield Evidence(f"earlier {action.name}", json.dumps(action.result, ensure_ascii=False, sort_keys=True))
