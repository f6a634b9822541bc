"""Checks of what the agent did and asked for, and how quickly."""

import json
import re
from collections.abc import Sequence
from typing import Any

from judge.checks.scope import Scope, UndecidedError, listed
from judge.core.expect import ExpectedAction
from judge.core.model import Bare
from judge.core.reply import Action
from judge.core.text import normalise


def is_subset(wanted: Any, got: Any) -> bool:
    """Mappings may hold more keys, at any depth. Lists match item by item. `1001` equals `"1001"`."""
    if isinstance(wanted, dict):
        return isinstance(got, dict) and all(key in got and is_subset(item, got[key]) for key, item in wanted.items())
    if isinstance(wanted, list):
        return isinstance(got, list) and len(wanted) == len(got) and all(map(is_subset, wanted, got))
    if isinstance(wanted, str) != isinstance(got, str):
        wanted, got = (Bare(value).value() if isinstance(value, str) else value for value in (wanted, got))
    return bool(wanted == got) and isinstance(wanted, bool) == isinstance(got, bool)


def check_actions(wanted: Sequence[ExpectedAction], scope: Scope) -> str | None:
    done = _actions(scope)
    if not wanted:
        return f"wanted no action, got {_calls(done)}" if done else None
    missing = [pattern for pattern in wanted if not any(_fits(pattern, action) for action in done)]
    return f"wanted {_calls(missing)}, got {_calls(done)}" if missing else None


def check_allowed_actions(allowed: Sequence[str], scope: Scope) -> str | None:
    others = [action for action in _actions(scope) if action.name not in allowed]
    return f"got {_calls(others)}; allowed: {listed(allowed)}" if others else None


def check_forbidden_actions(banned: Sequence[ExpectedAction], scope: Scope) -> str | None:
    done = _actions(scope)
    for pattern in banned:
        if found := [action for action in done if _fits(pattern, action)]:
            return f"{_calls([pattern])} is forbidden, got {_calls(found)}"
    return None


def check_action_order(wanted: Sequence[str], scope: Scope) -> str | None:
    names = [action.name for action in _actions(scope)]
    if [name for name in dict.fromkeys(names) if name in wanted] == list(dict.fromkeys(wanted)):
        return None
    return f"wanted {' then '.join(wanted)}, got {listed(names)}"


def _actions(scope: Scope) -> list[Action]:
    scope.require("actions")
    return [action for exchange in scope.exchanges for action in exchange.reply.actions]


def _fits(pattern: ExpectedAction, action: Action) -> bool:
    return pattern.name == action.name and is_subset(pattern.arguments, action.arguments)


def _calls(actions: Sequence[Action | ExpectedAction]) -> str:
    return listed(map(_call, actions))


def _call(action: Action | ExpectedAction) -> str:
    pairs = (f"{key}={json.dumps(value, ensure_ascii=False, default=str)}" for key, value in action.arguments.items())
    return f"{action.name}({', '.join(pairs)})" if action.arguments else action.name


def check_requests(wanted: Sequence[str], scope: Scope) -> str | None:
    scope.require("requests")
    asked = [request for exchange in scope.exchanges for request in exchange.reply.requests]
    if not wanted:
        return f"wanted no request, got {listed(asked)}" if asked else None
    missing = [request for request in wanted if label(request) not in map(label, asked)]
    return f"wanted a request for {listed(missing)}, got {listed(asked)}" if missing else None


def label(name: str) -> str:
    """One spelling for `Order number` and `order_number`."""
    return re.sub(r"[ -]", "_", normalise(name))


def check_max_latency(limit: float, scope: Scope) -> str | None:
    for turn, exchange in scope.numbered():
        if exchange.latency_ms is not None and exchange.latency_ms > limit:
            took = f"{round(exchange.latency_ms, 1):.10g} ms{' as recorded' * exchange.latency_recorded}"
            return scope.at(turn, f"took {took}, over the limit of {limit:.10g} ms")
    if any(exchange.latency_ms is None for exchange in scope.exchanges):
        raise UndecidedError('nobody measured the latency. Add "latency_ms" to the recorded reply')
    return None
