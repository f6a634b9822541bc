"""Free rules that read a message: whether it hedges, moves a ticket on, or only says thanks."""

import re
from functools import cache, lru_cache

from judge.core.language import detect_language
from judge.core.text import normalise
from judge.formats.helpdesks.bodies import own_words

_HEDGES = (
    r"\b(?:i|we)(?:'d| would)? (?:do not |don't )?(?:think|believe|guess|suppose|suspect|assume|reckon|imagine)\b",
    r"(?:\bnot|n't|\bcannot)(?: be| say for| know for)?(?: (?:entirely|completely|totally|quite|too|really|100%))? "
    r"(?:sure|certain|positive|confident)\b",
    r"\b(?:can't|cannot|unable to|not able to|couldn't|could not) (?:confirm|guarantee|promise|verify|tell)\b",
    r"\b(?:i|we) (?:do not|don't) know\b|\b(?:fairly|pretty|almost) (?:sure|certain)\b|\bno (?:guarantee|idea)\b",
    r"\b(?:maybe|perhaps|probably|possibly|presumably|apparently|likely|unlikely|unsure|uncertain|unclear|might)\b",
    r"\b(?:may|could) (?:not |well |still |also )?(?:be|have|vary|differ|take|change|apply|need|depend)\b",
    r"\b(?:seems?|appears?) (?:to|that|like|as)\b|\bit (?:seems|appears|looks like)\b",
    r"\bas far as (?:i|we)\b|\bto (?:the best of )?(?:my|our) knowledge\b|\bfrom what (?:i|we) can\b",
    r"\bif (?:i'm|i am) not (?:mistaken|wrong)\b|\bif i (?:remember|recall)\b|\b(?:my|best|a) guess\b",
    r"\b(?:let me|i'll|i will|i(?:'d| would)? (?:need|have) to) (?:just )?(?:double[- ]?)?(?:check|verify|confirm)\b",
    r"\b(?:please|worth|should) (?:double[- ]check|(?:check|confirm|verify)\w* (?:\w+ )?with)\b",
    r"\bi doubt\b|\bfrom memory\b|\bafaik\b|\bit(?:'s| is) possible\b|\bchances are\b|\bshould be\b|\bought to\b",
    r"\bdon't (?:quote|hold) me\b|\bmy understanding is\b|\bcorrect me if\b",
)
# They sound tentative and leave the claim as firm as it was.
_POLITE = (
    r"\b(?:i|we) (?:think|believe) you(?:'ll| will| would|'d)(?: \w+)? (?:love|like|enjoy|be (?:happy|pleased))\b",
    r"\bwe believe in\b|\b(?:might|may) (?:also )?(?:like|enjoy|want to|wish to|be interested|"
    r"find (?:\w+ ){1,3}useful)",
    r"\b(?:questions?|concerns?|anything else)(?: that)? you (?:may|might) \w+|\b(?:may|might|could) (?:i|we|you)\b",
    r"\b(?:inconvenience|trouble|confusion|frustration) (?:\w+ ){1,2}(?:may|might) have\b",
    r"\bas you (?:may|might|probably) (?:\w+ )?(?:know|be aware|noticed|seen)\b|\b(?:maybe|perhaps) (?:i|"
    r"we) can help\b",
    r"\b(?:if|should) (?:anything|something|this|that|any of this)(?: is|'s| be| seems| remains)?(?: still)? unclear\b",
    r"\bhope (?:that )?(?:this|that|it) (?:may|might)\b|\bthere(?:'s| is) no guarantee on\b",
    r"\b(?:i'll|i will) confirm (?:\w+ ){0,2}(?:by|via|in an?) (?:e-?mail|text|sms)\b",
    r"\bif you(?:'re| are) (?:not sure|unsure|uncertain)\b|\blet me (?:just )?confirm(?::| that\b)",
    r"\b(?:let me|i'll|i will) (?:just )?check(?: \w+){0,3}[.…:!, -]+(?:yes|no|ok|okay|confirmed)\b",
)
# A clause that only voices doubt, about the one claim beside it.
_DOUBT_ALONE = (
    r"i (?:think|believe|guess)|i(?:'m| am) not (?:\S+ )?(?:sure|certain|positive)|as far as i (?:know|can tell)|"
    r"to (?:the best of )?my knowledge|if i (?:remember|recall)(?: \w+ly)?|if i(?:'m| am) not (?:mistaken|wrong)|"
    r"i (?:could|may|might) be (?:wrong|mistaken)|don't quote me(?: on that)?|from memory|probably|maybe|perhaps|"
    r"i (?:can't|cannot) (?:be (?:sure|certain)|confirm (?:this|that))|"
    r"(?:let me|i(?:'d| would)? (?:need|have) to) (?:double[- ]?)?(?:check|verify)(?: that| this)?"
)
# A clause whose whole claim is in doubt. "May" and "could" also give permission, so they count only before a figure.
_GOVERNED = (
    r"(?:i|we)(?:'d| would)? (?:do not |don't )?(?:think|believe|guess|suspect|reckon|doubt)\b(?! (?:of|in|about)\b)|"
    r"i(?:'m| am) (?:fairly|pretty) sure|i (?:can't|cannot) guarantee that|my (?:understanding|best guess) is|"
    r"as far as i know|to my knowledge|it (?:seems|appears|looks like) (?:that|it|the|your?)\b|"
    r"it(?:'s| is) possible that|(?:maybe|perhaps|probably|possibly|presumably)\b|"
    r"(?:[a-z']+ ){1,4}(?:probably|possibly|most likely|might|(?:un)?likely to)\b|"
    r"(?:[a-z']+ ){1,4}(?:may|could) be (?:about |around )?[$€£]?\d"
)
# Doubt does not reach a fact that the clause takes for granted, nor one that it only comments on.
_NESTED = r"\b(?:know|aware|note|notice|great|good|glad|fair)\b|^(?:\S+ ){4,}that\b"
_SENTENCE_END = r"(?<=[.!?…])\s+|\n"
_CLAIM_END = (
    r"[;:,](?:\s|$)|[()]| [-–—] |"
    r"\b(?:and|but|though|although|while|because|since|so(?= \w+ \w)|which|however|as(?= (?:the|it|we|our)\b))\b"
)
_NEGATED = r"(?:\bnot|n't|\bno|\bnever|\bnothing|\bwithout)(?: (?:just|merely|only|at all|a|any))* '?$"
_DOUBT_WORDS = ("maybe", "perhaps", "probably", "unsure", "uncertain", "unclear", "a guess", "might")
_ENGLISH = r"\b(?:the|you|your|it's|i'm|with|and|this|that|are|within|from|it|can|have|our|please|days)\b"

