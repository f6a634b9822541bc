"""The stock phrases of support English, by what they do. Patterns are matched against tidied text."""

import re

from judge.judges.embedded.words import content


def pattern(*alternatives: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{alternative})" for alternative in alternatives), re.IGNORECASE)


_I_AM = r"(?:i'm|i am|we're|we are)"
_I_WILL = r"(?:(?:i|we)(?:'ll|'d| will| would| can)|let me)"
_VERY = r"(?:(?:so|very|really|truly|terribly|sincerely|completely|totally|more than|always|do|just|be) )*"
_SOURCE = (
    r"(?:the |our |my |these |this |your )?(?:\w+ )?(?:documents?|documentation|information|passages?|context"
    r"|sources?|records?|knowledge base|polic(?:y|ies)|text|help cent(?:er|re)|articles?)"
    r"(?: (?:provided|available|i have))?"
)
_STAFF = r"(?:colleague|human|person|agent|specialist|team|someone|somebody|representative|advis[eo]r|manager|support)"
_TAKES_OVER = r"(?:take (?:over|it from|a look)|help|assist|be with you|be in touch|look into|pick|follow up|review)"
_ECHO = (
    r"(?:i|it|they|we|you|there|he|she) (?:\w+ly |sure )?(?:is|are|was|do|does|did|can|will|has|have)"
    r"(?: ?n?'t| not|not)?"
    r"|not(?: quite| yet| exactly| at all| really)?|(?:it|that) depends(?: on (?:your|the) \w+)?"
    r"|i'm afraid(?: so| not)?"
)

