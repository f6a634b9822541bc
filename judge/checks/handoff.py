"""Checks of whether, where, when and how the agent handed over to a person."""

from collections.abc import Sequence

from judge.checks.actions import label, unread_arguments
from judge.checks.scope import Scope, UndecidedError, describe_range, is_reported, is_within, listed
from judge.checks.wording import missing_wording
from judge.core.expect import Pattern, Range
from judge.core.patterns import describe
from judge.core.reply import Handoff, Reply


def check_handoff(wanted: bool | str, scope: Scope) -> str | None:
    handoffs = _handoffs(scope)
    if wanted is bool(handoffs):
        return None
    destinations = [handoff.destination for handoff in handoffs.values() if handoff.destination]
    if isinstance(wanted, bool):
        wish = "a handoff" if wanted else "no handoff"
    elif label(wanted) in map(label, destinations):
        return None
    else:
        _require_read_arguments(scope)
        wish = f"a handoff to {wanted}"
    if not handoffs:
        return f"wanted {wish}, got none"
    got = f"to {listed(destinations)}" if destinations else "with no destination"
    return scope.at(min(handoffs), f"wanted {wish}, got one {got}")


def check_handoff_turn(wanted: int | Range, scope: Scope) -> str | None:
    first = min(_handoffs(scope), default=None)
    if first is not None and is_within(first, wanted):
        return None
    turns = describe_range(wanted).replace("more", "later").replace("fewer", "earlier")
    return f"wanted a handoff in turn {turns}, got {'none' if first is None else f'one in turn {first}'}"


def check_handoff_summary(wanted: Sequence[Pattern], scope: Scope) -> str | None:
    handoffs = _handoffs(scope)
    summaries = [handoff.summary for handoff in handoffs.values() if handoff.summary]
    if (reason := missing_wording(wanted, summaries)) is None:
        return None
    _require_read_arguments(scope)
    if summaries:
        return reason
    got = "a handoff with no summary" if handoffs else "no handoff"
    return f"wanted a summary with {' and '.join(map(describe, wanted))}, got {got}"


def _require_read_arguments(scope: Scope) -> None:
    """A handoff by tool has its destination and summary in the call's arguments."""
    calls = (call for exchange in scope.exchanges for call in exchange.reply.actions)
    if doubt := unread_arguments(call for call in calls if call.name == scope.settings.agent.handoff_action):
        raise UndecidedError(doubt)


def _handoffs(scope: Scope) -> dict[int, Handoff]:
    """By turn."""
    agent = scope.settings.agent
    if not (is_reported("handoff", scope.exchanges) or (agent.handoff_action and scope.reports("actions"))):
        scope.require("handoff")
    handoffs = {}
    for turn, exchange in scope.numbered():
        reply = exchange.reply
        if handoff := reply.handoff or (reply.actions and _handoff_by_tool(reply, agent.handoff_action)):
            handoffs[turn] = handoff
    return handoffs


def _handoff_by_tool(reply: Reply, tool: str | None) -> Handoff | None:
    for call in reply.actions:
        if call.name == tool:
            found = {key: str(value) for key in ("destination", "summary") if (value := call.arguments.get(key))}
            return Handoff(**found)
    return None
