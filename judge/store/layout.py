"""The names of the files in a run's folder."""

from pathlib import Path

MANIFEST = "manifest.json"
SETTINGS = "inputs/set.json"
RUBRIC = "inputs/rubric.json"
CASES = "inputs/cases.jsonl"
KNOWLEDGE = "inputs/knowledge.jsonl"
POLICIES = "inputs/policies.jsonl"
BASELINE = "inputs/baseline.json"
TURNS = "turns.jsonl"
CONVERSATIONS = "conversations.jsonl"
VERDICTS = "verdicts.jsonl"
GRADES = "grades.jsonl"
RECORDS = (CONVERSATIONS, VERDICTS, GRADES)
"""In the order of writing: a grade is never on disk without what it rests on."""


def runs_folder(home: Path) -> Path:
    return home / "runs"


def keep_out_of_git(home: Path) -> None:
    """Runs hold customers' words. Only our own folder is marked, as JUDGE_HOME may name any."""
    marker = home / ".gitignore"
    if home.name == ".judge" and not marker.exists():
        marker.write_text("*\n", encoding="utf-8")
