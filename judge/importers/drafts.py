"""What an importer makes of a file: draft cases, and an account of all that it could not carry over."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from judge.core.display import counted, excerpt
from judge.core.errors import Place, Problem
from judge.formats.tables import Setting
from judge.formats.tables.table import cell_text, is_blank

TAG_COLUMNS = ("category", "channel", "intent", "language", "priority", "topic")


@dataclass(frozen=True, slots=True)
class Options:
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

    def setting(self, name: str) -> Setting:
        return Setting(flag(name), getattr(self, name))


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


@dataclass(frozen=True, slots=True)
class Assertion:
    """One assertion of the source. One that several cases share is still one."""

    place: Place
    text: str
    position: tuple[int, ...] = ()
    """Tells equal assertions on one line apart."""


@dataclass(slots=True)
class Draft:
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
    """What was recorded, one reply a turn."""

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
class Import:
    drafts: list[Draft] = field(default_factory=list)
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
