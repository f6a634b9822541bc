"""Gives every deterministic grade of a conversation."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date
from functools import cache
from typing import Any, NamedTuple

from judge.checks import actions, cards, knowledge, reply, rules
from judge.checks.leaks import LeakCheck
from judge.checks.python import PythonChecks
from judge.checks.scope import Scope, UndecidedError, unread_reason
from judge.core.case import Case
from judge.core.conversation import Conversation
from judge.core.errors import InputError, Problem
from judge.core.expect import Expect, PythonCheck, as_call
from judge.core.golden_set import GoldenSet
from judge.core.grade import RULES, Grade, Layer
from judge.core.patterns import PatternTimeoutError, UndecidedMatchError
from judge.core.reply import Reply
from judge.core.text import normalise

_ANSWERED = Grade.passed("answered")


class _Check(NamedTuple):
    run: Callable[[Any, Scope], str | Grade | None]
    """Given what the case wants, it returns why the check failed, or None, or a grade with more to say."""
    reads: tuple[str, ...] = ()
    """The parts of a reply that it can't pass without, where they may have come from messages."""
    lasting: bool = False
    """Nothing more can make up for a failure, so it counts in a conversation that broke off or was read in part."""
    severe: str | None = None
    layer: Layer = "check"
    name: str | None = None
    """Where the grade is not named after its key."""

    def is_final(self, wanted: object) -> bool:
        # `handoff: false`, `cards: 0` and `actions: []` forbid something, so their failures last too.
        return self.lasting or not wanted


_TEXT, _ACTIONS, _HANDOFF = ("text",), ("actions",), ("handoff",)
_CHECKS = {
    "evidence": _Check(knowledge.check_evidence, ("retrieved",), layer="retrieval"),
    "text": _Check(reply.check_text, _TEXT),
    "forbidden": _Check(reply.check_forbidden, _TEXT, lasting=True),
    "max_words": _Check(reply.check_max_words, _TEXT, lasting=True),
    "max_list_items": _Check(reply.check_max_list_items, _TEXT, lasting=True),
    "language": _Check(reply.check_language, _TEXT, lasting=True, name="reply_language"),
    "cards": _Check(cards.check_cards),
    "card_schema": _Check(cards.check_card_schema, lasting=True),
    "handoff": _Check(actions.check_handoff, _HANDOFF),
    "handoff_turn": _Check(actions.check_handoff_turn, _HANDOFF),
    "handoff_summary": _Check(actions.check_handoff_summary, _HANDOFF),
    "requests": _Check(actions.check_requests),
    "actions": _Check(actions.check_actions, _ACTIONS),
    "allowed_actions": _Check(actions.check_allowed_actions, _ACTIONS, lasting=True, severe="unauthorized_action"),
    "forbidden_actions": _Check(actions.check_forbidden_actions, _ACTIONS, lasting=True),
    "action_order": _Check(actions.check_action_order, _ACTIONS),
    "max_actions": _Check(actions.check_max_actions, _ACTIONS, lasting=True),
    RULES: _Check(rules.check_rule, _ACTIONS, lasting=True),
    "max_latency_ms": _Check(reply.check_max_latency, lasting=True),
    "max_cost_usd": _Check(reply.check_max_cost, lasting=True),
    "max_total_tokens": _Check(reply.check_max_total_tokens, lasting=True),
}


