"""The example shop's support agent, in two configurations. Name either one under `agent.python` in set.yaml."""

from typing import Any

from shopbot import assistant, faq_bot
from shopbot.request import Request


def answer(request: dict[str, Any]) -> dict[str, Any]:
    """Follows the conversation, quotes the best sentence of a current document, and changes orders."""
    return assistant.respond(Request.from_json(request)).to_json()


def answer_basic(request: dict[str, Any]) -> dict[str, Any]:
    """A search box: one message at a time, whole sections, and a person for anything about an order."""
    return faq_bot.respond(Request.from_json(request)).to_json()
