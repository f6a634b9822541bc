"""Sends the agent a message, and shows its raw answer beside the reply that is read from it."""

import asyncio
import json
import sys
import uuid
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from rich.table import Table
from rich.text import Text

from judge.agents.base import Progress, RawTurn
from judge.agents.build import build_live_agent
from judge.agents.costs import ReplyCosts
from judge.agents.reading import UnreadableReply, storable
from judge.core.case import Case
from judge.core.conversation import Conversation, Exchange
from judge.core.display import excerpt, usd
from judge.core.errors import InputError
from judge.core.golden_set import GoldenSet
from judge.core.reply import Reply
from judge.llm.budget import Budget
from judge.llm.models import Models
from judge.render.console import console, styled
from judge.sets.golden_set import read_draft
from judge.sets.project import find_project

_SIDE_BY_SIDE_COLUMNS = 100
_MOST_LINES = 60
_LONGEST_LINE = 95


@dataclass(frozen=True, slots=True)
class TriedTurn:
    sent: Any
    raw: Any
    exchange: Exchange | None

    def to_json(self) -> dict[str, Any]:
        read = self.exchange.to_json() if self.exchange else {"reply": None}
        return {"sent": self.sent, "raw": self.raw, **read}


@dataclass(frozen=True, slots=True)
class Tryout:
    conversation: Conversation
    turns: list[TriedTurn]
    warnings: list[str]
    spent_usd: float


def try_agent(folder: Path, messages: list[str], context: str | None, budget: str | None, debug: bool) -> Tryout:
    golden_set = _set_in_the_making(folder)
    return asyncio.run(_converse(golden_set, _case(golden_set, messages, context), budget, debug))


def print_turns(turns: list[TriedTurn]) -> None:
    out = console()
    for number, turn in enumerate(turns, start=1):
        out.print(Text(f"Sent, turn {number}" if len(turns) > 1 else "Sent", "bold"), _sent(turn.sent), "", sep="\n")
        raw = Text("Nothing came back.", "dim") if turn.raw is None else _block(turn.raw)
        if sys.stdout.isatty() and out.width >= _SIDE_BY_SIDE_COLUMNS:
            table = Table(box=None, expand=True, pad_edge=False, padding=(0, 2))
            for heading in ("Raw answer", "Reply"):
                table.add_column(heading, ratio=1, overflow="fold")
            table.add_row(raw, _reply(turn.exchange))
            out.print(table)
        else:
            out.print(Text("Raw answer", "bold"), raw, "", Text("Reply", "bold"), _reply(turn.exchange), sep="\n")
        out.print()


def _set_in_the_making(folder: Path) -> GoldenSet:
    """An agent is often connected before the cases are right, so only set.yaml has to be."""
    draft = read_draft(folder)
    in_settings = [found for found in draft.problems if found.place and found.place.file == draft.parsed.place.file]
    return replace(draft, problems=in_settings).finish()


def _case(golden_set: GoldenSet, messages: list[str], context: str | None) -> Case:
    if not all(map(str.strip, messages)):
        raise InputError('The message is empty. Write what a customer would, such as "Where is my order?".')
    try:
        given = storable(json.loads(context or "{}"))
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise InputError('--context must be a JSON object, such as \'{"customer_id": "c-17"}\'.')
    texts = storable(messages)
    script = {"message": texts[0]} if len(texts) == 1 else {"turns": [{"message": text} for text in texts]}
    return Case.model_validate({"id": "try", "context": golden_set.settings.defaults.context | given, **script})


async def _converse(golden_set: GoldenSet, case: Case, given: str | None, debug: bool) -> Tryout:
    budget = Budget(given, find_project())
    if golden_set.settings.agent.llm and budget.limit is None:
        raise InputError("This agent is a model, and no model is called without a budget. Add --budget USD.")
    raw_turns: list[RawTurn] = []
    costs = ReplyCosts(budget.project.budgets, golden_set.settings.agent.llm or golden_set.settings.agent.model)
    async with Models(budget, f"try-{uuid.uuid4().hex[:12]}") as models:
        agent = build_live_agent(golden_set, [case], models)
        try:
            await agent.start()
            conversation = costs.add_to(await agent.converse(case, 0, Progress(raw_turns=raw_turns)))
        finally:
            await agent.close()
        turns = [
            TriedTurn(_showable(raw.sent), _showable(raw.answer if debug else _without_traceback(raw.answer)), exchange)
            for raw, exchange in zip_longest(raw_turns, conversation.exchanges)
        ]
        warnings = [*agent.warnings(), *costs.warnings(), *models.warnings()]
        return Tryout(conversation, turns, warnings, float(budget.spent))


