"""Holds a conversation with a live agent of any kind."""

import json
import uuid
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

from judge.agents.answers import AnswerReader
from judge.agents.base import Agent, AgentFault, Progress, RawTurn, is_too_large
from judge.agents.customer import CustomerFailed, SimulatedCustomer
from judge.agents.fixtures import case_fixtures
from judge.agents.reading import storable
from judge.agents.transport import Request, Send, TimedOut, TooLarge, Transport
from judge.core.case import Case, Message, Tool
from judge.core.conversation import Conversation, Exchange
from judge.formats.chat import as_chat_completions
from judge.formats.chat.turns import spoken
from judge.llm.chat import CallFailed, CallSkipped
from judge.store.turns import AnsweredTurn

_MAX_TRACE_CHARACTERS = 20_000


@dataclass(frozen=True)
class LiveAgent(Agent):
    transport: Transport
    reader: AnswerReader
    as_of: date | None
    tools: dict[str, Tool]
    customer: SimulatedCustomer | None
    sends_transcript: bool = False

    async def start(self) -> None:
        await self.transport.start()

    async def close(self) -> None:
        await self.transport.close()

    def warnings(self) -> list[str]:
        return [*self.transport.warnings(), *self.reader.warnings()]

    async def converse(self, case: Case, repeat: int, progress: Progress | None = None) -> Conversation:
        progress = progress or Progress()
        faults: dict[str, str | None] = {}
        is_provider_fault = timed_out = False
        try:
            async with self.transport.session() as send:
                while (message := await self._next_message(case, repeat, progress.exchanges)) is not None:
                    await self._take_turn(send, self._request(case, message, progress), progress)
        except CallSkipped as skip:
            faults = {"skipped": str(skip)}
        except CustomerFailed as failure:
            faults = {"error": f"the simulated customer failed, through no fault of the agent: {failure}"}
            is_provider_fault = True
        except CallFailed as failure:
            faults = {"error": f"{_turn_of(case, progress)}the agent's model failed: {failure}", "trace": failure.raw}
            is_provider_fault = True
        except AgentFault as fault:
            faults = {"error": f"{_turn_of(case, progress)}{fault}", "trace": fault.trace}
            timed_out = isinstance(fault, TimedOut)
        told = {key: storable(text)[-_MAX_TRACE_CHARACTERS:] for key, text in faults.items() if text is not None}
        return Conversation(
            case.id, repeat, tuple(progress.exchanges), is_provider_fault=is_provider_fault, timed_out=timed_out, **told
        )

    async def _next_message(self, case: Case, repeat: int, exchanges: list[Exchange]) -> str | None:
        script = case.script
        if len(exchanges) < len(script):
            return script[len(exchanges)]
        if case.customer is None or self.customer is None:
            return None
        return await self.customer.next_message(case.customer, case.history, exchanges, repeat)

    def _request(self, case: Case, message: str, progress: Progress) -> Request:
        history = [{"role": earlier.role, "content": earlier.content} for earlier in spoken(case.history)]
        for exchange in progress.exchanges:
            history.append({"role": "user", "content": exchange.message})
            history.append({"role": "assistant", "content": exchange.reply.text})
        fixtures = case_fixtures(self.tools, case)
        request = {
            "message": message,
            "history": history,
            "context": case.context | {"tools": fixtures} if fixtures else case.context,
            "as_of": self.as_of.isoformat() if self.as_of else None,
            "conversation_id": self._conversation_id(progress),
        }
        if self.sends_transcript:
            request["transcript"] = _transcript(case, progress.turns, message)
        return request

    def _conversation_id(self, progress: Progress) -> Any:
        known = progress.turns[-1].conversation_id if progress.turns else None
        return str(uuid.uuid4()) if known is None and not self.reader.agent_names_conversations else known

    async def _take_turn(self, send: Send, request: Request, progress: Progress) -> None:
        raw = RawTurn()
        try:
            if progress.raw_turns is not None:
                progress.raw_turns.append(raw)
                raw.sent = self.transport.payload(request)
            answer = await send(request)
            raw.answer = answer.raw
            reading = self.reader.read(answer, request["message"])
            if is_too_large(reading.reply):
                raise TooLarge
        except AgentFault as fault:
            raw.answer = raw.answer if fault.raw is None else fault.raw
            fault.trace = fault.trace or _as_trace(raw.answer)
            raise
        exchange = Exchange(
            request["message"],
            reading.reply,
            answer.latency_ms,
            first_text_ms=reading.first_text_ms,
            unreported=reading.unreported,
        )
        name = request["conversation_id"] if reading.conversation_id in (None, "") else reading.conversation_id
        progress.turns.append(AnsweredTurn(exchange, name, answer.messages))
        progress.on_turn(progress.turns)


def _transcript(case: Case, turns: list[AnsweredTurn], message: str) -> list[dict[str, Any]]:
    asked = Message(role="user", content=message)
    if all(turn.messages for turn in turns):
        earlier = (said for turn in turns for said in turn.messages or ())
        return [*as_chat_completions(case.history), *earlier, *as_chat_completions([asked])]
    return as_chat_completions([*case.history, *(said for turn in turns for said in turn.exchange.messages()), asked])


def _as_trace(answer: Any) -> str | None:
    with suppress(RecursionError):
        return answer if answer is None or isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
    return None


def _turn_of(case: Case, progress: Progress) -> str:
    return f"turn {len(progress.exchanges) + 1}: " if case.has_several_turns else ""