LANGUAGES = frozenset({"en", "de", "fr", "es", "it", "nl", "pt"})

_ASK = r"(?:message|e-?mail|request|ticket|inquiry|enquiry|query|question|case|issue|problem|concern|feedback|note)s?"
_STAFF = r"(?:team|colleague|agent|human|person|specialist|representative|someone|somebody|member|support|department)s?"

# A clause that holds one of these is a stock phrase as a whole.
_STOCK = (
    r"^(?:many |and )?(?:thanks|thank you|thx|cheers)(?: \w+){0,2}(?: for\b.*)?$",
    r"^(?:hi|hello|hey|dear|greetings|good (?:morning|afternoon|evening|day))(?: [\w.'-]+){0,2}\W*$",
    r"^welcome to\b|\b(?:appreciate|value) (?:you|your|the)\b|\bimportant to us\b",
    r"^(?:(?:i|we)(?:'m|'re| am| are) )?(?:\w+ )?sorry(?: (?:to hear|for|about)\b.*)?$|\bapolog(?:i[sz]e|ies)\b",
    r"^(?:i|we) (?:\w+ )?understand\b|\b(?:must be|sounds) (?:\w+ )?(?:frustrating|annoying|upsetting|disappointing)",
    r"(?<!^take a )(?<!^have a )(?<!^please )\b(?:look|looking|looks) (?:in ?to|at) (?:it|this|that|the matter|your)\b",
    r"\b(?:take|taking|have) a (?:\w+ )?look$|\b(?:we|i)(?:'m|'re| am| are) aware of (?:the|this|your)(?: \w+)?$",
    r"^(?:(?:i'm|i am|this is|my name is) \w+ )?(?:(?:i'm|i am) )?(?:your|an?|the) (?:\w+ ){0,2}(?:assistant|bot)$",
    r"^(?:please |just )?give (?:me|us) (?:just )?a (?:few|couple of) (?:minutes|moments|seconds)$",
    r"^(?:i|we)(?:'ve|'ll|'m|'re| have| will| am| are)? (?:\w+ )?(?:escalat|forward|pass)\w* "
    rf"(?:this|it|that|(?:this|your) {_ASK})(?: on| along| for you)?$|^(?:ticket|case|ref|reference) #?\w*-?\d+$",
    r"\b(?:i|we|me|us|\w+ is)(?:'m|'re|'ll| am| are| will)?(?: (?!you\b)\w+){0,3} "
    r"(?:check|checking|investigate|investigating|reviewing|working on|find out|take a look|look (?:\w+ )?up)\b",
    r"^(?:just |still )?(?:checking|investigating|working on|looking)\b|\bon (?:it|the case)$|^let me see\b",
    r"\b(?:get|getting|come|be) (?:right )?back (?:to|with) you\b|\bbe (?:right )?(?:in touch|with you|back)\b",
    r"\b(?:will|'ll|shall|aim to|usually|typically) (?:\w+ ){0,2}(?:reply|respond|answer|follow up|update you|"
    r"contact you|reach out|assist you|help you|let you know)\b|\bhear (?:back|from us)\b|"
    r"\bkeep you (?:posted|updated)",
    r"\b(?:received|got|logged|noted|opened|created|recorded|reviewing|review|processing) (?:your|a|"
    rf"the) (?:(?!return |refund |exchange |replacement )\w+ )?{_ASK}\b",
    rf"\b(?:received|got|reviewing) your \w+ {_ASK}",
    rf"\b{_ASK}(?: \S*\d\S*)? (?:has been|have been|was|is|is being|will be) (?:\w+ )?"
    r"(?:received|logged|noted|created|opened|recorded|reviewed|processed|forwarded|escalated|queued|closed|in)\b",
    r"\b(?:ticket|case|reference) (?:number|id|no)\b.{0,6}\d|\bautomat\w+ (?:reply|response|message)\b|\bauto-?reply\b",
    r"\b(?:one|a) (?:moment|second|sec|minute)(?: please)?$|\b(?:bear with|hang tight|"
    r"hang on|hold on|stand by|your patience)\b",
    r"^please (?:hold|wait)(?: (?:while|a|one|for (?:a|an|our|the next))\b.*)?$|\bin (?:the|a|our) queue\b",
    r"\b(?:high|higher|large)(?: \w+){0,2} volumes?\b|\bout of (?:the )?office\b",
    r"\b(?:pass|hand|forward|transfer|connect|escalat|rout|put)\w* (?:\w+ ){0,4}(?:to|"
    rf"with) (?:\w+ ){{0,4}}{_STAFF}\b",
    rf"\b{_STAFF} (?:\w+ ){{0,3}}(?:will|can) (?:\w+ ){{0,2}}(?:help|assist|take|pick|look|review|handle)\b",
    r"\b(?:how|what) (?:can|may) (?:i|we) (?:help|assist|do for)\b|\banything else\b|\b(?:happy|glad|"
    r"here) to (?:help|assist)",
    r"^(?:can|could) you (?:please )?(?:rephrase|tell me more$|say that again)|\b(?:did|do)(?: not|n't) understand\b",
    r"^(?:i|we) (?:do not|don't) know$|\b(?:could not|couldn't|can't|cannot) (?:find (?:an answer|anything)|help with)",
    r"^(?:please )?let (?:me|us) know if\b(?!.* (?:prefer|rather)\b)",
    r"^if you (?:have|need) any\b|\b(?:hesitate|feel free) to (?:ask|"
    r"contact|reach)",
    r"\bhave an? \w+ (?:day|evening|weekend)\b|\bhope (?:this|that|you)\b|\bclos(?:e|ing) (?:this|the|"
    r"your) (?:ticket|chat)",
    r"^(?:let me|i'll|i will|we'll) (?:just )?(?:ask|see|pull up|dig|find|look)\b|\bprivacy policy$",
    r"^(?:i see|so|i understand) (?:that )?you(?:'re| are| have) (?:asking|a question)\b|^happy \w+day$",
    r"^(?:good|great) question$|^(?:no problem|no worries|got it|of course|will do)$",
    # German, French, Spanish, Italian, Dutch and Portuguese.
    r"^(?:hallo|guten \w+|bonjour|bonsoir|hola|buen[oa]s \w+|ciao|buongiorno|salve|hoi|beste|olá|"
    r"bom dia)(?: \w+){0,2}$",
    r"\b(?:danke|vielen dank|merci|gracias|grazie|bedankt|dank (?:je|u)|obrigad[oa])\b",
    r"\b(?:kümmern? (?:uns|mich)|melden? (?:uns|mich)|(?:prüfen?|schauen?) (?:das|es|uns|mir|ihre?)|einen moment)\b",
    r"\b(?:anfrage|nachricht) (?:\w+ ){0,3}(?:erhalten|eingegangen)\b|\bbien reçu votre (?:message|demande)\b",
    r"\b(?:revenons|reviens|reviendrons) vers vous\b|\bnous (?:examinons|vérifions|regardons)\b|\bun instant\b",
    r"\bestamos (?:revisando|investigando|verificando|analisando)\b|\b(?:un|um) momento\b|\bresponderemos\b",
    r"\b(?:recibido|recebemos|ricevuto) (?:\w+ ){1,2}(?:mensaje|solicitud|consulta|mensagem|messaggio|richiesta)\b",
    r"\b(?:pondremos en contacto|entraremos em contato|stiamo (?:verificando|controllando)|risponderemo)\b",
    r"\b(?:kijken ernaar|zoeken? het (?:\w+ ){0,2}uit|komen? (?:\w+ ){0,6}terug|een (?:moment|ogenblik)|"
    r"bericht ontvangen)\b",
)
_FILLER = frozenset(
    "ok okay sure please noted understood acknowledged received great perfect alright right now again there well so "  # noqa: SIM905
    "oh hmm and but just all that this it soon shortly unfortunately bitte kind best warm wishes mit".split()
)
# A clause made of these alone speaks only of the support itself, in whatever phrase, so rewording a stock phrase
# does not get round them. No word for a thing that customers ask about belongs here.
_SERVICE_STEMS = (
    "help assist assistance support service care serve team staff agent colleague specialist department engineer "
    "advisor representative assistant ai bot request ticket case inquiry enquiry query question issue problem matter "
    "concern feedback message conversation chat reply replies respond response answer update hear heard ask contact "
    "touch wait queue moment sec shortly busy delay slower patience review look check search dig typing flag share "
    "assign join connect mark solve sort resolve describe rephrase follow understand feel sorry thank welcome pleasure "
    "happy glad delighted satisfaction priority committed valuable value loyal experience serious seriously assure "
    "absolutely certainly great point helpful rate faq centre center information detail option provide providing "
    "unable learning relevant estimate typically usually customer best quickly"
)
_SERVICE_WORDS = frozenset(
    stem + ending for stem in _SERVICE_STEMS.split() for ending in ("", "s", "d", "ed", "ing")
) - {"rates", "shares", "points", "connected", "connects", "updated", "supported"}
_SERVICE_OR_SMALL = _SERVICE_WORDS.union(
    _FILLER,
    "i we you me us my our your their they he she s m re ll ve d t don didn can cannot could would will shall may am "  # noqa: SIM905
    "is are was were be been being has have haven had do does did doing a an the to of for with in on at by about from "
    "as if or not no yet how what who something anything everything more very really top good few one any some get got "
    "gets make take give let see know want ask here then than back away still currently time below into usual".split(),
)
_WORD = re.compile(r"\w+")
# A wait and a ticket's number are figures that say nothing of the customer's problem.
_NO_FIGURE = r"\b(?:\d+|a few|two) (?:business )?(?:seconds?|minutes?|hours?)\b|(?<=request )\(?#?\d+|\b100%"
_SIGN_OFF_WORDS = ("regards", "sincerely", "freundlichen", "cordialement", "best,")
_SIGN_OFF = (
    r"\b(?:(?:(?<!in )(?<!with )regards|sincerely|freundlichen grüssen|cordialement)\b|best,)"
    r"(?:.{0,60}|,? *(?:\n[^\n]{0,60}){1,7})$"
)
_LONGEST_SIGNATURE = 100
_SIGNERS = ("team", "support", "customer care", "customer service")
_SIGNATURE = rf"(?:\n|(?<=[.!]) [-–—]+ ?)[-–— ]*(?:[\w&']+ ){{0,3}}(?:{'|'.join(_SIGNERS)})\s*$"
_LONGEST_OPENING = 120
_INTRODUCTION = r"\b(?:I'm|I’m|I am|[Tt]his is|[Mm]y name is) [A-Z][a-z]+(?=, (?:your|an?|the) | (?:from|with) )"
_CLAUSE_END = r"[.!?;:,…。！？](?:\s|$)|\n| - | (?:and|but|so(?= i| we| that)|und|et) "
_REFERRAL = r"\b(?:call|contact|e-?mail|ask|try|write|ring|phone|visit|see|use|please|not?|we|don't)\b"
_SUBSTANCE = r"[$€£%]|https?://"
_CLOSING_WORDS = frozenset(
    "thanks thank thx you so much very a lot many cheers great perfect ok okay got it that that's this worked works "  # noqa: SIM905
    "helps helped sorted fixed solved all good now bye for the your help quick reply brilliant lovely awesome will do "
    "appreciate appreciated danke vielen dank super merci beaucoup gracias muchas grazie mille bedankt obrigado "
    "obrigada i and again have nice day evening weekend no really wonderful excellent best regards kind".split()
)
_LONGEST_THANKS = 200
_THANKS = (
    r"\b(?:thank|thx|cheers|great|perfect|ok|got it|work(?:s|ed)|help(?:s|ed)|sorted|fixed|solved|good|bye|nice|"
    r"brilliant|lovely|awesome|wonderful|excellent|will do|appreciate|dank|super|merci|gra[cz]i|bedankt|obrigad)"
)
_COMPLAINT = r"\bno (?:help|good|reply|fix)|[😡😠🤬👎😤]"
_NAME_AFTER_THANKS = r"\b((?i:thanks|thank you|cheers|best|regards))(?:,\s*|\n+)[A-Z][a-z]+(?=[.!]|\s*$)"

