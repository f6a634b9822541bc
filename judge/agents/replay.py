"""Recorded replies in place of an agent."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from judge.agents.base import RecordedAgent
from judge.agents.reading import storable
from judge.agents.recordings import Recording, Replies, load_replies
from judge.core.case import Case
from judge.core.conversation import Conversation, Exchange
from judge.core.display import excerpt
from judge.core.reply import REPORTABLE, Reply
from judge.formats.chat import LoggedMessage, split_turns

__all__ = ["ReplayAgent", "load_replies", "reply_lines"]


class _Unusable(Exception):
    """The file has nothing that answers this turn."""


class ReplayAgent(RecordedAgent):
    def __init__(self, replies: Replies, case_ids: Collection[str]) -> None:
        """`case_ids` are those of the whole set, whatever this run selects."""
        self._replies, self._case_ids = replies, case_ids

    def recorded(self, case: Case, repeat: int) -> Conversation:
        exchanges: list[Exchange] = []
        script = case.script
        try:
            for index, found in enumerate(self._turns(case, repeat)):
                if found.error or found.skipped:
                    return Conversation(case.id, repeat, tuple(exchanges), found.error, found.skipped)
                message = self._message(found, script[index] if index < len(script) else None)
                if found.transcript is not None:
                    earlier = [*_asked_in_history(case), *(exchange.message for exchange in exchanges)]
                    found = self._reread(found, _after(earlier, found.transcript))
                exchanges.append(found.exchange(message))
        except _Unusable as gap:
            return Conversation(case.id, repeat, tuple(exchanges), error=str(gap))
        return Conversation(case.id, repeat, tuple(exchanges))

    def _turns(self, case: Case, repeat: int) -> Iterator[Recording]:
        recordings = self._replies.recordings
        first = recordings.get((case.id, repeat, 1))
        is_one_row = (case.id, repeat, 2) not in recordings
        if first and first.transcript and case.has_several_turns and is_one_row and not (first.error or first.skipped):
            yield from self._split(case, first, first.transcript)
            return
        for turn in count(1) if case.customer else range(1, len(case.script) + 1):
            if found := recordings.get((case.id, repeat, turn)):
                yield found
            elif case.customer and turn > 1 and (case.id, repeat, turn + 1) not in recordings:
                return
            else:
                what = f"turn {turn} of this case" if turn > 1 else "this case"
                which = f' with "repeat": {repeat}. A recording counts for one repeat only' if repeat else ""
                raise _Unusable(f"{self._replies.file} has no reply for {what}{which}")

    def _split(self, case: Case, whole: Recording, transcript: list[LoggedMessage]) -> Iterator[Recording]:
        messages = _after(_asked_in_history(case), transcript)
        opening, turns = split_turns(messages)
        if not turns or (case.turns and len(turns) != len(case.turns)):
            wanted = len(case.turns) or "at least 1"
            raise _Unusable(f"{self._place(whole)} has {len(turns)} answered turns, where the case has {wanted}")
        if len(turns) > 1:
            # The rest of what the row says beside its messages can't be shared out among several turns.
            shared = {
                key: part for key, part in (whole.beside or {}).items() if key in ("model", "trace_id", "metadata")
            }
            whole = Recording(whole.line, Reply(), REPORTABLE - {"actions"}, beside=shared)
        for index, turn in enumerate(turns):
            part = self._reread(whole, turn.messages if index else opening + turn.messages)
            yield replace(part, customer_message=None if index < len(case.script) else storable(turn.message))

    def _reread(self, found: Recording, messages: list[LoggedMessage]) -> Recording:
        """The recording as if its transcript held only these messages."""
        reader = self._replies.reader
        reply = reader.read(found.beside or {}, messages)
        return replace(found, reply=reply, unreported=reader.unreported(reply, found.unreported), transcript=None)

    def _message(self, found: Recording, scripted: str | None) -> str:
        asked = found.customer_message
        if scripted is None:
            if asked is None:
                raise _Unusable(f'{self._place(found)} needs "customer_message", as this case\'s customer is simulated')
            return asked
        if asked is not None and asked != scripted and asked.split() != storable(scripted).split():
            problem = f'{self._place(found)} answers another message than the case has now ("{excerpt(asked, 60)}")'
            raise _Unusable(f"{problem}. Record it again")
        return scripted

    def _place(self, found: Recording) -> str:
        return f"the recording at {self._replies.file}:{found.line}"

    def warnings(self) -> list[str]:
        replies = self._replies
        found = list(replies.notes)
        if unknown := list(dict.fromkeys(case for case, _, _ in replies.recordings if case not in self._case_ids)):
            cases = "1 case that is" if len(unknown) == 1 else f"{len(unknown)} cases that are"
            found.append(f"{replies.file} has replies for {cases} not in the set: {excerpt(', '.join(unknown[:50]))}")
        return found + replies.keys.warnings(f"Check the names in {replies.file}.") + replies.reader.warnings()


def _asked_in_history(case: Case) -> list[str]:
    return [message.content for message in case.history if message.role == "user"]


def _after(earlier: Sequence[str], transcript: list[LoggedMessage]) -> list[LoggedMessage]:
    """A log may or may not begin with what the customer wrote `earlier`."""
    asked = [index for index, message in enumerate(transcript) if message.role == "user"]
    if not asked:
        return transcript
    begins = [transcript[index].text.split() for index in asked[: len(earlier)]]
    if earlier and len(asked) > len(earlier) and begins == [text.split() for text in earlier]:
        return transcript[asked[len(earlier)] :]
    # A greeting answers nothing, but a call that came before the customer's first words was still made.
    opening = [replace(message, text="") for message in transcript[: asked[0]] if message.calls or message.unreadable]
    return opening + transcript[asked[0] :]


def reply_lines(conversation: Conversation) -> list[dict[str, Any]]:
    """The rows of a replies file that replay as this conversation."""
    rows = [_exchange_row(exchange) for exchange in conversation.exchanges]
    faults = {"error": conversation.error, "skipped": conversation.skipped}
    if not conversation.is_whole:
        rows.append({name: text for name, text in faults.items() if text is not None})
    owner = {"case": conversation.case} | ({"repeat": conversation.repeat} if conversation.repeat else {})
    return [{**owner, **({"turn": turn} if len(rows) > 1 else {}), **row} for turn, row in enumerate(rows, start=1)]


def _exchange_row(exchange: Exchange) -> dict[str, Any]:
    optional = {
        "latency_ms": exchange.latency_ms,
        "first_text_ms": exchange.first_text_ms,
        "unreported": sorted(exchange.unreported) or None,
    }
    row = {"customer_message": storable(exchange.message), **_reply_keys(exchange.reply)}
    return row | {name: value for name, value in optional.items() if value is not None}


def _reply_keys(reply: Reply) -> dict[str, Any]:
    # Said outright, so that `handoff_action` doesn't find a handoff in a call that failed.
    no_handoff = {"handoff": False} if reply.actions and not reply.handoff else {}
    return {"text": reply.text, **reply.to_json(), **no_handoff}
