"""Edits a file of cases in place, so that everything else in it stays as its user left it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from textwrap import wrap
from typing import Any

import yaml

from judge.core.errors import InputError, Place
from judge.formats.files import display_path, read_text, write_text
from judge.formats.yaml_append import block_item, remove_from_list

_HEADER = """\
# Drafts gate nothing. Read one, correct it, and delete its "draft: true" to accept it. Delete those you don't want.
# The "drafted" lines keep a case that you deleted, moved or rewrote from being drafted again.
"""
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_KEYS = "# drafted: "
_KEYS_LINE = re.compile(rf"^{_KEYS}(.*)(?:\n|\Z)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class DraftsFile:
    """Each method reads the file anew, as its user may have it open in an editor."""

    path: Path

    def keys(self) -> set[str]:
        return {key for line in _KEYS_LINE.findall(self._text()) for key in line.split()}

    def require_list(self) -> None:
        self._with_cases(self._text(), [{"id": "trial"}])

    def append(self, cases: Sequence[dict[str, Any]], keys: Sequence[str]) -> None:
        if not keys:
            return
        text = self._with_cases(self._text() or _HEADER, cases)
        at = max((line.end() for line in _KEYS_LINE.finditer(text)), default=len(_HEADER) * text.startswith(_HEADER))
        lines = "".join(f"{_KEYS}{line}\n" for line in wrap(" ".join(keys), 108))
        self._save(text[:at] + lines + text[at:])

    def accept(self, case: str) -> None:
        def without_mark(text: str, number: int) -> str:
            item = _items(text)[number]
            key, value = next(pair for pair in item.value if pair[0].value == "draft")
            start, end = _line_start(text, key.start_mark.index), _line_end(text, value.end_mark.index)
            if (
                text[start : key.start_mark.index].strip()
                or text[value.end_mark.index : end].strip()
                or item.flow_style
            ):
                return f"{text[: value.start_mark.index]}false{text[value.end_mark.index :]}"
            return text[:start] + text[end:]

        self._edit(case, without_mark, is_kept=True)

    def delete(self, case: str) -> None:
        def without_item(text: str, number: int) -> str:
            shorter = remove_from_list(text, ["cases"], number) or remove_from_list(text, [], number)
            return re.sub(r"\n\n\n(?= *- id:)", "\n\n", shorter or "")

        self._edit(case, without_item, is_kept=False)

    def _edit(self, case: str, change: Callable[[str, int], str], is_kept: bool) -> None:
        """Saved only if the file then holds just what it should."""
        text = self._text() if self.path.suffix.lower() in (".yaml", ".yml") else ""
        data = _data(text) or []
        for number, written in enumerate(data):
            if isinstance(written, dict) and written.get("id") == case and "draft" in written:
                rest = {key: value for key, value in written.items() if key != "draft"}
                outcomes = ([rest], [rest | {"draft": "false"}]) if is_kept else ([],)
                changed = change(text, number)
                if _data(changed) in [[*data[:number], *left, *data[number + 1 :]] for left in outcomes]:
                    self._save(changed)
                    return
        raise InputError(f'"{case}" can\'t be changed here without touching more. Edit it by hand.', self._place)

    def _with_cases(self, text: str, cases: Sequence[dict[str, Any]]) -> str:
        items, before = _items(text), _data(text)
        first = text[_line_start(text, items[0].start_mark.index) :] if items else ""
        indent = first[: len(first) - len(first.lstrip(" "))]
        kept = text if items else re.sub(r"(?m)^\[\][ \t]*$", "", text)
        added = "".join("\n".join(["", *block_item(case, indent), ""]) for case in cases)
        longer = kept + "\n" * (not kept.endswith("\n")) + added
        after = _data(longer)
        if before is None or after is None or after[: len(before)] != before or len(after) != len(before) + len(cases):
            raise InputError(
                'drafts are added to a list whose cases each begin with "- ". Rename this file.', self._place
            )
        return longer

    def _text(self) -> str:
        return read_text(self.path) if self.path.exists() else ""

    def _save(self, text: str) -> None:
        """With the line ends that the file had."""
        is_windows = self.path.exists() and b"\r" in self.path.read_bytes()
        write_text(self.path, text.replace("\n", "\r\n") if is_windows else text)

    @property
    def _place(self) -> Place:
        return Place(display_path(self.path))


def _data(text: str) -> list[Any] | None:
    """The cases, with every value as text. None if this is no list of them."""
    try:
        data = yaml.load(text, _LOADER)
    except yaml.YAMLError:
        return None
    data = data.get("cases") if isinstance(data, dict) else data or []
    return data if isinstance(data, list) else [] if data == "" else None


def _items(text: str) -> list[Any]:
    try:
        root = yaml.compose(text, _LOADER)
    except yaml.YAMLError:
        return []
    if isinstance(root, yaml.MappingNode):
        root = next((value for key, value in root.value if key.value == "cases"), None)
    return root.value if isinstance(root, yaml.SequenceNode) else []


def _line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, max(position, 0)) + 1


def _line_end(text: str, position: int) -> int:
    return text.find("\n", position) + 1 or len(text)
