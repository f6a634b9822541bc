"""Write imported cases as a golden set that a person can read and edit."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from judge.core.errors import InputError, Place
from judge.core.model import plain_data
from judge.core.secrets import redact_data
from judge.inputs.files import display_path, write_text
from judge.inputs.importers.drafts import Import
from judge.inputs.importers.yaml_writer import readable_yaml, whole_characters

_REPLAY = """\
agent:
  replay: replies.jsonl
  # Name what wrote these replies, so that the judge comes from another family:
  # model: gpt-5.4-mini
  # To test your live agent, put this in place of replay:
  # http: ${AGENT_URL}
"""
_HTTP = """\
agent:
  # Set AGENT_URL, or write your agent's address here. `judge try` sends it one message.
  http: ${AGENT_URL}
  # Name what writes its replies, so that the judge comes from another family:
  # model: gpt-5.4-mini
"""
_CUSTOMER = """\
customer:
  # The model that plays the customer in cases that have only a scenario.
  model: ${CUSTOMER_MODEL}
"""


def refuse_existing_set(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError("This is a file. Name a new or empty folder with --out.", Place(display_path(folder)))
    for path in sorted(folder.glob("*")):
        if path.name.lower() in ("set.yaml", "set.yml", "replies.jsonl") or path.stem.lower() == "cases":
            message = "This is already there, and an import never overwrites. Name another folder with --out."
            raise InputError(message, Place(display_path(path)))


def write_set(folder: Path, found: Import, cases: list[dict[str, Any]], origin: str) -> list[Path]:
    """Returns the files written. After a failure none is left, so that the import can be run again."""
    replies = "".join(_reply_lines(found, cases))
    settings = readable_yaml({"name": folder.resolve().name or "imported", "version": 1, "description": origin})
    settings += (_REPLAY if replies else _HTTP) + (_CUSTOMER if any("customer" in case for case in cases) else "")
    texts = {
        "cases.yaml": "\n".join(readable_yaml([case]) for case in cases),
        "replies.jsonl": replies,
        "set.yaml": settings,
    }
    paths = [folder / name for name, text in texts.items() if text]
    try:
        for path in paths:
            write_text(path, texts[path.name])
    except BaseException:
        for path in filter(Path.is_file, paths):
            path.unlink()
        raise
    return paths


def _reply_lines(found: Import, cases: list[dict[str, Any]]) -> Iterator[str]:
    for draft, case in zip(found.drafts, cases, strict=True):
        for turn, reply in enumerate(draft.replies, start=1):
            row = {"case": case["id"], **({"turn": turn} if "turns" in case else {}), **plain_data(reply)}
            yield whole_characters(json.dumps(redact_data(row), ensure_ascii=False)) + "\n"
