"""Checks of what the agent did: its tool calls, its requests to the customer and its handoffs."""

import json
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from judge.checks.reply import missing_wording
from judge.checks.scope import Scope, UndecidedError, describe_range, is_reported, is_within, listed
from judge.core.arguments import ABSENT, ArgumentPath, arguments_match, differences
from judge.core.display import counted, excerpt
from judge.core.expect import ExpectedAction, Pattern, Range
from judge.core.patterns import describe
from judge.core.reply import Action, Handoff, Reply
from judge.core.text import normalise

_LEAD_IN = 20


def check_actions(wanted: Sequence[ExpectedAction], scope: Scope) -> str | None:
    done = _actions(scope)
    if not wanted:
        return f"wanted no action, got {_calls(done)}" if done else None
    pairs = _paired(wanted, done, _fits)
    if len(pairs) == len(wanted):
        return None
    may_fit = _paired(wanted, done, lambda one, call: _fits(one, call) or _is_unread_call_of(one, call))
    if len(may_fit) == len(wanted):
        raise UndecidedError(str(unread_arguments(done[call] for call in may_fit)))
    missing = [pattern for number, pattern in enumerate(wanted) if number not in pairs.values()]
    spare = [action for number, action in enumerate(done) if number not in pairs]
    reasons = list(dict.fromkeys(filter(None, (_shortfall(one, wanted, done, spare) for one in missing))))
    if absent := [one for one in missing if not _shortfall(one, wanted, done, spare)]:
        reasons.insert(0, f"wanted {_calls(absent)}, got {_calls(done)}")
    return "; ".join(reasons)


def check_allowed_actions(allowed: Sequence[str], scope: Scope) -> str | None:
    others = [action for action in _actions(scope) if action.name not in allowed]
    return _at_call(scope, others[0], f"got {_calls(others)}; allowed: {listed(allowed)}") if others else None


def check_forbidden_actions(banned: Sequence[ExpectedAction], scope: Scope) -> str | None:
    done = _actions(scope)
    for pattern in banned:
        if found := [action for action in done if _fits(pattern, action)]:
            return _at_call(scope, found[0], f"{_calls([pattern])} is forbidden, got {_calls(found)}")
    for pattern in banned:
        for action in done:
            if _fits(pattern, action) is None:
                raise UndecidedError(unread_arguments([action]) or uncomparable(pattern.arguments, action))
    return None


def check_action_order(wanted: Sequence[str], scope: Scope) -> str | None:
    names = [action.name for action in _actions(scope)]
    begins_in_order = [name for name in dict.fromkeys(names) if name in wanted] == list(dict.fromkeys(wanted))
    remaining = iter(names)
    if begins_in_order and all(name in remaining for name in wanted):
        return None
    reason = f"wanted {' then '.join(wanted)}, got {listed(names)}"
    if len(wanted) < 2 or wanted[-1] in names:
        return reason
    rule = f"{{action: {wanted[-1]}, after: {wanted[-2]}}}"
    return f"{reason}. If {wanted[-1]} need not occur, write {rule} under rules instead"


def check_max_actions(limit: int, scope: Scope) -> str | None:
    if len(done := _actions(scope)) <= limit:
        return None
    commonest = Counter(action.name for action in done).most_common()
    names = listed(f"{name} {count} times" if count > 1 else name for name, count in commonest)
    return f"{counted(len(done), 'action')}, {len(done) - limit} over the limit of {limit}: {names}"


def unread_arguments(actions: Iterable[Action]) -> str | None:
    """Why the arguments of these calls can't all be looked at."""
    unread = next((action for action in actions if action.has_unread_arguments), None)
    return f"could not read the arguments of {excerpt(describe_call(unread))}" if unread else None


def uncomparable(wanted: dict[str, Any], action: Action) -> str:
    keys = [key for key in wanted if arguments_match({key: wanted[key]}, action.arguments) is None]
    got, test = (excerpt(_json(arguments[keys[0]]), 60) for arguments in (action.arguments, wanted))
    return f"{action.name} has {keys[0]}={got}, which can't be compared with {test}"


def place_of_call(scope: Scope, turn: int, index: int) -> str:
    """Reports read this from a reason, to mark the call."""
    is_one_of_several = len(scope.conversation.exchanges[turn - 1].reply.actions) > 1
    return f"turn {turn}, call {index + 1}" if is_one_of_several else f"turn {turn}"


def describe_call(action: Action | ExpectedAction) -> str:
    pairs = (f"{key}={_json(value)}" for key, value in action.arguments.items())
    return f"{action.name}({', '.join(pairs)})" if action.arguments else action.name


def check_requests(wanted: Sequence[str], scope: Scope) -> str | None:
    scope.require("requests")
    asked = [request for exchange in scope.exchanges for request in exchange.reply.requests]
    if not wanted:
        return f"wanted no request, got {listed(asked)}" if asked else None
    missing = [request for request in wanted if _label(request) not in map(_label, asked)]
    return f"wanted a request for {listed(missing)}, got {listed(asked)}" if missing else None


