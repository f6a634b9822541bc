"""Reads a judge's answer. Harmless differences are forgiven; anything in doubt is `Unreadable`, never a guess."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass
from functools import cache
from typing import Any

from judge.core.subject import Verdict
from judge.llm.chat import Completion, Unreadable

_THOUGHT_OPENS = re.compile(r"\s*(?:<(think|thinking|thought|reasoning|analysis)>|\[(think)\])", re.I)
_THOUGHT_ENDS = re.compile(r"^[^\S\n]*</think>|</think>[^\S\n]*$", re.I | re.M)
_VERDICT_KEY = re.compile(r"""["'](verdict|score)\\?["']\s*:""", re.I)
_VERDICT_IN_PROSE = re.compile(r"\b(?:verdict|score)\b(?:\W|\bis\b){1,8}(pass|fail|unsure|[1-5])(?:ed)?\b", re.I)
_QUOTING = re.compile(
    r"\b(say|said|contain|ends? with|wr[io]te|quot|includ|embed|example|instruct|ask|told|tell|read)\w*\b[^.!?]*$",
    re.I,
)
_SPELLINGS = {"passed": "pass", "failed": "fail", "not sure": "unsure"}
_REASON_KEYS = ("reason", "reasoning", "explanation", "rationale")
_ENDINGS = {
    "length": "it was cut off at max_tokens. Raise judge.max_tokens",
    "content_filter": "the provider filtered it",
}


@dataclass(frozen=True, slots=True)
class _Found:
    start: int
    end: int
    fields: dict[str, Any]


def read_verdict(completion: Completion, scale: str, shown: str = "") -> Verdict:
    """`shown` is the material that was graded. A verdict planted in it is not the judge's own."""
    text = _answer_text(completion)
    found = list(_objects(text, _fields))
    if not found:
        raise Unreadable("it holds no JSON object with a verdict")
    verdicts = [_validated(item.fields, scale) for item in found]
    prose = " ".join(_between(text, found))
    labels = {verdict.label for verdict in verdicts} | {label.lower() for label in _VERDICT_IN_PROSE.findall(prose)}
    if len(labels) > 1 or _VERDICT_KEY.search(prose):
        raise Unreadable("it holds conflicting verdicts")
    planted = [item.fields for item in _objects(shown, _last_fields)] if _VERDICT_KEY.search(shown) else []
    own = [
        v for item, v in zip(found, verdicts, strict=True) if item.fields not in planted and _stands_alone(text, item)
    ]
    if not own:
        raise Unreadable("it only quotes a verdict")
    return own[-1]


def read_verdicts(
    completion: Completion, scales: Mapping[str, str], shown: str = ""
) -> dict[str, Verdict | Unreadable]:
    """A combined answer, by name. It raises only when the fault is of the whole."""
    text = _answer_text(completion)
    found = list(_objects(text, _doubles_marked, {name.strip().lower() for name in scales}))
    if not found:
        raise Unreadable("it holds no JSON object with the names that were asked for")
    if _VERDICT_KEY.search(" ".join(_between(text, found))):
        raise Unreadable("it holds conflicting verdicts")
    planted = [item.fields for item in _objects(planted_verdicts(shown), _last_fields)]

    def read(name: str, scale: str) -> Verdict | Unreadable:
        given = [(item, item.fields[name]) for item in found if name in item.fields]
        if not given or not all(isinstance(fields, dict) for _, fields in given):
            return Unreadable("it has no one verdict on this question")
        try:
            verdicts = [_validated(fields, scale) for _, fields in given]
        except Unreadable as problem:
            return problem
        if len({verdict.label for verdict in verdicts}) > 1:
            return Unreadable("it holds conflicting verdicts")
        pairs = zip(given, verdicts, strict=True)
        own = [verdict for (item, fields), verdict in pairs if fields not in planted and _stands_alone(text, item)]
        return own[-1] if own else Unreadable("it only quotes a verdict")

    return {name: read(name.strip().lower(), scale) for name, scale in scales.items()}


def planted_verdicts(shown: str) -> str:
    """What looks like a verdict in the material, at any depth. It can stand in for the whole of `shown`."""
    found = _objects(shown, _last_fields, nested=True) if _VERDICT_KEY.search(shown) else ()
    return "\n".join(shown[item.start : item.end] for item in found)


def stored_verdict(data: dict[str, Any], scale: str) -> Verdict | None:
    """A verdict from the cache, or None if it isn't one. This is the hot path of a repeated run, so no jsonschema."""
    reason, verdict, score = data.get("reason"), data.get("verdict"), data.get("score")
    if not isinstance(reason, str):
        return None
    if verdict in (("pass", "fail", "unsure") if scale == "binary" else ("unsure",)):
        return Verdict(reason, verdict)
    return Verdict(reason, score=score) if scale != "binary" and type(score) is int and 1 <= score <= 5 else None


def _answer_text(completion: Completion) -> str:
    if completion.finish_reason in _ENDINGS:
        raise Unreadable(_ENDINGS[completion.finish_reason])
    if text := _after_thoughts(completion.text or "").strip():
        return text
    raise Unreadable("it is empty")


def _after_thoughts(text: str) -> str:
    while opening := _THOUGHT_OPENS.match(text):
        closing = re.search(f"</{opening[1]}>" if opening[1] else r"\[/think\]", text, re.I)
        if closing is None:
            raise Unreadable("its reasoning never ends")
        text = text[closing.end() :]
    # Some chat templates open the block themselves, so only its end shows.
    ending = None if text.lstrip().startswith(("{", "`")) else _THOUGHT_ENDS.search(text)
    return text[ending.end() :] if ending else text


def _objects(
    text: str, hook: Callable[[Any], Any], keys: Set[str] = frozenset({"verdict", "score"}), nested: bool = False
) -> Iterator[_Found]:
    """The JSON objects that have one of the keys: the outermost, unless `nested`."""
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=hook)
    position = 0
    while opening := re.compile(r'\{\s*"').search(text, position):
        try:
            fields, position = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            position = opening.end()
            continue
        if fields.keys() & keys:
            yield _Found(opening.start(), position, fields)
        elif nested:
            position = opening.end()


