"""The basic agent: plain keyword search over every page, with no memory and no access to orders."""

from functools import cache

from shopbot.catalogue import mentioned_products
from shopbot.knowledge import Index, all_sections
from shopbot.reply import Reply
from shopbot.request import Request
from shopbot.routing import ORDER_NUMBER, escalation_team
from shopbot.text import terms


def respond(request: Request) -> Reply:
    reply = Reply()
    team = escalation_team(request.message)
    if team or ORDER_NUMBER.search(request.message):
        reply.hand_off(team or "support", "Needs a person.", (request.message,))
        return reply
    scores = _every_page().scores(dict.fromkeys(terms(request.message, synonyms=False), 1.0))
    ranked = sorted(scores, key=lambda section: -scores[section])[:3]
    for section in ranked:
        reply.cite(section.document, section.text, section.digest)
    if ranked:
        reply.say(ranked[0].text)
    else:
        reply.ask("details")
    reply.cards = [product.card() for product in mentioned_products(request.message) if product.in_stock][:3]
    return reply


@cache
def _every_page() -> Index:
    return Index(all_sections(), synonyms=False)
