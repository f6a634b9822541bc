"""Does every card help with what the customer wants right now?"""

import re
from decimal import Decimal
from typing import Any

from judge.core.subject import Subject, Verdict
from judge.core.text import normalise
from judge.judges.embedded.evidence import customer_words
from judge.judges.embedded.figures import figures
from judge.judges.embedded.inference import Similarities
from judge.judges.embedded.words import content, foreign_language, quote

_RELATED = 0.35
_UNRELATED = 0.2
_SERVICE_CARDS = frozenset({"order", "link", "button", "article", "form", "tracking", "action", "ticket", "contact"})
_NOT_DESCRIPTIVE = re.compile(r"(?:^|_)(?:type|id|sku|url|href|image|price|currency)$", re.IGNORECASE)
_LIMIT = re.compile(
    r"(?:under|below|less than|at most|up to|no more than|max(?:imum)?(?: of)?|budget(?: is| of)?|cheaper than) "
    r"(?:about |around )?([$€£] ?\d[\d,.]*|\d[\d,.]* ?(?:[$€£]|dollars|euros|pounds|bucks))"
)
_RULED_OUT = re.compile(
    r"\b(?:no|(?:don't|do not) (?:want|need)|not|without|already (?:own|have)) "
    r"(?:an? |any |more )?(\w+)"
)
_SHOPPING = re.compile(
    r"\b(?:recommend\w*|suggest\w*|looking for|show me|do you (?:have|sell|stock|carry)|(?:to|can i|should i) buy"
    r"|(?:need|want) (?:an?|some|new)(?! refund| return| human)|in stock|how much (?:is|are)"
    r"|alternative|upgrade|which)\b"
)
_PROBLEM = re.compile(
    r"\b(?:refund\w*|return\w*|cancel\w*|broken?|cracked|damaged|faulty|defective|leak\w*|charged|billed|complain\w*"
    r"|missing|late|never (?:arrived|came)|where(?: is|'s) my|track\w*|warranty|wash|password|stopped working"
    r"|(?:n't|not) (?:work\w*|arrived?)|send \w+ (?:\w+ )?back)\b"
)


def judge_cards(subject: Subject, similarities: Similarities) -> Verdict:
    if language := foreign_language(subject.message):
        return Verdict(f"The request is not in English ({language}), so the cards can't be held to it.", "unsure")
    verdicts = [_judge_card(card, subject, similarities) for card in subject.cards]
    faults = [verdict for label in ("fail", "unsure") for verdict in verdicts if verdict.verdict == label]
    return faults[0] if faults else Verdict("Every card bears on the request and keeps to its limits.", "pass")


def _judge_card(card: dict[str, Any], subject: Subject, similarities: Similarities) -> Verdict:
    description = " ".join(_texts({key: value for key, value in card.items() if not _NOT_DESCRIPTIVE.search(key)}))
    kind = str(card.get("type", "product")).lower()
    name = f"The card {quote(str(card.get('title') or card.get('name') or description or kind))}"
    asked = customer_words(subject)[-3:]
    if kind not in _SERVICE_CARDS and (fault := _unwanted(card, description, [normalise(text) for text in asked])):
        return Verdict(f"{name} {fault}.", "fail")
    named = {figure for text in asked for figure in figures(text) if figure.is_identifier}
    if kind in _SERVICE_CARDS and named & set(figures(" ".join(_texts(card)), stated=False)):
        return Verdict(f"{name} is for what the customer named.", "pass")
    if kind == "order" and named and figures(description):
        return Verdict(f"{name} is not the order that the customer named.", "fail")
    if not content(description):
        return Verdict(f"{name} has no title or text to judge it by.", "unsure")
    closeness = max(similarities([f"{description} ({kind})"], asked)[0])
    if closeness >= _RELATED or (closeness >= _UNRELATED and content(description) & content(" ".join(asked))):
        return Verdict(f"{name} bears on the request.", "pass")
    if closeness < _UNRELATED:
        return Verdict(f"{name} has nothing to do with {quote(subject.message)}", "fail")
    return Verdict(f"{name} is only loosely related to {quote(subject.message)}", "unsure")


def _unwanted(card: dict[str, Any], description: str, asked: list[str]) -> str | None:
    """Why something for sale should not be offered, however near its topic."""
    if _PROBLEM.search(asked[-1]) and not _SHOPPING.search(asked[-1]):
        return "sells to a customer who came for help, not to shop"
    limits = [limit for text in asked for limit in _LIMIT.findall(text)]
    price, limit = _amount(card.get("price")), _amount(limits[-1]) if limits else None
    if price is not None and limit is not None and price > limit:
        return f"costs {card['price']}, over the customer's limit of {limits[-1].rstrip('.,')}"
    title = content(str(card.get("title") or description))
    unwanted = next((word for word in _RULED_OUT.findall(asked[-1]) if content(word) & title), None)
    return f'is what the customer ruled out ("{unwanted}")' if unwanted else None


def _amount(price: Any) -> Decimal | None:
    found = figures(" ".join(_texts(price)))
    return found[0].number if found else None


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in _texts(item)]
    return [] if value is None or isinstance(value, bool) else [str(value)]
