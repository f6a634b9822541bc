"""promptfoo's assertions as expectations that pass and fail the same replies."""

import re
from typing import Any

from judge.core.expect import PatternSpec
from judge.core.model import Bare, plain_data
from judge.core.patterns import pattern_problem
from judge.core.text import tidy
from judge.formats.tables.table import cell_text

TEMPLATE = re.compile(r"\{\{|\{%")

_CODE_TYPES = frozenset({"javascript", "python", "ruby", "fn", "eval", "webhook"})
_CRITERIA = frozenset({"llm-rubric", "grade", "model-graded-closedqa", "g-eval"})
_REFERENCES = frozenset({"factuality", "model-graded-factuality"})
_WORDING = re.compile(r"(?P<any_case>i)?contains(?:-(?P<several>any|all))?|equals|starts-with|regex")
_HINTS = {
    "context-faithfulness": ". The rubric's grounding dimension judges the same",
    "similar": ". Its value would make a reference answer",
}
_OTHER_TYPES = re.compile(
    r"(contains|is)-(html|json|sql|xml)|is-refusal|is-valid-[a-z-]+|context-(faithfulness|recall|relevance)"
    r"|(answer|conversation)-relevance|trace-[a-z-]+|rouge-[nls]|perplexity(-score)?|bleu|gleu|meteor|levenshtein"
    r"|classifier|cost|finish-reason|guardrails|latency|max-score|moderation|pi|search-rubric|select-best|similar"
    r"|skill-used|tool-call-f1|trajectory|word-count|agent-rubric"
)
_CELL = re.compile(r"(?P<type>(?:not-)?(?P<base>[a-z0-9-]+))(?:\((?P<threshold>[0-9.]+)\))?(?::(?P<value>.*))?", re.S)
_LIST_ITEM = re.compile(r'\s*(?:"((?:[^"\\]|\\.)*)"\s*(?=,|$)|((?:[^,\\]|\\.?)+))', re.S)


def from_cell(cell: str) -> dict[str, Any]:
    """An `__expected` cell as an assertion."""
    match = _CELL.fullmatch(cell)
    if match and (
        match["base"] in _CODE_TYPES | _CRITERIA | _REFERENCES
        or _WORDING.fullmatch(match["base"])
        or _OTHER_TYPES.fullmatch(match["base"])
    ):
        return {"type": match["type"], "value": (match["value"] or "").strip(), "threshold": match["threshold"]}
    # promptfoo keeps adding types. To take one for the exact reply would fail every agent.
    if match and "-" in match["base"] and (match["value"] or match["threshold"]):
        return {"type": match["type"], "value": match["value"]}
    return {"type": "equals", "value": cell}


def comma_list(text: str) -> list[str]:
    """A comma inside double quotes or after a backslash does not split."""
    items = (
        (quoted or bare.strip()).replace("\\,", ",").replace('\\"', '"') for quoted, bare in _LIST_ITEM.findall(text)
    )
    return list(filter(None, items))


def expectation(assertion: dict[str, Any]) -> dict[str, Any]:
    """The keys of `expect` that say the same. Raises ValueError with the reason when there are none."""
    written = cell_text(assertion.get("type"))
    kind, is_negated, value = written.removeprefix("not-"), written.startswith("not-"), assertion.get("value")
    _refuse_inexact(kind, assertion)
    if wording := _WORDING.fullmatch(kind):
        return {"forbidden" if is_negated else "text": _patterns(wording, value, is_negated)}
    if kind in _CRITERIA:
        return {
            "criteria": [f"This is not true of the reply: {text}" if is_negated else text for text in _texts(value)]
        }
    if kind in _REFERENCES and not is_negated:
        return {"answer": "\n".join(_texts(value))}
    if written == "latency":
        return {"max_latency_ms": _limit(assertion.get("threshold") or value)}
    if written == "word-count" and isinstance(value, dict) and value.keys() == {"max"}:
        return {"max_words": _limit(value["max"])}
    raise ValueError(f"it has no equivalent{_HINTS.get(written, '')}")


def is_code(kind: Any) -> bool:
    return cell_text(kind).removeprefix("not-") in _CODE_TYPES


def _refuse_inexact(kind: str, assertion: dict[str, Any]) -> None:
    if is_code(kind):
        raise ValueError("it is code, which is never run. Write it as a python check")
    if assertion.get("transform"):
        raise ValueError("it applies to the result of a transform, which is code and is never run")
    if plain_data(assertion.get("weight")) == 0:
        raise ValueError("its weight is 0, so it never failed a test")
    value = assertion.get("value")
    if any(isinstance(item, str) and TEMPLATE.search(item) for item in (value if isinstance(value, list) else [value])):
        raise ValueError("its value is a template, which is never run. Write the value out in the case")


def _texts(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    if not items or not all(isinstance(item, str) and item.strip() for item in items):
        raise ValueError("its value is empty, or is not text")
    return [str(item) for item in items]


def _limit(value: Any) -> int | float:
    limit = Bare(cell_text(value)).value()
    if isinstance(limit, bool) or not isinstance(limit, int | float):
        raise ValueError("its limit is not a number")
    return limit


def _patterns(wording: re.Match[str], value: Any, is_negated: bool) -> list[Any]:
    several, any_case = wording["several"], bool(wording["any_case"])
    if isinstance(value, list) and not several:
        raise ValueError("its value is a list, where one text is wanted")
    texts = _texts(comma_list(value) if several and isinstance(value, str) else value)
    if wording[0] == "regex":
        if problem := pattern_problem(PatternSpec(regex=texts[0])):
            raise ValueError(problem)
        return [{"regex": f"(?-i:{texts[0]})"}]
    if wording[0] in ("equals", "starts-with"):
        return [{"regex": f"^{_literal(texts[0], any_case)}{'$' if wording[0] == 'equals' else ''}"}]
    if len(texts) > 1 and several == "all" and is_negated:
        return [{"regex": "(?s)^" + "".join(f"(?=.*{_literal(text, any_case)})" for text in texts)}]
    patterns = [_substring(text, any_case) for text in texts]
    return [{"any": patterns}] if len(texts) > 1 and several == "any" and not is_negated else patterns


def _substring(text: str, any_case: bool) -> Any:
    """Plain text where that means the same. It ignores case, emphasis and outer spaces, and keeps numbers whole."""
    is_plain = tidy(text) == text and not re.search(r"^[\d\s]|[*_~`]|[\d\s]$", text)
    return text if is_plain and (any_case or text.lower() == text.upper()) else {"regex": _literal(text, any_case)}


def _literal(text: str, any_case: bool) -> str:
    escaped = re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)
    return escaped if any_case or text.lower() == text.upper() else f"(?-i:{escaped})"
