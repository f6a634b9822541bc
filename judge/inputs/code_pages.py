"""Tell which legacy code page a file that is not Unicode was saved in.

Statistical detectors misread short text, where one é may be all the evidence there is. So a code page is judged by
whether the words that it yields are spelled in one language's letters, and statistics only break a tie in long text.
"""

import re
from collections.abc import Iterator
from itertools import islice

# Each pattern matches the whole of a lowercase word. In order of preference, for text that fits several.
_WESTERN = (
    "[a-zàâçéèêëîïôûüœ]+|où"  # French
    "|[a-zäöüßéå]+"  # German, Swedish and Finnish
    "|[a-záéíñóúüàèòïç]+[ìù]?"  # Spanish, Catalan and Italian
    "|([a-záàâãçéêíóôú]|õe)+"  # Portuguese
    "|[a-zæøåé]+"  # Danish and Norwegian
    "|[a-záäéèëíïóöúü]+"  # Dutch
)
_LATIN_PAGES = (
    ("cp1252", _WESTERN),
    ("cp1254", "[a-zâçğıîöşûü\u0307]+"),
    ("cp1250", "[a-ząćęłńóśźż]+|[a-záäčďéěíĺľňóôŕřšťúůýž]+|[a-záéíóöőúüű]+|[a-zăâîşţ]+|[a-zčćđšž]+"),
    ("cp1257", "[a-ząčęėįšųūž]+|[a-zāčēģīķļņšūž]+|[a-zäõöüšž]+"),
    ("cp1252", "[a-záæðéíóöúýþ]+"),
    ("mac_roman", _WESTERN),
    ("cp850", _WESTERN),
)
# The letters that make up most of any text in each script.
_COMMON_LETTERS = {
    "cp1251": "[оеаинтсрвлкмдпуязыьі]",
    "cp1253": "[αοιετσνηυρπκμλςάέίόή]",
    "cp1255": "[יוהאלרמתבשנםעד]",
    "cp1256": "[اليمونرتبعةدفكهأس]",
    "cp874": "[านรอกเงมยลวดทสตะปับคหแีิ่้ไขู]",
}
# For two-byte code pages: the first bytes of kana, Hangul and everyday Han characters.
_COMMON_LEADS = {
    "cp932": {0x81, 0x82, 0x83, *range(0x88, 0x99)},
    "gbk": {0xA1, 0xA3, *range(0xB0, 0xD8)},
    "cp949": set(range(0xB0, 0xC9)),
    "cp950": {0xA1, *range(0xA4, 0xC7)},
}

_WORD = re.compile(rb"(?<![A-Za-z\x80-\xff])[A-Za-z]*+[\x80-\xff][A-Za-z\x80-\xff]*")
_PUNCTUATION = re.compile(r"[‘’“”–—…«»•·´\xa0\xad€£°™®©]|^[¿¡„‚‹§¥±µ]+|[›ºª²³¢]$|^[½¼¾×÷]$")
_SAMPLE_WORDS = 5000
_SAMPLE_LINES = 500
_ENOUGH_FOR_STATISTICS = 40


def guess_code_page(data: bytes) -> str | None:
    """A codec that decodes all of the data, or None if no single one gives plausible text."""
    words = {match[0] for match in islice(_WORD.finditer(data), _SAMPLE_WORDS)}
    if not words or _is_partly_utf8(words):
        return None
    share, page = max(_latin_fits(data, words), key=lambda fit: fit[0], default=(0, None))
    if share >= 0.8:
        return page
    # Latin text has its accents one or two at a time. Other scripts have long runs of high bytes.
    if sum(bool(re.search(rb"([\x80-\xff][A-Za-z]?){4}|[\x80-\xff]{3}", word)) for word in words) * 3 > len(words):
        return _other_script(data)
    return page if share >= 0.5 else "cp1252" if _decodes(data, "cp1252") else None


def _is_partly_utf8(words: set[bytes]) -> bool:
    """Text in a code page is seldom valid UTF-8 by chance, and an accented Latin word all but never."""
    valid = [word.decode() for word in words if _decodes(word, "utf-8")]
    return len(valid) * 2 >= len(words) or any(re.search("[a-z][à-ÿ’]|[à-ÿ][a-z]{2}", word) for word in valid)


def _latin_fits(data: bytes, words: set[bytes]) -> Iterator[tuple[float, str]]:
    for page, spelling in _LATIN_PAGES:
        if _decodes(data, page):
            yield sum(_is_spelled(word.decode(page), spelling) for word in words) / len(words), page


def _is_spelled(text: str, spelling: str) -> bool:
    return all(
        re.fullmatch(spelling, word.lower())
        and (len(word) < 3 or re.search("[A-Za-z]", word))
        and (word.isupper() or not any(letter.isupper() and not letter.isascii() for letter in word[1:]))
        for word in _PUNCTUATION.split(text)
        if not word.isascii()
    )


def _other_script(data: bytes) -> str | None:
    sample = b"\n".join(islice((line for line in data.splitlines() if not line.isascii()), _SAMPLE_LINES))
    pages = [page for page in (*_COMMON_LETTERS, *_COMMON_LEADS) if _decodes(data, page)]
    shares = {page: _common_share(sample.decode(page), page) for page in pages}
    best = max(shares.values(), default=0)
    likely = [page for page in pages if shares[page] >= max(best - 0.05, 0.7)]
    if len(likely) < 2:
        return next(iter(likely), None)
    # Ids, numbers and English headers would drown the words that tell.
    telling = b" ".join(re.findall(rb"(?:[\x80-\xff][\x40-\x7e]?)+", sample))
    if len(telling) < _ENOUGH_FOR_STATISTICS:
        return None
    from charset_normalizer import from_bytes

    match = from_bytes(telling, cp_isolation=likely).best()
    return match.encoding if match else None


def _common_share(text: str, page: str) -> float:
    letters = [letter for letter in text if not letter.isascii()]
    if page in _COMMON_LEADS:
        codes = [letter.encode(page, "replace") for letter in letters]
        # Low second bytes are rare extensions in the Korean and mainland Chinese pages.
        lowest = 0xA1 if page in ("gbk", "cp949") else 0
        common = sum(len(code) == 2 and code[0] in _COMMON_LEADS[page] and code[1] >= lowest for code in codes)
    else:
        # A capital inside a word is a sign of the wrong page, so only those that start one are lowered.
        common = len(re.findall(_COMMON_LETTERS[page], re.sub(r"\b\w", lambda first: first[0].lower(), text)))
    return common / max(len(letters), 1)


def _decodes(data: bytes, codec: str) -> bool:
    try:
        data.decode(codec)
    except UnicodeDecodeError:
        return False
    return True
