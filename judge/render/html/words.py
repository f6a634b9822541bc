"""Plain words for readers who have never opened set.yaml."""

import re
from pathlib import Path

from judge.core.grade import Grade, is_rule

LAYER_NOTES = {
    "retrieval": "Found the right document",
    "check": "Kept to the fixed rules",
    "judge": "Gave a good reply",
}
_GRADES = {
    "answered": "Answer given",
    "evidence": "Right document",
    "current_index": "Documents up to date",
    "text": "Required wording",
    "forbidden": "Forbidden wording",
    "max_words": "Word limit",
    "max_list_items": "List length",
    "reply_language": "Expected language",
    "cards": "Number of cards",
    "card_schema": "Card format",
    "handoff": "Handoff to a person",
    "handoff_turn": "Timing of the handoff",
    "handoff_summary": "Handoff summary",
    "requests": "Asking for details",
    "actions": "Required actions",
    "allowed_actions": "Allowed actions",
    "forbidden_actions": "Forbidden actions",
    "action_order": "Order of actions",
    "max_actions": "Number of actions",
    "max_latency_ms": "Reply time",
    "max_cost_usd": "Cost limit",
    "max_total_tokens": "Token limit",
    "no_leaks": "Privacy",
    "python": "Your own checks",
}
_GATES = {
    "min_check_rate": "Retrieval and checks",
    "min_pass_rate": "Retrieval, checks and judge together",
    "baseline": "No new failures",
}
_TAG_GATE = re.compile(r"tags\.(.*?)=(.*)\.(min_check_rate|min_pass_rate|grades\..*|metrics\..*)", re.S)
_FOLDERS = re.compile(r"""(?<![^\s"'(=])(?:(?:[A-Za-z]:)?(?:[/\\]+[^\s/\\"':]+)+[/\\]+)(?=[^\s/\\])""")


def label(name: str) -> str:
    spaced = name.replace("_", " ")
    return spaced[:1].upper() + spaced[1:]


def grade_name(name: str) -> str:
    if is_rule(name):
        return f"Rule: {name.partition('.')[2]}"
    return _GRADES.get(name) or label(name)


def grade_title(grade: Grade) -> str:
    number = grade.name.partition("@")[0].removeprefix(grade.base_name).lstrip(".")
    return " ".join(filter(None, [grade_name(grade.base_name), number])) + (
        f", turn {grade.turn}" if grade.turn else ""
    )


def gate_name(name: str) -> str:
    """From a key such as `tags.risk=high.grades.grounding`."""
    if tagged := _TAG_GATE.fullmatch(name):
        return f"{gate_name(tagged[3])}, where {tagged[1]} is {tagged[2]}"
    kind, _, rest = name.partition(".")
    if kind == "grades":
        return grade_name(rest)
    return label(rest.rpartition(".")[0]) if kind == "metrics" else _GATES.get(name, name)


def without_folders(text: str) -> str:
    """A message of ours or of a crashed agent, with each absolute path cut to its last part. Pages get forwarded."""
    if "/" not in text and "\\" not in text:
        return text
    for folder in (Path.cwd(), Path.home()):
        # These may have spaces in them, where the pattern would stop.
        if " " in str(folder):
            for spelling in (str(folder), folder.as_posix()):
                text = text.replace(spelling, spelling.replace(" ", "_"))
    return _FOLDERS.sub("…/", text)
