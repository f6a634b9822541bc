"""Cheap signals from the words alone: which carry content, which are names, and whether they are English."""

import re
from collections.abc import Set
from functools import lru_cache

from judge.core.language import detect_language
from judge.core.text import normalise

_WORD = re.compile(r"[^\W_]+")
_CLITIC = re.compile(r" ?(?:n't|'(?:s|re|ve|ll|d|m))\b")
_FUNCTION_WORDS = frozenset(
    _WORD.findall("""
    a about above actually additionally after again against all also although am an and another any anything are as at
    be because been before being below between both but by ca can cannot could did do does doing down during each
    either else etc even ever for from further furthermore get gets got had has have having he her here hers him his
    how however i if in indeed into is it its itself just like may me might mine more moreover most much must my no
    nor not now of off on once one only onto or other our ours out over own per please quite really same shall she
    should simply so some something still such than that the their theirs them then there therefore these they this
    those though through thus to too under until up upon us very via was we well were what when where whether which
    while who whom whose why will with within wo would yes yet you your yours yourself
    """)
)
_ONLY_ENGLISH = frozenset(
    _WORD.findall("the and you your it this that with have has they of is are my he she be do can what how where when")
)
_SUFFIX = re.compile(r"(?<=...)(?:ations?|ments?|ings?|ie[sd]|ed|es|ly|ers?|(?<!s)s|y)$")
_NEGATION = re.compile(r"\b(?:no|not|never|none|nor|neither|cannot|without|except|unless|non|unable|exclud\w+)\b|n't")
_CAPITALISED = re.compile(r"(?<=[a-z\d,] )(?:[A-Z][A-Za-z]+|[a-z][A-Z][A-Za-z]+)\b(?!-?\d)")
_STEM_LETTERS = 6


@lru_cache(maxsize=16384)
def content(text: str) -> frozenset[str]:
    """The stems of the words that carry meaning."""
    return frozenset(_stem(word) for word in _split(text) if word not in _FUNCTION_WORDS)


def _split(text: str) -> list[str]:
    return _WORD.findall(_CLITIC.sub("", normalise(text)))


def _stem(word: str) -> str:
    if not word.isalpha():
        return word
    stem = _SUFFIX.sub("", word)
    if len(stem) > 3 and (stem[-1] == "e" or stem[-1] == stem[-2]):
        stem = stem[:-1]
    return stem[:_STEM_LETTERS]


def coverage(text: str, known: Set[str]) -> float:
    """The share of the text's content that is known; 0 when it has none."""
    stems = content(text)
    return len(stems & known) / len(stems) if stems else 0.0


def spelled(text: str) -> str:
    """The words in order, with a space at each end, so that `in` finds a quotation."""
    return f" {' '.join(_WORD.findall(normalise(text)))} "


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(normalise(text)))


def names(text: str) -> list[str]:
    """Capitalised words inside a sentence."""
    return [word for word in _CAPITALISED.findall(text) if content(word)]


def looks_english(text: str) -> bool:
    """The detector is unreliable on short, casual English, which its commonest words give away."""
    words = _split(text)
    return sum(word in _ONLY_ENGLISH for word in words) > max(1, len(words) / 5)


def foreign_language(text: str) -> str | None:
    """The language of a text that is not English, which is all that the models read."""
    if looks_english(text):
        return None
    language = detect_language(text)
    if language is None and sum(letter > "\u024f" and letter.isalpha() for letter in text) > len(text) / 3:
        return "another script"
    return None if language == "en" else language


def quote(text: str, longest: int = 160) -> str:
    line = " ".join(text.split())
    return f'"{line}"' if len(line) <= longest else f'"{line[: longest - 1].rstrip()}…"'