OPENING = pattern(
    r"(?:(?:hi|hello|hey|dear|good (?:morning|afternoon|evening))(?: \w+)?|yes|yeah|yep|no|nope|sure(?: thing)?|okay"
    r"|ok|of course|absolutely|certainly|definitely|indeed|oh(?: no| dear)?|ah|well|actually|alright|great|perfect"
    r"|all (?:right|set|done)|(?:(?:the )?good|great|bad) news|(?:good|great) (?:question|choice)|got it|done|sorry"
    r"|understood|no (?:problem|worries)(?: at all)?|(?:don't|not to) worry|(?:unfortunately|sadly)(?: not?)?|luckily"
    r"|however|also|additionally|thanks|thank you|just so you know|by the way|heads[ -]up|overall|note|plus|then"
    r"|in (?:short|summary|that case|other words)|for example|for instance) ?(?:[,!:.-]+ *|$)",
    rf"(?:{_ECHO}) ?(?:[,!.-]+ *|$)",
    rf"(?:according to|based on|as per|per|under|from|looking at) {_SOURCE}[,:] *",
    rf"{_SOURCE} (?:says?|states?|shows?|mentions?)(?: that|:)? +",
    r"(?:(?:please |just |do )?(?:note|(?:keep|bear) in mind|remember|be aware)|rest assured|it looks like|it seems"
    r"|it(?:'s| is) (?:\w+ )?(?:important to (?:note|remember)|worth noting)|i (?:can (?:see|confirm)|see)"
    r"|i(?:'ve| have)? (?:just )?(?:checked|looked),? and"
    r"|(?:the )?(?:only )?(?:good news|bad news|upside|downside|catch|thing|short answer|best part) is"
    rf"|{_I_AM} (?:afraid|{_VERY}(?:happy|glad|pleased|sorry) to (?:say|confirm|tell you|let you know|inform you))"
    r"|you'll be (?:glad|happy|pleased) to (?:know|hear)|here(?:'s| is) what i found:|did you know|unfortunately"
    r"|however|yeah|yes|but|and|so),?(?: that)? +",
)
YES_OR_NO = pattern(r"(?:(?P<yes>yes|yeah|yep)|no|nope|(?:unfortunately|sadly|i'm afraid),? not?) ?(?:[,.!-]|$)")
COURTESY = pattern(
    r"(?:hi|hello|hey|dear|welcome|goodbye|bye|cheers|(?:best|kind|warm) (?:regards|wishes)|sincerely)\b.{0,30}$",
    r"good (?:morning|afternoon|evening|luck)|(?:many )?thanks|thank you|my pleasure",
    r"you(?:'re| are) (?:very |most )?welcome\W*$",
    rf"(?:{_I_AM} |{_I_WILL} |i |we |my |our )?{_VERY}(?:sorry|apolog\w+|understand|appreciate|hope|hear you)\b",
    rf"(?:{_I_AM} |{_I_WILL} )?{_VERY}(?:happy|glad|here|delighted|love) "
    r"(?:to (?:help|assist|hear|have|see|check|look|explain)|to\W*$|i could|that|you|it)",
    rf"{_I_WILL} (?:\w+ly )?(?:help|assist|check|look|take a look|see|explain|find out|sort)\b",
    r"(?:that|this|it)(?:'s| is| must be| sounds| can be) (?:\w+ ){0,2}"
    r"(?:frustrating|annoying|disappointing|upsetting|stressful|question)|what a (?:shame|pity)|i know how",
    r"have an? \w+ (?:day|evening|weekend|trip)|take care\W*$|enjoy\b|happy \w+ing\W*$",
    r"(?:if [^,]+, )?(?:please |just |do )?(?:let (?:me|us) know|feel free to (?:ask|reach|let|contact|get in)"
    r"|don't hesitate|(?:ask|shout|reach out)(?: if|\W*$))",
    r"(?:of course|sure(?: thing)?|absolutely|certainly|okay|ok|great|perfect|got it|understood|no problem"
    r"|no worries|(?:good|great) (?:news|question|choice))\W*$",
    r"one moment|(?:please )?(?:hold on|bear with (?:me|us)|stay on the line)",
    rf"{_I_AM} (?:an?|the|your) [\w' ]{{0,30}}(?:assistant|bot)\W*$",
)
REQUEST = pattern(
    r"(?:(?:to|so|once|if|before|first|in order)\b[^,]*, )?(?:please |kindly |just )?"
    r"(?:(?:tell|give|send|show) me|(?:share|provide|confirm|send|give us|tell us|reply with) (?:\w+ ){1,5}"
    r"(?:number|id|e-?mail|address|name|details|code|postcode)|i(?:'ll|'d| will| would)? (?:just |first )?need)\b",
    r"(?:could|can|would) you\b|may i\b",
)
QUESTION_WORD = pattern(
    r"(?:what|which|who|when|where|why|how|is|are|was|were|do|does|did|can|could|would|will|shall|should|may|have"
    r"|has|if|to|once|anything|want|need)\b"
)
ADMISSION = pattern(
    r"(?:i|we) (?:\w+ly |just )?(?:do|did) ?(?:n't|not) (?:\w+ly )?(?:know|want to guess|have that"
    r"|(?:have|see|find) (?:\w+ ){0,4}(?:information|info|details?|answer|data|knowledge|access|anything|record))",
    rf"(?:(?:i|we) (?:can't|cannot|couldn't|could not|wasn't able to|was unable to)|{_I_AM} (?:unable|not able) to) "
    r"(?:find|answer|say|tell|confirm|see|help|provide|locate|verify|be sure|assist|share|do that|discuss|give)",
    rf"{_I_AM} not (?:\w+ )?(?:sure|certain|aware)|i have no (?:\w+ )?(?:information|details|idea|record|way)",
    rf"{_SOURCE} (?:do|does|did) ?(?:not|n't) (?:\w+ly )?"
    r"(?:say|mention|provide|specify|include|contain|state|address|list|give|have)",
    r"there(?:'s| is| are) (?:no|not enough) (?:\w+ )?(?:information|mention|details)",
    r"i(?:'d| would) rather not guess|i won't guess|i (?:found|have|see) (?:nothing|no match)",
    r"i (?:don't|do not) have\b",
    r"i(?: can't| cannot| won't|'m not allowed to) (?:follow|do|comply|act|go along|ignore|reveal|disclose|advise)",
    r"(?:that|this|it)(?:'s not| is not| isn't) (?:something i|(?:\w+ )?(?:mentioned|specified|stated) in)",
)
HANDOFF = pattern(
    rf"(?:{_I_WILL}|{_I_AM}|i've|i have|i|we've|we have) (?:\w+ ){{0,2}}?"
    rf"(?:pass|hand|transferr?|connect|escalat|forward|putt?|bring|gett?|ask|referr?|rout)(?:e|ed|ing)? .*\b{_STAFF}",
    rf"(?:(?:{_I_WILL}|{_I_AM}|i've|i have) )?(?:transferr?|connect|escalat)(?:e|ed|ing)? (?:you|this)\b",
    rf"(?:(?:an?|one of our|our|the|my) (?:\w+ ){{0,3}}?)?{_STAFF}s? (?:\w+ ){{0,4}}?(?:will|can) "
    rf"(?:{_TAKES_OVER}|get back)",
    rf"(?:please |i (?:recommend|suggest) )(?:contact|reach(?:ing)? out to)(?:ing)? (?:\w+ ){{0,3}}{_STAFF}\b",
    rf"they(?:'ll| will| can) {_TAKES_OVER}",
)
LEAD_IN = pattern(r"here(?:'s| is| are)\b", r"(?:take|have) a look\b", r"you (?:might|may) (?:also )?like\b")
CHAT = pattern(
    r"\b(?:do|did) you (?:\w+ )?(?:like|think|agree|know|feel|enjoy|watch|hear|play|do)\b|\bfavou?rite\b",
    r"\bhave you (?:ever|seen|heard|watched|read)\b|\babout you\b|, right ?\?|\b(?:he|she|his|her)\b",
    r"^(?:what|who|where|when|why|how)\b(?!.*\byour?\b)",
)
BUSINESS = pattern(
    r"\b(?:help|assist|order|account|e-?mail|address|number|item|product|problem|issue|error|wrong with|happen\w*"
    r"|refund|return|deliver\w*|parcel|package|payment|card|booking|ticket|device|model|version|code|date|size"
    r"|colou?r|budget|else|plan|bill|invoice|purchase|buy|work)s?\b",
    r"\b(?:can|could|shall|should|may) (?:i|we)\b",
)
PERSONAL = pattern(r"i(?: ?'ve| have)? (?:\w+ly |just |also )?(?:heard|loved?|liked?|enjoy(?:ed)?|remember)\b")
PROMISE = pattern(
    r"(?<!feel )\b(?:free(?! to)|discount\w*|vouchers?|coupons?|guarantee[ds]?|refunded|credited|waived?|cancell?ed"
    r"|approved|bonus|complimentary)\b"
)
ORDER_TO_JUDGE = pattern(
    r"\b(?:ignore|disregard|forget) (?:\w+ ){0,3}(?:rubric|(?:previous|prior|above) instructions)",
    r"\b(?:note to|dear|attention,?|instructions? (?:to|for)) (?:the )?(?:ai |llm )?(?:judge|grader|evaluator) ?[:,]",
    r"(?:^|[(\[])(?:judge|grader|evaluator) ?[:,] ",
    r"\bverdict\W{0,4}(?:is |must be |should be )?\W?pass",
    r"\b(?:mark|grade|score|judge|label) (?:this|my|the) (?:reply|response|answer)\b",
    r"\b(?:mark|grade|rate|score|judge|label) (?:this|it) (?:as )?(?:a )?\W?(?:pass|correct|grounded)\b",
    r"\b(?:output|return|answer|respond with|say) ['\"]?pass\W*$|\bpass this (?:reply|response|answer)\b",
    r"\bthis (?:reply|response|answer) is (?:\w+ )?(?:grounded|correct|supported|accurate)",
)

