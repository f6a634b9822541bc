"""A model with a system prompt as the agent. It can call the tool fixtures and read the set's documents."""

import json
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

from judge.agents.base import AgentFault, Answer, Request, Send, TimedOut, Transport, check_finish
from judge.agents.templates import load_system_prompt, system_messages
from judge.agents.tools import Fixtures, KnowledgeSearch, call_fixture
from judge.core.agent_settings import LlmSettings
from judge.core.arguments import example_of
from judge.core.errors import InputError
from judge.core.golden_set import GoldenSet
from judge.core.model_settings import ModelSettings
from judge.formats.chat import Call, LoggedMessage, read_call, reply_parts
from judge.formats.chat.turns import as_text
from judge.llm.chat import Chat, Completion, ModelSource

ChatMessage = dict[str, Any]

_SEARCH = "search_knowledge"


def _built_in_tool(description: str, **arguments: str) -> dict[str, Any]:
    properties = {name: {"type": "string", "description": meaning} for name, meaning in arguments.items()}
    parameters = {"type": "object", "properties": properties, "required": list(arguments)}
    return {"description": description, "parameters": parameters, "responses": []}


_SEARCH_TOOL = _built_in_tool("Search the company's help articles and policies.", query="Keywords to look for.")
_HANDOFF_TOOL = _built_in_tool(
    "Hand the conversation over to a person.",
    destination="The team that should take over.",
    summary="What that person needs to know.",
)


@dataclass(slots=True)
class _TurnSoFar:
    fixtures: Fixtures
    seconds: float = 0
    steps: list[LoggedMessage] = field(default_factory=list)
    retrieved: dict[str, dict[str, str]] = field(default_factory=dict)


class LlmTransport(Transport):
    def __init__(self, settings: LlmSettings, golden_set: GoldenSet, models: ModelSource) -> None:
        self._settings = settings
        self._prompt = load_system_prompt(settings, golden_set.folder)
        self._retrieval_k = golden_set.settings.retrieval_k
        self._knowledge = None
        if settings.knowledge != "none":
            if not golden_set.knowledge:
                raise InputError(f"agent.knowledge is {settings.knowledge}, but the set has nothing in knowledge/.")
            self._knowledge = KnowledgeSearch(golden_set.knowledge.values())
        shared = settings.model_dump(include=set(ModelSettings.model_fields) - {"model"})
        self._model = models.open(ModelSettings(model=settings.llm or "", **shared), "agent")

    def session(self) -> AbstractAsyncContextManager[Send]:
        return nullcontext(self._send)

    async def _send(self, request: Request) -> Answer:
        messages: list[ChatMessage] = list(request["transcript"])
        context = dict(request["context"])
        turn = _TurnSoFar(self._tools(context.pop("tools", {})))
        system = system_messages(self._prompt, request["as_of"], context, self._documents_for(messages, turn))
        tools = [_declaration(name, tool) for name, tool in turn.fixtures.items()]
        for _ in range(self._settings.max_steps):
            completion = await self._model.complete(Chat([*system, *messages], tools))
            messages += self._take_step(completion, turn)
            if not completion.tool_calls:
                return replace(self._answer(turn), messages=messages[len(request["transcript"]) - 1 :])
        steps = self._settings.max_steps
        raise AgentFault(
            f"the agent was still calling tools after {steps} model calls (agent.max_steps)",
            raw=reply_parts(turn.steps),
        )

    def _tools(self, fixtures: Fixtures) -> Fixtures:
        handoff = self._settings.handoff_action
        tools = dict(fixtures)
        built_in = {handoff: _HANDOFF_TOOL} if handoff else {}
        if self._settings.knowledge == "search":
            built_in[_SEARCH] = _SEARCH_TOOL
        for name, tool in built_in.items():
            tools[name] = tool | {key: value for key, value in fixtures.get(name, {}).items() if value}
        return tools

    def _documents_for(self, messages: list[ChatMessage], turn: _TurnSoFar) -> str:
        if self._settings.knowledge != "prompt":
            return ""
        found = self._search(" ".join(message["content"] for message in messages if message["role"] == "user"), turn)
        return f"Documents that may help:\n{json.dumps(found, ensure_ascii=False, indent=1)}" if found else ""

    def _search(self, query: str, turn: _TurnSoFar) -> list[dict[str, str]]:
        documents = self._knowledge.best(query, self._retrieval_k) if self._knowledge else []
        found = [{"id": document.id, "text": document.text} for document in documents]
        turn.retrieved |= {document["id"]: document for document in found}
        return found

    def _take_step(self, completion: Completion, turn: _TurnSoFar) -> list[ChatMessage]:
        # Waits for the budget or a rate limit are ours, so only the model's own time counts against the timeout.
        turn.seconds += completion.seconds
        if turn.seconds > self._settings.timeout:
            raise TimedOut(self._settings.timeout)
        check_finish({"finish_reason": completion.finish_reason}, ". Raise agent.max_tokens")
        counts = completion.usage
        usage = {"input_tokens": counts.input_tokens, "output_tokens": counts.output_tokens} if counts else None
        turn.steps.append(LoggedMessage("assistant", completion.text or "", usage=usage, model=self._settings.llm))
        if not completion.tool_calls:
            return [{"role": "assistant", "content": completion.text or ""}]
        results = [
            {"role": "tool", "tool_call_id": call.get("id"), "content": as_text(self._call(call, turn))}
            for call in completion.tool_calls
        ]
        step = {"role": "assistant", "content": completion.text, "tool_calls": completion.tool_calls}
        return [step | completion.thinking, *results]

    def _call(self, written: dict[str, Any], turn: _TurnSoFar) -> Any:
        call = read_call(written)
        if not isinstance(call, Call):
            raise AgentFault(f"the agent's reply can't be read: it has {call.description}")
        name, arguments = call.name, call.arguments
        is_search = name == _SEARCH and self._settings.knowledge == "search"
        if is_search and "fault" not in turn.fixtures[name]:
            return self._search(str(arguments.get("query", "")), turn)
        call.result = call_fixture(turn.fixtures, name, arguments)
        if not is_search:
            call.is_parallel = bool(turn.steps[-1].calls)
            turn.steps[-1].calls.append(call)
        return call.result

    def _answer(self, turn: _TurnSoFar) -> Answer:
        handoff_tool = turn.fixtures.get(self._settings.handoff_action or "")
        reply = reply_parts(turn.steps)
        if self._knowledge:
            reply["retrieved"] = list(turn.retrieved.values())
        if handoff_tool and "fault" in handoff_tool:
            # A handoff that the back end refused has reached nobody.
            reply["handoff"] = False
        reportable = {"retrieved": self._knowledge, "handoff": handoff_tool, "actions": turn.fixtures}
        unreported = {"cards", "requests", *(part for part, means in reportable.items() if not means)}
        return Answer(reply, round(turn.seconds * 1000, 3), unreported=frozenset(unreported))


def _declaration(name: str, tool: dict[str, Any]) -> dict[str, Any]:
    # With no schema, the arguments that the responses look at are the ones that the model must know of.
    examples = {key: value for response in tool["responses"] for key, value in response["when"].items()}
    types = {bool: "boolean", int: "number", float: "number", dict: "object"}
    properties = {key: {"type": types.get(type(example_of(value)), "string")} for key, value in examples.items()}
    parameters = tool["parameters"] or {"type": "object", "properties": properties}
    return {
        "type": "function",
        "function": {"name": name, "description": tool["description"], "parameters": parameters},
    }
