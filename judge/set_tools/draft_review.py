"""Takes a person through a set's drafts in the terminal, one at a time. Each answer is saved at once."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from rich.console import Console

from judge.checks.knowledge import stale_reason
from judge.core.case import NO_EXPECTATION, Case
from judge.core.display import counted
from judge.core.errors import InputError
from judge.core.expect import Expect
from judge.core.golden_set import GoldenSet
from judge.render.blocks import Cell, Facts
from judge.render.console import styled
from judge.set_tools.audit_report import yaml_line
from judge.set_tools.drafts_file import DraftsFile

_PROMPT = "[a]ccept, [r]eject and delete, [s]kip, [q]uit: "
_ANSWERS = {name: word for word in ("accept", "reject", "skip", "quit") for name in (word, word[0])} | {"": "skip"}


@dataclass
class DraftReview:
    left: int
    accepted: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)

    def line(self) -> str:
        return f"Accepted {len(self.accepted):,} and deleted {len(self.deleted):,}. {counted(self.left, 'draft')} left."


def review_drafts(golden_set: GoldenSet, out: Console, ask: Callable[[str], str]) -> DraftReview:
    """`ask` raises `EOFError` when there is no more input."""
    drafts = [case for case in golden_set.cases if case.draft]
    review = DraftReview(len(drafts))
    for number, case in enumerate(drafts, 1):
        path = Path(golden_set.places[case.id].file)
        out.print(styled(f"\nDraft {number} of {len(drafts)}: {case.id} ({path})", "bold"))
        Facts(_shown(case, golden_set)).print(out, None)
        answer = _answer(ask)
        if answer == "quit":
            break
        if answer == "skip":
            continue
        try:
            (DraftsFile(path).accept if answer == "accept" else DraftsFile(path).delete)(case.id)
        except InputError as error:
            out.print(styled(error, "yellow"))
        else:
            (review.accepted if answer == "accept" else review.deleted).append(case.id)
            review.left -= 1
    return review


def _answer(ask: Callable[[str], str]) -> str:
    try:
        while (typed := ask(_PROMPT).strip().lower()) not in _ANSWERS:
            pass
    except (EOFError, KeyboardInterrupt):
        return "quit"
    return _ANSWERS[typed]


def _shown(case: Case, golden_set: GoldenSet) -> dict[str, list[Cell]]:
    stale = stale_reason(case, golden_set, datetime.now(UTC).date())
    lines: dict[str, list[Cell]] = {"Customer": [case.message] if case.message else []}
    for number, turn in enumerate(case.turns, 1):
        lines |= {f"Customer {number}": [turn.message], f"Expects {number}": _expectations(turn.expect, NO_EXPECTATION)}
    return lines | {
        "Expects": _expectations(case.expect, golden_set.settings.defaults.expect),
        "Faults": [f"{tool}: {fault}" for tool, fault in case.faults.items()],
        "Quotes": [f'"{quote}" ({name})' for name, quotes in case.quotes.items() for quote in quotes],
        "Tags": [", ".join(f"{name}={value}" for name, value in case.tags.items())] if case.tags else [],
        "Notes": [case.notes] if case.notes else [],
        "Stale": [styled(stale, "yellow")] if stale else [],
    }


def _expectations(expect: Expect, defaults: Expect) -> list[Cell]:
    shared = defaults.to_json()
    return [yaml_line(key, value) for key, value in expect.to_json().items() if shared.get(key) != value]
