"""Reads YAML and JSON files with their lines, and their scalars as typed. Nothing in a file is ever run."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from judge.core.display import excerpt
from judge.core.errors import InputError, Place, Problem
from judge.core.model import Bare
from judge.formats.files import display_path, read_text
from judge.formats.json_stream import describe_fault, parse_json
from judge.formats.located import MERGE_KEY, TOO_DEEP, LocatedDict, LocatedList, TreeBuilder, unlocated

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NOT_TEXT = re.compile(r"-?[0-9][0-9.eE+-]*|true|false|null|~|", re.IGNORECASE)
_CORE = "tag:yaml.org,2002:"
_SCALAR_TAGS = frozenset(_CORE + name for name in ("int", "float", "bool", "null"))
_HARMLESS_TAGS = _SCALAR_TAGS | {_CORE + name for name in ("str", "timestamp", "map", "seq")}
_NUMBER_AS_COMMENT = re.compile(r"[ \t]+(#\d.*)")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")

_OPENS_AS_JSON = re.compile(r"\s*[\[{]")
_JSON_TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[^\s,:\[\]{}"]++|[\[\]{}\n]')
_SPACE = re.compile(r"[ \t\r\n]*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_HALF_CHARACTER = "this holds half of a Unicode character, such as a lone \\ud83d. Remove or complete it."
# Python and pandas write NaN for a missing value.
_JSON_WORDS = {"true": True, "false": False, "null": None, "NaN": None}
_skim = json.JSONDecoder(parse_int=len, parse_float=len, object_pairs_hook=len, strict=False).raw_decode

_CHECK_JSON = "Check commas, quotes and brackets."
_QUOTE = "If this is text, put it in quotes."
_HINTS = {
    "mapping values are not allowed": 'Check the indentation, and put text that holds ": " in quotes.',
    "escape": "Inside double quotes a backslash starts an escape: use single quotes, and type characters directly.",
    "hexdecimal": "Inside double quotes a backslash starts an escape: use single quotes.",
    "quoted scalar": "A closing quote is missing.",
    "flow": 'Inside [] and {}, close every bracket, and quote text that holds any of ,:?[]{} such as "${NAME}".',
    "cannot start any token": _QUOTE,
    "alias": _QUOTE,
    "anchor": _QUOTE,
    "tag": _QUOTE,
}
# What pasting leaves behind, by how the line looks.
_SIGNS = {
    r"^ *\t": "Indent with spaces, not tabs.",
    r"^[ -]*(\w+:)?\u00a0": "Replace the no-break space on this line or the one above with an ordinary space.",
    r"^```": "Remove the Markdown fence.",
}


def read_yaml(path: Path, problems: list[Problem] | None = None, warnings: list[Problem] | None = None) -> Any:
    """The file's one document, or None if it is empty. Duplicate keys go to `problems` if given, else raise."""
    return parse_yaml(read_text(path), display_path(path), problems, warnings)


def parse_yaml(text: str, file: str, problems: list[Problem] | None, warnings: list[Problem] | None = None) -> Any:
    found: list[Problem] = [] if problems is None else problems
    documents = _parse(text, file, found, [] if warnings is None else warnings)
    if len(documents) > 1:
        message = 'a second document starts here, and this file takes only one. Remove the "---" above it.'
        raise InputError(message, Place(file, documents.lines[1]))
    if problems is None and found:
        raise InputError(found)
    return documents[0] if documents else None


def read_documents(path: Path, problems: list[Problem], warnings: list[Problem]) -> LocatedList:
    """Every document of the file that is not empty. Raises InputError where reading can't go on."""
    return _parse(read_text(path), display_path(path), problems, warnings)


def parse_json_line(text: str, place: Place) -> Any:
    """One line of JSON Lines. It is quick because it notes no lines."""
    try:
        value = parse_json(text)
    except ValueError as error:
        raise InputError(f"{describe_fault(error)} {_CHECK_JSON}", place) from None
    if "\\u" in text and _SURROGATE.search(json.dumps(value, ensure_ascii=False)):
        raise InputError(_HALF_CHARACTER, place)
    return value


def parse_inline(text: str) -> Any:
    """A value in JSON or in YAML's flow style, as in a table's cell. Its lines are not a file's, so it keeps none."""
    problems: list[Problem] = []
    values = _parse(text, "", problems, [])
    if len(values) != 1:
        raise InputError("not one value. Put several in a list.")
    if problems:
        raise InputError(problems)
    return unlocated(values[0])


def _parse(text: str, file: str, problems: list[Problem], warnings: list[Problem]) -> LocatedList:
    builder = TreeBuilder(file, problems)
    if _is_json(text, file, must_be=file.lower().endswith(".json")):
        _build_json(text, builder)
    else:
        warnings += _build_yaml(text, file, builder)
    return _without_empty(builder.documents)


def _is_json(text: str, file: str, must_be: bool) -> bool:
    # JSON is YAML in theory, but libyaml refuses its surrogate pairs, long keys and some of its tabs.
    if not (must_be or _OPENS_AS_JSON.match(text)):
        return False
    try:
        _check_json(text, file)
    except InputError:
        if must_be:
            raise
        return False
    return True


