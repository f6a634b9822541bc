"""judge runs"""

from pathlib import Path
from typing import Annotated, Any

import typer

from judge.cli.output import JsonFlag, command_app, example, print_json, say, warn
from judge.core.budgets import Spend
from judge.core.display import usd
from judge.llm.models import spend_of
from judge.render.blocks import Cell, FigureTable, print_blocks
from judge.render.console import STATUS_STYLES, console, styled
from judge.render.phrases import short_commit
from judge.sets.project import find_project
from judge.store.folder import list_runs
from judge.store.record import Manifest

app = command_app()


@app.command(epilog=example("judge runs", "judge runs goldensets/ecommerce-v3 --limit 5"))
def runs(
    folder: Annotated[Path | None, typer.Argument(metavar="SET", help="Only the runs of this golden set.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the newest N.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the stored runs, newest first."""
    project, unreadable = find_project(), list[str]()
    found = list_runs(project.home, unreadable)
    if folder is not None:
        found = [run for run in found if run[1].golden_set.folder == project.location(folder)]
    for problem in unreadable:
        warn(problem)
    rows = [
        _row(path, run, spend_of(project, run.id) if run.state == "running" else Spend.from_json(run.spend))
        for path, run in found[:limit]
    ]
    if as_json:
        print_json({"runs": rows})
    elif rows:
        print_blocks([_table(rows)], console())
    else:
        say("There are no runs yet. Make one with: judge run SET")


def _row(folder: Path, manifest: Manifest, spend: Spend) -> dict[str, Any]:
    return {
        "id": manifest.id,
        "label": manifest.label,
        **manifest.agent.provenance(),
        "only_failed": manifest.selection.only_failed,
        "run": str(folder),
        "created": manifest.created.isoformat(),
        "set": manifest.golden_set.name,
        "state": manifest.state,
        **(manifest.outcome or {"decision": "incomplete", "cases": None}),
        "judge": manifest.judge.model if manifest.judge else None,
        "total_usd": float(spend.total_usd),
        "regrade_of": manifest.regrade_of,
    }


def _table(rows: list[dict[str, Any]]) -> FigureTable:
    """Without the columns that no run has."""
    cells = list(map(_cells, rows))
    headers = [name for name in cells[0] if any(row[name] for row in cells)]
    return FigureTable(
        headers, [[row[name] for name in headers] for row in cells], left=set(headers) - {"Passed", "Cost"}
    )


def _cells(row: dict[str, Any]) -> dict[str, Cell]:
    notes = [
        row["state"] != "finished" and "unfinished",
        row["regrade_of"] and f"regrade of {row['regrade_of'][-6:]}",
        row["only_failed"] and f"only what failed in {row['only_failed'][-6:]}",
    ]
    return {
        "Run (UTC)": row["id"],
        "Label": styled(row["label"] or "", "bold"),
        "Set": row["set"],
        "Decision": styled(row["decision"], STATUS_STYLES[row["decision"]]),
        "Passed": f"{row['cases']['passed']:,}/{row['cases']['total']:,}" if row["cases"] else "-",
        "Model": row["model"] or "",
        "Commit": short_commit(row["commit"]),
        "Judge": row["judge"] or "-",
        "Cost": usd(row["total_usd"]),
        "": styled(", ".join(filter(None, notes)), "dim"),
    }
