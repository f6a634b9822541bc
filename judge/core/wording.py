"""Whether a text has a wording, given how numbers and words are written in the main languages."""

import re
import unicodedata
from functools import lru_cache
from itertools import accumulate

from judge.core.text import HAN_OR_KANA, UNSPACED_RUN, dictionary_words, normalise

# Patterns of other scripts stay text until a reply needs them.
_DIGIT = re.compile(r"\d")
_DIGIT_AHEAD = re.compile(r"[.,' ]?\d")
_INSIDE_NUMBER = re.compile(r"(?<=\d)(?=[.,]?\d|'\d{3})|(?<=\d[.,])(?=\d)|(?<=\d')(?=\d{3})")
_HAN_DIGIT, _POWER = "一二两兩三四五六七八九", "十百千万萬億亿"
# 千克 and 千米 are units.
_INSIDE_HAN_NUMBER = (
    rf"(?<=[\d{_HAN_DIGIT}{_POWER}])(?!千[克米瓦卡])[{_POWER}]|(?<=[{_POWER}])[\d{_HAN_DIGIT}]"
    r"|(?<=\d)[천만억]|(?<=\d[천만억])\d"
)
_NUMBER_START = r"(?<![\d+#])(?<!\d[.,:/' -])[1-9]\d{0,2}"
_SPACED_NUMBER = re.compile(rf"{_NUMBER_START}(?: \d{{3}})+(?! ?\d)(?:[.,]\d+)?")
_GROUPED_NUMBER = re.compile(rf"{_NUMBER_START}(?:(?:,\d\d)+,\d{{3}}|([.,' ])\d{{3}}(?:\1\d{{3}})*)(?!\d|\1\d)")
_DECIMAL_COMMA = re.compile(r"(?<![\d.,])(\d+),(\d\d?)(?![.,]?\d)")
_NARROW_SPACE = r"(?<=\d)[\xa0\u2007\u2009\u202f](?=\d{3}(?!\d))"
_CURRENCY = r"[$€£¥₽₴₸₺₹]|\b(?:euros?|eur|usd|chf|kr|sek|nok|dkk|zł|pln|kč|czk|ft|huf|руб\w*|грн)\b"
_PRICE = rf"(?:{_CURRENCY}) ?\0|\0 ?(?:{_CURRENCY})"
# Arabic and Hebrew are written with or without vowel marks, and Arabic letters may be stretched.
_OPTIONAL_MARKS = "[\u05b0-\u05bd\u05c1\u05c2\u05c7\u0640\u064b-\u0652\u0670]"

_HANGUL = "[가-힣]"
_KOREAN_ENDING = (
    "(?:님?들?(?:에게|에서|에|께서|께|한테|으로|로|부터|까지|보다|처럼|와|과|이랑|랑|만)?(?:이|가|은|는|을|를|의|도|만)?"
    r"|입니다|입니까|이에요|예요|이다|이며|이고|이나)(?!\w)"
)
_ARABIC_OR_HEBREW = "[\u05d0-\u05ea\u0620-\u06d3]"
_ARABIC_ARTICLE = "[وف]?(?:[بك]?ال|لل)"
_PREFIXES = "[وف]?[بكل]?|ו?ש?[בכלמ]?ה?"
_LONGEST_PREFIX = 4


def has_wording(text: str, wording: str, whole_word: bool = False) -> bool | None:
    """None when it is there, but may be only part of a longer number or word."""
    needle, (haystack, marked) = _needle(wording), _haystack(text)
    found = _contains(haystack, marked, needle, whole_word)
    if not found and _DIGIT.search(needle):
        plain = _with_plain_numbers(haystack)
        return _contains(plain, plain, _with_plain_numbers(needle), whole_word) or found
    return found


def is_blank(wording: str) -> bool:
    return not _needle(wording)


def ascii_digits(text: str) -> str:
    return text if text.isascii() else re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), text)