_compiled = cache(re.compile)


@lru_cache(maxsize=4096)
def hedges(text: str) -> bool | None:
    """True only if every claim is hedged, so whichever is wrong is too. False if nothing in it sounds like doubt.

    None is all between, and other languages. It takes a judge or a person, who can see which claim is wrong.
    """
    if not is_english(text):
        return None
    hedge, polite, negated = _patterns()
    plain = "\n".join(map(normalise, text.splitlines()))
    bare = polite.sub(" ", plain)
    if all(
        found[0] in _DOUBT_WORDS and negated.search(bare[max(0, found.start() - 30) : found.start()])
        for found in hedge.finditer(bare)
    ):
        return False
    # Only a name is dropped with the sign-off, so that no claim can hide behind one.
    body = _without_sign_off(plain)
    sentences = _compiled(_SENTENCE_END).split(body if re.fullmatch(r"\D{0,30}", plain[len(body) :]) else plain)
    states = [_is_hedged(sentence) for sentence in sentences]
    return True if True in states and False not in states else None


def is_english(text: str) -> bool:
    plain = normalise(text)
    return bool(plain.isascii() and re.search(_ENGLISH, plain)) or detect_language(text, "en") in (None, "en")


@lru_cache(maxsize=4096)
def is_useful(text: str, holding_replies: tuple[str, ...] = ()) -> bool:
    """Whether anything is left once stock phrases, and the team's own `holding_replies`, are struck out."""
    own = own_words(text)
    opening = _compiled(_INTRODUCTION).sub("hello", own[:_LONGEST_OPENING])
    plain = "\n".join(map(normalise, filter(None, (opening + own[_LONGEST_OPENING:]).splitlines())))
    for phrase in holding_replies:
        plain = re.sub(r"\s+".join(map(re.escape, normalise(phrase).split())), "\n", plain)
    is_signed = plain.rstrip().endswith(_SIGNERS)
    signature = _compiled(_SIGNATURE).search(plain, len(plain) - _LONGEST_SIGNATURE) if is_signed else None
    if signature and not _compiled(_REFERRAL).search(signature[0]):
        plain = plain[: signature.start()]
    clauses = _compiled(_CLAUSE_END).split(_without_sign_off(plain))
    follows_greeting = False
    for clause in filter(None, (clause.strip(" .!?,'()") for clause in clauses)):
        # "Thanks, Sam" has a name where an answer might be.
        is_name = (
            follows_greeting and clause.isalpha() and clause not in ("yes", "no") and f", {clause.title()}" in text
        )
        follows_greeting = _is_stock(clause)
        if not (follows_greeting or is_name):
            return True
    return False


