"""Tool fixtures: what a case's back end answers, and how it fails."""

from contextlib import suppress
from typing import Any

from judge.core.arguments import arguments_match
from judge.core.case import Case, Fault, Tool
from judge.core.patterns import PatternTimeoutError

Fixtures = dict[str, dict[str, Any]]

_FAULT_RESULTS: dict[Fault, dict[str, Any]] = {
    "outage": {"error": "The service is unavailable.", "status": 503},
    "rate_limit": {"error": "Too many requests. Try again later.", "status": 429},
    "revoked_credentials": {"error": "The credentials for this service were revoked.", "status": 401},
}


def case_fixtures(shared: dict[str, Tool], case: Case) -> Fixtures:
    """The case's tools as JSON, in the shape that agents get as `context["tools"]`."""
    fixtures = {name: tool.model_dump(mode="json") for name, tool in (shared | case.tools).items()}
    for name, fault in case.faults.items():
        fixtures.setdefault(name, Tool().model_dump(mode="json"))["fault"] = fault
    return fixtures


def call_fixture(fixtures: Fixtures, name: str, arguments: dict[str, Any]) -> Any:
    """The result of one call. A failure is a result too, since the agent has to deal with it."""
    tool = fixtures.get(name)
    if tool is None:
        return {"error": f"There is no tool named {name}.", "status": 404}
    if "fault" in tool:
        return _FAULT_RESULTS[tool["fault"]]
    for response in tool["responses"]:
        with suppress(PatternTimeoutError):
            if arguments_match(response["when"], arguments):
                return response["result"]
    return {"error": "Nothing was found for these arguments.", "status": 404} if tool["responses"] else {"ok": True}
