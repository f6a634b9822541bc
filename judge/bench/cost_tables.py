"""Reads a table of stated costs, or of invoices."""

from dataclasses import replace
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Literal

from judge.bench.protocol import Protocol
from judge.bench.records import COST_CATEGORIES, CostLine
from judge.bench.sheets import Sheet, Spelling, one_of
from judge.core.display import counted
from judge.core.errors import Problem
from judge.formats import tables

COST_COLUMNS = {
    "stated": ("system", "phase", "category", "amount_usd", "amortize_over"),
    "invoice": ("system", "phase", "category", "amount_usd", "reference"),
}


def read_costs(
    path: Path, protocol: Protocol, source: Literal["stated", "invoice"], spelling: Spelling
) -> tuple[list[CostLine], list[Problem]]:
    """The lines that have an amount, and warnings. A blank amount says nothing, and is not 0."""
    phases = protocol.phases.declared
    required = ["system", "category", "amount_usd", *(["phase"] if len(phases) > 1 else [])]
    sheet = Sheet(path, [*COST_COLUMNS["stated"], "reference"], required, spelling)
    sheet.parse("system", one_of(protocol.systems), required=True)
    sheet.parse("phase", one_of(phases), required=len(phases) > 1)
    sheet.parse("category", one_of(COST_CATEGORIES), required=True)
    sheet.parse("reference")
    sheet.read("amount_usd", lambda table, name: tables.numbers(_without_dollars(table), name, spelling.decimal))
    sheet.read("amortize_over", partial(tables.whole_numbers, decimal=spelling.decimal, related=["amount_usd"]))
    lines = []
    for row, values in sheet.rows():
        if "amount_usd" not in values:
            continue
        if source == "invoice" and "reference" not in values:
            sheet.problems.append(Problem("an invoice needs a reference, such as its number.", row.place))
        elif source == "stated" and values["amount_usd"] < 0:
            sheet.problems.append(Problem("a cost can't be below 0. Only an invoice can be a credit.", row.place))
        elif values.get("amortize_over", 1) < 1:
            sheet.problems.append(Problem("amortize_over must be at least 1 conversation, or blank.", row.place))
        else:
            amount = Decimal(str(values["amount_usd"]))
            lines.append(
                CostLine.model_validate({"phase": "offline", **values, "amount_usd": amount, "source": source})
            )
    if not (lines or sheet.problems):
        sheet.problems.append(Problem("No row has an amount_usd. Write 0 where there was no cost.", sheet.table.header))
    sheet.finish()
    if blank := len(sheet.table.rows) - len(lines):
        sheet.warnings.append(Problem(f"Left out {counted(blank, 'row')} with no amount_usd.", sheet.table.header))
    return lines, sheet.warnings


def _without_dollars(table: tables.Table) -> tables.Table:
    """Accounts write $1,200.00. Another currency's sign stays, and is refused."""

    def bare(row: tables.Row) -> tables.Row:
        text = row.text("amount_usd")
        digits = text.replace("USD", "").replace("US$", "").replace("$", "").strip()
        return row if digits == text else replace(row, cells=row.cells | {"amount_usd": digits})

    return replace(table, rows=list(map(bare, table.rows)))