def _spelling(text: str) -> str:
    if not text.isascii():
        text = re.sub(_OPTIONAL_MARKS, "", ascii_digits(text)).replace("٫", ".").replace("٬", ",")
    return normalise(text)


# Wording is normalised when a set is validated, and wanted again when its replies are checked.
_needle = lru_cache(maxsize=2**15)(_spelling)


# One reply is searched for several patterns in a row.
@lru_cache(maxsize=16)
def _haystack(text: str) -> tuple[str, str]:
    """Its spelling, and the same with an apostrophe for each space that is known to group thousands."""
    plain, marked = _spelling(text), text if text.isascii() else re.sub(_NARROW_SPACE, "'", text)
    return plain, plain if marked == text else _spelling(marked)


@lru_cache(maxsize=16)
def _with_plain_numbers(text: str) -> str:
    """`1,500.50`, `1.500,50` and `1 500,50` all become `1500.50`."""
    return _DECIMAL_COMMA.sub(r"\1.\2", _GROUPED_NUMBER.sub(lambda number: re.sub(r"\D", "", number[0]), text))


def _contains(text: str, marked: str, needle: str, whole_word: bool) -> bool | None:
    found: bool | None = False
    start = text.find(needle)
    while start >= 0:
        end = start + len(needle)
        cuts = {_cuts_number(marked, start), _cuts_number(marked, end)}
        if whole_word:
            cuts |= {_cuts_word(text, start, is_end=start == end), _cuts_word(text, end, is_end=True)}
        if True not in cuts:
            if None not in cuts:
                return True
            found = None
        start = text.find(needle, start + 1)
    return found


def _cuts_number(text: str, position: int) -> bool | None:
    if not text.isascii() and re.compile(_INSIDE_HAN_NUMBER).match(text, position):
        return True
    if not _DIGIT_AHEAD.match(text, position):
        return False
    if _INSIDE_NUMBER.match(text, position):
        return True
    for number in _SPACED_NUMBER.finditer(text, max(0, position - 20), position + 24):
        if number.start() < position < number.end():
            # "1 500 €" is one sum, but "2 500 g bags" may be two bags.
            around = f"{text[max(0, number.start() - 5) : number.start()]}\0{text[number.end() : number.end() + 9]}"
            return True if re.search(_PRICE, around) else None
    return False


def _cuts_word(text: str, position: int, is_end: bool) -> bool | None:
    pair = text[max(0, position - 1) : position + 1]
    if len(pair) < 2 or not all(character == "_" or unicodedata.category(character)[0] in "LMN" for character in pair):
        return False
    if pair.isascii() or unicodedata.category(pair[1])[0] == "M":
        return True
    scripts = (HAN_OR_KANA, UNSPACED_RUN, _HANGUL, _ARABIC_OR_HEBREW)
    before, after = (next((script for script in scripts if re.match(script, letter)), None) for letter in pair)
    if before != after or before == HAN_OR_KANA:
        return False
    if before == UNSPACED_RUN:
        # The dictionary lacks names, and takes some phrases for one word.
        return False if position in _dictionary_breaks(text) else None
    if before == _HANGUL:
        return False if is_end and re.compile(_KOREAN_ENDING).match(text, position) else None
    if before == _ARABIC_OR_HEBREW and not is_end:
        # "The", "and" and "in" are written as part of the next word, but a word may also begin with those letters.
        prefix = re.split(r"\W", text[max(0, position - _LONGEST_PREFIX - 1) : position])[-1]
        return False if re.fullmatch(_ARABIC_ARTICLE, prefix) else None if re.fullmatch(_PREFIXES, prefix) else True
    return True


@lru_cache(maxsize=16)
def _dictionary_breaks(text: str) -> frozenset[int]:
    runs = re.finditer(UNSPACED_RUN, text)
    return frozenset(at for run in runs for at in accumulate(map(len, dictionary_words(run[0])), initial=run.start()))