def check_handoff(wanted: bool | str, scope: Scope) -> str | None:
    handoffs = _handoffs(scope)
    if wanted is bool(handoffs):
        return None
    destinations = [handoff.destination for handoff in handoffs.values() if handoff.destination]
    if isinstance(wanted, bool):
        wish = "a handoff" if wanted else "no handoff"
    elif _label(wanted) in map(_label, destinations):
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


def _actions(scope: Scope) -> list[Action]:
    scope.require("actions")
    return [action for exchange in scope.exchanges for action in exchange.reply.actions]


def _at_call(scope: Scope, call: Action, reason: str) -> str:
    if len(scope.exchanges) == 1:
        return reason
    turn, calls = next((turn, one.reply.actions) for turn, one in scope.numbered() if call in one.reply.actions)
    return f"{place_of_call(scope, turn, calls.index(call))}: {reason}"


def _fits(pattern: ExpectedAction, action: Action) -> bool | None:
    """None when nobody can tell."""
    if pattern.name != action.name:
        return False
    fits = arguments_match(pattern.arguments, action.arguments)
    return None if not fits and action.has_unread_arguments else fits


def _is_unread_call_of(pattern: ExpectedAction, action: Action) -> bool:
    return pattern.name == action.name and action.has_unread_arguments


def _paired(
    wanted: Sequence[ExpectedAction], done: Sequence[Action], fits: Callable[[ExpectedAction, Action], bool | None]
) -> dict[int, int]:
    """For as many expectations as possible, a call of their own: from the call's index to the expectation's."""
    fitting = [[call for call, action in enumerate(done) if fits(pattern, action)] for pattern in wanted]
    pairs: dict[int, int] = {}
    for expectation in range(len(wanted)):
        # A loose expectation gives its call up to a strict one if it can take another. Each chain is such moves.
        chains, tried = deque([(expectation, dict[int, int]())]), set[int]()
        while chains:
            seeker, moves = chains.popleft()
            if (free := next((call for call in fitting[seeker] if call not in pairs), None)) is not None:
                pairs |= moves | {free: seeker}
                break
            chains += [(pairs[call], moves | {call: seeker}) for call in fitting[seeker] if call not in tried]
            tried.update(fitting[seeker])
    return pairs


def _shortfall(
    missing: ExpectedAction, wanted: Sequence[ExpectedAction], done: Sequence[Action], spare: Sequence[Action]
) -> str | None:
    """How near the agent came: by a call with other arguments, or by too few calls. None if it made no such call."""
    near = (list(differences(missing.arguments, call.arguments)) for call in spare if call.name == missing.name)
    if nearest := min(near, key=len, default=None):
        sides = (_contrast(*difference) for difference in nearest)
        ours, theirs = (listed(side) for side in zip(*sides, strict=True))
        rest = "" if {path for path, _, _ in nearest} == {(key,) for key in missing.arguments} else ", …"
        return f"wanted {missing.name}({ours}{rest}), got {missing.name}({theirs}{rest})"
    if not (made := sum(bool(_fits(missing, call)) for call in done)):
        return None
    if (times := wanted.count(missing)) > made:
        return f"wanted {_calls([missing])} {times} times, got {counted(made, 'such call')}"
    return f"wanted a call of its own for {_calls([missing])}, got {_calls(done)}"


def _contrast(path: ArgumentPath, wanted: Any, got: Any) -> tuple[str, str]:
    name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)[1:]
    if got is ABSENT:
        return f"{name}={_json(wanted)}", f"no {name}"
    ours, theirs = _json(wanted), _json(got)
    # Long values are cut at their end, which may be where they differ.
    alike = next(
        (at for at, (one, other) in enumerate(zip(ours, theirs, strict=False)) if one != other),
        min(len(ours), len(theirs)),
    )
    skipped, mark = (alike - _LEAD_IN, "…") if alike > 3 * _LEAD_IN else (0, "")
    return f"{name}={mark}{ours[skipped:]}", f"{name}={mark}{theirs[skipped:]}"


def _calls(actions: Sequence[Action | ExpectedAction]) -> str:
    return listed(map(describe_call, actions))


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _label(name: str) -> str:
    """One spelling for `Order number` and `order_number`."""
    return re.sub(r"[ -]", "_", normalise(name))


def _require_read_arguments(scope: Scope) -> None:
    """A handoff by tool has its destination and summary in the call's arguments."""
    calls = (call for exchange in scope.exchanges for call in exchange.reply.actions)
    if doubt := unread_arguments(call for call in calls if call.name == scope.settings.agent.handoff_action):
        raise UndecidedError(doubt)


def _handoffs(scope: Scope) -> dict[int, Handoff]:
    """By turn."""
    agent = scope.settings.agent
    if not (
        is_reported("handoff", scope.exchanges) or (agent.handoff_action and is_reported("actions", scope.exchanges))
    ):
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
