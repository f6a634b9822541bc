"""Tool fixtures: the same back end for every agent."""

from typing import Literal

from pydantic import Field

from judge.core.model import Data, Many, Model, Object

Fault = Literal["outage", "rate_limit", "revoked_credentials"]


class ToolResponse(Model):
    when: Object = Field(default_factory=dict, description="Arguments, matched as a subset. Empty matches any call.")
    result: Data = None


class Tool(Model):
    description: str = ""
    parameters: Object | None = Field(default=None, description="A JSON Schema of the arguments.")
    responses: Many[ToolResponse] = Field(default=(), description="The first that matches answers the call.")