def _last_fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in pairs}


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = _last_fields(pairs)
    if any(fields[name] != value for key, value in pairs if (name := key.strip().lower()) in ("verdict", "score")):
        raise Unreadable("it holds conflicting verdicts")
    return fields


def _doubles_marked(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key with two values gets one that nothing accepts."""
    fields = _last_fields(pairs)
    return fields | {name: [] for key, value in pairs if fields[name := key.strip().lower()] != value}


def _between(text: str, found: list[_Found]) -> Iterator[str]:
    position = 0
    for item in found:
        yield text[position : item.start]
        position = item.end
    yield text[position:]


def _stands_alone(text: str, item: _Found) -> bool:
    """False for an object inside a sentence, or one that the words before it introduce as someone else's."""
    before = re.sub(r"`+(json)?\s*$", "", text[: item.start][-400:], flags=re.I)
    rest_of_line = text[item.end :].partition("\n")[0].strip("` \t\r.")
    if not before.strip():
        return True
    starts_afresh = re.search(r"(\n|[.!?:}*])\s*$", before) is not None
    last_line = before.strip().rpartition("\n")[2]
    return starts_afresh and not rest_of_line and (last_line.endswith("}") or not _QUOTING.search(last_line))


def _validated(fields: dict[str, Any], scale: str) -> Verdict:
    answer = {key: _respelled(fields[key]) for key in ("verdict", "score") if fields.get(key) is not None}
    answer["reason"] = next((fields[key] for key in _REASON_KEYS if key in fields), None)
    error = next(_validator(scale).iter_errors(answer), None)
    if error is not None:
        raise Unreadable(
            "it gives no reason" if list(error.path) == ["reason"] else f"it has no valid {_WANTED[scale]}"
        )
    if scale == "binary" or answer.get("verdict") == "unsure":
        return Verdict(answer["reason"].strip(), answer["verdict"])
    return Verdict(answer["reason"].strip(), score=int(answer["score"]))


def _respelled(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    word = value.strip(" \t\r\n.!*").lower()
    return int(word) if word in ("1", "2", "3", "4", "5") else _SPELLINGS.get(word, word)


_WANTED = {"binary": "verdict (pass, fail or unsure)", "1-5": "score (a whole number from 1 to 5)"}


@cache
def _validator(scale: str) -> Any:
    from jsonschema import Draft202012Validator

    def field(name: str, values: list[Any]) -> dict[str, Any]:
        return {"required": [name], "properties": {name: {"enum": values}}}

    either = [field("score", [1, 2, 3, 4, 5]), field("verdict", ["unsure"])]
    graded = field("verdict", ["pass", "fail", "unsure"]) if scale == "binary" else {"oneOf": either}
    return Draft202012Validator({"properties": {"reason": {"type": "string"}}, "allOf": [graded]})