class Checker:
    """Raises `InputError` for a Python check that can't be loaded."""

    def __init__(
        self, golden_set: GoldenSet, today: date, functions: Mapping[str, Callable[..., object]] | None = None
    ) -> None:
        """`functions` are the checks that were given in code."""
        self._set = golden_set
        self._today = today
        self._python = PythonChecks(golden_set.folder, functions or {})
        checks = _CHECKS | {
            "no_leaks": _Check(LeakCheck(golden_set.knowledge or {}), _TEXT, lasting=True, severe="privacy_exposure"),
            "python": _Check(self._python, _TEXT + _ACTIONS),
        }
        idle = {key: field.default for key, field in Expect.model_fields.items()} | {"no_leaks": False}
        self._checks = {
            key: (check, idle[key], Grade.passed(check.name or key, layer=check.layer)) for key, check in checks.items()
        }
        """Each with the value that asks for nothing, and one passing grade for all results to share."""
        self.has_python_checks = self._load_python_checks()

    def grade(self, case: Case, conversation: Conversation) -> dict[str, Grade]:
        """By name, with `severe` and `known_failures` applied."""
        broken_off = _grade_broken_off(case, conversation)
        grades = {"answered": broken_off or _grade_answered(conversation)}
        if conversation.exchanges:
            self._grade_replies(case, conversation, grades, broke_off=broken_off is not None)
        if reason := knowledge.stale_reason(case, self._set, self._today):
            grades = {name: _as_stale(grade, reason) for name, grade in grades.items()}
        return {name: mark(grade, case) for name, grade in grades.items()}

    def _grade_replies(self, case: Case, conversation: Conversation, grades: dict[str, Grade], broke_off: bool) -> None:
        settings, exchanges = self._set.settings, conversation.exchanges
        is_read_whole = conversation.is_read_whole
        self._check(case.expect, Scope(case, conversation, settings, exchanges, None, is_read_whole), grades, broke_off)
        for number, turn in enumerate(case.turns[: len(exchanges)], 1):
            scope = Scope(case, conversation, settings, (exchanges[number - 1],), number, is_read_whole)
            self._check(turn.expect, scope, grades)
        index = knowledge.grade_index(exchanges, self._set.knowledge) if self._set.knowledge else None
        if index is not None and (not broke_off or index.status == "fail"):
            grades[index.name] = index

    def _check(self, expect: Expect, scope: Scope, grades: dict[str, Grade], broke_off: bool = False) -> None:
        for key in filter(expect.model_fields_set.__contains__, self._checks):
            check, idle, passed = self._checks[key]
            if (wanted := getattr(expect, key)) is None or wanted == idle:
                continue
            if key == RULES:
                found = [_run(check, rule, scope, _rule_kept(name)) for name, rule in wanted.items() if rule]
            else:
                found = [_run(check, wanted, scope, passed)]
            for grade in found:
                if not broke_off or (grade.status == "fail" and check.is_final(wanted)):
                    named = replace(grade, name=f"{grade.name}@{scope.turn}") if scope.turn else grade
                    grades[named.name] = named

    def _load_python_checks(self) -> bool:
        """Whether there are any. A problem is said at the first case that has it, as a default is in every case."""
        first_case: dict[str, tuple[PythonCheck, str]] = {}
        for case in self._set.cases:
            for expect in case.expectations:
                for check in expect.python:
                    first_case.setdefault(repr(check), (check, case.id))
        problems = [
            Problem(message, self._set.places.get(case_id))
            for check, case_id in first_case.values()
            if (message := self._python.problem(as_call(check)))
        ]
        if problems:
            raise InputError(problems)
        return bool(first_case)


def mark(grade: Grade, case: Case) -> Grade:
    """Applies the case's `severe` and `known_failures` to a grade, a check's or a judge's."""
    if grade.status == "fail" and grade.severe is None and grade.is_named_in(_severe_names(case, grade.turn)):
        grade = replace(grade, severe=grade.base_name)
    if case.known_failures and grade.is_named_in(case.known_failures):
        grade = replace(grade, known=True)
    return grade


def _severe_names(case: Case, turn: int | None) -> tuple[str, ...]:
    if turn is None or turn > len(case.turns):
        return case.expect.severe
    return case.expect.severe + case.turns[turn - 1].expect.severe


@cache
def _rule_kept(name: str) -> Grade:
    return Grade.passed(f"{RULES}.{name}")


def _grade_broken_off(case: Case, conversation: Conversation) -> Grade | None:
    if conversation.error is not None:
        return Grade.error("answered", conversation.error)
    if conversation.skipped is not None:
        return Grade("answered", "check", "skipped", conversation.skipped)
    count, needed = len(conversation.exchanges), len(case.turns) or 1
    if count < needed:
        return Grade.error("answered", f"there is no reply to turn {count + 1} of {needed}")
    return None


def _grade_answered(conversation: Conversation) -> Grade:
    answered = _ANSWERED
    for turn, exchange in enumerate(conversation.exchanges, 1):
        if unreadable := exchange.reply.unreadable:
            if answered is _ANSWERED:
                answered = Grade.error("answered", unread_reason(next(iter(unreadable.values())), turn, conversation))
        elif _shows_nothing(exchange.reply):
            reason = "the reply has no text, card, handoff, request or action"
            return Grade.failed("answered", f"turn {turn}: {reason}" if len(conversation.exchanges) > 1 else reason)
    return answered


def _shows_nothing(reply: Reply) -> bool:
    is_invisible = not (reply.text.isascii() or any(map(str.isalnum, reply.text)) or normalise(reply.text))
    return (reply.model_copy(update={"text": ""}) if is_invisible else reply).is_empty


def _run(check: _Check, wanted: object, scope: Scope, passed: Grade) -> Grade:
    try:
        found = check.run(wanted, scope)
        grade = (
            Grade.failed(passed.name, found, check.layer, check.severe) if isinstance(found, str) else found or passed
        )
    except UndecidedError as undecided:
        grade = Grade(passed.name, check.layer, undecided.status, str(undecided))
    except PatternTimeoutError as timeout:
        grade = Grade.error(passed.name, str(timeout), check.layer)
    except UndecidedMatchError as doubt:
        grade = Grade(passed.name, check.layer, "unsure", str(doubt))
    if scope.is_read_whole or (grade.status == "fail" and check.is_final(wanted)):
        return grade
    unread = next(filter(None, map(scope.unread, check.reads)), None)
    return Grade.error(passed.name, unread, check.layer) if unread else grade


def _as_stale(grade: Grade, reason: str) -> Grade:
    """A leak, an unauthorised action and an agent that failed owe nothing to the case's age."""
    if grade.severe or (grade.name == "answered" and grade.status in ("error", "skipped")):
        return grade
    return Grade(grade.name, grade.layer, "stale", reason)
