"""Write imported cases as a golden set that a person can read and edit."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from judge.core.errors import InputError, Place
from judge.core.model import plain_data
from judge.core.secrets import redact, redact_data
from judge.inputs.files import display_path, write_text
from judge.inputs.importers.drafts import Import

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
# Numbers such as 1e5 and 089, which PyYAML would leave bare though other readers take them for numbers.
_NUMBER_LIKE = re.compile(r"[-+]?[0-9.][0-9.eE+-]*|true|false|null", re.IGNORECASE)
_ASTRAL_ESCAPE = "\\U0"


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
    settings = _dump({"name": folder.resolve().name or "imported", "version": 1, "description": origin})
    settings += (_REPLAY if replies else _HTTP) + (_CUSTOMER if any("customer" in case for case in cases) else "")
    texts = {"cases.yaml": "\n".join(_dump([case]) for case in cases), "replies.jsonl": replies, "set.yaml": settings}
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
            yield _whole_characters(json.dumps(redact_data(row), ensure_ascii=False)) + "\n"


def _whole_characters(text: str) -> str:
    """Half an emoji, as left by a tool that cut a text short, can't be stored."""
    return text.encode(errors="replace").decode()


def _represent_text(dumper: Any, text: str) -> Any:
    style = "|" if "\n" in text else "'" if _NUMBER_LIKE.fullmatch(text) else None
    # A block that ends in a line break would take in the blank line after its case.
    if re.search("[\x85\u2028\u2029]|\n$", text):
        style = '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", _whole_characters(redact(str(text))), style)


def _dumper(base: type) -> Any:
    dumper: Any = type("ReadableDumper", (base,), {"ignore_aliases": lambda *_: True})
    dumper.add_representer(str, _represent_text)
    dumper.add_multi_representer(str, _represent_text)
    return dumper


_QUICK, _THOROUGH = _dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)), _dumper(yaml.SafeDumper)


def _dump(data: Any) -> str:
    for dumper in (_QUICK, _THOROUGH):
        text: str = yaml.dump(data, Dumper=dumper, allow_unicode=True, sort_keys=False, width=2**30)
        # The quick writer spells an emoji as an escape.
        if _ASTRAL_ESCAPE not in text:
            break
    return text
