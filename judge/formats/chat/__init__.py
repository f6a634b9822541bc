"""The one reader of chat messages, in the formats of the providers and the agent frameworks."""

from judge.formats.chat.messages import LoggedMessage, UnreadableChat, messages_in, read_messages
from judge.formats.chat.parts import Call, read_call
from judge.formats.chat.turns import LoggedTurn, as_chat_completions, as_history, reply_parts, split_turns

__all__ = [
    "Call",
    "LoggedMessage",
    "LoggedTurn",
    "UnreadableChat",
    "as_chat_completions",
    "as_history",
    "messages_in",
    "read_call",
    "read_messages",
    "reply_parts",
    "split_turns",
]
