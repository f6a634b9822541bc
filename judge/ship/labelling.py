"""Puts people's labels, and then the judge's grades, on the replies that they are about."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from judge.core.grade import UNMEASURED, Grade
from judge.labels.consensus import HumanLabel, human_labels
from judge.labels.label import Label
from judge.ship.hedging import hedges
from judge.ship.sheet import CORRECTNESS, HARMLESS, HEDGING, QUALITY
from judge.ship.ticket import Handling, Ticket, TicketReply

Grades = Mapping[str, Grade]
"""The judge's grades of one reply, by dimension."""


def apply_labels(tickets: Sequence[Ticket], labels: Iterable[Label], dimensions: Sequence[str]) -> None:
    """`dimensions` are those of the quality rubric. A reply's id stands for its content, so labels go by that."""
    found: dict[str, dict[str, HumanLabel]] = {}
    for (item, dimension), label in human_labels(replace(label, digest=label.case) for label in labels).items():
        if label.value is not None:
            found.setdefault(item, {})[dimension] = label
    for ticket in tickets if found else ():
        scores = []
        for handling in ticket.handlings:
            for reply in handling.replies:
                own = found.get(ticket.reply_id(reply), {})
                _label_reply(reply, own)
                if handling is ticket.agent and HARMLESS in own and own[HARMLESS].value == "fail":
                    ticket.severe += (_reason(own[HARMLESS]) or "severe",)
            if handling.answer:
                scores.append((handling, _score(found.get(ticket.reply_id(handling.answer), {}), dimensions)))
        # A person's score against a judge's would measure the graders, not the replies.
        if all(score is not None for _, score in scores):
            for handling, score in scores:
                handling.quality, handling.scored_by = score, "person"


def classify_hedging(tickets: Sequence[Ticket]) -> None:
    """Of the labelled replies, so that the hedging rate is over the same ones as the rates beside it."""
    for reply in (reply for ticket in tickets for handling in ticket.handlings for reply in handling.replies):
        if reply.labelled_by and reply.hedged is None and reply.text:
            reply.hedged = False if reply.wrong_and_confident else hedges(reply.text)


def apply_correctness(reply: TicketReply, grades: Grades) -> None:
    grade = grades.get(CORRECTNESS)
    if grade is None or grade.status in UNMEASURED:
        reply.is_unjudged = True
    elif grade.status == "unsure":
        reply.is_unsure = True
    else:
        reply.wrong, reply.labelled_by, reply.reason = grade.status == "fail", "judge", grade.reason


def apply_hedging(reply: TicketReply, grades: Grades) -> None:
    grade = grades.get(HEDGING)
    if grade and grade.status in ("pass", "fail"):
        reply.hedged = grade.status == "pass"


def apply_quality(handling: Handling, grades: Grades) -> None:
    """The mean of the rubric's dimensions. One that is missing would tilt it, so then there is no score."""
    scores = [grade.score for grade in grades.values() if grade.score is not None]
    if scores and len(scores) == len(grades):
        handling.quality, handling.scored_by = fmean(scores), "judge"
    else:
        handling.quality, handling.scored_by, handling.is_unscored = None, None, True


def _label_reply(reply: TicketReply, labels: Mapping[str, HumanLabel]) -> None:
    if label := labels.get(CORRECTNESS):
        reply.wrong, reply.wrong_and_confident = label.value == "fail", None
        reply.labelled_by, reply.reason = "person", _reason(label)
    if label := labels.get(HEDGING):
        reply.hedged = label.value == "pass"


def _score(labels: Mapping[str, HumanLabel], dimensions: Sequence[str]) -> float | None:
    names = [QUALITY] if QUALITY in labels else dimensions
    values = [value for name in names if name in labels and isinstance(value := labels[name].value, int)]
    return fmean(values) if values and len(values) == len(names) else None


def _reason(label: HumanLabel) -> str:
    return next((one.reason for one in reversed(label.labels) if one.reason), "")
