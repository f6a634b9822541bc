"""Write imported cases as a golden set that a person can read and edit."""

import json
import re
from contextlib import ExitStack
from functools import lru_cache
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

import yaml

from judge.core.errors import InputError, Place
from judge.core.model import plain_data
from judge.core.secrets import redact, redact_data
from judge.formats.files import display_path, read_text
from judge.importers.drafts import ImportResult

# Numbers such as 1e5 and 089, which PyYAML would leave bare though other readers take them for numbers.
_NUMBER_LIKE = re.compile(r"[-+]?[0-9.][0-9.eE+-]*|true|false|null", re.IGNORECASE)
# A block that ends in a line break would take in the blank line after its case.
_NEEDS_ESCAPES = re.compile("[\x85\u2028\u2029]|\n$")
_ASTRAL_ESCAPE = "\\U0"
_TEXT_TAG = "tag:yaml.org,2002:str"
_DUMPERS = (getattr(yaml, "CSafeDumper", yaml.SafeDumper), yaml.SafeDumper)
_RESOLVER: Any = yaml.resolver.Resolver()
_OPENING = (yaml.StreamStartEvent(), yaml.DocumentStartEvent())
_CLOSING = (yaml.DocumentEndEvent(), yaml.StreamEndEvent())
_MAPPING = (yaml.MappingStartEvent(None, None, True, flow_style=False), yaml.MappingEndEvent())
_SEQUENCE = (yaml.SequenceStartEvent(None, None, True, flow_style=False), yaml.SequenceEndEvent())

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


def readable_yaml(data: Any) -> str:
    """The emitter is given events, as going through `yaml.dump` takes over twice as long."""
    events: list[yaml.Event] = [*_OPENING]
    _add_events(data, events)
    events += _CLOSING
    for dumper in _DUMPERS:
        text: str = yaml.emit(events, Dumper=dumper, allow_unicode=True, width=2**30)
        # The quick writer spells an emoji as an escape.
        if _ASTRAL_ESCAPE not in text:
            break
    return text


def whole_characters(text: str) -> str:
    """Half an emoji, as left by a tool that cut a text short, can't be stored."""
    return text if text.isascii() else text.encode(errors="replace").decode()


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


def _add_events(data: Any, events: list[yaml.Event]) -> None:
    if isinstance(data, str):
        events.append(_text_event(whole_characters(redact(str(data)))))
    elif isinstance(data, dict | list | tuple):
        start, end = _MAPPING if isinstance(data, dict) else _SEQUENCE
        events.append(start)
        for item in chain.from_iterable(data.items()) if isinstance(data, dict) else data:
            _add_events(item, events)
        events.append(end)
    else:
        node = yaml.representer.SafeRepresenter().represent_data(data)
        events.append(yaml.ScalarEvent(None, node.tag, (True, False), node.value))


@lru_cache(maxsize=256)
def _text_event(text: str) -> yaml.ScalarEvent:
    style = (
        '"' if _NEEDS_ESCAPES.search(text) else "|" if "\n" in text else "'" if _NUMBER_LIKE.fullmatch(text) else None
    )
    can_be_bare = _RESOLVER.resolve(yaml.ScalarNode, text, (True, False)) == _TEXT_TAG
    return yaml.ScalarEvent(None, _TEXT_TAG, (can_be_bare, True), text, style=style)


def _is_same(path: Path, other: Path) -> bool:
    return other.is_file() and read_text(path) == read_text(other)
