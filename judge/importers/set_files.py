"""Write imported cases as a golden set that a person can read and edit."""

import json
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

from judge.core.errors import InputError, Place
from judge.core.model import plain_data
from judge.core.secrets import redact, redact_data
from judge.formats.files import display_path, read_text
from judge.formats.yaml_writer import readable_yaml, whole_characters
from judge.importers.drafts import ImportResult

_IN_THE_WAY = "This is already there, and an import never overwrites. Name another folder with --out."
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


class SetWriter(ExitStack):
    """Writes case by case. The files move into place at the end, so a failed import can simply be run again."""

    def __init__(self, folder: Path, found: ImportResult) -> None:
        super().__init__()
        self.paths: list[Path] = []
        self._folder, self._found = folder, found
        self._open: dict[str, TextIO] = {}
        folder.mkdir(parents=True, exist_ok=True)
        self._staging = Path(self.enter_context(TemporaryDirectory(prefix=".judge-", dir=folder)))

    def add(self, case: dict[str, Any], replies: list[dict[str, Any]]) -> None:
        self._append("cases.yaml", ("\n" if self._found.imported else "") + readable_yaml([case]))
        for turn, reply in enumerate(replies, start=1):
            row = {"case": case["id"], **({"turn": turn} if "turns" in case else {}), **reply}
            self._append("replies.jsonl", json.dumps(redact_data(plain_data(row)), ensure_ascii=False) + "\n")
        self._found.imported += 1
        self._found.with_replies += bool(replies)

    def add_document(self, name: str, text: str) -> None:
        path = self._staging / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(whole_characters(redact(text)), encoding="utf-8")

    def finish(self, settings: dict[str, Any], commented_settings: str) -> None:
        named = {"name": self._folder.resolve().name or "imported", "version": 1}
        self._append("set.yaml", readable_yaml(named | settings) + commented_settings)
        for file in self._open.values():
            file.close()
        # set.yaml comes last, since it makes the folder a set.
        staged = sorted(self._staging.iterdir(), key=lambda path: (path.name == "set.yaml", path.name))
        for path in staged:
            if (target := self._folder / path.name).exists() and not (path.is_file() and _is_same(path, target)):
                raise InputError(_IN_THE_WAY, Place(display_path(target)))
        self.paths = [path.replace(self._folder / path.name) for path in staged]

    def _append(self, name: str, text: str) -> None:
        if name not in self._open:
            self._open[name] = self.enter_context((self._staging / name).open("w", encoding="utf-8", newline=""))
        self._open[name].write(whole_characters(text))


def refuse_existing_set(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError("This is a file. Name a new or empty folder with --out.", Place(display_path(folder)))
    for path in sorted(folder.glob("*")):
        if path.name.lower() in ("set.yaml", "set.yml", "replies.jsonl") or path.stem.lower() == "cases":
            raise InputError(_IN_THE_WAY, Place(display_path(path)))


def write_set(folder: Path, found: ImportResult, cases: list[dict[str, Any]], origin: str) -> list[Path]:
    """Returns the files written."""
    with SetWriter(folder, found) as writer:
        for draft, case in zip(found.drafts, cases, strict=True):
            writer.add(case, draft.replies)
        customer = _CUSTOMER if any("customer" in case for case in cases) else ""
        writer.finish({"description": origin}, (_REPLAY if found.with_replies else _HTTP) + customer)
    return writer.paths


def _is_same(path: Path, other: Path) -> bool:
    return other.is_file() and read_text(path) == read_text(other)
