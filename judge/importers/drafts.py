"""Draft cases, the account of what an import could not carry over, and the step from a draft to a valid case."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from judge.core.display import counted, excerpt
from judge.core.errors import Place, Problem
from judge.core.expect import Expect
from judge.core.model import plain_data
from judge.formats.tables import Setting
from judge.formats.tables.table import cell_text, is_blank
from judge.sets.consistency import contradictions, unusable

TAG_COLUMNS = ("category", "channel", "intent", "language", "priority", "topic")

_LONGEST_SLUG = 40


@dataclass(frozen=True, slots=True)
class ImportOptions:
    """The flags of `judge import`."""

    message: str | None = None
    sheet: str | None = None
    target: str | None = None
    ticket: str | None = None
    reply: str | None = None
    role: str | None = None
    customer_role: tuple[str, ...] = ()
    time: str | None = None
    date_order: str | None = None
    tag: tuple[str, ...] = ()
    policy: Path | None = None
    keep_personal_data: bool = False
    sample: int | None = None
    seed: int | None = None
    since: str | None = None
    model: str | None = None
    expect: Path | None = None
    tool_arguments: bool = False

    def setting(self, name: str) -> Setting:
        return Setting(flag(name), getattr(self, name))


@dataclass(frozen=True, slots=True)
class Assertion:
    """One assertion of the source. One that several cases share is still one."""

    place: Place
    text: str
    position: tuple[int, ...] = ()
    """Tells equal assertions on one line apart."""


@dataclass(slots=True)
class CaseDraft:
    place: Place
    name: str = ""
    """The source's id, which may be missing or taken."""
    title: str = ""
    """What to make an id from when there is no name."""
    talk: dict[str, Any] = field(default_factory=dict)
    """The case's history, and its message, turns or customer."""
    context: dict[str, Any] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    expectations: list[tuple[Assertion, dict[str, Any]]] = field(default_factory=list)
    replies: list[dict[str, Any]] = field(default_factory=list)
    """What was recorded, one reply a turn. Further samples of a case of one turn have a `repeat`."""

    def expect(self, column: str, **keys: Any) -> None:
        self.expectations.append((Assertion(self.place, column), keys))

    def note(self, name: str, value: Any) -> None:
        if not is_blank(value) and value not in ([], {}):
            self.notes.append(f"{name}: {cell_text(value)}")

    def tag_all(self, metadata: dict[str, Any]) -> None:
        """Short values become tags. The rest would make poor strata, so it goes to the notes."""
        for key, value in metadata.items():
            items = value if isinstance(value, list) else [value]
            text = ", ".join(filter(None, map(cell_text, items)))
            if any(isinstance(item, dict | list) for item in items) or excerpt(text) != text or not key.strip():
                self.note(key, value)
            elif text:
                self.tags[key.strip()] = text


@dataclass(slots=True)
class ImportResult:
    drafts: list[CaseDraft] = field(default_factory=list)
    """Those still to be written."""
    imported: int = 0
    with_replies: int = 0
    left_out: dict[str, int] = field(default_factory=dict)
    """How many good conversations each of the flags `since` and `sample` left out."""
    dropped: dict[Assertion, str] = field(default_factory=dict)
    """Assertions with no equivalent, and why. Their rows are imported all the same."""
    skipped: list[Problem] = field(default_factory=list)
    """Rows that made no case."""
    replaced: dict[str, int] | None = None
    """How many different values of each kind of personal data were replaced, where that was done."""
    _warned: dict[str, dict[Place | None, None]] = field(default_factory=dict)

    def drop(self, assertion: Assertion, reason: str) -> None:
        self.dropped.setdefault(assertion, reason)

    def skip(self, place: Place, reason: str) -> None:
        self.skipped.append(Problem(reason, place))

    def warn(self, message: str, place: Place | None = None) -> None:
        self._warned.setdefault(message, {})[place] = None

    def warnings(self) -> list[Problem]:
        """Each once, at the first place where it holds."""
        return [
            Problem(message + (f" ({counted(len(places), 'row')})" if len(places) > 1 else ""), next(iter(places)))
            for message, places in self._warned.items()
        ]


class CaseIds:
    def __init__(self, given: Container[str]) -> None:
        """An id that the source gave is never lost to one that we make up."""
        self._given = given
        self._taken: set[str] = set()
        self._uses: Counter[str] = Counter()

    def take(self, draft: CaseDraft, found: ImportResult) -> str:
        name = base = draft.name or _slug(draft.title) or "case"
        while name in self._taken or (name != draft.name and name in self._given):
            self._uses[base] += 1
            name = f"{base}-{self._uses[base] + 1}"
        if draft.name and name != draft.name:
            found.warn("An id that was already taken got a number at its end.", draft.place)
        self._taken.add(name)
        return name


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def build_cases(found: ImportResult) -> list[dict[str, Any]]:
    """One case for each draft, in order. What has to be left out is added to `found`."""
    ids = CaseIds({draft.name for draft in found.drafts})
    return [build_case(draft, ids, found) for draft in found.drafts]


def build_case(draft: CaseDraft, ids: CaseIds, found: ImportResult) -> dict[str, Any]:
    parts = {
        "context": plain_data(draft.context),
        "tags": draft.tags,
        "expect": _expect(draft, found),
        "notes": "\n".join(draft.notes),
    }
    return {"id": ids.take(draft, found), **draft.talk, **{key: value for key, value in parts.items() if value}}


def _slug(title: str) -> str:
    """From the text and not the row, so that an id survives when rows are added and the file is imported again."""
    text = unicodedata.normalize("NFC", title[: _LONGEST_SLUG * 4].lower())
    slug = "-".join(re.findall(r"[^\W_]+", re.sub("['’]", "", text)))
    return slug if len(slug) <= _LONGEST_SLUG else slug[: _LONGEST_SLUG + 1].rsplit("-", 1)[0]


def _expect(draft: CaseDraft, found: ImportResult) -> dict[str, Any]:
    expect: dict[str, Any] = {}
    for assertion, keys in draft.expectations:
        try:
            merged = _merge(expect, keys)
            _check(merged)
        except ValueError as error:
            found.drop(assertion, str(error))
        else:
            expect = merged
    return {key: expect[key] for key in Expect.model_fields if key in expect} if len(expect) > 1 else expect


def _merge(expect: dict[str, Any], keys: dict[str, Any]) -> dict[str, Any]:
    merged = dict(expect)
    for key, value in keys.items():
        if isinstance(value, list):
            earlier = merged.get(key, [])
            merged[key] = earlier + [item for item in value if item not in earlier]
        elif key.startswith("max_"):
            merged[key] = min(value, merged.get(key, value))
        elif merged.setdefault(key, value) != value:
            raise ValueError(f"the case already has another {key}")
    return merged


def _check(keys: dict[str, Any]) -> None:
    try:
        expect = Expect.model_validate(keys)
    except ValidationError as error:
        raise ValueError(f"its value can't be used: {error.errors()[0]['msg']}") from None
    for _, message in unusable(expect, Path(), None):
        raise ValueError(message.removesuffix("."))
    if any(contradictions(expect)):
        raise ValueError("it contradicts an earlier assertion of the case, so that no reply could pass both")