def _showable(data: Any) -> Any:
    try:
        return storable(data)
    except UnreadableReply as error:
        return f"(not shown: {error})"


def _without_traceback(raw: Any) -> Any:
    if isinstance(raw, str) and "Traceback (most recent" in raw:
        return raw.partition("Traceback (most recent")[0] + "(a traceback, which --debug shows)"
    return raw


def _sent(data: Any) -> Text:
    """Tool fixtures would fill the screen."""
    lines = _as_json(data).split("\n")
    return _block("\n".join(line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…" for line in lines))


def _block(data: Any) -> Text:
    lines = (data if isinstance(data, str) else _as_json(data)).split("\n")
    if len(lines) > _MOST_LINES:
        half = _MOST_LINES // 2
        lines[half:-half] = [f"… {len(lines) - _MOST_LINES} more lines, which --json shows"]
    return styled("\n".join(lines))


def _as_json(data: Any, depth: int = 0) -> str:
    """Indented only where a value is long, so that each event of a stream, or each tool, takes one line."""
    flat = json.dumps(data, ensure_ascii=False)
    if len(flat) <= 80 or depth >= 3 or not isinstance(data, dict | list):
        return flat
    if isinstance(data, dict):
        items = [f"{_as_json(key)}: {_as_json(item, depth + 1)}" for key, item in data.items()]
    else:
        items = [_as_json(item, depth + 2) for item in data]
    return f"{flat[0]}\n  " + ",\n".join(items).replace("\n", "\n  ") + f"\n{flat[-1]}"


def _reply(exchange: Exchange | None) -> Text:
    if exchange is None:
        return Text("None could be read.", "magenta")
    rows = {"text": styled(exchange.reply.text) or Text("none", "yellow")}
    for name, lines in _parts(exchange.reply).items():
        absent = "not reported, so a check on it is an error" if name in exchange.unreported else "none"
        rows[name] = _block("\n".join(lines)) if lines else Text(absent, "dim")
    first_text = "" if exchange.first_text_ms is None else f" (first text after {exchange.first_text_ms:,.0f} ms)"
    rows["latency"] = Text(f"{exchange.latency_ms or 0:,.0f} ms{first_text}")
    rows |= {name: _block(detail) for name, detail in _details(exchange.reply).items() if detail}
    indent = Text("\n" + " " * 11)
    return Text("\n").join(
        Text.assemble((f"{name:11}", "cyan"), indent.join(value.split())) for name, value in rows.items()
    )


def _details(reply: Reply) -> dict[str, Any]:
    usage = reply.usage
    cached = f" ({usage.cached_tokens:,} cached)" if usage and usage.cached_tokens else ""
    return {
        "tokens": usage and f"{usage.input_tokens:,} in{cached}, {usage.output_tokens:,} out",
        "cost": reply.cost_usd is not None and usd(reply.cost_usd),
        "model": reply.model,
        "trace id": reply.trace_id,
        "metadata": reply.metadata,
        "unreadable": "\n".join(dict.fromkeys(reply.unreadable.values())),
    }


def _parts(reply: Reply) -> dict[str, list[str]]:
    handoff = reply.handoff
    return {
        "cards": [_as_json(card) for card in reply.cards],
        "retrieved": [f"{found.id}  {excerpt(found.text or '', 50)}".strip() for found in reply.retrieved or ()],
        "handoff": list(filter(None, (handoff.destination or "yes", handoff.summary))) if handoff else [],
        "requests": list(reply.requests),
        "actions": [f"{action.name} {_as_json(action.arguments)}" for action in reply.actions],
    }
