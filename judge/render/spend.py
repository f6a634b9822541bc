"""What the ledger holds, by day, run and model."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from rich.table import Table

from judge.core.budgets import Limits, Project
from judge.core.display import counted, usd
from judge.formats.tables import write_csv
from judge.llm.chat import Usage
from judge.llm.ledger import BookedCall, booked_calls
from judge.render.console import console, print_table, styled

_GROUPS: dict[str, Callable[[BookedCall], str]] = {
    "day": lambda entry: entry.at[:10],
    "run": lambda entry: entry.run,
    "model": lambda entry: entry.model,
}
_NEWEST_ROWS = 14


@dataclass(slots=True)
class _Sum:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    usd: Decimal = Decimal(0)
    estimated_usd: Decimal = Decimal(0)

    def add(self, entry: BookedCall) -> None:
        self.calls += 1
        self.usd += entry.charged
        self.estimated_usd += entry.charged if entry.is_estimated else 0
        if entry.usage:
            self.input_tokens += entry.usage.input_tokens
            self.output_tokens += entry.usage.output_tokens

    def to_json(self) -> dict[str, Any]:
        counts = {"calls": self.calls, "input_tokens": self.input_tokens, "output_tokens": self.output_tokens}
        return counts | {"usd": float(self.usd), "estimated_usd": float(self.estimated_usd)}


class SpendReport:
    """The calls between two UTC days, both included."""

    def __init__(self, project: Project, since: datetime | None, until: datetime | None) -> None:
        everything = booked_calls(project.home)
        first, last = (day.date().isoformat() if day else None for day in (since, until))
        self.calls = [entry for entry in everything if (first or "") <= entry.at[:10] <= (last or "9")]
        self._total = _sums(self.calls, lambda entry: "").get("", _Sum())
        self._groups = {name: _sums(self.calls, key) for name, key in _GROUPS.items()}
        self._limits = _limits(project.budgets.limits, everything)

    def to_json(self) -> dict[str, Any]:
        by = {f"by_{name}": {key: one.to_json() for key, one in sums.items()} for name, sums in self._groups.items()}
        return {"total": self._total.to_json(), **by, "limits": self._limits}

    def write_csv(self, path: Path) -> None:
        columns = ("time", "run", "purpose", "model", "basis", "usd", "reserved_usd", *Usage.__slots__)
        rows = (
            [call.at, call.run, call.purpose, call.model, call.basis, f"{call.charged:f}", f"{call.reserved:f}"]
            + [getattr(call.usage, name, None) for name in Usage.__slots__]
            for call in self.calls
        )
        write_csv(path, columns, rows)

    def print(self) -> None:
        out, total = console(), self._total
        out.print(styled(f"{usd(total.usd)} in {counted(total.calls, 'call')}", "bold"))
        if total.estimated_usd:
            out.print(
                f"{usd(total.estimated_usd)} of it is estimated: whole reservations, for calls whose cost is unknown."
            )
        for name, limit in self._limits.items():
            out.print(f"This {name} (UTC): {usd(limit['spent_usd'])} of the {usd(limit['limit_usd'])} limit")
        for name, sums in self._groups.items() if total.calls else ():
            table = Table(name.capitalize(), box=None, pad_edge=False)
            for header in ("Calls", "Tokens in", "Tokens out", "Cost", "Estimated"):
                table.add_column(header, justify="right")
            for key, one in list(sums.items())[::-1][:_NEWEST_ROWS]:
                counts = (f"{count:,}" for count in (one.calls, one.input_tokens, one.output_tokens))
                table.add_row(styled(key), *counts, usd(one.usd), usd(one.estimated_usd) if one.estimated_usd else "")
            print_table(out, table)
            if len(sums) > _NEWEST_ROWS:
                out.print(styled(f"and {len(sums) - _NEWEST_ROWS:,} older: see --json or --csv", "dim"))


def _sums(entries: Iterable[BookedCall], key: Callable[[BookedCall], str]) -> dict[str, _Sum]:
    sums: dict[str, _Sum] = defaultdict(_Sum)
    for entry in entries:
        sums[key(entry)].add(entry)
    return sums


def _limits(limits: Limits, entries: list[BookedCall]) -> dict[str, dict[str, float]]:
    now = datetime.now(UTC).isoformat()
    periods = {"day": (limits.day_usd, now[:10]), "month": (limits.month_usd, now[:7])}
    return {
        name: {"limit_usd": float(limit), "spent_usd": float(sum(e.charged for e in entries if e.at.startswith(start)))}
        for name, (limit, start) in periods.items()
        if limit is not None
    }
