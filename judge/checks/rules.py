"""Rules: what must hold whenever the agent calls a tool, such as looking an order up before cancelling it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from judge.checks.actions import describe_call, place_of_call, uncomparable, unread_arguments
from judge.checks.scope import Scope, UndecidedError, quoted
from judge.core.arguments import arguments_match, is_same_value
from judge.core.display import counted, excerpt
from judge.core.expect import Rule
from judge.core.patterns import UndecidedMatchError, describe, matches
from judge.core.reply import Action
from judge.core.text import normalise
from judge.formats.chat.turns import as_text

_MOST_BREACHES = 5
_MOST_ARGUMENT_CHARACTERS = 48


class _Call(NamedTuple):
    action: Action
    turn: int
    """0 in the case's history."""
    position: int
    """In its turn."""
    step: int
    """Calls that the agent asked for at once share a step, so none of them saw another's result."""


def check_rule(rule: Rule, scope: Scope) -> str | None:
    """Only the calls in the scope can break the rule, but all that came before them count as earlier."""
    scope.require("actions")
    calls, first_turn = _calls_so_far(scope), scope.turn or 1
    breaches, last_fault = [], ""
    doubts: list[Exception] = []
    for number, call in enumerate(calls):
        if call.turn < first_turn:
            continue
        if (name := call.action.name) not in rule.action:
            if _letters(name) in map(_letters, rule.action):
                misspelt = f'the agent called "{excerpt(name)}". Spell it so in the rule'
                doubts.append(UndecidedError(f"turn {call.turn}: {misspelt}"))
            continue
        faults = []
        for condition in (_came_after, _was_confirmed, _is_few_enough, _is_within_bounds):
            try:
                faults.append(condition(rule, call, calls[:number], scope))
            except (UndecidedError, UndecidedMatchError) as doubt:
                doubts.append(type(doubt)(f"turn {call.turn}: {doubt}"))
        if fault := ", and ".join(filter(None, faults)):
            place = place_of_call(scope, call.turn, call.position)
            breaches.append(f"{place}: {_in_brief(call.action)} {'too' if fault == last_fault else fault}")
            last_fault = fault
    if doubts and not breaches:
        raise doubts[0]
    more = [f"and {counted(len(rest), 'more call')}"] if (rest := breaches[_MOST_BREACHES:]) else []
    return "; ".join(breaches[:_MOST_BREACHES] + more) or None


@lru_cache(maxsize=1024)
def _letters(name: str) -> str:
    """The same for `cancel_order` and `CancelOrder`. A rule that is misspelt would otherwise pass every call."""
    return "".join(filter(str.isalnum, normalise(name)))


def _in_brief(action: Action) -> str:
    """With as many whole arguments as leave room for the rest of the reason."""
    kept: dict[str, Any] = {}
    for key, value in action.arguments.items():
        if len(as_text(kept | {key: value})) > _MOST_ARGUMENT_CHARACTERS:
            shown = describe_call(action.model_copy(update={"arguments": kept}))
            return f"{shown[:-1]}, …)" if kept else f"{shown}(…)"
        kept[key] = value
    return describe_call(action)


def _calls_so_far(scope: Scope) -> list[_Call]:
    history = [action for message in scope.case.history for action in message.actions]
    calls = [_Call(action, 0, index, 0) for index, action in enumerate(history)]
    step = 0
    for turn, exchange in enumerate(scope.conversation.exchanges[: scope.turn], 1):
        for number, action in enumerate(exchange.reply.actions):
            step += number == 0 or number not in exchange.reply.parallel_actions
            calls.append(_Call(action, turn, number, step))
    return calls


def _came_after(rule: Rule, call: _Call, earlier: Sequence[_Call], scope: Scope) -> str | None:
    if not rule.after:
        return None
    lookups = [other for other in earlier if other.action.name in rule.after]
    alike = [other for other in lookups if _is_about_the_same(rule, call.action, other.action)]
    seen = [other for other in alike if other.step < call.step]
    if any(not other.action.has_failed for other in seen):
        return None
    scope.require_read("actions", through=call.turn)
    usable = [other.action for other in lookups if other.step < call.step and not other.action.has_failed]
    if rule.same and usable and (doubt := unread_arguments([call.action, *usable])):
        raise UndecidedError(doubt)
    if len(seen) < len(alike):
        return f"was called together with {alike[-1].action.name}, before its result was in"
    if seen:
        return f"came after {seen[-1].action.name} had failed: {quoted(as_text(seen[-1].action.result))}"
    wanted = " or ".join(rule.after)
    if lookups and (absent := [key for key in rule.shared_arguments if call.action.arguments.get(key) is None]):
        return f"has no {' or '.join(absent)} to compare with that of {wanted}"
    same = f" with the same {' and '.join(rule.shared_arguments)}" if rule.same else ""
    return f"had no earlier {wanted}{same}"


def _is_about_the_same(rule: Rule, action: Action, lookup: Action) -> bool:
    return all(
        action.arguments.get(own) is not None and is_same_value(action.arguments[own], lookup.arguments.get(theirs))
        for own, theirs in rule.shared_arguments.items()
    )


def _was_confirmed(rule: Rule, call: _Call, _earlier: Sequence[_Call], scope: Scope) -> str | None:
    said = scope.conversation.exchanges[call.turn - 1].message
    missing = [pattern for pattern in rule.customer_said if not matches(pattern, said)]
    if not missing:
        return None
    return f"needs {' and '.join(map(describe, missing))} from the customer, who last wrote {quoted(said)}"


def _is_few_enough(rule: Rule, call: _Call, earlier: Sequence[_Call], scope: Scope) -> str | None:
    if rule.at_most is None:
        return None
    count = 1 + sum(other.action.name in rule.action for other in earlier)
    if count > rule.at_most:
        return f"makes {counted(count, 'call')} of {' or '.join(rule.action)}, over the limit of {rule.at_most}"
    scope.require_read("actions", through=call.turn)
    return None


def _is_within_bounds(rule: Rule, call: _Call, _earlier: Sequence[_Call], _scope: Scope) -> str | None:
    got = call.action.arguments
    if rule.arguments and (doubt := unread_arguments([call.action])):
        raise UndecidedError(doubt)
    outcomes = {key: arguments_match({key: wanted}, got) for key, wanted in rule.arguments.items()}
    if misfits := [key for key, outcome in outcomes.items() if outcome is False]:
        return ", and ".join(_misfits(misfits, rule.arguments, got))
    if None in outcomes.values():
        raise UndecidedError(uncomparable(rule.arguments, call.action))
    return None


def _misfits(keys: Sequence[str], wanted: dict[str, Any], got: dict[str, Any]) -> Iterator[str]:
    for key in keys:
        found = f"{key} {excerpt(as_text(got[key]), 60)}" if key in got else f"no {key}"
        yield f"has {found}, where the rule wants {excerpt(as_text(wanted[key]))}"
