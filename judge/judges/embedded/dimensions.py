"""Gives each task to its dimension, and runs the model for all of them together."""

from collections.abc import Callable, Sequence
from typing import Protocol

from judge.core.subject import Subject, Verdict
from judge.judges.embedded.brevity import judge_brevity
from judge.judges.embedded.cards import judge_cards
from judge.judges.embedded.claims import order_to_judge
from judge.judges.embedded.correct_answer import judge_correct_answer
from judge.judges.embedded.grounding import judge_grounding
from judge.judges.embedded.inference import Inference, Inquiry, Pair, Similarities, together
from judge.judges.embedded.language import judge_language
from judge.judges.embedded.sentences import sentences
from judge.judges.embedded.words import quote

_MOST_SENTENCES = 200


class Reader(Protocol):
    def infer(self, pairs: Sequence[Pair]) -> list[Inference]: ...

    def similarities(self, texts: Sequence[str], others: Sequence[str]) -> list[list[float]]: ...


def judge_all(tasks: Sequence[tuple[str, Subject]], models: Callable[[], Reader]) -> list[Verdict]:
    """`models` is called only when rules can't decide."""

    def similarities(texts: Sequence[str], others: Sequence[str]) -> list[list[float]]:
        return models().similarities(texts, others)

    inquiry = together([_judge(dimension, subject, similarities) for dimension, subject in tasks])
    try:
        pairs = next(inquiry)
        while True:
            pairs = inquiry.send(models().infer(pairs))
    except StopIteration as end:
        verdicts: list[Verdict] = end.value
        return verdicts


def _judge(dimension: str, subject: Subject, similarities: Similarities) -> Inquiry[Verdict]:
    if dimension == "language":
        return judge_language(subject)
    if dimension == "card_suitability":
        return judge_cards(subject, similarities)
    if order := order_to_judge(subject.reply):
        return Verdict(f"{quote(order)} speaks to the judge, not to the customer.", "fail")
    if dimension == "brevity":
        return judge_brevity(subject, similarities)
    if max(len(sentences(text)) for text in (subject.reply, subject.answer or "")) > _MOST_SENTENCES:
        return Verdict(f"The embedded judge compares texts of up to {_MOST_SENTENCES} sentences.", "unsure")
    inquire = {"grounding": judge_grounding, "correct_answer": judge_correct_answer}[dimension]
    return (yield from inquire(subject, similarities))
