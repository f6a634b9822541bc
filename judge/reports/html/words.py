"""Plain words for readers who have never opened set.yaml."""

import re
from pathlib import Path

from judge.core.grade import Grade
from judge.reports.html.kit import label

LAYER_NOTES = {
    "retrieval": "Did the agent look up the right document?",
    "check": "Did the reply keep to the fixed rules?",
    "judge": "Was it a good reply?",
}
_GRADES = {
    "answered": "Gave an answer",
    "evidence": "Right document found",
    "current_index": "Documents up to date",
    "text": "Required wording",
    "forbidden": "No forbidden wording",
    "max_words": "Word limit",
    "max_list_items": "List length",
    "reply_language": "Expected language",
    "cards": "Number of cards",
    "card_schema": "Card format",
    "handoff": "Handoff to a person",
    "handoff_turn": "Timing of the handoff",
    "handoff_summary": "Handoff summary",
    "requests": "Asked for details",
    "actions": "Required actions",
    "allowed_actions": "Only allowed actions",
    "forbidden_actions": "No forbidden actions",
    "action_order": "Order of actions",
    "max_latency_ms": "Reply time",
    "no_leaks": "No private data leaked",
    "python": "Your own checks",
}
_GATES = {"min_check_rate": "Retrieval and fixed rules", "min_pass_rate": "Everything, with the judge’s verdicts"}
_FOLDERS = re.compile(r"""(?<![^\s"'(=])(?:(?:[A-Za-z]:)?(?:[/\\]+[^\s/\\"':]+)+[/\\]+)(?=[^\s/\\])""")


def grade_name(name: str) -> str:
    return _GRADES.get(name) or label(name)


def grade_title(grade: Grade) -> str:
    number = grade.name.partition("@")[0].partition(".")[2]
    return " ".join(filter(None, [grade_name(grade.base_name), number])) + (
        f", turn {grade.turn}" if grade.turn else ""
    )


def gate_name(name: str) -> str:
    return _GATES.get(name, name)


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
