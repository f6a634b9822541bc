"""Text as a customer reads it: what is the same wording, a word, or a list item."""

import re
import unicodedata
from itertools import filterfalse

_HAN_AND_KANA = (
    "\u3005\u3007\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uf900-\ufaff\uff66-\uff9d\U00020000-\U000323af"
)
HAN_OR_KANA = f"[{_HAN_AND_KANA}]"
"""A pattern for one character. It is compiled on first use, as a class this large takes milliseconds."""

UNSPACED_RUN = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]+"
"""Thai, Lao, Burmese and Khmer, whose words only a dictionary tells apart."""

_INVISIBLE = "\u00ad\u034f\u061c\u180e\u200b\u200c\u200d\u200e\u200f\u2060\u2061\u2062\u2063\u2064\ufe0e\ufe0f\ufeff"
_DIRECTIONS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
_PLAIN = str.maketrans(
    dict.fromkeys(_INVISIBLE + _DIRECTIONS, "")
    | dict.fromkeys("‘’‚‛‹›′´ʼʻ", "'")
    | dict.fromkeys("“”„‟«»″「」『』", '"')
    | dict.fromkeys("‐‑‒–—−", "-")
)
# A marker touches a word. That leaves bullets, `2*3`, `order_id` and the stars of a masked card number alone.
# Each branch opens with its marker and then looks behind, which lets `re` skip ahead to the next marker.
_EMPHASIS = re.compile(
    r"\*(?<!\*\*)(?!(?<=\d\*)\d)(?:(?<=\S\*)\*{0,2}(?!\*)|\*{0,2}(?=[^\s*]))"
    r"|_(?<!\w_)_{0,2}(?=[^\s_])|_(?<=[^\s_]_)_{0,2}(?!\w)"
    r"|~~|``*"
)
_ODD_SPACE = re.compile(r"[^\S\n]{2,}|[^\S\n ]")
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_LIST_ITEM = (
    r"^[ \t\xa0>]*(?:(?:[-*+–—]|[*_]{0,2}\(?\d{1,3}[.)][*_]{0,2}|\(?[a-z]\))[ \t\xa0]+(?![-* \t\r]*$)"
    r"|(?:[•◦▪●‣・①-⑳]|\d{1,3}[、．）](?!\d)|\d\ufe0f?\u20e3)[ \t]*\S)|<li[ >]"
)


def tidy(text: str) -> str:
    """The text without its typography and Markdown emphasis. Case and line breaks stay."""
    return _ODD_SPACE.sub(" ", _unstyled(text).replace("\r\n", "\n"))


def normalise(text: str) -> str:
    """One spelling for all that reads the same, whatever its case, Unicode form, spaces, quotes and emphasis."""
    folded = _unstyled(text).casefold()
    if not folded.isascii():
        # Turkish İ folds to an i with a second dot.
        folded = unicodedata.normalize("NFC", folded.replace("i\u0307", "i").replace("ı", "i"))
    return " ".join(folded.replace('"', "'").split())


def _unstyled(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_PLAIN))
    return _EMPHASIS.sub("", text)


def count_words(text: str) -> int:
    """Runs between spaces with a letter or digit in them. Each Han or kana character is a word.

    Thai, Lao, Burmese and Khmer are split by a dictionary.
    """
    characters = 0
    if not text.isascii():
        text, characters = re.subn(HAN_OR_KANA, " ", text)
        text = re.sub(UNSPACED_RUN, lambda run: f" {' '.join(dictionary_words(run[0]))} ", text)
    runs = text.split()
    symbols = filterfalse(_LETTER_OR_DIGIT.search, filterfalse(str.isalnum, runs))
    return characters + len(runs) - len(list(symbols))


def dictionary_words(run: str) -> list[str]:
    """The words of an `UNSPACED_RUN`. ICU chooses the dictionary by the script, whatever the locale."""
    from icu4py.breakers import WordBreaker

    return list(WordBreaker(run, "en"))


def count_list_items(text: str) -> int:
    """Lines that open with a bullet or a number, at any depth, in all the lists of the text."""
    return len(re.findall(_LIST_ITEM, text, re.MULTILINE))
