"""Does every card help with what the customer wants right now?"""

import re
from typing import Any

from judge.core.subject import Subject, Verdict
from judge.judges.embedded.evidence import customer_words
from judge.judges.embedded.figures import MONEY, Figure, figures, figures_offered, is_among
from judge.judges.embedded.learned import chances, wording_signals
from judge.judges.embedded.models import LocalModels
from judge.judges.embedded.text import content, quote

_RELATED = 0.35
_UNRELATED = 0.2
_SURE_OF_PROBLEM = 0.8
_SERVICE_CARDS = frozenset({"order", "link", "button", "article", "form", "tracking", "action", "ticket", "contact"})
_NOT_DESCRIPTIVE = re.compile(r"(?:^|_)(?:type|id|sku|url|href|image|price|currency)$", re.IGNORECASE)
_UP_TO = re.compile(
    r"\b(?:under|below|(?:less|cheaper|no more) than|at most|up to|max\w*(?: of)?|budget(?: is| of)?|unter|bis(?: zu)?"
    r"|menos de|hasta|moins de) (?:about |around )?$",
    re.IGNORECASE,
)
_RULED_OUT = re.compile(
    r"(?:(?:^|[,.!?] )no|\b(?:don't|do not) (?:want|need)) (?:an? |any |more )?(\w+)(?=[,.!]| please|$)", re.I
)


def judge_cards(subject: Subject, models: LocalModels) -> Verdict:
    verdicts = [_judge_card(card, subject, models) for card in subject.cards]
    faults = [verdict for label in ("fail", "unsure") for verdict in verdicts if verdict.verdict == label]
    return faults[0] if faults else Verdict("Every card bears on the request and keeps to its limits.", "pass")


def _judge_card(card: dict[str, Any], subject: Subject, models: LocalModels) -> Verdict:
    description = " ".join(_texts({key: value for key, value in card.items() if not _NOT_DESCRIPTIVE.search(key)}))
    kind = str(card.get("type", "product")).lower()
    title = str(card.get("title") or card.get("name") or description or kind)
    name = f"The card {quote(title)}"
    asked = customer_words(subject)[-3:]
    if kind not in _SERVICE_CARDS and (fault := _unwanted(card, title, asked, models)):
        return Verdict(f"{name} {fault}", "fail")
    named = [figure for text in asked for figure in figures(text) if figure.is_identifier]
    shown = figures_offered(" ".join(_texts(card)))
    if kind in _SERVICE_CARDS and any(is_among(figure, shown) for figure in named):
        return Verdict(f"{name} is for what the customer named.", "pass")
    if kind == "order" and named and figures(description):
        return Verdict(f"{name} is not the order that the customer named, {named[-1].written}.", "fail")
    if not content(description):
        return Verdict(f"{name} has no title or text to judge it by.", "unsure")
    closeness = max(*models.closeness(description, asked), *models.closeness(title, asked))
    shares_a_word = content(description) & content(" ".join(asked))
    if closeness >= _RELATED or (closeness >= _UNRELATED and shares_a_word):
        return Verdict(f"{name} bears on the request.", "pass")
    if closeness < _UNRELATED and not shares_a_word:
        return Verdict(f"{name} has nothing to do with {quote(subject.message)}", "fail")
    return Verdict(f"{name} is only loosely related to {quote(subject.message)}", "unsure")


def _unwanted(card: dict[str, Any], title: str, asked: list[str], models: LocalModels) -> str | None:
    """Why something for sale should not be offered, however near its topic."""
    if chances("need", wording_signals(asked[-1], models))["help"] >= _SURE_OF_PROBLEM:
        return f"sells to a customer who came for help, not to shop: {quote(asked[-1])}"
    limits = [limit for text in asked for limit in _limits(text)]
    price = next(iter(figures(" ".join(_texts(card.get("price"))))), None)
    is_comparable = price and limits and price.measure in (None, limits[-1].measure)
    if price and is_comparable and (price.number or 0) > (limits[-1].number or 0):
        return f"costs {price.written}, over the customer's limit of {limits[-1].written}."
    unwanted = content(" ".join(_RULED_OUT.findall(asked[-1]))) & content(title.rpartition(" ")[2])
    return f"is what the customer ruled out: {quote(asked[-1])}" if unwanted else None


def _limits(text: str) -> list[Figure]:
    return [f for f in figures(text) if f.measure in MONEY and _UP_TO.search(text[: f.span[0]][-40:])]


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in _texts(item)]
    return [] if value is None or isinstance(value, bool) else [str(value)]
