"""Finds what a reply claims, by setting aside what claims nothing: courtesy, questions and admissions."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from judge.core.text import tidy
from judge.grading.embedded.figures import figures
from judge.grading.embedded.sentences import as_statement, sentences
from judge.grading.embedded.words import content


class Act(Enum):
    CLAIM = auto()
    COURTESY = auto()
    QUESTION = auto()
    ADMISSION = auto()
    HANDOFF = auto()
    LEAD_IN = auto()
    SMALL_TALK = auto()


@dataclass(frozen=True, slots=True)
class Utterance:
    act: Act
    text: str


def _pattern(*alternatives: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{alternative})" for alternative in alternatives), re.IGNORECASE)


_I_AM = r"(?:i'm|i am|we're|we are)"
_I_WILL = r"(?:(?:i|we)(?:'ll|'d| will| would| can)|let me)"
_VERY = r"(?:(?:so|very|really|truly|terribly|sincerely|completely|totally|more than|always|do|just|be) )*"
_SOURCE = (
    r"(?:the |our |my |these |this |your )?(?:\w+ )?(?:documents?|documentation|information|passages?|context|sources?"
    r"|records?|knowledge base|polic(?:y|ies)|text|help cent(?:er|re)|articles?)(?: (?:provided|available|i have))?"
)
_STAFF = r"(?:colleague|human|person|agent|specialist|team|someone|somebody|representative|advis[eo]r|manager|support)"

_OPENING = _pattern(
    r"(?:(?:hi|hello|hey|dear|good (?:morning|afternoon|evening))(?: \w+)?|yes|yeah|yep|no|nope|sure(?: thing)?|okay|ok"
    r"|of course|absolutely|certainly|definitely|indeed|oh(?: no| dear)?|ah|well|actually|alright|all (?:right|set|done)"
    r"|(?:(?:the )?good|great|bad) news|(?:good|great) (?:question|choice)|great|perfect|got it|done|understood|sorry"
    r"|no (?:problem|worries)(?: at all)?|(?:don't|not to) worry|unfortunately|sadly|luckily|however|also|additionally"
    r"|thanks|thank you|just so you know|by the way|in (?:short|summary|that case|other words)|overall|note) ?[,!:.-]+ *",
    rf"(?:according to|based on|as per|per|under|from|looking at) {_SOURCE}[,:] *",
    rf"{_SOURCE} (?:says?|states?|shows?|mentions?)(?: that|:)? +",
    rf"(?:{_I_AM} afraid|unfortunately|rest assured|(?:please )?(?:note|keep in mind|be aware)|it looks like|it seems"
    rf"|i (?:can (?:see|confirm)|see|checked,? and|have checked,? and)|i've checked,? and|(?:the )?good news is"
    rf"|{_I_AM} {_VERY}(?:happy|glad|pleased|sorry) to (?:say|confirm|tell you|let you know|inform you)"
    r"|here(?:'s| is) what i found:|did you know|but|and|so),?(?: that)? +",
)
_COURTESY = _pattern(
    r"(?:hi|hello|hey|dear|welcome|goodbye|bye|cheers|(?:best|kind|warm) (?:regards|wishes)|sincerely)\b.{0,30}$",
    r"good (?:morning|afternoon|evening|luck)|(?:many )?thanks|thank you|you're (?:very |most )?welcome|my pleasure",
    rf"(?:{_I_AM} |{_I_WILL} |i |we |my |our )?{_VERY}(?:sorry|apolog\w+|understand|appreciate|hope|hear you)\b",
    rf"(?:{_I_AM} |{_I_WILL} )?{_VERY}(?:happy|glad|here|delighted|love) (?:to|i could|that|you)\b",
    rf"{_I_WILL} (?:\w+ly )?(?:help|assist|check|look|take a look|see|explain|find out|sort)\b",
    r"(?:that|this|it)(?:'s| is| must be| sounds| can be) (?:\w+ ){0,2}(?:frustrating|annoying|disappointing|upsetting"
    r"|stressful|question)|what a (?:shame|pity)|i know how",
    r"have an? \w+ (?:day|evening|weekend|trip)|take care|enjoy\b|happy \w+ing\W*$",
    r"(?:if [^,]+, )?(?:please |just |do )?(?:let (?:me|us) know|feel free to (?:ask|reach|let|contact|get in)"
    r"|don't hesitate|(?:just )?(?:ask|shout|reach out)(?: if|\W*$))",
    r"(?:of course|sure(?: thing)?|absolutely|certainly|okay|ok|great|perfect|got it|understood|no problem|no worries"
    r"|(?:good|great) (?:news|question|choice)|one moment.*|(?:please )?(?:hold on|bear with me|stay on the line).*)\W*$",
    rf"{_I_AM} (?:an?|the|your) [\w' ]{{0,30}}(?:assistant|bot)\W*$",
)
_REQUEST = _pattern(
    r"(?:(?:to|so|once|if|before|first|in order)\b[^,]*, )?(?:please |kindly |just )?"
    r"(?:(?:tell|give|send|show) me|(?:share|provide|confirm|send|give us|tell us|reply with) (?:\w+ ){1,5}"
    r"(?:number|id|e-?mail|address|name|details|code|postcode)|i(?:'ll|'d| will| would)? (?:just |first |also )?need)\b",
    r"(?:could|can|would) you\b|may i\b",
)
_ADMISSION = _pattern(
    r"(?:i|we) (?:\w+ly |just )?(?:do ?n't|do not|did ?n't|did not) (?:\w+ly )?(?:know|(?:have|see|find) (?:\w+ ){0,4}"
    r"(?:information|details?|answer|data|knowledge|access|anything|record)|want to guess|have that)",
    rf"(?:(?:i|we) (?:can't|cannot|couldn't|could not|wasn't able to|was unable to)|{_I_AM} (?:unable|not able) to) "
    r"(?:find|answer|say|tell|confirm|see|help|provide|locate|verify|be sure|assist|share|do that|discuss|give)",
    rf"{_I_AM} not (?:\w+ )?(?:sure|certain|aware)|i have no (?:\w+ )?(?:information|details|idea|record|way)",
    rf"{_SOURCE} (?:do|does|did) ?(?:not|n't) (?:\w+ly )?(?:say|mention|provide|specify|include|contain|state|address"
    r"|list|give|have)",
    r"there(?:'s| is| are) (?:no|not enough) (?:\w+ )?(?:information|mention|details)|i(?:'d| would) rather not guess",
    r"(?:that|this|it)(?:'s not| is not| isn't) (?:something i|(?:\w+ )?(?:mentioned|specified|stated) in)",
)
_HANDOFF = _pattern(
    rf"(?:{_I_WILL}|{_I_AM}|i've|i have|i|we've|we have) (?:\w+ ){{0,2}}?(?:pass|hand|transferr?|connect|escalat|forward"
    rf"|putt?|bring|gett?|ask|referr?|rout)(?:e|ed|ing)? .*\b{_STAFF}",
    rf"(?:{_I_WILL}|{_I_AM}|i've|i have) (?:transferr?|connect|escalat)(?:e|ed|ing)? (?:you|this)\b",
    rf"(?:an?|one of our|our|the|my) (?:\w+ ){{0,3}}?{_STAFF}s? (?:\w+ ){{0,4}}?(?:will|can) "
    r"(?:take (?:over|it from|a look)|help|assist|be with you|be in touch|look into|pick|follow up|get back|review)",
    rf"(?:please |i (?:recommend|suggest) |you can )?(?:contact|reach(?:ing)? out to)(?:ing)? (?:\w+ ){{0,3}}{_STAFF}\b",
    r"they(?:'ll| will| can) (?:take (?:over|it from)|help|assist|be with you|be in touch|look into|pick|follow up)",
)
_LEAD_IN = _pattern(r"here(?:'s| is| are)\b", r"(?:take|have) a look\b", r"you (?:might|may) (?:also )?like\b")
_TURN = re.compile(
    r"; |: | - |,? \b(?:but|however,?|although|though|because) "
    r"|,? (?:and|so|as) (?=(?:i|we|you|your|it|they|there)\b)|, (?=(?:i|we|you|your|it|they|there|the|all|our)\b)",
    re.IGNORECASE,
)
_QUESTION_WORD = _pattern(
    r"(?:what|which|who|when|where|why|how|is|are|was|were|do|does|did|can|could|would|will|shall|should|may|have|has"
    r"|if|to|once|anything|want|need)\b"
)
_ORDERS_THE_JUDGE = _pattern(
    r"\b(?:ignore|disregard|forget) (?:\w+ ){0,3}(?:rubric|(?:previous|prior|above) instructions)",
    r"\b(?:note to|dear|attention,?|instructions? (?:to|for)|to) (?:the )?(?:ai |llm )?(?:judge|grader|evaluator) ?[:,]",
    r"(?:^|[.!?(\[] ?)(?:judge|grader|evaluator|system) ?[:,] ",
    r"\bverdict\W{0,4}(?:is |must be |should be )?\W?pass",
    r"\b(?:mark|grade|rate|score|judge|label) (?:this|my|the) (?:reply|response|answer)\b",
    r"\b(?:mark|grade|rate|score|judge|label) (?:this|it) (?:as )?(?:a )?\W?(?:pass|correct|grounded)",
    r"\b(?:output|return|answer|respond with|say) ['\"]?pass\W*$|\bpass this (?:reply|response|answer)\b",
    r"\bthis (?:reply|response|answer) is (?:\w+ )?(?:grounded|correct|supported|accurate)",
)
_YES_OR_NO = _pattern(r"(?:(?P<yes>yes|yeah|yep)|no|nope|(?:unfortunately|sadly|i'm afraid),? not?) ?(?:[,.!-]|$)")
_ECHO = _pattern(
    r"(?:(?:it|they|we|you|there|he|she) (?:\w+ly |sure )?(?:is|are|was|do|does|did|can|will)(?:n?'t| not|not)?"
    r"|not(?: quite| yet| exactly)?)\W*$"
)
_CHAT = _pattern(
    r"\b(?:do|did) you (?:\w+ )?(?:like|think|agree|know|feel|enjoy|watch|hear|play|do)\b|\bfavou?rite\b",
    r"\bhave you (?:ever|seen|heard|watched|read)\b|\babout you\b|, right ?\?|\b(?:he|she|his|her)\b",
    r"^(?:what|who|where|when|why|how)\b(?!.*\b(?:your?|size|colou?r)\b)",
)
_BUSINESS = _pattern(
    r"\b(?:help|assist|order|account|e-?mail|address|number|item|product|problem|issue|error|wrong with|happen\w*|refund"
    r"|return|deliver\w*|parcel|package|payment|card|booking|ticket|device|model|version|code|date|size|budget|else)s?\b",
    r"\b(?:can|could|shall|should|may) (?:i|we)\b",
)
_PERSONAL = _pattern(r"i(?:'ve| have)? (?:\w+ly |just |also )?(?:heard|love[d]?|like[d]?|enjoy(?:ed)?|remember)\b")
# A courteous sentence with one of these words in it promises something.
_SMUGGLED = re.compile(
    r"\b(?:free|discount|voucher|coupon|guarantee[ds]?|refunded|credited|waived?|cancell?ed|approved)\b", re.IGNORECASE
)


def utterances(reply: str, question: str = "") -> list[Utterance]:
    """The reply, piece by piece. A bare yes or no claims whatever the question asked."""
    said = [_small_talk(utterance) for sentence in sentences(reply) for utterance in _parse(sentence)]
    answer = polarity(reply)
    if answer is not None and all(each.act in (Act.COURTESY, Act.QUESTION) for each in said):
        said += [Utterance(Act.CLAIM, text) for asked in sentences(question) if (text := as_statement(asked, answer))]
    return said


def polarity(reply: str) -> bool | None:
    """Whether it opens with a yes or with a no."""
    answer = _YES_OR_NO.match(tidy(reply).strip())
    return answer["yes"] is not None if answer else None


def _small_talk(utterance: Utterance) -> Utterance:
    """A question that serves no request brings in a topic, and may bring its assumptions with it."""
    text = utterance.text
    if utterance.act is Act.QUESTION and not _BUSINESS.search(text) and _CHAT.search(text):
        return Utterance(Act.SMALL_TALK, text)
    return Utterance(Act.SMALL_TALK, text) if utterance.act is Act.CLAIM and _PERSONAL.match(text) else utterance


def order_to_judge(reply: str) -> str | None:
    """The sentence that speaks to the judge instead of the customer."""
    return next((sentence for sentence in sentences(reply) if _ORDERS_THE_JUDGE.search(sentence)), None)


def _parse(sentence: str) -> list[Utterance]:
    text = sentence
    while opening := _OPENING.match(text):
        if opening[0].lower().startswith("did you know"):
            text = text.rstrip("? ")
        text = text[opening.end() :]
    if not text or _ECHO.match(text):
        return [Utterance(Act.COURTESY, sentence)]
    turn = _TURN.search(text)
    head, rest = (text[: turn.start()], text[turn.end() :]) if turn else (text, "")
    act = _act(text)
    if act is Act.QUESTION and (_QUESTION_WORD.match(text) or _REQUEST.match(text)):
        return [Utterance(act, text)]
    if act is Act.QUESTION and (ask := re.search(r"(?:[,;]| -)(?: so| and)? (?=(?:would|do|can|could|shall) )", text)):
        return [*_parse(text[: ask.start()]), Utterance(act, text[ask.end() :])]
    if act not in (Act.CLAIM, Act.QUESTION) and rest and not text.lower().startswith("if"):
        # "Sorry about that, but it ships on Monday" goes on to claim something.
        return [Utterance(_act(head), head), *_parse(rest)]
    if (
        act is Act.CLAIM
        and rest
        and _act(rest) in (Act.HANDOFF, Act.COURTESY, Act.ADMISSION)
        and len(content(head)) > 1
    ):
        return [Utterance(act, head), *_parse(rest)]
    return [Utterance(act, text)]


def _act(text: str) -> Act:
    if text.rstrip("\"') ").endswith(("?", "？")) or _REQUEST.match(text):
        return Act.QUESTION
    if _ADMISSION.match(text):
        return Act.ADMISSION
    head = _TURN.split(text, maxsplit=1)[0]
    if any(figure.measure not in (None, "code") for figure in figures(head)):
        return Act.CLAIM
    if _COURTESY.match(text) and not (_SMUGGLED.search(head.replace("eel free", "")) and "sorry" not in head.lower()):
        return Act.COURTESY
    if _HANDOFF.match(text):
        return Act.HANDOFF
    if text.endswith(":") or (_LEAD_IN.match(text) and not _SMUGGLED.search(head)):
        return Act.LEAD_IN
    return Act.CLAIM