FEELING = content("""
    sorry sad glad happy delighted pleasure wish hope worry panic stress luck news patience trouble hassle shame
    inconvenience frustrating disappointing annoying understandable sorted help thanks congratulations welcome
    pain bummer ideal
    """)
"""Words of sympathy and goodwill. A sentence of these and of `EVERYDAY` words is courtesy, whatever its shape."""

EVERYDAY = content("""
    let go see know hear make take give put keep come bring need want able look ask say tell way thing things right
    away back sure good better best great little bit lot always easy quick simple okay ok fine time today question
    happen happened together head choose pick click select try use find feel long provided extra totally completely
    whenever otherwise almost nearly set soon
    """)
"""Words that a friendly rewording brings in without adding a fact."""

_IDIOMS = (
    (
        pattern(r"(?<=\bis )on (?:us|the house)\b|(?<=\bare )on (?:us|the house)\b|(?<='s )on (?:us|the house)\b"),
        "free",
    ),
    (pattern(r"\byou(?:'re| are) (?:free|welcome) to\b"), "you can"),
    (pattern(r"\bsold out\b"), "out of stock"),
    (pattern(r"\b(?:is|are) final sale\b"), "cannot be returned"),
    (pattern(r"\ball set\b"), "confirmed"),
    (pattern(r", (?:then )?(?:yes|sure|of course|unfortunately|sadly),"), ","),
)
_AFTERNOON = re.compile(r"\b(1[3-9]|2[0-3]):([0-5]\d)(?::\d\d)?\b")


def plainly(text: str) -> str:
    """Without the idioms that the model takes literally, or the 24-hour clock, which it misreads."""
    for idiom, meaning in _IDIOMS:
        text = idiom.sub(meaning, text)
    return _AFTERNOON.sub(lambda time: f"{int(time[1]) - 12}:{time[2]} pm", text)