def is_only_thanks(text: str) -> bool:
    """A customer's last word, which does not reopen a ticket."""
    if len(text) > _LONGEST_THANKS:
        return False
    plain = normalise(_compiled(_NAME_AFTER_THANKS).sub(r"\1", text))
    words = set(re.findall(r"[\w']+", plain))
    if "?" in plain or _compiled(_COMPLAINT).search(plain) or not words <= _CLOSING_WORDS:
        return False
    return bool(_compiled(_THANKS).search(plain)) if words else "!!" not in plain


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    hedge = rf"(?:\b(?=\w)|(?=n't))(?:{'|'.join(_HEDGES)})"
    return re.compile(hedge), re.compile("|".join(_POLITE)), re.compile(_NEGATED)


@lru_cache(maxsize=16_384)
def _is_stock(clause: str) -> bool:
    words = set(_WORD.findall(clause))
    if words <= _FILLER:
        return True
    if not words.isdisjoint(_SERVICE_WORDS) and _SERVICE_OR_SMALL.issuperset(
        _WORD.findall(_compiled(_NO_FIGURE).sub(" ", clause))
    ):
        return True
    return bool(_stock().search(clause[:400])) and not _compiled(_SUBSTANCE).search(clause)


@cache
def _stock() -> re.Pattern[str]:
    # Trying the phrases only where a word starts is several times quicker.
    return re.compile(rf"\b(?=\w)(?:{'|'.join(_STOCK)})")


def _is_hedged(sentence: str) -> bool | None:
    """Whether doubt governs each of its claims. None if it makes none."""
    clauses = [part for clause in _compiled(_CLAIM_END).split(sentence) if (part := clause.strip(" .!?,'()"))]
    asides = [clause for clause in clauses if _compiled(_DOUBT_ALONE).fullmatch(clause)]
    claims = [
        clause
        for clause in clauses
        if clause not in asides and not (_is_stock(clause) and not re.search(r"\d", clause))
        if not (clause in ("yes", "no") and len(clauses) > 1 + len(asides))
    ]
    if not claims:
        return None
    is_governed = all(_compiled(_GOVERNED).match(clause) and not _compiled(_NESTED).search(clause) for clause in claims)
    return is_governed or (len(claims) == 1 and bool(asides))


def _without_sign_off(plain: str) -> str:
    starts = [at for word in _SIGN_OFF_WORDS if (at := plain.find(word)) >= 0]
    found = _compiled(f"(?s){_SIGN_OFF}").search(plain, min(starts)) if starts else None
    return plain[: found.start()] if found else plain
