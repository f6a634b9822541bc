"""Tells the agent from the people among the authors of support's messages. It never guesses."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from judge.core.display import counted, some_of
from judge.formats.tables import column_name
from judge.formats.ticket_messages import AUTOMATION, LikelyBot, Sender, Thread, likely_bots
from judge.ship.settings import Roles

BOTS = ("bot", "chatbot", "ai", "assistant", "ai_agent", "ai_assistant", "virtual_agent")
PEOPLE = ("human", "human_agent", "person")


class Authors:
    def __init__(self, threads: Sequence[Thread], roles: Roles, is_helpdesk: bool) -> None:
        self._roles, self._is_helpdesk = roles, is_helpdesk
        self.replies = Counter(m.sender for thread in threads for m in thread.messages if m.author == "human")
        self._others = {
            m.sender for thread in threads for m in thread.messages if m.author == "customer" and roles.customer
        }
        self._named = {party: set(map(column_name, getattr(roles, party))) for party in Roles.model_fields}
        self._bots = self._named["agent"] or self._usual_bots(is_helpdesk) - self._named["human"]
        self._writers = {sender.id for sender in self.replies if sender.role != AUTOMATION}
        self.agents = sorted(filter(self.is_agent, self.replies))
        suspects = () if self.agents else likely_bots(threads)
        self.suspects: list[LikelyBot] = [one for one in suspects if not self.is_named("human", one.sender)]
        """Counted as people, though they may be the agent."""

    def is_agent(self, sender: Sender) -> bool:
        if self._roles.agent:
            # A trigger may write in the agent's name.
            is_trigger = sender.role == AUTOMATION and sender.id in self._writers
            return self.is_named("agent", sender) and not is_trigger
        return column_name(sender.role) in self._bots and not self.is_named("human", sender)

    def is_automatic(self, sender: Sender) -> bool:
        """Of a sender that is not the agent: a helpdesk's trigger, or another of its bots."""
        return self._is_helpdesk and (sender.role == AUTOMATION or (sender.role == "bot" and bool(self.agents)))

    def is_named(self, party: str, sender: Sender) -> bool:
        return not self._named[party].isdisjoint(_names(sender))

    def notes(self) -> Iterator[str]:
        known = {name for sender in (*self.replies, *self._others) for name in _names(sender)}
        busiest = (f"{sender.title} ({counted(count, 'message')})" for sender, count in self.replies.most_common(5))
        listed = f" Support's busiest authors are {text}." if (text := ", ".join(busiest)) else ""
        for party in Roles.model_fields:
            if unmatched := [name for name in getattr(self._roles, party) if column_name(name) not in known]:
                names = some_of(unmatched)
                yield f'"roles: {{{party}: ...}}" in ship.yaml names {names}, who wrote nothing here.{listed}'
        if self.suspects:
            yield (
                f"The export doesn't say which author is your agent, so all count as people. Likely: "
                f"{'; '.join(map(str, self.suspects[:5]))}. List people and auto-responders under "
                f'"human". For the agent, write in ship.yaml: {self.line_for_settings}'
            )

    @property
    def line_for_settings(self) -> str:
        if not self.suspects:
            return ""
        sender = self.suspects[0].sender
        name = sender.id or sender.email or sender.name
        return f"roles: {{agent: [{name if name.isalnum() else repr(name)}]}}"

    def _usual_bots(self, is_helpdesk: bool) -> set[str]:
        roles = {column_name(sender.role) for sender in self.replies}
        if is_helpdesk:
            # Of several bots, only one that the helpdesk marks as an AI agent is known to be ours.
            is_clear = "ai_agent" not in roles and len({one.id for one in self.replies if one.role == "bot"}) == 1
            return {"bot"} if is_clear else {"ai_agent"}
        # In a helpdesk's table, "agent" is a person. Beside "human" and no bot, it can only be ours.
        return {*BOTS, *(["agent"] if roles & {"human", "person"} and roles.isdisjoint(BOTS) else [])}


@lru_cache(maxsize=4096)
def _names(sender: Sender) -> frozenset[str]:
    return frozenset(column_name(part) for part in sender if part)
