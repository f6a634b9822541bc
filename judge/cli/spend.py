"""judge spend"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Table

from judge.cli.output import JsonFlag, command_app, example, print_json, say
from judge.core.budgets import Limits
from judge.core.display import counted, usd
from judge.formats.tables import write_csv
from judge.llm.chat import Usage
from judge.llm.ledger import Entry, Ledger, ledger_path
from judge.render.console import console, print_table, styled
from judge.sets.project import find_project

app = command_app()

_GROUPS: dict[str, Callable[[Entry], str]] = {
    "day": lambda entry: entry.at[:10],
    "run": lambda entry: entry.run,
    "model": lambda entry: entry.model,
}
_NEWEST_ROWS = 14


def _day_option(help: str) -> object:
    return typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=help)


@dataclass(slots=True)
class _Sum:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    usd: Decimal = Decimal(0)
    estimated_usd: Decimal = Decimal(0)

    def add(self, entry: Entry) -> None:
        self.calls += 1
        self.usd += entry.charged
        self.estimated_usd += entry.charged if entry.is_estimated else 0
        if entry.usage:
            self.input_tokens += entry.usage.input_tokens
            self.output_tokens += entry.usage.output_tokens

    def to_json(self) -> dict[str, Any]:
        counts = {"calls": self.calls, "input_tokens": self.input_tokens, "output_tokens": self.output_tokens}
        return counts | {"usd": float(self.usd), "estimated_usd": float(self.estimated_usd)}


@app.command(epilog=example("judge spend", "judge spend --since 2026-09-01 --until 2026-09-30 --csv september.csv"))
def spend(
    since: Annotated[datetime | None, _day_option("From this UTC day.")] = None,
    until: Annotated[datetime | None, _day_option("Up to and including this UTC day.")] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Export every call, to check an invoice.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show what model calls have cost, by day, run and model."""
    project = find_project()
    everything: list[Entry] = []
    if ledger_path(project.home).exists():
        with closing(Ledger(project.home)) as ledger:
            everything = list(ledger.entries())
    first, last = (day.date().isoformat() if day else None for day in (since, until))
    entries = [entry for entry in everything if (first or "") <= entry.at[:10] <= (last or "9")]
    total = _sums(entries, lambda entry: "").get("", _Sum())
    groups = {name: _sums(entries, key) for name, key in _GROUPS.items()}
    limits = _limits(project.budgets.limits, everything)
    if csv:
        _export(csv, entries)
        say(f"Wrote {counted(len(entries), 'call')} to {csv}.")
    if as_json:
        by = {f"by_{name}": {key: one.to_json() for key, one in sums.items()} for name, sums in groups.items()}
        print_json({"total": total.to_json(), **by, "limits": limits})
    else:
        _print(total, groups, limits)


def _sums(entries: Iterable[Entry], key: Callable[[Entry], str]) -> dict[str, _Sum]:
    sums: dict[str, _Sum] = defaultdict(_Sum)
    for entry in entries:
        sums[key(entry)].add(entry)
    return sums


def _limits(limits: Limits, entries: list[Entry]) -> dict[str, dict[str, float]]:
    now = datetime.now(UTC).isoformat()
    periods = {"day": (limits.day_usd, now[:10]), "month": (limits.month_usd, now[:7])}
    return {
        name: {"limit_usd": float(limit), "spent_usd": float(sum(e.charged for e in entries if e.at.startswith(start)))}
        for name, (limit, start) in periods.items()
        if limit is not None
    }


def _export(path: Path, entries: list[Entry]) -> None:
    columns = ("time", "run", "purpose", "model", "basis", "usd", "reserved_usd", *Usage.__slots__)
    write_csv(path, columns, map(_csv_row, entries))


def _csv_row(entry: Entry) -> list[object]:
    tokens = [getattr(entry.usage, name, None) for name in Usage.__slots__]
    return [
        entry.at,
        entry.run,
        entry.purpose,
        entry.model,
        entry.basis,
        f"{entry.charged:f}",
        f"{entry.reserved:f}",
        *tokens,
    ]


def _print(total: _Sum, groups: dict[str, dict[str, _Sum]], limits: dict[str, dict[str, float]]) -> None:
    out = console()
    out.print(styled(f"{usd(total.usd)} in {counted(total.calls, 'call')}", "bold"))
    if total.estimated_usd:
        out.print(
            f"{usd(total.estimated_usd)} of it is estimated: whole reservations, for calls whose cost is unknown."
        )
    for name, limit in limits.items():
        out.print(f"This {name} (UTC): {usd(limit['spent_usd'])} of the {usd(limit['limit_usd'])} limit")
    for name, sums in groups.items() if total.calls else ():
        table = Table(name.capitalize(), box=None, pad_edge=False)
        for header in ("Calls", "Tokens in", "Tokens out", "Cost", "Estimated"):
            table.add_column(header, justify="right")
        for key, one in list(sums.items())[::-1][:_NEWEST_ROWS]:
            counts = (f"{count:,}" for count in (one.calls, one.input_tokens, one.output_tokens))
            table.add_row(styled(key), *counts, usd(one.usd), usd(one.estimated_usd) if one.estimated_usd else "")
        print_table(out, table)
        if len(sums) > _NEWEST_ROWS:
            out.print(styled(f"and {len(sums) - _NEWEST_ROWS:,} older: see --json or --csv", "dim"))
