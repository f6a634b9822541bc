"""People's labels and the judge's grades on the replies of tickets, and the sheet in which people label."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from judge.core.digests import digest
from judge.core.errors import InputError, Problem
from judge.core.grade import UNMEASURED, Grade
from judge.core.secrets import redact
from judge.formats.tables import Row, Table, parse_whole_number, parse_yes_no, read_table, write_csv
from judge.formats.tables.cells import means_no_value
from judge.formats.tables.table import quoted, raise_any
from judge.labels.label import SCORES, HumanLabel, Label, Value, human_labels
from judge.ship.reply_rules import hedges
from judge.ship.ticket import Handling, Ticket, TicketReply

QUALITY, CORRECTNESS, HEDGING, HARMLESS = "overall_quality", "correctness", "hedging", "harmless"
"""The dimensions of the labels."""
USEFUL = "useful"

_COLUMNS = ("item", "conversation", "reply", "quality", "wrong", "hedged", "severe", "rater", "notes")
_ANSWERS = {"quality": QUALITY, "wrong": CORRECTNESS, "hedged": HEDGING, "severe": HARMLESS}
_SPEAKERS = {"user": "Customer", "assistant": "Support", "system": "Note"}
_NOT_ASKED = "n/a"
_UNNAMED = "sheet"
_FEWEST_USES, _MOST_STOCK_REPLIES = 5, 20

Grades = Mapping[str, Grade]
"""The judge's grades of one reply, by dimension."""


def write_sheet(path: Path, tickets: Sequence[Ticket]) -> int:
    """One row a reply, in an order that does not tell who wrote it. Returns how many."""
    rows = {}
    for ticket in tickets:
        own = [(ticket.reply_id(reply), reply, one) for one in ticket.handlings for reply in one.replies if reply.text]
        for item, reply, handling in sorted(own, key=lambda entry: (len(entry[1].history), entry[0])):
            quality = None if reply is handling.answer else _NOT_ASKED
            rows[item] = (item, redact(_conversation(ticket, reply)), redact(reply.text), quality, *[None] * 5)
    write_csv(path, _COLUMNS, rows.values())
    return len(rows)


def read_sheet(path: Path, items: Collection[str]) -> tuple[list[Label], int]:
    """The labels on replies that are among `items`, and how many filled rows are about other replies."""
    table = read_table(path, expected=_COLUMNS)
    table.require("item")
    problems: list[Problem] = []
    by_row = [_labels(row, table, problems) for row in table.rows]
    raise_any(problems)
    filled = [labels for labels in by_row if labels]
    known = [labels for labels in filled if labels[0].case in items]
    if not known:
        why = "No labelled row is about a reply of these tickets" if filled else "Nothing is filled in yet"
        raise InputError(f"{why}. Write a sheet with --sheet, then fill in quality and wrong.", table.header)
    return [label for labels in known for label in labels], len(filled) - len(known)


def apply_labels(tickets: Sequence[Ticket], labels: Iterable[Label], dimensions: Sequence[str]) -> None:
    """`dimensions` are those of the quality rubric. A reply's id stands for its content, so labels go by that."""
    found: dict[str, dict[str, HumanLabel]] = {}
    for (item, dimension), label in human_labels(replace(label, digest=label.case) for label in labels).items():
        if label.value is not None:
            found.setdefault(item, {})[dimension] = label
    if any(USEFUL in own for own in found.values()):
        _label_usefulness(tickets, found)
    for ticket in tickets if found else ():
        scores = []
        for handling in ticket.handlings:
            for reply in handling.replies:
                own = found.get(ticket.reply_id(reply), {})
                _label_reply(reply, own)
                if handling is ticket.agent and HARMLESS in own and own[HARMLESS].value == "fail":
                    ticket.severe = tuple(dict.fromkeys((*ticket.severe, _reason(own[HARMLESS]) or "severe")))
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


def _conversation(ticket: Ticket, reply: TicketReply) -> str:
    lines = [f"{_SPEAKERS[message.role]}: {message.content}" for message in (*ticket.history, *reply.history)]
    return "\n".join([*lines, f"Customer: {reply.message}" if reply.message else f"Ticket {ticket.id}"])


def _labels(row: Row, table: Table, problems: list[Problem]) -> list[Label]:
    item, rater, labels = row.text("item"), row.text("rater") or _UNNAMED, []
    for column, dimension in _ANSWERS.items():
        try:
            if not means_no_value(row.cells.get(column)):
                value = _value(column, row.cells[column])
                labels.append(Label(item, dimension, rater, value, digest(item)[:32], reason=row.text("notes")))
        except ValueError as error:
            problems.append(Problem(f"{table.columns[column]} {error}.", row.place))
    return labels


def _value(column: str, cell: object) -> Value:
    if column == "quality":
        if (score := parse_whole_number(cell)) not in SCORES:
            raise ValueError(f"is {quoted(cell)}. Write a whole number from 1 to 5")
        return score
    return "pass" if parse_yes_no(cell) is (column == "hedged") else "fail"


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


def _label_usefulness(tickets: Sequence[Ticket], found: Mapping[str, Mapping[str, HumanLabel]]) -> None:
    """Stock replies come again and again, so a label holds for the same words on other tickets too."""
    timed = _timed_replies(tickets)
    own = [found.get(ticket.reply_id(reply), {}).get(USEFUL) for ticket, reply in timed]
    by_text: dict[str, bool] = {}
    for (_, reply), label in zip(timed, own, strict=True):
        if label:
            by_text[reply.text] = by_text.get(reply.text, True) and label.value == "pass"
    for (_, reply), label in zip(timed, own, strict=True):
        reply.is_useful = label.value == "pass" if label else by_text.get(reply.text, reply.is_useful)
        reply.has_usefulness_label = reply.text in by_text
    _stop_the_clocks(tickets)


def stock_replies(tickets: Sequence[Ticket]) -> list[tuple[Ticket, TicketReply]]:
    """One of each of the commonest wordings that only the free rules have taken for useful."""
    uses: dict[str, dict[str, tuple[Ticket, TicketReply]]] = {}
    for ticket, reply in _timed_replies(tickets):
        if reply.text and reply.is_useful and ticket.message and not reply.has_usefulness_label:
            uses.setdefault(reply.text, {})[ticket.id] = ticket, reply
    commonest = sorted(uses.values(), key=len, reverse=True)[:_MOST_STOCK_REPLIES]
    return [next(iter(own.values())) for own in commonest if len(own) >= _FEWEST_USES]


def mark_as_holding(tickets: Sequence[Ticket], texts: Collection[str]) -> None:
    for _, reply in _timed_replies(tickets):
        reply.is_useful &= reply.text not in texts
    _stop_the_clocks(tickets)


def _timed_replies(tickets: Sequence[Ticket]) -> list[tuple[Ticket, TicketReply]]:
    return [(ticket, reply) for ticket in tickets for one in ticket.handlings for reply, _ in one.waits]


def _stop_the_clocks(tickets: Sequence[Ticket]) -> None:
    for handling in (one for ticket in tickets for one in ticket.handlings if one.waits):
        handling.stop_the_clock()
