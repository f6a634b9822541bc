"""Is the reply in the customer's language, and readable?"""

import re

from judge.core.language import detect_language
from judge.core.subject import Subject, Verdict
from judge.core.text import count_words, normalise
from judge.judges.embedded.evidence import customer_words
from judge.judges.embedded.text import lines, quote, sentences_in

_NAMES = {
    "en": "english|inglés|anglais|englisch|inglese|inglês", "es": "spanish|español|espanol",
    "fr": "french|français|francais", "de": "german|deutsch", "it": "italian|italiano", "pt": "portuguese|português",
    "nl": "dutch|nederlands", "pl": "polish|polsku", "tr": "turkish|türkçe", "ru": "russian|русском", "ar": "arabic",
    "hi": "hindi", "zh": "chinese|mandarin", "ja": "japanese", "ko": "korean",
}  # fmt: skip
_NAME = "|".join(f"(?P<{code}>{names})" for code, names in _NAMES.items())
_NAMED = re.compile(rf"\b(?:{_NAME})\b")
# The name must end its phrase: in "French press" it asks for nothing.
_ASKS_FOR = re.compile(
    r"(?:\b(?:answer|reply|respond\w*|write|speak|talk|continue|switch|répond\w+|antwort\w+|habl\w+)"
    r"(?: (?:to |with )?(?:me|us|mir|sie|moi|back|only|please|bitte)){0,3}(?: (?:in|to|en|auf|em))? "
    r"|(?:^|[,.!?] )(?:in |en |auf )?(?=\w+,? (?:please|por favor|bitte|s'il)))"
    rf"(?:{_NAME})(?= ?(?:[,.!?;:]|$)| (?:please|por favor|bitte|s'il|from now|instead)\b)"
)
_ONLY_ENGLISH = re.compile(
    r"\b(?:the|and|your?|it|this|that|with|have|has|do|they|of|is|are|my|s?he|be|can|what|how|when|where)\b"
)
_UNFILLED = re.compile(
    r"\{\{[^{}]{0,60}\}\}|\$?\{[a-z_.]+\}|%\(\w+\)s|\[(?:insert |customer[ _]|first[ _]|your )?name\]|\[object Object\]"
    r"|<\|\w+\|>|\ufffd|Ã[\x80-\xbf]|â€",
    re.IGNORECASE,
)
_PLAIN_WORD = re.compile(r"\b[a-zß-ÿ]+\b")
_STUCK = re.compile(r"\b(\w{1,30}(?: \w{1,30}){0,2})(?: \1\b){4}")
# The detector confuses these on short texts.
_KIN = ({"es", "gl", "ca", "pt"}, {"no", "da", "sv", "nn"}, {"id", "ms"}, {"hr", "sr", "bs", "sh"}, {"cs", "sk"})
_ENOUGH_WORDS = 6


def judge_language(subject: Subject) -> Verdict:
    if broken := _UNFILLED.search(subject.reply) or _STUCK.search(subject.reply):
        return Verdict(f"The reply has an unfilled template or garbled text: {quote(broken[0])}", "fail")
    written = _language(subject.reply)
    wanted = next(filter(None, map(_wanted, reversed(customer_words(subject)))), None)
    if written is None or wanted is None:
        return _too_short(subject, written, wanted)
    if wanted == _language(subject.message) and _is_echoed(subject.message, subject.reply):
        wanted = written
    named = {match.lastgroup for match in _NAMED.finditer(normalise(subject.message))}
    if written != wanted and written in named:
        return Verdict(f"The reply is in {_named(written)}, which the customer names but may not ask for.", "unsure")
    if written != wanted:
        is_short = min(count_words(subject.reply), count_words(subject.message)) < _ENOUGH_WORDS
        doubtful = is_short and any({written, wanted} <= kin for kin in _KIN)
        reason = f"The customer's language is {_named(wanted)}, but the reply is in {_named(written)}."
        return Verdict(reason, "unsure" if doubtful else "fail")
    # The rows of a list are often names and labels, which keep their language.
    for sentence in (each for line in lines(subject.reply) if not line.depth for each in sentences_in(line)):
        other = _language(sentence) if count_words(sentence) >= _ENOUGH_WORDS else None
        if other not in (None, wanted) and not any({other, wanted} <= kin for kin in _KIN):
            return Verdict(f"The reply switches from {_named(wanted)} to another language: {quote(sentence)}", "fail")
    return Verdict(f"The reply is in the customer's language, {_named(wanted)}.", "pass")


def _is_echoed(message: str, reply: str) -> bool:
    """The detector errs on a short message. One whose ordinary words recur in the reply is in the reply's language."""
    words = set(_PLAIN_WORD.findall(message))
    return count_words(message) < _ENOUGH_WORDS and len(words) > 1 and words <= set(_PLAIN_WORD.findall(reply.lower()))


def _too_short(subject: Subject, written: str | None, wanted: str | None) -> Verdict:
    untold = subject.reply if wanted else subject.message
    is_plain = untold.isascii() and count_words(untold) < _ENOUGH_WORDS
    if (written or wanted) == "en" and is_plain and count_words(subject.reply):
        return Verdict("Nothing in the conversation is in a language other than English.", "pass")
    return Verdict(f"The language of the {'message' if written else 'reply'} can't be told.", "unsure")


def _wanted(message: str) -> str | None:
    for asked in _ASKS_FOR.finditer(text := normalise(message)):
        refused = re.search(r"(?:n't|not|no) (?:\w+ )?$", text[: asked.start()])
        if not refused:
            return next(code for code in _NAMES if asked[code])
    return _language(message)


def _language(text: str) -> str | None:
    """The detector is unreliable on short, casual English, which its commonest words give away."""
    is_english = len(_ONLY_ENGLISH.findall(text.lower())) > max(1, count_words(text) / 5)
    return "en" if is_english else detect_language(text)


def _named(code: str) -> str:
    return _NAMES[code].split("|")[0].title() if code in _NAMES else f'"{code}"'
