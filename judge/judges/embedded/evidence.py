"""Evidence as short English statements, and the few of them that bear on a claim."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from judge.core.reply import Action
from judge.core.subject import Subject
from judge.judges.embedded.figures import MONTHS, figures
from judge.judges.embedded.inference import Similarities
from judge.judges.embedded.sentences import sentences, turned_round
from judge.judges.embedded.words import content, coverage

_ISO_DATE = re.compile(r"\b(\d{4})-(0[1-9]|1[0-2])-([0-3]\d)(?:T(?=\d)|\b)")
_HEADING = re.compile(r"^#{1,6} +(.+)$", re.MULTILINE)
_TABLE = re.compile(r"^(\|.+\|) *\n\|[-:| ]+\n((?:\|.+\n?)+)", re.MULTILINE)
_REFERS_BACK = re.compile(r"(?:it|its|they|their|this|that|these|those|he|she|his|her|after that|otherwise)\b", re.I)
_HEARSAY = re.compile(r"\b(?:told|said|says?|heard|read|promised|think|believe|entitled|policy|owe|can|should)\b", re.I)
_FAILED = re.compile(r"(?:error|fail(?:ed|ure)|declined|denied|rejected|refused)\b", re.IGNORECASE)
_FIELD_NAMES = {"eta": "expected arrival date", "qty": "quantity", "ok": "successful", "success": "successful"}
_CANDIDATES = 24
_MOST_STATEMENTS = 3
_DEEPEST = 8


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    context: str = ""
    """What it can't be read without: its heading, its record, or the sentence that it refers back to."""

    @property
    def in_context(self) -> str:
        return f"{self.context} {self.text}".strip()


def evidence_of(subject: Subject) -> list[Statement]:
    documents = [statement for item in subject.documents for statement in read_document(item.text)]
    return list(dict.fromkeys([*documents, *(each for action in subject.actions for each in read_action(action))]))


def read_document(text: str) -> list[Statement]:
    if text.lstrip().startswith(("{", "[")):
        try:
            return list(read_record(json.loads(text), ""))
        except (ValueError, RecursionError):
            pass
    parts = ["", *_HEADING.split(_TABLE.sub(_table_as_text, text))]
    return [each for heading, body in zip(parts[::2], parts[1::2], strict=True) for each in _section(heading, body)]


def _section(heading: str, body: str) -> Iterator[Statement]:
    context = previous = f"{heading}:" if heading else ""
    if heading and not body.strip():
        yield Statement(heading)
    for sentence in sentences(_spell_dates(body)):
        yield Statement(sentence, previous if _REFERS_BACK.match(sentence) else context)
        previous = sentence
        if sentence.endswith(":"):
            context = sentence


def _table_as_text(table: re.Match[str]) -> str:
    header, *rows = (
        [cell.strip() for cell in row.strip("| ").split("|")] for row in (table[1], *table[2].splitlines())
    )
    return "".join(", ".join(map(": ".join, zip(header, row, strict=False))) + ".\n" for row in rows)


def _spell_dates(text: str) -> str:
    return _ISO_DATE.sub(lambda date: f"{MONTHS[int(date[2]) - 1].title()} {int(date[3])}, {date[1]} ", text)


def read_action(action: Action) -> list[Statement]:
    """Only the result is evidence. The name and arguments say what it is about, not that it worked."""
    result = action.result
    if result is None:
        return []
    arguments = ", ".join(f"{label(key)} {value}" for key, value in action.arguments.items())
    request = f"{label(action.name)} ({arguments})" if arguments else label(action.name)
    outcome = "failed, so it was not done:" if is_failure(result) else "got this answer:"
    if result is True or result in ("ok", "OK", "success", "done"):
        return [Statement(_spell_dates(f"The request to {request} succeeded."))]
    context = _spell_dates(f"The request to {request} {outcome}")
    if isinstance(result, str):
        return [Statement(each.text, f"{context} {each.context}".strip()) for each in read_document(result)]
    return list(read_record(result, context)) or [Statement("Nothing was found.", context)]


