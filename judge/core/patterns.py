"""Finds a case's patterns in a reply."""

import re
import unicodedata
from functools import lru_cache
from typing import TYPE_CHECKING

from judge.core.expect import Pattern
from judge.core.limits import MAX_PATTERN_REPEAT, MAX_PATTERN_SECONDS
from judge.core.text import HAN_OR_KANA, normalise, tidy

if TYPE_CHECKING:
    import regex

_INSIDE_NUMBER = re.compile(r"(?<=\d)(?=[.,]?\d|'\d{3})|(?<=\d[.,])(?=\d)|(?<=\d')(?=\d{3})")
# Thai, Lao, Burmese and Khmer put no spaces between words either.
_UNSPACED = f"{HAN_OR_KANA}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"
_REGEX_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{([\d\s]*)(?:,([\d\s]*))?\}|.", re.DOTALL)

# Wording is normalised when a set is validated, and wanted again when its replies are checked.
_needle = lru_cache(maxsize=2**15)(normalise)
# One reply is searched for several patterns in a row.
_haystack = lru_cache(maxsize=16)(normalise)


class PatternTimeoutError(Exception):
    """A regular expression ran out of time, so nobody knows whether it matches."""


def matches(pattern: Pattern, text: str) -> bool:
    """Whether the pattern is in the text. Raises `PatternTimeoutError`."""
    return find(pattern, text) is not None


def find(pattern: Pattern, text: str) -> str | None:
    """The wording that the pattern found in the text, or None. Raises `PatternTimeoutError`."""
    if isinstance(pattern, str):
        return pattern if _contains(_haystack(text), _needle(pattern), whole_word=False) else None
    if pattern.word:
        return pattern.word if _contains(_haystack(text), _needle(pattern.word), whole_word=True) else None
    if pattern.regex:
        return _search(pattern.regex, text)
    return next((found for option in pattern.any or () if (found := find(option, text)) is not None), None)


def is_part_of(wording: str, longer: str) -> bool:
    """Whether any text that has the longer wording has this one too."""
    needle, haystack = _needle(wording), _needle(longer)
    return bool(needle) and _contains(haystack, needle, whole_word=False)


def describe(pattern: Pattern) -> str:
    """The pattern as a reason or an error names it."""
    if isinstance(pattern, str):
        return f'"{pattern}"'
    if pattern.word:
        return f'the word "{pattern.word}"'
    if pattern.regex:
        return f"/{pattern.regex}/"
    return f"one of ({', '.join(map(describe, pattern.any or ()))})"


def pattern_problem(pattern: Pattern) -> str | None:
    """Why the pattern can't be used, as a sentence; None when it is sound."""
    if isinstance(pattern, str):
        return _wording_problem(pattern)
    if pattern.word:
        return _wording_problem(pattern.word)
    if pattern.regex:
        return regex_problem(pattern.regex)
    return next(filter(None, map(pattern_problem, pattern.any or ())), None)


def _contains(text: str, needle: str, whole_word: bool) -> bool:
    start = text.find(needle)
    while start >= 0:
        end = start + len(needle)
        cuts_number = _INSIDE_NUMBER.match(text, start) or _INSIDE_NUMBER.match(text, end)
        if not cuts_number and not (whole_word and (_inside_word(text, start) or _inside_word(text, end))):
            return True
        start = text.find(needle, start + 1)
    return False


def _inside_word(text: str, position: int) -> bool:
    return 0 < position < len(text) and _joins(text[position - 1]) and _joins(text[position])


def _joins(character: str) -> bool:
    if character.isascii():
        return character.isalnum() or character == "_"
    return unicodedata.category(character)[0] in "LMN" and not re.match(_UNSPACED, character)


@lru_cache(maxsize=4096)
def _compiled(source: str, ignore_case: bool) -> "regex.Pattern[str]":
    import regex

    return regex.compile(source, regex.IGNORECASE | regex.FULLCASE if ignore_case else 0)


def _search(source: str, text: str) -> str | None:
    # The text as written lets a pattern look for markup; the tidy text keeps markup from hiding a match.
    for spelling in dict.fromkeys((text, tidy(text))):
        if (found := timed_search(source, spelling, ignore_case=True)) is not None:
            return found
    return None


def timed_search(source: str, text: str, ignore_case: bool) -> str | None:
    """What a regular expression finds in the text as it is. Raises `PatternTimeoutError`."""
    try:
        found = _compiled(source, ignore_case).search(text, timeout=MAX_PATTERN_SECONDS)
    except TimeoutError:
        raise PatternTimeoutError(
            f"/{source}/ took over {MAX_PATTERN_SECONDS:g} s on this reply. Simplify its nested repeats"
        ) from None
    return found[0] if found else None


def _wording_problem(wording: str) -> str | None:
    if _needle(wording):
        return None
    return f"{wording!a} is empty once emphasis and invisible characters are ignored. Use {{regex: ...}} to match those"


@lru_cache(maxsize=4096)
def regex_problem(source: str) -> str | None:
    import regex

    # Compiling has no timeout, and it unrolls counted repeats.
    if _most_repeats(source) > MAX_PATTERN_REPEAT:
        return f"the regex /{source}/ repeats something more than {MAX_PATTERN_REPEAT:,} times. Use + or * instead"
    try:
        _compiled(source, True)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        return f"the regex /{source}/ is not valid: {error}"
    return None


def _most_repeats(source: str) -> int:
    """The largest product of nested counted repeats: 600 for `(a{20}b){30}`."""
    groups, last = [1], 1
    for token in _REGEX_TOKEN.finditer(source):
        if token[0] == "(":
            groups.append(1)
        elif token[0] == ")" and len(groups) > 1:
            last = groups.pop()
        elif token[1] is not None:
            last *= max(1, *(int("".join(bound.split())[:20] or 1) for bound in token.groups("")))
        else:
            last = 1
        groups[-1] = max(groups[-1], last)
    return max(groups)
