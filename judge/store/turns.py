"""The turns of conversations under way, kept so that a resumed run need not pay for them again."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from judge.core.conversation import Exchange
from judge.store import layout
from judge.store.lines import read_lines
from judge.store.record import Key


@dataclass(frozen=True, slots=True)
class AnsweredTurn:
    exchange: Exchange
    conversation_id: Any = None
    messages: list[dict[str, Any]] | None = None
    """The turn as an `llm` agent's model must get it back: with its searches, call ids and thinking blocks."""


def turn_line(key: Key, number: int, turn: AnsweredTurn) -> dict[str, Any]:
    state = {"conversation_id": turn.conversation_id, "messages": turn.messages}
    return {"case": key[0], "repeat": key[1], "turn": number} | turn.exchange.to_json() | state


def read_turns(folder: Path) -> dict[Key, list[AnsweredTurn]]:
    """A conversation that began again replaces its earlier turns. It ends at a turn that is damaged."""
    found: dict[Key, list[AnsweredTurn]] = defaultdict(list)
    for key, number, turn in read_lines(folder / layout.TURNS, _read_turn, damaged=[]):
        if number <= len(found[key]) + 1:
            found[key][number - 1 :] = [turn]
    return found


def _read_turn(line: dict[str, Any]) -> tuple[Key, int, AnsweredTurn]:
    turn = AnsweredTurn(Exchange.from_json(line), line["conversation_id"], line["messages"])
    return (line["case"], line["repeat"]), int(line["turn"]), turn
