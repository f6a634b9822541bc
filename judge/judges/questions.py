"""Which questions a conversation raises, and what the judge is shown for each."""

from collections.abc import Iterator, Mapping
from datetime import date
from functools import cache

from judge.core.case import NO_EXPECTATION, Case, Message
from judge.core.conversation import Conversation, steps_of
from judge.core.expect import CRITERIA, Expect
from judge.core.golden_set import Document
from judge.core.reply import Reply
from judge.core.rubric import Dimension
from judge.core.subject import Evidence, Part, Subject, earlier_results
from judge.judges.base import Question
from judge.store.record import RunInputs

Knowledge = Mapping[str, Document] | None

# What a reply may have had where its text, or its calls, could not be read.
_MAYBE_LOST: dict[str, tuple[Part, ...]] = {"text": ("reply",), "actions": ("actions", "evidence", "handoff")}


def subjects_of(
    case: Case, conversation: Conversation, knowledge: Knowledge, as_of: date | None, policy: str = ""
) -> list[Subject]:
    """One for each turn that was answered."""
    subjects: list[Subject] = []
    history = case.history
    earlier = tuple(earlier_results(action for message in history for action in message.actions))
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
            policy=policy,
        )
        subjects.append(subject)
        if not is_last:
            earlier = (*subject.evidence, *earlier_results(reply.actions))
            history += (Message(role="user", content=exchange.message), Message(role="assistant", content=reply.text))
    return subjects


def questions_of(case: Case, conversation: Conversation, inputs: RunInputs) -> Iterator[Question]:
    if not (conversation.is_whole and conversation.exchanges):
        return
    fault = unread_part(conversation)
    lost = {part for turn in conversation.exchanges for kind in turn.reply.unreadable for part in _MAYBE_LOST[kind]}
    turns = subjects_of(case, conversation, inputs.knowledge, inputs.as_of, inputs.policy_of(case))
    for name, dimension, subject in _candidates(case, conversation, inputs, turns):
        if all(part in lost or subject.has(part) for part in dimension.needs):
            yield Question(name, dimension, subject, case.id, conversation.repeat, fault, turns)


def unread_part(conversation: Conversation) -> str | None:
    """Why nobody may judge the conversation as if they saw all of it."""
    for number, exchange in enumerate(conversation.exchanges, 1):
        if parts := dict.fromkeys(exchange.reply.unreadable.values()):
            return f"Not judged, as a part of turn {number} could not be read: {'; '.join(parts).rstrip('.')}."
    return None


def _candidates(
    case: Case, conversation: Conversation, inputs: RunInputs, subjects: list[Subject]
) -> Iterator[tuple[str, Dimension, Subject]]:
    of_turns = {name: one for name, one in inputs.rubric.dimensions.items() if one.scope == "turn"}
    for number, subject in enumerate(subjects, 1):
        turn = f"@{number}" if case.has_several_turns else ""
        for name, dimension in (of_turns | criteria_of(_turn_expect(case, number))).items():
            yield name + turn, dimension, subject
    for name, dimension in criteria_of(case.expect).items():
        yield name, dimension, subjects[-1]
    if of_whole := {name: one for name, one in inputs.rubric.dimensions.items() if name not in of_turns}:
        whole = _whole_subject(case, conversation, inputs.knowledge, subjects[-1])
        yield from ((name, dimension, whole) for name, dimension in of_whole.items())


def documents_of(case: Case, conversation: Conversation, knowledge: Knowledge) -> tuple[Evidence, ...]:
    """The evidence of all turns, without the results of calls."""
    documents = (
        document
        for number, exchange in enumerate(conversation.exchanges, 1)
        for document in _evidence(
            exchange.reply, _turn_expect(case, number).evidence or case.expect.evidence, knowledge
        )
    )
    return tuple(dict.fromkeys(documents))


def _whole_subject(case: Case, conversation: Conversation, knowledge: Knowledge, last: Subject) -> Subject:
    """The results of calls stand in the transcript, so its evidence is the documents alone."""
    return Subject(
        message="",
        reply="",
        history=case.history,
        transcript=tuple(step for exchange in conversation.exchanges for step in steps_of(exchange)),
        evidence=documents_of(case, conversation, knowledge),
        answer=case.expect.answer or last.answer,
        as_of=last.as_of,
        policy=last.policy,
    )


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
