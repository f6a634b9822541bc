"""One case and its replies, graded with no files and no agent."""

from datetime import date
from pathlib import Path

from judge.checks.checker import Checker
from judge.core.case import Case
from judge.core.conversation import Conversation, Exchange
from judge.core.digests import text_digest
from judge.core.errors import Place
from judge.core.golden_set import Document, GoldenSet, SetSettings
from judge.core.reply import REPORTABLE, Reply

TODAY = date(2026, 9, 9)


def make_case(expect=None, **fields):
    opening = {} if "turns" in fields else {"message": "Hi"}
    return Case.model_validate({"id": "a", **opening, "expect": expect or {}, **fields})


def make_set(*cases, knowledge=None, folder=Path(), **settings):
    documents = knowledge and {name: Document(name, text, text_digest(text)) for name, text in knowledge.items()}
    parsed = SetSettings.model_validate({"agent": {"replay": "replies.jsonl"}, **settings})
    places = {case.id: Place("cases.yaml", line) for line, case in enumerate(cases, 1)}
    return GoldenSet(folder, parsed, {}, cases, places, documents, "")


def converse(case, *replies, **faults):
    """A string is the reply of an agent that can report nothing but text."""
    exchanges = []
    for message, given in zip(case.script, replies, strict=False):
        plain = isinstance(given, str)
        reply = Reply.model_validate({"text": given} if plain else given)
        exchanges.append(Exchange(message, reply, reply.latency_ms, unreported=REPORTABLE if plain else frozenset()))
    return Conversation(case.id, 0, tuple(exchanges), **faults)


def grades_of(case, *replies, error=None, skipped=None, **settings):
    conversation = converse(case, *replies, error=error, skipped=skipped)
    return Checker(make_set(case, **settings), TODAY).grade(case, conversation)


def statuses(grades):
    return {name: grade.status for name, grade in grades.items()}