def is_failure(result: Any) -> bool:
    if not isinstance(result, dict):
        return result is False or bool(isinstance(result, str) and _FAILED.match(result))
    is_refused = result.get("ok") is False or result.get("success") is False
    return is_refused or bool(result.get("error") or _FAILED.match(str(result.get("status"))))


def read_record(record: Any, context: str, path: tuple[str, ...] = ()) -> Iterator[Statement]:
    """JSON as sentences, one for each object, so that a price stays with its product."""
    if len(path) > _DEEPEST:
        return
    if isinstance(record, list) and not _is_plain(record):
        for item in record:
            yield from read_record(item, context, (*path, ""))
        return
    fields = record if isinstance(record, dict) else {"result": record}
    facts = [_fact(label(key), value) for key, value in fields.items() if _is_plain(value)]
    owner = " ".join(filter(None, path))
    for start in range(0, len(facts), 12):
        yield Statement(_spell_dates(f"{owner}{': ' if owner else ''}{', '.join(facts[start : start + 12])}."), context)
    for key, value in fields.items():
        if not _is_plain(value):
            yield from read_record(value, context, (*path, label(key)))


def _is_plain(value: Any) -> bool:
    return not any(isinstance(item, dict | list) for item in (value if isinstance(value, list) else [value]))


def _fact(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return f"it is {'' if value else 'not '}{name.removeprefix('is ')}"
    if value is None or value in ([], ""):
        return f"there is no {name}"
    if name.endswith(" cents") and isinstance(value, int):
        return f"the {name.removesuffix(' cents')} is {value // 100}.{value % 100:02}"
    written = " and ".join(map(str, value)) if isinstance(value, list) else str(value)
    return f"the {name} is {written.replace('_', ' ')}"


def label(key: object) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_.-]", " ", str(key)).lower()
    return _FIELD_NAMES.get(words, words)


def customer_words(subject: Subject) -> list[str]:
    return [*(turn.content for turn in subject.history if turn.role == "user"), subject.message]


def told_by_customer(subject: Subject) -> list[Statement]:
    """What customers say of themselves may be repeated back. What they say of the shop's rules is no evidence."""
    return [
        Statement(turned_round(sentence))
        for message in customer_words(subject)
        for sentence in sentences(message)
        if re.search(r"\b(?:i|my)\b", sentence, re.I) and not sentence.endswith("?") and not _HEARSAY.search(sentence)
    ]


def align(claim: str, statements: Sequence[Statement], similarities: Similarities) -> list[Statement]:
    """The statement nearest to the claim, then those that bring the most of what it still lacks."""
    if len(statements) < 2:
        return list(statements)
    candidates = sorted(statements, key=lambda each: -coverage(claim, content(each.in_context)))[:_CANDIDATES]
    cosines = dict(zip(candidates, similarities([claim], [each.in_context for each in candidates])[0], strict=True))
    wanted = _terms(claim)
    lacking = set(wanted)
    chosen: list[Statement] = []
    while cosines and len(chosen) < _MOST_STATEMENTS:
        useful = [each for each in cosines if not chosen or lacking & _terms(each.in_context)]
        if not useful:
            break
        best = max(useful, key=lambda each: cosines[each] + len(lacking & _terms(each.in_context)) / (len(wanted) or 1))
        chosen.append(best)
        lacking -= _terms(best.in_context)
        del cosines[best]
    return chosen


def _terms(text: str) -> frozenset[object]:
    return frozenset((*content(text), *figures(text)))


def premise(statements: Sequence[Statement]) -> str:
    parts = dict.fromkeys(part for each in statements for part in (each.context, each.text) if part)
    return " ".join(part if part[-1] in '.!?:"' else f"{part}." for part in parts)
