"""What a check looks at, and how it says that it can't tell."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from judge.core.case import Case
from judge.core.conversation import Conversation, Exchange
from judge.core.display import excerpt, some_of
from judge.core.expect import Range
from judge.core.golden_set import SetSettings
from judge.core.grade import Status

_MOST_LISTED = 10


class UndecidedError(Exception):
    """The check can neither pass nor fail."""

    def __init__(self, reason: str, status: Status = "error") -> None:
        super().__init__(reason)
        self.status = status


@dataclass(slots=True)
class Scope:
    """The whole of a conversation, or one turn of it."""

    case: Case
    conversation: Conversation
    settings: SetSettings
    exchanges: tuple[Exchange, ...]
    turn: int | None = None
    is_read_whole: bool = False
    """Known of the conversation, which spares every check a search for unread parts."""

    def numbered(self) -> Iterator[tuple[int, Exchange]]:
        return enumerate(self.exchanges, self.turn or 1)

    def at(self, turn: int, reason: str) -> str:
        """The reason, with its turn where the grade covers several."""
        return f"turn {turn}: {reason}" if len(self.exchanges) > 1 else reason

    def require(self, part: str) -> None:
        if not is_reported(part, self.exchanges):
            raise UndecidedError(
                f'the agent has no way to report "{part}". Have it return an object with that key, or map the field'
            )

    def unread(self, part: str, through: int | None = None) -> str | None:
        """Why this part of a reply may be incomplete: in the scope's own turns, or in all up to `through`."""
        agent = self.settings.agent
        by_tool = {"handoff": agent.handoff_action, "retrieved": agent.retrieval_actions}
        source = "actions" if by_tool.get(part) else part
        for turn, exchange in enumerate(self.conversation.exchanges[:through], 1) if through else self.numbered():
            for missing, cause in exchange.reply.unreadable.items():
                if missing == source:
                    return unread_reason(cause, turn, self.conversation)
        return None

    def require_read(self, part: str, through: int) -> None:
        if reason := self.unread(part, through):
            raise UndecidedError(reason)


def unread_reason(cause: str, turn: int, conversation: Conversation) -> str:
    reply = f"the reply in turn {turn}" if len(conversation.exchanges) > 1 else "the reply"
    return f"could not read all of {reply}: {excerpt(cause, 300)}"


def is_reported(part: str, exchanges: Iterable[Exchange]) -> bool:
    """An agent that could report the part in one turn has a way to, so its silence in another means none."""
    return any(part not in exchange.unreported for exchange in exchanges)


def scalars(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Every text and number in JSON data, with the key that it stands under."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from scalars(item, name)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from scalars(item, key)
    elif value is not None and not isinstance(value, bool):
        yield key, str(value)


def quoted(text: str) -> str:
    return f'"{excerpt(text, 160)}"' if text.strip() else "no text"


def listed(items: Iterable[str]) -> str:
    return some_of(map(excerpt, items), _MOST_LISTED) or "none"


def is_within(count: int, wanted: int | Range) -> bool:
    if isinstance(wanted, int):
        return count == wanted
    return wanted.min <= count and (wanted.max is None or count <= wanted.max)


def describe_range(wanted: int | Range) -> str:
    if isinstance(wanted, int):
        return str(wanted)
    if wanted.max is None:
        return f"{wanted.min} or more"
    if wanted.min == wanted.max:
        return str(wanted.min)
    return f"{wanted.min} to {wanted.max}" if wanted.min else f"{wanted.max} or fewer"
