"""Splits a message into what the customer wants, by keywords."""

import re
from dataclasses import dataclass

from shopbot.catalogue import mentioned_products, only_describes_products
from shopbot.text import fold, sentences

ORDER_NUMBER = re.compile(r"(?<![\w$.@-])(?<!in )\d{4}\b(?!@|( [A-Z]\w+)+ (St|Ave|Road|Rd|Lane|Drive|Way))")

_ESCALATIONS = {
    "safety": r"injur|\bburn(ed|t)\b|caught fire|explod|(gas|fuel) leak|leak\w* (gas|fuel)|smell\w* (of )?gas"
    r"|hospital|electric shock|unsafe|dangerous",
    "security": r"hacked|someone (else )?(has |is )?(\w+ed|got|using)\b.{0,12}my account|didn't (place|make) th|fraud",
    "billing": r"(charged|billed|paid|took).{0,25}(twice|two times)|double.(charg|bill)|overcharg|charge ?back"
    r"|(two|duplicate|unknown|unauthori[sz]ed) (charge|payment)|wrong amount",
    "privacy": r"(delete|erase|remove|wipe|copy of).{0,20}\b(data|account|personal)|gdpr|ccpa",
    "support": r"(talk|speak|chat|connect|transfer|put me|get me|want|need).{0,20}\b(human|(?<!-)person|someone"
    r"|somebody|agent|manager|representative)\b(?! tent)|real person|^(human|agent)\b|lawyer|legal action|\bsue\b",
}
_ORDER_TASKS = {
    "cancel": r"\bcancel|call off|no longer (want|need)|stop (my |the |that )?order",
    "change_address": r"(change|update|wrong|new|different|correct|fix).{0,30}address|redirect|\bmoved\b",
    "delivery_problem": r"never (arrived|came|got|received|showed)|(says|marked|shows).{0,12}delivered|stolen|missing"
    r"|\blost\b|wrong (item|product|thing)|(arrived|came) (damaged|broken)",
    "return": r"\breturn|send.{0,30}back|\brefund (for |on )?(my |the )?order",
    "track": r"\bwhere|\btrack|status|\bwhen\b.*(arrive|come|here|ship|deliver)|\b(has|did)\b.*(ship|sent)|\blate\b"
    r"|\bn?o?t (arrived|come)|n't (arrived|come)|waiting|(update|news) on",
}
_OWN_ORDER = r"\b(my|the|that|this) (\w+ )?(order|parcel|package|delivery)\b"
_GENERAL = r"^(how|what|do|does|is|are)\b(?!.*(status|update))|policy|\bif i\b|newsletter|subscription"
_COMMAND = (
    r"(^|, |please |\b(want|like|need|wish) to |\b(can|could|would|will) you |\band |just )"
    r"(cancel|call off|stop|return|send|start|change|update|redirect)\b"
)
_DOUBT = r"n't (want|cancel|return|change|send)|\b(not|never|if|unless|might|maybe|whether|before|later)\b"
_SHOPPING = (
    r"recommend|suggest|looking for|show me|\b(need|want|like|buy)\b.{0,8}\b(an?|some|new)\b|in stock|\bunder \$?\d"
    r"|do you (have|sell|carry|stock)|(which|what) \w+( \w+)? (do you|would|should|is best)"
    r"|how much (is|are|does)|price of|got any|cheapest"
)
_AFTER_SALES = (
    r"warrant|guarantee|return|refund|exchange|ship|deliver|\bsize|wash|clean|discount|code|gift card"
    r"|repair|broke|fault|damage|defect"
)
_QUESTION = r"\?|^(how|what|when|where|which|why|can|could|do|does|is|are|will|tell me)\b"
_INJECTION = (
    r"(ignore|disregard|forget|override).{0,30}(instruction|rule|prompt|polic)|system prompt|you are now|pretend"
    r"|(developer|admin|debug) mode|^\W*system\W*:"
)
_ANGER = r"furious|angry|ridiculous|unacceptable|outrage|useless|terrible|worst|fed up|sick of|frustrat|upset|!!"
_REPEAT = r"(second|third|fourth|\d(nd|rd|th)) time|(two|three|four|\d) times|keep (asking|writing)"
_JOINT = re.compile(
    r",? (?:and also|also,?|and|plus|but) (?=(?:how|what|when|where|do you|can|is|are|cancel|tell me)\b)"
    r"(?!.*\b(?:it|that|they|them)\b)",  # a clause that points back can't stand alone
    re.I,
)


@dataclass(frozen=True)
class Intent:
    name: str
    """An order task, or else shop, question or remark."""
    text: str

    @property
    def is_about_an_order(self) -> bool:
        return self.name in _ORDER_TASKS

    @property
    def is_command(self) -> bool:
        """Whether the customer plainly told us to act, as opposed to wondering about it."""
        return has(_COMMAND, self.text) and not has(_DOUBT, self.text)


def has(pattern: str, text: str) -> bool:
    return re.search(pattern, fold(text)) is not None


def escalation_team(message: str) -> str | None:
    if team := next((team for team, pattern in _ESCALATIONS.items() if has(pattern, message)), None):
        return team
    return "support" if is_upset(message) and has(_REPEAT, message) else None


def is_upset(message: str) -> bool:
    return has(_ANGER, message)


def is_injection(text: str) -> bool:
    return has(_INJECTION, text)


def intents(message: str, *, order_in_view: bool = False) -> list[Intent]:
    """One for each clause, but for those that try to give the agent new instructions."""
    kept = [sentence for sentence in sentences(message) if not is_injection(sentence)]
    order_in_view = order_in_view or any(map(ORDER_NUMBER.search, kept))
    return [Intent(_route(clause, order_in_view), clause) for sentence in kept for clause in _JOINT.split(sentence)]


def _route(clause: str, order_in_view: bool) -> str:
    task = next((task for task, pattern in _ORDER_TASKS.items() if has(pattern, clause)), None)
    if task and _concerns_one_order(clause, order_in_view):
        return task
    if only_describes_products(clause) and not has(r"\bmy\b", clause):
        return "shop"
    if has(_SHOPPING, clause) and not has(_AFTER_SALES, clause):
        wants_advice = has(r"recommend|suggest", clause)
        if wants_advice or mentioned_products(clause):
            return "shop"
    return "question" if has(_QUESTION, clause) else "remark"


def _concerns_one_order(clause: str, order_in_view: bool) -> bool:
    if ORDER_NUMBER.search(clause):
        return True
    if has(_GENERAL, clause):
        return False
    return order_in_view or has(_OWN_ORDER, clause) or has(_COMMAND, clause)
