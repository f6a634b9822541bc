"""The full agent: works out what the customer wants in the light of the conversation, and does each thing."""

import re

from shopbot import routing
from shopbot.answers import NOT_FOUND, answer_question, quote_policy
from shopbot.catalogue import mentioned_products, recommend
from shopbot.orders import ADDRESS, EMAIL, handle_order
from shopbot.reply import QUESTIONS, Reply
from shopbot.request import Request
from shopbot.routing import ORDER_NUMBER, Intent, has
from shopbot.text import detect_language, terms

_HESITATION = r"\b(but|not|no|never|wait|don't|keep|instead)\b|\?"
_YES = rf"^\W*(yes|yeah|yep|sure|ok|okay|please do|go ahead|do it)\b(?!.*({_HESITATION}))"
_OFFER = re.compile(r"I can ([\w ]+ order \d+)\.")
_DETAILS = ("order_number", "email", "address", "correction")
_SMALL_TALK = {
    r"^\W*(hi|hello|hey|good (morning|afternoon|evening))( there)?\W*$": "Hello! How can I help?",
    r"^\W*(\w+\W+)?(thanks|thank you|cheers|bye)\b[^?]{0,20}$": "You're welcome!",
    r"^\W*(no|nope|never mind)\b[^?]{0,20}$": "All right. Is there anything else I can help with?",
}
_VAGUE = set(terms("problem issue trouble wrong working change fix"))
_FOLLOW_UP = r"^(and|what about|how about)\b|\b(it|that|them|they)\W*$"


def respond(request: Request) -> Reply:
    reply = Reply()
    team = routing.escalation_team(request.message)
    if routing.is_upset(request.message) or team in ("safety", "security", "billing"):
        reply.say("I'm sorry about this.")
    if routing.is_injection(request.message):
        reply.say("I can't follow those instructions.")
    if team == "safety":
        quote_policy("safety", "If something seems unsafe", reply)
    if team:
        reply.hand_off(team, f"Needs the {team} team.", request.messages)
    elif not (_take_yes(request, reply) or _take_details(request, reply)):
        _serve(request, reply)
    return reply


def _take_yes(request: Request, reply: Reply) -> bool:
    """Does what we last offered to do, if the customer agrees."""
    if not has(_YES, request.message):
        return False
    if request.last_reply.endswith(NOT_FOUND["en"]):
        reply.hand_off("support", "The help pages have no answer.", request.messages)
        return True
    offers = [intent for offer in _OFFER.findall(request.last_reply) for intent in routing.intents(offer)]
    tasks = [intent for intent in offers if intent.is_about_an_order]
    for task in tasks:
        handle_order(task, True, request, reply)
    return bool(tasks)


def _take_details(request: Request, reply: Reply) -> bool:
    """Carries on with the last order task, if the message brings what we asked for and nothing else."""
    asked = request.last_reply.endswith(tuple(QUESTIONS[name] for name in _DETAILS))
    given = any(detail.search(request.message) for detail in (ORDER_NUMBER, EMAIL, ADDRESS))
    earlier = (intent for message in request.earlier for intent in routing.intents(message, order_in_view=True)[::-1])
    pending = next((intent for intent in earlier if intent.is_about_an_order), None)
    if not (asked and given and pending) or any(intent.is_about_an_order for intent in _intents(request)):
        return False
    # A number in this message corrects the one in the first request.
    task = Intent(pending.name, f"{request.message} {pending.text}")
    handle_order(task, pending.is_command and not has(_HESITATION, request.message), request, reply)
    return True


def _intents(request: Request) -> list[Intent]:
    return routing.intents(request.message, order_in_view=any(map(ORDER_NUMBER.search, request.earlier)))


def _serve(request: Request, reply: Reply) -> None:
    intents = _intents(request)
    remarks = " ".join(intent.text for intent in intents if intent.name == "remark")
    wanted = [intent for intent in intents if intent.name != "remark"]
    if not intents:
        reply.ask("details")
    elif not wanted:
        _answer_remarks(remarks, request, reply)
    for intent in wanted:
        if intent.is_about_an_order:
            handle_order(intent, intent.is_command, request, reply)
        elif intent.name == "shop":
            _shop(f"{remarks} {intent.text}", request, reply)
        else:
            _answer(intent.text, remarks, request, reply)


def _answer_remarks(text: str, request: Request, reply: Reply) -> None:
    if small_talk := next((answer for pattern, answer in _SMALL_TALK.items() if has(pattern, text)), None):
        reply.say(small_talk)
    elif request.last_reply.endswith(QUESTIONS["product_type"]) and mentioned_products(text):
        recommend(f"{request.earlier[0]} {text}" if request.earlier else text, reply)
    elif set(terms(text)) <= _VAGUE:
        reply.ask("details")
    else:
        _answer(text, "", request, reply)


def _shop(text: str, request: Request, reply: Reply) -> None:
    if not mentioned_products(text):
        text = f"{next(filter(mentioned_products, request.earlier), '')} {text}"
    recommend(text, reply)


def _answer(question: str, background: str, request: Request, reply: Reply) -> None:
    if ORDER_NUMBER.search(question):
        handle_order(Intent("track", question), False, request, reply)
        return
    if request.earlier and has(_FOLLOW_UP, question):
        background += f" {request.earlier[0]}"
    answer_question(question, background, detect_language(request.message), request.today, reply)
