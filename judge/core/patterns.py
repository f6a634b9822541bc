"""Finds a case's patterns in a reply."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from judge.core.display import excerpt
from judge.core.expect import Pattern
from judge.core.limits import MAX_PATTERN_REPEAT, MAX_PATTERN_SECONDS
from judge.core.text import tidy
from judge.core.wording import has_wording, is_blank

if TYPE_CHECKING:
    import regex

_BLANK = "is empty once emphasis and invisible characters are ignored. Use {regex: ...} to match those"
_REGEX_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{([\d\s]*)(?:,([\d\s]*))?\}|.", re.DOTALL)


class UndecidedMatchError(Exception):
    """Nobody knows whether a pattern matches."""


class PatternTimeoutError(UndecidedMatchError):
    """A regular expression ran out of time."""


def matches(pattern: Pattern, *texts: str) -> bool:
    """Whether the pattern is in one of the texts. Raises `UndecidedMatchError`."""
    return find(pattern, *texts) is not None


def find(pattern: Pattern, *texts: str) -> str | None:
    """The wording that the pattern found in one of the texts, or None. Raises `UndecidedMatchError`."""
    doubtful = None
    for option in _options(pattern):
        wording, source = (option, None) if isinstance(option, str) else (option.word or "", option.regex)
        for text in texts:
            if source:
                if (found := _search(source, text)) is not None:
                    return found
            elif is_there := has_wording(text, wording, whole_word=wording is not option):
                return wording
            elif is_there is None:
                doubtful = f'{describe(option)} may be only part of a longer number or word in "{excerpt(text, 160)}"'
    if doubtful:
        raise UndecidedMatchError(f"{doubtful}. Write more of the wording, or a regex")
    return None


def is_part_of(wording: str, longer: str) -> bool:
    """Whether any text that has the longer wording has this one too."""
    return bool(has_wording(longer, wording)) and not is_blank(wording)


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
        return f"{pattern!a} {_BLANK}" if is_blank(pattern) else None
    if pattern.word:
        return pattern_problem(pattern.word)
    if pattern.regex:
        return regex_problem(pattern.regex)
    return next(filter(None, map(pattern_problem, pattern.any or ())), None)


def _options(pattern: Pattern) -> list[Pattern]:
    if isinstance(pattern, str) or not pattern.any:
        return [pattern]
    return [option for inner in pattern.any for option in _options(inner)]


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
