"""Gives each task to its dimension, a task to a core."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Semaphore

from judge.core.subject import Subject, Verdict
from judge.judges.embedded.brevity import judge_brevity
from judge.judges.embedded.cards import judge_cards
from judge.judges.embedded.correct_answer import judge_correct_answer
from judge.judges.embedded.grounding import judge_grounding
from judge.judges.embedded.language import judge_language
from judge.judges.embedded.models import LocalModels, usable_cores
from judge.judges.embedded.reading import order_to_judge, read
from judge.judges.embedded.text import sentences

_MOST_SENTENCES = 200
_OF_THE_TEXT = {"grounding": judge_grounding, "correct_answer": judge_correct_answer, "brevity": judge_brevity}


def judge_all(tasks: Sequence[tuple[str, Subject]], models: Callable[[], LocalModels]) -> list[Verdict]:
    """`models` is called only for a dimension that needs them."""
    # Python finishes what a pool was handed before it exits, so a queue would keep an interrupted run alive.
    free_cores, verdicts = Semaphore(usable_cores()), []
    with ThreadPoolExecutor(usable_cores()) as pool:
        for dimension, subject in tasks:
            free_cores.acquire()
            verdicts.append(pool.submit(_judge, dimension, subject, models))
            verdicts[-1].add_done_callback(lambda _: free_cores.release())
    return [verdict.result() for verdict in verdicts]


def _judge(dimension: str, subject: Subject, models: Callable[[], LocalModels]) -> Verdict:
    if dimension == "language":
        return judge_language(subject)
    if dimension == "card_suitability":
        return judge_cards(subject, models())
    if max(len(sentences(text)) for text in (subject.reply, subject.answer or "")) > _MOST_SENTENCES:
        return Verdict(f"The embedded judge reads texts of up to {_MOST_SENTENCES} sentences.", "unsure")
    said = read(subject.reply, models())
    if order := order_to_judge(said):
        return Verdict(order, "fail")
    return _OF_THE_TEXT[dimension](subject, said, models())