def _without_empty(documents: LocatedList) -> LocatedList:
    kept = LocatedList(documents.line)
    for document, line in zip(documents, documents.lines, strict=True):
        if document is not None:
            kept.append(document)
            kept.lines.append(line)
    return kept


def _check_json(text: str, file: str) -> None:
    """Raise unless the text is JSON values, one after another."""
    position = 0
    try:
        while (space := _SPACE.match(text, position)) and space.end() < len(text):
            _, position = _skim(text, space.end())
    except json.JSONDecodeError as error:
        raise InputError(f"{describe_fault(error)} {_CHECK_JSON}", Place(file, error.lineno)) from None
    except RecursionError:
        raise InputError(TOO_DEEP, Place(file, text.count("\n", 0, position) + 1)) from None


def _build_json(text: str, builder: TreeBuilder) -> None:
    """Feed the builder with text that has passed `_check_json`."""
    line = 1
    for match in _JSON_TOKEN.finditer(text):
        token = match[0]
        if token == "\n":
            line += 1
        elif token[0] == '"':
            value = parse_json(token) if "\\" in token else token[1:-1]
            if "\\u" in token and _SURROGATE.search(value):
                builder.refuse(_HALF_CHARACTER, line)
            builder.scalar(value, line)
            line += token.count("\n")
        elif token in "{[":
            builder.start(LocatedDict(line) if token == "{" else LocatedList(line))
        elif token in "}]":
            builder.end()
        else:
            builder.scalar(_JSON_WORDS.get(token, Bare(token)), line)


def _build_yaml(text: str, file: str, builder: TreeBuilder) -> list[Problem]:
    """Returns warnings."""
    if character := _UNPRINTABLE.search(text):
        message = f"YAML does not allow the control character U+{ord(character[0]):04X}. Remove it."
        builder.refuse(message, text.count("\n", 0, character.start()) + 1)
    warnings: list[Problem] = []
    events = yaml.parse(text, _LOADER)
    if re.search(r" #\d", text):
        events = _watch_for_cut_text(events, text.split("\n"), file, warnings)
    try:
        for event in events:
            _feed(event, builder)
    except yaml.MarkedYAMLError as error:
        raise _explain(error, text, file) from None
    return warnings


def _feed(event: Any, builder: TreeBuilder) -> None:
    kind, line = type(event), event.start_mark.line + 1
    if (tag := getattr(event, "tag", None)) and tag not in _HARMLESS_TAGS:
        builder.refuse(f'the YAML tag "{excerpt(tag.replace(_CORE, "!!"))}" is not supported. {_QUOTE}', line)
    if kind is yaml.ScalarEvent:
        builder.scalar(_scalar(event), line, event.anchor)
    elif kind is yaml.MappingStartEvent:
        builder.start(LocatedDict(line), event.anchor)
    elif kind is yaml.SequenceStartEvent:
        builder.start(LocatedList(line), event.anchor)
    elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
        builder.end()
    elif kind is yaml.AliasEvent:
        builder.alias(event.anchor, line)


def _scalar(event: Any) -> str:
    value: str = event.value
    if event.tag:
        return Bare(value) if event.tag in _SCALAR_TAGS else value
    if event.style:
        return value
    if value == MERGE_KEY:
        return MERGE_KEY
    return Bare(value) if _NOT_TEXT.fullmatch(value) else value


def _watch_for_cut_text(events: Iterator[Any], lines: list[str], file: str, warnings: list[Problem]) -> Iterator[Any]:
    """`message: Where is order #1001?` is valid YAML that loses the number."""
    for event in events:
        end = event.end_mark
        is_plain = type(event) is yaml.ScalarEvent and not event.style
        if is_plain and end.line < len(lines) and (cut := _NUMBER_AS_COMMENT.match(lines[end.line], end.column)):
            message = f'YAML reads "{excerpt(cut[1], 40)}" as a comment. If it belongs to the text, quote the text.'
            warnings.append(Problem(message, Place(file, end.line + 1)))
        yield event


def _explain(error: yaml.MarkedYAMLError, text: str, file: str) -> InputError:
    lines = text.rstrip().split("\n")
    line = min(error.problem_mark.line + 1 if error.problem_mark else 1, len(lines))
    said = f"{error.problem} {error.context or ''}".strip()
    if "nesting depth" in said:
        # libyaml reads ahead, so it can meet its own, higher limit first.
        return InputError(TOO_DEEP, Place(file, line))
    hint = next((hint for words, hint in _HINTS.items() if words in said), "Check the indentation and the quotes.")
    nearby = "\n".join(lines[max(line - 2, 0) : line])
    hint = next((hint for sign, hint in _SIGNS.items() if re.search(sign, nearby, re.MULTILINE)), hint)
    if error.context_mark and error.context_mark.line + 1 < line:
        said += f" that starts on line {error.context_mark.line + 1}"
    return InputError(f"not valid YAML: {said}. {hint}", Place(file, line))
