"""JSON with its numbers as typed and its duplicate keys refused."""

import json
import re
from typing import Any

from judge.core.display import excerpt
from judge.core.errors import InputError, Place
from judge.core.model import Bare
from judge.formats.located import TOO_DEEP, LocatedDict, LocatedList, TreeBuilder
from judge.formats.strict_json import RepeatedKeyError, StrictJson, TooDeepError

_TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[^\s,:\[\]{}"]++|[\[\]{}\n]')
_SPACE = re.compile(r"[ \t\r\n]*")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_HALF_CHARACTER = "this holds half of a Unicode character, such as a lone \\ud83d. Remove or complete it."
# Python and pandas write NaN for a missing value.
_WORDS = {"true": True, "false": False, "null": None, "NaN": None}


def _word_or_number(token: str) -> Any:
    return _WORDS[token] if token in _WORDS else Bare(token)


_skim = json.JSONDecoder(parse_int=len, parse_float=len, object_pairs_hook=len, strict=False).raw_decode
_decode = StrictJson(allow_controls=True).parse


def parse_json_value(text: str, place: Place) -> Any:
    """One line of JSON Lines, or one cell of a table. It is quick because it notes no lines."""
    try:
        value = _decode(text)
    except json.JSONDecodeError as error:
        raise InputError(_explain(error), place) from None
    except TooDeepError:
        raise InputError(TOO_DEEP, place) from None
    except RepeatedKeyError as error:
        raise InputError(f'duplicate key "{excerpt(error.key)}". Keep one of them.', place) from None
    if "\\u" in text and _SURROGATE_ESCAPE.search(text) and _SURROGATE.search(json.dumps(value, ensure_ascii=False)):
        raise InputError(_HALF_CHARACTER, place)
    return value


def _explain(error: json.JSONDecodeError) -> str:
    reason = error.msg.removesuffix(" at")
    return (
        f"not valid JSON: {reason[0].lower()}{reason[1:]} at column {error.colno}. Check commas, quotes and brackets."
    )


def check_json(text: str, file: str) -> None:
    """Raise unless the text is JSON values, one after another."""
    position = 0
    try:
        while (space := _SPACE.match(text, position)) and space.end() < len(text):
            _, position = _skim(text, space.end())
    except json.JSONDecodeError as error:
        raise InputError(_explain(error), Place(file, error.lineno)) from None
    except RecursionError:
        raise InputError(TOO_DEEP, Place(file, text.count("\n", 0, position) + 1)) from None


def build_json(text: str, builder: TreeBuilder) -> None:
    """Feed the builder with text that has passed `check_json`."""
    line = 1
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token == "\n":
            line += 1
        elif token[0] == '"':
            value = _decode(token) if "\\" in token else token[1:-1]
            if "\\u" in token and _SURROGATE.search(value):
                builder.refuse(_HALF_CHARACTER, line)
            builder.scalar(value, line)
            line += token.count("\n")
        elif token in "{[":
            builder.start(LocatedDict(line) if token == "{" else LocatedList(line))
        elif token in "}]":
            builder.end()
        else:
            builder.scalar(_word_or_number(token), line)
