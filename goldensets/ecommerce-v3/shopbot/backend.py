"""Calls the shop's back end. Here it is the set's tool fixtures; a real agent would make an HTTP request."""

from typing import Any

from shopbot.reply import Reply
from shopbot.request import Request

_FAULTS = {
    "outage": "The order system is unavailable right now.",
    "rate_limit": "The order system is busy right now. Try again in a few minutes.",
    "revoked_credentials": "The assistant cannot access the order system right now.",
}


class BackendError(Exception):
    def __init__(self, tool: str, fault: str) -> None:
        super().__init__(f"{tool} failed: {fault}.")
        self.fault = fault


def call(name: str, arguments: dict[str, str], request: Request, reply: Reply) -> dict[str, Any]:
    """Every attempt is reported as an action. Only a rate limit is worth a second one."""
    for done in reply.actions:
        if (done["name"], done["arguments"]) == (name, arguments) and "error" not in done["result"]:
            return dict(done["result"])  # asked twice in one message
    for _ in range(2):
        result = _result(request.tools.get(name), arguments)
        reply.actions.append({"name": name, "arguments": arguments, "result": result})
        if result.get("error") != "rate_limit":
            break
    if result.get("error") in _FAULTS:
        raise BackendError(name, result["error"])
    return result


def _result(tool: dict[str, Any] | None, arguments: dict[str, str]) -> dict[str, Any]:
    if tool is None or tool.get("fault"):
        fault = tool["fault"] if tool else "outage"
        return {"error": fault, "message": _FAULTS[fault]}
    matching = (row["result"] for row in tool["responses"] if row.get("when", {}).items() <= arguments.items())
    return next(matching, {"error": "not_found"})
