"""From text to search terms."""

import re
import unicodedata

_COMMON_WORDS = {
    "en": """a about after again all also am an and another any anything are as at be because been before but by can
        cannot could did do does for from get give go got guys had has have hello help here hey hi how i if in into is
        it its just know let like ll make many may me mean more much my need no not now of off ok okay on one or our
        out please possible put question quick re really right said say see should so some something still t take tell
        than thank thanks that the their them then there these they thing this those to too up us ve want was way we
        were what whats when where which who why will with wondering work would yes yet you your don doesn didn isn
        s m d offer policy available happen happens actually ever able allowed sure over sell larger smaller
        bigger""",
    "es": """al como con cual cuando cuanto cuantos de del donde el en es esta hola la las los mi para por puedo que
        quiero se su tengo tiene tienen un una y gracias""",
    "de": """bei bitte das dem den der die ein eine einen es fur habe haben hallo ich ihr ist kann lange mein meine mit
        nicht sie und viel wann was wie wo zu danke""",
    "fr": """au avec bonjour ce combien comment dans de des du elle est et il je la le les ma mes mon ou pour puis que
        quel quelle quels sont un une vous merci""",
}
STOP_WORDS = {language: frozenset(words.split()) for language, words in _COMMON_WORDS.items()}

# Customers and documents name the same thing differently. Each match is replaced by its concept, in this order.
_CONCEPTS = {
    "duration": r"how (long|soon|fast|quickly|many days)|\d+ (business )?(days|years|minutes)|deadline|time limit",
    "steps": r"how (do i|can i|to)",
    "return": r"(send|ship|mail|bring|give|take)(ing)?( \w+){0,3} back|return (shipping|postage)",
    "refund": r"money back|reimburs\w+",
    "cost": r"how much|\$\d+|fees?|pays? (for|to)|postage|expensive",
    "shipping": r"ship(s|ped|ment)?|deliver(s|y|ies|ed)?|arriv\w+|get here",
    "international": r"abroad|overseas|countr(y|ies)|europe|uk|outside the us|internationally|worldwide",
    "express": r"faster|fastest|quicker|rush|expedited|overnight|next day",
    "exchange": r"swap\w*|trade",
    "faulty": r"faults?|defect\w*|broke|broken|damaged|ripped|torn|snapped|leak(s|ing|ed)?",
    "warranty": r"guaranteed?",
    "discount": r"coupons?|promo\w*|vouchers?|deals?",
    "combined": r"stack|together",
    "payment": r"pay(ing)?|paid",
    "installments": r"instalments?|split|monthly|financing",
    "cryptocurrency": r"bitcoin|crypto",
    "boots": r"shoes?|footwear",
    "jacket": r"coats?|raincoats?|parkas?",
    "backpack": r"rucksacks?|daypacks?",
    "headlamp": r"head ?torch|flashlights?|headlights?",
    "lightweight": r"light|lightest|ultralight",
    "clean": r"wash(ing)?",
    "worn": r"wore",
    "password": r"log ?in|locked out",
    "weekends": r"saturdays?|sundays?",
    "contact": r"reach you|get in touch",
    "unsubscribe": r"stop( \w+){0,3} e?mail(s|ing)|opt out|cancel( \w+){0,2} subscription",
    "phone": r"call|telephone",
    "pickup": r"pick( \w+){0,3} up|collect",
    "item": r"products?|stuff|purchases?|gear",
}
_REWRITES = [(re.compile(rf"(?<!\w)(?:{pattern})\b"), concept) for concept, pattern in _CONCEPTS.items()]
_ENDING = re.compile(r"(?<=\w{3})(lations?|ations?|ing|ed|es|s|e|y)$")


def fold(text: str) -> str:
    """Lower case, without accents."""
    return "".join(char for char in unicodedata.normalize("NFKD", text.lower()) if not unicodedata.combining(char))


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(text))


def sentences(text: str) -> list[str]:
    return [sentence for sentence in re.split(r"(?<=[.?!])\s+|\n+", text.strip()) if sentence]


def terms(text: str, language: str = "en", *, synonyms: bool = True) -> list[str]:
    text = fold(text)
    if synonyms and language == "en":
        for pattern, concept in _REWRITES:
            text = pattern.sub(concept, text)
    return [_stem(word) for word in words(text) if word not in STOP_WORDS[language] and not word.isdigit()]


def detect_language(text: str) -> str:
    """The language with the most common words in the text, and English when none stands out."""
    found = words(text)
    return max(STOP_WORDS, key=lambda language: sum(word in STOP_WORDS[language] for word in found))


def _stem(word: str) -> str:
    return re.sub(r"(.)\1$", r"\1", _ENDING.sub("", word))[:7]
